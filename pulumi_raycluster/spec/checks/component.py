"""Rules between the fields of a whole component."""

import re
from collections.abc import Iterator

from ..cluster import OLDEST_RAY, Cluster
from ..components import Drain, RayClusterSpec, RayServiceSpec, Spec
from ..groups import HEAD_GROUP, SIZES, Group, Head
from ..owned import object_name_part
from ..placeholders import UNKNOWN, is_placeholder
from ..problems import ANY, Path, Problem, dotted
from .endpoints import check_endpoints
from .group import check_group, check_labels, check_variables, in_ray_container
from .scaling import check_scaling
from .scheduling import check_group_scheduling, check_scheduling, check_scheduling_keys
from .security import check_access, check_pod_security
from .serve import check_serve

_MAX_FILE_BYTES = 900_000
_REDIS_ADDRESS = re.compile(r"(rediss?://)?([-\w.]+|\[[\da-fA-F:]+\]):\d{1,5}")


def cluster_path(spec: Spec) -> Path:
    return ("cluster",) if isinstance(spec, RayServiceSpec) else ()


def group_path(spec: Spec, name: str, group: Group) -> Path:
    return (*cluster_path(spec), *(("head",) if isinstance(group, Head) else ("workers", name)))


def check_component(spec: Spec) -> Iterator[Problem]:
    cluster, path = spec.cluster, cluster_path(spec)
    serve = spec.serve_config if isinstance(spec, RayServiceSpec) else None
    for name, group in cluster.groups():
        yield from check_group(cluster, group, serve, group_path(spec, name, group))
        yield from check_group_scheduling(cluster, group, path, group_path(spec, name, group))
        yield from check_pod_security(cluster, group, group_path(spec, name, group))
    yield from check_scheduling(cluster, path)
    yield from check_access(spec, path)
    yield from check_scheduling_keys(cluster, spec.labels, ("labels",))
    if isinstance(spec, RayClusterSpec) and not spec.wait and not spec.queue:
        yield Problem(("wait",), "False has no effect without `queue`", reads=(("queue",),))
    yield from _check_images(spec)
    yield from _check_shell_names(spec)
    yield from _check_cluster(cluster, path)
    yield from check_labels(spec.labels, ("labels",))
    yield from check_labels(spec.pod_monitor.labels if spec.pod_monitor else {}, ("pod_monitor", "labels"))
    yield from check_scaling(cluster, path, in_service=serve is not None)
    yield from check_endpoints(spec)
    if (size := sum(len(text.encode()) for text in spec.files.values())) > _MAX_FILE_BYTES:
        yield Problem(("files",), f"hold {size:,} bytes, over the limit of {_MAX_FILE_BYTES:,}; put them in the image")
    for name in spec.files:
        if any(other.startswith(f"{name}/") for other in spec.files):
            yield Problem(("files", name), "is both a file and a folder; rename one")
    if not cluster.head.has_dashboard and (serve or spec.dashboard_ingress):
        needs = "Serve is configured through the dashboard" if serve else "`dashboard_ingress` needs the dashboard"
        yield Problem((*path, "head", "ray_start_params", "include-dashboard"), f"cannot be false: {needs}")
    if isinstance(spec, RayServiceSpec):
        yield from _check_service(spec)


def _check_images(spec: Spec) -> Iterator[Problem]:
    field = (*cluster_path(spec), "image")
    groups = [(group_path(spec, name, group), group) for name, group in spec.cluster.groups()]
    lacking = [path for path, group in groups if not spec.cluster.image_of(group)]
    # One field mends them all, so one message will do.
    if len(lacking) == len(groups):
        reads = (field, *(read for path in lacking for read in in_ray_container(path, "image")))
        yield Problem(field, "is required, here or on each group; for example 'rayproject/ray:2.61.0'", reads=reads)
        return
    for path in lacking:
        message = f"is required, unless `{dotted(field)}` is set for all groups"
        yield Problem((*path, "image"), message, reads=(field, *in_ray_container(path, "image")))


