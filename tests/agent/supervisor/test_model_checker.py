"""The default checks, against a server with the routes of `ray.serve.llm`."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

import pytest

from pulumi_raycluster.agent.supervisor.first_starts import FirstStarts
from pulumi_raycluster.agent.supervisor.model_checker import ModelChecker

TOKEN, DONE = 'data: {"choices": []}\n\n', "data: [DONE]\n\n"
#: The path that each model answers, with the status and the reply.
MODELS = {
    "org/chat.1": ("chat/completions", 200, TOKEN + DONE),
    "base": ("v1/completions", 200, TOKEN + DONE),
    "embeds": ("embeddings", 200, "{}"),
    "ranks": ("score", 200, "{}"),
    "listens": ("transcriptions", 200, "{}"),
    "dies": ("chat/completions", 200, TOKEN + 'data: {"error": {"message": "died of hf_secret"}}\n\n' + DONE),
    "stops": ("chat/completions", 200, TOKEN),
    "crashes": ("chat/completions", 500, "no memory"),
    "cannot-embed": ("embeddings", 500, "no memory"),
    "guarded": ("chat/completions", 401, ""),
    "refuses": ("nothing", 200, ""),
}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        listed = {"data": [{"id": model} for model in self.server.models]}
        if self.path == "/-/routes":
            self.reply(200, json.dumps({self.server.route: "app"}))
        else:
            self.reply(*((200, json.dumps(listed)) if self.server.models else (503, "no hf_secret router")))

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"])).decode("latin-1")
        model = re.search(r'"model"(?:: "|\s+)([^"\r]+)', body)[1]
        path, status, text = MODELS[model]
        if unquote(self.path).startswith(f"{self.server.route}/v1/") and self.path.endswith(path):
            self.server.answered.append(model)
            self.reply(status, text)
        else:
            self.reply(400, "not its kind")

    def reply(self, status, text):
        self.send_response(status)
        self.send_header("Content-Type", "text/event-stream" if text.startswith("data:") else "application/json")
        self.end_headers()
        self.wfile.write(text.encode())


NAMED = {"model_loading_config": {"model_id": "org/chat.1"}, "deployment_config": {"name": "own"}}
APPLICATION = {"name": "app", "import_path": "a:b", "args": {"llm_configs": [NAMED]}}
CONFIG = {"digest": "1", "secrets": ["hf_secret"], "serve": {"applications": [APPLICATION]}}


class Service:
    def __init__(self, server):
        self.server, self.changed = server, threading.Event()
        self.checker = ModelChecker(self.changed.set)

    def start(self, *models, deployments=None, last_good=None, has_checks=False, route="/llm"):
        self.server.models, self.server.answered, self.server.route = models, [], route
        application = {"route_prefix": route, "deployments": deployments or {"OpenAiIngress": {}}}
        self.details = {"http_options": {"port": self.server.server_port}, "applications": {"app": application}}
        self.checker.follow(CONFIG, last_good, self.details, run="1", has_checks=has_checks)

    def settle(self, look):
        self.changed.clear()
        return look() or (self.changed.wait(20) and look())

    def passes(self, *models, **options):
        self.start(*models, **options)
        return self.settle(self.checker.have_all_answered)


@pytest.fixture
def service():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield Service(server)
        server.shutdown()


def test_each_kind_of_model_gets_the_request_that_suits_it_and_an_adapter_gets_none(service):
    models = ["org/chat.1", "base", "embeds", "ranks", "listens"]
    assert (service.passes(*models, "base:adapter"), service.server.answered) == (True, models)


@pytest.mark.parametrize("has_checks", [False, True])
@pytest.mark.parametrize(
    ("model", "told"),
    [
        ("dies", "got a stream that failed: died of [secret]"),
        ("stops", "got a stream that failed: the stream ended with no end mark"),
        ("crashes", "got the status 500: no memory"),
    ],
)
def test_a_broken_model_fails_whatever_other_checks_there_are(service, model, told, has_checks):
    assert not service.passes("base", model, has_checks=has_checks)
    assert service.checker.problem == f"model {model!r} does not answer: POST /v1/chat/completions {told}"


def test_a_list_of_models_that_fails_is_quoted(service):
    assert not service.passes()
    told = "GET /v1/models got the status 503: no [secret] router"
    assert service.checker.problem == f"application 'app' does not list its models: {told}"


@pytest.mark.parametrize("route", ["/modèles", "/my models"])
def test_a_route_may_hold_any_character(service, route):
    assert (service.passes("base", route=route), service.server.answered) == (True, ["base"])


def test_a_model_that_fails_its_own_kind_of_request_does_not_count_as_refusing_it(service):
    assert not service.passes("cannot-embed", has_checks=True)
    assert service.checker.problem.endswith("POST /v1/embeddings got the status 500: no memory")


@pytest.mark.parametrize("has_checks", [False, True])
def test_a_model_that_refuses_every_request_passes_only_on_the_programs_own_checks(service, has_checks):
    assert service.passes("refuses", has_checks=has_checks) == has_checks


def test_a_model_behind_a_login_passes_with_a_warning(service):
    assert service.passes("guarded")
    assert "were not tried, as it answers POST /v1/chat/completions with the status 401" in service.checker.warnings[0]


@pytest.mark.parametrize("options", [{"last_good": CONFIG}, {"deployments": {"Echo": {}}}])
def test_code_that_has_served_and_other_applications_get_no_request(service, options):
    assert (service.passes("dies", **options), service.server.answered) == (True, [])


def test_a_model_that_scales_to_zero_is_asked_in_its_turn_and_not_again(service):
    def model(*replicas):
        return {"replicas": replicas, "deployment_config": {"autoscaling_config": {"min_replicas": 0}}}

    def has_had_its_turn():
        starts.follow(CONFIG, None, service.details, 0, service.checker.has_answered)
        return starts.waiting == [("app", "LLMServer:base")]

    starts, ingress = FirstStarts(), {"replicas": [], "deployment_config": {}}
    deployments = {"LLMServer:own": model({"state": "RUNNING"}), "LLMServer:base": model()}
    service.start("org/chat.1", "base", deployments={**deployments, "OpenAiIngress": ingress})
    assert (service.settle(has_had_its_turn), service.server.answered) == (True, ["org/chat.1"])
    assert (service.settle(service.checker.have_all_answered), service.server.answered) == (
        True,
        ["org/chat.1", "base"],
    )
