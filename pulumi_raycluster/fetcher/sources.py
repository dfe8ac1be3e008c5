"""The places that a model can come from. Each lists one version of its files, and reads a file from any offset."""

from __future__ import annotations

import hashlib
import importlib
import json
import os
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from fnmatch import fnmatchcase
from functools import partial
from http import HTTPStatus
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple
from urllib.parse import quote, unquote, urlsplit

import requests

from ..errors import Refused
from .protocol import Wanted

CHUNK_BYTES = 2**20
THREADS = 8
_TIMEOUT_SECONDS = 60
_LONGEST_NAME_BYTES = 255
_OTHER_FORMATS = (
    *("pytorch_model*", "*.h5", "*.msgpack", "*.ot", "*.onnx*", "*.tflite", "*.gguf", "consolidated*.pth"),
    *("coreml/*", "metal/*", "onnx/*", "openvino/*", "original/*"),
)
_CHECK_THE_NAME = "check the name and the revision in `models`, or in the config of `ray.serve.llm`."
_GIVE_A_TOKEN = "set HF_TOKEN in `model_cache.env` to the token of an account that has been given access."
_GIVE_ACCESS = "check the name, and give credentials in `model_cache.env` or through the head's ServiceAccount."
_CHANGED = ("it has changed during the download.", "run `up` again.")
MOVE_THE_PIN = "to take what the source has now, change the model's `pin_token`."


class File(NamedTuple):
    path: str
    size: int
    #: Files with the same key have the same content.
    key: str
    #: What the source calls this version of it.
    tag: str
    #: Whether the key is the content's SHA-256, or its id in Git.
    has_checksum: bool = False


class Source(ABC):
    """It raises Refused for what a retry cannot mend."""

    def __init__(self, wanted: Wanted) -> None:
        self._wanted, self._url = wanted, wanted["source"]

    @abstractmethod
    def resolve(self) -> tuple[str, list[File]]:
        """Returns the version, and its chosen files."""

    @abstractmethod
    def read(self, file: File, offset: int) -> Iterator[bytes]: ...

    def _chosen(self, paths: list[str]) -> list[str]:
        # vLLM looks for weights only at the top.
        wanted, has_safetensors = self._wanted, any(path.endswith(".safetensors") and "/" not in path for path in paths)
        exclude = [*wanted["exclude"], *(_OTHER_FORMATS if wanted["one_format"] and has_safetensors else ())]
        chosen = [path for path in paths if _matches(path, wanted["include"] or ["*"]) and not _matches(path, exclude)]
        if not paths:
            raise Refused("it holds no file.", "check the name. A bucket's source is a folder, and not one object.")
        if not chosen:
            raise Refused(f"the patterns leave none of its files, such as {paths[0]}.", "correct the patterns.")
        folders = {str(folder) for path in chosen for folder in PurePosixPath(path).parents}
        for path in chosen:
            if path in folders or not all(map(_is_a_name, path.split("/"))):
                raise Refused(f"its file {path!r} cannot be kept in a folder.", "leave it out with `exclude`.")
        return sorted(chosen)

    def _tagged(self, listed: dict[str, tuple[int, str]]) -> tuple[str, list[File]]:
        """For a source that has no versions, from the size and the tag of each file."""
        chosen = [(path, *listed[path]) for path in self._chosen(list(listed))]
        files = [File(path, size, _digest([self._url, path, size, tag]), tag) for path, size, tag in chosen]
        return _digest([file.key for file in files])[:16], files


