"""Keeps a preview from showing a default where the real value is not known yet."""

from ..render.objects import WORKLOAD_KINDS
from ..rollout.plan.edits import part_of
from ..spec.placeholders import UNKNOWN
from ..spec.problems import Path
from ..spec.tree import Json

_SIZES = ("replicas", "min_replicas", "max_replicas")


def hide_guesses(objects: dict[str, Json], guessed: list[Path]) -> dict[str, Json]:
    """Unknown text shows up in the objects by itself. For any other unknown, what it may affect is hidden."""
    hidden: dict[str, set[str]] = {}
    for path in guessed:
        if path[-1] in _SIZES:
            hidden.setdefault(f"{path[-2]}-worker", set()).add("replicas")
        elif path[0] in ("head_service", "serve_service"):
            hidden.setdefault(f"{str(path[0]).partition('_')[0]}-svc", set()).add("type")
        elif path[0] in ("ingress", "dashboard_ingress"):
            hidden.setdefault("serve-ingress" if path[0] == "ingress" else "head-ingress", set()).add("rules")
        elif part_of(path):
            for key, manifest in objects.items():
                if manifest["kind"] in WORKLOAD_KINDS:
                    hidden.setdefault(key, set()).add("template")
                elif manifest["kind"] == "Service" and _may_move_ports(path):
                    hidden.setdefault(key, set()).add("ports")
    return {
        key: {**each, "spec": each["spec"] | dict.fromkeys(hidden[key], UNKNOWN)} if key in hidden else each
        for key, each in objects.items()
    }


def hide_guessed_outputs(outputs: Json, guessed: list[Path]) -> Json:
    hidden = ["worker_counts"] if any(path[-1] in _SIZES for path in guessed) else []
    if any(map(_may_move_ports, guessed)):
        hidden += [key for key in outputs if key.endswith(("url", "_address"))]
    return outputs | dict.fromkeys(hidden, UNKNOWN)


def _may_move_ports(path: Path) -> bool:
    return path[0] == "serve" or "ray_start_params" in path
