"""The init container that gives a pod its certificate. It alone sees the certificate authority's key."""

from ..agent.protocol import CERTIFICATES_PATH
from ..spec.groups import Group, Head
from ..spec.owned import CERTIFICATE_CONTAINER
from ..spec.security import Tls
from ..spec.tree import Json
from .environment import field_variable
from .files import AGENT_MOUNT, AGENT_PATH
from .instance import Instance
from .sidecars import helper_container

CERTIFICATES_MOUNT = {"name": "raycluster-tls", "mountPath": CERTIFICATES_PATH, "readOnly": True}
CA_MOUNT = {"name": "raycluster-ca", "mountPath": "/etc/pulumi-raycluster/ca", "readOnly": True}


def tls_volumes(tls: Tls) -> list[Json]:
    items = [{"key": key, "path": key} for key in ("tls.crt", "tls.key")]
    return [
        {"name": CERTIFICATES_MOUNT["name"], "emptyDir": {"medium": "Memory"}},
        {"name": CA_MOUNT["name"], "secret": {"secretName": tls.ca_secret, "items": items}},
    ]


def certificate_container(instance: Instance, group: Group, ray: Json) -> Json:
    services = [instance.own("head-svc"), instance.stable("head-svc")]
    # Renaming `head_service` must restart nothing, so that name is not among these.
    hosts = [form for name in dict.fromkeys(services) for form in (name, instance.host(name))]
    names = ["$(POD_IP)", "127.0.0.1", "::1", "localhost", *(hosts if isinstance(group, Head) else [])]
    script = f"{AGENT_PATH}/certificate.py"
    return {
        **helper_container(CERTIFICATE_CONTAINER, ray),
        "command": ["python3", "-IS", script, CA_MOUNT["mountPath"], CERTIFICATES_PATH, *names],
        "env": [field_variable("POD_IP", "status.podIP")],
        "volumeMounts": [AGENT_MOUNT, CA_MOUNT, {**CERTIFICATES_MOUNT, "readOnly": False}],
        "terminationMessagePolicy": "FallbackToLogsOnError",
    }
