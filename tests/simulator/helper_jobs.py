"""The Jobs that `up` makes to fill the cache and to try images: their controller, and what runs in their pods."""

import base64
import json

from pulumi_raycluster.agent.job_protocol import JOB_NAME_LABEL
from pulumi_raycluster.render.fetch_job import ORDER_KEY
from pulumi_raycluster.render.labels import owner_reference
from pulumi_raycluster.spec.owned import FETCHER_CONTAINER
from pulumi_raycluster.spec.tree import dig
from tests.simulator.api_server import merged
from tests.simulator.controllers import is_deleted, is_timer, name_of, runs_ray
from tests.simulator.nodes import node_of
from tests.simulator.volumes import add_event


def reserves(pod):
    return any(each["resources"]["requests"]["cpu"] != "0" for each in pod["spec"]["containers"])


class HelperJobs:
    def __init__(self, server, nodes, volumes):
        self._server, self._nodes, self._volumes = server, nodes, volumes
        #: Which pods a quota or a LimitRange refuses, and which a kubelet has no room for.
        self.refuses = self.has_no_room = lambda _: False
        #: By uid: when each Job began and ended, how many pods it has had, and each fetcher's order and last step.
        self._began, self._ended, self._attempts, self._orders = {}, {}, {}, {}

    def step(self, now):
        for pod in self._server.find("Pod"):
            if runs_ray(pod):
                continue
            if is_deleted(pod):
                self._server.delete("Pod", name_of(pod), grace_seconds=0)
            elif pod["status"]["phase"] == "Pending":
                self._start(pod, now)
            elif pod["status"]["phase"] == "Running":
                self._download(pod, now)
        for job in self._server.find("Job"):
            if not is_timer(job):
                self._reconcile(job, now)

    def evict(self, pod):
        """As a kubelet that is short of memory does."""
        self._end(pod, 137, self._server.logs.get(name_of(pod), ""))
        status = {"reason": "Evicted", "conditions": [{"type": "DisruptionTarget", "status": "True"}]}
        self._server.patch("Pod", name_of(pod), {"status": status})

    def _reconcile(self, job, now):
        uid, spec = job["metadata"]["uid"], job["spec"]
        if uid in self._ended:
            if now - self._ended[uid] >= spec["ttlSecondsAfterFinished"]:
                self._server.delete("Job", name_of(job))
            return
        pods = [pod for pod in self._server.find("Pod") if pod["metadata"]["ownerReferences"][0]["uid"] == uid]
        active = [pod for pod in pods if pod["status"]["phase"] in ("Pending", "Running")]
        is_late = now - self._began.setdefault(uid, now) >= spec["activeDeadlineSeconds"] - 1
        has_passed = any(pod["status"]["phase"] == "Succeeded" for pod in pods)
        if has_passed or is_late or (not active and self._attempts.get(uid, 0) > spec["backoffLimit"]):
            self._ended[uid] = now
            conditions = [{"type": "Complete" if has_passed else "Failed", "status": "True"}]
            self._server.patch("Job", name_of(job), {"status": {"conditions": conditions}})
            for pod in active:
                self._server.delete("Pod", name_of(pod))
        elif not active:
            self._create_pod(job)

    def _create_pod(self, job):
        uid, name = job["metadata"]["uid"], name_of(job)
        own = {"name": f"{name}-{self._server.version}", "labels": {JOB_NAME_LABEL: name}}
        pod = {"kind": "Pod", "metadata": own | {"ownerReferences": [owner_reference(job)]}}
        pod = merged(job["spec"]["template"], pod | {"status": {"phase": "Pending"}})
        account = pod["spec"].get("serviceAccountName", "default")
        if account != "default" and not self._server.get("ServiceAccount", account):
            add_event(self._server, job, "FailedCreate", f'pods is forbidden: serviceaccount "{account}" not found')
        elif self.refuses(pod):
            add_event(self._server, job, "FailedCreate", "pods is forbidden: exceeded quota: pods")
        else:
            self._attempts[uid] = self._attempts.get(uid, 0) + 1
            self._server.create(pod)

    def _start(self, pod, now):
        secrets = [each["secret"]["secretName"] for each in pod["spec"].get("volumes", []) if "secret" in each]
        secrets = [self._server.get("Secret", name) for name in secrets]
        if node_of(pod) and self.has_no_room(pod):
            self._server.patch("Pod", name_of(pod), {"status": {"phase": "Failed", "reason": "OutOfcpu"}})
        elif not all(secrets) or not self._nodes.take_up(pod, now):
            return
        elif pod["spec"]["containers"][0]["name"] != FETCHER_CONTAINER:
            self._end(pod, 0, "Ray 2.61.0 on Python 3.12")
        elif failure := self._volumes.begin(order := json.loads(base64.b64decode(secrets[-1]["data"][ORDER_KEY]))):
            self._end(pod, 0, json.dumps(failure))
        else:
            self._orders[pod["metadata"]["uid"]] = json.dumps(order), now
            self._report(pod, "Running", {"running": {}})

    def _download(self, pod, now):
        order, last = self._orders[uid := pod["metadata"]["uid"]]
        if not self._server.get("Job", dig(pod, "metadata", "ownerReferences", 0, "name")):
            return  # It is about to be stopped.
        self._orders[uid] = order, now
        if isinstance(result := self._volumes.download(json.loads(order), now - last), str):
            self._server.logs[name_of(pod)] = result
        else:
            self._end(pod, 0, json.dumps(result))

    def _end(self, pod, code, message):
        self._report(pod, "Failed" if code else "Succeeded", {"terminated": {"exitCode": code, "message": message}})

    def _report(self, pod, phase, state):
        own = [{"name": each["name"], "image": each["image"]} for each in pod["spec"]["containers"]]
        statuses = [each | {"state": state, "restartCount": 0} for each in own]
        self._server.patch("Pod", name_of(pod), {"status": {"phase": phase, "containerStatuses": statuses}})
