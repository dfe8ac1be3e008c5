"""Keeps a cluster from falling asleep, and wakes one that has."""

from functools import partial

from ..agent.idle_protocol import Sleep, want
from ..errors import RolloutError
from ..kube.client import Api
from ..kube.snapshot import find_pods, take_snapshot
from ..loop.readiness import missing_pods
from ..loop.session import Session


def keep_awake(api: Api, cluster: str) -> Sleep | None:
    """Returns its sleep, if that has begun."""
    status = f"{cluster}-status"
    return want(partial(api.patch, "ConfigMap", status), partial(api.get, "ConfigMap", status))


def wake(session: Session, cluster: str, seconds: float) -> None:
    """Waits until it has its pods back. A cluster that is awake only has its idle time started afresh."""
    api, was_asleep, lacking = session.api, False, None
    for _ in session.clock.ticks(seconds):
        if sleep := keep_awake(api, cluster):
            was_asleep, lacking = True, "starting the head"
            # Its sidecar may be about to stop that head, which would undo this.
            if not any(pod.uid == sleep["head_uid"] for pod in find_pods(api, cluster)):
                api.patch("StatefulSet", f"{sleep['head']}/scale", {"spec": {"replicas": 1}})
        else:
            snapshot = take_snapshot(api, cluster)
            lacking = missing_pods(snapshot)
            if not lacking or (not was_asleep and snapshot.head and snapshot.head.ready):
                return
        session.progress(f"waking {cluster}: {lacking}")
    command = f"pulumi-raycluster status {cluster} -n {api.namespace}"
    raise RolloutError(f"{cluster} is not awake after {seconds:g} seconds: {lacking}.", f"read `{command}`.")
