"""`pulumi-raycluster summary [FILE]`: the output of `pulumi preview --json`, as a table for a pull request."""

import argparse
import json
import re
import sys
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..rollout.errors import RolloutError
from ..rollout.plan.summary import Summary
from ..spec.tree import Json, dig
from .manifest import write

_FAILED, _DOWNTIME = 1, 3
_GATE_TYPES = ("pulumi-python:dynamic/raycluster:Gate", "raycluster:index:Gate")
_REMOVED = Summary("is deleted, with all its pods", "it is no longer in the program", downtime=True)
_UNTOLD = Summary("changes in a way that the preview does not tell", downtime=True)


def add_command(commands: Any) -> None:
    parser = commands.add_parser(
        "summary",
        help="turn the output of `pulumi preview --json` into a Markdown table",
        epilog="The exit code is 0 if the update loses no request and no running work, 3 if it may, 1 if the preview "
        "failed, and 2 if the input cannot be read.",
    )
    parser.add_argument("file", nargs="?", default="-", help="by default, standard input")
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    preview = _read(options.file)
    if errors := [each for each in preview.get("diagnostics") or [] if dig(each, "severity") == "error"]:
        text = re.sub(r"<\{%.*?%\}>|\x1b\[[\d;]*m", "", "\n".join(str(dig(each, "message")) for each in errors))
        write(f"**The preview failed.**\n\n{textwrap.indent(text.strip(), '    ')}\n")
        return _FAILED
    if not (changes := sorted(_changes(preview.get("steps") or []), key=lambda each: each[0])):
        print("No Ray cluster or service changes.")
        return 0
    print("| Component | What happens | Why | Extra capacity | Downtime |", "| --- " * 5 + "|", sep="\n")
    for name, summary in changes:
        happens = "; ".join([summary.outcome, *summary.effects])
        cells = [_text(each) for each in (name, happens, summary.reason, summary.needs)]
        write(f"| {' | '.join(cells)} | {'**yes**' if summary.downtime else 'no'} |\n")
    return _DOWNTIME if any(summary.downtime for _, summary in changes) else 0


def _read(file: str) -> Json:
    source = "Standard input" if file == "-" else file
    try:
        # As bytes, so that UTF-16 from PowerShell is recognised.
        preview = json.loads(sys.stdin.buffer.read() if file == "-" else Path(file).read_bytes())
    except OSError as error:
        raise RolloutError(f"{source} cannot be read: {error.strerror}.") from None
    except (ValueError, RecursionError):
        preview = None
    lists = [preview.get(key) or [] for key in ("steps", "diagnostics")] if isinstance(preview, dict) else [None]
    if not all(isinstance(each, list) for each in lists) or not (any(lists) or "changeSummary" in preview):
        raise RolloutError(f"{source} is not the output of `pulumi preview --json`.")
    return dict(preview)


def _changes(steps: list[Any]) -> Iterator[tuple[str, Summary]]:
    """Each component has one Gate, which changes whenever the component does."""
    for step in steps:
        urn = str(dig(step, "urn")).split("::", 3)
        if len(urn) == 4 and urn[2].rpartition("$")[2] in _GATE_TYPES:
            name = urn[3].removesuffix("-gate")
            if step.get("op") == "delete":
                yield name, _REMOVED
            elif step.get("op") not in ("same", "refresh"):
                yield name, _summary(dig(step, "newState", "inputs", "summary"))


def _summary(stored: Any) -> Summary:
    try:
        return Summary.restored(stored)
    except (TypeError, ValueError):
        return _UNTOLD


def _text(cell: str) -> str:
    """Names come from the program, and must not become markup or mention anyone."""
    escaped = re.sub(r"[\\|`*\[\]<>&~]|(?<![a-zA-Z0-9])_", r"\\\g<0>", " ".join(cell.split()))
    return escaped.replace("@", "@<!---->")
