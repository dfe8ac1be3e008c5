"""What reaches pods from the program itself: the user's files and secrets, and the agent's code."""

import base64
from collections.abc import Iterator, Mapping

from ..agent.protocol import AGENT_ROOT
from ..spec.groups import Group
from ..spec.placeholders import UNKNOWN, data_key, secret_key
from ..spec.problems import Problem
from ..spec.security import TOKEN_KEY
from ..spec.tree import Json, leaves
from .instance import Instance
from .packed_code import FILES_MOUNT, TEXTS_MOUNT, WORKING_DIRS_MOUNT, files_source, packed_volumes
from .versions import Feature

AGENT_PACKAGE = "raycluster_agent"
AGENT_PATH = f"{AGENT_ROOT}/{AGENT_PACKAGE}"
AGENT_MOUNT = {"name": "raycluster-agent", "mountPath": AGENT_PATH, "readOnly": True}
_NOT_FOR_PODS = {"checks", "entrypoint", "restart_token", "run_token", "runtime_env", "serve"}


def import_paths(instance: Instance, group: Group) -> str:
    paths = [str(FILES_MOUNT["mountPath"])] if instance.spec.files else []
    return ":".join([*paths, *instance.pod_additions(group).import_paths])


def file_mounts(instance: Instance) -> list[Json]:
    mounts: list[Json] = [FILES_MOUNT] if instance.spec.files else []
    if code := instance.packed_code:
        mounts += [TEXTS_MOUNT] if instance.text_files else []
        mounts += [WORKING_DIRS_MOUNT] if code.working_dirs else []
    return mounts


def code_volumes(instance: Instance, mode: int | None = None) -> list[Json]:
    """Returns the volumes of the user's files, and that of the package's own, which get `mode`."""
    code = instance.packed_code
    volumes = packed_volumes(instance, code) if code else []
    if files := sorted(instance.text_files.items()):
        public = [{"key": data_key(path), "path": path} for path, text in files if not secret_key(text)]
        secret = [{"key": secret_key(text), "path": path} for path, text in files if secret_key(text)]
        sources = [files_source(instance, instance.files_name, items=public)] if public else []
        sources += [{"secret": {"name": instance.secret_name, "items": secret}}] if secret else []
        volumes.append({"name": (TEXTS_MOUNT if code else FILES_MOUNT)["name"], "projected": {"sources": sources}})
    source: Json = {"name": instance.own(instance.agent_key)}
    if mode:
        source["defaultMode"] = mode
    return [*volumes, {"name": AGENT_MOUNT["name"], "configMap": source}]


def files_in_config_maps(instance: Instance) -> Iterator[Problem]:
    """Warns where a render version keeps the user's files readable to Kubernetes' `view` role."""
    has_public_text = any(not secret_key(text) for text in instance.text_files.values())
    if (instance.packed_code or has_public_text) and not instance.has(Feature.FILES_IN_SECRETS):
        message = (
            "are in ConfigMaps, which anyone who may view the namespace can read, as an older release of this package "
            "made these pods; change `restart_token` to move them to Secrets"
        )
        yield Problem(("files",), message, warning=True)


def secrets_and_files(instance: Instance, *, immutable: bool) -> dict[str, Json]:
    """Renders what holds the Pulumi secrets that pods read, and the user's text files."""
    settings = leaves(instance.spec.model_dump(exclude=_NOT_FOR_PODS))
    at = (*instance.spec.cluster_path, "model_cache")
    used = {secret_key(leaf) for path, leaf in settings if path[: len(at)] != at}
    if instance.cluster.auth and not instance.cluster.auth_token:
        used.add(TOKEN_KEY)
    secrets = {key: str(instance.secrets.get(key, UNKNOWN)) for key in used if key}
    # It exists even when empty, as that is known only late.
    objects = {"secrets": instance.object("Secret", instance.secret_name, data=encoded(secrets), immutable=immutable)}
    if not instance.spec.files:
        return objects
    name = instance.files_name
    texts = {data_key(path): text for path, text in instance.text_files.items() if not secret_key(text)}
    if instance.has(Feature.FILES_IN_SECRETS):
        return objects | {"files-secret": instance.object("Secret", name, data=encoded(texts), immutable=immutable)}
    return objects | {"files": instance.object("ConfigMap", name, data=texts, immutable=immutable)}


def encoded(data: Mapping[str, str]) -> dict[str, str]:
    return {
        key: UNKNOWN if UNKNOWN in text else base64.b64encode(text.encode()).decode()
        for key, text in sorted(data.items())
    }
