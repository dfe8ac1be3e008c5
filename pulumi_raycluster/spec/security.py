"""Who may reach a cluster, and how its processes trust each other."""

from typing import Any, Literal

from pydantic import Field

from .fields import DnsName, KubernetesData, Model

#: The first Ray with token authentication.
FIRST_WITH_AUTH = (2, 52)
#: The first whose dashboard agent asks for the token too. That runs on every node, and takes jobs.
FIRST_WITH_GUARDED_AGENT = (2, 54)
#: The key of the token in the Secret for clients. KubeRay uses the same.
CLIENT_TOKEN_KEY = "auth_token"
#: The generated token's key among a component's secrets. No path in a spec gives the same.
TOKEN_KEY = "generated-token"


class NetworkPolicy(Model):
    """Closes ports to all but the cluster's own pods."""

    closes: Literal["internal", "unguarded", "nothing"] = "internal"
    """`internal` closes every port but Serve's. `unguarded` closes ports only if Ray would run code for a client with
    no token, and leaves the metrics, the ports that pods declare, and those that the token guards open.
    `nothing` is the same as setting `network_policy` to False."""
    allow_from: list[KubernetesData] = Field(default_factory=list)
    """NetworkPolicyPeers, in camelCase, that may reach every port, such as job submitters or an ingress controller."""
    metrics_from: list[KubernetesData] = Field(default_factory=list)
    """NetworkPolicyPeers that may reach only the metrics ports, such as Prometheus."""


#: What `network_policy=False` is stored as, since leaving it out means something else.
NO_POLICY = {"closes": "nothing"}


def explicit_off(value: Any) -> Any:
    return dict(NO_POLICY) if value is False else value


class Tls(Model):
    """Mutual TLS between Ray's processes. Each pod gets a certificate for its own address as it starts."""

    ca_secret: DnsName
    """A Secret with the certificate authority's certificate in `tls.crt` and its key in `tls.key`."""