class Hub(Source):
    """It makes the requests that huggingface_hub makes, as most of Ray's images lack that library."""

    def __init__(self, wanted: Wanted) -> None:
        super().__init__(wanted)
        self._repository, _, revision = self._url.removeprefix("hf://").partition("@")
        self._revision = wanted["pin"] or revision or "main"
        self._endpoint = (os.environ.get("HF_ENDPOINT") or "https://huggingface.co").rstrip("/")
        self._headers = {"Authorization": f"Bearer {token}"} if (token := hub_token()) else {}
        if not (token.isascii() and token.isprintable()):  # The library's own error would quote it.
            raise Refused("the token holds a line break, or another character that no token has.", _GIVE_A_TOKEN)

    def resolve(self) -> tuple[str, list[File]]:
        url = f"{self._endpoint}/api/models/{self._repository}/revision/{quote(self._revision, safe='')}"
        info = self._checked(_request("GET", url, self._headers)).json()
        self._revision = info["sha"]
        with ThreadPoolExecutor(THREADS) as pool:
            paths = self._chosen([each["rfilename"] for each in info["siblings"]])
            return self._revision, list(pool.map(self._describe, paths))

    def read(self, file: File, offset: int) -> Iterator[bytes]:
        response = _request("GET", self._file_url(file.path), self._headers, offset=offset)
        return _content(self._checked(response), offset)

    def _describe(self, path: str) -> File:
        """A large file is a redirect to a CDN, and only the hub's own reply has its checksum."""
        last = self._checked(_request("HEAD", self._file_url(path), self._headers))
        headers = next((each for each in last.history if "X-Linked-Etag" in each.headers), last).headers
        tag = headers.get("X-Linked-Etag", headers.get("ETag", "")).removeprefix("W/").strip('"')
        size = int(headers.get("X-Linked-Size") or last.headers["Content-Length"])
        if re.fullmatch("[0-9a-f]{40}|[0-9a-f]{64}", tag):
            return File(path, size, tag, tag, has_checksum=True)
        return File(path, size, _digest([self._file_url(path)]), tag)

    def _file_url(self, path: str) -> str:
        return f"{self._endpoint}/{self._repository}/resolve/{self._revision}/{quote(path)}"

    def _checked(self, response: requests.Response) -> requests.Response:
        code = response.headers.get("X-Error-Code")
        lack = "the token does not open it" if self._headers else "there is no token"
        if code == "GatedRepo":
            raise Refused(f"it is gated, and {lack}.", _GIVE_A_TOKEN)
        if code == "RevisionNotFound":
            step = MOVE_THE_PIN if self._wanted["pin"] else _CHECK_THE_NAME
            raise Refused(f"the repository has no revision {self._revision!r}.", step)
        if code == "EntryNotFound":
            name = unquote(urlsplit(response.url).path.rpartition("/")[2])
            raise Refused(f"the hub lists {name}, and does not have it.", "leave it out with `exclude`.")
        # A firewall may let the hub through, and not its CDN.
        is_hub = not response.history or urlsplit(response.url).netloc == urlsplit(self._endpoint).netloc
        if is_hub and response.status_code in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN, HTTPStatus.NOT_FOUND):
            cause = f"the hub has no such repository, or it is private and {lack} (HTTP {response.status_code})."
            raise Refused(cause, f"{_CHECK_THE_NAME} For a private one, {_GIVE_A_TOKEN}")
        return _succeeded(response)


class WebFile(Source):
    def resolve(self) -> tuple[str, list[File]]:
        response = _request("HEAD", self._url, {})
        if not response.ok or "Content-Length" not in response.headers:  # Not every server answers HEAD.
            response = _succeeded(_request("GET", self._url, {}))
            response.close()
        if "Content-Length" not in response.headers:
            raise Refused("its server does not tell its size, so a cut download would pass.", "put it in a bucket.")
        name = unquote(urlsplit(self._url).path.rpartition("/")[2])
        return self._tagged({name: (int(response.headers["Content-Length"]), _validator(response))})

    def read(self, file: File, offset: int) -> Iterator[bytes]:
        response = _succeeded(_request("GET", self._url, {}, offset=offset))
        if file.tag and _validator(response) not in (file.tag, ""):
            raise Refused(*_CHANGED)
        return _content(response, offset)


class Bucket(Source):
    def __init__(self, wanted: Wanted) -> None:
        super().__init__(wanted)
        self._url = self._url.rstrip("/") + "/"
        self._bucket, _, self._prefix = self._url.partition("://")[2].partition("/")

    def _tagged_objects(self, objects: list[tuple[str, int, str]]) -> tuple[str, list[File]]:
        """A console makes an empty object for each folder."""
        files = {name.removeprefix(self._prefix): (size, tag) for name, size, tag in objects if not name.endswith("/")}
        return self._tagged(files)


class S3(Bucket):
    def resolve(self) -> tuple[str, list[File]]:
        session, botocore = _library("boto3", "boto3").Session(), _library("botocore", "boto3")
        anonymous = {} if session.get_credentials() else {"signature_version": botocore.UNSIGNED}
        self._client = session.client("s3", config=_library("botocore.config", "boto3").Config(**anonymous))
        pages = self._client.get_paginator("list_objects_v2").paginate(Bucket=self._bucket, Prefix=self._prefix)
        listed = self._call(lambda: [each for page in pages for each in page.get("Contents", [])])
        return self._tagged_objects([(each["Key"], each["Size"], each["ETag"]) for each in listed])

    def read(self, file: File, offset: int) -> Iterator[bytes]:
        which = {"Bucket": self._bucket, "Key": self._prefix + file.path, "IfMatch": file.tag}
        body = self._call(partial(self._client.get_object, **which, Range=f"bytes={offset}-"))["Body"]
        yield from body.iter_chunks(CHUNK_BYTES)

    def _call(self, request: Any) -> Any:
        try:
            return request()
        except self._client.exceptions.ClientError as error:
            if (status := error.response["ResponseMetadata"]["HTTPStatusCode"]) == HTTPStatus.PRECONDITION_FAILED:
                raise Refused(*_CHANGED) from None
            if _is_final(status):
                raise Refused(f"{error}", _GIVE_ACCESS) from None
            raise


