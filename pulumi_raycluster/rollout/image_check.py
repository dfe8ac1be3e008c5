"""Tries each image that `up` will not see running: that of a group with no worker, or of a job that runs later."""

import re
from collections.abc import Collection, Iterator

from ..agent.job_protocol import JOB_NAME_LABEL
from ..errors import RolloutError, WrongImage
from ..kube.client import Api
from ..kube.snapshot import Pod, Snapshot, find_pods, find_workloads
from ..loop.scaling import remove
from ..loop.session import Session
from ..render.image_check import HEADS_RAY, RAY, image_check_job, images_of, pod_of
from ..render.instance import Instance
from ..render.labels import OWNER_LABEL, group_of, key_of
from ..render.objects import cluster_objects
from ..render.runner_pod import placement
from ..render.workloads import workloads
from ..spec.groups import HEAD_GROUP
from ..spec.owned import CLUSTER_LABEL, PREFIX, RUNNER_CONTAINER
from ..spec.placeholders import digest
from ..spec.scheduling import EXTRA, KUEUE
from ..spec.tree import Json, dig
from .wait.diagnosis import Diagnosis, group_in_words, job_as_workload
from .wait.faults import Fault, indented, users_part

#: On a workload whose images have passed: a digest of them as they are in the cluster, and one as they were rendered.
_CHECKED = PREFIX + "checked-images"
_OTHER_PLATFORM = re.compile("no match for platform|exec format error")
_PULLED = ("CreateContainerConfigError", "CreateContainerError", "RunContainerError")


class ImageCheck:
    def __init__(self, session: Session, instance: Instance, awaited: Collection[str]) -> None:
        """`awaited` are the groups of which this run will see a pod run."""
        self._session, self._instance = session, instance
        rendered = list(workloads(instance).values()) or [cluster_objects(instance)["runner"]]
        self._rendered = self._by_group(rendered)
        self._awaited, self._passed = set(awaited) & self._rendered.keys(), set[str]()

    @property
    def is_needed(self) -> bool:
        return not self._instance.spec.suspend and bool(self._unseen(self._rendered))

    def before_edit(self) -> None:
        """So that a wrong image never reaches the workloads. What a transform makes of an image is known only later."""
        marks = [_mark(workload).partition("/") for workload in self._live().values()] if self.is_needed else []
        checked = [in_cluster == rendered for in_cluster, _, rendered in marks if in_cluster]
        if checked and all(checked):
            try:
                self._check({group: self._as_edited(group) for group in self._rendered})
            except WrongImage as error:
                raise error.leaving("Nothing was changed.") from None
            except RolloutError:
                return  # Its pod may need what a transform adds.

    def run(self) -> None:
        if not self.is_needed:
            return
        live = self._live()
        self._check(live)
        for group, workload in live.items():
            mark = f"{_identity(workload)}/{_identity(self._rendered[group])}"
            if group not in self._awaited and _mark(workload) != mark:
                self._session.api.patch(*key_of(workload), {"metadata": {"annotations": {_CHECKED: mark}}})

    def _check(self, found: dict[str, Json]) -> None:
        for workload in found.values():
            if _mark(workload).startswith(_identity(workload)):
                self._passed |= images_of(workload)
        for pod in find_pods(self._session.api, self._instance.name):
            if pod.ready:
                self._passed |= images_of({"spec": {"template": pod.data}})
        for group, images in self._unseen(found).items():
            if images := images - self._passed:
                self._try(found[group], group, images, found.get(HEAD_GROUP, found[group]))
                self._passed |= images

    def _unseen(self, found: dict[str, Json]) -> dict[str, set[str]]:
        """By group, the images that no awaited pod has."""
        seen = {image for group in self._awaited & found.keys() for image in images_of(found[group])}
        suspended = {name for name, group in self._instance.cluster.workers.items() if group.suspend}
        unseen = {group: images_of(workload) - seen for group, workload in found.items() if group not in suspended}
        return {group: images for group, images in unseen.items() if images}

    def _live(self) -> dict[str, Json]:
        labels = {OWNER_LABEL: self._instance.owner, CLUSTER_LABEL: self._instance.name}
        api = self._session.api
        found = self._by_group(find_workloads(api, labels) or api.find("CronJob", labels))
        return {group: found[group] for group in self._rendered if group in found}

    def _as_edited(self, group: str) -> Json:
        rendered = self._rendered[group]
        mark = _mark(self._session.api.get(*key_of(rendered)) or {})
        return {**rendered, "metadata": {**rendered["metadata"], "annotations": {_CHECKED: mark}}}

    def _by_group(self, found: Collection[Json]) -> dict[str, Json]:
        groups = {}
        # A job's sweeper belongs to no cluster, and has the runner's image.
        for workload in (each for each in found if CLUSTER_LABEL in each["metadata"]["labels"]):
            name = RUNNER_CONTAINER if workload["kind"] == "CronJob" else group_of(workload)
            groups[name if name in self._instance.cluster.workers else name.removesuffix(EXTRA)] = workload
        return groups

    def _try(self, workload: Json, group: str, images: set[str], head: Json) -> None:
        manifest = image_check_job(self._instance, workload, group, images, head)
        remove(self._session, *key_of(manifest))
        self._session.api.create(manifest)
        own, heads = placement(pod_of(workload)), placement(pod_of(head))
        has_own_nodes = any(own.get(key) != heads.get(key) for key in ("affinity", "nodeSelector", "tolerations"))
        try:
            self._wait(manifest, group, has_own_nodes=has_own_nodes)
        finally:
            self._session.api.delete(*key_of(manifest))

    def _wait(self, manifest: Json, group: str, *, has_own_nodes: bool) -> None:
        session, seconds = self._session, self._instance.spec.timeout_seconds
        trial = ImageTrial(session, self._instance, manifest, group, may_differ_in_platform=has_own_nodes)
        for _ in session.clock.ticks(seconds):
            if trial.has_passed():
                return
            session.progress(f"trying the image of {group_in_words(group)}")
        raise RolloutError(
            f"The image of {group_in_words(group)} could not be tried in {seconds:g} seconds.",
            f"check that Jobs can run in namespace {session.api.namespace!r}, or raise `timeout_seconds`.",
        )


