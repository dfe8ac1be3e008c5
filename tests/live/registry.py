"""A registry whose repository `slow` has the lab's Ray image under any tag. The node has its layer already."""

import hashlib
import json
import os
import sys
import tarfile
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

OCI = "application/vnd.oci.image"
LAB = os.environ.get("LAB_HOME", "/var/cache/ray-lab")
with tarfile.open(f"{LAB}/images/ray-conda-{sys.argv[1]}.tar") as archive:
    CONFIG, LAYER_BYTES = json.load(archive.extractfile("config.json")), archive.getmember("layer.tar").size
BLOBS = {}


def stored(value):
    content = json.dumps(value).encode()
    BLOBS[digest := f"sha256:{hashlib.sha256(content).hexdigest()}"] = content
    return digest


def manifest(tag):
    digest = stored(CONFIG | {"author": tag})
    config = {"mediaType": f"{OCI}.config.v1+json", "digest": digest, "size": len(BLOBS[digest])}
    layer = {"mediaType": f"{OCI}.layer.v1.tar", "digest": CONFIG["rootfs"]["diff_ids"][0], "size": LAYER_BYTES}
    return stored({"schemaVersion": 2, "mediaType": f"{OCI}.manifest.v1+json", "config": config, "layers": [layer]})


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        path = self.path.partition("?")[0]
        digest = path.rpartition("/")[2]
        if path.startswith("/v2/slow/manifests/") and digest not in BLOBS:
            digest = manifest(digest)
        if digest not in BLOBS:
            return self.send_error(404)
        if "/blobs/" in path and self.command == "GET":
            time.sleep(float(sys.argv[2]))
        self.send_response(200)
        self.send_header("Content-Type", f"{OCI}.manifest.v1+json")
        self.send_header("Content-Length", str(len(BLOBS[digest])))
        self.send_header("Docker-Content-Digest", digest)
        self.end_headers()
        with suppress(ConnectionError):
            self.wfile.write(BLOBS[digest] if self.command == "GET" else b"")
        return None

    do_HEAD = do_GET


ThreadingHTTPServer(("127.0.0.1", 5001), Handler).serve_forever()
