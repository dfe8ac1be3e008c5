"""The generation that stays in the stack after a switch, so that a revert finds its objects."""

import json
from dataclasses import replace
from typing import TypedDict

from ..render.instance import Instance
from ..spec.placeholders import secret_key
from ..spec.tree import Json, leaves
from .record import read_spec


class Standby(TypedDict):
    generation: int
    #: Its stored spec.
    spec: str
    #: How long it was to be kept warm.
    seconds: float


def load_standby(stored: str | None) -> Standby | None:
    standby: Standby | None = json.loads(stored or "null")
    return standby


def standby_instance(wanted: Instance, record: Json, standby: Standby, *, serves: bool = False) -> Instance:
    """With no pods unless it `serves`, and with only those values of its secrets that the wanted generation has too."""
    data, number = json.loads(standby["spec"]), standby["generation"]
    shared = {leaf for _, leaf in leaves(wanted.spec.model_dump()) if secret_key(leaf)} if serves else set()
    secrets = {key: "" for _, leaf in leaves(data) if (key := secret_key(leaf)) and leaf not in shared}
    versions = {entry["generation"]: entry["render_version"] for entry in json.loads(record["generations"])}
    return replace(
        wanted,
        spec=read_spec(wanted.spec.kind, {**data, "suspend": not serves}).spec,
        generation=number,
        render_version=versions[number],
        secrets={**wanted.secrets, **secrets},
    )
