"""A head for the agent's loop to run in."""

import base64
import json
import threading

from pulumi_raycluster.agent.kubernetes import ApiError, Watch
from pulumi_raycluster.agent.protocol import Settings
from pulumi_raycluster.agent.supervisor import supervisor
from tests.agent.supervisor.fake_dashboard import FakeDashboard

SETTINGS = Settings("ml", "api-1", 0, 0, "status", "config", "last-good", "budget", "service")


def config(digest):
    applications = [{"name": "chat", "import_path": f"{digest}:app"}]
    return {"digest": digest, "serve": {"applications": applications}, "secrets": ["token-123"]}


class Head(FakeDashboard):
    """Ray, the API server and the clock."""

    def __init__(self):
        super().__init__()
        self.seconds, self.sleeps, self.events = 1000, [], []
        self.ray_nodes = [{"id": "head", "pod": "head", "ip": "10.0.0.1"}]
        self.occupied, self.pods, self.options = set(), [], {}
        self.objects = {name: {"data": {}} for name in ("status", "config", "last-good", "budget")}
        self.watches, self.patched, self.refused = {}, [], set()
        self.select("api-1")

    def nodes(self):
        return self.ray_nodes

    def occupied_nodes(self):
        return set(self.occupied)

    def serve_details(self):
        return {**super().serve_details(), "controller_info": {"node_id": "head"}, **self.options}

    def find(self, _resource, _selector):
        return {"items": self.pods}

    def watch(self, _resource, name, changed):
        self.watches[name] = Watch(changed)
        return self.watches[name]

    def get(self, _resource, name):
        return self.objects[name]

    def patch(self, _resource, name, change):
        if name in self.refused:
            raise ApiError("forbidden")
        self.patched.append(name)
        for key, fields in change.items():
            self.objects[name].setdefault(key, {}).update(fields)

    def select(self, cluster):
        metadata = {"name": "service", "uid": "service-uid"}
        self.objects["service"] = {"metadata": metadata, "spec": {"selector": {"ray.io/cluster": cluster}}}

    def note(self, _subject, reason, _message, *, warning):
        self.events.append(reason)

    def put_status(self, key, value):
        self.objects["status"]["data"][key] = json.dumps(value)

    def put_secret(self, key, value):
        self.objects["config"]["data"][key] = base64.b64encode(json.dumps(value).encode()).decode()

    def ask_for(self, digest, checks=None):
        self.put_secret("config.json", config(digest))
        self.put_status("request", {"id": f"run-{digest}", "config": digest, "checks": checks, "floors": {}})

    def start_agent(self):
        self.agent = supervisor.Supervisor(SETTINGS, "head-uid", self, self, threading.Event(), lambda: self.seconds)

    def hear_from_proxy(self, problem=None, lacks=(), haproxy=False):
        """Returns the overrides for Serve's controller."""
        report = {"pod": "head", "open": 0, "own": 0, "draining": False, "step": None, "faces_clients": not haproxy}
        report |= {"relays_overrides": True, "controller_problem": problem, "applied": None}
        report["counter"] = "head"
        report["unavailable"] = dict.fromkeys(lacks, "Ray lacks a name")
        self.tracker.record(report)
        return self.tracker.reply_to(report)["overrides"]

    def step(self, count=1):
        for _ in range(count):
            for name, watch in self.watches.items():
                watch.set(self.objects[name])
            self.sleeps.append(self.agent.step())
        return json.loads(self.objects["status"]["data"]["report"])

    @property
    def last_good(self):
        return json.loads(base64.b64decode(self.objects["last-good"]["data"]["config.json"]))["digest"]
