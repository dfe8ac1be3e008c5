"""Waits until a cluster is all that was asked for, or finds why it never will be."""

from ...agent.blanking import blank_out
from ...errors import DoesNotFit, RequestsFailed, RolloutError, StillQueued
from ...kube.secrets import secret_texts
from ...kube.snapshot import find_pods
from ...render.instance import Instance
from ...render.workloads import is_autoscaled
from ..lost_pods import LostPodRemover
from ..scaling import retry_pods, wake
from ..session import Session
from .diagnosis import Diagnosis
from .faults import NEVER, Fault
from .queue import Admission, StillQueuedHandler
from .readiness import Ready, Wanted

#: Pulumi's table leaves about 14 columns for progress in a terminal of 130, so the first words must tell.
_HEADLINES = {
    "lost": "node lost",
    "unschedulable": "no node fits",
    "refused": "pods refused",
    "image": "pull fails",
    "attach": "volume in use",
    "mount": "mount fails",
    "config": "cannot start",
    "crash": "crashing",
}


_ERRORS = {"check": RequestsFailed, "replicas": RequestsFailed, "fit": DoesNotFit}


def start_pods(session: Session, instance: Instance, wanted: Wanted) -> None:
    # In a queue, the autoscaler starts the workers outside the gang once the gang runs.
    later = [name for name, each in wanted.workloads.items() if instance.cluster.queue and is_autoscaled(each)]
    sizes = {name: 0 if name in later else wanted.size(name) for name in wanted.workloads}
    wake(session, instance.owner, instance.name, sizes)


def wait_until_ready(session: Session, instance: Instance, wanted: Wanted, still_queued: StillQueuedHandler) -> Ready:
    """Raises RolloutError with the cause and the next step."""
    timeout, secrets = instance.spec.timeout_seconds, instance.secret_texts
    # To a batch scheduler, a gang that fits no node is waiting its turn.
    patience = NEVER if instance.cluster.scheduler else instance.spec.unschedulable_timeout_seconds
    diagnosis, admission = Diagnosis(session, wanted, patience), Admission(session, wanted, still_queued)
    missing, queued, retried = None, None, set[str]()
    remover = LostPodRemover(session)
    for snapshot in wanted.snapshots(session, instance.name, timeout, diagnosis.is_nearly_final):
        if not (missing := wanted.pending(snapshot)):
            applications = snapshot.report["applications"] if snapshot.report else {}
            for warning in wanted.warnings(snapshot):
                session.warn(warning)
            return Ready({name: app["status"] for name, app in applications.items()})
        lost = remover.find(snapshot.pods)
        for pod in (pod for pod in lost if not pod.is_head):
            remover.remove(pod)
        admission.clear_the_way(snapshot)
        if queued := admission.follow(snapshot):
            session.progress(f"queued: {queued}")
            continue
        fault = diagnosis.follow(snapshot, lost)
        for name in diagnosis.refused - retried:
            retried.add(name)
            retry_pods(session, snapshot.workloads[name])
        if fault:
            raise fault.error(_all_secrets(session, instance), _ERRORS.get(fault.kind, RolloutError))
        session.progress(blank_out(_progress(missing, diagnosis.faults), secrets))
    if queued:
        raise StillQueued(f"Still queued after {timeout:g} seconds: {queued}")
    secrets = _all_secrets(session, instance)
    causes = dict.fromkeys(str(fault.error(secrets)) for fault in diagnosis.faults[:3])
    logs = f"kubectl logs -n {instance.namespace} -l ray.io/cluster={instance.name}"
    step = f"Next: raise `timeout_seconds`, or read `{logs}`."
    raise RolloutError("\n".join([f"Not ready after {timeout:g} seconds: {missing}.", *(causes or [step])]))


def _all_secrets(session: Session, instance: Instance) -> list[str]:
    """With those of the user's own Secrets, which are worth reading only for an error."""
    return instance.secret_texts + secret_texts(session.api, instance.name, find_pods(session.api, instance.name))


def _progress(missing: str, faults: list[Fault]) -> str:
    fault = next((each for each in faults if each.kind in _HEADLINES), None)
    return f"{_HEADLINES[fault.kind]}: {fault.cause.removesuffix(':')}" if fault else missing
