"""Each kind of component's plan, its part in one `up`, and its verdict in `status`."""

from collections.abc import Callable
from typing import Any

from ...loop.session import Session
from ...plan.kinds.cluster import ClusterPlanner
from ...plan.kinds.job import JobPlanner
from ...plan.kinds.service import ServicePlanner
from ...plan.planner import Planner
from ..health.service import service_verdict
from ..update import AnyUpdate
from .cluster import ClusterUpdate, cluster_verdict
from .job import JobUpdate, job_verdict
from .service import ServiceUpdate

PLANNERS: dict[str, Planner] = {
    "RayCluster": ClusterPlanner(),
    "RayService": ServicePlanner(),
    "RayJob": JobPlanner(),
}
UPDATES: dict[str, Callable[[Session, Any], AnyUpdate]] = {
    "RayCluster": ClusterUpdate,
    "RayService": ServiceUpdate,
    "RayJob": JobUpdate,
}
VERDICTS = {"RayCluster": cluster_verdict, "RayService": service_verdict, "RayJob": job_verdict}
#: The kinds that are down when none of their nodes has joined.
HAVE_CLIENTS = ("RayCluster", "RayService")
