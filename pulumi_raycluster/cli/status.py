"""`pulumi-raycluster status [NAME]`: the state of one component or of all, read from the cluster."""

import argparse
import json
import sys
import time
from collections import Counter
from collections.abc import Iterator
from datetime import datetime, timezone
from typing import Any

from ..agent.latency import shown_seconds
from ..errors import Forbidden, RolloutError
from ..kube.client import Api
from ..kube.rights import Rights
from ..rollout.health.components import find_component
from ..rollout.health.hold import HoldOverview
from ..rollout.health.overview import ClusterOverview, Overview, fleet, overview, spare_gpus
from ..rollout.health.runs import RunOverview
from ..rollout.wait.faults import indented
from .manifest import write
from .target import add_login_flags, connect, note, require

_RIGHTS: Rights = {"Deployment": ("list",), "Event": ("list",), "ConfigMap": ("get",)}
_WATCH_SECONDS = 2
#: As for a name that is not found. A mistyped namespace or context must not look healthy.
_NOTHING_FOUND = 2
_CLEAR_SCREEN = "\x1b[H\x1b[2J"


def add_command(commands: Any) -> None:
    parser = commands.add_parser(
        "status",
        help="list the clusters, services and jobs, or show one's generations, nodes, runs and problems",
        epilog="The exit code is 0 if all that is shown is healthy, 1 if not, and 2 if nothing is found or readable.",
    )
    parser.add_argument("name", nargs="?", help="the component's Kubernetes name; without it, all are listed")
    add_login_flags(parser)
    parser.add_argument("-A", "--all-namespaces", action="store_true", help="list those of every namespace")
    parser.add_argument("-w", "--watch", action="store_true", help="show each change, until interrupted")
    parser.add_argument("--json", action="store_true", help="print JSON, for scripts; with --watch, a line a change")
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    if options.all_namespaces and (options.name or options.namespace):
        raise RolloutError("--all-namespaces lists every component. Leave out the name and --namespace.")
    api = connect(options)
    if not options.all_namespaces:
        require(api, _RIGHTS)
    found = _read(api, options)
    _show(found, options)
    if not found:
        where = "No namespace has a" if options.all_namespaces else f"Namespace {api.namespace!r} has no"
        note(f"{where} RayCluster, RayService or RayJob. Check --namespace and --context.")
    while options.watch:
        time.sleep(_WATCH_SECONDS)
        try:
            before, found = found, _read(api, options)
        except Forbidden:
            raise
        except RolloutError as error:
            note(f"{time.strftime('%X')} {error}")
            continue
        if found != before:
            _show(found, options)
    if not found:
        return _NOTHING_FOUND
    return 0 if all(each["healthy"] for each in found) else 1


def _read(api: Api, options: argparse.Namespace) -> list[Overview]:
    if options.name:
        return [overview(api, find_component(api, options.name))]
    return fleet(api.within("") if options.all_namespaces else api)


def _show(found: list[Overview], options: argparse.Namespace) -> None:
    if options.json:
        text = json.dumps(found[0] if options.name else found, indent=None if options.watch else 2)
    else:
        text = "\n".join(_lines(found[0]) if options.name else _listing(found))
        if options.watch:
            text = f"{_CLEAR_SCREEN if sys.stdout.isatty() else ''}--- {time.strftime('%X')}\n{text}"
    if text:
        write(f"{text}\n")


def _listing(found: list[Overview]) -> Iterator[str]:
    rows = []
    for each in found:
        health = "healthy" if each["healthy"] else f"NOT healthy: {each['causes'][0]}"
        state: list[Any] = ["unknown", "-", "-", "-", "-"]
        for current in (cluster for cluster in each["clusters"] if cluster["name"] == each["current"]):
            nodes = f"{_joined(current)}/{current['wanted_nodes']}"
            word = f"{current['state']}, holding {each['hold']['generation']}" if each["hold"] else current["state"]
            state = [word, current["generation"] or "-", nodes, _gpus(each), _age(current["created"])]
        rows.append([each["namespace"], each["name"], each["kind"], *state, health])
    heading = ["NAMESPACE", "NAME", "KIND", "STATE", "GENERATION", "NODES", "GPUS", "AGE", "HEALTH"]
    yield from _table(heading, rows)
    yield from dict.fromkeys(f"Not checked: {line}" for each in found for line in each["unchecked"])


def _gpus(found: Overview) -> str:
    """Such as "16 H100, 1 T4 (8 standby)"."""
    held = sum((Counter(cluster["gpus"]) for cluster in found["clusters"]), Counter[str]())
    spare = ", ".join(f"{count} {state}" for state, count in spare_gpus(found).items())
    untyped = held.pop("", 0)
    counts = [f"{count} {kind}" for kind, count in held.most_common()]
    counts += [f"{untyped} other"] if counts and untyped else []
    return (", ".join(counts) or str(untyped)) + (f" ({spare})" if spare else "")


