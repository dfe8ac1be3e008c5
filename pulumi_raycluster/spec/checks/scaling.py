"""Rules on how many pods a group has, and on who decides that."""

import re
from collections.abc import Iterator

from ..cluster import Cluster
from ..groups import Group, WorkerGroup
from ..limits import MOST_MULTI_HOST_PODS, MOST_PODS_OF_A_MULTI_HOST_GROUP
from ..owned import object_name_part
from ..placeholders import UNKNOWN
from ..problems import ANY, Path, Problem
from ..start_params import DEFAULT_PORTS, whole_number
from ..tree import dig
from .group import check_variables, in_ray_container


def check_scaling(cluster: Cluster, path: Path, worker_account: str | None) -> Iterator[Problem]:
    yield from _check_multi_host_pods(cluster, (*path, "workers"))
    for name, group in cluster.workers.items():
        at = (*path, "workers", name)
        if group.max_replicas is not None and group.min_replicas > group.max_replicas:
            yield Problem((*at, "min_replicas"), f"{group.min_replicas} is above max_replicas, {group.max_replicas}")
        if group.hosts > 1:
            yield from _check_multi_host(cluster, name, group, at)
        if cluster.autoscaling:
            yield from _check_autoscaled(cluster, group, at)
            continue
        for field in ("idle_timeout_seconds", "priority"):
            if getattr(group, field) != WorkerGroup.model_fields[field].default:
                yield Problem((*at, field), "has no effect without `autoscaling`", reads=((*path, "autoscaling"),))
    if cluster.autoscaling:
        yield from check_variables(cluster, cluster.autoscaling.env, (*path, "autoscaling", "env"))
        yield from _check_autoscaling_head(cluster, (*path, "head"))
        yield from _check_tokens(cluster, path, worker_account)


def _check_tokens(cluster: Cluster, path: Path, worker_account: str | None) -> Iterator[Problem]:
    """Warns of pods that mount the autoscaler's token. A null leaves that to the account, which does by default."""

    def account(group: Group) -> str | None:
        pod = dig(group.pod_template, "spec", default={})
        # None stands for the package's own account.
        unnamed = None if worker_account or group is cluster.head else "default"
        return pod.get("serviceAccountName") or pod.get("serviceAccount") or cluster.service_account or unnamed

    groups: dict[Path, Group] = {("workers", name): group for name, group in cluster.workers.items()}
    for at, group in [(("head",), cluster.head), *groups.items()]:
        pod = dig(group.pod_template, "spec", default={})
        mounts, field = pod.get("automountServiceAccountToken", False), (*path, *at, "pod_template", "spec")
        if mounts not in (True, None) or account(group) != account(cluster.head):
            continue
        rights = "the autoscaler's rights, such as to delete pods"
        named = [(*field, key) for key in ("serviceAccountName", "serviceAccount") if pod.get(key)]
        named += [(*path, "service_account")] if cluster.service_account else []
        if mounts is None and named:
            advice = "add `automountServiceAccountToken: false` to each pod's spec"
            yield Problem(named[0], f"gives code in its pods a token with {rights}; {advice}", warning=True)
        else:
            token = (*field, "automountServiceAccountToken")
            yield Problem(token, f"gives code in the pod {rights}; set it to False", warning=True)


def _check_multi_host_pods(cluster: Cluster, path: Path) -> Iterator[Problem]:
    pods = {
        name: cluster.rendered_replicas(group) * group.hosts
        for name, group in cluster.workers.items()
        if group.hosts > 1
    }
    too_large = {name: count for name, count in pods.items() if count > MOST_PODS_OF_A_MULTI_HOST_GROUP}
    for name, count in too_large.items():
        message = f"gives {count} pods, over the limit of {MOST_PODS_OF_A_MULTI_HOST_GROUP} for one multi-host group"
        advice = "lower it, or split the group"
        yield Problem((*path, name, "replicas"), f"{message}; {advice}", reads=((*path, name, "max_replicas"),))
    if not too_large and (total := sum(pods.values())) > MOST_MULTI_HOST_PODS:
        message = f"have {total:,} pods in multi-host groups, over the limit of {MOST_MULTI_HOST_PODS:,}"
        yield Problem(path, f"{message}; use several clusters", reads=((*path, ANY, "max_replicas"),))


