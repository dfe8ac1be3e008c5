"""The ways in which a job's pods and `pulumi-raycluster run` reach the API server, each under its rendered Role."""

from contextlib import suppress
from datetime import datetime, timezone

from pulumi_raycluster.agent.events import event
from pulumi_raycluster.agent.kubernetes import ApiError
from pulumi_raycluster.errors import Refused
from pulumi_raycluster.kube.client import plural
from tests.simulator.api_server import NAMESPACE, ApiServer, DeployerApi, RestrictedApi
from tests.simulator.job_processes import EPOCH, current, sleep

_GROUPS = {"Deployment": "apps", "StatefulSet": "apps", "Job": "batch", "CronJob": "batch"}
_KINDS = {plural(kind): kind for kind in (*_GROUPS, "ConfigMap", "Event", "Pod", "Secret")}


class DatedServer(ApiServer):
    def __init__(self, scheduler):
        super().__init__()
        self._scheduler = scheduler

    def create(self, manifest):
        created, now = super().create(manifest), datetime.fromtimestamp(EPOCH + self._scheduler.now, timezone.utc)
        date = {"metadata": {"creationTimestamp": f"{now:%Y-%m-%dT%H:%M:%SZ}"}}
        return self.patch(created["kind"], created["metadata"]["name"], date)


class PodApi:
    """In place of `agent.kubernetes.Kubernetes`. `wrote` is told of each write, and may end the process."""

    def __init__(self, server, account, wrote):
        self._server, self._account, self._wrote = server, account, wrote
        bound = [each for each in server.find("RoleBinding") if account in [it["name"] for it in each["subjects"]]]
        self._rules = [rule for each in bound for rule in server.get("Role", each["roleRef"]["name"])["rules"]]
        self._granted = set()

    def get(self, resource, name):
        return self._server.get(self._authorize("get", resource, name), name)

    def find(self, resource, selector):
        labels = dict(part.split("=") for part in selector.split(","))
        return {"items": self._server.find(self._authorize("list", resource, None), labels)}

    def patch(self, resource, name, change, *, missing_ok=False):
        try:
            found = self._server.patch(self._authorize("patch", resource, name), name, change)
        except Refused as error:
            raise ApiError(error.cause) from None
        if not found and not missing_ok:
            raise ApiError(f"{resource} {name!r} not found")
        self._wrote(f"patch {resource} {name}")
        return bool(found)

    def scale(self, resource, name, replicas):
        return self.patch(f"{resource}/scale", name, {"spec": {"replicas": replicas}}, missing_ok=True)

    def delete(self, resource, name, grace_seconds):
        self._server.delete(self._authorize("delete", resource, name), name, grace_seconds)
        self._wrote(f"delete {resource} {name}")

    def note(self, subject, reason, message, *, warning=False):
        self._authorize("create", "events", None)
        with suppress(Refused):
            self._server.note(event(NAMESPACE, subject, reason, message, warning=warning))

    def _authorize(self, verb, resource, name):
        """Returns the kind."""
        current().check()
        kind = _KINDS[resource.partition("/")[0]]
        if (verb, resource, name) not in self._granted:
            rules = [rule for rule in self._rules if verb in rule["verbs"] and resource in rule["resources"]]
            rules = [rule for rule in rules if _GROUPS.get(kind, "") in rule["apiGroups"]]
            is_granted = any(name in rule.get("resourceNames", [name]) for rule in rules)
            assert is_granted, f"{self._account} has no right to {verb} {resource} {name}"
            self._granted.add((verb, resource, name))
        return kind


def write_at_once(_description, action, *arguments):
    return action(*arguments)


class UpApi(DeployerApi):
    def as_admitted(self, manifest):
        return manifest


class StarterApi(RestrictedApi):
    """That of `pulumi-raycluster run`."""

    def __init__(self, server, rules, kubelets):
        super().__init__(server, write_at_once, rules)
        self._kubelets = kubelets

    def as_admitted(self, manifest):
        self._authorize("create", manifest["kind"], None)
        return manifest

    def delete_exactly(self, found):
        kind, name = found["kind"], found["metadata"]["name"]
        if (live := self._server.get(kind, name)) and live["metadata"]["uid"] == found["metadata"]["uid"]:
            self.delete(kind, name)

    def follow_stamped_log(self, pod, container, since):
        """A line's number serves as its time. A line that has no end yet comes when the container stops."""
        self._authorize("get", "Pod/log", pod)
        if not (found := self._server.get("Pod", pod)):
            return
        kubelet, sent = self._kubelets[found["metadata"]["uid"]], int(since or 0)
        while True:
            process = kubelet.processes[container]
            *lines, rest = bytes(process.output).split(b"\n")
            lines += [rest] if rest and process.is_dead else []
            if not kubelet.is_silent:
                yield b"".join(b"%09d %s\n" % (number + 1, lines[number]) for number in range(sent, len(lines)))
                sent = len(lines)
                if process.is_dead:
                    return
            sleep(1)
