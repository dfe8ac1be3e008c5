"""What a service's generation must show beyond its pods, by its agent's report, and the faults in that report."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from ...agent.protocol import GANG_LABEL, Report
from ...kube.client import Api
from ...kube.snapshot import Pod, Snapshot
from ...spec.cluster import Cluster
from ...spec.guards import Check
from ...spec.offers import Demand, shortfall
from ...spec.owned import AGENT_CONTAINER, SERVE_LABEL
from ...spec.placeholders import secret_key
from ...spec.tree import dig, map_leaves
from .faults import NEVER, Fault
from .readiness import Wanted, missing_autoscaler, missing_pods

_CORRECT = "correct the application, or revert the edit."
_MAKE_ROOM = "give the cluster the resources that the replicas ask for, or raise `timeout_seconds`."
_SILENT_AGENT_SECONDS = 30
#: As long as Serve itself waits before it says that a replica cannot be scheduled.
_PLACING_SECONDS = 30
KEEP_THE_WORKERS = "keep the workers, or lower the replicas in the same edit."


@dataclass(frozen=True)
class WantedService(Wanted):
    #: The request that the agent must have met, and the config that it must run.
    request: str
    config: str
    checks: Sequence[Check] = ()
    #: Set if this run takes workers from it while it serves, so that a replica with no place will get none.
    shrunk_to: Cluster | None = field(default=None, kw_only=True)

    has_agent = True

    def pending(self, snapshot: Snapshot) -> str | None:
        missing = "; ".join(filter(None, [missing_pods(self, snapshot), _missing_serve(self, snapshot)]))
        missing = missing or ", ".join(map(str, snapshot.shortages()))
        if not missing and self.shrunk_to and snapshot.report:
            missing = too_few_workers(snapshot.report, self.shrunk_to) or ""
        return missing or missing_autoscaler(self, snapshot) or _missing_in_gang(snapshot)

    def joined(self, snapshot: Snapshot, pod: Pod) -> bool:
        """A worker is Ready only if it has a proxy, so the agent's word counts."""
        return snapshot.in_ray(pod)

    def turns_left(self, snapshot: Snapshot) -> int:
        return len(dig(snapshot.report, "untried", default=[]))

    def own_faults(self, api: Api, snapshot: Snapshot) -> Iterator[Fault]:
        return _serve_faults(api, self, snapshot)

    def warnings(self, snapshot: Snapshot) -> Iterator[str]:
        if not (report := snapshot.report):
            return
        yield from report.get("warnings", [])
        if unready := _unready_in_gang(snapshot):
            why = "no replica has run yet" if report.get("readies_gang") else "its agent cannot have Serve start one"
            yield (
                f"{unready[0].name} is not Ready, as it has no proxy and {why}. Kueue evicts such a gang after a "
                "while if `waitForPodsReady` is on. See docs/queues.md."
            )
        waiting = any(pod.label(SERVE_LABEL) == "true" and not pod.is_head for pod in snapshot.pods)
        if waiting and report.get("proxy_location") == "HeadOnly":
            yield (
                "Serve's mode puts its only proxy on the head, so the workers are never Ready and the disruption "
                "budget does not protect them. Set `proxy_location` to 'HeadOnly' in the Serve config."
            )


def _unready_in_gang(snapshot: Snapshot) -> list[Pod]:
    return [pod for pod in snapshot.live_pods if pod.label(GANG_LABEL) and not pod.ready]


def _missing_in_gang(snapshot: Snapshot) -> str | None:
    report, unready = snapshot.report, _unready_in_gang(snapshot)
    if not unready or not report or not report.get("readies_gang") or report.get("proxy_location") == "HeadOnly":
        return None
    # A worker's proxy fails its health check until it has seen a replica.
    running = any(each["running"] for app in report["applications"].values() for each in app["deployments"].values())
    return f"no proxy is ready yet on {unready[0].name}" if running else None


def _missing_serve(wanted: WantedService, snapshot: Snapshot) -> str | None:
    report = snapshot.report
    if not snapshot.head or not snapshot.head.ray.get("started"):
        return None if missing_pods(wanted, snapshot) else "starting Ray: head"
    if not report or report["request"] != wanted.request:
        return "agent has not answered"
    if report["config"] != wanted.config or report["problem"]:
        return "starting Serve"
    if untried := report.get("untried"):
        return f"trying {'.'.join(untried[0])} once, as it scales to zero ({len(untried)} left)"
    if not report["running"]:
        return _applications(report)
    verdict = report["verdict"]
    passed = verdict["passed"] if verdict and verdict["request"] == wanted.request else 0
    if passed < len(wanted.checks):
        return f"check {passed + 1}/{len(wanted.checks)} running"
    # Serve reports RUNNING before a worker's proxy listens.
    return None if any(pod.serving for pod in snapshot.pods) else "no proxy is ready yet"


def _applications(report: Report) -> str:
    lines = []
    for name, app in report["applications"].items():
        running = sum(each["running"] for each in app["deployments"].values())
        target = sum(each["target"] for each in app["deployments"].values())
        if app["status"] != "RUNNING" or running < target:
            state = "scaling up" if app["status"] == "RUNNING" else app["status"].lower().replace("_", " ")
            lines.append(f"{running}/{target} replicas: {name} {state}" if target else f"{state}: {name}")
    return ", ".join(lines) or "deploying applications"


