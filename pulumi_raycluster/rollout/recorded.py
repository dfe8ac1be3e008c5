"""Makes the cluster agree with what the stack's state has recorded of a component's objects, and says what it undid."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace

from ..errors import RolloutError
from ..loop.session import Session
from ..render.instance import Instance
from ..render.labels import OWNER_LABEL, WORKLOAD_KINDS, Key, key_of, mark_of, owner_reference
from ..render.merge import merge
from ..render.workloads import is_sized_by_up, with_pods
from ..spec.owned import PREFIX
from ..spec.placeholders import digest
from ..spec.tree import Json, dig, limited_to
from .admitted import CREATOR, note_admission, release_template
from .health.declaration import DeclaredObject, read_declaration, section_of, write_declaration
from .health.drift import Difference, body_of, differences
from .inventory import RECORDED, is_recorded
from .packed_code import uploaded_parts
from .provider_change import Provider

#: On a Service whose component is being deleted.
DESTROYING = PREFIX + "destroying"
_TEMPLATE = ("spec", "template")
#: These own the declaration, which must outlast any one of them that is deleted by hand.
_OWNING_KINDS = {"CronJob", "Service", "StatefulSet"}
_REFRESH = "run `pulumi up --refresh`."


@dataclass(frozen=True)
class Record:
    #: What the provider last applied, after transforms and policies.
    manifest: Json | None
    #: The field manager under which it applies updates.
    field_manager: str | None


#: Asks the engine.
ReadRecord = Callable[[], Record]


def match_records(
    session: Session,
    instance: Instance,
    records: Mapping[Key, ReadRecord],
    *,
    front: bool,
    provider: Provider | None = None,
    is_new: bool = False,
    kept: str | None = None,
) -> None:
    """For the cluster's own objects, or those in `front`. `status` gets the result, beside the `kept` one's."""
    api = session.api
    before = read_declaration(api, instance.spec.name, instance.owner, is_new=is_new)
    if not records and not (front and before.front):
        return
    kinds = sorted({kind for kind, _ in records} | (_OWNING_KINDS - {"CronJob"}))
    live = {key_of(each): each for kind in kinds for each in api.find(kind, {OWNER_LABEL: instance.owner})}
    if not live:
        raise RolloutError(
            f"Namespace {api.namespace!r} has none of the objects that Pulumi has recorded.",
            f"{_REFRESH} If a transform gives them another provider or namespace, give that to the component itself.",
        )
    known = {(each["kind"], each["name"]): each for each in before.objects_of(instance.name)}
    declared, restarts = [], []
    for key, read in sorted(records.items()):
        record = read()
        found = live[key] = release_template(api, _existing(session, key, live.get(key), record))
        manifest = with_pods(record.manifest or {})
        declared.append(_declared(session, found, manifest, known.get(key)))
        body = declared[-1]["body"]
        if is_sized_by_up(manifest) and (instance.sleeps or dig(known.get(key), "body") != body):
            body = merge(body, {"spec": {"replicas": None}})  # This run has yet to give it its size.
        left = _undo_drift(session, found, manifest, body)
        if key[0] in WORKLOAD_KINDS and manifest and not left:
            note_admission(api, found, manifest)
        restarts += left
    if not front:
        declared += _adopt_uploads(session, instance, [live[key] for key in sorted(records) if key[0] in _OWNING_KINDS])
    section = section_of(instance, declared)
    if front:
        own = {name: each for name, each in before.clusters.items() if name in (instance.name, kept)}
        after = replace(before, front=section, clusters=own)
    else:
        after = replace(before, clusters=before.clusters | {instance.name: section})
    after = replace(after, annotations=before.annotations | (provider.annotations if provider else {}))
    if after != before:
        write_declaration(api, instance, after, [each for (kind, _), each in live.items() if kind in _OWNING_KINDS])
    if restarts:
        raise RolloutError(
            "\n".join(restarts) + "\nTo put that back would restart pods, which the preview has not announced.",
            "change `restart_token`, or run `pulumi up --refresh` to restart them in place.",
        )


def _adopt_uploads(session: Session, instance: Instance, owners: list[Json]) -> Iterator[DeclaredObject]:
    """With owners, the user's files go with their cluster even if `destroy` cannot log in to delete them."""
    references = [owner_reference(owner) for owner in owners]
    for part in uploaded_parts(session.api, instance):
        kind, name = key_of(part)
        if part["metadata"].get("ownerReferences") != references:
            session.api.patch(kind, name, {"metadata": {"ownerReferences": references}})
        yield DeclaredObject(kind=kind, name=name, mark=None, source="", body={})


