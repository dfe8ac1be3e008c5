"""The preStop hook of a job's pod: a driver that runs here gets SIGTERM and its time, while Ray still works."""

from __future__ import annotations

import os
import socket
import sys
import time
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from .ray_jobs import Away, RayJobs, Refusal, given_token

#: For the runner to read the end of the log.
_LINGER_SECONDS = 3
_SILENCE_SECONDS = 15


def is_here(job: dict[str, Any]) -> bool:
    own = {address[0] for *_, address in socket.getaddrinfo(socket.gethostname(), None)}
    return urlsplit(job.get("driver_agent_http_address") or "").hostname in own


def main() -> None:
    """Takes the dashboard's address, whether this is the head, with which every driver ends, and the user's hook."""
    ray, is_head = RayJobs(sys.argv[1], given_token()), sys.argv[2] == "head"
    stopped, heard_at = False, time.monotonic()
    # The kubelet ends this with the grace period.
    while time.monotonic() - heard_at < _SILENCE_SECONDS:
        with suppress(Away, Refusal):
            jobs = [job for job in ray.running() if job["submission_id"] and (is_head or is_here(job))]
            if not jobs:
                break
            for job in jobs:
                ray.stop(job["submission_id"])
            stopped, heard_at = True, time.monotonic()
        time.sleep(0.5)
    time.sleep(_LINGER_SECONDS if stopped else 0)
    if own_hook := sys.argv[3:]:
        os.execvp(own_hook[0], own_hook)