def _check_shell_names(spec: Spec) -> Iterator[Problem]:
    """Where /bin/sh is dash, it passes on only the variables that it could name itself."""
    through_sh = {
        group_path(spec, name, group): group.env
        for name, group in spec.cluster.groups()
        if group.shell[:1] == ["/bin/sh"] and not group.runs_entrypoint
    }
    shared = {cluster_path(spec): spec.cluster.env} if through_sh else {}
    for path, env in (shared | through_sh).items():
        for name in (name for name in env if not name.isidentifier()):
            message = "has a '.' or '-', so /bin/sh may drop it; rename it, or set `shell` to ['/bin/bash', '-c']"
            yield Problem((*path, "env", name), message, warning=True)


def _check_cluster(cluster: Cluster, path: Path) -> Iterator[Problem]:
    yield from check_variables(cluster, cluster.env, (*path, "env"))
    if cluster.version and cluster.version < OLDEST_RAY:
        message = "Ray {}.{} is older than {}.{}, the oldest that is tested".format(*cluster.version, *OLDEST_RAY)
        yield Problem((*path, "image" if cluster.tagged_version else "ray_version"), message, warning=True)
    if (tag := cluster.tagged_version) and not f"{cluster.ray_version or tag}.".startswith((f"{tag}.", UNKNOWN)):
        yield Problem((*path, "ray_version"), f"is overruled by the image's tag, which says {tag}", warning=True)
    if not cluster.probes:
        yield Problem((*path, "probes"), "False lets a pod pass for healthy as soon as it runs", warning=True)
    names: dict[str, str] = {}
    for name in cluster.workers:
        if name == HEAD_GROUP:
            yield Problem((*path, "workers", name), "is the head's group name; choose another")
        elif (first := names.setdefault(object_name_part(name), name)) != name:
            yield Problem((*path, "workers", name), f"gives the same object name as {first!r}; rename one")
    if redis := cluster.fault_tolerance:
        address, field = redis.redis_address, (*path, "fault_tolerance")
        if isinstance(address, str) and not is_placeholder(address):
            if "@" in address:
                yield Problem((*field, "redis_address"), "holds credentials; use redis_username and redis_password")
            elif not _REDIS_ADDRESS.fullmatch(address):
                yield Problem((*field, "redis_address"), f"{address!r} is not 'host:port' or 'rediss://host:port'")
            elif redis.redis_ca and not address.startswith("rediss://"):
                yield Problem((*field, "redis_ca"), "has no effect without TLS; begin the address with 'rediss://'")
        for flag in sorted(cluster.head.ray_start_params.keys() & {"redis-password", "redis-username"}):
            yield Problem((*path, "head", "ray_start_params", flag), "comes from `fault_tolerance`; set it there")


def _check_service(spec: RayServiceSpec) -> Iterator[Problem]:
    yield from check_serve(spec.serve)
    workers = spec.cluster.workers.values()
    if not spec.serve_on_head and not spec.serve_config.proxies_on_workers:
        yield Problem(("serve_on_head",), "False leaves no pod to take traffic, as proxy_location is 'HeadOnly'")
    elif not spec.serve_on_head and not any(map(spec.cluster.may_have_pods, workers)):
        sizes = tuple(("cluster", "workers", ANY, size) for size in SIZES)
        yield Problem(("serve_on_head",), "False leaves no pod to take traffic; add a worker", reads=sizes)
    if spec.canary and spec.strategy == "recreate":
        yield Problem(("canary",), "needs the old generation beside the new one; set `strategy` to 'blue_green'")
    elif spec.canary and spec.update_serve_in_place:
        message = "does not guard application edits, as `update_serve_in_place` gives them no new generation"
        yield Problem(("canary",), message, warning=True)
    for index, check in enumerate(spec.checks):
        for name in (name for name in check.headers if name.lower() in ("content-length", "transfer-encoding")):
            yield Problem(("checks", index, "headers", name), "follows from `body`; remove it")
    delay, deadline = spec.drain.load_balancer_delay_seconds, spec.drain.deadline_seconds
    if delay > deadline and delay != Drain().load_balancer_delay_seconds:
        message = f"{delay:g} is above deadline_seconds, {deadline:g}; raise the deadline"
        yield Problem(("drain", "load_balancer_delay_seconds"), message, reads=(("drain", "deadline_seconds"),))
