"""The kinds of component."""

from .kinds.cluster import RayClusterSpec
from .kinds.job import RayJobSpec
from .kinds.service import RayServiceSpec
from .marks import Mark, marks_at
from .problems import Path

__all__ = ["MODELS", "RayClusterSpec", "RayJobSpec", "RayServiceSpec", "Spec", "marks_of"]

Spec = RayClusterSpec | RayServiceSpec | RayJobSpec
MODELS: dict[str, type[Spec]] = {model.kind: model for model in (RayClusterSpec, RayServiceSpec, RayJobSpec)}


def marks_of(path: Path) -> frozenset[Mark]:
    """The marks at `path` in whichever kinds have it. A path must mean the same in all of them."""
    return marks_at(Spec, path)
