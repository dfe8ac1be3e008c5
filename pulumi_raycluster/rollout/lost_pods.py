"""What a run does about pods whose node is gone."""

from ..agent.pods import LostPods
from ..kube.snapshot import Pod
from .session import Session


class LostPodRemover:
    """Kubernetes keeps such a pod until the node returns or is removed, and holds up what waits for it."""

    def __init__(self, session: Session) -> None:
        self._session, self._lost = session, LostPods()

    def find(self, pods: list[Pod]) -> list[Pod]:
        return list(map(Pod, self._lost.among([pod.data for pod in pods], self._session.clock.now())))

    def remove(self, pod: Pod) -> None:
        self._session.warn(f"Pod {pod.name} was deleted by force, as its node {pod.node} does not answer.")
        self._session.api.delete("Pod", pod.name, grace_seconds=0)


def replace_head_command(namespace: str, head: Pod) -> str:
    return f"kubectl delete pod -n {namespace} {head.name} --force"
