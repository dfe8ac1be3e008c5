"""Ray's Jobs API, and the copy of a driver's log."""

from __future__ import annotations

import hashlib
import io
import json
import os
import shutil
import sys
import threading
import time
import zipfile
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from ..blanking import BlankedStream, blank_out
from ..http_client import NO_REPLY, send

ENDED = ("SUCCEEDED", "FAILED", "STOPPED")

_CHUNK_BYTES = 2**16
_KEPT_LINES, _KEPT_CHARACTERS = 200, 20_000


class Away(Exception):
    """Ray did not answer, and may later."""


class Refusal(Exception):
    """Ray will never take this."""


class RayJobs:
    def __init__(self, address: str) -> None:
        self.address = address
        self.headers = {"Content-Type": "application/json", "User-Agent": "pulumi-raycluster"}
        # With authentication off, Ray refuses any request that carries a token.
        if token := os.environ.get("RAY_AUTH_TOKEN", "").strip():
            self.headers["Authorization"] = f"Bearer {token}"

    def find(self, submission: str, timeout: float = 5) -> dict[str, Any] | None:
        found: dict[str, Any] | None = json.loads(
            self._call("GET", f"/api/jobs/{submission}", timeout=timeout) or "null"
        )
        return found

    def submit(self, submission: dict[str, Any]) -> None:
        self._call("POST", "/api/jobs/", json.dumps(submission), timeout=25)

    def stop(self, submission: str) -> None:
        self._call("POST", f"/api/jobs/{submission}/stop")

    def upload(self, folder: Path) -> str:
        """Kubernetes keeps a ConfigMap's real files under names that begin with two dots, and links to them."""
        archive, root = io.BytesIO(), (folder / "..data").resolve() if (folder / "..data").exists() else folder
        with zipfile.ZipFile(archive, "w") as package:
            for path in sorted(root.rglob("*")):
                if path.is_file():
                    entry = zipfile.ZipInfo(str(path.relative_to(root)))
                    entry.compress_type, entry.external_attr = zipfile.ZIP_DEFLATED, path.stat().st_mode << 16
                    with path.open("rb") as content, package.open(entry, "w") as written:
                        shutil.copyfileobj(content, written)
        name = f"_ray_pkg_{hashlib.sha256(archive.getvalue()).hexdigest()[:16]}.zip"
        self._call("PUT", f"/api/packages/gcs/{name}", archive.getvalue(), timeout=25)
        return f"gcs://{name}"

    def _call(self, method: str, path: str, body: str | bytes | None = None, timeout: float = 5) -> str:
        try:
            with send(self.address, method, path, body, self.headers, timeout) as response:
                text = response.read().decode(errors="replace")
        except NO_REPLY as error:
            raise Away(f"Ray's dashboard at {self.address} does not answer: {error}") from None
        reason = text.strip().rpartition("\n")[2]
        if response.status in (400, 401, 403):
            raise Refusal(f"Ray answers {response.status}: {reason}")
        if response.status not in (200, 404):
            raise Away(f"Ray's dashboard answers {response.status}: {reason}")
        return text if response.status == 200 else ""


class Log:
    """The runner's output, which outlives the cluster."""

    def __init__(self, secrets: list[str]) -> None:
        self._secrets, self._driver = secrets, BlankedStream(secrets)
        self._end = ""

    def write(self, line: str) -> None:
        """A line of the runner's own, or of Ray's."""
        self.end_driver()
        self._print(blank_out(line, self._secrets) + "\n")

    def copy(self, output: bytes) -> None:
        """A piece of the driver's output, which may end in the middle of a line, a character or a secret."""
        self._print(self._driver.feed(output))

    def end_driver(self) -> None:
        self._print(self._driver.feed(b"", last=True))
        if self._end and not self._end.endswith("\n"):
            self._print("\n")

    def end(self) -> str:
        return "\n".join(self._end.removesuffix("\n").split("\n")[-_KEPT_LINES:])

    def _print(self, text: str) -> None:
        self._end = (self._end + text)[-_KEPT_CHARACTERS:]
        sys.stdout.buffer.write(text.encode())
        sys.stdout.buffer.flush()


class LogCopy:
    """Copies a driver's log as it is written. Ray sends it from its start on each connection."""

    def __init__(self, ray: RayJobs, submission: str, log: Log) -> None:
        self._ray, self._submission, self._log = ray, submission, log
        self._copied = 0
        #: The driver's, once Ray has placed it.
        self.node: str | None = None
        self._writing, self._finished = threading.Lock(), False
        threading.Thread(target=self._follow, daemon=True).start()

    def finish(self, *, read_rest: bool) -> None:
        incomplete = read_rest and self.node and not self._copy("file", timeout=20)
        with self._writing:
            self._finished = True
            self._log.end_driver()
            if incomplete:
                self._log.write("The end of the driver's log could not be read.")

    def _follow(self) -> None:
        while not self._finished:
            if self.node:
                self._copy("stream", timeout=3600)
            time.sleep(0.5)

    def _copy(self, how: str, timeout: float) -> bool:
        """Returns whether it has reached the end."""
        query = urlencode({"node_id": self.node, "filename": f"job-driver-{self._submission}.log", "lines": -1})
        path, position = f"/api/v0/logs/{how}?{query}", 0
        with suppress(*NO_REPLY), send(self._ray.address, "GET", path, None, self._ray.headers, timeout) as response:
            while response.status == 200 and not self._finished and (chunk := response.read1(_CHUNK_BYTES)):
                self._take(chunk, position)
                position += len(chunk)
            return response.status == 200
        return False

    def _take(self, chunk: bytes, position: int) -> None:
        with self._writing:
            new = b"" if self._finished else chunk[max(self._copied - position, 0) :]
            self._copied += len(new)
            self._log.copy(new)
