"""The names and addresses that a component gives to the rest of a program."""

from ..spec.endpoints import Ingress
from ..spec.fields import SecretKey
from ..spec.groups import HEAD_GROUP
from ..spec.security import CLIENT_TOKEN_KEY
from ..spec.tree import Json
from .instance import Instance
from .pod import head_account
from .services import client_port, client_ports

_DNS_ANNOTATION = "external-dns.alpha.kubernetes.io/hostname"


def identity(instance: Instance) -> Json:
    """Returns where the head's token is, and whom the head runs as. All are empty where there is no head."""
    cluster, secret, key, account = instance.cluster, "", "", ""
    if HEAD_GROUP in instance.groups:
        account = head_account(instance)
        if not cluster.lacks_auth:
            secret, key = instance.stable("auth"), CLIENT_TOKEN_KEY
            if isinstance(cluster.auth_token, SecretKey):
                secret, key = cluster.auth_token.secret, cluster.auth_token.key
    return {"auth_secret_name": secret, "auth_secret_key": key, "service_account_name": account}


def ways_in(instance: Instance) -> Json:
    found = {"ports": client_ports(instance), "external_dashboard_url": _ingress_url(instance.spec.dashboard_ingress)}
    if instance.serve:
        found["external_url"] = (
            _gateway_url(instance) or _ingress_url(instance.serve_ingress) or _balancer_url(instance)
        )
    return found


def _gateway_url(instance: Instance) -> str:
    gateway = instance.gateway
    if not gateway:
        return ""
    return _url(gateway.scheme, gateway.host, "" if gateway.path_type == "RegularExpression" else gateway.path)


def _ingress_url(ingress: Ingress | None) -> str:
    if not ingress:
        return ""
    is_pattern = any(sign in ingress.path for sign in "()*|^$")
    return _url("https" if ingress.tls_secret else "http", ingress.host, "" if is_pattern else ingress.path)


def _balancer_url(instance: Instance) -> str:
    options = instance.spec.serve_service
    if not options or not instance.serve or options.type != "LoadBalancer":
        return ""
    named = options.annotations.get(_DNS_ANNOTATION, "").partition(",")[0].strip().rstrip(".")
    address = str(options.spec.get("loadBalancerIP") or "")
    host = named or (f"[{address}]" if ":" in address else address)
    return _url(instance.serve.scheme, host and f"{host}:{client_port(instance, 'serve', 'serve')[1]['port']}", "")


def _url(scheme: str, host: str | None, path: str) -> str:
    """An address that a controller assigns is not known to a preview, so only a declared one counts."""
    return f"{scheme}://{host}{path.rstrip('/')}" if host and "*" not in host else ""
