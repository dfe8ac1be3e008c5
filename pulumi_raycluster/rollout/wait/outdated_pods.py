"""Kubernetes 1.35.0 to 1.35.3 never replace a StatefulSet's unready pod with its corrected template, so `up` does."""

from ...kube.snapshot import Pod, Snapshot
from ...loop.session import Session
from ...spec.tree import dig

#: Any other version has deleted the pod long before.
_CONTROLLER_SECONDS = 10


class OutdatedPods:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._since: dict[str, float] = {}

    def remove(self, snapshot: Snapshot) -> None:
        now, pods = self._session.clock.now(), dict[str, Pod]()
        for workload in snapshot.workloads.values():
            is_seen = dig(workload, "status", "observedGeneration") == workload["metadata"]["generation"]
            if is_seen and (latest := dig(workload, "status", "updateRevision")):
                unready = [pod for pod in snapshot.pods_of(workload) if pod.alive and not pod.ready and not pod.cut_off]
                pods |= {pod.uid: pod for pod in unready if pod.label("controller-revision-hash") != latest}
        self._since = {uid: self._since.get(uid, now) for uid in pods}
        for uid, pod in pods.items():
            if now - self._since[uid] >= _CONTROLLER_SECONDS:
                # The snapshot may be from a watch that lags, and the pod's successor has its name.
                self._session.api.delete_exactly({**pod.data, "kind": "Pod"})
                del self._since[uid]
