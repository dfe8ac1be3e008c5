"""Fills the model cache before the engine changes anything, and keeps each model's pin."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

from ..agent.blanking import blank_out
from ..agent.job_protocol import JOB_NAME_LABEL
from ..errors import Forbidden, RolloutError
from ..fetcher.protocol import Order, Result
from ..kube.rights import Rights
from ..kube.snapshot import Pod, Snapshot, find_workloads
from ..loop.scaling import remove
from ..loop.session import Session
from ..render.fetch_job import fetch_name, fetch_objects, fetch_order, own_claim
from ..render.image_check import pod_of
from ..render.instance import Instance
from ..render.labels import OWNER_LABEL, key_of, owner_reference, users_labels
from ..render.models import claim_name, mounted_folders
from ..render.objects import shared_objects
from ..render.workloads import workloads
from ..spec.models import CachedModel, ModelCache
from ..spec.owned import CLUSTER_LABEL, FETCHER_CONTAINER, PREFIX
from ..spec.quantity import parse_quantity
from ..spec.tree import Json, dig
from .image_check import name_queue
from .inventory import check_names_are_free, owned
from .wait.diagnosis import Diagnosis, job_as_workload
from .wait.faults import Fault, indented, users_part

_CLAIM = "PersistentVolumeClaim"
_NEVER_BINDS = re.compile(r"not found|no storage class|InvalidArgument|not support|unsupported|only support", re.I)
_SETTLE_SECONDS = 15
_AWAITS_ITS_POD = ("WaitForFirstConsumer", "WaitForPodScheduled")
#: On the pins, the folders that are whole, each after its claim's uid. A claim that is made again has none.
_FILLED = PREFIX + "filled"
_USE_A_SHARED_VOLUME = "use a volume that many nodes can mount, such as EFS, Filestore or Azure Files."
_ITS_POD = "The download's pod takes its settings from the head, and from `model_cache.pod_template`."


def cache_rights(instance: Instance) -> Rights:
    if not (cache := instance.cluster.model_cache):
        return {}
    verbs = ("get",) if cache.claim else ("get", "list", "create", "patch", "delete")
    return {_CLAIM: verbs, "Pod/log": ("get",)}


def fill_cache(session: Session, instance: Instance) -> dict[str, str]:
    """Returns each model's pin by its name."""
    if not (cache := instance.cluster.model_cache):
        return {}
    try:
        return _Fill(session, instance, cache).run()
    except RolloutError as error:
        raise error.leaving("No GPU was asked for, and no pod was stopped.") from None


def remove_unused_claims(session: Session, instance: Instance) -> None:
    """Those that `up` has made for an earlier `model_cache`. A standby keeps its own."""
    api, wanted = session.api, instance.cluster.model_cache and claim_name(instance)
    awake = [each for each in find_workloads(api, {OWNER_LABEL: instance.owner}) if each["spec"]["replicas"]]
    with suppress(Forbidden):  # A deployer that may not list claims has made none.
        for _, name in owned(api, instance.owner, [_CLAIM]):
            if name != wanted and not any(mounted_folders(pod_of(each), name) for each in awake):
                api.delete(_CLAIM, name)


def pins_name(instance: Instance) -> str:
    return instance.stable("model-pins")


