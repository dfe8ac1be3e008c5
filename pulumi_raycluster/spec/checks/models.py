"""The rules of `models` and `model_cache`."""

import re
from collections.abc import Iterator
from urllib.parse import parse_qsl

from ..kinds.base import Component
from ..models import HUB_SOURCE, MODELS_FOLDER, CachedModel, ModelCache, listed_models
from ..owned import FETCHER_CONTAINER
from ..placeholders import UNKNOWN, is_placeholder
from ..problems import Path, Problem
from ..tree import dig

_BUCKET = re.compile(r"(s3|gs)://[a-z0-9][-\w.]+(/[^*?#]*)?", re.ASCII)
_ONE_FILE = re.compile(r"https?://[^/?#\s]+/([^?#\s]*/)?(?!\.\.?(\?|$))[^/?#\s]+(\?[^#\s]*)?")
_CREDENTIAL = re.compile(r"sig(nature)?$|token|key|credential|password", re.IGNORECASE)
_FORMS = "'hf://org/name@revision', 's3://bucket/prefix', 'gs://bucket/prefix' or the HTTP(S) URL of one file"
#: The download reports their pins in a pod's termination message, which has 4,096 bytes.
_MOST_MODELS = 50


def check_models(spec: Component) -> Iterator[Problem]:
    cluster, path = spec.cluster, spec.cluster_path
    for model in listed_models(cluster.models):
        yield from _check_source(model, (*path, "models", model.name))
    if cluster.model_cache:
        yield from _check_cache(cluster.model_cache, (*path, "model_cache"))
    elif cluster.models:
        message = "is required with `models`; give {'claim': NAME}, or a `size` and a `storage_class` for a new claim"
        yield Problem((*path, "model_cache"), message, reads=((*path, "model_cache"),))
    models = spec.cached_models
    if len(models) > _MOST_MODELS:
        yield Problem((*path, "models"), f"has {len(models)} entries; list at most {_MOST_MODELS}")
    taken = {MODELS_FOLDER, *(model.path for model in models)} if models else set()
    for name, group in cluster.groups():
        for mount in dig(group.ray_container, "volumeMounts", default=[]):
            if (folder := str(dig(mount, "mountPath")).rstrip("/")) in taken:
                message = f"mounts a volume at {folder}, where the cached models are; mount it elsewhere"
                yield Problem((*spec.group_path(name, group), "pod_template"), message)


def _check_source(model: CachedModel, path: Path) -> Iterator[Problem]:
    source = model.settings.source
    if is_placeholder(source) or HUB_SOURCE.fullmatch(source):
        return
    address, _, query = source.partition("?")
    if re.match(r"(?!hf:)\w+://[^/]*@", address) or any(_CREDENTIAL.search(key) for key, _ in parse_qsl(query)):
        yield Problem(path, "holds a credential, which previews would show; use a bucket, and `model_cache.env`")
    elif page := re.fullmatch(r"(?:https://huggingface\.co/)?([-\w.]+/[-\w.]+)/?", source):
        yield Problem(path, f"{source!r} is not a source; for the hub's repository, write 'hf://{page[1]}'")
    elif _ONE_FILE.fullmatch(source):
        if model.settings.include or model.settings.exclude:
            yield Problem(path, "is one file, so `include` and `exclude` have no effect; remove them")
    elif not _BUCKET.fullmatch(source):
        yield Problem(path, f"{source!r} is not {_FORMS}")


def _check_cache(cache: ModelCache, path: Path) -> Iterator[Problem]:
    if not cache.claim and not cache.size:
        message = "names no volume; set `claim` to an existing claim, or `size` for a new one"
        yield Problem(path, message, reads=((*path, "claim"), (*path, "size")))
    for field in ("size", "storage_class"):
        if cache.claim and getattr(cache, field):
            yield Problem((*path, field), "is for a claim that `up` makes; remove it, or remove `claim`")
    for container in dig(cache.pod_template, "spec", "containers", default=[]):
        if (name := dig(container, "name")) not in (FETCHER_CONTAINER, UNKNOWN) and not dig(container, "image"):
            yield Problem(
                (*path, "pod_template"),
                f"has {name!r} with no image; the download's container is {FETCHER_CONTAINER!r}",
            )