def create_as_provider(session: Session, manifest: Json) -> None:
    """Under the provider's field manager, so that a later edit can remove what it sets."""
    kind, name = key_of(manifest)
    session.warn(f"{kind} {name!r} was missing and is made again.")
    session.api.create(manifest, CREATOR)


def _existing(session: Session, key: Key, found: Json | None, record: Record) -> Json:
    """The state can list an object that is gone: deleted by hand, or by a run that was killed before it saved."""
    api, (kind, name) = session.api, key
    if not (found := found or api.get(kind, name)) and record.manifest:
        create_as_provider(session, record.manifest)
        found = api.get(kind, name)
    if not found:
        raise RolloutError(f"{kind} {name!r} is missing.", _REFRESH)
    if not is_recorded(found) or dig(found, "metadata", "annotations", DESTROYING):
        marks = {"annotations": {RECORDED: "true", DESTROYING: None}}
        api.patch(kind, name, {"metadata": marks | _handed_over(found, record)})
    return found


def _declared(session: Session, found: Json, manifest: Json, known: DeclaredObject | None) -> DeclaredObject:
    kind, name = key_of(found)
    body = body_of(manifest) if manifest else {}
    source = digest(body)
    earlier = known["body"] if known and known["source"] == source else None
    if earlier is not None and not differences(earlier, found):
        # A webhook that turns an image's tag into a digest may answer otherwise today.
        body = earlier
    elif drift := differences(body, found):
        # The server may only spell it differently, as "500m" for 0.5.
        would_be = session.api.overwrite(kind, name, _undoing(drift, manifest), CREATOR, dry_run=True)
        if _template_is_as_admitted(found, earlier):
            would_be["spec"]["template"] = found["spec"]["template"]
        if kind in WORKLOAD_KINDS:
            # The size of a workload that is parked or put back is no drift, and is not what was declared either.
            would_be["spec"]["replicas"] = manifest["spec"].get("replicas")
        body = limited_to(body, body_of(would_be))
    return DeclaredObject(kind=kind, name=name, mark=mark_of(found), source=source, body=body)


def _template_is_as_admitted(found: Json, earlier: Json | None) -> bool:
    """A webhook that acts only when an object is created does not show in a dry run of a patch."""
    if found["kind"] not in WORKLOAD_KINDS:
        return False
    if earlier is not None:
        return not any(each.path[:2] == _TEMPLATE for each in differences(earlier, found))
    entries = dig(found, "metadata", "managedFields", default=[])
    writers = [each["manager"] for each in entries if dig(each, "fieldsV1", "f:spec", "f:template")]
    return bool(writers) and all(each.startswith(CREATOR) for each in writers)


def _undo_drift(session: Session, found: Json, manifest: Json, body: Json) -> list[str]:
    """Returns the drift that it leaves, which is that of a pod template."""
    kind, name = key_of(found)
    left, undone = [], []
    for each in differences(body, found):
        if each.path[:2] == _TEMPLATE:
            left.append(f"{kind} {name!r} {each}.")
            continue
        session.warn(f"{kind} {name!r} {each}, so that is undone.")
        if each.path != ("spec", "replicas"):  # The run scales its workloads next.
            undone.append(each)
    if undone:
        session.api.overwrite(kind, name, _undoing(undone, manifest), CREATOR)
    return left


def _undoing(drift: list[Difference], manifest: Json) -> Json:
    """A merge patch, which replaces a list whole, and keeps the keys of a dict that it does not set to None."""
    change: Json = {}
    for each in drift:
        part, *rest = map(str, each.path)
        if not rest or not isinstance(manifest[part], dict):
            change[part] = manifest[part]
            continue
        fields = change.setdefault(part, {})
        fields.setdefault(rest[0], manifest[part].get(rest[0]))
        if each.declared is None:
            fields[rest[0]] = fields[rest[0]] | {rest[1]: None}
    return change


def _handed_over(found: Json, record: Record) -> Json:
    """Gives a new object's fields to the manager that updates it.

    The provider does so itself before a real update, but not before the dry run of a preview, which can then fail.
    """
    entries = dig(found, "metadata", "managedFields", default=[])
    managers = {each["manager"] for each in entries}
    if CREATOR not in managers or not record.field_manager or record.field_manager in managers:
        return {}
    moved = {"manager": record.field_manager, "operation": "Apply"}
    return {"managedFields": [each | moved if each["manager"] == CREATOR else each for each in entries]}
