"""Has each model of a `ray.serve.llm` application answer once, as neither RUNNING nor `/v1/models` shows that it can.

Only the engine knows what kind of model it has loaded. So each kind of request is tried, until one is not refused.
"""

from __future__ import annotations

import io
import json
import threading
import wave
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote

from ..blanking import SHOWN_CHARACTERS, blank_out
from ..http_client import NO_REPLY
from ..protocol import Config
from . import checker
from .applications import ROUTER, capacity, code_of, declared, name_of

_TOKENS = 16
_QUESTION = "Count from one to twenty."
_JSON = {"Content-Type": "application/json"}
_BOUNDARY = "raycluster-check"
_NOT_ITS_KIND, _NOT_ALLOWED = (400, 404, 405, 422, 501), (401, 403)


def serves_models(application: dict[str, Any]) -> bool:
    """For an application in Serve's own account. One that is built in code has the same deployments."""
    import_path = (application.get("deployed_app_config") or {}).get("import_path", "")
    return import_path.endswith("_openai_app") or bool({"OpenAiIngress", ROUTER} & application["deployments"].keys())


class _NoList(Exception):
    pass


@dataclass
class _Application:
    url: str
    route: str
    secrets: list[str]
    #: Whether the program's own checks vouch for a model that takes none of these requests.
    has_checks: bool
    #: The models whose deployments the config names, with those names.
    names: dict[str, str]
    answered: set[str] = field(default_factory=set)
    #: By deployment, or None for all the rest: whether its models have answered.
    done: dict[str | None, bool] = field(default_factory=dict)
    asking: dict[str | None, str] = field(default_factory=dict)

    def ask(self, method: str, path: str, headers: dict[str, str], body: str | bytes | None) -> checker.Reply:
        return checker.ask(self.url, method, quote(self.route.rstrip("/")) + path, headers, body)


