"""The Secrets that a cluster's pods read: to blank their values out of logs, and to find Ray's token."""

import base64
import json
from functools import partial

from ..agent.blanking import secret_values
from ..agent.job_protocol import JOB_CONFIG_KEY
from ..agent.protocol import CONFIG_KEY, SecretReference
from ..render.own_secrets import secret_references
from ..render.packed_code import holds_files
from ..spec.tree import dig
from .client import Api
from .snapshot import Pod

#: The Secrets that list the program's own, and their keys.
_CONFIGS = {"serve-config": CONFIG_KEY, "serve-last-good": CONFIG_KEY, "job-config": JOB_CONFIG_KEY}


def read_secret(api: Api, name: str) -> dict[str, str]:
    data = dig(api.get("Secret", name), "data", default={})
    return {key: base64.b64decode(value).decode(errors="replace") for key, value in data.items()}


def secret_texts(api: Api, cluster: str, pods: list[Pod]) -> list[str]:
    """The program's secrets, and those of the user's own Secrets that reach a pod as a variable or a file."""
    references: list[SecretReference] = []
    for pod in pods:
        spec = pod.data["spec"]
        references += secret_references(spec["containers"] + spec.get("initContainers", []), spec.get("volumes", []))
    not_code = [reference for reference in references if not holds_files(reference["name"], cluster)]
    texts = secret_values(partial(api.get, "Secret"), not_code)
    for holder, key in _CONFIGS.items():
        if config := json.loads(read_secret(api, f"{cluster}-{holder}").get(key) or "null"):
            texts.update(config["secrets"])
    return sorted(texts)


def ray_token(api: Api, head: Pod) -> str:
    """Empty if Ray asks for none."""
    variables = {each["name"]: each for each in head.ray_container.get("env", [])}
    if dig(variables, "RAY_AUTH_MODE", "value") != "token":
        return ""
    if source := dig(variables, "RAY_AUTH_TOKEN", "valueFrom", "secretKeyRef"):
        return read_secret(api, source["name"]).get(source["key"], "").strip()
    return str(dig(variables, "RAY_AUTH_TOKEN", "value", default=""))
