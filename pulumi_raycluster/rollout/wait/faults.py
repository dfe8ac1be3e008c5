"""A reason why a cluster is not coming up, with the lines of logs and messages that a user needs."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass

from ...agent.blanking import blank_out, without_colours
from ...errors import RolloutError

#: The patience for a fault that may pass however long it has lasted.
NEVER = math.inf
CORRECT = "correct the application, or revert the edit."

_FRAME = re.compile(r'\s*File "([^"]+)", line \d+')
_NOT_THE_USERS = re.compile(
    r"(site|dist)-packages/(ray|click)/|^python/ray/|/bin/ray$|^<frozen |/lib/python3[.\d]*/(?!site-|dist-)"
)
_NOISE = re.compile(
    r"\s*[\^~]+\s*$|\s*ray::.*\(pid=|The above exception was|During handling of the above|\s*Traceback \(most recent"
)
_MOST_LINES = 20
_MOST_COLUMNS = 400


@dataclass(frozen=True)
class Fault:
    #: Its kind and its subject, which stay the same for as long as the fault lasts.
    key: str
    cause: str
    next_step: str
    #: How long it must last to be final.
    patience: float
    #: Fetches supporting lines, which is worth doing only once the fault is reported.
    evidence: Callable[[], str] = str

    @property
    def kind(self) -> str:
        return self.key.partition(" ")[0]

    def error(self, secrets: list[str], kind: type[RolloutError] = RolloutError) -> RolloutError:
        """Secrets go first: once a log is cut and indented, they could no longer be found in it."""
        evidence = indented(users_part(blank_out(without_colours(self.evidence()), secrets)))
        return kind(blank_out(self.cause, secrets), self.next_step, evidence=evidence)


def users_part(text: str) -> str:
    """Drops the frames of Ray and of Python itself, repeated lines, and all but the last few."""
    kept: list[str] = []
    skipping = False
    for line in without_colours(text).splitlines():
        line = re.sub(r"(RuntimeError: )?Traceback \(most recent call last\):$", "", line).rstrip()
        line = re.sub(r"\s*(\S*ray::)?ServeReplica:\S+\(\) \(pid=.*|\s*ray::\S+ \(pid=.*", "", line)
        if frame := _FRAME.match(line):
            skipping = bool(_NOT_THE_USERS.search(frame[1]))
        elif not line.startswith("    "):
            skipping = False
        if line.strip() and not skipping and not _NOISE.match(line) and line[:_MOST_COLUMNS] not in kept:
            kept.append(line[:_MOST_COLUMNS])
    return "\n".join(kept if len(kept) <= _MOST_LINES else [kept[0], "...", *kept[2 - _MOST_LINES :]])


def indented(text: str) -> str:
    return "\n".join(f"  {line}" for line in text.splitlines())
