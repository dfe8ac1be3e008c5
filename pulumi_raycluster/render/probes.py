"""The probes of the Ray container. They need no tool but Python."""

from ..spec.groups import Group, Head
from ..spec.start_params import is_free_port
from ..spec.tree import Json
from .instance import Instance
from .versions import Feature

_RAYLET = "/api/local_raylet_healthz"
_GCS = "/api/gcs_healthz"
_ALL_ANSWER = """\
import sys, urllib.request as r
for url in sys.argv[1:]:
    r.build_opener(r.ProxyHandler({})).open(url, timeout=10)
"""


def _needs_startup_probe(instance: Instance, group: Group) -> bool:
    """A group with its own probes gets none, as a Ray with no dashboard agent could never pass it."""
    has_fixed_port = not is_free_port(group.ray_start_params, "dashboard-agent-listen-port")
    if has_fixed_port and not instance.has(Feature.RESPECTS_OWN_PROBES):
        return True
    return group.uses_dashboard_agent or group.has_own_probe("startupProbe")


def would_cut_a_wait_short(instance: Instance, group: Group) -> bool:
    """Whether a probe of the user's would restart the Ray container while it waits for the head."""
    shielded = instance.cluster.probes and _needs_startup_probe(instance, group)
    own = group.has_own_probe("startupProbe") or (group.has_own_probe("livenessProbe") and not shielded)
    return own and instance.has(Feature.RESPECTS_OWN_PROBES)


def probes(instance: Instance, group: Group) -> dict[str, Json]:
    if not instance.cluster.probes:
        return {}
    raylet: Json = {"port": group.port("dashboard-agent-listen-port"), "path": _RAYLET}
    ready, alive = raylet, dict[str, Json](httpGet=raylet)
    if isinstance(group, Head) and group.has_dashboard:
        gcs = {"port": group.port("dashboard-port"), "path": _GCS}
        urls = [f"http://localhost:{check['port']}{check['path']}" for check in (raylet, gcs)]
        alive = {"exec": {"command": ["python3", "-IS", "-c", _ALL_ANSWER, *urls]}}
        # The kubelet cannot reach a dashboard that listens on the loopback address only.
        ready = raylet if group.hides_dashboard else gcs
    ready = instance.pod_additions(group).readiness or ready
    # A worker starts only once the head is up, which can take hours. `up` has its own time-out.
    startup = {"httpGet": raylet, "periodSeconds": 1, "timeoutSeconds": 5, "failureThreshold": 86400}
    return {
        **({"startupProbe": startup} if _needs_startup_probe(instance, group) else {}),
        "readinessProbe": {"httpGet": ready, "periodSeconds": 1, "timeoutSeconds": 10, "failureThreshold": 3},
        # A dead raylet refuses at once and goes in 30 seconds. A node that is only busy gets two minutes.
        "livenessProbe": {
            **alive,
            "periodSeconds": 5,
            "timeoutSeconds": 20,
            "failureThreshold": 6,
            "terminationGracePeriodSeconds": 5,
        },
    }
