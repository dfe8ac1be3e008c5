"""Starts the whole new generation beside the old one, and moves all traffic at once."""

import re
from collections import Counter
from dataclasses import replace
from fractions import Fraction

from ...errors import Refused, RolloutError
from ...kube.client import Api
from ...kube.snapshot import find_workloads
from ...plan.capacity import capacity, join, needs
from ...plan.summary import Summary, clause, growth_note, hurdles
from ...render.instance import OWNER_LABEL
from ...render.kinds.service import ServiceInstance
from ...render.kueue import gang_among
from ...render.pools import pod_requests
from ...render.workloads import workloads
from ...spec.owned import CLUSTER_LABEL
from ...spec.placeholders import UNKNOWN
from ...spec.quantity import parse_quantity
from ...spec.tree import Json, dig
from ..drain import wait_until_idle
from ..expiry import keep_for
from ..generations import Generations
from ..switch import Switch
from ..temporary_minimums import hold_sizes
from .base import Rollout, Strategy

_TOO_SMALL = re.compile(r"insufficient quota for \S+ in flavor ([^\s,]+),[^,]*> maximum capacity")
_FULL = re.compile(r"insufficient unused quota for \S+ in flavor ([^\s,]+)")
_RECREATE = "strategy='recreate' needs quota for one generation only"


class BlueGreen(Strategy):
    def describe(self, old: ServiceInstance, new: ServiceInstance) -> Summary:
        cost = clause("{} until the switch" + growth_note(new), needs(capacity(new)))
        effects = [shared_claims(old, new), hurdles(new)]
        if seconds := new.spec.keep_previous_seconds:
            held = clause(", which holds {}", needs(capacity(old)).replace(" more", ""))
            effects.append(f"keeps the old generation warm for {seconds:g} seconds{held}")
        return Summary("blue/green", effects=effects, needs=cost)

    def switch(self, rollout: Rollout, switch: Switch) -> Generations:
        session, instance, old = rollout.session, rollout.instance, rollout.generations.outgoing
        generations, seconds = switch.complete(), instance.spec.keep_previous_seconds
        if not old or not seconds or not switch.running or old not in generations.running:
            return generations
        hold_sizes(session, instance, old, instance.spec.drain.deadline_seconds + seconds)
        try:
            if not wait_until_idle(session, old, instance.spec.drain, generations):
                raise RolloutError("its head is lost")
            keep_for(session, replace(instance, generation=int(old.rpartition("-")[2])), seconds, standby=True)
        except RolloutError as error:
            session.warn(f"{old} cannot be kept warm: {error}")
            return generations
        return replace(generations, standby=old)

    def still_queued(self, rollout: Rollout, workload: Json, reason: str) -> str | None:
        if not (old := _outgoing_workload(rollout)):
            return None
        if any(map(_fits_no_flavor, reason.split("; "))):
            raise RolloutError(
                f"The new generation can never be admitted: {reason}\nNext: ask for less, or raise the quota."
            )
        if "insufficient unused quota" not in reason:
            return None
        if short := _too_little_for_both(rollout.session.api, old, workload):
            raise RolloutError(
                f"The queue has too little {short} for both generations, so the new one can never be admitted: "
                f"{reason}\nNext: raise the quota, or note that {_RECREATE}."
            )
        return f"is queued while the old generation holds quota. If the queue cannot hold both, {_RECREATE}."


def shared_claims(old: ServiceInstance, new: ServiceInstance) -> str:
    shared = join(sorted(_lone_claims(old) & _lone_claims(new)))
    return clause("both generations mount the claim {}, which fails if it attaches to one node only", shared)


def _fits_no_flavor(reasons: str) -> bool:
    """Kueue lists what each flavor lacks for one pod set. A flavor that is merely full will do in time."""
    too_small, full = set(_TOO_SMALL.findall(reasons)), set(_FULL.findall(reasons))
    return "unavailable in ClusterQueue" in reasons or bool(too_small and full <= too_small)


def _lone_claims(instance: ServiceInstance) -> set[str]:
    """Those that one pod mounts. A preview cannot read a claim, but one that several pods share will take more."""
    pods = Counter[str]()
    for workload in workloads(instance).values():
        volumes = workload["spec"]["template"]["spec"]["volumes"]
        claims = {dig(each, "persistentVolumeClaim", "claimName") for each in volumes}
        pods.update(dict.fromkeys(filter(None, claims), workload["spec"]["replicas"]))
    return {claim for claim, count in pods.items() if count == 1 and UNKNOWN not in claim}


def _outgoing_workload(rollout: Rollout) -> Json | None:
    """Kueue's Workload for the generation that serves."""
    api, old = rollout.session.api, rollout.generations.outgoing
    found = find_workloads(api, {OWNER_LABEL: rollout.instance.owner, CLUSTER_LABEL: old}) if old else []
    gang = gang_among(found)
    return api.get("Workload", gang) if gang else None


def _too_little_for_both(api: Api, old: Json, new: Json) -> str | None:
    """The resource, if the deployer may read the ClusterQueue. One that can borrow has no known limit."""
    name = dig(old, "status", "admission", "clusterQueue")
    try:
        queue = api.get("ClusterQueue", name) if name else None
    except Refused:
        return None
    if not queue or queue["spec"].get("cohortName") or old["spec"]["queueName"] != new["spec"]["queueName"]:
        return None
    left: dict[str, Fraction] = {}
    for flavor in (flavor for group in queue["spec"].get("resourceGroups", []) for flavor in group["flavors"]):
        for each in flavor["resources"]:
            left[each["name"]] = left.get(each["name"], 0) + parse_quantity(each["nominalQuota"])
    for pod_set in old["spec"]["podSets"] + new["spec"]["podSets"]:
        for resource, amount in pod_requests(pod_set["template"]["spec"]).items():
            if resource in left:
                left[resource] -= amount * pod_set["count"]
    return next((resource for resource, amount in left.items() if amount < 0), None)
