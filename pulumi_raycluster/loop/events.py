"""The Events that `up` and the watchdog leave."""

from __future__ import annotations

from contextlib import suppress

from ..agent.events import Subject, event
from ..errors import RolloutError
from ..kube.client import Api
from ..kube.snapshot import find_workloads, is_head
from ..render.labels import OWNER_LABEL
from .state import Component


def note(api: Api, component: Component, reason: str, message: str, *, warning: bool = False) -> None:
    """On a service's Serve Service, and where there is none on the head's StatefulSet. It never fails a run."""
    with suppress(RolloutError):
        service = api.get("Service", f"{component.name}-serve-svc")
        own = {OWNER_LABEL: component.owner, component.label: component.name}
        for found in [service] if service else list(filter(is_head, find_workloads(api, own)))[-1:]:
            subject = Subject(found["kind"], found["metadata"]["name"], found["metadata"]["uid"])
            api.create(event(api.namespace, subject, reason, message, warning=warning))
