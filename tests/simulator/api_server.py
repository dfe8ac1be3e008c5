"""Kubernetes' API server for one namespace, and the clients through which `up` and the sidecars reach it."""

import copy
import json
from contextlib import suppress
from datetime import datetime, timedelta, timezone

from pulumi_raycluster.agent.events import event
from pulumi_raycluster.agent.kubernetes import ApiError
from pulumi_raycluster.errors import Refused
from pulumi_raycluster.kube.client import Api, plural
from pulumi_raycluster.kube.clock import Clock
from pulumi_raycluster.kube.watch import Watches
from pulumi_raycluster.render.labels import kind_of

NAMESPACE = "ml"
#: Creation dates only tell which object is newer.
_FIRST_DATE = datetime(2026, 1, 1, tzinfo=timezone.utc)


class ApiServer:
    """A stored object is never changed, only replaced. So copies of the server and its readers can share them."""

    def __init__(self):
        self.objects = {}
        self.version = 0
        #: The most GPUs that pods may ask for in all.
        self.quota = None
        #: The most GPUs that the nodes have for the pods of one generation.
        self.pool = None
        #: An admission policy: the objects whose changes it refuses.
        self.frozen = set()
        #: A webhook that raises the CPU request of a workload's pods, as it is created and never after.
        self.raises_requests = False
        #: The last line that each pod has printed.
        self.logs = {}
        #: The Events of this package. Nothing reads them, so they are no part of the state, and no run ends at one.
        self.events, self.refuses_events = (), False

    def __deepcopy__(self, _memo):
        twin = copy.copy(self)
        twin.objects = {kind: dict(named) for kind, named in self.objects.items()}
        twin.frozen, twin.logs = set(self.frozen), dict(self.logs)
        return twin

    def get(self, kind, name):
        return self.objects.get(kind, {}).get(name)

    def find(self, kind, labels=None):
        found = self.objects.get(kind, {}).values()
        if not labels:
            return list(found)
        return [each for each in found if labels.items() <= each["metadata"].get("labels", {}).items()]

    def create(self, manifest):
        kind, name = kind_of(manifest), manifest["metadata"]["name"]
        if self.get(kind, name):
            raise Refused(f"Kubernetes answered 409: {kind} {name!r} already exists")
        if kind == "Pod" and self.quota is not None and self.gpus() + gpus_of(manifest) > self.quota:
            raise Refused(f'pods "{name}" is forbidden: exceeded quota: gpus')
        date = f"{_FIRST_DATE + timedelta(seconds=self.version):%Y-%m-%dT%H:%M:%SZ}"
        born = {"uid": f"uid-{self.version}", "generation": 1, "creationTimestamp": date}
        created = merged(manifest, {"metadata": born})
        if self.raises_requests and kind in ("Deployment", "StatefulSet"):
            ray, *others = created["spec"]["template"]["spec"]["containers"]
            pod = {"containers": [merged(ray, {"resources": {"requests": {"cpu": "999m"}}}), *others]}
            writers = [{"manager": "pulumi-kubernetes", "fieldsV1": {"f:spec": {"f:template": {"f:spec": {}}}}}]
            created = merged(created, {"metadata": {"managedFields": writers}, "spec": {"template": {"spec": pod}}})
        if kind == "Service" and "clusterIP" not in created["spec"]:
            created = merged(created, {"spec": {"clusterIP": f"10.96.{self.version // 256}.{self.version % 256}"}})
        return self._store(kind, name, created)

    def note(self, manifest):
        if self.refuses_events:
            raise Refused("Kubernetes answered 403: events is forbidden")
        self.events += (manifest,)

    def patch(self, kind, name, change):
        """A merge patch. Returns None if there is no such object."""
        if not (found := self.get(kind, name)):
            return None
        expected = change.get("metadata", {}).get("resourceVersion")
        if expected not in (None, found["metadata"]["resourceVersion"]):
            raise Refused(f"Kubernetes answered 409: {kind} {name!r} has been modified")
        if (patched := merged(found, change)) == found:
            return found
        if patched.get("spec") != found.get("spec"):
            if (kind, name) in self.frozen:
                raise Refused(f"Kubernetes answered 422: an admission policy denied the change to {name!r}")
            patched = merged(patched, {"metadata": {"generation": found["metadata"]["generation"] + 1}})
        return self._store(kind, name, patched)

    def delete(self, kind, name, grace_seconds=None):
        """A pod that runs stays until its kubelet has stopped it."""
        if not (found := self.get(kind, name)):
            return
        if kind == "Pod" and found["status"]["phase"] == "Running" and (seconds := _grace(found, grace_seconds)):
            self.patch(kind, name, {"metadata": {"deletionTimestamp": "now", "deletionGracePeriodSeconds": seconds}})
        else:
            del self.objects[kind][name]
            self.version += 1

    def gpus(self):
        return sum(map(gpus_of, self.find("Pod")))

    def _store(self, kind, name, stored):
        self.version += 1
        stored = {**stored, "metadata": {**stored["metadata"], "resourceVersion": str(self.version)}}
        self.objects.setdefault(kind, {})[name] = stored
        return stored


def _grace(pod, asked):
    """A second deletion can only shorten it."""
    if running := pod["metadata"].get("deletionGracePeriodSeconds"):
        return running if asked is None else min(running, asked)
    return pod["spec"]["terminationGracePeriodSeconds"] if asked is None else asked


