"""Logs in to the API server. The official client loads the credentials, as it comes closest to client-go."""

import os
import ssl
import threading
from collections.abc import Generator
from functools import cache
from typing import Any

import httpx
from kubernetes import config as loader
from kubernetes.client import Configuration

from ...spec.tree import dig
from ..errors import Refused
from .login import Login


@cache
def connect(login: Login) -> httpx.Client:
    settings, tls = _credentials(login)
    limits = httpx.Limits(max_connections=None, max_keepalive_connections=32)
    auth = _Bearer(login, settings)
    return httpx.Client(base_url=settings.host, verify=tls, auth=auth, proxy=settings.proxy, timeout=15, limits=limits)


def _credentials(login: Login) -> tuple[Any, ssl.SSLContext]:
    config, settings = login.load(), Configuration()
    if login.kubeconfig and not config["contexts"]:
        # The setting may be mangled text rather than a path, so it is not shown.
        raise Refused("The kubeconfig that was given is missing or has no context. Check it with kubectl.")
    try:
        if not config["contexts"] and not login.context and "KUBERNETES_SERVICE_HOST" in os.environ:
            loader.load_incluster_config(client_configuration=settings)
        else:
            context = login.chosen_context(config)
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
