"""`pulumi-raycluster summary [FILE]`: the output of `pulumi preview --json`, as a table for a pull request."""

import argparse
import json
import math
import re
import sys
import textwrap
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..errors import RolloutError
from ..plan.capacity import join
from ..plan.cost import money, with_saving
from ..plan.record import load_record, restore
from ..plan.summary import Summary
from ..plan.unplanned import UNTOLD, EngineSteps
from ..render.labels import GENERATION_LABEL
from ..spec.limits import MOST_LEVELS
from ..spec.placeholders import UNKNOWN
from ..spec.tree import Json, depth, dig, map_leaves
from .manifest import write

_FAILED, _DOWNTIME, _WEAKER, _TOO_DEAR = 1, 3, 4, 5
_CHILD_TYPE = re.compile(
    r"(.*\$)?raycluster:index:Ray(Cluster|Service|Job)\$(kubernetes:[^$]+|raycluster:index|pulumi-python:dynamic/raycluster)"
    r":(?P<kind>\w+)"
)
#: How the JSON spells a value that is not known yet.
_PULUMI_UNKNOWN = "04da6b54-80e4-46f7-96ec-b56ff0331ba9"
_REMOVED = Summary("is deleted, with all its pods", "it is no longer in the program", downtime=True)
#: A component's arguments lie a few levels down in it.
_MOST_LEVELS = 2 * MOST_LEVELS
_TOO_DEEP = (
    f"is not the output of `pulumi preview --json`, or is nested deeper than the limit of {_MOST_LEVELS} levels."
)
_REPLACEMENT = ("replace", "create-replacement", "delete-replaced")


def add_command(commands: Any) -> None:
    parser = commands.add_parser(
        "summary",
        help="turn the output of `pulumi preview --json` into a Markdown table",
        epilog="The exit code is 0 if the update loses no request and no running work, 3 if it may, 1 if the preview "
        "failed, and 2 if the input cannot be read. It is 4 with --strict if safety is weakened, and 5 with --max-cost "
        "if that may be exceeded. Of 3, 4 and 5, the lowest that applies is given.",
    )
    parser.add_argument("file", nargs="?", default="-", help="by default, standard input")
    parser.add_argument("--strict", action="store_true", help="exit with 4 if it only weakens safety")
    limit = (
        "exit with 5 if it may add more than that to its first month, by the components' `prices`, or if that cost has "
        "no known bound. Jobs' runs and held versions do not count, and are named below the table"
    )
    parser.add_argument("--max-cost", type=_amount, metavar="AMOUNT", help=limit)
    parser.set_defaults(run=run)


def _amount(text: str) -> float:
    with suppress(ValueError):
        if math.isfinite(amount := float(text)):
            return amount
    raise argparse.ArgumentTypeError(f"{text!r} is not a number such as 5000")


def run(options: argparse.Namespace) -> int:
    preview = _read(options.file)
    if errors := [each for each in preview.get("diagnostics") or [] if dig(each, "severity") == "error"]:
        text = "\n".join(map(_message, errors))
        write(f"**The preview failed.**\n\n{textwrap.indent(text.strip(), '    ')}\n")
        return _FAILED
    changes = sorted(_changes(preview.get("steps") or []), key=lambda each: each[0])
    for note in _notes(preview.get("diagnostics") or [], {name for name, _ in changes}):
        write(f"{_text(note)}.\n\n")
    if not changes:
        print("No Ray cluster or service changes.")
        return 0
    has_costs = any(summary.cost for _, summary in changes)
    columns = ["Component", "What happens", "Why", "Extra capacity", *["Cost"] * has_costs, "Downtime"]
    print(f"| {' | '.join(columns)} |", "| --- " * len(columns) + "|", sep="\n")
    for name, summary in changes:
        happens = "; ".join(filter(None, [summary.outcome, *summary.effects]))
        cells = [_text(each) for each in (name, happens, summary.reason, summary.needs, *[summary.cost] * has_costs)]
        if summary.weakens:
            cells[1] += f"; **weakens safety:** {_text(join(list(summary.weakens)))}"
        write(f"| {' | '.join(cells)} | {'**yes**' if summary.downtime else 'no'} |\n")
    uncounted = [f"{summary.open_ended} of {name}" for name, summary in changes if summary.open_ended]
    if options.max_cost is not None and uncounted:
        write(f"\nThe limit on cost leaves out {_text(join(uncounted))}, whose length is not known.\n")
    if excess := options.max_cost is not None and _excess(changes, options.max_cost):
        write(f"\n**{_text(excess)}**\n")
    # The cost comes last, so that whoever approves only that has not let downtime through.
    if any(summary.downtime for _, summary in changes):
        return _DOWNTIME
    if options.strict and any(summary.weakens for _, summary in changes):
        return _WEAKER
    return _TOO_DEAR if excess else 0


def _excess(changes: list[tuple[str, Summary]], limit: float) -> str | None:
    """A monthly cost that cannot be priced does not pass. What is `open_ended` has none."""
    if unknown := [name for name, summary in changes if summary.most_monthly is None]:
        needed = "prices for all that it adds, a max_replicas for each autoscaled group, and sizes that are known"
        return f"The cost of {join(unknown)} has no known bound. That takes {needed}."
    most = sum((summary.most_monthly or 0) + summary.one_off for _, summary in changes)
    return (
        f"It may cost {money(most)} more in its first month, and the limit is {money(limit)}." if most > limit else None
    )