def _lines(found: Overview) -> Iterator[str]:
    health = "healthy" if found["healthy"] else "NOT healthy"
    yield f"{found['kind']} {found['name']} in namespace {found['namespace']}: {health}"
    yield from (f"  - {cause}" for cause in found["causes"])
    yield from found["notes"]
    yield from (f"Not checked: {line}" for line in found["unchecked"])
    if found["hold"]:
        yield ""
        shares = {cluster["name"]: cluster["share"] for cluster in found["clusters"]}
        yield from _hold_lines(found["hold"], has_traffic=bool(shares.get(found["hold"]["generation"])))
    if found["runs"]:
        yield ""
        yield from _table(
            ["RUN", "REVISION", "RESULT", "ATTEMPTS", "RESTARTS", "BEGAN", "DURATION", "GPU-HOURS", "CAUSE"],
            list(map(_run_row, found["runs"])),
        )
    for cluster in found["clusters"]:
        yield ""
        share = f" {cluster['share']:.0%} of the traffic" if cluster["share"] not in (None, 0, 1) else ""
        share = f" on{share}" if share and cluster["state"] == "held" else share
        nodes = f"{_joined(cluster)} of {cluster['wanted_nodes']} nodes joined"
        yield f"{cluster['name']}: {cluster['state']}{share}, {nodes}"
        yield from map(indented, _cluster_lines(cluster, is_current=cluster["name"] == found["current"]))


def _hold_lines(hold: HoldOverview, *, has_traffic: bool) -> Iterator[str]:
    share = f" on {hold['share'] * 100:g}% of the requests" if hold["share"] else " with no real traffic"
    if hold["failure"]:
        share = ", and has lost its share"
    elif hold["share"] and not has_traffic:
        share += ", and gets none until it is whole again"
    gpus = f"{hold['gpus']} GPU{'' if hold['gpus'] == 1 else 's'}"
    yield f"{hold['generation']} is held since {hold['since']}{share}. It takes {gpus}."
    rows = []
    for side in hold["sides"]:
        times = ["-" if it is None else shown_seconds(it) for it in (side["median_seconds"], side["p95_seconds"])]
        errors = f"{side['errors']} ({side['errors'] / max(side['requests'], 1):.1%})"
        rows.append([side["name"], side["requests"], errors, *times])
    heading = [f"SINCE {hold['counted_since']}", "REQUESTS", "ERRORS", "FIRST BYTE, MEDIAN", "95TH PERCENTILE"]
    yield from map(indented, _table(heading, rows))


def _cluster_lines(cluster: ClusterOverview, *, is_current: bool) -> Iterator[str]:
    if cluster["images"]:
        revision = cluster["revision"] or "unknown"
        yield f"Image {', '.join(cluster['images'])}, revision {revision}, age {_age(cluster['created'])}"
    if cluster["kept_until"]:
        why = "served before" if cluster["state"] == "standby" else "has failed"
        yield f"It {why}, and keeps its pods until {cluster['kept_until']}."
    elif cluster["state"] == "starting" and not is_current:
        yield from cluster["missing"]
    yield from _table(
        ["POD", "GROUP", "STATE", "TAKES TRAFFIC", "RESTARTS"],
        [
            [n["pod"], n["group"], n["state"], "yes" if n["takes_traffic"] else "no", n["restarts"]]
            for n in cluster["nodes"]
        ],
    )
    yield from _table(
        ["APPLICATION", "ROUTE", "STATUS", "REPLICAS"],
        [
            [
                name,
                app["route_prefix"] or "-",
                app["status"],
                ", ".join(f"{key} {each['running']}/{each['target']}" for key, each in app["deployments"].items()),
            ]
            for name, app in cluster["applications"].items()
        ],
    )
    if cluster["problems"]:
        yield "Recent problems:"
        yield from map(indented, cluster["problems"])


def _run_row(run: RunOverview) -> list[Any]:
    duration = "-" if run["seconds"] is None else _duration(run["seconds"])
    return [
        run["name"],
        run["revision"],
        run["state"],
        run["attempts"],
        run["restarts"],
        run["began"],
        duration,
        "-" if run["gpu_hours"] is None else f"{run['gpu_hours']:.2f}",
        run["cause"] or "",
    ]


def _joined(cluster: ClusterOverview) -> int:
    return sum(node["joined"] for node in cluster["nodes"])


def _age(created: str | None) -> str:
    if not created:
        return "-"
    return _duration((datetime.now(timezone.utc) - datetime.strptime(created, "%Y-%m-%dT%H:%M:%S%z")).total_seconds())


def _duration(seconds: float) -> str:
    for unit, length in (("d", 86400), ("h", 3600), ("m", 60)):
        if seconds >= 2 * length:
            return f"{seconds // length:.0f}{unit}"
    return f"{max(seconds, 0):.0f}s"


def _table(heading: list[str], rows: list[list[Any]]) -> Iterator[str]:
    if not rows:
        return
    cells = [heading, *([str(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        yield "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip()