class Gcs(Bucket):
    #: Each is a request of its own.
    _PART_BYTES = 2**25

    def resolve(self) -> tuple[str, list[File]]:
        storage, auth = (_library(f"google.{name}", "google-cloud-storage") for name in ("cloud.storage", "auth"))
        try:
            self._client = storage.Client(project=None)
        except auth.exceptions.DefaultCredentialsError:
            self._client = storage.Client.create_anonymous_client()
        listed = self._call(lambda: list(self._client.list_blobs(self._bucket, prefix=self._prefix)))
        return self._tagged_objects([(each.name, each.size, str(each.generation)) for each in listed])

    def read(self, file: File, offset: int) -> Iterator[bytes]:
        blob = self._client.bucket(self._bucket).blob(self._prefix + file.path, generation=int(file.tag))
        for start in range(offset, file.size, self._PART_BYTES):
            part = {"start": start, "end": min(start + self._PART_BYTES, file.size) - 1}
            yield self._call(partial(blob.download_as_bytes, **part, raw_download=True, checksum=None), is_listed=True)

    def _call(self, request: Any, *, is_listed: bool = False) -> Any:
        try:
            return request()
        except _library("google.api_core.exceptions", "google-cloud-storage").ClientError as error:
            if is_listed and error.code == HTTPStatus.NOT_FOUND:
                raise Refused(*_CHANGED) from None
            if _is_final(error.code):
                raise Refused(f"{error.message}", _GIVE_ACCESS) from None
            raise


def source_of(wanted: Wanted) -> Source:
    kinds: dict[str, type[Source]] = {"hf": Hub, "s3": S3, "gs": Gcs, "http": WebFile, "https": WebFile}
    return kinds[wanted["source"].partition(":")[0]](wanted)


def hub_token() -> str:
    given, path = (
        os.environ.get("HF_TOKEN") or os.environ.get("HUGGING_FACE_HUB_TOKEN"),
        os.environ.get("HF_TOKEN_PATH"),
    )
    return (given or (Path(path).read_text("utf-8") if path and os.path.isfile(path) else "")).strip()


def _library(module: str, package: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError:
        step = f"install {package} there, or give the download another image in `model_cache.pod_template`."
        raise Refused(f"the head's image lacks {package}.", step) from None


def _request(method: str, url: str, headers: dict[str, str], offset: int = 0) -> requests.Response:
    """The library drops the token when a redirect leads to another host."""
    headers = {**headers, "Accept-Encoding": "identity", **({"Range": f"bytes={offset}-"} if offset else {})}
    return requests.request(method, url, headers=headers, stream=method == "GET", timeout=_TIMEOUT_SECONDS)


def _succeeded(response: requests.Response) -> requests.Response:
    """A redirect's URL may be signed, so no error names it."""
    answer = f"{urlsplit(response.url).hostname} answers {response.status_code} {response.reason}"
    if _is_final(response.status_code):
        raise Refused(f"{answer}.", "check the source's address, and that pods may reach that host.")
    if not response.ok:
        raise ConnectionError(answer)
    return response


def _is_final(status: int) -> bool:
    passes = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)
    return HTTPStatus.BAD_REQUEST <= status < HTTPStatus.INTERNAL_SERVER_ERROR and status not in passes


def _content(response: requests.Response, offset: int) -> Iterator[bytes]:
    """A server that knows no ranges sends it all again."""
    skip = 0 if response.status_code == HTTPStatus.PARTIAL_CONTENT else offset
    with response:
        for chunk in response.raw.stream(CHUNK_BYTES, decode_content=False):
            yield chunk[skip:]
            skip = max(0, skip - len(chunk))


def _validator(response: requests.Response) -> str:
    return response.headers.get("ETag") or response.headers.get("Last-Modified") or ""


def _is_a_name(step: str) -> bool:
    return step not in ("", ".", "..") and "\0" not in step and len(step.encode()) <= _LONGEST_NAME_BYTES


def _matches(path: str, patterns: list[str]) -> bool:
    return any(fnmatchcase(path, f"{pattern}*" if pattern.endswith("/") else pattern) for pattern in patterns)


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()
