"""Mutual TLS. As under the operator, cert-manager makes the authority."""

from ...spec.tree import Json
from ..objects import Object
from ..source import Node

AUTHORITY_KINDS = ("Issuer", "Certificate")


def take_tls(cluster: Node, name: str) -> tuple[Node, list[Object]]:
    """The argument `tls`, and the objects that fill its Secret."""
    enabled = cluster["tlsOptions"]["enabled"]
    if not enabled.value:
        return enabled.becomes(None), []
    secret, issuer = f"{name}-ca", f"{name}-self-signed"
    enabled.notice(f"cert-manager makes a new authority, in the Secret {secret}; clients need certificates from that")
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
