"""Keeps a cluster from falling asleep, and wakes one that has."""

from functools import partial

from ..agent.idle_protocol import Sleep, want
from ..errors import RolloutError
from ..kube.client import Api
from ..kube.snapshot import Pod, Snapshot, find_pods, take_snapshot
from ..loop.readiness import missing_pods
from ..loop.session import Session

#: `up` ends a sleep a moment before it gives the cluster its pods.
_STOPPED_SECONDS = 30


def is_waking(snapshot: Snapshot) -> bool:
    """Whether a cluster that fell asleep has been given a head again, which has yet to end the sleep."""
    sleep = snapshot.orders.sleep
    return bool(sleep and _wants_head(snapshot) and not has_sleeping_head(sleep, snapshot.pods))


def has_sleeping_head(sleep: Sleep, pods: list[Pod]) -> bool:
    """Whether the head that began the sleep is still there. Its sidecar may be about to scale it to nothing."""
    return any(pod.uid == sleep["head_uid"] for pod in pods)


def _wants_head(snapshot: Snapshot) -> bool:
    return bool(snapshot.head_workload and snapshot.head_workload["spec"]["replicas"])


def keep_awake(api: Api, cluster: str) -> Sleep | None:
    """Returns its sleep, if that has begun."""
    status = f"{cluster}-status"
    return want(partial(api.patch, "ConfigMap", status), partial(api.get, "ConfigMap", status))


def wake(session: Session, cluster: str, seconds: float) -> None:
    """Waits until it has its pods back. A cluster that is awake only has its idle time started afresh."""
    api, was_asleep, lacking = session.api, False, None
    headed_at = session.clock.now()
    for _ in session.clock.ticks(seconds):
        if sleep := keep_awake(api, cluster):
            was_asleep, lacking, headed_at = True, "starting the head", session.clock.now()
            if not has_sleeping_head(sleep, find_pods(api, cluster)):
                api.patch("StatefulSet", f"{sleep['head']}/scale", {"spec": {"replicas": 1}})
        elif not _wants_head(snapshot := take_snapshot(api, cluster)):
            lacking = "it has no head"
            if session.clock.now() - headed_at >= _STOPPED_SECONDS:
                step = "set `suspend` to False, and run `pulumi up`."
                raise RolloutError(f"{cluster} is suspended by its program.", step)
        else:
            lacking, headed_at = missing_pods(snapshot), session.clock.now()
            if not lacking or (not was_asleep and snapshot.head and snapshot.head.ready):
                return
        session.progress(f"waking {cluster}: {lacking}")
    command = f"pulumi-raycluster status {cluster} -n {api.namespace}"
    raise RolloutError(f"{cluster} is not awake after {seconds:g} seconds: {lacking}.", f"read `{command}`.")
