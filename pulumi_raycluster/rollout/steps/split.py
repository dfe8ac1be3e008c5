"""Two generations that share a service's traffic. The Services lead to the old one, whose proxies forward a share.

Capacity comes before traffic, and traffic goes before capacity. So any write may be the last, and the next run reads
where it stands from the cluster.
"""

from dataclasses import replace
from fractions import Fraction

from ...agent.protocol import Forward, host_and_port
from ...errors import RequestsFailed, RolloutError
from ...plan.steps import Move, Round, Sizes, limits_of
from ...render.kinds.service import ServiceInstance
from ...render.stepwise import share_service, share_service_name
from ...spec.kinds.service import Drain
from ...spec.tree import dig
from ..drain import wait_until_idle
from ..generations import Generations
from ..scaling import is_leaving, mark_as_leaving, park, wake
from ..session import Session
from ..temporary_minimums import replica_minimums
from ..wait.canary import judge
from ..wait.serve import WantedService
from .side import Side

#: The old generation must answer some requests, to be compared with.
_MOST_TRIED = 0.9


def no_way(move: Move) -> str:
    tight = [name for name, (surge, _) in move.limits.items() if not surge]
    if move.keeps_worker and tight:
        return "the old generation needs a worker to the end, since `serve_on_head` is False, and `max_surge` is 0"
    return f"`max_surge` is 0 for {', '.join(tight) or 'no group'}, and `max_unavailable` frees too few workers there"


