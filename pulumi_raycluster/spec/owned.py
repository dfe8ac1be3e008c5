"""Labels, variables and container names that the package sets, and that a spec therefore cannot."""

START_COMMAND_VARIABLE = "KUBERAY_GEN_RAY_START_CMD"
PREFIX = "pulumi-raycluster/"
CLUSTER_LABEL = "ray.io/cluster"
GROUP_LABEL = "ray.io/group"
NODE_TYPE_LABEL = "ray.io/node-type"
SERVE_LABEL = "ray.io/serve"
REPLICA_INDEX_LABEL = "ray.io/worker-group-replica-index"
REPLICA_NAME_LABEL = "ray.io/worker-group-replica-name"
HOST_INDEX_LABEL = "ray.io/replica-host-index"
_LABELS = (
    CLUSTER_LABEL,
    GROUP_LABEL,
    NODE_TYPE_LABEL,
    SERVE_LABEL,
    REPLICA_INDEX_LABEL,
    REPLICA_NAME_LABEL,
    HOST_INDEX_LABEL,
)

AGENT_CONTAINER = "agent"
AUTOSCALER_CONTAINER = "autoscaler"
IDLE_CONTAINER = "idle-watch"
GUARD_CONTAINER = "guard"
RUNNER_CONTAINER = "runner"
FETCHER_CONTAINER = "fetcher"
WAIT_CONTAINER = "wait-gcs-ready"
CERTIFICATE_CONTAINER = "certificate"
UNPACK_CONTAINER = "raycluster-unpack"

_VARIABLES = (
    "FQ_RAY_IP",
    "RAY_CLOUD_INSTANCE_ID",
    "RAY_CLUSTER_NAME",
    "RAY_CLUSTER_NAMESPACE",
    "RAY_IP",
    "RAY_NODE_TYPE_NAME",
    START_COMMAND_VARIABLE,
)
FAULT_TOLERANCE_VARIABLES = ("RAY_REDIS_ADDRESS", "RAY_external_storage_namespace", "REDIS_PASSWORD", "REDIS_USERNAME")
AUTH_VARIABLES = ("RAY_AUTH_MODE", "RAY_AUTH_TOKEN", "RAY_AUTH_TOKEN_PATH")
TLS_VARIABLES = ("RAY_USE_TLS", "RAY_TLS_CA_CERT", "RAY_TLS_SERVER_CERT", "RAY_TLS_SERVER_KEY")


def is_owned_label(key: str) -> bool:
    return key in _LABELS or key.startswith(PREFIX)


def is_owned_variable(name: str) -> bool:
    return name in _VARIABLES or name.startswith("RAYCLUSTER_")


def object_name_part(group_name: str) -> str:
    """A group's name as it appears in the names of Kubernetes objects."""
    return group_name.lower().replace("_", "-").replace(".", "-")
