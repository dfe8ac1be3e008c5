"""What a RayJob or a RayCronJob has beside its cluster, as the arguments of a RayJob."""

import json
import re
from typing import Any

from ...spec.scheduling import KUEUE
from ..shape import check_shape, copied, refuse, refuse_multikueue
from ..source import Node
from .submitter import take_submitter
from .template import ray_container

#: For the runner of a job whose cluster is in another file. Any image with Python would do.
_RUNNER_IMAGE = "rayproject/ray:2.61.0"
_OUTCOMES = {"keep_succeeded_seconds": ("onSuccess", "SUCCEEDED"), "keep_failed_seconds": ("onFailure", "FAILED")}
_CLUSTER_GOES = (
    "KubeRay kept the cluster after the job, and it now goes; to keep it for a time, set shutdownAfterJobFinishes to "
    "true and ttlSecondsAfterFinished"
)


def lift_job_template(manifest: Node) -> None:
    """From KubeRay 1.8 a RayCronJob's job is in `jobTemplate.spec`, and its labels are in `jobTemplate.metadata`."""
    template = manifest["spec"]["jobTemplate"]
    if manifest["kind"].value != "RayCronJob" or not template["spec"].given:
        return
    check_shape(template, "RayJobTemplateSpec")
    for key in ("labels", "annotations"):
        outer, inner = manifest["metadata"][key], template["metadata"][key]
        if inner.given and (outer.items() or not outer.plain):
            manifest["metadata"][key] = dict(outer.items()) | dict(inner.items())
    manifest["spec"]["jobTemplate"] = template["spec"]


def job_spec(manifest: Node) -> Node:
    return manifest["spec"]["jobTemplate"] if manifest["kind"].value == "RayCronJob" else manifest["spec"]


def map_job(manifest: Node, heads: dict[str, str]) -> dict[str, Any]:
    """`heads` has the head's image of each RayCluster in the file."""
    spec, outer = job_spec(manifest), manifest["spec"]
    refuse(spec, "RayJobSpec", "runtimeEnv")
    refuse_multikueue(spec)
    if spec["submissionMode"].value == "InteractiveMode":
        spec["submissionMode"].error("waits for a person. Deploy a RayCluster, and use `pulumi-raycluster submit`.")
    head_image = ray_container(spec["rayClusterSpec"]["headGroupSpec"])["image"].text
    submitted = take_submitter(spec, heads.get(spec["clusterSelector"]["ray.io/cluster"].text, head_image))
    if spec["jobId"].value:
        spec["jobId"].drop("each attempt gets an id of its own; remove it if nothing looks the job up by it")
    labels = manifest["metadata"]["labels"]
    if spec["suspend"].value and labels[KUEUE + "queue-name"].given:
        spec["suspend"].take()  # It was Kueue's own switch, and held pods now do its work.
    arguments = {
        "entrypoint": submitted["entrypoint"],
        "runtime_env": submitted["runtime_env"],
        "existing_cluster": _existing_cluster(spec, heads),
        "driver": _driver(spec),
        "metadata": spec["metadata"],
        **copied(spec, "RayJobSpec"),
        **_deadlines(spec, labels),
        **(_kept_seconds(spec) if not spec["clusterSelector"].value else {}),
        "runner": submitted["runner"],
        "suspend": (outer["suspend"] if outer["suspend"].value else spec["suspend"]).unless(False),
    }
    if spec is not outer:
        arguments |= {"schedule": outer["schedule"], "time_zone": outer["timeZone"].unless("")}
    return arguments


def fit_to_job(cluster: Node, metadata: Node) -> None:
    """Removes the settings that a job's cluster has no use for."""
    reason = "a job's driver ends with its head, and each attempt gets a fresh cluster; set backoffLimit instead"
    cluster["gcsFaultToleranceOptions"].drop(reason)
    if (switch := metadata["annotations"]["ray.io/ft-enabled"]).is_true:
        switch.drop(reason)
        ray_container(cluster["headGroupSpec"])["env"].named("RAY_REDIS_ADDRESS").take()
    for group in cluster["workerGroupSpecs"]:
        group["scaleStrategy"]["workersToDelete"].take()  # It names pods of the operator.