class Split:
    def __init__(self, session: Session, instance: ServiceInstance, old: str, new: str) -> None:
        self._heading = ""
        self._session = replace(session, progress=lambda line: session.progress(f"{self._heading}{line}"))
        self._instance, self.old, self.new = (
            instance,
            Side(self._session, instance, old),
            Side(self._session, instance, new),
        )
        #: Whether the old generation has given up any traffic or worker.
        self.touched = bool(self.old.step)

    @property
    def share(self) -> float:
        return float(dig(self.old.step, "forward", "share", default=0))

    def move(self, old_sizes: Sizes, new_sizes: Sizes) -> Move:
        head = self.old.observe().head
        limits = limits_of(self._instance.spec.stepwise, old_sizes, new_sizes)
        return Move(new_sizes, old_sizes, limits, keeps_worker=not (head and head.serving))

    def step_forward(self, asked: WantedService) -> None:
        """Until the new generation is whole. The switch then gives it the rest of the traffic."""
        old, new = self.old, self.new
        whole = {asked.group(name): asked.size(name) for name in asked.workloads if not asked.is_head(name)}
        self._begin(whole)
        move = self.move(old.whole_sizes(), whole)
        if not (rounds := move.rounds(new.sizes(), old.sizes())):
            raise RolloutError(f"No step is possible, as {no_way(move)}.\nNext: raise `stepwise.max_surge`.")
        self._wait_for_exits()
        for number, each in enumerate(rounds, 1):
            self._show(f"step {number}/{len(rounds)}")
            new.grow(each.rising, whole, asked)
            self._judge(each)
            if each is not rounds[-1]:
                self.touched = True
                self._shift(each.share)
                self._show(f"step {number}/{len(rounds)}")
                old.shrink(each.falling, move.falling)

    def step_back(self) -> None:
        """Until the old generation is whole and alone."""
        old, new = self.old, self.new
        if self.share and old.is_serving() and new.is_serving() and new.step:
            self._wait_for_exits()
            move = Move(old.whole_sizes(), new.whole_sizes(), dig(old.step, "forward", "limits"))
            rounds = move.rounds(old.sizes(), new.sizes()) or []
            for number, each in enumerate(rounds, 1):
                self._show(f"back {number}/{len(rounds)}")
                old.grow(each.rising, move.rising)
                self._shift(min(Fraction(self.share), 1 - each.share))
                self._show(f"back {number}/{len(rounds)}")
                if each is not rounds[-1] and not self._shrink_new(each.falling, move.falling):
                    break
        self.drop_new()
        if old.step and old.is_serving() and (whole := old.whole_sizes()) != old.sizes():
            self._show("back")
            try:
                old.wait_for_exits()
                old.grow(whole, whole)
            except RolloutError as error:
                self._session.warn(f"{old.name} has not regained all its workers yet. {_cause(error)}")
        self.release_old()

    def drop_new(self) -> None:
        session, old, new = self._session, self.old, self.new
        if old.step and old.is_serving():
            self._shift(Fraction(0))
        if new.step and new.is_serving():
            new.send(drains=True)
            at_once = Drain(load_balancer_delay_seconds=0, deadline_seconds=self._instance.spec.drain.deadline_seconds)
            wait_until_idle(session, new.name, at_once, Generations(new.name, [old.name], []))
        park(session, self._instance.owner, new.name, within_surge=True)
        new.end_steps()

    def release_old(self) -> None:
        for pod in filter(is_leaving, self.old.observe().live_pods):
            mark_as_leaving(self._session.api, pod, leaving=False)
        wake(self._session, self._instance.owner, self.old.name)
        self.old.end_steps()
        self._session.api.delete("Service", share_service_name(self.new.name))

    def _begin(self, whole: Sizes) -> None:
        """Holds the old generation at its size, so that a fraction of it means something."""
        api, instance, old = self._session.api, self._instance, self.old
        head = next(each for each in self.new.observe().workloads.values() if each["kind"] == "StatefulSet")
        wake(self._session, instance.owner, instance.name, {head["metadata"]["name"]: 1})
        api.create(share_service(instance, head))
        address = dig(api.get("Service", share_service_name(instance.name)), "spec", "clusterIP")
        forward = Forward(
            generation=instance.name,
            url=f"{instance.serve.scheme}://{host_and_port(address, instance.serve.http_port)}",
            share=self.share,
            limits=limits_of(instance.spec.stepwise, old.whole_sizes(), whole),
        )
        replicas = replica_minimums(api, old.name)
        self.new.send(replicas=replicas)
        old.send(forward=forward, replicas=replicas, capacity=dig(old.step, "capacity", default=1))
        old.confirm()

    def _wait_for_exits(self) -> None:
        """A killed run may have left a pod stopping, which still counts against the surge."""
        self.old.wait_for_exits()
        self.new.wait_for_exits()

    def _judge(self, next_round: Round) -> None:
        """Under the canary's lease, while the old generation can still take the step back at once."""
        if not (canary := self._instance.spec.canary) or not next_round.share:
            return
        if self.share:
            trial = {"share": max(self.share, min(float(next_round.share), _MOST_TRIED)), "min_requests": 0}
        else:
            trial = {"share": min(float(next_round.share), canary.share)}
        if breach := judge(self._session, self._instance, canary.model_copy(update=trial), self.old.name):
            raise RequestsFailed(breach)

    def _shift(self, share: Fraction) -> None:
        if float(share) != self.share:
            self.old.send(forward={**dig(self.old.step, "forward"), "share": float(share)})
        self.old.confirm()

    def _shrink_new(self, sizes: Sizes, whole: Sizes) -> bool:
        """A generation that has failed may not shrink in good order, and must not keep the old one from returning."""
        try:
            self.new.shrink(sizes, whole)
        except RolloutError as error:
            outcome = f"{self.new.name} is parked at once, and {self.old.name} takes all the traffic."
            self._session.warn(f"{_cause(error)} {outcome}")
            return False
        return True

    def _show(self, step: str) -> None:
        def describe(side: Side, share: float) -> str:
            count = side.running_replicas()
            return f"{side.name} {share:.0%}, {count} replica{'' if count == 1 else 's'}"

        self._heading = f"{step} ({describe(self.new, self.share)}; {describe(self.old, 1 - self.share)}): "


def _cause(error: RolloutError) -> str:
    return str(error).partition("\nNext: ")[0]