def _check_multi_host(cluster: Cluster, name: str, group: WorkerGroup, path: Path) -> Iterator[Problem]:
    if group.workers_to_delete:
        message = "cannot remove one pod of a multi-host replica; lower `replicas`, which removes the last replica"
        yield Problem((*path, "workers_to_delete"), message)
    host_name = re.compile(rf"{object_name_part(name)}-\d+-\d+")
    for other in cluster.workers:
        if host_name.fullmatch(object_name_part(other)):
            yield Problem((*path[:-1], other), f"gives the same object name as a host of {name!r}; rename it")


def _check_autoscaled(cluster: Cluster, group: WorkerGroup, path: Path) -> Iterator[Problem]:
    yield from _check_declared_resources(group, path)
    if cluster.scales_hosts(group):
        reads = ((*path, "min_replicas"), (*path, "max_replicas"))
        if group.max_replicas is None:
            message = "is required for a multi-host group under `autoscaling`, as each of its pods is a workload"
            yield Problem((*path, "max_replicas"), message, reads=reads)
        if cluster.queue or cluster.scheduler:
            reason = "a `queue` or a `scheduler` would not admit a further replica's pods together"
            message = f"cannot be autoscaled, as {reason}; set min_replicas and max_replicas to the same number"
            yield Problem((*path, "hosts"), message, reads=reads)
    if group.workers_to_delete:
        yield Problem((*path, "workers_to_delete"), "has no place under `autoscaling`, which picks the pods; remove it")
    if group.priority and cluster.version and cluster.version < (2, 56):
        yield Problem((*path, "priority"), "needs Ray 2.56 or later; remove it")
    if group.runs_entrypoint:
        message = "needs `command` beside `args` under `autoscaling`, which must keep Ray from starting twice in a pod"
        yield Problem((*path, "pod_template"), message, reads=((*path, "command"), *in_ray_container(path, "command")))


def _check_autoscaling_head(cluster: Cluster, path: Path) -> Iterator[Problem]:
    yield from _check_declared_resources(cluster.head, path)
    if cluster.head.port("port") != DEFAULT_PORTS["port"]:
        message = f"must stay {DEFAULT_PORTS['port']}, where Ray's autoscaler looks for it; remove it"
        yield Problem((*path, "ray_start_params", "port"), message)
    for flag in sorted(cluster.head.ray_start_params.keys() & {"autoscaling-config", "no-monitor"}):
        if cluster.head.ray_start_params[flag] != "true":
            yield Problem((*path, "ray_start_params", flag), "would start a second autoscaler; remove it")


def _check_declared_resources(group: Group, path: Path) -> Iterator[Problem]:
    """The autoscaler must know what a node offers before there is one."""
    params = group.ray_start_params
    amounts = group.container_resources("limits") | group.container_resources("requests")
    if "num-cpus" not in params and "cpu" not in amounts:
        reads = ((*path, "cpu"), (*path, "cpu_request"), (*path, "ray_start_params", "num-cpus"))
        message = "is required under `autoscaling`, which must know what each node offers"
        yield Problem((*path, "cpu"), message, reads=(*reads, *in_ray_container(path, "resources", "*", "cpu")))
    for flag in sorted(params.keys() & {"memory", "num-cpus", "num-gpus"}):
        if params[flag] != UNKNOWN and whole_number(params[flag]) is None:
            yield Problem((*path, "ray_start_params", flag), "must be a number under `autoscaling`, not a variable")
    try:
        resources = group.custom_resources
    except ValueError:
        return  # The flag's own check reports it.
    for name in sorted(name for name, amount in resources.items() if amount != int(amount)):
        yield Problem((*path, "resources", name), f"{resources[name]} must be a whole number under `autoscaling`")
