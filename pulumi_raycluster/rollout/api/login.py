"""Finds the cluster that pulumi-kubernetes deploys to, and logs in to it.

The official client loads the credentials, as it comes closest to client-go. It is slow to import, so only
`connect` does that, and a preview never calls it.
"""

import os
import ssl
import threading
from collections.abc import Generator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import httpx
import yaml

from ...spec.tree import Json, dig
from ..errors import Refused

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
        config = self._load()
        if not config["contexts"]:
            return _POD_NAMESPACE.read_text().strip() if _POD_NAMESPACE.exists() else "default"
        return str(self._context(config).get("namespace") or "default")

    def connect(self) -> httpx.Client:
        """Components that share a login share a client, and so one run of an exec plugin."""
        with _connecting:
            return _connect(self)

    def _load(self) -> Json:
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

    def _context(self, config: Json) -> Json:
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


@cache
def _connect(login: Login) -> httpx.Client:
    settings, tls = _credentials(login)
    limits = httpx.Limits(max_connections=None, max_keepalive_connections=32)
    auth = _Bearer(login, settings)
    return httpx.Client(base_url=settings.host, verify=tls, auth=auth, proxy=settings.proxy, timeout=15, limits=limits)


def _credentials(login: Login) -> tuple[Any, ssl.SSLContext]:
    from kubernetes import config as loader
    from kubernetes.client import Configuration

    config, settings = login._load(), Configuration()
    if login.kubeconfig and not config["contexts"]:
        # The setting may be mangled text rather than a path, so it is not shown.
        raise Refused("The kubeconfig that was given is missing or has no context. Check it with kubectl.")
    try:
        if not config["contexts"] and not login.context and "KUBERNETES_SERVICE_HOST" in os.environ:
            loader.load_incluster_config(client_configuration=settings)
        else:
            context = login._context(config)
            config |= {"contexts": [{"name": "chosen", "context": context}], "current-context": "chosen"}
            loader.load_kube_config_from_dict(config, client_configuration=settings, persist_config=False)
            # Older versions of the loader do not read this setting.
            server = next((each["cluster"] for each in config["clusters"] if each["name"] == context["cluster"]), None)
            settings.proxy = dig(server, "proxy-url", default=settings.proxy)
            user = next((each["user"] for each in config["users"] if each["name"] == context.get("user")), None)
            # The loader only logs the failure of an exec plugin, and carries on with no credentials.
            if (command := dig(user, "exec", "command")) and not (settings.api_key or settings.cert_file):
                raise Refused(f"The kubeconfig's login command, {command}, gave no credentials. Run it to see why.")
        tls = ssl.create_default_context(cafile=settings.ssl_ca_cert)
        # Python 3.13 refuses certificates that client-go accepts, such as those of older EKS clusters.
        tls.verify_flags &= ~ssl.VERIFY_X509_STRICT
        if not settings.verify_ssl:
            tls.check_hostname, tls.verify_mode = False, ssl.CERT_NONE
        if settings.cert_file:
            tls.load_cert_chain(settings.cert_file, settings.key_file)
    except (loader.ConfigException, OSError, ValueError) as error:
        raise Refused(f"Cannot log in to Kubernetes: {error}") from None
    return settings, tls


class _Bearer(httpx.Auth):
    def __init__(self, login: Login, settings: Any) -> None:
        self._login, self._settings = login, settings
        self._renewing = threading.Lock()

    def auth_flow(self, request: httpx.Request) -> Generator[httpx.Request, httpx.Response, None]:
        # Reading the settings renews a token that is about to expire.
        with self._renewing:
            if self._settings.refresh_api_key_hook:
                self._settings.refresh_api_key_hook(self._settings)
            token = self._settings.api_key.get("BearerToken") or self._settings.api_key.get("authorization")
        if token:
            token = token.strip()
            # The HTTP library would refuse it too, but quotes it.
            if not (token.isascii() and token.isprintable()):
                raise Refused("The Kubernetes token holds a line break or another character that no token has.")
            request.headers["Authorization"] = token
        if self._settings.tls_server_name:
            request.extensions["sni_hostname"] = self._settings.tls_server_name
        used = self._settings
        if (yield request).status_code == 401:
            # A login command need not say when its token ends. The caller tries again.
            with self._renewing:
                if self._settings is used and (renewed := _credentials(self._login)[0]).host == used.host:
                    self._settings = renewed
