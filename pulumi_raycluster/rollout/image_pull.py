"""Pulls a new version's images on the nodes of the old pods, before those stop to make room."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from ..errors import Forbidden, Refused, RolloutError, Unreachable, WrongImage
from ..kube.snapshot import Pod, find_pods, is_head, take_snapshot
from ..loop.scaling import remove
from ..loop.session import Session
from ..render.image_check import image_identity, image_pull_job, images_of, pod_of, with_rays_image_only
from ..render.instance import Instance
from ..render.labels import RENDERED_IMAGE, Key, group_of, key_of
from ..render.workloads import workloads
from ..spec.scheduling import EXTRA
from ..spec.tree import Json, dig
from .image_check import ImageTrial

#: A pod that no kubelet has taken up by then never will be.
_START_SECONDS = 45
_ANNOUNCEMENT_SECONDS = 3
_PLACEMENT = ("affinity", "nodeSelector")


@dataclass(frozen=True)
class _Pull:
    workload: Json
    images: set[str]
    old: Pod


def pull_for_generation(session: Session, instance: Instance, old: str, announced: Mapping[Key, Json]) -> None:
    """`announced` has the workloads after the user's transforms, and other threads add to it meanwhile."""
    rendered = {key_of(each): each for each in workloads(instance).values()}
    known = take_snapshot(session.api, instance.name).workloads.values()
    wanted = {key_of(each): each for each in known if key_of(each) in rendered}
    # The engine announces them at nearly the same time, unless it may take only one step at once.
    for _ in session.clock.ticks(_ANNOUNCEMENT_SECONDS):
        wanted |= {key: announced[key] for key in rendered if key in announced}
        if wanted.keys() == rendered.keys():
            break
    if all(image_identity(each) == image_identity(rendered[key]) for key, each in wanted.items()):
        wanted = {key: with_rays_image_only(each) for key, each in rendered.items()} | wanted
    _pull_images(session, instance, wanted.values(), find_pods(session.api, old))


def pull_for_edit(session: Session, instance: Instance) -> None:
    """A plain cluster's Service changes before its workloads do, so only the rendered images can be tried in time."""
    running = take_snapshot(session.api, instance.name)
    if running.head_workload and all(map(_has_rendered_image, running.workloads.values())):
        live = {group_of(each): image_identity(each) for each in running.workloads.values()}
        wanted = list(map(with_rays_image_only, workloads(instance).values()))
        unchanged = {group_of(each) for each in wanted if live.get(group_of(each)) == image_identity(each)}
        edited = [each for each in wanted if group_of(each) not in unchanged]
        _pull_images(session, instance, edited, [pod for pod in running.pods if pod.group not in unchanged])


def _has_rendered_image(workload: Json) -> bool:
    return bool(dig(workload, "metadata", "annotations", RENDERED_IMAGE) == image_identity(workload))


def _pull_images(session: Session, instance: Instance, wanted: Iterable[Json], old_pods: list[Pod]) -> None:
    """Raises WrongImage. Whatever else keeps a node from pulling is no reason to refuse the rollout."""
    idle = {name + suffix for name, it in instance.cluster.workers.items() if it.suspend for suffix in ("", EXTRA)}
    pulls = list(_needed([each for each in wanted if group_of(each) not in idle], old_pods))
    try:
        # A LimitRange may refuse a pod that reserves nothing, and a full node one that does.
        for reserves in (False, True):
            pulls = pulls and _pull(session, instance, pulls, reserves=reserves)
    except WrongImage as error:
        raise error.leaving("No pod was stopped.") from None
    if pulls:
        nodes = ", ".join(sorted({str(pull.old.node) for pull in pulls}))
        session.warn(f"The new image is not pulled first on {nodes}, as no Job can run there.")


def _needed(wanted: list[Json], old_pods: list[Pod]) -> Iterator[_Pull]:
    """A group is expected on the nodes that it has now, and a new group on those of any that has gone.

    An image that has no such node is tried on the head's, since a wrong one would fail the rollout all the same.
    """
    running = [pod for pod in old_pods if pod.alive and pod.node and pod.ray.get("started") and not pod.cut_off]
    present = {(pod.node, image) for pod in running for image in images_of({"spec": {"template": pod.data}})}
    old_groups, new_groups = {pod.group for pod in running}, set(map(group_of, wanted))
    for workload in wanted:
        group = group_of(workload)
        is_new = group not in old_groups and not is_head(workload)
        for pod in (pod for pod in running if pod.group == group or (is_new and pod.group not in new_groups)):
            if images := {image for image in images_of(workload) if (pod.node, image) not in present}:
                present |= {(pod.node, image) for image in images}
                yield _Pull(workload, images, pod)
    head = next((pod for pod in running if pod.is_head), None)
    for workload in wanted:
        if head and (images := images_of(workload) - {image for _, image in present}):
            present |= {(head.node, image) for image in images}
            yield _Pull(workload, images, head)


def _pull(session: Session, instance: Instance, pulls: list[_Pull], *, reserves: bool) -> list[_Pull]:
    """On all nodes at once. Returns those whose pod could not run."""
    jobs = [image_pull_job(instance, it.workload, it.images, it.old.data, reserves=reserves) for it in pulls]
    created, waiting, left = [], [], []
    try:
        for pull, job in zip(pulls, jobs, strict=True):
            try:
                remove(session, *key_of(job))
                session.api.create(job)
                created.append(job)
            except Refused:
                left.append(pull)
                continue
            moves = any(pod_of(pull.workload).get(it) != pull.old.data["spec"].get(it) for it in _PLACEMENT)
            trial = ImageTrial(session, instance, job, group_of(pull.workload), may_differ_in_platform=moves)
            waiting.append((pull, trial))
        for elapsed in session.clock.ticks(instance.spec.timeout_seconds):
            waiting = [(pull, trial) for pull, trial in waiting if not _has_passed(trial)]
            left += [pull for pull, trial in waiting if _cannot_run(trial, elapsed)]
            if not (waiting := [(pull, trial) for pull, trial in waiting if pull not in left]):
                return left
            session.progress(f"pulling the new image: {len(pulls) - len(waiting)}/{len(pulls)} nodes")
    finally:
        for job in created:
            session.api.delete(*key_of(job))
    pull = waiting[0][0]
    cause = f"Node {pull.old.node} has not pulled {min(pull.images)} in {instance.spec.timeout_seconds:g} seconds."
    raise WrongImage(cause, "check the registry, or raise `timeout_seconds`.")


def _has_passed(trial: ImageTrial) -> bool:
    try:
        return trial.has_passed()
    except (WrongImage, Unreachable, Forbidden):
        raise
    except RolloutError:
        return False


def _cannot_run(trial: ImageTrial, elapsed: float) -> bool:
    pod = trial.pod
    is_refused = bool(trial.diagnosis.refused or (pod and (dig(pod.data, "status", "reason") or pod.cut_off)))
    return is_refused or (elapsed > _START_SECONDS and not (pod and pod.containers))
