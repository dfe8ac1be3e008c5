"""What `up` tells the fetcher, and what that answers in its pod's termination message."""

from __future__ import annotations

from typing import TypedDict


class Wanted(TypedDict):
    name: str
    folder: str
    source: str
    include: list[str]
    exclude: list[str]
    one_format: bool
    #: The version that an earlier run has resolved.
    pin: str | None


class Order(TypedDict):
    root: str
    #: The claim's uid. Claims in other namespaces or clusters may lead to the same files.
    claim: str
    #: How the folders of this component begin.
    prefix: str
    #: By key.
    models: dict[str, Wanted]
    #: The folders that pods write to, and those that any workload or pod in the namespace mounts.
    writable: list[str]
    in_use: list[str]


class Result(TypedDict, total=False):
    #: By key, or else what went wrong.
    pins: dict[str, str]
    cause: str
    next_step: str
