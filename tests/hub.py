"""A model hub that answers as huggingface.co does, and that counts what it sends. `python -m` serves a folder.

<folder>/<org>/<name>/<commit>/...   the files of each commit
<folder>/<org>/<name>/refs/<branch>  a commit
<folder>/<org>/<name>/token          if it is there, the repository is gated
<folder>/files/...                   plain files, under /files/
<folder>/rate                        if it is there, the bytes a second that each client address gets
<folder>/sent                        a line with the path and the bytes of each reply
"""

import hashlib
import json
import re
import shutil
import sys
import threading
import time
from collections import Counter, defaultdict
from contextlib import contextmanager, suppress
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import quote, unquote

#: A larger file is behind a redirect, and has a SHA-256.
LARGE_BYTES = 2**16
_CHUNK_BYTES = 2**16


class Hub:
    def __init__(self, folder):
        self.folder = Path(folder)
        self.folder.mkdir(exist_ok=True)
        (self.folder / "sent").touch()

    def push(self, repository, files, branch="main", token=None):
        """`files` has bytes or a file's path for each name. Returns the commit."""
        root = self.folder / repository
        (root / "refs").mkdir(parents=True, exist_ok=True)
        commit = hashlib.sha1(f"{repository} {len(list(root.iterdir()))}".encode()).hexdigest()
        for name, content in files.items():
            (path := root / commit / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(content, path) if isinstance(content, Path) else path.write_bytes(content)
        (root / "refs" / branch).write_text(commit)
        if token:
            (root / "token").write_text(token)
        return commit

    def add_file(self, name, content):
        (self.folder / "files").mkdir(exist_ok=True)
        (self.folder / "files" / name).write_bytes(content)

    def throttle(self, bytes_a_second):
        (self.folder / "rate").write_text(str(bytes_a_second or ""))

    def sent(self):
        """The bytes so far, by the file's name."""
        counts = Counter()
        for path, size in map(json.loads, (self.folder / "sent").read_text().splitlines()):
            counts[Path(path).name] += size
        return +counts

    def server(self, host, port):
        server = ThreadingHTTPServer((host, port), _Handler)
        server.folder, server.free_at, server.lock = self.folder, defaultdict(float), threading.Lock()
        return server

    @contextmanager
    def serving(self):
        """Gives its URL."""
        with self.server("127.0.0.1", 0) as server:
            threading.Thread(target=server.serve_forever, args=[0.01]).start()
            try:
                yield f"http://127.0.0.1:{server.server_port}"
            finally:
                server.shutdown()


@cache
def _tag(path, _written):
    content = path.read_bytes()
    if len(content) > LARGE_BYTES:
        return hashlib.sha256(content).hexdigest()
    return hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest()


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        path, folder = self.path.partition("?")[0], self.server.folder
        api = re.fullmatch(r"/api/models/([^/]+/[^/]+)(?:/(revision|tree)/([^/]+))?", path)
        file = re.fullmatch(r"/([^/]+/[^/]+)/resolve/([^/]+)/(.+)", path)
        if path.startswith(("/files/", "/cdn/")):
            return self._send_file(folder / unquote(path).removeprefix("/cdn").lstrip("/"), {})
        if not (api or file) or not (root := folder / (api or file)[1]).is_dir():
            return self._reply(401, {"X-Error-Code": "RepoNotFound"})
        revision = unquote(api[3] or "main" if api else file[2])
        commit = (root / "refs" / revision).read_text() if (root / "refs" / revision).is_file() else revision
        if not (root / commit).is_dir():
            return self._reply(404, {"X-Error-Code": "RevisionNotFound"})
        if api:
            return self._list(api[1], root / commit, as_tree=api[2] == "tree")
        if (root / "token").exists() and self.headers["Authorization"] != f"Bearer {(root / 'token').read_text()}":
            return self._reply(403 if self.headers["Authorization"] else 401, {"X-Error-Code": "GatedRepo"})
        found, headers = root / commit / unquote(file[3]), {"X-Repo-Commit": commit}
        if not found.is_file() or found.stat().st_size <= LARGE_BYTES:
            return self._send_file(found, headers)
        headers |= {
            "X-Linked-Etag": f'"{_tag(found, found.stat().st_mtime_ns)}"',
            "X-Linked-Size": found.stat().st_size,
        }
        location = f"http://{self.headers['Host']}/cdn/{quote(str(found.relative_to(folder)))}?Signature=unguessable"
        return self._reply(302, headers | {"Location": location})

    do_HEAD = do_GET

    def _list(self, repository, snapshot, as_tree):
        files = {str(path.relative_to(snapshot)): path for path in sorted(snapshot.rglob("*")) if path.is_file()}
        tree = [
            {"type": "file", "path": name, "size": path.stat().st_size, "oid": _tag(path, path.stat().st_mtime_ns)}
            for name, path in files.items()
        ]
        info = {"id": repository, "sha": snapshot.name, "siblings": [{"rfilename": name} for name in files]}
        self._reply(200, {"Content-Type": "application/json"}, json.dumps(tree if as_tree else info).encode())

    def _reply(self, status, headers, body=b""):
        self.send_response(status)
        for name, value in ({"Content-Length": len(body)} | headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    def _send_file(self, path, headers):
        if not path.is_file():
            return self._reply(404, {"X-Error-Code": "EntryNotFound"})
        size, start = path.stat().st_size, int(re.sub(r"\D", "", self.headers.get("Range", "0").partition("-")[0]))
        headers = headers | {"ETag": f'"{_tag(path, path.stat().st_mtime_ns)}"', "Content-Length": size - start}
        self._reply(
            206 if start else 200, headers | ({"Content-Range": f"bytes {start}-{size - 1}/{size}"} if start else {})
        )
        with path.open("rb") as file, suppress(ConnectionError):
            file.seek(start)
            while self.command == "GET" and (chunk := file.read(_CHUNK_BYTES)):
                self._pace(len(chunk))
                with (self.server.folder / "sent").open("a") as sent:
                    sent.write(json.dumps([str(path), len(chunk)]) + "\n")
                self.wfile.write(chunk)
        return None

    def _pace(self, size):
        server, client, file = self.server, self.client_address[0], self.server.folder / "rate"
        if rate := file.exists() and file.read_text():
            with server.lock:
                until = server.free_at[client] = max(server.free_at[client], time.monotonic() - 0.1) + size / float(
                    rate
                )
            time.sleep(max(0, until - time.monotonic()))


if __name__ == "__main__":
    Hub(sys.argv[1]).server(sys.argv[2], int(sys.argv[3])).serve_forever()
