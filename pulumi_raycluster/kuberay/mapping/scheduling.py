"""The labels that ask for a Kueue queue or a batch scheduler."""

import re
from typing import Any

from ...spec.checks.scheduling import SCHEDULERS_KEYS, SETTINGS
from ...spec.scheduling import KUEUE
from ..source import Node
from .template import groups_of

_PROVISIONING = f"provreq.{KUEUE}"
_GANG = "ray.io/gang-scheduling-enabled"
_PRIORITY = "ray.io/priority-class-name"
_BY_LABEL = {
    "volcano.sh/": "volcano",
    "yunikorn.apache.org/": "yunikorn",
    "kai.scheduler/": "kai",
    _PRIORITY: "volcano",
}
_TOPOLOGY_REQUESTS = ("-required-topology", "-preferred-topology", "-slice-size")
#: What Kueue writes into pods, and the package in its place.
_KUEUES_OWN = re.compile(
    r"workload|podset|managed|role-hash|tas|(cluster-|local-)?queue-name|pod-group-.*|pod-suspending-parent|job-uid"
    r"|workload-slice-name|podset-(required|preferred)-topology|pod-index-offset"
)
_BY_NAME = {"kai-scheduler": "kai"}
_QUEUES = {"volcano": "volcano.sh/queue-name", "yunikorn": "yunikorn.apache.org/queue", "kai": "kai.scheduler/queue"}


def take_scheduling(spec: Node, metadata: Node) -> dict[str, Any]:
    """Comes before the pod templates are mapped."""
    labels, annotations = metadata["labels"], metadata["annotations"]
    templates = [group["template"] for group in groups_of(spec)]
    queue, scheduler = _queue(labels, templates), _scheduler(labels)
    priority = labels[KUEUE + "priority-class"]
    if queue.given:
        spec["suspend"].take()  # It was Kueue's own switch, and held pods now do its work.
    else:
        priority.drop(f"it has no effect without the label {KUEUE}queue-name; add that, or remove this")
    for holder, known in ((labels, (KUEUE + "queue-name", KUEUE + "priority-class")), (annotations, ())):
        for key, each in holder.items():
            if key.startswith(KUEUE) and key not in known:
                each.drop("it is a setting of Kueue's integration with the operator; remove it if you can do without")
    for template in templates:
        _clear_template(template, scheduler, queued=queue.given)
    _pass_on_provisioning(annotations, templates, queued=queue.given)
    return {"queue": queue, "priority_class": priority, "scheduler": scheduler}


def drop_scheduling(metadata: Node) -> None:
    """For a job on an existing cluster."""
    for key, value in metadata["labels"].items() + metadata["annotations"].items():
        if key.startswith((KUEUE, _PROVISIONING, _GANG, *_BY_LABEL)):
            value.drop("a job on an existing cluster has no pods to queue; move it to that cluster, or remove it")


def _pass_on_provisioning(annotations: Node, templates: list[Node], *, queued: bool) -> None:
    """Kueue copies these from a gang's pods to the ProvisioningRequest, as it did from the manifest."""
    requests = {key: value for key, value in annotations.items() if key.startswith(_PROVISIONING)}
    for value in () if queued else requests.values():
        value.notice(f"has no effect without the label {KUEUE}queue-name; add that, or remove this")
    for template in templates if queued and requests else ():
        texts = {key: value.becomes(value.text) for key, value in requests.items()}
        own = template["metadata"]
        template["metadata"] = dict(own.items()) | {"annotations": dict(own["annotations"].items()) | texts}


def _queue(labels: Node, templates: list[Node]) -> Node:
    """A label on the pods had Kueue admit them one by one."""
    key = KUEUE + "queue-name"
    on_pods = [each for template in templates if (each := template["metadata"]["labels"][key]).given]
    if labels[key].given or not on_pods:
        return labels[key]
    for each in on_pods:
        if each.text != on_pods[0].text:
            each.error(f"is a second queue beside {on_pods[0].text!r}; a cluster is admitted through one, so keep one")
    on_pods[0].notice("now queues all pods of the cluster as one gang; move the label to the top if that will do")
    return on_pods[0].copy()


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
        name = name.becomes(_BY_NAME.get(name.text, name.text)).unless("default").unless("default-scheduler")
        if name.given and name.text not in SETTINGS:
            name.drop(f"it is none of {', '.join(SETTINGS)}; for another, set schedulerName in the pod templates")
    elif found:
        name = found[0][0].becomes(min(kind for _, kind in found))
    elif labels[_GANG].given:
        name = labels[_GANG].becomes("scheduler-plugins")
        name.notice(
            "is taken to be for scheduler-plugins; for another, override `scheduler` or use --scheduler",
            settled_by=("scheduler",),
        )
    if not name.given:
        return name
    if name.text == "yunikorn" and not labels[_GANG].given:
        name.notice(f"the pods are now scheduled as one gang; add the label {_GANG} if that will do")
    tier = labels["volcano.sh/network-topology-highest-tier-allowed"]
    settings = {
        "queue": labels[_QUEUES.get(name.text, "")],
        "priority_class": labels[_PRIORITY],
        "network_topology": labels["volcano.sh/network-topology-mode"],
        "highest_tier": tier.becomes(int(tier.text)) if tier.text.isdecimal() else tier,
    }
    # The operator read only the labels of its own scheduler, and the tier only beside a mode.
    unread = () if settings["network_topology"].given else ("highest_tier",)
    read = {key: each for key, each in settings.items() if key in SETTINGS[name.text] and key not in unread}
    return name.becomes({"name": name, **read})


def _clear_template(template: Node, scheduler: Node, *, queued: bool) -> None:
    """Removes what the operator, Kueue or a scheduler wrote, as the package now writes its own."""
    if scheduler.given:
        template["spec"]["schedulerName"].take()
    for key, each in template["metadata"]["labels"].items() + template["metadata"]["annotations"].items():
        requested = "/podset-slice-" in key or (queued and key.endswith(_TOPOLOGY_REQUESTS))
        if key.startswith(KUEUE) and not requested:
            if key.endswith("/priority-class"):
                each.drop("the cluster has one priority; move the label to the top")
            elif not _KUEUES_OWN.fullmatch(key.removeprefix(KUEUE)):
                each.drop("the package sets Kueue's keys on pods; remove it if you can do without")
            each.take()
        elif key in SCHEDULERS_KEYS.get(scheduler["name"].text, ()):
            if "queue" in key and each.text != scheduler["queue"].text:
                each.drop("the cluster has one queue; name it in the labels at the top")
            each.take()
    for gate in template["spec"]["schedulingGates"] if queued else ():
        if gate["name"].text.startswith(KUEUE):
            gate.take()
