"""Pods as the API server lists them."""

from pulumi_raycluster.agent.pods import Pod


def pod(name, group="gpu", state="running", *, replica=None, uid=None, restarts=0):
    """`state` is "unschedulable", "gated", "pulling", "running", "stopping", or "lost" with its node."""
    labels = {"ray.io/group": group, "ray.io/node-type": "head" if group == "headgroup" else "worker"}
    labels |= {"ray.io/worker-group-replica-name": replica} if replica else {}
    owner = {"kind": "StatefulSet", "name": name.removesuffix("-0"), "uid": "owner", "controller": True}
    metadata = {"name": name, "uid": uid or f"uid of {name}", "labels": labels, "ownerReferences": [owner]}
    spec = {"containers": [{"name": "ray", "env": [{"name": "RAY_CLOUD_INSTANCE_ID"}]}]}
    if reason := {"unschedulable": "Unschedulable", "gated": "SchedulingGated"}.get(state):
        conditions = [{"type": "PodScheduled", "status": "False", "reason": reason}]
        return Pod({"metadata": metadata, "spec": spec, "status": {"conditions": conditions}})
    started = state != "pulling"
    holds = {"PodScheduled": True, "ContainersReady": started, "Ready": started and state != "lost"}
    status = {
        "conditions": [{"type": kind, "status": str(value)} for kind, value in holds.items()],
        "containerStatuses": [{"name": "ray", "started": started, "restartCount": restarts}],
    }
    metadata |= {"deletionTimestamp": "now"} if state in ("stopping", "lost") else {}
    return Pod({"metadata": metadata, "spec": spec | {"nodeName": "node"}, "status": status})
