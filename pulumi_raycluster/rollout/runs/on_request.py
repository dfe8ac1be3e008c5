"""Starts a run with arguments, or joins the one of that id, and follows it to its end. It needs no Pulumi."""

import json
import re
import uuid
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime, timezone

from ...agent.job_protocol import (
    EDITED,
    JOB_LABEL,
    REQUEST_ANNOTATION,
    REQUESTED_AT,
    Result,
    RunRequest,
    arguments_digest,
    find_run,
    is_active,
    is_queued,
    result_of,
    verdict_line,
)
from ...errors import RolloutError, Unreachable
from ...kube.client import Api
from ...kube.clock import Clock
from ...render.labels import OWNER_LABEL
from ...render.runner import ON_REQUEST, RUN_REVISION
from ...spec.placeholders import digest
from ...spec.tree import Json, dig
from ..health.runs import why_not_begun
from .log_stream import LogStream
from .logs import kept_log
from .record import Runs
from .start import create_run

#: A variable holds 128 KiB, and so does the command that Ray's shell is given.
_MOST_BYTES = 60_000
#: Its result is kept for longer, and so is its log.
_JOB_SECONDS = 86400
_OUTAGE_SECONDS = 900
_START_SECONDS = 1800
_LAST_LINES_SECONDS = 10
_CANCEL_SECONDS = 120
_FAILED = {"conditions": [{"type": "Failed", "status": "True"}]}


@dataclass(frozen=True)
class RunResult:
    #: The run's name, which `pulumi-raycluster logs --run` takes.
    name: str
    #: "succeeded", "failed" or "stopped".
    state: str
    #: The entrypoint's own, as a shell gives it. It is 1 if the run ended otherwise.
    exit_code: int
    cause: str | None


def shell_code(code: int | None, *, succeeded: bool) -> int:
    """A driver's exit code as a shell gives it. Ray has a signal as its negative, and no code for some failures."""
    if not code:
        return int(not succeeded)
    return code if code > 0 else 128 - code


def run_name(job: str, run_id: str) -> str:
    """A Job's name has 60 characters for it, and no capitals."""
    readable = re.sub("[^a-z0-9]+", "-", f"{job}-{run_id}".lower())[:49].rstrip("-")
    return f"{readable}-{digest([job, run_id], 10)}"


