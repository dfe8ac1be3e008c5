"""The watchdog's pod. Kubernetes starts it once `up` has given no sign for a while, and it runs the loop to go back."""

from __future__ import annotations

import json
import logging
import os
import sys
from dataclasses import replace
from functools import lru_cache, partial
from typing import TypedDict

from ..agent.protocol import timestamp
from ..errors import RolloutError, Superseded
from ..kube.clock import CheckedClock, Clock
from ..kube.in_pod import PodApi
from ..kube.sidecar_status import ABANDONED_KEY, send
from .decide import decide
from .events import note
from .goal import Engine, Goal, Timeouts
from .perform import Performer, converge
from .session import Session
from .state import Component, observe

SETTINGS_VARIABLE = "RAYCLUSTER_WATCHDOG_SETTINGS"


class Settings(TypedDict):
    namespace: str
    #: Of the ConfigMap that owns all the watchdog's objects.
    name: str
    #: The fields of a Component and of Timeouts.
    component: list[str]
    timeouts: list[float]
    #: The generation that `up` was deploying.
    target: str


def go_back(session: Session, settings: Settings) -> None:
    api, component, target = session.api, Component(*settings["component"]), settings["target"]

    def check_turn() -> None:
        if not api.get("ConfigMap", settings["name"]):
            raise Superseded("A later `pulumi up` has taken over.")

    session = replace(session, clock=CheckedClock(session.clock, check_turn), check_turn=check_turn)
    look = partial(observe, api, component, [target])
    state = look()
    serving = state.serving.name if state.serving else None
    goal = Goal(target=serving, engine=Engine.DONE, standby_stays=True, hold_stays=True)
    if decide(state, goal):
        check_turn()
        # First, as a pod that replaces this one may find nothing left to do.
        what = _what_happened(target, serving, state.held.name if state.held and state.held.has_head else None)
        send(api, serving or target, {ABANDONED_KEY: what})
        note(api, component, "RolloutAbandoned", what, warning=True)
        converge(session, state, goal, look, partial(Performer, component.owner, Timeouts(*settings["timeouts"])))
    api.delete("ConfigMap", settings["name"])


def _what_happened(target: str, serving: str | None, held: str | None) -> str:
    if not serving:
        outcome = "stopped its pods, as it had not served yet"
    elif held:
        outcome = f"left {serving} serving and {held} held"
    elif serving == target:
        outcome = "stopped the other generations, as this one had the traffic"
    else:
        outcome = f"went back to {serving}"
    return (
        f"The `pulumi up` that deployed {target} did not finish. At {timestamp()} the watchdog {outcome}. "
        "Run `pulumi up` again."
    )


def main() -> None:
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    settings: Settings = json.loads(os.environ[SETTINGS_VARIABLE])
    # The cache drops a line of progress that repeats the last.
    clock, progress = Clock(), lru_cache(maxsize=1)(partial(logging.info, "%s"))
    try:
        go_back(Session(PodApi(settings["namespace"], clock), clock, progress, logging.warning), settings)
    except RolloutError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