class ModelChecker:
    def __init__(self, changed: Callable[[], None]) -> None:
        self._changed = changed
        self._applications: dict[str, _Application] = {}
        self._subject: object = None
        self.problem: str | None = None
        self.warnings: list[str] = []

    @property
    def asking(self) -> str | None:
        return next((model for each in self._applications.values() for model in [*each.asking.values()]), None)

    def follow(
        self, wanted: Config, last_good: Config | None, details: dict[str, Any], *, run: str | None, has_checks: bool
    ) -> None:
        """Finds the applications whose code is new. Each `run` of `pulumi up` starts afresh."""
        if self._subject == (wanted["digest"], run):
            return
        self._subject, self._applications = (wanted["digest"], run), {}
        self.problem, self.warnings = None, []
        http, ran = details.get("http_options") or {}, last_good and capacity(last_good["serve"])
        proven = {code_of(each) for each in last_good["serve"]["applications"]} if last_good and ran else set()
        for listed in wanted["serve"]["applications"] if capacity(wanted["serve"]) else ():
            found = declared(details)[name := name_of(listed)]
            if code_of(listed) in proven or not found.get("route_prefix") or not serves_models(found):
                continue
            if http.get("ssl_ca_certs"):
                self._warn(name, "Serve asks for a client certificate")
            else:
                url = f"{'https' if http.get('ssl_certfile') else 'http'}://localhost:{http['port']}"
                names = dict(_given_names(listed.get("args")))
                self._applications[name] = _Application(
                    url, found["route_prefix"], wanted["secrets"], has_checks, names
                )

    def has_answered(self, name: str, deployment: str | None = None) -> bool:
        """Asks that deployment's model in the background, or else every model that has not answered yet."""
        if not (application := self._applications.get(name)):
            return True
        if deployment not in application.done:
            application.done[deployment] = False
            threading.Thread(target=self._ask_all, args=(name, application, deployment), daemon=True).start()
        return application.done[deployment]

    def have_all_answered(self) -> bool:
        return all(map(self.has_answered, self._applications))

    def _ask_all(self, name: str, application: _Application, deployment: str | None) -> None:
        problem, failure = None, f"application {name!r} does not list its models"
        try:
            checker.wait_for_routes(application.url, {application.route})
            for model in self._models(name, application):
                own_name = application.names.get(model) or model.replace("/", "--").replace(".", "_")
                is_its_turn = not deployment or deployment.endswith(f":{own_name}")
                if is_its_turn and model not in application.answered:
                    application.asking[deployment], failure = model, f"model {model!r} does not answer"
                    if problem := self._ask(name, application, model):
                        break
                    application.answered.add(model)
        except _NoList as error:
            problem = str(error)
        except NO_REPLY as error:
            problem = f"It gave no whole reply ({type(error).__name__})."
        application.asking.pop(deployment, None)
        if self._applications.get(name) is application:
            application.done[deployment] = not problem
            self.problem = self.problem or (problem and f"{failure}: {problem}")
            self._changed()

    def _models(self, name: str, application: _Application) -> list[str]:
        reply = application.ask("GET", "/v1/models", {}, None)
        try:
            listed = [str(model["id"]) for model in json.loads(reply.text)["data"]]
        except (ValueError, KeyError, TypeError):
            if reply.status >= 500:
                shown = blank_out(reply.text, application.secrets)[:SHOWN_CHARACTERS]
                raise _NoList(f"GET /v1/models got the status {reply.status}: {shown}") from None
            self._warn(name, f"it answers GET /v1/models with the status {reply.status}", application)
            return []
        # A LoRA adapter is named after its base model.
        return [model for model in listed if ":" not in model or model.partition(":")[0] not in listed]

    def _ask(self, name: str, application: _Application, model: str) -> str | None:
        """Returns what is wrong, if anything."""
        refusals = []
        for path, headers, body in _requests(model):
            status, text, fault = application.ask("POST", path, headers, body)
            shown = blank_out(fault or text, application.secrets)[:SHOWN_CHARACTERS]
            if status == 200:
                return f"POST {path} got a stream that failed: {shown}" if fault else None
            if status in _NOT_ALLOWED:
                self._warn(name, f"it answers POST {path} with the status {status}", application)
                return None
            refusals.append(f"POST {path} got the status {status}: {shown}")
            if status not in _NOT_ITS_KIND:
                break
        return None if status in _NOT_ITS_KIND and application.has_checks else "\n".join(refusals)

    def _warn(self, name: str, reason: str, application: _Application | None = None) -> None:
        warning = f"The models of application {name!r} were not tried, as {reason}. Give `checks` that reach them."
        if not (application and application.has_checks) and warning not in self.warnings:
            self.warnings.append(warning)


def _given_names(args: Any) -> Iterator[tuple[str, str]]:
    if isinstance(args, dict) and isinstance(args.get("model_loading_config"), dict):
        yield args["model_loading_config"].get("model_id"), (args.get("deployment_config") or {}).get("name", "")
    elif isinstance(args, (dict, list)):
        for part in args.values() if isinstance(args, dict) else args:
            yield from _given_names(part)


def _requests(model: str) -> Iterator[tuple[str, dict[str, str], str | bytes]]:
    streamed = {"model": model, "max_tokens": _TOKENS, "stream": True}
    yield "/v1/chat/completions", _JSON, json.dumps({**streamed, "messages": [{"role": "user", "content": _QUESTION}]})
    yield "/v1/completions", _JSON, json.dumps({**streamed, "prompt": _QUESTION})
    yield "/v1/embeddings", _JSON, json.dumps({"model": model, "input": _QUESTION})
    yield "/v1/score", _JSON, json.dumps({"model": model, "text_1": _QUESTION, "text_2": _QUESTION})
    part = f"--{_BOUNDARY}\r\nContent-Disposition: form-data; name="
    form = f'{part}"model"\r\n\r\n{model}\r\n{part}"file"; filename="silence.wav"\r\nContent-Type: audio/wav\r\n\r\n'
    headers = {"Content-Type": f"multipart/form-data; boundary={_BOUNDARY}"}
    yield "/v1/audio/transcriptions", headers, form.encode() + _silence() + f"\r\n--{_BOUNDARY}--\r\n".encode()


def _silence() -> bytes:
    """One second of it."""
    file = io.BytesIO()
    with wave.open(file, "wb") as audio:
        audio.setparams((1, 2, 16_000, 0, "NONE", ""))
        audio.writeframes(bytes(2 * 16_000))
    return file.getvalue()
