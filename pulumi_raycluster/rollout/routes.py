"""The switch of traffic. Pulumi changes the Services' selectors, and this sees that through to every node."""

from ..errors import RolloutError
from ..kube.snapshot import find_pods
from ..loop.session import Session
from ..render.instance import Instance
from ..render.objects import all_objects, preview_objects
from .health.way_in import Route, is_for_clients, read_routes

_ENDPOINT_SECONDS = 60
#: A node applies a changed route a moment later, and tells nobody. kube-proxy does so once a second.
_NODE_SECONDS = 2


class Routes:
    """Where the Services that clients use lead."""

    def __init__(self, session: Session, instance: Instance) -> None:
        self._session, self._instance = session, instance
        services = [each for each in all_objects(instance) if each["kind"] == "Service"]
        self._names = [each["metadata"]["name"] for each in services if is_for_clients(each)]
        self._previews = [each["metadata"]["name"] for each in preview_objects(instance).values()]
        self._before: list[Route] = []
        self._applied_at = self._in_use_at = 0.0

    def remember(self) -> None:
        """Before a run changes anything. Routes that stay as they are leave the nodes nothing to catch up with."""
        self._before = self._read(self._names + self._previews)

    def wait_for_endpoints(self, cluster: str | None = None) -> None:
        """`cluster` is the one that serves, if that is not the wanted one."""
        self._wait(self._names, cluster or self._instance.name)

    def wait_for_preview(self) -> None:
        self._wait(self._previews, self._instance.name)

    def _wait(self, names: list[str], cluster: str) -> None:
        session = self._session
        for _ in session.clock.ticks(_ENDPOINT_SECONDS):
            routes, pods = self._read(names), find_pods(session.api, cluster)
            problems = {each.service: each.problem(cluster, pods) for each in routes}
            astray = [name for name, problem in problems.items() if problem]
            if not astray:
                if any(route not in self._before for route in routes):
                    self._applied_at = session.clock.now() + _NODE_SECONDS
                return
            session.progress("moving traffic")
        step = f"read `kubectl describe service -n {self._instance.namespace} {astray[0]}`."
        raise RolloutError(str(problems[astray[0]]), step)

    def allow_for_balancers(self, seconds: float) -> None:
        """They have had no pod to send to, and green means serving."""
        self._in_use_at = self._session.clock.now() + seconds

    def wait_for_balancers(self) -> None:
        if (left := self._in_use_at - self._session.clock.now()) > 0:
            self._session.wait(left, f"waiting for load balancers to use {self._instance.name}")

    def wait_for_nodes(self) -> None:
        if (left := self._applied_at - self._session.clock.now()) > 0:
            self._session.clock.sleep(left)

    def _read(self, names: list[str]) -> list[Route]:
        return read_routes(self._session.api, self._instance.owner, names)
