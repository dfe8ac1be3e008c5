"""The end of a cluster: what must happen before the engine deletes its objects."""

from collections.abc import Iterable
from typing import TypedDict

from ..errors import Refused, RolloutError, Unreachable
from ..kube.sidecar_status import read_status
from ..kube.snapshot import Pod, take_snapshot
from ..loop.expiry import kept_until
from ..loop.overlap import overlap_of, selections
from ..loop.scaling import park, remove
from ..loop.session import Session
from ..render.labels import OWNER_LABEL, SERVICE_LABEL, is_stable, key_of
from ..render.redis import INCARNATION_KEY
from ..spec.tree import Json, dig
from .inventory import is_recorded, owned
from .packed_code import delete_uploads
from .recorded import DESTROYING
from .runs.record import Runs
from .watchdog import remove_watchdogs

#: On `destroy` after a killed run, the Services may be going at the same time.
_SERVICE_DELETION_SECONDS = 8
_STOP_RUN_SECONDS = 180


class StillServing(RolloutError):
    pass


class RedisCleanup(TypedDict):
    job: Json
    storage_prefix: str


def shut_down(session: Session, owner: str, cluster: str, service: str | None, cleanup: RedisCleanup | None) -> None:
    if service:
        _refuse_while_selected(session, owner, cluster, service)
    if (runs := Runs(session.api, cluster, owner)).exist():
        runs.hold_off(session, _STOP_RUN_SECONDS, "The job was deleted.")
    try:
        stopped = park(session, owner, cluster, for_good=True)
    except (Refused, Unreachable):
        raise
    except RolloutError as error:
        session.warn(error.cause)
        stopped = False
    delete_uploads(session.api, owner, cluster)
    if cleanup and (storage := session.api.get("ConfigMap", f"{cluster}-storage")):
        # A head that is still running would write its keys again.
        trouble = _run_job(session, cleanup["job"]) if stopped else "its head may not have stopped"
        if trouble:
            pattern = f"RAY{cleanup['storage_prefix']}{storage['data'][INCARNATION_KEY]}@*"
            session.warn(f"The Redis keys of {cluster} may be left, as {trouble}. They match {pattern}")


def announce_destroy(session: Session, service: str) -> None:
    """A Service that outlasts the Gate is retained, or unknown to the state. It must not keep its generation."""
    remove_watchdogs(session.api, service)
    for name in selections(session.api.find("Service", {SERVICE_LABEL: service})):
        session.api.patch("Service", name, {"metadata": {"annotations": {DESTROYING: "true"}}})


def remove_leftovers(session: Session, owner: str, kinds: Iterable[str], *, marks_records: bool = True) -> None:
    """After the engine has deleted all that it means to. What it has recorded and left is retained on purpose.

    The first release marked no object as recorded. In a stack that it created, the addresses and secrets that clients
    use get the benefit of the doubt.
    """
    for kind in kinds:
        try:
            for (_, name), each in owned(session.api, owner, [kind]).items():
                if is_recorded(each) or "deletionTimestamp" in each["metadata"]:
                    continue
                if not marks_records and kind in ("Service", "Ingress", "Secret") and is_stable(each):
                    session.warn(f"{kind} {name!r} is kept, as it may have `retain_on_delete`. If not, delete it.")
                else:
                    session.api.delete(kind, name)
        except Refused:
            continue  # A deployer that may not list a kind has created none of it.


def _refuse_while_selected(session: Session, owner: str, cluster: str, service: str) -> None:
    for _ in session.clock.ticks(_SERVICE_DELETION_SECONDS):
        services = session.api.find("Service", {SERVICE_LABEL: service})
        services = [found for found in services if not dig(found, "metadata", "annotations", DESTROYING)]
        is_joining = (overlap := overlap_of(services)) and overlap.new == cluster
        selecting = [name for name, to in selections(services).items() if is_joining or _leads_to(session, to, cluster)]
        if not selecting and not (selections(services) and _awaits_drain(session, cluster)):
            return
    if session.api.find("StatefulSet", {OWNER_LABEL: owner}, metadata_only=True):
        names = " ".join(selecting or selections(services))
        command = f"kubectl annotate -n {session.api.namespace} service {names} {DESTROYING}=true"
        state = f"still takes the traffic of {service}" if selecting else "has not been drained"
        raise StillServing(
            f"{cluster} {state}, so it is kept. Correct the error above and run again. "
            f"If you are destroying the service, first run `{command}`."
        )


def _awaits_drain(session: Session, cluster: str) -> bool:
    """A run that fails at the switch, as on an Ingress, ends before it has parked the old generation."""
    head = take_snapshot(session.api, cluster).head_workload
    return bool(head and head["spec"]["replicas"] and not kept_until(head))


def _leads_to(session: Session, selected: str, cluster: str) -> bool:
    orders = read_status(session.api, selected).orders
    return cluster in (selected, dig(orders.step, "forward", "generation"), dig(orders.hold, "generation"))


def _run_job(session: Session, job: Json) -> str | None:
    """Returns what went wrong, if anything did."""
    api, (kind, name) = session.api, key_of(job)
    remove(session, kind, name)
    try:
        api.create(job)
    except Refused as error:
        return f"the clean-up Job was refused ({error})"
    seconds = job["spec"]["activeDeadlineSeconds"]
    trouble: str | None = f"the clean-up Job did not finish in {seconds} seconds"
    for _ in session.clock.ticks(seconds):
        status = dig(api.get(kind, name), "status", default={})
        # Under a mesh whose proxy never ends, only the container tells.
        pods, own = api.find("Pod", {"job-name": name}), job["spec"]["template"]["spec"]["containers"][0]["name"]
        ends = [dig(each, "state", "terminated") for pod in pods for each in Pod(pod).containers if each["name"] == own]
        succeeded = status.get("succeeded") or any(end and not end["exitCode"] for end in ends)
        if succeeded or status.get("failed"):
            trouble = None if succeeded else "the clean-up Job could not reach Redis or was refused by it"
            break
    api.delete(kind, name)
    for _ in session.clock.ticks(_SERVICE_DELETION_SECONDS):
        if not api.find("Pod", {"job-name": name}, metadata_only=True):
            break
    return trouble