class RequestedRun:
    def __init__(
        self,
        api: Api,
        clock: Clock,
        job: str,
        run_id: str | None,
        arguments: Sequence[str],
        write: Callable[[str], object],
        note: Callable[[str], None],
    ) -> None:
        """`write` takes the log, and `note` a line about the run."""
        self._api, self._clock, self._write, self._note = api, clock, write, note
        self._request = RunRequest(id=uuid.uuid4().hex[:8] if run_id is None else run_id, arguments=list(arguments))
        _check(self._request, arguments)
        self._runs = Runs(api, job, self._cron_job(job)["metadata"]["labels"][OWNER_LABEL])
        self.name = run_name(job, self._request["id"])

    def follow(self, *, retry_failed: bool) -> RunResult:
        job = self._api.get("Job", self.name)
        result = self._result(job)
        if result and result["state"] != "succeeded" and (retry_failed or result["cause"] == EDITED):
            self._note(f"{verdict_line(self.name, result)} It is repeated.")
            job, result = self._start_again(job), None
        elif job and not result and self._is_stuck_on_old_revision(job):
            job = self._start_again(job)
        elif job or result:
            self._check_arguments(result["arguments"] if result else arguments_digest(_request_of(job)["arguments"]))
            self._note(f"Run {self.name} {'has ended already' if result else 'is in progress, and is joined'}.")
        if result:
            self._show_kept_log(result)
        else:
            result = self._wait(job := job or self._start())
            while result["cause"] == EDITED:  # It has waited its turn through an edit, and has run nothing.
                result = self._wait(job := self._start_again(job))
        code = shell_code(result["exit_code"], succeeded=result["state"] == "succeeded")
        return RunResult(self.name, result["state"], code, result["cause"])

    def cancel(self) -> None:
        """Returns once the driver has stopped and the cluster is free. The runner goes on with that in any case."""
        if not (job := self._api.get("Job", self.name)) or self._result(job):
            return
        self._note(f"Run {self.name} is being cancelled.")
        # On an existing cluster only a runner stops the driver, and the next may be on its way.
        for _ in self._clock.ticks(_CANCEL_SECONDS):
            if not dig(find_run(self._runs.read(), self.name), "holder") or self._has_running_runner():
                break
        else:
            self._note("It has no runner, so its driver goes on until the job's next run stops it.")
        self._api.delete_exactly(job)
        self._wait_until_free()

    def _has_running_runner(self) -> bool:
        return any(pod.ready for pod in self._runs.runner_pods(self.name))

    def _has_begun(self, job: Json) -> bool:
        return bool(dig(find_run(self._runs.read(), self.name), "uid") == job["metadata"]["uid"])

    def _is_stuck_on_old_revision(self, job: Json) -> bool:
        """As with an image that an edit has corrected since."""
        revisions = {each["metadata"]["annotations"][RUN_REVISION] for each in (job, self._cron_job(self._runs.name))}
        return len(revisions) > 1 and not self._has_begun(job) and not self._has_running_runner()

    def _cron_job(self, job: str) -> Json:
        found = self._api.get("CronJob", job)
        if not found or dig(found, "metadata", "labels", JOB_LABEL) != job:
            raise RolloutError(f"Namespace {self._api.namespace!r} has no RayJob named {job!r}.")
        return found

    def _start(self) -> Json:
        job = self._runs.name
        cron_job = self._cron_job(job)
        if not (readiness := dig(cron_job, "metadata", "annotations", ON_REQUEST)):
            step = "deploy it with `on_demand=True`, or with another `run_token`."
            raise RolloutError(f"{job} was deployed by an earlier release, whose runner takes no request.", step)
        if readiness == "suspended":
            raise RolloutError(f"{job} is suspended.", "deploy it with `suspend=False`.")
        template = {"metadata": {"annotations": {REQUEST_ANNOTATION: json.dumps(self._request)}}}
        now = datetime.now(timezone.utc).isoformat(timespec="microseconds")
        changes = {"metadata": {"annotations": {REQUESTED_AT: now}}}
        create_run(
            self._api,
            cron_job,
            self.name,
            changes | {"spec": {"ttlSecondsAfterFinished": _JOB_SECONDS, "template": template}},
        )
        if not (created := self._api.get("Job", self.name)):
            raise RolloutError(f"The Job of run {self.name} was deleted as soon as it was made.")
        # Another may have been first.
        self._check_arguments(arguments_digest(_request_of(created)["arguments"]))
        self._note(f"Run {self.name} starts, with revision {created['metadata']['annotations'][RUN_REVISION]}.")
        return created

    def _start_again(self, ended: Json | None) -> Json:
        if ended:
            self._api.delete_exactly(ended)
        self._wait_until_free()
        return self._start()

    def _wait_until_free(self) -> None:
        for _ in self._clock.ticks(_CANCEL_SECONDS):
            record = self._runs.read()
            is_held = dig(record, "lease", "run") == self.name or dig(find_run(record, self.name), "holder")
            # With a Job of this name, another has started it again already.
            if not is_held or self._api.get("Job", self.name):
                return

    def _result(self, job: Json | None) -> Result | None:
        """Of that Job, or with none, of the last run of this name. A run that has not ended has none."""
        uid, run = dig(job, "metadata", "uid"), find_run(self._runs.read(), self.name)
        if run and uid in (None, run["uid"]):
            if run["ended"] or (job and is_active(job)):
                return result_of(run) if run["ended"] else None
            return self._without_runner(run["uid"], run["revision"], run.get("arguments", ""))
        if job and is_active(job):
            return None
        saved = json.loads(dig(self._api.get("ConfigMap", self._runs.settings.results), "data", self.name) or "null")
        if not job or (saved and saved["uid"] == uid):
            result: Result | None = saved
            return result
        return self._without_runner(uid, 0, arguments_digest(_request_of(job)["arguments"]))

    def _without_runner(self, uid: str, revision: int, arguments: str) -> Result:
        cause = "Its Kubernetes Job was deleted, or its runner has failed."
        return Result(
            uid=uid, revision=revision, arguments=arguments, state="stopped", cause=cause, exit_code=None, ended=0
        )

    def _wait(self, job: Json) -> Result:
        uid, told, began = job["metadata"]["uid"], set[str](), self._clock.now()
        heard_at = began_to_start = began
        with closing(LogStream(self._runs, self.name, uid, self._write)) as stream:
            while True:
                try:
                    pods, live = stream.look(), self._api.get("Job", self.name)
                    is_gone = dig(live, "metadata", "uid") != uid
                    # The runner of a Job that was deleted still stops the driver, and records that.
                    is_stopping = is_gone and any(not pod.ended and not pod.cut_off for pod in pods)
                    if not is_stopping and (result := self._result({**job, "status": _FAILED} if is_gone else live)):
                        self._read_to_the_end(stream, result)
                        return result
                    for reason in set(why_not_begun(self._runs, live) if live and not stream.last_line else ()) - told:
                        self._note(reason)
                        told.add(reason)
                    heard_at = self._clock.now()
                    if stream.last_line or not live or is_queued(live) or self._has_begun(live):
                        began_to_start = heard_at
                    elif heard_at - began_to_start >= _START_SECONDS:
                        self._api.delete_exactly(live)
                        raise RolloutError(
                            " ".join([f"Run {self.name} has no runner after {_START_SECONDS} seconds.", *told])
                        )
                except Unreachable:
                    if self._clock.now() - heard_at > _OUTAGE_SECONDS:
                        raise
                if stream.error:
                    raise stream.error
                self._clock.sleep(min(0.2 + (self._clock.now() - began) / 100, 3))

    def _read_to_the_end(self, stream: LogStream, result: Result) -> None:
        verdict, last_line, deadline = verdict_line(self.name, result), "", 0.0
        while stream.last_line != verdict:
            if not deadline or stream.last_line != last_line:
                last_line, deadline = stream.last_line, self._clock.now() + _LAST_LINES_SECONDS
            if self._clock.now() >= deadline:
                self._write(f"{verdict}\n")
                return
            stream.look()
            self._clock.sleep(0.2)

    def _show_kept_log(self, result: Result) -> None:
        run = find_run(self._runs.read(), self.name)
        kept = kept_log(self._runs, run) if run else None
        self._write(f"{kept.text() if kept else ''}{verdict_line(self.name, result)}\n")

    def _check_arguments(self, used: str) -> None:
        if used != arguments_digest(self._request["arguments"]):
            cause = f"The id {self._request['id']!r} belongs to run {self.name}, which has other arguments."
            raise RolloutError(cause, "give the same arguments, or another id.")


def _request_of(job: Json | None) -> RunRequest:
    text = dig(job, "spec", "template", "metadata", "annotations", REQUEST_ANNOTATION)
    if not text:
        raise RolloutError(f"Job {dig(job, 'metadata', 'name')!r} belongs to someone else.", "choose another id.")
    request: RunRequest = json.loads(text)
    return request


def _check(request: RunRequest, arguments: Sequence[str]) -> None:
    if not isinstance(request["id"], str) or not request["id"].strip() or len(request["id"]) > 250:
        raise RolloutError(
            f"The id {request['id']!r} is not a text of 1 to 250 characters.", "give one, or leave it out."
        )
    if isinstance(arguments, str) or not all(isinstance(each, str) for each in request["arguments"]):
        raise RolloutError("The arguments are not a list of texts.", "write them as in ['--epochs', '3'].")
    if any(re.search("[\0\ud800-\udfff]", each) for each in request["arguments"]):
        raise RolloutError("An argument holds a zero byte, or bytes that are not UTF-8.", "encode it, as with base64.")
    if len(json.dumps(request)) > _MOST_BYTES:
        raise RolloutError(
            f"The arguments have more than {_MOST_BYTES:,} bytes.", "pass the address of a file instead."
        )
