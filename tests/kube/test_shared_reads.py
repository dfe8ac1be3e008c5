import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from pulumi_raycluster.errors import Refused
from pulumi_raycluster.kube.client import Api
from pulumi_raycluster.kube.clock import Clock
from pulumi_raycluster.kube.shared_reads import SharedReads


class Namespace:
    def __init__(self, components):
        self.objects, self.requests, self.status = [], [], 200
        client, shared = httpx.Client(base_url="http://api", transport=httpx.MockTransport(self.answer)), SharedReads()
        self.apis = [Api(client, "ml", Clock(), shared=shared) for _ in range(components)]
        for api in self.apis:
            shared.is_crowded(api)

    def answer(self, request):
        self.requests.append(request.url.params.get("labelSelector"))
        return httpx.Response(self.status, json={"items": list(self.objects), "message": "no"})

    def each(self, act):
        def at_once(number):
            together.wait()
            return act(self.apis[number], str(number))

        together = threading.Barrier(len(self.apis))
        with ThreadPoolExecutor(len(self.apis)) as threads:
            return list(threads.map(at_once, range(len(self.apis))))


def test_many_components_share_a_list_and_each_sees_its_own_latest_write():
    def write_and_read(api, owner):
        namespace.objects.append({"metadata": {"name": owner, "labels": {"owner": owner}}})
        return [each["metadata"]["name"] for each in api.find("Service", {"owner": owner})] == [owner]

    namespace = Namespace(50)
    assert namespace.each(write_and_read) == [True] * 50
    assert (set(namespace.requests), len(namespace.requests) < 10) == ({"owner"}, True)


@pytest.mark.parametrize(("components", "kind"), [(3, "Service"), (20, "Secret")])
def test_a_few_components_and_large_objects_get_requests_of_their_own(components, kind):
    namespace = Namespace(components)
    namespace.each(lambda api, owner: api.find(kind, {"owner": owner}))
    assert sorted(namespace.requests) == sorted(f"owner={number}" for number in range(components))


def test_an_error_reaches_everyone_who_asked():
    def fails(api, owner):
        with pytest.raises(Refused, match="400: no"):
            api.find("Service", {"owner": owner})
        return True

    namespace = Namespace(20)
    namespace.status = 400
    assert namespace.each(fails) == [True] * 20
