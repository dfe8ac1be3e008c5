"""Finds the cluster that pulumi-kubernetes deploys to."""

import os
import threading
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

import yaml

from ...spec.tree import Json, dig
from ..errors import Refused

if TYPE_CHECKING:
    import httpx

_POD_NAMESPACE = Path("/var/run/secrets/kubernetes.io/serviceaccount/namespace")
_CREDENTIAL_FILES = ("certificate-authority", "client-certificate", "client-key", "tokenFile")
_connecting = threading.Lock()


@dataclass(frozen=True)
class Login:
    """The Kubernetes provider's settings of the same names."""

    kubeconfig: str | None = field(default=None, repr=False)
    context: str | None = None
    cluster: str | None = None

    def default_namespace(self) -> str:
        config = self.load()
        if not config["contexts"]:
            return _POD_NAMESPACE.read_text().strip() if _POD_NAMESPACE.exists() else "default"
        return str(self.chosen_context(config).get("namespace") or "default")

    def connect(self) -> "httpx.Client":
        """Components that share a login share a client, and so one run of an exec plugin."""
        with _connecting:
            from .connection import connect  # It is slow to import, and a preview never needs it.

            return connect(self)

    def load(self) -> Json:
        """Merges kubeconfigs as kubectl does: the first to define a name wins."""
        source = self.kubeconfig or os.environ.get("KUBECONFIG") or "~/.kube/config"
        is_text = "\n" in source or source.lstrip().startswith("{")
        paths = [] if is_text else [Path(each).expanduser() for each in source.split(os.pathsep) if each]
        merged: Json = {"clusters": [], "contexts": [], "users": []}
        try:
            texts = [(source, Path())] if is_text else [(p.read_text(), p.parent) for p in paths if p.is_file()]
            for text, folder in texts:
                config = yaml.safe_load(text) or {}
                merged["current-context"] = merged.get("current-context") or config.get("current-context")
                for kind in ("clusters", "contexts", "users"):
                    taken = {each["name"] for each in merged[kind]}
                    merged[kind] += [
                        _entry(each, kind[:-1], folder) for each in config.get(kind) or [] if each["name"] not in taken
                    ]
        except (OSError, yaml.YAMLError, AttributeError, KeyError, TypeError, ValueError) as error:
            # The parser's message would quote the file, credentials included.
            raise Refused(f"The kubeconfig cannot be read ({type(error).__name__}). Check it with kubectl.") from None
        return merged

    def chosen_context(self, config: Json) -> Json:
        name = self.context or config.get("current-context")
        contexts: dict[str, Json] = {each["name"]: each["context"] for each in config["contexts"]}
        if name not in contexts:
            raise Refused(f"The kubeconfig has no context {name!r}. It has: {', '.join(contexts) or 'none'}.")
        return contexts[name] | ({"cluster": self.cluster} if self.cluster else {})


def _entry(entry: Json, part: str, folder: Path) -> Json:
    """An empty setting is no setting, and paths are relative to the kubeconfig's own folder."""
    given = (entry.get(part) or {}) if part == "user" else entry[part]
    settings = {key: value for key, value in given.items() if value not in ("", None)}
    for key in settings.keys() & _CREDENTIAL_FILES:
        settings[key] = str(folder.absolute() / settings[key])
    if "/" in (command := dig(settings, "exec", "command", default="")):
        settings["exec"]["command"] = str(folder.absolute() / command)
    return {"name": entry["name"], part: settings}
