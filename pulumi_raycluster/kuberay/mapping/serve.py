"""What a RayService has beside its cluster: the Serve config, and how upgrades go."""

import re
from dataclasses import replace
from typing import Any

from ...spec.documents import DocumentError, load_documents
from ..source import NULL, Node, located

_SECONDS = {"h": 3600, "m": 60, "s": 1, "ms": 0.001}
_DURATION_PART = r"(\d{1,9}(?:\.\d{1,9})?)(h|ms|m|s)"


def serve_config(text: Node) -> Node:
    """The YAML inside the YAML, with the file's own lines where it is written as a block."""
    if not isinstance(text.value, str):
        return text
    try:
        documents = load_documents(text.value)
    except DocumentError as error:
        line = text.block_offset + error.line if text.block_offset and error.line else text.line
        replace(text, line=line).error(f"is not valid YAML: {error.problem}")
        return text.becomes(None)
    if len(documents) != 1 or not isinstance(documents[0].data, dict):
        text.error("must hold one Serve config, with a list of `applications`")
        return text.becomes(None)
    return located(*documents[0], text.becomes(None), offset=text.block_offset, null=NULL)


def upgrades(spec: Node, annotations: Node) -> dict[str, Any]:
    strategy, delay = spec["upgradeStrategy"]["type"], spec["rayClusterDeletionDelaySeconds"]
    if strategy.value == "NewClusterWithIncrementalUpgrade":
        strategy.notice("becomes blue/green: all traffic moves at once, and both generations need room until then")
    # KubeRay still applies Serve edits when it replaces no cluster.
    in_place = {"strategy": strategy.becomes("none"), "update_serve_in_place": True} if strategy.value == "None" else {}
    return {
        **in_place,
        "drain": delay.becomes({"deadline_seconds": delay}).unless({}),
        "timeout_seconds": _seconds(annotations["ray.io/initializing-timeout"]),
    }


def _seconds(duration: Node) -> Node:
    text = duration.text + "s" if duration.text.isdecimal() else duration.text
    if duration.given and not re.fullmatch(f"({_DURATION_PART}){{1,4}}", text):
        duration.take().error("is not a duration such as '30m' or '1h30m', or a number of seconds")
    seconds = sum(float(amount) * _SECONDS[unit] for amount, unit in re.findall(_DURATION_PART, text))
    return duration.becomes(round(seconds) if duration.given else None)
