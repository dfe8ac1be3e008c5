"""The service that most live tests deploy and edit."""

import json
import os
import re
from pathlib import Path

from tests.live.lab import NEWEST_RAY
from tests.live.stack import declaration
from tests.live.traffic import get

RAY = os.environ.get("RAY_VERSION", NEWEST_RAY)
IMAGE = f"rayproject/ray:{RAY}"
HAS_TOKENS = tuple(map(int, RAY.split("."))) >= (2, 52)
SMALL = {"cpu_request": "100m", "memory": "4Gi", "memory_request": "256Mi", "object_store_memory": "100M"}
#: With no CPUs of its own the head holds no replica.
HEAD = {**SMALL, "ray_start_params": {"num-cpus": 0}}
ECHO = {"name": "echo", "import_path": "application:app"}
#: A suspended component has every object and no pod, which is enough to test how Pulumi treats the objects.
SUSPENDED = {"suspend": True}


def source_of(name):
    return Path(__file__).with_name(name).read_text()


def first_arguments():
    return {
        "cluster": {"image": IMAGE, "env": {"VERSION": "v1"}, "head": HEAD, "workers": {"cpu": SMALL}},
        "serve": {"applications": [ECHO], "logging_config": {"enable_access_log": False}},
        "files": {"application.py": source_of("application.py")},
        "drain": {"load_balancer_delay_seconds": 3},
        "timeout_seconds": 240,
    }


def edited(arguments, changes):
    """A copy with each dotted path set."""
    result = _copy(arguments)
    for path, value in changes.items():
        *steps, last = (int(step) if step.isdigit() else step for step in path.split("."))
        holder = result
        for step in steps:
            holder = holder[step] if isinstance(step, int) else holder.setdefault(step, {})
        holder[last] = _copy(value)
    return result


def _copy(value):
    """Unlike a deep copy, it parts two uses of one dict."""
    if isinstance(value, dict):
        return {key: _copy(item) for key, item in value.items()}
    return [_copy(item) for item in value] if isinstance(value, list) else value


class Service:
    def __init__(self, stack, changes=None, preamble=""):
        self.stack, self.namespace, self.preamble = stack, stack.namespace, preamble
        #: The last arguments that were deployed successfully.
        self.arguments = edited(first_arguments(), changes or {})

    def propose(self, changes=None):
        """Writes the program with the changes, and forgets them."""
        exports = "".join(f"pulumi.export({key!r}, api.{key})\n" for key in ("url", "generation", "applications"))
        declared = declaration("RayService", "api", edited(self.arguments, changes or {}))
        return self.stack.write(self.preamble + declared + exports)

    def deploy(self, changes=None, *flags):
        run = self.propose(changes).up(*flags).succeeds()
        self.remember(changes or {})
        return run

    def deployed(self):
        self.deploy()
        return self

    def remember(self, changes):
        self.arguments = edited(self.arguments, changes)

    def next_version(self):
        return {"cluster.env.VERSION": f"v{int(self.version[1:]) + 1}"}

    @property
    def version(self):
        return self.arguments["cluster"]["env"]["VERSION"]

    @property
    def address(self):
        spec = self.namespace.get("service", "api-serve-svc")["spec"]
        return f"{spec['clusterIP']}:{spec['ports'][0]['port']}"

    @property
    def selected(self):
        return self.namespace.get("service", "api-serve-svc")["spec"]["selector"]["ray.io/cluster"]

    @property
    def generation(self):
        return int(self.selected.rpartition("-")[2])

    def parked_by(self, output):
        """The generation that a failed run has parked. The run must also say which one keeps the traffic."""
        told = re.search(rf"(api-\d+) is parked, and {self.selected} keeps the traffic\.", output)
        assert told, "the run does not say what it leaves"
        return told[1]

    def get(self, path="/", *options, **more):
        return get(self.address, path, *options, **more)

    def endpoints(self):
        """The pods that take traffic."""
        slices = self.namespace.find("endpointslices", "kubernetes.io/service-name=api-serve-svc")
        ready = (each for part in slices for each in part["endpoints"] if each["conditions"]["ready"])
        return [each["targetRef"]["name"] for each in ready]

    def report(self):
        return json.loads(self.namespace.get("configmap", f"{self.selected}-status")["data"]["report"])

    def status(self, *flags):
        return self.stack.status("api", *flags)
