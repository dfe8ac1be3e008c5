"""What node autoscalers and kubelets say, in Events, of a pod that has no node or has lost it."""

from collections.abc import Iterator

from ...spec.tree import Json, dig
from .faults import Fault

#: The Cluster Autoscaler and Karpenter give a node this long too.
_NODE_SECONDS = 900
_COMING = ("TriggeredScaleUp", "Nominated")
_NOT_COMING = ("FailedScaleUp", "NotTriggerScaleUp", "ScaleUpTimedOut")
_OTHER_NODES = "allow other instance types or zones in `pod_template`, check the cloud's quota, or try again later."


def unschedulable(key: str, cause: str, events: list[Json], seconds: float) -> Iterator[Fault]:
    """`events` are those of a group's waiting pods, the latest last."""
    coming = [event for event in events if event.get("reason") in _COMING]
    said = [event for event in events if event in coming or _is_refusal(event)]
    refusals = [event for event in said if event not in coming]
    if "PersistentVolumeClaim" in cause:
        step = "check the claim's StorageClass. Without a default class, set `fault_tolerance.storage_class`."
        yield Fault(f"unschedulable {key}", cause, step, seconds)
    elif not said:
        step = "ask for less, add nodes, or check the node selector and tolerations in `pod_template`."
        yield Fault(f"unschedulable {key}", cause, step, seconds)
    elif said[-1] in refusals:
        # It may yet try other nodes, so the time counts from its refusal.
        step = _OTHER_NODES if coming else "ask for less, or for nodes that the autoscaler can add."
        yield Fault(f"capacity {key}", f"{cause} The node autoscaler adds none: {said[-1]['message']}", step, seconds)
    if coming:
        last = f" Its last failure: {refusals[-1]['message']}" if refusals else ""
        told = f"{cause} The node autoscaler's node has not come: {coming[-1]['message']}{last}"
        step = f"{_OTHER_NODES} If such nodes take longer, raise `unschedulable_timeout_seconds`."
        yield Fault(f"coming {key}", told, step, max(seconds, _NODE_SECONDS))


def time_of(event: Json) -> str:
    return str(event.get("lastTimestamp") or event.get("eventTime") or "")


def is_for_disk(eviction: str) -> bool:
    return "ephemeral" in eviction or "EmptyDir" in eviction


def evicted_for_disk(where: str, message: str) -> Fault:
    step = "raise `ephemeral_storage`, or keep large files on a volume."
    return Fault(f"disk {where}", f"A pod of {where} was evicted for its use of the disk: {message.strip()}", step, 0)


def _is_refusal(event: Json) -> bool:
    """Karpenter uses the scheduler's own reason."""
    source = f"{dig(event, 'source', 'component')} {event.get('reportingComponent')}"
    return event.get("reason") in _NOT_COMING or (event.get("reason") == "FailedScheduling" and "karpenter" in source)
