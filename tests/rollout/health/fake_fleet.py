"""The fake API server with what the list of a fleet uses: more selectors, several namespaces, and a count."""

import json
from datetime import datetime, timezone

import httpx

from pulumi_raycluster.kube.client import Api
from tests.rollout.fake_kubernetes import FakeClock, FakeKubernetes, client_for


class FakeNamespace(FakeKubernetes):
    def _list(self, kind, query):
        labels, fields = (list(filter(None, query[name].split(","))) for name in ("labelSelector", "fieldSelector"))
        present = {each for each in labels if "=" not in each}
        excluded = {each.partition("!=")[2] for each in fields if "!=" in each}
        plain = {
            "labelSelector": ",".join(each for each in labels if "=" in each),
            "fieldSelector": ",".join(each for each in fields if "!=" not in each),
        }
        return [
            {**each, "metadata": {"namespace": "ml", **each["metadata"]}}
            for each in super()._list(kind, plain)
            if present <= each["metadata"].get("labels", {}).keys() and each["metadata"]["name"] not in excluded
        ]


class FakeFleet:
    """Joins the lists of several fakes. It gives metadata alone where that is asked for."""

    def __init__(self, **namespaces):
        self.namespaces, self.requests, self.clock = namespaces, [], FakeClock()
        #: Resources that nobody may list, and those that the server does not have.
        self.forbidden, self.unserved = set(), set()

    def api(self, namespace):
        return Api(client_for(self._handle), namespace, self.clock)

    def _handle(self, request):
        self.requests.append(request)
        path = request.url.path
        if path.endswith("/selfsubjectrulesreviews"):
            return httpx.Response(201, json={"status": {}})
        if path.endswith("/selfsubjectaccessreviews"):
            resource = json.loads(request.content)["spec"]["resourceAttributes"]["resource"]
            return httpx.Response(201, json={"status": {"allowed": resource not in self.forbidden}})
        assert request.method == "GET"
        if (resource := path.rpartition("/")[2]) in self.forbidden:
            return httpx.Response(403, json={"message": f"you cannot list {resource}"})
        if resource in self.unserved:
            return httpx.Response(404)
        items = []
        for name, fake in self.namespaces.items():
            if "/namespaces/" in path and f"/namespaces/{name}/" not in path:
                continue
            reply = fake._handle(httpx.Request("GET", request.url.copy_with(path=path.replace(f"/{name}/", "/ml/"))))
            if "items" not in reply.json():
                return reply
            for each in reply.json()["items"]:
                body = {} if "PartialObjectMetadata" in request.headers.get("Accept", "") else each
                items.append({**body, "metadata": each["metadata"] | {"namespace": name}})
        return httpx.Response(200, json={"items": items})


def just_started(*generations):
    for each in generations:
        each._status["request"] = json.dumps(each.status("request") | {"start_seconds": 1800})
        for pod in each.pods:
            pod["metadata"]["creationTimestamp"] = f"{datetime.now(timezone.utc):%Y-%m-%dT%H:%M:%SZ}"