class _Fill:
    def __init__(self, session: Session, instance: Instance, cache: ModelCache) -> None:
        self._session, self._api, self._instance, self._cache = session, session.api, instance, cache
        self._claim_name = claim_name(instance)
        self._own = find_workloads(self._api, {OWNER_LABEL: instance.owner})
        # A namespace may demand a label that the user's transform adds.
        self._labels = users_labels(self._own[0]) if self._own else {}

    def run(self) -> dict[str, str]:
        api, instance = self._api, self._instance
        kept = instance.object("ConfigMap", pins_name(instance), stable=True)
        if not (found := self._ours(kept)):
            self._create(kept)  # It comes before the claim, as it tells later runs to look for one.
        pins: dict[str, str] = dig(found, "data", default={})
        filled = set(dig(found, "metadata", "annotations", _FILLED, default="").split())
        uid, wanted = _uid(self._claim()), self._folders(map(pod_of, workloads(instance).values()))
        self._remove_earlier_download()
        is_pinned = all(model.key in pins for model in instance.models)
        if not (is_pinned and _on_claim(uid, wanted) <= filled and self._is_mounted()):
            in_use = self._folders([*map(pod_of, find_workloads(api, {})), *(it["spec"] for it in api.find("Pod", {}))])
            pins = pins | self._fetch(fetch_order(instance, uid, pins, in_use))
            filled = (filled & _on_claim(uid, in_use)) | _on_claim(uid, wanted)
            # The pins outlast the files, so that a revert fetches the same version again.
            api.patch(*key_of(kept), {"metadata": {"annotations": {_FILLED: " ".join(sorted(filled))}}, "data": pins})
        return {model.name: _pinned(model, pins[model.key]) for model in instance.models}

    def _folders(self, pods: Iterable[Json]) -> set[str]:
        return {folder for pod in pods for folder in mounted_folders(pod, self._claim_name)}

    def _remove_earlier_download(self) -> None:
        """That of a killed run. Its Secret may hold a token."""
        for kind in ("Job", "Secret"):
            if self._ours(manifest := self._instance.object(kind, fetch_name(self._instance), stable=True)):
                remove(self._session, *key_of(manifest))

    def _is_mounted(self) -> bool:
        """A workload mounts only what was filled, and nothing that it mounts is removed. A restart checks again."""

        def use(workload: Json) -> object:
            inputs = dig(workload, "spec", "template", "metadata", "annotations", PREFIX + "inputs")
            return mounted_folders(pod_of(workload), self._claim_name), inputs

        live = [use(each) for each in self._own if each["metadata"]["labels"][CLUSTER_LABEL] == self._instance.name]
        return all(use(each) in live for each in workloads(self._instance).values())

    def _ours(self, manifest: Json) -> Json | None:
        found = self._api.get(*key_of(manifest))
        if found and dig(found, "metadata", "labels", OWNER_LABEL) != self._instance.owner:
            check_names_are_free(self._api, [manifest])
        return found

    def _create(self, manifest: Json) -> None:
        manifest["metadata"]["labels"] = self._labels | manifest["metadata"]["labels"]
        self._api.create(manifest)

    def _claim(self) -> Json:
        api, name, size = self._api, self._claim_name, self._cache.size
        if size:
            if not (found := self._ours(wanted := own_claim(self._instance, self._cache))):
                self._create(wanted)
            elif parse_quantity(found["spec"]["resources"]["requests"]["storage"]) != parse_quantity(size):
                self._resize(found, wanted)
        claim = api.get(_CLAIM, name)
        if not claim or "deletionTimestamp" in claim["metadata"]:
            cause = f"The claim {name!r} {'is being deleted' if claim else 'does not exist'} in {api.namespace!r}."
            raise RolloutError(cause, "create it first, or give `model_cache` a `size` and a `storage_class`.")
        if "ReadWriteMany" not in (modes := claim["spec"]["accessModes"]):
            needs = "the download must write to it" if "ReadOnlyMany" in modes else "only one node can mount it"
            raise RolloutError(f"The claim {name!r} is {' and '.join(modes)}, and {needs}.", _USE_A_SHARED_VOLUME)
        return claim

    def _resize(self, found: Json, wanted: Json) -> None:
        if dig(found, "status", "phase") != "Bound":
            remove(self._session, *key_of(wanted))
            self._create(wanted)
            return
        try:
            self._api.patch(*key_of(wanted), {"spec": {"resources": wanted["spec"]["resources"]}})
        except RolloutError as error:
            size = found["spec"]["resources"]["requests"]["storage"]
            step = f"set `model_cache.size` back to {size!r}, or move to another claim."
            raise RolloutError(f"The claim {self._claim_name!r} cannot be resized. {error.cause}", step) from None

    def _fetch(self, order: Order) -> dict[str, str]:
        api, instance, name = self._api, self._instance, fetch_name(self._instance)
        inputs, job = fetch_objects(instance, self._cache, order, self._labels)
        with self._account():
            try:
                api.create(inputs)
                api.create(job)
                if created := api.get("Job", name):
                    api.patch("Secret", name, {"metadata": {"ownerReferences": [owner_reference(created)]}})
                return self._wait(name)
            finally:
                api.delete("Job", name)
                api.delete("Secret", name)

    @contextmanager
    def _account(self) -> Iterator[None]:
        """A cloud binds its identity to the account's name. On a first deploy the engine has yet to make that."""
        account = shared_objects(self._instance).get("account")
        if not account or self._api.get(*key_of(account)):
            yield
            return
        self._create(account)
        try:
            yield
        finally:
            self._api.delete(*key_of(account))

    def _wait(self, name: str) -> dict[str, str]:
        """A download may take any time, for as long as it advances."""
        session, spec, line = self._session, self._instance.spec, "starting the download of the models"
        job = job_as_workload(self._api, name, FETCHER_CONTAINER)
        diagnosis, advanced = _FetchDiagnosis(session, spec.unschedulable_timeout_seconds), session.clock.now()
        for elapsed in session.clock.ticks(float("inf")):
            pods = [Pod(pod) for pod in self._api.find("Pod", {JOB_NAME_LABEL: name})]
            pods = [pod for pod in pods if dig(pod.data, "metadata", "ownerReferences", 0, "uid") == _uid(job[name])]
            for pod in pods:
                if (pins := self._result(pod)) is not None:
                    return pins
            pods = [pod for pod in pods if pod.alive]
            if not pods:
                self._check_job(name)
            awaits_volume = pods and not pods[0].node and self._awaits_volume(is_settled=elapsed > _SETTLE_SECONDS)
            if not awaits_volume and (fault := diagnosis.follow(Snapshot(job, pods))):
                raise fault.error(self._instance.secret_texts).leaving(_ITS_POD)
            if pods and pods[0].node and (last := self._last_line(pods[0])) not in ("", line):
                line, advanced = last, session.clock.now()
            shown = f"waiting for the volume of the claim {self._claim_name}" if awaits_volume else line
            session.progress(shown)
            if session.clock.now() - advanced > spec.timeout_seconds:
                break
        for fault in () if awaits_volume else diagnosis.faults:
            raise fault.error(self._instance.secret_texts).leaving(_ITS_POD)
        cause = f"The download has not advanced for {spec.timeout_seconds:g} seconds: {shown}."
        raise RolloutError(cause, "check the source and the claim, and that Jobs can run here.")

    def _result(self, pod: Pod) -> dict[str, str] | None:
        """A mesh may add a container that never ends. A pod that is evicted has a successor."""
        states = [each["state"] for each in pod.containers if each["name"] == FETCHER_CONTAINER]
        if not (ended := dig(states, 0, "terminated")):
            return None
        message = str(ended.get("message", ""))
        with suppress(ValueError, TypeError, KeyError):
            result: Result = json.loads(message)
            if "pins" in result:
                return result["pins"]
            raise RolloutError(blank_out(result["cause"], self._instance.secret_texts), result["next_step"])
        if pod.deleted or pod.condition("DisruptionTarget"):
            return None
        cause = f"The download has ended with code {ended['exitCode']} ({ended.get('reason', 'no reason')})."
        evidence = indented(users_part(blank_out(message, self._instance.secret_texts)))
        raise RolloutError(cause, "correct the cause, and run `up` again.", evidence=evidence).leaving(_ITS_POD)

    def _last_line(self, pod: Pod) -> str:
        line = self._api.log(pod.name, FETCHER_CONTAINER, lines=1).strip()
        return line if line.startswith(("resolving ", "fetching ")) else ""

    def _check_job(self, name: str) -> None:
        job = self._api.get("Job", name)
        if not job or any(each["type"] == "Failed" for each in dig(job, "status", "conditions", default=[])):
            raise RolloutError("The download's Job was deleted, or its pods were evicted too often.", "run `up` again.")
        name_queue(self._api, self._instance, name)

    def _awaits_volume(self, *, is_settled: bool) -> bool:
        """A cloud takes minutes to make a shared volume, and reports time-outs meanwhile."""
        claim = self._api.get(_CLAIM, self._claim_name)
        if not claim or dig(claim, "status", "phase") != "Pending":
            return False
        events = [each for each in self._api.find("Event", {}) if each["involvedObject"].get("uid") == _uid(claim)]
        for event in events if is_settled else ():
            if _NEVER_BINDS.search(event.get("message", "")):
                if self._cache.size:
                    # It holds nothing, and its events would fail the next run even once their cause is mended.
                    self._api.delete(_CLAIM, self._claim_name)
                cause = f"The claim {self._claim_name!r} gets no volume: {event['message']}"
                raise RolloutError(cause, f"check its StorageClass, and {_USE_A_SHARED_VOLUME}")
        return not is_settled or any(event.get("reason") not in _AWAITS_ITS_POD for event in events)


class _FetchDiagnosis(Diagnosis):
    def _pod(self, pod: Pod) -> Iterator[Fault]:
        """It has no container of Ray's to tell that it waits for a volume."""
        if dig(pod.data, "status", "phase") == "Pending":
            yield from self._volumes(pod)
        yield from super()._pod(pod)


def _pinned(model: CachedModel, version: str) -> str:
    source = model.settings.source
    return f"{source.partition('@')[0]}@{version}" if source.startswith("hf://") else f"{source}#{version}"


def _on_claim(uid: str, folders: set[str]) -> set[str]:
    return {f"{uid}/{folder}" for folder in folders}


def _uid(found: Json) -> str:
    return str(found["metadata"]["uid"])
