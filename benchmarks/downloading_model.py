"""The application of the cold start benchmark. It runs in the pods, and downloads its weights unless it finds them."""

import fcntl
import os
import shutil
import socket
from pathlib import Path
from urllib.request import urlopen

from ray import serve


@serve.deployment(num_replicas=4, ray_actor_options={"num_cpus": 0.1, "num_gpus": 1})
class Model:
    def __init__(self):
        weights, revision = Path("/models/chat/weights"), os.environ["REVISION"]
        if not weights.exists():
            weights = Path(os.environ["DOWNLOADS"], revision)
            with weights.with_suffix(".lock").open("a") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX)
                if not weights.exists():
                    url = f"{os.environ['HUB']}/team/chat/resolve/{revision}/weights"
                    with urlopen(url) as reply, weights.with_suffix(".part").open("wb") as part:
                        shutil.copyfileobj(reply, part)
                    weights.with_suffix(".part").rename(weights)
        self.weights = weights.read_bytes()

    def __call__(self):
        return f"{os.environ['VERSION']} {socket.gethostname()}"


app = Model.bind()
