"""The labels and annotations of a RayCluster or a RayService itself."""

from ...spec.problems import nearest
from ..fields import ANNOTATIONS, CHANGED, LABELS, Field
from ..source import Node


def check_metadata(metadata: Node) -> None:
    _check(metadata["annotations"], ANNOTATIONS)
    _check(metadata["labels"], LABELS)


def own_annotations(metadata: Node) -> dict[str, Node]:
    """Those that mean nothing to KubeRay."""
    return {key: each for key, each in metadata["annotations"].items() if key not in ANNOTATIONS}


def report_homeless(metadata: Node, *, has_ingress: bool) -> None:
    """They reached no pod. On our objects, a label such as Argo CD's would make another tool claim them."""
    if labels := [key for key, _ in metadata["labels"].items() if key not in LABELS]:
        advice = "the argument `labels` would put them on every object and pod"
        metadata["labels"].notice(f"no custom resource is left to carry {', '.join(labels)}; {advice}")
    if (annotations := own_annotations(metadata)) and not has_ingress:
        metadata["annotations"].notice(f"no custom resource is left to carry {', '.join(annotations)}")


def _check(holder: Node, known: dict[str, Field]) -> None:
    for key, each in holder.items():
        if key in known:
            if known[key].fate == CHANGED and each.text != "false":
                each.notice(known[key].note)
        elif key.startswith("ray.io/") and (meant := nearest(key, known, cutoff=0.9)):
            each.take().error(f"unknown key; did you mean {meant!r}?")