def _message(diagnostic: Any) -> str:
    return re.sub(r"<\{%.*?%\}>|\x1b\[[\d;]*m", "", str(dig(diagnostic, "message")))


def _notes(diagnostics: list[Any], changed: set[str]) -> Iterator[str]:
    """A service with no edit has no step in the preview, and says something only if it holds a version."""
    for each in diagnostics:
        urn = str(dig(each, "urn"))
        if dig(each, "severity") == "info" and "raycluster:index:RayService::" in urn and _name(urn) not in changed:
            yield _message(each)


def _read(file: str) -> Json:
    source = "Standard input" if file == "-" else file
    try:
        # As bytes, so that UTF-16 from PowerShell is recognised.
        preview = json.loads(sys.stdin.buffer.read() if file == "-" else Path(file).read_bytes())
    except OSError as error:
        raise RolloutError(f"{source} cannot be read: {error.strerror}.") from None
    except RecursionError:
        raise RolloutError(f"{source} {_TOO_DEEP}") from None
    except ValueError:
        preview = None
    if depth(preview) > _MOST_LEVELS:
        raise RolloutError(f"{source} {_TOO_DEEP}")
    lists = [preview.get(key) or [] for key in ("steps", "diagnostics")] if isinstance(preview, dict) else [None]
    if not all(isinstance(each, list) for each in lists) or not (any(lists) or "changeSummary" in preview):
        raise RolloutError(f"{source} is not the output of `pulumi preview --json`.")
    return dict(preview)


def _changes(steps: list[Any]) -> Iterator[tuple[str, Summary]]:
    for component, children in _by_component(steps).items():
        gates = {step["op"]: step for kind, step in children if kind == "Gate"}
        if "delete" in gates:
            yield _name(component), _removal(dig(gates["delete"], "oldState", "inputs"))
            continue
        # A component's Gate changes whenever its arguments do.
        gate = gates.get("create") or gates.get("update")
        planned = _summary(dig(gate, "newState", "inputs", "summary")) if gate else None
        if any(_changes_revision(step) for op, step in gates.items() if op in _REPLACEMENT):
            planned = UNTOLD
        unplanned = _engine_steps(children).unplanned(planned)
        if summary := planned.along_with(unplanned) if planned and unplanned else planned or unplanned:
            yield _name(component), summary


def _removal(gate: Any) -> Summary:
    with suppress(AttributeError, KeyError, TypeError, ValueError, RecursionError):  # Then no saving is counted.
        if dig(spec := _stored(gate["spec"]), "prices") is not None:
            return with_saving(_REMOVED, restore(load_record(gate)["kind"], spec))
    return _REMOVED


def _changes_revision(step: Json) -> bool:
    revisions = {dig(step, state, "inputs", "revision") for state in ("oldState", "newState")}
    return len(revisions - {None}) > 1


def _by_component(steps: list[Any]) -> dict[str, list[tuple[str, Json]]]:
    """The steps on each component's children with their kinds, by the component's URN."""
    found = defaultdict(list)
    for step in steps:
        urn = str(dig(step, "urn")).split("::", 3)
        if len(urn) == 4 and (child := _CHILD_TYPE.fullmatch(urn[2])) and dig(step, "op"):
            parent = str(dig(step, "newState", "parent") or dig(step, "oldState", "parent"))
            # A generation is a RayCluster inside its service.
            component = re.sub(r"(:RayService)\$raycluster:index:RayCluster(::.*)-\d+$", r"\1\2", parent, flags=re.S)
            found[component].append((child["kind"], step))
    return found


def _engine_steps(children: list[tuple[str, Json]]) -> EngineSteps:
    found = EngineSteps()
    for kind, step in children:
        old, new = (dig(step, state, "inputs", default={}) for state in ("oldState", "newState"))
        new = map_leaves(new, lambda _, leaf: UNKNOWN if leaf == _PULUMI_UNKNOWN else leaf)
        if not (isinstance(old, dict) and isinstance(new, dict)):
            raise RolloutError(f"The inputs of {_name(step['urn'])} are not as `pulumi preview --json` writes them.")
        if kind == "Gate" and "spec" in old:
            found.suspended = dig(_stored(old["spec"]), "suspend") is True
        key = kind, str(dig(old, "metadata", "name", default=_name(step["urn"])))
        if step["op"] in _REPLACEMENT:
            found.replaced.add(key)
            providers = {dig(step, state, "provider") for state in ("oldState", "newState")} - {None}
            found.new_provider = found.new_provider or len(providers) > 1
        elif step["op"] == "update":
            found.note_update(key, old, new)
        # A generation that an earlier run has retired is deleted by the next.
        elif step["op"] == "delete" and kind != "Hold" and not dig(old, "metadata", "labels", GENERATION_LABEL):
            found.deleted.add(key)
    return found


def _name(urn: str) -> str:
    return urn.split("::", 3)[-1]


def _stored(text: Any) -> Any:
    try:
        return json.loads(text)
    except (TypeError, ValueError, RecursionError):
        return None


def _summary(stored: Any) -> Summary:
    try:
        # A summary is flat: texts, and lists of them.
        return Summary.restored(stored) if depth(_stored(stored)) <= 2 else UNTOLD
    except (TypeError, ValueError, RecursionError):
        return UNTOLD


def _text(cell: str) -> str:
    """Names come from the program, and must not become markup or mention anyone."""
    escaped = re.sub(r"[\\|`*\[\]<>&~]|(?<![a-zA-Z0-9])_", r"\\\g<0>", " ".join(cell.split()))
    return escaped.replace("@", "@<!---->")
