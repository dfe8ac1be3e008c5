"""How a service's pods hand the model hub's token to `ray.serve.llm`, which would log a variable but not a file.

Other code still finds the variable: `agent/worker/preload.py` empties it only in processes that import `ray.llm`.
"""

from ..agent.protocol import HUB_TOKEN_FILE_VARIABLE, HUB_TOKEN_VARIABLES
from ..spec.cluster import Cluster
from ..spec.groups import Group, Head
from ..spec.tree import Json, dig
from .files import AGENT_PACKAGE

_HEADS_TOKEN = "RAYCLUSTER_HEADS_HUB_TOKEN"
_TOKEN = "${HF_TOKEN:-${HUGGING_FACE_HUB_TOKEN:-${" + _HEADS_TOKEN + ":-}}}"

PRELOAD = {"RAY_preload_python_modules": f"{AGENT_PACKAGE}.preload"}
#: Only a shell sees a token that comes from `envFrom`. The file is in memory, and only its owner can read it.
INTO_A_FILE = f"""\
if [ -n "{_TOKEN}" ]; then
  HF_TOKEN_PATH=$(mktemp /dev/shm/hub-token.XXXXXX) && printf %s "{_TOKEN}" >"$HF_TOKEN_PATH" || exit 1
  export HF_TOKEN_PATH {HUB_TOKEN_FILE_VARIABLE}="$HF_TOKEN_PATH"
fi"""


def prelude(cluster: Cluster) -> list[str]:
    """A pod with no start script has no file, and needs the variable that Ray copies."""
    return [] if any(group.runs_entrypoint for _, group in cluster.groups()) else [INTO_A_FILE]


def from_head(cluster: Cluster, group: Group) -> list[Json]:
    """Ray would copy a token that only the head has to the replicas, so the workers' file must have it."""
    head = cluster.head
    given = [{"name": name, "value": value} for name, value in head.env.items()] + dig(
        head.ray_container, "env", default=[]
    )
    tokens = [{**each, "name": _HEADS_TOKEN} for each in given if each["name"] in HUB_TOKEN_VARIABLES]
    return [] if isinstance(group, Head) else tokens[-1:]
