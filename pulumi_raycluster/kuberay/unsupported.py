"""What cannot be imported, each with its way out."""

from .fields import SECTIONS
from .source import Node


def refuse(holder: Node, section: str, key: str) -> None:
    if holder[key].value:
        holder[key].error(SECTIONS[section][key].note)


def refuse_job(manifest: Node) -> None:
    kind = manifest["kind"]
    kind.error(
        f"a {kind.text} is a run, not something to deploy. Make its rayClusterSpec the spec of a RayCluster, and "
        "submit with `ray job submit --address <dashboard_url> -- <entrypoint>`, from a CronJob if it recurs. "
        f"To import the rest of the file, skip {kind.text!r}."
    )


def refuse_multikueue(spec: Node) -> None:
    if spec["managedBy"].text.startswith("kueue"):
        spec["managedBy"].error("MultiKueue needs the operator. Remove it, and give Pulumi that cluster's provider.")
