"""Token authentication and mutual TLS. As under the operator, cert-manager makes the authority."""

from ...spec.security import CLIENT_TOKEN_KEY
from ...spec.tree import Json
from ..objects import Object
from ..source import NULL, Node, Sensitive
from .container import secret_reference, unset_variables
from .template import groups_of, ray_container

AUTHORITY_KINDS = ("Issuer", "Certificate")
_TOKEN_MOUNT = {"name": "ray-token", "mountPath": "/var/run/secrets/ray.io/serviceaccount", "readOnly": True}
_KUBERNETES_AUTH = {"RAY_AUTH_MODE": "token", "RAY_ENABLE_K8S_TOKEN_AUTH": "true"}


def take_auth(cluster: Node, name: str, *, alone: bool) -> dict[str, Node]:
    """`alone` says that the cluster belongs to no service or job."""
    options = cluster["authOptions"]
    mode, secret = options["mode"], options["secretName"]
    groups = groups_of(cluster)
    containers = [ray_container(group) for group in groups]
    if (switch := options["enableK8sTokenAuth"]).value:
        if not alone:
            switch.error("is only for a RayCluster, as in KubeRay; remove it to use a Ray token")
        elif mode.value != "token" or secret.value:
            switch.error("needs the mode 'token' and no secretName, as in KubeRay")
        _add_kubernetes_auth(cluster, groups)
        return {"auth": options.becomes(False)}
    if mode.value != "token":
        return {"auth": options.becomes(False)}
    own = containers[0]["env"].named("RAY_AUTH_TOKEN").copy()
    literal = own["value"].text and "$" not in own["value"].text
    token = own.becomes(Sensitive(own["value"].text)) if literal else secret_reference(own)
    for container in containers:
        if (repeated := container["env"].named("RAY_AUTH_MODE"))["value"].value == "token":
            repeated.take()
        if token.given and (repeated := container["env"].named("RAY_AUTH_TOKEN")).plain == own.plain:
            repeated.take()
    if token.given:
        return {"auth_token": token}  # The manifest's own variable won under the operator.
    if not secret.value:
        message = f"a new token is generated; have clients read {CLIENT_TOKEN_KEY} of the Secret {name}-auth"
        mode.notice(f"{message}, or set secretName", settled_by=("auth_token",))
    return {"auth_token": secret.becomes({"secret": secret, "key": CLIENT_TOKEN_KEY} if secret.value else None)}


def _add_kubernetes_auth(cluster: Node, groups: tuple[Node, ...]) -> None:
    """Ray has Kubernetes review each caller's token, and its own processes present their ServiceAccount's."""
    cluster["authOptions"]["enableK8sTokenAuth"].notice(
        "is passed on to Ray, but this package's jobs and commands hold no Kubernetes token for Ray; "
        "remove it to use them"
    )
    holders = [each for group in groups if (each := ray_container(group)).given]
    if cluster["enableInTreeAutoscaling"].value:
        cluster["autoscalerOptions"] = dict(cluster["autoscalerOptions"].items())
        holders.append(cluster["autoscalerOptions"])
    for holder in holders:
        holder.add("env", *unset_variables(holder["env"], _KUBERNETES_AUTH))
        if not holder["volumeMounts"].named("ray-token").given:
            holder.add("volumeMounts", _TOKEN_MOUNT)
    for pod in (each for group in groups if (each := group["template"]["spec"]).given):
        if not pod["volumes"].named("ray-token").given:
            pod.add(
                "volumes", {"name": "ray-token", "projected": {"sources": [{"serviceAccountToken": {"path": "token"}}]}}
            )
        if not pod["automountServiceAccountToken"].given:
            pod["automountServiceAccountToken"] = NULL  # Ray asks for the reviews with it.


def take_tls(cluster: Node, name: str) -> tuple[Node, list[Object]]:
    """The argument `tls`, and the objects that fill its Secret."""
    enabled = cluster["tlsOptions"]["enabled"]
    if not enabled.value:
        return enabled.becomes(None), []
    secret, issuer = f"{name}-ca", f"{name}-self-signed"
    enabled.notice(
        f"cert-manager makes a new authority, in the Secret {secret}; give clients certificates from that",
        settled_by=("tls",),
    )
    authority = {
        "isCA": True,
        "commonName": secret,
        "secretName": secret,
        "duration": "87600h",
        # A renewed authority must still vouch for the pods that are running.
        "privateKey": {"algorithm": "RSA", "size": 4096, "rotationPolicy": "Never"},
        "issuerRef": {"name": issuer},
    }
    listed: list[tuple[str, str, Json]] = [("Issuer", issuer, {"selfSigned": {}}), ("Certificate", secret, authority)]
    objects = [
        Object({"apiVersion": "cert-manager.io/v1", "kind": kind, "metadata": {"name": called}, "spec": spec})
        for kind, called, spec in listed
    ]
    return enabled.becomes({"ca_secret": secret}), objects