def _existing_cluster(spec: Node, heads: dict[str, str]) -> Node:
    selector = spec["clusterSelector"]
    if not selector.value:
        if not spec["rayClusterSpec"].given:
            spec["rayClusterSpec"].error("is required, unless `clusterSelector` names a cluster")
        return selector.becomes(None)
    spec["rayClusterSpec"].take()  # The selector wins, as in KubeRay.
    if not (name := selector["ray.io/cluster"]).given:
        selector.error("needs the key ray.io/cluster, with the name of a RayCluster")
        return selector.becomes({"name": "missing", "image": _RUNNER_IMAGE})
    if name.text not in heads:
        name.notice(
            f"the runner uses the image {_RUNNER_IMAGE}; to use another, override `existing_cluster.image`",
            settled_by=("existing_cluster", "image"),
        )
    return selector.becomes({"name": name, "image": heads.get(name.text, _RUNNER_IMAGE)})


def _driver(spec: Node) -> Node:
    resources = spec["entrypointResources"].unless("")
    try:
        resources = resources.becomes(json.loads(resources.text or "null"))
    except ValueError:
        resources.take().error("is not JSON text such as '{\"slot\": 1}'")
    amounts = {"cpu": spec["entrypointNumCpus"].unless(0), "gpu": spec["entrypointNumGpus"].unless(0)}
    # A message about all of them points at the first.
    first = next((part for part in (*amounts.values(), resources) if part.given), spec)
    return first.becomes({**amounts, "resources": resources}).unless({})


def _deadlines(spec: Node, labels: Node) -> dict[str, Node]:
    """KubeRay's `activeDeadlineSeconds` covers the start and the run together, and so does Kueue's limit."""
    limits, in_queue = [spec["activeDeadlineSeconds"]], labels[KUEUE + "max-exec-time-seconds"]
    if labels[KUEUE + "queue-name"].given and re.fullmatch(r"[0-9]{1,9}", in_queue.text):
        limits.append(in_queue.becomes(int(in_queue.take().text)))
    return {
        "start_deadline_seconds": _earliest([*limits, spec["preRunningDeadlineSeconds"]]),
        "run_deadline_seconds": _earliest(limits),
    }


def _earliest(limits: list[Node]) -> Node:
    return min((limit for limit in limits if limit.given), key=lambda limit: limit.value, default=limits[-1])


def _kept_seconds(spec: Node) -> dict[str, Node]:
    found = {}
    for argument, (key, status) in _OUTCOMES.items():
        deletions = _deletions(spec, key, status)
        if deletions:
            # Of two that are due together, the one that takes the head counts.
            policy, delay = min(deletions, key=lambda pair: (pair[1].value or 0, pair[0].value == "DeleteWorkers"))
            found[argument] = delay.unless(0)
            if policy.value == "DeleteWorkers":
                policy.notice(
                    "KubeRay kept the head, with its dashboard, and it now goes with the workers; the job's log "
                    "stays. To keep all pods for a time, use DeleteCluster with a delay"
                )
            elif policy.value == "DeleteNone":
                policy.notice(_CLUSTER_GOES)
        elif (cause := _wish_to_keep(spec)).given:
            cause.notice(_CLUSTER_GOES)
    return found


def _deletions(spec: Node, key: str, status: str) -> list[tuple[Node, Node]]:
    """Each policy that frees pods after that outcome, with its delay."""
    strategy = spec["deletionStrategy"]
    deletions = [
        (rule["policy"], rule["condition"]["ttlSeconds"])
        for rule in strategy["deletionRules"]
        if _status_of(rule["condition"]) == status and rule["policy"].value != "DeleteNone"
    ]
    policy = strategy[key]["policy"]
    if policy.value not in (None, "DeleteNone") or spec["shutdownAfterJobFinishes"].value:
        deletions.append((policy, spec["ttlSecondsAfterFinished"]))
    return deletions


def _wish_to_keep(spec: Node) -> Node:
    """What shows that the cluster is wanted after the job. Most manifests only leave KubeRay's default alone."""
    head = spec["rayClusterSpec"]["headGroupSpec"]
    serves = spec["entrypoint"] if re.search(r"\bserve\b", spec["entrypoint"].text) else spec.becomes(None)
    signs = [spec["deletionStrategy"], spec["shutdownAfterJobFinishes"], head["enableIngress"].unless(False), serves]
    signs += [head["serviceType"].unless("ClusterIP"), head["headService"]["spec"]["type"].unless("ClusterIP")]
    return next((each for each in signs if each.given), spec.becomes(None))


def _status_of(condition: Node) -> str:
    return (condition["jobStatus"].text or condition["jobDeploymentStatus"].text).upper()