class ImageTrial:
    """Follows one Job that `image_check_job` has rendered."""

    def __init__(
        self, session: Session, instance: Instance, manifest: Json, group: str, *, may_differ_in_platform: bool
    ) -> None:
        self._api, self._instance, self._group = session.api, instance, group
        self._name, self._may_differ = manifest["metadata"]["name"], may_differ_in_platform
        # A mesh may add a container that never ends.
        self._own = {container["name"] for container in pod_of(manifest)["containers"]}
        self._job = job_as_workload(session.api, self._name, group)
        self.diagnosis = _PullDiagnosis(session, instance.spec.unschedulable_timeout_seconds)
        self.pod: Pod | None = None

    def has_passed(self) -> bool:
        """Raises WrongImage, or RolloutError if its pod cannot run."""
        uid, found = self._job[self._name]["metadata"]["uid"], self._api.find("Pod", {JOB_NAME_LABEL: self._name})
        pods = [Pod(pod) for pod in found if dig(pod, "metadata", "ownerReferences", 0, "uid", default=uid) == uid]
        pods = [pod for pod in pods if not pod.deleted]
        self.pod = pod = next(iter(pods), None)
        if not pod:
            name_queue(self._api, self._instance, self._name)
        # Its own nodes may be of another architecture, and then all that can be shown is that the image exists.
        elif self._may_differ and _OTHER_PLATFORM.search(str(pod.containers)):
            return True
        elif dig(pod.data, "status", "reason"):
            return False  # The kubelet has refused or evicted it.
        elif self._own <= {each["name"] for each in pod.containers if _has_ended(each)}:
            _judge(pod, self._group)
            return True
        if fault := self.diagnosis.follow(Snapshot(self._job, pods)):
            raise fault.error([], WrongImage if fault.kind == "image" else RolloutError)
        return False


def name_queue(api: Api, instance: Instance, job_name: str) -> None:
    """Kueue may hold every Job that names no queue."""
    queue, label = instance.cluster.queue, KUEUE + "queue-name"
    job = api.get("Job", job_name) if queue else None
    if dig(job, "spec", "suspend") and not dig(job, "metadata", "labels", label):
        api.patch("Job", job_name, {"metadata": {"labels": {label: queue}}})


class _PullDiagnosis(Diagnosis):
    def _pod(self, pod: Pod) -> Iterator[Fault]:
        """These containers are meant to end."""
        return (fault for fault in super()._pod(pod) if fault.kind == "image")


def _has_ended(container: Json) -> bool:
    return "terminated" in container["state"] or dig(container, "state", "waiting", "reason") in _PULLED


def _judge(pod: Pod, group: str) -> None:
    ends = {container["name"]: container["state"] for container in pod.containers}
    if RAY not in ends:
        return
    image = next(container["image"] for container in pod.data["spec"]["containers"] if container["name"] == RAY)
    subject, ended, heads = f"The image {image} of {group_in_words(group)}", ends[RAY], ends.get(HEADS_RAY)
    said = str(dig(ended, "terminated", "message") or dig(ended, "waiting", "message", default="")).strip()
    if dig(ended, "terminated", "exitCode") != 0:
        raise WrongImage(f"{subject} cannot run Ray:\n{indented(users_part(said))}", "give it an image that has Ray.")
    if dig(heads, "terminated", "exitCode") == 0 and (wanted := dig(heads, "terminated", "message").strip()) != said:
        raise WrongImage(f"{subject} has {said}, and the head's has {wanted}.", "give both the same versions.")


def _identity(workload: Json) -> str:
    return digest([sorted(images_of(workload)), pod_of(workload).get("imagePullSecrets") or []], 8)


def _mark(workload: Json) -> str:
    return str(dig(workload, "metadata", "annotations", _CHECKED, default=""))
