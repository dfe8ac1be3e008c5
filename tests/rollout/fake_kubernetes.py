"""An API server in memory, and a clock that only sleeping moves. It has no controllers: a test plays their part."""

import copy
import json

import httpx

from pulumi_raycluster.kube.client import Api
from pulumi_raycluster.kube.clock import Clock
from pulumi_raycluster.loop.session import Session

KINDS = {
    "/api/v1": [
        "ConfigMap",
        "Event",
        "LimitRange",
        "PersistentVolumeClaim",
        "Pod",
        "Secret",
        "Service",
        "ServiceAccount",
    ],
    "/apis/apps/v1": ["Deployment", "StatefulSet"],
    "/apis/batch/v1": ["CronJob", "Job"],
    "/apis/discovery.k8s.io/v1": ["EndpointSlice"],
    "/apis/gateway.networking.k8s.io/v1": ["Gateway", "GRPCRoute", "HTTPRoute"],
    "/apis/kueue.x-k8s.io/v1beta2": ["Workload"],
    "/apis/monitoring.coreos.com/v1": ["PodMonitor"],
    "/apis/networking.k8s.io/v1": ["Ingress", "NetworkPolicy"],
    "/apis/policy/v1": ["PodDisruptionBudget"],
    "/apis/rbac.authorization.k8s.io/v1": ["Role", "RoleBinding"],
    "/apis/scheduling.volcano.sh/v1beta1": ["PodGroup"],
}
PLURALS = {"Ingress": "ingresses", "NetworkPolicy": "networkpolicies"}
ROUTES = {(root, PLURALS.get(kind, f"{kind.lower()}s")): kind for root in KINDS for kind in KINDS[root]}


class FakeClock(Clock):
    def __init__(self):
        self.seconds = 0
        self.pauses = []
        #: What the rest of the world does during each sleep.
        self.meanwhile = []

    def now(self):
        return self.seconds

    def sleep(self, seconds):
        self.pauses.append(seconds)
        self.seconds += seconds
        for action in list(self.meanwhile):
            action()

    def at(self, seconds, action):
        def once():
            if self.seconds >= seconds:
                self.meanwhile.remove(once)
                action()

        self.meanwhile.insert(0, once)


def client_for(handler):
    return httpx.Client(base_url="https://kubernetes.invalid", transport=httpx.MockTransport(handler))


class FakeKubernetes:
    """Serves the namespace "ml". Objects are held by "Kind/name"."""

    def __init__(self):
        self.objects = {}
        self.logs = {}
        #: All but those of Events, which change nothing.
        self.writes = []
        #: Pairs of method and kind.
        self.forbidden = set()
        self.rules = [{"verbs": ["*"], "apiGroups": ["*"], "resources": ["*"]}]
        #: Pairs of verb and resource that are allowed though no rule lists them.
        self.unlisted_rights = set()
        self.pods_can_stop = True
        self.on_lost_nodes = set()
        #: The answer to a dry run.
        self.objection = None
        #: What the server and its webhooks would make of a patched object, and of a new one.
        self.normalise = self.admit = lambda _: None
        self.clock, self.progress, self.warnings = FakeClock(), [], []
        self.client = client_for(self._handle)
        self.api = Api(self.client, "ml", self.clock)
        self.session = Session(self.api, self.clock, self.progress.append, self.warnings.append)

    def add(self, manifest):
        key = f"{manifest['kind']}/{manifest['metadata']['name']}"
        stored = self.objects[key] = copy.deepcopy(manifest)
        stored["metadata"] |= {"uid": f"uid of {key}", "generation": 1, "creationTimestamp": "2020-01-01T00:00:00Z"}
        return stored

    def _handle(self, request):
        path, body = request.url.path, json.loads(request.content or "null")
        if path.endswith("/selfsubjectrulesreviews"):
            return httpx.Response(201, json={"status": {"resourceRules": self.rules}})
        if path.endswith("/selfsubjectaccessreviews"):
            asked = body["spec"]["resourceAttributes"]
            allowed = (asked["verb"], asked["resource"]) in self.unlisted_rights
            return httpx.Response(201, json={"status": {"allowed": allowed}})
        root, _, rest = path.partition("/namespaces/ml/") if "/namespaces/" in path else path.rpartition("/")
        resource, name, part = [*rest.split("/"), "", ""][:3]
        if not (kind := ROUTES.get((root, resource))):
            return httpx.Response(404, text="404 page not found")
        if (request.method, kind) in self.forbidden:
            return httpx.Response(403, json={"message": f"the deployer cannot use {resource}"})
        if "dryRun" in request.url.params and request.method == "PATCH":
            merge(would_be := copy.deepcopy(self.objects[f"{kind}/{name}"]), body)
            self.normalise(would_be)
            return httpx.Response(200, json=would_be)
        if "dryRun" in request.url.params and self.objection:
            return httpx.Response(422, json={"message": self.objection})
        if "dryRun" in request.url.params:
            self.admit(body)
            return httpx.Response(201, json=body)
        if part == "log":
            return httpx.Response(200, text=self.logs.get((name, request.url.params["container"]), ""))
        if request.method == "GET" and not name:
            return httpx.Response(200, json={"items": self._list(kind, request.url.params)})
        if request.method == "DELETE" and request.url.params.get("gracePeriodSeconds") == "0":
            self.writes.append(f"DELETE {kind}/{name}")
            return httpx.Response(200, json=self.objects.pop(f"{kind}/{name}"))
        return self._act(request.method, f"{kind}/{name or body['metadata']['name']}", body)

    def _act(self, method, key, body):
        if method != "GET" and not key.startswith("Event/"):
            self.writes.append(f"{method} {key}")
        if method == "POST":
            return (
                httpx.Response(409, json={"reason": "AlreadyExists"})
                if key in self.objects
                else httpx.Response(201, json=self.add(body))
            )
        if not (found := self.objects.get(key)):
            return httpx.Response(404, json={"message": "not found"})
        if method == "PATCH":
            merge(found, body)
        elif method == "DELETE" and found["kind"] == "Pod" and (key in self.on_lost_nodes or not self.pods_can_stop):
            found["metadata"] |= {"deletionTimestamp": "now", "deletionGracePeriodSeconds": 1}
        elif method == "DELETE":
            del self.objects[key]
        return httpx.Response(200, json=found)

    def _list(self, kind, query):
        labels, fields = (
            dict(pair.split("=") for pair in query[name].split(",") if pair)
            for name in ("labelSelector", "fieldSelector")
        )
        return [
            {key: value for key, value in each.items() if key != "kind"}
            for each in self.objects.values()
            if each["kind"] == kind
            and labels.items() <= each["metadata"].get("labels", {}).items()
            and all(each.get(key) == value for key, value in fields.items())
        ]


def merge(target, change):
    for key, value in change.items():
        if value is None:
            target.pop(key, None)
        elif isinstance(value, dict):
            merge(target.setdefault(key, {}), value)
        else:
            target[key] = value
