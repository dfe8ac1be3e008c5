"""A RayClusterSpec, as the arguments of a cluster."""

import re
from typing import Any

from ...spec.serve import ServeConfig
from ..shape import refuse, refuse_multikueue
from ..source import Node
from .autoscaler import take_autoscaling
from .command import OVERWRITE
from .embedded_storage import take_embedded_store
from .groups import Setting, map_group
from .history import add_collectors
from .ports import Ports
from .redis import take_fault_tolerance
from .scheduling import take_scheduling
from .security import take_auth
from .template import check_template, groups_of, make_room_for_containers, prune, ray_container


def check_cluster(spec: Node) -> None:
    """Comes before anything reads or edits a pod template."""
    for group in groups_of(spec):
        check_template(group)
    refuse_multikueue(spec)
    for group in spec["workerGroupSpecs"]:
        refuse(group, "WorkerGroupSpec", "labelRefs")
    if (standby := spec["gcsFaultToleranceOptions"]["activePassiveHeadOptions"]["enabled"]).value:
        standby.notice("there is one head and no standby; remove it, and for a service, override `head_failover`")
    if spec["upgradeStrategy"]["type"].value == "None":
        spec["upgradeStrategy"].drop("an edit always restarts the pods that it touches; remove it if that will do")


def map_cluster(
    spec: Node, metadata: Node, name: str, serve: ServeConfig | None, own_sidecar: str | None
) -> tuple[dict[str, Any], Ports]:
    """Returns the cluster's arguments and its head's ports. `own_sidecar` is the one that a service or a job adds."""
    annotations = metadata["annotations"]
    scheduling = take_scheduling(spec, metadata)
    fault_tolerance = take_fault_tolerance(spec, annotations)
    if serve and spec["gcsFaultToleranceOptions"]["backend"].value == "rocksdb":
        fault_tolerance = take_embedded_store(spec)
    auth = take_auth(spec, name, alone=not own_sidecar)
    autoscaling, sidecar = take_autoscaling(spec)
    add_collectors(spec, name if serve else None)
    make_room_for_containers(spec, own_sidecar)
    by_name = not (autoscaling.given or scheduling["queue"].given)
    setting = Setting(serve, autoscaling.given, overwrite=annotations[OVERWRITE].is_true, removes_by_name=by_name)
    head, ports = map_group(spec["headGroupSpec"], setting, head=True)
    if sidecar.given and ray_container(spec["headGroupSpec"]).given:
        head["pod_template"]["spec"].add("containers", sidecar)
    workers = _workers(spec["workerGroupSpecs"], setting)
    groups = [head, *workers.values()]
    arguments: dict[str, Any] = {
        "ray_version": _version(spec["rayVersion"], head["image"].text),
        "image": _shared_image(groups),
        "env": _shared_variables(groups),
        "service_account": _shared_account(groups),
    }
    for group in groups:
        prune(group["pod_template"])
        group["pod_template"] = group["pod_template"].unless({})
    arguments |= {
        "head": head,
        "workers": spec["workerGroupSpecs"].becomes(workers or None),
        "autoscaling": autoscaling,
        "fault_tolerance": fault_tolerance,
        **auth,
        **scheduling,
    }
    return arguments, ports


def _workers(groups: Node, setting: Setting) -> dict[str, Node]:
    workers: dict[str, Node] = {}
    for group in groups:
        name = group["groupName"]
        arguments, _ = map_group(group, setting, head=False)
        if name.text in workers:
            name.error(f"{name.text!r} is also the name of an earlier group; rename one")
        elif name.given:
            workers[name.text] = arguments
    return workers


def _version(version: Node, image: str) -> Node:
    if version.value and not re.fullmatch(r"\d+\.\d+(\.\w+)*", version.text, re.ASCII):
        version.take()  # Such as "nightly", which tells nothing.
    in_tag = re.search(rf"(^|/)rayproject/ray[-a-z]*:{re.escape(version.text)}($|-)", image)
    return version.becomes(None) if in_tag else version.unless("")


def _shared_image(groups: list[Node]) -> Node:
    """The head's. A group with no image must not get it by accident."""
    image = groups[0]["image"].becomes(groups[0]["image"].value)
    if not all(each["image"].given for each in groups):
        return image.becomes(None)
    for each in groups:
        if each["image"].value == image.value:
            each["image"].take()
    return image


def _shared_variables(groups: list[Node]) -> Node:
    shared = {}
    for name, value in groups[0]["env"].items() if len(groups) > 1 else ():
        if all(each["env"][name].plain == value.plain for each in groups):
            shared[name] = value.take()
            for each in groups:
                each["env"][name].take()
    for each in groups:
        each["env"] = each["env"].unless({})
    return groups[0]["env"].becomes(shared or None)


def _shared_account(groups: list[Node]) -> Node:
    accounts = [each["pod_template"]["spec"]["serviceAccountName"] for each in groups]
    first = accounts[0].becomes(accounts[0].value)
    if not re.fullmatch(r"[-.a-z0-9]+", first.text) or any(each.value != first.value for each in accounts):
        return first.becomes(None)
    for each in accounts:
        each.take()
    return first
