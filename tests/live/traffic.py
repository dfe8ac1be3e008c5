"""Requests to addresses inside the lab."""

import json
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from tests.live.lab import INSIDE, cluster

#: Python for a pod to run.
OPEN_PORTS = """
import socket
def is_open(port):
    with socket.socket() as connection:
        connection.settimeout(1)
        return connection.connect_ex(({address!r}, port)) == 0
print(sorted(filter(is_open, {ports})))
"""


def curl(address, path="/", *options, seconds=10, inside=INSIDE):
    command = ["curl", "-sSf", "--noproxy", "*", "--max-time", str(seconds), *options, f"http://{address}{path}"]
    return subprocess.Popen([*inside, *command], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


def get(address, path="/", *options, seconds=10, inside=INSIDE):
    """The reply, or curl's complaint."""
    return curl(address, path, *options, seconds=seconds, inside=inside).communicate()[0]


@contextmanager
def ingress_controller(provider="kubernetesingress"):
    """Runs traefik, and gives its address."""
    address = "127.0.0.1:8880"
    flags = [f"--providers.{provider}", f"--entrypoints.web.address={address}", "--global.checknewversion=false"]
    with subprocess.Popen([*INSIDE, cluster("tool", "traefik"), *flags]) as process:
        try:
            yield address
        finally:
            process.terminate()


class Load:
    """Steady requests from each client, for the length of a `with` block."""

    def __init__(self, address, path="/", kept_alive=3, fresh=1, pause=0.7, inside=INSIDE):
        self._inside = inside
        self._arguments = [address, path, str(kept_alive), str(fresh), str(pause)]

    def __enter__(self):
        command = [*self._inside, sys.executable, "-I", str(Path(__file__).with_name("clients.py")), *self._arguments]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        return self

    def __exit__(self, *_):
        seen = json.loads(self._process.communicate()[0])
        self.replies, self.failures = seen["replies"], seen["failures"]
        print(f"load on {self._arguments[0]}: {self.replies}, {len(self.failures)} failures {self.failures[:5]}")
