import httpx
import pytest

from pulumi_raycluster.errors import Refused, Unreachable
from pulumi_raycluster.kube.client import Api
from tests.rollout.fake_kubernetes import FakeClock, client_for

SERVICE = {"kind": "Service", "metadata": {"name": "api"}}


def reply(status, message="", **headers):
    return httpx.Response(status, json={"message": message}, headers=headers)


class Script:
    """An API server that gives these answers in turn, and then repeats the last."""

    def __init__(self, *answers, patience=120):
        self._answers, self.requests, self.clock = answers, [], FakeClock()
        self.api = Api(client_for(self._answer), "ml", self.clock, patience)

    def _answer(self, request):
        answer = self._answers[min(len(self.requests), len(self._answers) - 1)]
        self.requests.append(request)
        if isinstance(answer, Exception):
            raise answer
        return answer if isinstance(answer, httpx.Response) else httpx.Response(200, json=answer)


@pytest.mark.parametrize(
    "trouble",
    [
        *(reply(status) for status in (401, 403, 429, 500, 503)),
        httpx.Response(502, text="<html>Bad Gateway</html>"),
        httpx.ConnectError("refused"),
        httpx.RemoteProtocolError("dropped"),
        httpx.ReadTimeout(""),
    ],
    ids=repr,
)
def test_passing_trouble_is_ridden_out(trouble):
    assert Script(trouble, trouble, trouble, SERVICE).api.get("Service", "api") == SERVICE


def test_pauses_double_up_to_four_seconds():
    script = Script(*[reply(503)] * 7, SERVICE)
    script.api.get("Service", "api")
    assert script.clock.pauses == [0.25, 0.5, 1, 2, 4, 4, 4]


@pytest.mark.parametrize(("asked", "pause"), [("7", 7), ("3600", 10), ("Fri, 1 Jan 2100 00:00:00 GMT", 0.25)])
def test_retry_after_is_honoured_within_reason(asked, pause):
    script = Script(reply(429, **{"Retry-After": asked}), SERVICE)
    script.api.get("Service", "api")
    assert script.clock.pauses == [pause]


@pytest.mark.parametrize(
    ("trouble", "named"), [(reply(503, "etcd is away"), "503 etcd is away"), (httpx.ReadTimeout(""), "ReadTimeout")]
)
def test_patience_ends_with_the_server_and_the_last_trouble(trouble, named):
    script = Script(httpx.ConnectError("refused"), trouble, patience=15)
    with pytest.raises(Unreachable) as raised:
        script.api.get("Service", "api")
    server = "The Kubernetes API server at https://kubernetes.invalid"
    assert (str(raised.value), script.clock.seconds) == (f"{server} has not answered for 15 seconds: {named}", 15.75)


@pytest.mark.parametrize(
    ("answer", "calls", "message"),
    [
        (reply(401), 4, "Kubernetes does not accept the credentials. Renew them and run again."),
        (reply(403, "ci cannot get it"), 4, "ci cannot get it\nNext: grant the deployer the Role in docs/security.md."),
        (reply(403, "exceeded quota"), 4, "Kubernetes answered 403: exceeded quota"),
        (reply(422, "bad port"), 1, "Kubernetes answered 422: bad port"),
        (httpx.Response(200, text="<html>"), 1, "kubernetes.invalid does not answer as a Kubernetes API server."),
    ],
)
def test_a_lasting_refusal_is_explained_without_a_long_wait(answer, calls, message):
    script = Script(answer)
    with pytest.raises(Refused) as raised:
        script.api.get("Service", "api")
    assert (str(raised.value), len(script.requests)) == (message, calls)


def test_a_missing_object_is_no_error():
    api = Script(reply(404)).api
    assert (api.get("Job", "a"), api.patch("Job", "a", {}), api.delete("Job", "a")) == (None, False, None)


def test_a_create_whose_first_reply_was_lost_succeeds():
    script = Script(httpx.ReadError("dropped"), httpx.Response(409, json={"reason": "AlreadyExists"}))
    script.api.create(SERVICE)
    assert [(each.method, each.url.path) for each in script.requests] == [
        ("POST", "/api/v1/namespaces/ml/services")
    ] * 2


def test_a_list_asks_by_label_and_gives_each_item_its_kind():
    script = Script({"items": [{"kind": "PartialObjectMetadata"}]}, {"items": None})
    assert script.api.find("Ingress", {"a": "1", "b": "2"}, metadata_only=True) == [{"kind": "Ingress"}]
    assert script.api.find("Ingress", {}) == []
    request = script.requests[0]
    assert request.url.path == "/apis/networking.k8s.io/v1/namespaces/ml/ingresses"
    assert request.url.params["labelSelector"] == "a=1,b=2"
    assert "as=PartialObjectMetadataList" in request.headers["Accept"]


@pytest.mark.parametrize("trouble", [reply(403), reply(500), httpx.ConnectError("refused")], ids=repr)
def test_a_log_that_cannot_be_read_is_empty_at_once(trouble):
    script = Script(trouble)
    assert (script.api.log("head", "agent"), script.clock.pauses) == ("", [])
