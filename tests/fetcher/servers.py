"""As much of S3 and of Google Cloud Storage as it takes to list and read, and a server that a test scripts."""

import json
import re
import threading
import zlib
from collections import Counter
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, quote, unquote, urlsplit

_PAGE = 2


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        status, headers, body = self.server.answer(self)
        self.send_response(status)
        for name, value in ({"Content-Length": len(body)} | headers).items():
            if value is not None:
                self.send_header(name, str(value))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    do_HEAD = do_GET


@contextmanager
def serving(answer):
    """Gives its URL. `answer` makes a status, headers and a body of each request."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.answer = answer
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


class Bucket:
    """It is named `weights`."""

    def __init__(self):
        self.objects, self.sent, self.logins = {}, Counter(), set()
        #: The objects whose next reply ends halfway, and those that change once they have been listed.
        self.cuts, self.changes = set(), {}

    def put(self, files, prefix="chat/"):
        self.objects |= {prefix + name: content for name, content in files.items()}

    def s3(self, request):
        path, query = self._asked(request)
        bucket, _, key = path.lstrip("/").partition("/")
        if bucket != "weights":
            return 404, {}, b"<Error><Code>NoSuchBucket</Code><Message>The bucket does not exist</Message></Error>"
        if key:
            if request.headers["If-Match"] not in (None, f'"{self._version(key)}"'):
                return 412, {}, b"<Error><Code>PreconditionFailed</Code><Message>No</Message></Error>"
            return self._content(request, key)
        page, more = self._page(query["prefix"], query.get("continuation-token"))
        entry = '<Contents><Key>{}</Key><Size>{}</Size><ETag>"{}"</ETag></Contents>'
        body = "".join(entry.format(quote(key), size, version) for key, size, version in page)
        body += f"<IsTruncated>true</IsTruncated><NextContinuationToken>{more}</NextContinuationToken>" if more else ""
        return 200, {}, f"<ListBucketResult><EncodingType>url</EncodingType>{body}</ListBucketResult>".encode()

    def gs(self, request):
        path, query = self._asked(request)
        found = re.fullmatch(r"(?:/download)?/storage/v1/b/weights/o(?:/(.+))?", path)
        if not found or (found[1] and query.get("generation") not in (None, self._version(found[1]))):
            return 404, {}, json.dumps({"error": {"code": 404, "message": "It does not exist."}}).encode()
        if found[1]:
            return self._content(request, found[1])
        page, more = self._page(query["prefix"], query.get("pageToken"))
        items = [{"name": key, "size": str(size), "generation": version} for key, size, version in page]
        return 200, {}, json.dumps({"items": items} | ({"nextPageToken": str(more)} if more else {})).encode()

    def _asked(self, request):
        self.logins.add(request.headers["Authorization"])
        url = urlsplit(request.path)
        return unquote(url.path), dict(parse_qsl(url.query))

    def _version(self, key):
        return str(zlib.crc32(self.objects[key]) + 1)

    def _page(self, prefix, token):
        keys, start = sorted(key for key in self.objects if key.startswith(prefix)), int(token or 0)
        page = [(key, len(self.objects[key]), self._version(key)) for key in keys[start : start + _PAGE]]
        if start + _PAGE < len(keys):
            return page, start + _PAGE
        self.put(self.changes)
        return page, None

    def _content(self, request, key):
        content, name = self.objects[key], key.rpartition("/")[2]
        first, last = re.fullmatch(r"bytes=(\d+)-(\d*)", request.headers["Range"]).groups()
        if int(first) >= len(content):
            return 416, {}, b""
        body = content[int(first) : int(last or len(content)) + 1]
        span = f"bytes {first}-{int(first) + len(body) - 1}/{len(content)}"
        headers = {"Content-Length": len(body), "Content-Range": span}
        if name in self.cuts:
            self.cuts.remove(name)
            body = body[: len(body) // 2]
        self.sent[name] += len(body)
        return 206, headers, body
