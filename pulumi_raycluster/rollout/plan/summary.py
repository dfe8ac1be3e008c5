"""The one line that tells a reviewer what an update will do, why, and what it costs."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from ...render.autoscaler import bounds
from ...render.instance import Instance
from ...render.kueue import gang_of
from ...render.workloads import workloads
from ...spec.components import RayServiceSpec
from ...spec.groups import HEAD_GROUP, SIZES
from ...spec.owned import GROUP_LABEL
from ...spec.problems import Path, dotted
from ...spec.serve import ServeConfig
from ...spec.tree import Json, dig
from .capacity import capacity, join, needs
from .edits import APPLICATION, GROUP, ON, PODS, changed_paths, part_of, settings, unknown_paths
from .stored import assume_unchanged, restore

_MOST_REASONS = 3
#: A line with one of these says that requests or running work will, or may, be lost.
_DOWNTIME = re.compile(r"the service is DOWN|the old address|replicas restart for|(may )?(restart|suspend)s?\b")
_APPLICATION_GONE = re.compile(rf"\b{APPLICATION} .+? was removed")


class Parts(NamedTuple):
    outcome: str
    reason: str
    capacity: str
    downtime: bool


def parts_of(line: str) -> Parts:
    """Takes apart a line that this module wrote: "OUTCOME, because REASON; CLAUSE; needs CAPACITY"."""
    first, *clauses = line.split("; ")
    outcome, _, reason = first.partition(", because ")
    needed = [each.removeprefix("needs ") for each in clauses if each.startswith("needs ")]
    effects = [outcome, *(each for each in clauses if not each.startswith("needs "))]
    downtime = any(map(_DOWNTIME.match, effects)) or bool(_APPLICATION_GONE.search(line))
    return Parts("; ".join(effects), reason, "; ".join(needed), downtime)


def describe_service(before: Json | None, after: Json, serving: int | None, generation: int, *, returns: bool) -> str:
    """`before` and `serving` are what last passed the gate. `returns` says that another generation was tried since."""
    if before is None:
        return _creation(after)
    after, unknown, harmless = _assumed(before, after)
    old, new = Instance(restore(before)[0]), Instance(restore(after)[0])
    if suspension := _suspension(old, new, harmless):
        return suspension
    assert isinstance(new.spec, RayServiceSpec)
    recreate = new.spec.strategy == "recreate"
    extra = needs(capacity(new), capacity(old) if recreate else None)
    cost = _clause("needs {}" if recreate else "needs {} until the switch", extra)
    cost += ", and as many more workers as the old generation has grown by" if cost and new.cluster.autoscaling else ""
    downtime = "; the service is DOWN until the new pods are ready" if recreate else ""
    if generation != serving:
        moved = (old.spec.name, old.namespace) != (new.spec.name, new.namespace)
        downtime += "; the old address stops answering" if moved else ""
        cost += _clause("must first pass {}", _hurdles(new.spec))
        return f"{'recreate' if recreate else 'blue/green'}, because {rolling_reasons(before, after)}{downtime}{cost}"
    if unknown:
        outcome = "it is refused" if new.spec.strategy == "none" else f"it rolls{downtime}{cost}"
        return f"may roll, because {_not_known(unknown)}; if that changes, {outcome}"

    changes = _changes(before, after, changed_paths(before, after))
    growth = _resizing(old, new)
    if returns:
        state = "which starts again if it was stopped" if recreate else "which still serves; no pod restarts"
        return f"back to generation {generation}, {state}{_clause('{}', changes)}{growth}"
    risk = _clause("replicas restart for {}", _fields(_application_edits(before, after)))
    if harmless and not changes:
        return f"may change in place, because {_not_known(harmless)}; no pod restarts"
    if not changes:
        return f"stays as generation {generation} last served; no pod restarts"
    return f"in place, because {changes}; no pod restarts{risk}{growth}"


def describe_cluster(before: Json | None, after: Json) -> str:
    if before is None:
        return _creation(after)
    after, unknown, harmless = _assumed(before, after)
    old, new = Instance(restore(before)[0]), Instance(restore(after)[0])
    if suspension := _suspension(old, new, harmless):
        return suspension
    changes = _changes(before, after, changed_paths(before, after))
    old_pods, new_pods = _templates(old), _templates(new)
    restarted = [name for name, template in sorted(new_pods.items()) if old_pods.get(name, template) != template]
    rest = _resizing(old, new)
    if HEAD_GROUP in restarted or old.namespace != new.namespace:
        gang = " as a new gang, which queues again" if _gang(old) != _gang(new) and _gang(new) else ""
        return f"restarts the head and all workers{gang}, because {changes}; running work is lost{rest}"
    doubt = f"may restart pods, because {_not_known(unknown)}" if unknown else ""
    if restarted:
        return f"restarts the workers of {join(restarted)}, because {changes}{_clause('{}', doubt)}{rest}"
    if doubt:
        return f"{doubt}{_clause('{}', changes)}{rest}"
    if harmless and not changes:
        return f"may change in place, because {_not_known(harmless)}; no pod restarts"
    return f"in place, because {changes}; no pod restarts{rest}" if changes else "no pod restarts"


def rolling_reasons(before: Json, after: Json) -> str:
    old, new = _named_parts(before), _named_parts(after)
    changed = changed_paths(before, after)
    kept = {part for part in old & new if part.startswith(GROUP) or not after.get("update_serve_in_place")}
    edits = _fields(path for path in changed if part_of(path) in (PODS, *kept))
    removed = [f"{part} was removed" for part in sorted(old - new)]
    gangs = [restore(each)[0].cluster.gang for each in (before, after)]
    resized = ["a resize is a new gang"] if None not in gangs and gangs[0] != gangs[1] else []
    reasons = join([*_switched(before, after), *([f"{edits} changed"] if edits else []), *removed, *resized])
    # Otherwise the cause is an override that older Ray cannot unset, or an earlier attempt.
    return reasons or _changes(before, after, changed) or "an earlier attempt changed its pods"


def _assumed(before: Json, after: Json) -> tuple[Json, list[Path], list[Path]]:
    """`after` as if no unknown value has changed; the unknowns that could restart pods; and the other unknowns."""
    assumed = assume_unchanged(after, before)
    added = _named_parts(assumed) - _named_parts(before)
    in_gang = restore(assumed)[0].cluster.gang is not None

    def may_restart(path: Path) -> bool:
        part = part_of(_as_in_service(path))
        live = path[:2] == ("serve", "applications") and after.get("update_serve_in_place")
        return (in_gang and path[-1] in SIZES) or (part is not None and part not in added and not live)

    unknown = unknown_paths(after)
    return assumed, list(filter(may_restart, unknown)), [path for path in unknown if not may_restart(path)]


def _hurdles(service: RayServiceSpec) -> str:
    checks = [_count(len(service.checks), "check")] if service.checks else []
    trial = service.canary
    return join(checks + ([f"{trial.seconds:g} seconds on {trial.share * 100:g}% of the requests"] if trial else []))


def _not_known(paths: list[Path]) -> str:
    return f"{_fields(paths)} {'is' if len(paths) == 1 else 'are'} not known yet"


def _application_edits(before: Json, after: Json) -> list[Path]:
    kept = {part for part in _named_parts(before) & _named_parts(after) if part.startswith(APPLICATION)}
    return [path for path in changed_paths(before, after) if part_of(path) in kept]


def _named_parts(data: Json) -> set[str]:
    groups = dig(data, "cluster", "workers", default=data.get("workers", {}))
    applications = ServeConfig(data["serve"]).applications if isinstance(data.get("serve"), dict) else {}
    return {f"{GROUP} {name}" for name in groups} | {f"{APPLICATION} {name}" for name in applications}


def _changes(before: Json, after: Json, paths: Iterable[Path]) -> str:
    """Such as "image changed and group gpu was added"."""
    old, new = _named_parts(before), _named_parts(after)
    came = [f"{part} was added" for part in sorted(new - old)]
    went = [f"{part} was removed" for part in sorted(old - new)]
    edits = _fields(path for path in paths if _holder(path) not in old ^ new)
    return join([*_switched(before, after), *([f"{edits} changed"] if edits else []), *came, *went])


def _switched(before: Json, after: Json) -> list[str]:
    on = settings(after)
    return [
        f"{path[-2]} was turned {'on' if path in on else 'off'}" for path in changed_paths(before, after) if ON in path
    ]


def _holder(path: Path) -> str | None:
    match _as_in_service(path):
        case ("cluster", "workers", name, *_):
            return f"{GROUP} {name}"
        case ("serve", "applications", name, *_):
            return f"{APPLICATION} {name}"
    return None


def _as_in_service(path: Path) -> Path:
    return ("cluster", *path) if path[0] == "workers" else path


def _fields(paths: Iterable[Path]) -> str:
    names = list(dict.fromkeys(dotted(path).removeprefix("cluster.") for path in paths if ON not in path))
    more = [f"{len(names) - _MOST_REASONS} more"] if len(names) > _MOST_REASONS else []
    return join(names[:_MOST_REASONS] + more).replace("; ", ";")  # That parts the clauses of a line.


def _creation(data: Json) -> str:
    spec, guessed = restore(data)
    instance = Instance(spec)
    if spec.suspend:
        return "creates a suspended cluster, with no pod"
    workers = _count(sum(map(instance.cluster.pods_of, instance.cluster.workers.values())), "worker")
    workers += ", with autoscaling" if instance.cluster.autoscaling else ""
    workers += f", as one gang in queue {instance.cluster.queue}" if instance.cluster.queue else ""
    doubt = " (some values are not known yet)" if guessed else ""
    return f"creates a head and {workers}{_clause('needs {}', needs(capacity(instance)).replace(' more', ''))}{doubt}"


def _resizing(old: Instance, new: Instance) -> str:
    growth = _clause("needs {}", needs(capacity(new, assured=True), capacity(old, assured=True)))
    pairs = [(old.cluster.workers.get(name, group), group) for name, group in new.cluster.workers.items()]
    named = sorted({pod for then, now in pairs for pod in now.workers_to_delete if pod not in then.workers_to_delete})
    idle = old.cluster.autoscaling and new.cluster.autoscaling and any(a.replicas != b.replicas for a, b in pairs)
    note = "; under autoscaling, replicas is only the size that a new cluster starts at" if idle else ""
    return growth + _shrinkage(old, new) + _clause("deletes {}", join(named)) + note


def _shrinkage(old: Instance, new: Instance) -> str:
    if old.cluster.autoscaling and new.cluster.autoscaling:
        groups = [(group, new.cluster.workers.get(name)) for name, group in old.cluster.workers.items()]
        lowered = any(not now or bounds(now)[1] < bounds(then)[1] for then, now in groups)
        return "; stops any workers above the new maximum" if lowered else ""
    sizes = {name: new.cluster.pods_of(group) for name, group in new.cluster.workers.items()}
    lost = sum(max(0, old.cluster.pods_of(group) - sizes.get(name, 0)) for name, group in old.cluster.workers.items())
    return f"; stops {_count(lost, 'worker')}" if lost and not old.spec.suspend else ""


def _suspension(old: Instance, new: Instance, unknown: list[Path]) -> str:
    if ("suspend",) in unknown:
        return "may suspend, which stops every pod, because suspend is not known yet"
    if new.spec.suspend and not old.spec.suspend:
        return "suspends, which stops every pod; " + ("the service is DOWN" if new.service else "running work is lost")
    if old.spec.suspend and not new.spec.suspend:
        return "resumes" + _clause("needs {}", needs(capacity(new, assured=True)))
    return "stays suspended" if new.spec.suspend else ""


def _templates(instance: Instance) -> dict[str, Json]:
    templates = [each["spec"]["template"] for each in workloads(instance).values()]
    return {each["metadata"]["labels"][GROUP_LABEL]: each for each in reversed(templates)}


def _gang(instance: Instance) -> str | None:
    return gang_of(workloads(instance)["head"])


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def _clause(form: str, text: str) -> str:
    return f"; {form.format(text)}" if text else ""
