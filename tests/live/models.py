"""A hub, a registry and shared volumes inside the lab."""

import subprocess
import sys
from contextlib import contextmanager

from tests.live.lab import INSIDE, NODE_ADDRESS, ROOT, eventually, kubectl
from tests.live.service import RAY
from tests.live.traffic import get

HUB_ADDRESS = f"{NODE_ADDRESS}:9200"
HUB_URL = f"http://{HUB_ADDRESS}"


@contextmanager
def _running(address, *arguments):
    with subprocess.Popen([*INSIDE, sys.executable, "-m", *map(str, arguments)], cwd=ROOT) as server:
        try:
            eventually(lambda: "connect" not in get(address), 30, f"{address} answers")
            yield
        finally:
            server.terminate()


def serving(hub):
    return _running(HUB_ADDRESS, "tests.hub", hub.folder, *HUB_ADDRESS.split(":"))


def registry(seconds):
    """For the first node. Any tag of `localhost:5001/slow` is Ray's image, and takes that long to pull."""
    return _running("127.0.0.1:5001", "tests.live.registry", RAY, seconds)


@contextmanager
def shared_volume(stack, name="weights", mode="ReadWriteMany", *, claimed=True, megabytes=None):
    """Gives its folder, which all of the lab's nodes see. Its StorageClass is named after the namespace."""
    namespace, folder = stack.namespace, stack.folder / f"volume-{name}"
    folder.mkdir()
    if megabytes:
        subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={megabytes}m", "tmpfs", folder], check=True)
    folder.chmod(0o777)
    volume = f"{namespace.name}-{name}"
    both = {"accessModes": [mode], "storageClassName": namespace.name}
    spec = both | {"capacity": {"storage": "10Gi"}, "hostPath": {"path": str(folder)}}
    namespace.apply({"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": volume}, "spec": spec})
    if claimed:
        spec = both | {"resources": {"requests": {"storage": "10Gi"}}, "volumeName": volume}
        namespace.apply({"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": name}, "spec": spec})
    try:
        yield folder
    finally:
        kubectl("delete", "persistentvolume", volume, "--wait=false")
        if megabytes:
            subprocess.run(["umount", "--lazy", folder], check=True)
