"""Ray's Jobs API and the copy of a driver's log, for a job's runner and for `pulumi-raycluster submit`."""

from __future__ import annotations

import hashlib
import io
import json
import os
import shutil
import threading
import time
import zipfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

from ..http_client import NO_REPLY, dashboard_headers, send

ENDED = ("SUCCEEDED", "FAILED", "STOPPED")

_CHUNK_BYTES = 2**16


class Away(Exception):
    """Ray did not answer, and may later."""


class Refusal(Exception):
    """Ray will never take this."""


def given_token() -> str:
    """A job's own containers are not told Ray's mode."""
    return os.environ.get("RAY_AUTH_TOKEN", "").strip()


class RayJobs:
    def __init__(self, address: str, token: str = "") -> None:
        self.address, self._headers = address, dashboard_headers(token)

    def find(self, submission: str, timeout: float = 5) -> dict[str, Any] | None:
        reply = self._call("GET", f"/api/jobs/{quote(submission, safe='')}", timeout=timeout)
        return dict(json.loads(reply)) if reply else None

    def submit(self, submission: dict[str, Any], timeout: float = 25) -> str:
        """Returns the job's id."""
        if not (reply := self._call("POST", "/api/jobs/", json.dumps(submission), timeout)):
            raise Away("Ray's dashboard answers 404 for its Jobs API.")
        return str(json.loads(reply)["submission_id"])

    def stop(self, submission: str) -> None:
        self._call("POST", f"/api/jobs/{quote(submission, safe='')}/stop")

    def running(self) -> list[dict[str, Any]]:
        return [
            job for job in json.loads(self._call("GET", "/api/jobs/", timeout=2) or "[]") if job["status"] == "RUNNING"
        ]

    def lost_addresses(self, since: float) -> set[str]:
        """Those of the workers that have died since then, and where no other has joined. An idle one was let go."""
        reply = self._call("GET", "/api/v0/nodes?limit=10000&detail=1")
        nodes = json.loads(reply)["data"]["result"]["result"] if reply else []
        dead = [node for node in nodes if (node.get("end_time_ms") or 0) > since * 1000 and not node["is_head_node"]]
        lost = {node["node_ip"] for node in dead if "idle" not in str(node.get("state_message")).lower()}
        return lost - {node["node_ip"] for node in nodes if node["state"] == "ALIVE"}

    def upload(self, folder: Path) -> str:
        """Uploads a mounted folder as a working directory, and returns its URI."""
        # Kubernetes keeps a volume's real files under names that begin with two dots, and links to them.
        archive, root = io.BytesIO(), (folder / "..data").resolve() if (folder / "..data").exists() else folder
        with zipfile.ZipFile(archive, "w") as package:
            for path in sorted(root.rglob("*")):
                if path.is_file():
                    entry = zipfile.ZipInfo(str(path.relative_to(root)))
                    entry.compress_type, entry.external_attr = zipfile.ZIP_DEFLATED, path.stat().st_mode << 16
                    with path.open("rb") as content, package.open(entry, "w") as written:
                        shutil.copyfileobj(content, written)
        return self.upload_zip(archive.getvalue())

    def upload_zip(self, package: bytes, timeout: float = 25) -> str:
        name = f"_ray_pkg_{hashlib.sha256(package).hexdigest()[:16]}.zip"
        self._call("PUT", f"/api/packages/gcs/{name}", package, timeout)
        return f"gcs://{name}"

    def read_log(self, submission: str, node: str, *, follow: bool, timeout: int) -> Iterator[bytes]:
        """Yields a driver's log from its start. Raises Away if it breaks off."""
        query: dict[str, Any] = {"node_id": node, "filename": f"job-driver-{submission}.log", "lines": -1}
        if not follow:
            query["timeout"] = timeout  # Ray cuts off a file that takes longer to send.
        path = f"/api/v0/logs/{'stream' if follow else 'file'}?{urlencode(query)}"
        try:
            with send(self.address, "GET", path, None, self._headers, timeout) as response:
                if response.status != 200:
                    raise Away(f"Ray's dashboard answers {response.status} for the job's log.")
                while chunk := response.read1(_CHUNK_BYTES):
                    yield chunk
        except NO_REPLY as error:
            raise Away(f"Ray's dashboard does not send the job's log: {error}") from None

    def _call(self, method: str, path: str, body: str | bytes | None = None, timeout: float = 5) -> str:
        try:
            with send(self.address, method, path, body, self._headers, timeout) as response:
                text = response.read().decode(errors="replace")
        except NO_REPLY as error:
            raise Away(f"Ray's dashboard at {self.address} does not answer: {error}") from None
        reason = text.strip().rpartition("\n")[2]
        if response.status in (400, 401, 403):
            raise Refusal(f"Ray answers {response.status}: {reason}")
        if response.status not in (200, 404):
            raise Away(f"Ray's dashboard answers {response.status}: {reason}")
        return text if response.status == 200 else ""


class LogCopy:
    """Passes a driver's log to `write` as it grows, each byte once. Ray sends it from its start on each connection."""

    def __init__(self, ray: RayJobs, submission: str, write: Callable[[bytes], None]) -> None:
        self._ray, self._submission, self._write = ray, submission, write
        self._copied = 0
        self._node: str | None = None
        self._write_error: OSError | None = None
        self._writing, self._closed = threading.Lock(), False
        threading.Thread(target=self._stream, daemon=True).start()

    def follow(self, job: dict[str, Any]) -> None:
        """Takes the driver's node from the job's details. Raises the error of a write that has failed meanwhile."""
        self._node = job.get("driver_node_id")
        if self._write_error:
            raise self._write_error

    def read_rest(self, timeout: int = 30) -> None:
        """Copies the log to its end, which the stream never signals. Raises Away if it cannot."""
        self._copy(follow=False, timeout=timeout)

    def close(self) -> None:
        with self._writing:
            self._closed = True

    def _stream(self) -> None:
        try:
            while not self._closed:
                with suppress(Away):
                    self._copy(follow=True, timeout=3600)
                time.sleep(0.5)
        except OSError as error:
            self._write_error = error

    def _copy(self, *, follow: bool, timeout: int) -> None:
        if not self._node:
            return
        position = 0
        for chunk in self._ray.read_log(self._submission, self._node, follow=follow, timeout=timeout):
            with self._writing:
                if self._closed:
                    return
                new = chunk[max(self._copied - position, 0) :]
                self._write(new)
                self._copied += len(new)
            position += len(chunk)
