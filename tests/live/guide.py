"""The production guide's program, taken from the guide's own text, on the real `ray.serve.llm`."""

import json
import os
import re
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

from tests.live.lab import INSIDE, ROOT, cluster
from tests.live.service import IMAGE, source_of

TOKEN = "hf_labtoken0123456789"
MODEL = "serve.applications.0.args.llm_configs.0"
_SMALL = {"cpu_request": "100m", "memory_request": "256Mi", "object_store_memory": "100M"}
#: What two cores and no GPU allow: two replicas, a stand-in for vLLM, and a short canary.
STAND_IN = {
    f"{MODEL}.deployment_config.num_replicas": 2,
    "cluster.workers.model.replicas": 2,
    "cluster.env.RAYLLM_VLLM_ENGINE_CLS": "engine.Engine",
    "cluster.env.VERSION": "v1",
    "files": {"engine.py": source_of("engine.py")},
    "canary": {"seconds": 30, "share": 0.3},
    "drain.load_balancer_delay_seconds": 3,
    "timeout_seconds": 500,
}
_EDITING = """
import sys
sys.path.append({root!r})
import pulumi_raycluster
from tests.live.service import edited
pulumi_raycluster.RayService = lambda name, service=RayService, **given: service(name, **edited(given, {changes!r}))
"""


@cache
def libraries():
    return subprocess.check_output([ROOT / "lab/llm"], text=True).strip()


def program():
    return re.search(r"```python\n(.*?)```", (ROOT / "docs/production.md").read_text(), re.DOTALL)[1]


def in_place_of_the_dockerfile(mounts):
    volumes = [{"name": name, "hostPath": {"path": path}} for name, path in mounts.items()]
    changes = {"cluster.env.PYTHONPATH": "/libraries"}
    for group, container in (("head", "ray-head"), ("workers.model", "ray-worker")):
        ray = {"name": container, "volumeMounts": [{"name": name, "mountPath": f"/{name}"} for name in mounts]}
        changes[f"cluster.{group}.pod_template.spec"] = {"volumes": volumes, "containers": [ray]}
        changes |= {f"cluster.{group}.{field}": value for field, value in _SMALL.items()}
    return changes


class Guide:
    def __init__(self, stack, changes, **mounts):
        self.stack, self.namespace = stack, stack.namespace
        self.changes = in_place_of_the_dockerfile({"libraries": libraries(), **mounts}) | changes
        shutil.copy(ROOT / "examples/llm/cpu_engine.py", stack.folder)
        stack.run("config", "set", "image", IMAGE).succeeds()
        self.namespace.kubectl("create", "secret", "generic", "hub", f"--from-literal=token={TOKEN}")

    def propose(self, changes=None):
        return self.stack.write(_EDITING.format(root=str(ROOT), changes=self.changes | (changes or {})) + program())

    def deploy(self, changes=None):
        run = self.propose(changes).up().succeeds()
        self.changes |= changes or {}
        return run

    @property
    def version(self):
        return self.changes["cluster.env.VERSION"]

    def next_version(self):
        return {"cluster.env.VERSION": f"v{int(self.version[1:]) + 1}"}

    @property
    def selected(self):
        return self.namespace.get("service", "chat-serve-svc")["spec"]["selector"]["ray.io/cluster"]

    def deployments(self):
        report = json.loads(self.namespace.get("configmap", f"{self.selected}-status")["data"]["report"])
        return report["applications"]["default"]["deployments"]

    def chats(self, clients=4, tokens=20):
        return Chats(f"{self.namespace.address('chat-serve-svc')}:8000", clients, tokens)


class Chats:
    """Streamed answers, for the length of a `with` block."""

    def __init__(self, *arguments):
        self._arguments = list(map(str, arguments))

    def __enter__(self):
        command = [*INSIDE, cluster("tool", "python=3.11"), "-P", Path(__file__).with_name("openai_clients.py")]
        env = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        self._process = subprocess.Popen([*command, *self._arguments], env=env | {"PYTHONPATH": libraries()}, **pipes)
        self._process.stdout.readline()
        return self

    def __exit__(self, *_):
        seen = json.loads(self._process.communicate()[0])
        self.answers, self.failures = seen["answers"], seen["failures"]
        self.texts = {answer["text"] for answer in self.answers}
        print(f"{len(self.answers)} answers, {len(self.failures)} failures {self.failures[:5]}", file=sys.stderr)
