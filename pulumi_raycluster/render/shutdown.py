"""How a pod's grace period is shared between its open requests and Ray's own drain."""

from ..spec.groups import Group, Head
from ..spec.tree import Json, dig
from .files import AGENT_PATH
from .instance import Instance

_ENDPOINT_REMOVAL_SECONDS = 5


def grace_seconds(instance: Instance, group: Group) -> int:
    default = 60 if instance.service and not isinstance(group, Head) else 30
    return int(dig(group.pod_template, "spec", "terminationGracePeriodSeconds", default=default))


def ray_drain_seconds(instance: Instance, group: Group) -> int:
    """How long Ray may take to move work off the node. The head's has nowhere to go."""
    if isinstance(group, Head):
        return 0
    grace = grace_seconds(instance, group)
    return max(0, (grace // 2 if instance.service else grace) - 2)


def pre_stop(instance: Instance, group: Group) -> Json:
    """Moves the pod's own clients away before Ray is told to stop."""
    most = grace_seconds(instance, group) // 2
    # Without fault tolerance nothing answers once the head is gone, so lingering only delays the next head.
    irreplaceable = isinstance(group, Head) and not instance.cluster.fault_tolerance
    least = 0 if irreplaceable else min(most, _ENDPOINT_REMOVAL_SECONDS)
    return {"exec": {"command": ["python3", "-IS", f"{AGENT_PATH}/pre_stop.py", str(least), str(most)]}}
