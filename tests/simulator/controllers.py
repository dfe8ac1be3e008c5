"""Kubernetes' own controllers and its kubelets. Each of their steps takes one second."""

from pulumi_raycluster.errors import Refused
from pulumi_raycluster.render.labels import owner_reference
from pulumi_raycluster.spec.owned import CLUSTER_LABEL
from pulumi_raycluster.spec.tree import dig
from tests.simulator.api_server import gpus_of

_COST = "controller.kubernetes.io/pod-deletion-cost"
_NO_NODE = {"nodeName": None}
_UNSCHEDULABLE = [{"type": "PodScheduled", "status": "False", "reason": "Unschedulable", "message": "No GPU is free."}]


def is_ready(pod):
    return pod["status"]["conditions"][-1] == {"type": "Ready", "status": "True"}


def is_deleted(pod):
    return "deletionTimestamp" in pod["metadata"]


def runs_ray(pod):
    return CLUSTER_LABEL in pod["metadata"]["labels"]


def is_timer(job):
    return job["spec"].get("parallelism") == 0


def name_of(found):
    return found["metadata"]["name"]


class Controllers:
    def __init__(self, server, nodes):
        self._server, self._nodes = server, nodes
        #: When each deleted pod and each Job was first seen.
        self._since = {}
        #: The pods that each Service leads to, by its endpoints, and by the rules of the nodes, which lag.
        self._endpoints, self.routes = {}, {}
        self._settled_at = None
        #: The template that each workload's pods are made from. It stays while the workload is held.
        self._templates = {}

    def reconcile(self, now):
        self.routes = self._endpoints
        self._end_jobs(now)
        for cron in self._server.find("CronJob"):
            self._since.setdefault(cron["metadata"]["uid"], now)
        if self._settled_at != self._server.version:
            self._settled_at = self._server.version
            self._collect_garbage()
            for workload in self._server.find("StatefulSet") + self._server.find("Deployment"):
                self._reconcile(workload)
            self._update_endpoints()

    def run_pods(self, now, ray):
        """`ray` tells whether a pod passes its probe, and whether it has open requests."""
        for pod in filter(runs_ray, self._server.find("Pod")):
            name = name_of(pod)
            if is_deleted(pod):
                waited = now - self._since.setdefault(pod["metadata"]["uid"], now)
                # Its preStop hook waits for the open requests, and for the nodes to drop it.
                is_done = waited >= max(2, ray.balancer_seconds(name)) and not ray.is_busy(name)
                if is_done or waited + 1 >= pod["metadata"]["deletionGracePeriodSeconds"]:
                    self._server.delete("Pod", name, grace_seconds=0)
            elif pod["status"]["phase"] == "Pending":
                self._start(pod, now)
            elif (ready := ray.passes_probe(pod)) != is_ready(pod):
                self._server.patch("Pod", name, {"status": {"conditions": _conditions(ready)}})

    def _start(self, pod, now):
        if self._server.pool is not None:
            own = self._server.find("Pod", {CLUSTER_LABEL: pod["metadata"]["labels"][CLUSTER_LABEL]})
            if sum(gpus_of(it) for it in own if it is pod or it["status"]["phase"] == "Running") > self._server.pool:
                self._server.patch("Pod", name_of(pod), {"status": {"conditions": _UNSCHEDULABLE}})
                return
        if not self._nodes.take_up(pod, now):
            return
        running = {"state": {"running": {}}, "started": True, "restartCount": 0}
        containers = [{"name": each["name"], "image": each["image"], **running} for each in pod["spec"]["containers"]]
        number = self._server.version
        status = {"phase": "Running", "podIP": f"10.0.{number // 256}.{number % 256}", "containerStatuses": containers}
        self._server.patch("Pod", name_of(pod), {"status": status | {"conditions": _conditions(ready=False)}})

    def _end_jobs(self, now):
        """Those that start no pod, and only time a kept generation."""
        for job in filter(is_timer, self._server.find("Job")):
            self._server.patch("Job", name_of(job), {"status": {"startTime": "then"}})
            if now - self._since.setdefault(job["metadata"]["uid"], now) >= job["spec"]["activeDeadlineSeconds"]:
                self._server.delete("Job", name_of(job))

    def due_watchdog(self, now):
        """Returns the pod of a CronJob whose tick has come."""
        for cron in self._server.find("CronJob"):
            period = int(cron["spec"]["schedule"].removeprefix("@every ").removesuffix("s"))
            if now - self._since.get(cron["metadata"]["uid"], now) >= period:
                self._since[cron["metadata"]["uid"]] = now
                self._server.patch("CronJob", name_of(cron), {"status": {"lastScheduleTime": "then"}})
                return cron["spec"]["jobTemplate"]["spec"]["template"]["spec"]
        return None

    def _collect_garbage(self):
        objects = [(kind, each) for kind, named in self._server.objects.items() for each in named.values()]
        uids = {each["metadata"]["uid"] for _, each in objects}
        for kind, each in objects:
            owners = each["metadata"].get("ownerReferences")
            if owners and not any(owner["uid"] in uids for owner in owners):
                self._server.delete(kind, name_of(each))

    def _reconcile(self, workload):
        uid, size = workload["metadata"]["uid"], workload["spec"]["replicas"]
        owned = [pod for pod in self._server.find("Pod") if pod["metadata"]["ownerReferences"][0]["uid"] == uid]
        spec = workload["spec"]
        if not spec.get("paused") and not dig(spec, "updateStrategy", "rollingUpdate", "partition"):
            self._templates[uid] = spec["template"]
        wanted = self._templates[uid]["spec"] | _NO_NODE
        pods = [pod for pod in owned if not is_deleted(pod) and pod["spec"] | _NO_NODE == wanted]
        staying = sorted(pods, key=_worth, reverse=True)[:size]
        for pod in owned:
            if pod not in staying:
                self._server.delete("Pod", name_of(pod))
        count, conditions = len(staying), None
        # A Deployment replaces a pod that is still stopping, and a StatefulSet waits for its name.
        taken = count if workload["kind"] == "Deployment" else len(owned)
        for _ in range(size - taken):
            try:
                self._create_pod(workload)
                count += 1
            except Refused as error:
                conditions = [{"type": "ReplicaFailure", "message": error.cause}]
        status = {"replicas": count, "updatedReplicas": count, "conditions": conditions}
        status["observedGeneration"] = workload["metadata"]["generation"]
        self._server.patch(workload["kind"], name_of(workload), {"status": status})

    def _create_pod(self, workload):
        template = self._templates[workload["metadata"]["uid"]]
        suffix = self._server.version if workload["kind"] == "Deployment" else 0
        own = {"name": f"{name_of(workload)}-{suffix}", "ownerReferences": [owner_reference(workload)]}
        status = {"phase": "Pending", "conditions": _conditions(ready=False)}
        self._server.create({"kind": "Pod", **template, "metadata": template["metadata"] | own, "status": status})

    def _update_endpoints(self):
        server, self._endpoints = self._server, {}
        for service in server.find("Service"):
            name = name_of(service)
            pods = [pod for pod in server.find("Pod", service["spec"]["selector"]) if is_ready(pod)]
            pods = [pod for pod in pods if not is_deleted(pod)]
            self._endpoints[name] = list(map(name_of, pods))
            endpoints = [
                {"targetRef": {"name": name_of(pod)}, "addresses": [pod["status"]["podIP"]], "conditions": {"ready": 1}}
                for pod in pods
            ]
            labels = service["metadata"]["labels"] | {"kubernetes.io/service-name": name}
            metadata = {"name": name, "labels": labels, "ownerReferences": [owner_reference(service)]}
            part = {"kind": "EndpointSlice", "metadata": metadata, "endpoints": endpoints}
            if not server.patch("EndpointSlice", name, part):
                server.create(part)


def _conditions(ready):
    return [{"type": "PodScheduled", "status": "True"}, {"type": "Ready", "status": str(ready)}]


def _worth(pod):
    """A ReplicaSet removes pending pods first, then unready ones, then the cheapest, then the newest."""
    cost = int(pod["metadata"].get("annotations", {}).get(_COST, 0))
    born = int(pod["metadata"]["uid"].removeprefix("uid-"))
    return pod["status"]["phase"] == "Running", is_ready(pod), cost, -born
