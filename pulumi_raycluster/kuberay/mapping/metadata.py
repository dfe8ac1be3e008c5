"""The labels and annotations of a manifest itself. None that the operator, Ray or a scheduler reads goes unnoticed."""

import re

from ...spec.problems import nearest
from ...spec.scheduling import KUEUE
from ..field import CHANGED, REFUSED
from ..fields import ANNOTATIONS, LABELS
from ..source import Node

PROVISIONING = f"provreq.{KUEUE}"
#: Keys in the name of the operator, of Ray or of a batch scheduler. `take_scheduling` has Kueue's.
_ACTED_ON = re.compile(
    r"([-\w.]+\.)?(ray\.io|volcano\.sh|yunikorn\.apache\.org|kai\.scheduler|scheduling\.(x-)?k8s\.io)/.*"
    r"|sla-waiting-time|priorityClassName"
)


def check_metadata(metadata: Node) -> None:
    for kind, known, others in (("annotation", ANNOTATIONS, LABELS), ("label", LABELS, ANNOTATIONS)):
        for key, value in metadata[f"{kind}s"].items():
            if key in known:
                if known[key].fate == CHANGED and value.text != "false":
                    value.notice(known[key].note)
                elif known[key].fate == REFUSED:
                    value.error(known[key].note)
            elif key.startswith("ray.io/") and (meant := nearest(key, known, cutoff=0.9)):
                value.take().error(f"unknown key; did you mean {meant!r}?")
            elif _ACTED_ON.fullmatch(key) and key in others:
                place = "labels" if others is LABELS else "annotations"
                value.notice(f"has no effect among the {kind}s; move it to the {place}, or remove it")
            elif _ACTED_ON.fullmatch(key):
                value.notice(
                    "reaches no pod or pod group; move it to the pod templates if it works there, or remove it"
                )


def own_annotations(metadata: Node) -> dict[str, Node]:
    """Those that mean nothing to KubeRay."""
    return {key: value for key, value in metadata["annotations"].items() if key not in ANNOTATIONS}
