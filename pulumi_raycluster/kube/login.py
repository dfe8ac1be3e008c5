"""Finds the cluster that pulumi-kubernetes deploys to."""

import json
import os
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import yaml

from ..errors import Refused
from ..spec.tree import Json, dig
from .rest_config import IN_POD, RestConfig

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
        merged = self._merged()
        if merged["contexts"] and (namespace := self._chosen_context(merged).get("namespace")):
            return str(namespace)
        if not self._may_use_pod():
            return "default"
        own = _POD_NAMESPACE.read_text().strip() if _POD_NAMESPACE.exists() else None
        return os.environ.get("POD_NAMESPACE") or own or "default"

    def cluster_entry(self) -> Json | None:
        """What the given kubeconfig says of the chosen cluster."""
        with suppress(Refused):
            merged = self._merged()
            name = self.cluster or self._chosen_context(merged).get("cluster")
            return merged["clusters"].get(str(name)) if self.kubeconfig else None
        return None

    def connect(self) -> "httpx.Client":
        """Components that share a login share a client, and so one run of an exec plugin."""
        with _connecting:
            return _client(self)

    def rest_config(self) -> RestConfig:
        merged = self._merged()
        if self.kubeconfig and not merged["contexts"]:
            # The setting may be mangled text rather than a path, so it is not shown.
            raise Refused(
                "The kubeconfig that was given is missing or has no context. Give the path of one file, or its text."
            )
        if not (merged["contexts"] or self.context or self.cluster) and self._may_use_pod():
            return IN_POD
        context = self._chosen_context(merged)
        cluster_name, user_name = self.cluster or context.get("cluster"), context.get("user")
        if isinstance(cluster_name, dict | list) or isinstance(user_name, dict | list):
            raise Refused("The kubeconfig's context must name one cluster and one user. Check it with kubectl.")
        cluster = merged["clusters"].get(cluster_name, {})
        if "server" not in cluster:
            raise Refused(f"The kubeconfig has no server for cluster {cluster_name!r}.")
        return RestConfig.read(cluster, user_name, merged["users"].get(user_name, {}))

    def _merged(self) -> Json:
        """The clusters, contexts and users by name. As in kubectl, the first file to set something wins."""
        # The `kubernetes` package's merger is too slow to import in a preview, and takes the last current-context.
        merged: Json = {"current-context": None, "clusters": {}, "contexts": {}, "users": {}}
        try:
            for config, folders in self._kubeconfigs():
                merged["current-context"] = merged["current-context"] or config.get("current-context")
                for kind in ("clusters", "contexts", "users"):
                    for name, settings in _by_name(config, kind, folders).items():
                        merged[kind].setdefault(name, settings)
        except (OSError, yaml.YAMLError, AttributeError, KeyError, TypeError, ValueError) as error:
            # The parser's message would quote the file, credentials included.
            raise Refused(f"The kubeconfig cannot be read ({type(error).__name__}). Check it with kubectl.") from None
        return merged

    def _kubeconfigs(self) -> list[tuple[Json, list[Path]]]:
        """Each kubeconfig, with the folders that its relative paths may start at."""
        if not self.kubeconfig:
            listed = os.environ.get("KUBECONFIG") or os.path.expanduser("~/.kube/config")
            paths = map(Path, listed.split(os.pathsep))
            return [(_parse(path.read_text("utf-8")), [path.parent]) for path in paths if path.is_file()]
        # The provider reads the setting as one path if that exists, and otherwise as text.
        if os.path.exists(file := _expand_home(self.kubeconfig)):
            return [(_parse(Path(file).read_text("utf-8")), self._folders(Path(file)))]
        config = _parse(self.kubeconfig)
        return [(config, [Path()])] if isinstance(config, dict) else []

    def _folders(self, file: Path) -> list[Path]:
        """The provider starts relative paths at the working folder. What is not there may be beside the file."""
        return [Path(), file.parent]

    def _chosen_context(self, merged: Json) -> Json:
        name = self.context or merged["current-context"]
        contexts: dict[str, Json] = merged["contexts"]
        if name not in contexts:
            raise Refused(f"The kubeconfig has no context {name!r}. It has: {', '.join(contexts) or 'none'}.")
        return contexts[name]

    def _may_use_pod(self) -> bool:
        has_address = os.environ.get("KUBERNETES_SERVICE_HOST") and os.environ.get("KUBERNETES_SERVICE_PORT")
        return bool(not self.kubeconfig and has_address and _POD_NAMESPACE.with_name("token").is_file())


class KubectlLogin(Login):
    """The settings as kubectl's flags, for which a relative path always starts at the kubeconfig's folder."""

    def _folders(self, file: Path) -> list[Path]:
        return [file.parent]


@cache
def _client(login: Login) -> "httpx.Client":
    from .connection import connect  # It is slow to import, and a preview never needs it.

    return connect(login.rest_config)


def _expand_home(path: str) -> str:
    """The provider asks the system for the home folder, which $HOME may contradict."""
    if not path.startswith("~/"):
        return path
    with suppress(ImportError, KeyError):
        import pwd  # Windows has none.

        return pwd.getpwuid(os.getuid()).pw_dir + path[1:]
    return os.path.expanduser(path)


def _parse(text: str) -> Any:
    # PyYAML refuses JSON that is indented with tabs.
    with suppress(ValueError):
        return json.loads(text)
    return yaml.safe_load(text) or {}


def _by_name(config: Json, kind: str, folders: list[Path]) -> dict[str, Json]:
    """An empty setting is no setting, and paths become absolute."""
    found = {}
    for entry in config.get(kind) or []:
        if entry["name"] in found:
            raise Refused(f"The kubeconfig cannot be read (two {kind} share a name). Rename one.")
        given = (entry.get("user") or {}) if kind == "users" else entry[kind.removesuffix("s")]
        settings = {key: value for key, value in given.items() if value not in ("", None)}
        for key in settings.keys() & _CREDENTIAL_FILES:
            settings[key] = _locate(settings[key], folders)
        if "/" in (command := dig(settings, "exec", "command", default="")):
            settings["exec"]["command"] = _locate(command, folders)
        found[entry["name"]] = settings
    return found


def _locate(path: str, folders: list[Path]) -> str:
    places = [str(folder.absolute() / path) for folder in folders]
    return next(filter(os.path.exists, places), places[0])
