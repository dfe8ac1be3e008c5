import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from pulumi_raycluster.agent.supervisor.checker import Checker, examine

CONFIG = {"digest": "config", "serve": {}, "secrets": ["canary-123"]}


@pytest.fixture
def proxy():
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            if self.path != "/-/routes":
                server.asked.append(self.path)
            if self.path == "/slow" or (self.path == "/cold" and len(server.asked) == 1):
                time.sleep(0.6)
            if self.path == "/events":
                self.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Type: text/event-stream\r\n\r\n" + body)
            elif self.path != "/hang-up":
                self.send_response(500 if self.path == "/broken" else 200)
                self.end_headers()
                self.wfile.write(
                    b'{"/": "app"}' if self.path == "/-/routes" else body + self.headers.get("X", "").encode()
                )

        do_POST = do_GET

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def check(path="/", **fields):
    empty = dict.fromkeys(("body", "body_contains", "max_latency_seconds"))
    return {"method": "GET", "path": path, "headers": {}, "status": 200, **empty, **fields}


@pytest.mark.parametrize(
    ("given", "problem"),
    [
        (check(method="POST", body="é", headers={"X": "y"}, body_contains="éy"), None),
        (check("/broken", status=500), None),
        (check("/cold", max_latency_seconds=0.5), None),
        (check("/broken"), "got the status 500, not 200"),
        (check(body_contains="cat"), "got a reply without 'cat'"),
        (check("/hang-up"), "got no whole reply (RemoteDisconnected)"),
        (check(headers={"X": "a\nb"}), "could not be sent, as a secret header holds a line break"),
    ],
)
def test_a_reply_is_judged(proxy, given, problem):
    assert examine(proxy.url, given)[0] == problem


def test_an_error_inside_a_stream_fails_a_check_that_has_found_its_text(proxy):
    events = check("/events", body='data: Paris\n\ndata: {"error": "it died"}\n\n', body_contains="Paris")
    assert examine(proxy.url, events) == ("got a stream that failed", "it died")


def test_a_reply_that_is_slow_twice_fails(proxy):
    assert examine(proxy.url, check("/slow", max_latency_seconds=0.5))[0].endswith("over the limit of 0.5")


class Runs:
    def __init__(self, proxy, *checks):
        self.done = threading.Event()
        self.checker, self.checks = Checker(self.done.set), {"digest": "checks", "url": proxy.url, "checks": checks}

    def ask(self, number, selected=False):
        request = {"id": number, "config": "config", "checks": "checks"}
        return self.checker.run(CONFIG, request, self.checks, {"/"}, selected)

    def finish(self, number, selected=False):
        self.done.clear()
        assert not self.ask(number, selected)
        assert self.done.wait(20)
        return self.ask(number, selected)


def test_checks_that_have_passed_are_sent_again_only_before_a_switch(proxy):
    runs = Runs(proxy, check("/a"), check("/b"))
    assert (runs.finish(1), runs.ask(2, selected=True), proxy.asked) == (True, True, ["/a", "/b"])
    assert (runs.finish(3), len(proxy.asked)) == (True, 4)


def test_a_failure_stands_until_the_next_run_and_shows_no_secret(proxy):
    runs = Runs(proxy, check("/a"), check("/broken", body="a canary-123"), check("/never"))
    assert (runs.finish(1), runs.ask(1), proxy.asked) == (False, False, ["/a", "/broken"])
    assert (runs.checker.verdict["passed"], runs.checker.verdict["reply"]) == (1, "a [secret]")
    assert (runs.finish(2, selected=True), len(proxy.asked)) == (False, 4)


def test_an_agent_that_restarted_in_mid_check_starts_over(proxy):
    runs = Runs(proxy, check())
    runs.checker.verdict = {"request": 1, "subject": ["config", "checks"], "passed": 0, "problem": None}
    assert runs.finish(1)
