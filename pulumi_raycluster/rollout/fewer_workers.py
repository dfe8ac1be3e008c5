"""An edit that takes workers from the generation that serves. If its replicas need them, they stay or come back."""

from ..errors import RolloutError
from ..kube.snapshot import find_workloads, observe
from ..plan.revisions import REVISION_ANNOTATION, mark_of
from ..render.agent import config_digest
from ..render.autoscaler import bounds
from ..render.instance import OWNER_LABEL
from ..render.kinds.service import ServiceInstance
from ..render.pools import pools
from ..render.workloads import group_of, is_autoscaled, workloads
from ..spec.owned import CLUSTER_LABEL, PREFIX
from ..spec.tree import Json, dig
from .inventory import key_of
from .session import Session
from .wait.serve import KEEP_THE_WORKERS, too_few_workers

#: On a workload, its size before an edit that no `up` has passed yet. So it outlasts a killed run.
_EARLIER_SIZE = PREFIX + "earlier-replicas"


class FewerWorkers:
    def __init__(self, session: Session, instance: ServiceInstance) -> None:
        self._session, self._instance = session, instance
        #: The earlier size of each workload that loses pods.
        self.sizes: dict[tuple[str, str], int] = {}
        self._scaling: Json | None = None

    def prepare(self) -> None:
        """Before the engine changes anything."""
        api, cluster = self._session.api, self._instance.cluster
        groups = {pool.name: pool.group for pool in pools(cluster)}
        # Each host of a multi-host group is a workload of its own.
        kept = {rendered["metadata"]["name"] for rendered in workloads(self._instance).values()}
        for workload in self._workloads():
            if group := groups.get(group_of(workload)):
                most = bounds(group)[1] if is_autoscaled(workload) else cluster.pods_of(group)
                size = max(workload["spec"]["replicas"], _earlier_size(workload) or 0)
                if size > most or (size and workload["metadata"]["name"] not in kept):
                    self.sizes[key_of(workload)] = size
        if not self.sizes:
            return
        self._refuse_if_needed()
        self._scaling = api.get("ConfigMap", self._instance.own("scaling")) if cluster.autoscaling else None
        for key, size in self.sizes.items():
            api.patch(*key, {"metadata": {"annotations": {_EARLIER_SIZE: str(size)}}})

    def put_back(self) -> None:
        api = self._session.api
        if self._scaling:
            # Otherwise the autoscaler would remove them again. With its old mark, `status` sees no change by hand.
            mark = {"annotations": {REVISION_ANNOTATION: mark_of(self._scaling)}}
            api.patch(*key_of(self._scaling), {"metadata": mark, "data": self._scaling["data"]})
        for key, size in self.sizes.items():
            api.patch(*key, {"spec": {"replicas": size}})

    def forget(self) -> None:
        """Once an `up` has passed."""
        for workload in self._workloads():
            if _earlier_size(workload) is not None:
                self._session.api.patch(*key_of(workload), {"metadata": {"annotations": {_EARLIER_SIZE: None}}})

    def _workloads(self) -> list[Json]:
        labels = {OWNER_LABEL: self._instance.owner, CLUSTER_LABEL: self._instance.name}
        return find_workloads(self._session.api, labels)

    def _refuse_if_needed(self) -> None:
        """The agent knows what the code asks for. That holds for as long as the Serve config stays."""
        instance = self._instance
        report = observe(self._session.api, instance.name, has_agent=True).report
        if not report or report["config"] != config_digest(instance.spec):
            return
        if cause := too_few_workers(report, instance.cluster):
            raise RolloutError(f"{cause} Nothing was changed.", KEEP_THE_WORKERS)


def is_put_back(workload: Json) -> bool:
    return bool(_earlier_size(workload) == workload["spec"]["replicas"])


def _earlier_size(workload: Json) -> int | None:
    size = dig(workload, "metadata", "annotations", _EARLIER_SIZE)
    return None if size is None else int(size)
