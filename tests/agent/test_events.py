import json
from contextlib import contextmanager
from http.client import IncompleteRead
from types import SimpleNamespace

import pytest

from pulumi_raycluster.agent import kubernetes
from pulumi_raycluster.agent.events import Subject


def note(monkeypatch, answer=(201, b"{}"), message="It has failed.", **options):
    """Returns the request."""
    sent = []

    @contextmanager
    def send(method, path, body, *_):
        sent.append((method, path, json.loads(body)))
        if isinstance(answer, Exception):
            raise answer
        yield SimpleNamespace(status=answer[0], read=lambda: answer[1])

    monkeypatch.setattr(kubernetes, "ApiServer", lambda _: SimpleNamespace(send=send))
    kubernetes.Kubernetes("ml").note(Subject("Job", "train", "uid"), "RunFailed", message, **options)
    (request,) = sent
    return request


def test_an_event_names_its_subject_as_kubectl_describe_looks_for_it(monkeypatch):
    method, path, event = note(monkeypatch, warning=True)
    assert (method, path) == ("POST", "/api/v1/namespaces/ml/events")
    subject = {"apiVersion": "batch/v1", "kind": "Job", "namespace": "ml", "name": "train", "uid": "uid"}
    assert (event["involvedObject"], event["type"], event["reason"]) == (subject, "Warning", "RunFailed")


def test_each_has_a_name_of_its_own_and_a_message_that_kubernetes_takes(monkeypatch):
    first, second = (note(monkeypatch, message="x" * 9999)[2] for _ in range(2))
    assert first["metadata"]["name"] != second["metadata"]["name"]
    assert (first["type"], len(first["message"])) == ("Normal", 1000)


@pytest.mark.parametrize(
    "answer",
    [(403, b'{"message": "forbidden"}'), (502, b"Bad Gateway"), (500, b"{cut"), TimeoutError(), IncompleteRead(b"")],
    ids=repr,
)
def test_one_that_is_refused_is_tried_once_and_breaks_nothing(monkeypatch, answer):
    assert note(monkeypatch, answer)[0] == "POST"
