"""Rules between the fields of a whole component."""

from collections.abc import Iterator

from ..cluster import OLDEST_RAY, Cluster
from ..files import check_files
from ..groups import HEAD_GROUP
from ..kinds.base import Component
from ..owned import object_name_part
from ..placeholders import UNKNOWN
from ..problems import Path, Problem, dotted
from .endpoints import check_endpoints
from .fault_tolerance import check_fault_tolerance
from .group import check_group, check_labels, check_variables, in_ray_container
from .models import check_models
from .scaling import check_scaling
from .scheduling import check_group_scheduling, check_scheduling, check_scheduling_keys
from .security import check_access, check_pod_security


def check_labels_and_files(spec: Component) -> Iterator[Problem]:
    yield from check_labels(spec.labels, ("labels",))
    yield from check_labels(spec.monitoring.labels if spec.monitoring else {}, ("monitoring", "labels"))
    if spec.monitoring and spec.pod_monitor:
        yield Problem(("pod_monitor",), "is part of `monitoring`; remove it")
    yield from check_files(spec.files)


def check_cluster(spec: Component) -> Iterator[Problem]:
    """Checks a component's own Ray cluster, and the ways to it."""
    cluster, path, serve = spec.cluster, spec.cluster_path, spec.serve_config
    for name, group in cluster.groups():
        yield from check_group(cluster, group, serve, spec.group_path(name, group))
        yield from check_group_scheduling(cluster, group, path, spec.group_path(name, group))
        yield from check_pod_security(cluster, group, spec.group_path(name, group))
    yield from check_scheduling(cluster, path)
    yield from check_access(spec)
    yield from check_scheduling_keys(cluster, spec.labels, ("labels",))
    yield from _check_images(spec)
    yield from _check_shell_names(spec)
    yield from _check_settings(cluster, path)
    yield from check_labels(spec.pod_monitor.labels if spec.pod_monitor else {}, ("pod_monitor", "labels"))
    yield from check_scaling(cluster, path, spec.worker_account)
    yield from check_endpoints(spec)
    yield from check_models(spec)
    if not cluster.head.has_dashboard and (serve or spec.dashboard_ingress):
        needs = "Serve is configured through the dashboard" if serve else "`dashboard_ingress` needs the dashboard"
        yield Problem((*path, "head", "ray_start_params", "include-dashboard"), f"cannot be false: {needs}")


def _check_images(spec: Component) -> Iterator[Problem]:
    field = (*spec.cluster_path, "image")
    groups = [(spec.group_path(name, group), group) for name, group in spec.cluster.groups()]
    lacking = [path for path, group in groups if not spec.cluster.image_of(group)]
    # One field mends them all, so one message will do.
    if len(lacking) == len(groups):
        reads = (field, *(read for path in lacking for read in in_ray_container(path, "image")))
        yield Problem(field, "is required, here or on each group; for example 'rayproject/ray:2.61.0'", reads=reads)
        return
    for path in lacking:
        message = f"is required, unless `{dotted(field)}` is set for all groups"
        yield Problem((*path, "image"), message, reads=(field, *in_ray_container(path, "image")))


def _check_shell_names(spec: Component) -> Iterator[Problem]:
    """Where /bin/sh is dash, it passes on only the variables that it could name itself."""
    through_sh = {
        spec.group_path(name, group): group.env
        for name, group in spec.cluster.groups()
        if group.shell[:1] == ["/bin/sh"] and not group.runs_entrypoint
    }
    shared = {spec.cluster_path: spec.cluster.env} if through_sh else {}
    for path, env in (shared | through_sh).items():
        for name in (name for name in env if not name.isidentifier()):
            message = "has a '.' or '-', so /bin/sh may drop it; rename it, or set `shell` to ['/bin/bash', '-c']"
            yield Problem((*path, "env", name), message, warning=True)


def _check_settings(cluster: Cluster, path: Path) -> Iterator[Problem]:
    yield from check_variables(cluster, cluster.env, (*path, "env"))
    if cluster.version and cluster.version < OLDEST_RAY:
        message = "Ray {}.{} is older than {}.{}, the oldest that is tested".format(*cluster.version, *OLDEST_RAY)
        yield Problem((*path, "image" if cluster.tagged_version else "ray_version"), message, warning=True)
    tag, given = cluster.tagged_version, cluster.ray_version
    if tag and given and given != UNKNOWN and given.split(".")[:2] != tag.split("."):
        yield Problem((*path, "ray_version"), f"is overruled by the image's tag, which says {tag}", warning=True)
    if not cluster.probes:
        yield Problem((*path, "probes"), "False lets a pod pass for healthy as soon as it runs", warning=True)
    names: dict[str, str] = {}
    for name in cluster.workers:
        if name == HEAD_GROUP:
            yield Problem((*path, "workers", name), "is the head's group name; choose another")
        elif (first := names.setdefault(object_name_part(name), name)) != name:
            yield Problem((*path, "workers", name), f"gives the same object name as {first!r}; rename one")
    yield from check_fault_tolerance(cluster, path)
