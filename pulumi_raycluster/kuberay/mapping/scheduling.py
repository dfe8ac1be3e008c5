"""The labels that ask for a Kueue queue or a batch scheduler."""

from typing import Any

from ...spec.scheduling import KUEUE
from ..fields import ANNOTATIONS, LABELS
from ..source import Node

_GANG = "ray.io/gang-scheduling-enabled"
_PRIORITY = "ray.io/priority-class-name"
_BY_LABEL = {
    "volcano.sh/": "volcano",
    "yunikorn.apache.org/": "yunikorn",
    "kai.scheduler/": "kai",
    _PRIORITY: "volcano",
}
_BY_NAME = {"kai-scheduler": "kai"}
_QUEUES = {"volcano": "volcano.sh/queue-name", "yunikorn": "yunikorn.apache.org/queue", "kai": "kai.scheduler/queue"}


def take_scheduling(spec: Node, metadata: Node) -> dict[str, Any]:
    """Comes before the pod templates are mapped."""
    labels, annotations = metadata["labels"], metadata["annotations"]
    queue, scheduler = labels[KUEUE + "queue-name"], _scheduler(labels)
    if queue.given and spec["suspend"].value:
        spec["suspend"].drop("under Kueue it was Kueue's own switch, and held pods now do its work")
    if (task_groups := annotations["yunikorn.apache.org/task-groups"]).given:
        task_groups.error(ANNOTATIONS["yunikorn.apache.org/task-groups"].note)
    for holder, known in ((labels, LABELS), (annotations, ANNOTATIONS)):
        for key, each in holder.items():
            if key.startswith(KUEUE) and key not in known:
                each.drop("it is a setting of Kueue's integration with the operator")
    for group in (spec["headGroupSpec"], *spec["workerGroupSpecs"]):
        _clear_template(group["template"], queued=queue.given, scheduled=scheduler.given)
    return {"queue": queue, "priority_class": labels[KUEUE + "priority-class"], "scheduler": scheduler}


def take_topology(template: Node) -> Node:
    annotations = template["metadata"]["annotations"]
    for kind in ("required", "preferred"):
        if (level := annotations[f"{KUEUE}podset-{kind}-topology"].take()).given:
            return level.becomes({"level": level, "required": False if kind == "preferred" else None})
    return annotations.becomes(None)


def _scheduler(labels: Node) -> Node:
    """Which one it is was a flag of the operator, so it is told from the labels."""
    name = labels["ray.io/scheduler-name"]
    found = [(each, kind) for key, each in labels.items() for start, kind in _BY_LABEL.items() if key.startswith(start)]
    if name.given:
        name = name.becomes(_BY_NAME.get(name.text, name.text)).unless("default")
    elif found:
        name = found[0][0].becomes(min(kind for _, kind in found))
    elif labels[_GANG].given:
        name = labels[_GANG].becomes("scheduler-plugins")
        name.notice("is taken to be for scheduler-plugins; for another, override `scheduler` or use --scheduler")
    if not name.given:
        return name
    if name.text == "yunikorn" and not labels[_GANG].given:
        name.notice("the pods are now scheduled as one gang")
    tier = labels["volcano.sh/network-topology-highest-tier-allowed"]
    return name.becomes(
        {
            "name": name,
            "queue": labels[_QUEUES.get(name.text, "")],
            "priority_class": labels[_PRIORITY],
            "network_topology": labels["volcano.sh/network-topology-mode"],
            "highest_tier": tier.becomes(int(tier.text)) if tier.text.isdecimal() else tier,
        }
    )


def _clear_template(template: Node, *, queued: bool, scheduled: bool) -> None:
    if scheduled:
        template["spec"]["schedulerName"].drop("`scheduler` sets it, as the operator did")
    if not queued:
        return
    for key, each in template["metadata"]["labels"].items() + template["metadata"]["annotations"].items():
        requested = key.endswith(("-required-topology", "-preferred-topology", "-slice-size"))
        if key.startswith(KUEUE) and not requested:
            each.drop("Kueue or the package sets it")
    for gate in template["spec"]["schedulingGates"]:
        if gate["name"].text.startswith(KUEUE):
            gate.drop("Kueue or the package sets it")