def gpus_of(pod):
    return int(pod["spec"]["containers"][0]["resources"].get("limits", {}).get("nvidia.com/gpu", 0))


def merged(target, change):
    result = dict(target)
    for key, value in change.items():
        if value is None:
            result.pop(key, None)
        elif isinstance(value, dict):
            result[key] = merged(result.get(key) or {}, value)
        else:
            result[key] = value
    return result


class DeployerApi(Api):
    """The deployer's client, with every right. Each write goes through `write`, which may disturb it."""

    def __init__(self, server, write):
        self._server, self._write_with = server, write
        self.namespace, self.writes, self._shared, self.clock = NAMESPACE, 0, None, Clock()

    def within(self, namespace):
        return self

    def get(self, kind, name):
        return self._server.get(kind, name)

    def find(self, kind, labels, *, fields="", metadata_only=False):
        return self._server.find(kind, labels)

    def patch(self, kind, name, change):
        return bool(self._write(f"patch {kind} {name}", self._server.patch, kind, name, change))

    def overwrite(self, kind, name, change, field_manager, *, dry_run=False):
        if dry_run:
            return copy.deepcopy(merged(self.get(kind, name), change))
        return self._write(f"patch {kind} {name}", self._server.patch, kind, name, change)

    def create(self, manifest, field_manager=""):
        kind, name = kind_of(manifest), manifest["metadata"]["name"]
        if kind == "Event":
            self._server.note(manifest)
        elif not self.get(kind, name):
            self._write(f"create {kind} {name}", self._server.create, manifest)

    def delete(self, kind, name, grace_seconds=None):
        self._write(f"delete {kind} {name}", self._server.delete, kind, name, grace_seconds)

    def objection(self, manifest):
        return None

    def log(self, pod, container, *, previous=False, lines=40):
        return self._server.logs.get(pod, "")

    def granted_rules(self):
        return [{"verbs": ["*"], "apiGroups": ["*"], "resources": ["*"]}]

    def may(self, verb, group, resource):
        return True

    def _write(self, description, action, *arguments):
        self.writes += 1
        return self._write_with(description, action, *arguments)


class RestrictedApi(DeployerApi):
    """A client with the rules of a Role."""

    def __init__(self, server, write, rules):
        super().__init__(server, write)
        self._rules = rules

    def get(self, kind, name):
        self._authorize("get", kind, name)
        return super().get(kind, name)

    def find(self, kind, labels, **options):
        self._authorize("list", kind, None)
        return super().find(kind, labels, **options)

    def create(self, manifest, field_manager=""):
        if manifest["kind"] == "Event" and not self._is_granted("create", "Event", None):
            raise Refused("Kubernetes answered 403: events is forbidden")
        super().create(manifest)

    def _write(self, description, action, *arguments):
        self._authorize(*description.split())
        return super()._write(description, action, *arguments)

    def _authorize(self, verb, kind, name):
        assert self._is_granted(verb, kind, name), f"no right to {verb} {kind} {name}"

    def _is_granted(self, verb, kind, name):
        rules = [rule for rule in self._rules if verb in rule["verbs"] and plural(kind) in rule["resources"]]
        return any(name in rule.get("resourceNames", [name]) for rule in rules)


class LaggingWatches:
    """The deployer's watches. They show the objects as they were before the last second."""

    def __init__(self, server):
        self._server, self._seen = server, server.objects

    reader = Watches.reader

    def catch_up(self):
        self._seen = {kind: dict(named) for kind, named in self._server.objects.items()}

    def read(self, kind, label, *, metadata_only=False):
        objects = self._seen.get(kind, {}).items()
        return {name: each for name, each in objects if not label or label in each["metadata"].get("labels", {})}


_KINDS = {
    "configmaps": "ConfigMap",
    "deployments": "Deployment",
    "poddisruptionbudgets": "PodDisruptionBudget",
    "pods": "Pod",
    "secrets": "Secret",
    "services": "Service",
}


class SidecarApi:
    """What a sidecar has in place of `agent.kubernetes.Kubernetes`."""

    def __init__(self, server):
        self._server = server

    def get(self, resource, name):
        return self._server.get(_KINDS[resource], name)

    def patch(self, resource, name, change):
        try:
            if not self._server.patch(_KINDS[resource], name, change):
                raise ApiError(f"{resource} {name!r} not found")
        except Refused as error:
            raise ApiError(error.cause) from None

    def delete(self, resource, name, grace_seconds=None):
        self._server.delete(_KINDS[resource], name, grace_seconds)

    def find(self, resource, selector):
        return {"items": self._server.find(_KINDS[resource], dict(part.split("=") for part in selector.split(",")))}

    def note(self, subject, reason, message, *, warning=False):
        with suppress(Refused):
            self._server.note(event(NAMESPACE, subject, reason, message, warning=warning))

    def watch(self, resource, name, _changed):
        return SidecarWatch(self, resource, name)


class SidecarWatch:
    loaded, problem = True, None

    def __init__(self, api, resource, name):
        self._api, self._resource, self._name = api, resource, name

    @property
    def value(self):
        return self._api.get(self._resource, self._name)

    def entry(self, key):
        text = (self.value or {}).get("data", {}).get(key)
        return text and json.loads(text)
