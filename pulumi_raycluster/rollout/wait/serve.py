"""The faults and the warnings in the report of a service's agent."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import cast

from ...agent.protocol import Report, Request
from ...kube.client import Api
from ...kube.snapshot import Snapshot
from ...loop.earlier_size import earlier_size
from ...loop.readiness import has_taken_up_step, missing_pods, unready_in_gang
from ...loop.steps import MORE_SURGE
from ...render.instance import Instance
from ...spec.cluster import Cluster
from ...spec.components import RayServiceSpec
from ...spec.guards import Check
from ...spec.owned import AGENT_CONTAINER, SERVE_LABEL
from ...spec.placeholders import secret_key
from ...spec.tree import map_leaves
from ..fewer_workers import KEEP_THE_WORKERS, too_few_workers
from .faults import CORRECT, NEVER, Fault

_MAKE_ROOM = "give the cluster the resources that the replicas ask for, or raise `timeout_seconds`."
_SILENT_AGENT_SECONDS = 30
#: As long as Serve itself waits before it says that a replica cannot be scheduled.
_PLACING_SECONDS = 30
#: Ray's own lists follow a new node within this time.
_LISTING_SECONDS = 10


def serve_warnings(snapshot: Snapshot) -> Iterator[str]:
    """What the user should know of a generation that passes."""
    if not (report := snapshot.report):
        return
    yield from report.get("warnings", [])
    if unready := unready_in_gang(snapshot):
        why = "no replica has run yet" if report.get("readies_gang") else "its agent cannot have Serve start one"
        yield (
            f"{unready[0].name} is not Ready, as it has no proxy and {why}. Kueue evicts such a gang after a "
            "while if `waitForPodsReady` is on. See docs/scaling.md."
        )
    waiting = any(pod.label(SERVE_LABEL) == "true" and not pod.is_head for pod in snapshot.pods)
    if waiting and report.get("proxy_location") == "HeadOnly":
        yield (
            "Serve's mode puts its only proxy on the head, so the workers are never Ready and the disruption "
            "budget does not protect them. Set `proxy_location` to 'HeadOnly' in the Serve config."
        )


def serve_faults(api: Api, instance: Instance, our_request: str | None, snapshot: Snapshot) -> Iterator[Fault]:
    """`instance` is what this run has asked for under `our_request`. The cluster may be another generation."""
    request, report, head = snapshot.orders.request, snapshot.report, snapshot.head
    if not request or not head or head.cut_off:
        return
    if not report or report["request"] != request["id"]:
        if any(each["name"] == AGENT_CONTAINER and "running" in each["state"] for each in head.containers):
            step = "the head pod must reach the API server, with the rights of its generation's Role."
            cause = "The agent on the head does not report:"
            # It says nothing while Serve starts, which takes up to two minutes on a slow node.
            patience = 5 * _SILENT_AGENT_SECONDS if report else _SILENT_AGENT_SECONDS
            yield Fault("agent", cause, step, patience, lambda: api.log(head.name, AGENT_CONTAINER))
        return
    is_ours, failure = request["id"] == our_request, report["failure"]
    if is_ours and request["checks"]:
        yield from _check_faults(cast(RayServiceSpec, instance.spec).checks, report)
    if failure and failure["config"] == (request["config"] if is_ours else report["config"]):
        heading, _, detail = failure["message"].partition(": ")
        unimportable = re.search(r"ModuleNotFoundError|AttributeError: module|ImportError", detail)
        step = "check `import_path`, and that the image or `files` holds the module and what it imports."
        if "No module named 'raycluster_agent'" in detail:
            step = "end the PYTHONPATH that the application's code sets with `:${PYTHONPATH}`."
        elif not unimportable:
            lacks_names = any(reason in detail for reason in report.get("unavailable", {}).values())
            step = "use a version of Ray that the package knows, or upgrade the package." if lacks_names else CORRECT
        kind = "check" if failure.get("in_request") else "serve"
        yield Fault(kind, f"{heading[0].upper()}{heading[1:]}:", step, 0, lambda: detail)
    if report.get("proxy_location") == "HeadOnly" and head.label(SERVE_LABEL) != "true":
        cause = "No pod can take traffic: `serve_on_head` is False, and Serve runs its only proxy on the head."
        step = "set `serve_on_head` to True, or turn off RAY_SERVE_THROUGHPUT_OPTIMIZED and direct ingress."
        yield Fault("proxy", cause, step, 0)
    if report["problem"] and head.ray.get("started"):
        step = f"read the log of pod {head.name}."
        yield Fault("ray", "The agent cannot configure Serve:", step, NEVER, report["problem"].strip)
    if is_ours and any(map(earlier_size, snapshot.workloads.values())):
        yield from _no_room(request, snapshot, report, instance.cluster)
    yield from _application_faults(request, report)
    if snapshot.orders.step:
        yield from _step_faults(snapshot, report, snapshot.orders.step["capacity"])
    for each in snapshot.shortages() if report["running"] else ():
        message = report["applications"][each.application]["deployments"][each.deployment]["message"]
        cause = f"Deployment {each.deployment!r} of application {each.application!r} lacks replicas:"
        yield Fault(cause, cause, _MAKE_ROOM, NEVER, (message or "Serve has not replaced them yet.").strip)


def _step_faults(snapshot: Snapshot, report: Report, capacity: float) -> Iterator[Fault]:
    if obstacle := report.get("step_obstacle"):
        yield Fault("fit", f"The rollout cannot be made in steps, as {obstacle}.", "choose another `strategy`.", 0)
    if not (step := report.get("step")) or not has_taken_up_step(snapshot):
        return
    if step["failing"]:
        cause = f"Further replicas of the deployment {step['failing']!r} keep failing to start."
        yield Fault("replicas", cause, CORRECT, 0)
    if step["lacks"] and not missing_pods(snapshot):
        cause = f"The step to {capacity:.0%} does not fit: {step['lacks']}. Every deployment needs a replica."
        yield Fault("fit", cause, MORE_SURGE, _LISTING_SECONDS)


def _no_room(request: Request, snapshot: Snapshot, report: Report, cluster: Cluster) -> Iterator[Fault]:
    if report["config"] == request["config"] and (cause := too_few_workers(report, cluster)):
        yield Fault("room", cause, KEEP_THE_WORKERS, 0)
    # The agent does not know of a placement group's bundles, and one of an earlier release knows no demands at all.
    for shortage in [] if missing_pods(snapshot) else snapshot.shortages():
        deployment = report["applications"][shortage.application]["deployments"][shortage.deployment]
        cause = f"The edit leaves too few workers: a replica of {shortage.deployment} has no place."
        if "to be scheduled" in deployment["message"]:
            yield Fault(f"room {cause}", cause, KEEP_THE_WORKERS, 0, deployment["message"].strip)
        elif deployment.get("unplaced"):
            yield Fault(f"room {cause}", cause, KEEP_THE_WORKERS, _PLACING_SECONDS)


def _application_faults(request: Request, report: Report) -> Iterator[Fault]:
    # A check wakes an application that scales to zero, and so does the size of the generation that has the traffic.
    may_be_woken = request["checks"] or report["drain"]
    for name, app in report["applications"].items():
        deployments = app["deployments"].values()
        evidence = "\n".join(each["message"] for each in deployments if each["message"]) or app["message"]
        is_short = not report["running"] and any(each["running"] < each["target"] for each in deployments)
        if evidence and (app["status"] != "RUNNING" or is_short):
            cause = f"Application {name!r} is {'scaling up' if app['status'] == 'RUNNING' else app['status']}:"
            cannot_start = "failed to start" in evidence
            # Serve does not call it a failed deploy if the first replica of a woken application cannot start.
            is_final = may_be_woken and cannot_start and app["status"] == "UNHEALTHY"
            step = CORRECT if cannot_start else _MAKE_ROOM
            yield Fault(f"application {name}", cause, step, 0 if is_final else NEVER, evidence.strip)


def _check_faults(checks: Sequence[Check], report: Report) -> Iterator[Fault]:
    verdict = report["verdict"]
    if not verdict or verdict["request"] != report["request"] or not verdict["problem"]:
        return
    check = map_leaves(checks[verdict["passed"]].model_dump(), lambda _, it: "[secret]" if secret_key(it) else it)
    lines = [f"> {name}: {value}" for name, value in check["headers"].items()]
    if (body := check["body"]) is not None:
        lines += [f"> {line}" for line in (body if isinstance(body, str) else json.dumps(body)).splitlines()[:5]]
    lines += [f"< {line}" for line in verdict["reply"].splitlines()]
    # The reply says little if the check woke an application that then failed to start.
    lines += [each["message"] for app in report["applications"].values() for each in app["deployments"].values()]
    cause = f"Check {verdict['passed'] + 1}, {check['method']} {check['path']}, {verdict['problem']}:"
    yield Fault("check", cause, "correct the application or the check, or revert the edit.", 0, "\n".join(lines).strip)
