"""The steps of a strategy, in the order in which they run, with what most strategies do in each."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from ...errors import RolloutError
from ...kube.sidecar_status import read_step, send_step
from ...plan.summary import Summary
from ...render.kinds.service import ServiceInstance
from ...spec.tree import Json
from ..drain import wait_until_idle
from ..expiry import keep_for
from ..generations import Generations
from ..scaling import park, wake
from ..session import Session
from ..steps.split import Split
from ..switch import Switch
from ..wait.canary import run_canary
from ..wait.loop import start_pods, wait_until_ready
from ..wait.readiness import Ready
from ..wait.serve import WantedService


@dataclass(frozen=True)
class Rollout:
    session: Session
    instance: ServiceInstance
    generations: Generations

    def split_with(self, new: str) -> Split:
        return Split(self.session, self.instance, self.generations.serving[0], new)


class Strategy(ABC):
    starts_pods = True
    side_by_side = True
    #: Whether it promises a limit on the old and new workers together.
    limits_surge = False

    @abstractmethod
    def describe(self, old: ServiceInstance, new: ServiceInstance) -> Summary:
        """For the preview: what a move to another generation costs, and what clients notice of it."""

    def objection(self, old: ServiceInstance, new: ServiceInstance) -> str | None:
        """For the preview: why it cannot make that move, and what to do about it."""
        return None

    def prepare(self, rollout: Rollout) -> None:
        """Before anything is changed: raises RolloutError for what this strategy cannot do."""
        return

    def settle(self, rollout: Rollout) -> None:
        """Takes back a stepwise rollout that an earlier run has left unfinished."""
        if forward := rollout.generations.forward:
            rollout.split_with(forward["generation"]).step_back()
        if read_step(rollout.session.api, rollout.instance.name):
            send_step(rollout.session.api, rollout.instance.name, None)

    def make_room(self, rollout: Rollout) -> None:
        """Just before the first new pod."""
        return

    def bring_up(self, rollout: Rollout, ask: Callable[[], WantedService]) -> Ready:
        """`ask` tells the sidecars what to run, and returns what the whole generation must show."""
        ready = self.start_whole(rollout, ask())
        run_canary(rollout.session, rollout.instance, rollout.generations)
        return ready

    def start_whole(self, rollout: Rollout, wanted: WantedService) -> Ready:
        start_pods(rollout.session, rollout.instance, wanted)
        return wait_until_ready(rollout.session, rollout.instance, wanted, partial(self.still_queued, rollout))

    def still_queued(self, rollout: Rollout, workload: Json, reason: str) -> str | None:
        """Raises RolloutError if Kueue will never admit the new generation, and returns a warning if it may not."""
        return None

    def switch(self, rollout: Rollout, switch: Switch) -> Generations:
        """Once Pulumi has pointed the Services at the wanted generation. Returns the roles after the switch."""
        return switch.complete()

    def retire(self, rollout: Rollout) -> None:
        """Drains and parks the strays."""
        session, instance = rollout.session, rollout.instance
        for name in rollout.generations.strays:
            drained = wait_until_idle(session, name, instance.spec.drain, rollout.generations)
            park(session, instance.owner, name, gently=not drained, within_surge=self.limits_surge)

    def abort(self, rollout: Rollout, keep_seconds: float) -> str:
        """After the candidate has failed. Returns a line on the state that the service is left in."""
        session, instance, serving = rollout.session, rollout.instance, rollout.generations.serving
        state = _keep_or_park(session, instance, keep_seconds)
        for name in serving:
            try:
                wake(session, instance.owner, name)
                state += f", and {name} {'keeps the traffic' if self.side_by_side else 'is starting again'}"
            except RolloutError:
                state += f", and {name} {'keeps the traffic' if self.side_by_side else 'is DOWN until the next run'}"
        return f"{state}."


def _keep_or_park(session: Session, instance: ServiceInstance, keep_seconds: float) -> str:
    if keep_seconds:
        try:
            return f"{instance.name} keeps its pods until {keep_for(session, instance, keep_seconds)}"
        except RolloutError as error:
            session.warn(f"The pods of {instance.name} cannot be kept: {error}")
    try:
        park(session, instance.owner, instance.name)
    except RolloutError:
        return f"{instance.name} could not be parked, which the next `up` will do"
    return f"{instance.name} is parked"
