"""The lease that lets one head run at a time, where Kubernetes replaces a head that it cannot see stop.

The agent renews it in the status ConfigMap, and writes down until when it holds. The fence in Ray's container stops
Ray at that time. A new head takes the lease once it has seen no renewal for longer.
"""

from __future__ import annotations

import json
import logging
import threading
import time
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ..fence.fence import DEADLINE_FILE, uptime
from ..kubernetes import API_FAILURES, ApiError, Kubernetes
from ..lease import LeaseTimer, compare_and_swap
from ..protocol import HEAD_LEASE_KEY, Settings

_RENEWALS = 6
_RETRY_SECONDS = 0.5
#: For the old head's processes to end.
_MARGIN_SECONDS = 3
#: Several looks of the fence.
_STOP_SECONDS = 0.4


def lease_client(settings: Settings) -> Kubernetes:
    """A busy API server may ask for a pause that is longer than the lease."""
    return Kubernetes(settings.namespace, longest_pause=settings.lease_seconds / _RENEWALS)


class HeadLease:
    def __init__(
        self,
        kubernetes: Kubernetes,
        settings: Settings,
        head_uid: str,
        file: Path = Path(DEADLINE_FILE),
        now: Callable[[], float] = uptime,
    ) -> None:
        self._kubernetes, self._status, self._seconds = kubernetes, settings.status, settings.lease_seconds
        self._head_uid, self._file, self._now = head_uid, file, now
        self._timer = LeaseTimer()
        self._writing = threading.Lock()

    def keep(self) -> None:
        last_error = ""
        while True:
            try:
                with self._writing:
                    held, last_error = self.renew(), ""
            except API_FAILURES as error:
                if str(error) != last_error:
                    logging.warning("cannot renew the head's lease: %s", error)
                held, last_error = False, str(error)
            time.sleep(self._seconds / _RENEWALS if held else _RETRY_SECONDS)

    def renew(self) -> bool:
        """Returns whether this head holds the lease."""
        began = self._now()
        status, lease = self._read()
        since = self._timer.unchanged_since(lease, self._now())
        if lease and not self._is_ours(lease) and began - since < self._seconds + _MARGIN_SECONDS:
            return False
        self._write(status, json.dumps({"head_uid": self._head_uid, "renewal": uuid.uuid4().hex}))
        self._set_deadline(began + self._seconds)
        return True

    def release(self) -> None:
        """Gives the lease up as the pod stops, so that the next head need not wait. No renewal follows."""
        self._writing.acquire()
        self._set_deadline(0)
        time.sleep(_STOP_SECONDS)
        status, lease = self._read()
        if lease and self._is_ours(lease):
            self._write(status, None)

    def _is_ours(self, lease: str) -> bool:
        return bool(json.loads(lease)["head_uid"] == self._head_uid)

    def _read(self) -> tuple[dict[str, Any], str | None]:
        if not (status := self._kubernetes.get("configmaps", self._status)):
            raise ApiError(f"ConfigMap {self._status} is missing")
        return status, (status.get("data") or {}).get(HEAD_LEASE_KEY)

    def _write(self, status: dict[str, Any], lease: str | None) -> None:
        self._kubernetes.patch("configmaps", self._status, compare_and_swap(status, HEAD_LEASE_KEY, lease))

    def _set_deadline(self, deadline: float) -> None:
        draft = self._file.with_suffix(".new")
        draft.write_text(str(deadline), "ascii")
        draft.replace(self._file)
