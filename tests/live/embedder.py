"""A Serve application that looks a word up in a real model's embeddings. It runs in the pods."""

import json
import os
from pathlib import Path

import numpy as np
from ray import serve


def embedding(folder, word):
    content = Path(folder, "model.safetensors").read_bytes()
    start = 8 + int.from_bytes(content[:8], "little")
    table = json.loads(content[8:start])["embeddings.word_embeddings.weight"]
    rows = np.frombuffer(content[slice(*(start + at for at in table["data_offsets"]))], "<f4").reshape(table["shape"])
    return rows[Path(folder, "vocab.txt").read_text("utf-8").splitlines().index(word)]


@serve.deployment(num_replicas=2, max_replicas_per_node=1, ray_actor_options={"num_cpus": 0.1})
class Embedder:
    def __init__(self):
        self.size = len(embedding("/models/words", "ray"))

    def __call__(self, request):
        if name := request.query_params.get("file"):
            return Path("/models", name).read_text()
        return f"{os.environ['VERSION']} {self.size}"


app = Embedder.bind()