def _serve_faults(api: Api, wanted: WantedService, snapshot: Snapshot) -> Iterator[Fault]:
    report, head = snapshot.report, snapshot.head
    if not head or head.cut_off:
        return
    if not report or report["request"] != wanted.request:
        if any(each["name"] == AGENT_CONTAINER and "running" in each["state"] for each in head.containers):
            step = "the head pod must reach the API server, with the rights of its generation's Role."
            cause = "The agent on the head does not report:"
            # It says nothing while Serve starts, which takes up to two minutes on a slow node.
            patience = 5 * _SILENT_AGENT_SECONDS if report else _SILENT_AGENT_SECONDS
            yield Fault("agent", cause, step, patience, lambda: api.log(head.name, AGENT_CONTAINER))
        return
    yield from _check_faults(wanted, report)
    failure = report["failure"]
    if failure and failure["config"] == wanted.config:
        heading, _, detail = failure["message"].partition(": ")
        unimportable = re.search(r"ModuleNotFoundError|AttributeError: module|ImportError", detail)
        step = "check `import_path`, and that the image or `files` holds the module and what it imports."
        step = step if unimportable else _CORRECT
        yield Fault("serve", f"{heading[0].upper()}{heading[1:]}:", step, 0, lambda: detail)
    if report.get("proxy_location") == "HeadOnly" and head.label(SERVE_LABEL) != "true":
        cause = "No pod can take traffic: `serve_on_head` is False, and Serve runs its only proxy on the head."
        step = "set `serve_on_head` to True, or turn off RAY_SERVE_THROUGHPUT_OPTIMIZED and direct ingress."
        yield Fault("proxy", cause, step, 0)
    if report["problem"] and head.ray.get("started"):
        step = f"read the log of pod {head.name}."
        yield Fault("ray", "The agent cannot configure Serve:", step, NEVER, report["problem"].strip)
    if wanted.shrunk_to:
        yield from _no_room(wanted, snapshot, report, wanted.shrunk_to)
    yield from _application_faults(wanted, report)
    for each in snapshot.shortages() if report["running"] else ():
        message = report["applications"][each.application]["deployments"][each.deployment]["message"]
        cause = f"Deployment {each.deployment!r} of application {each.application!r} lacks replicas:"
        yield Fault(cause, cause, _MAKE_ROOM, NEVER, (message or "Serve has not replaced them yet.").strip)


def too_few_workers(report: Report, cluster: Cluster) -> str | None:
    """By what the agent knows of the code's own demands."""
    if any(app["status"] == "DEPLOYING" for app in report["applications"].values()):
        return None
    demands = [
        Demand(f"{application}.{name}", deployment["least"], deployment.get("resources", {}))
        for application, app in report["applications"].items()
        for name, deployment in app["deployments"].items()
    ]
    reason = shortfall(demands, cluster)
    return reason and f"The edit leaves too few workers: {reason}."


def _no_room(wanted: WantedService, snapshot: Snapshot, report: Report, cluster: Cluster) -> Iterator[Fault]:
    if report["config"] == wanted.config and (cause := too_few_workers(report, cluster)):
        yield Fault("room", cause, KEEP_THE_WORKERS, 0)
    # The agent does not know of a placement group's bundles, and one of an earlier release knows no demands at all.
    for shortage in [] if missing_pods(wanted, snapshot) else snapshot.shortages():
        deployment = report["applications"][shortage.application]["deployments"][shortage.deployment]
        cause = f"The edit leaves too few workers: a replica of {shortage.deployment} has no place."
        if "to be scheduled" in deployment["message"]:
            yield Fault(f"room {cause}", cause, KEEP_THE_WORKERS, 0, deployment["message"].strip)
        elif deployment.get("unplaced"):
            yield Fault(f"room {cause}", cause, KEEP_THE_WORKERS, _PLACING_SECONDS)


def _application_faults(wanted: WantedService, report: Report) -> Iterator[Fault]:
    # A check wakes an application that scales to zero, and so does the size of the generation that has the traffic.
    may_be_woken = wanted.checks or report["drain"]
    for name, app in report["applications"].items():
        deployments = app["deployments"].values()
        evidence = "\n".join(each["message"] for each in deployments if each["message"]) or app["message"]
        is_short = not report["running"] and any(each["running"] < each["target"] for each in deployments)
        if evidence and (app["status"] != "RUNNING" or is_short):
            cause = f"Application {name!r} is {'scaling up' if app['status'] == 'RUNNING' else app['status']}:"
            cannot_start = "failed to start" in evidence
            # Serve does not call it a failed deploy if the first replica of a woken application cannot start.
            is_final = may_be_woken and cannot_start and app["status"] == "UNHEALTHY"
            step = _CORRECT if cannot_start else _MAKE_ROOM
            yield Fault(f"application {name}", cause, step, 0 if is_final else NEVER, evidence.strip)


def _check_faults(wanted: WantedService, report: Report) -> Iterator[Fault]:
    verdict = report["verdict"]
    if not verdict or verdict["request"] != wanted.request or not verdict["problem"]:
        return
    check = map_leaves(
        wanted.checks[verdict["passed"]].model_dump(), lambda _, it: "[secret]" if secret_key(it) else it
    )
    lines = [f"> {name}: {value}" for name, value in check["headers"].items()]
    if (body := check["body"]) is not None:
        lines += [f"> {line}" for line in (body if isinstance(body, str) else json.dumps(body)).splitlines()[:5]]
    lines += [f"< {line}" for line in verdict["reply"].splitlines()]
    # The reply says little if the check woke an application that then failed to start.
    lines += [each["message"] for app in report["applications"].values() for each in app["deployments"].values()]
    cause = f"Check {verdict['passed'] + 1}, {check['method']} {check['path']}, {verdict['problem']}:"
    yield Fault("check", cause, "correct the application or the check, or revert the edit.", 0, "\n".join(lines).strip)
