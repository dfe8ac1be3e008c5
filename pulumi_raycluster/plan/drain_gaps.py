"""What the drain of a generation cannot save, for the preview of the rollout that retires it."""

from ..render.kinds.service import ServiceInstance
from ..render.versions import Feature
from ..spec.kinds.service import Drain

_FIRST_WITH_HAPROXY_PATH = (2, 56)
#: With this variable Serve ignores the path, and so the wrapper. It is gone by Ray 2.61.
_PIP_HAPROXY = "RAY_SERVE_EXPERIMENTAL_PIP_HAPROXY"


def drain_gaps(old: ServiceInstance, drain: Drain) -> list[str]:
    if not drain.deadline_seconds:
        return ["open requests are cut, as the drain is turned off"]
    spec, version, grpc = old.spec, old.cluster.version, old.serve.grpc_port
    if not old.has(Feature.DRAINS_FAST_MODES):
        lost = ["gRPC calls"] if grpc else []
        lost += ["streams and kept-alive connections through HAProxy"] if spec.uses_haproxy else []
        lost += ["open requests in the throughput mode"] if spec.proxy_forced_to_head else []
        return [f"{each} may be cut, as an older release of this package made the old generation" for each in lost]
    if not spec.uses_haproxy:
        return []
    if not version or version < _FIRST_WITH_HAPROXY_PATH:
        hint = "" if version else ", and `ray_version` is not set"
        return [f"connections may be cut at the drain deadline, as HAProxy is drained only from Ray 2.56{hint}"]
    if spec.head_variables.get(_PIP_HAPROXY) == "1" and version < (2, 61):
        return [f"connections may be cut at the drain deadline, as HAProxy is not drained under {_PIP_HAPROXY}"]
    if grpc:
        return ["gRPC clients that keep calling are cut at the drain deadline, as HAProxy cannot tell them to move"]
    return []
