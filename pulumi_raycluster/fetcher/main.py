"""Fills the cache with the models of one order, and shows how far it has got. A whole model needs no source."""

from __future__ import annotations

import json
import os
import shutil
import time
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from ..errors import Refused, RolloutError
from .cache import Cache, size_of
from .download import FULL, VOLUME_ERRORS, download, retrying
from .protocol import Order, Result, Wanted
from .sources import MOVE_THE_PIN, THREADS, File, Source, hub_token, source_of

_MAKE_ROOM = "raise `model_cache.size` or enlarge the claim, or fetch fewer files with `include`."
_RATE_SECONDS = 10


class Missing(NamedTuple):
    model: Wanted
    source: Source
    file: File
    target: Path


def fill(order: Order, show: Callable[[str], None]) -> dict[str, str]:
    """Returns the pin of each model, by its key."""
    cache = Cache(order)
    try:
        pins, targets, missing = _begin(cache, order, show)
    except OSError as error:
        if error.errno not in FULL:
            raise
        cache.prune(set())  # Or else a volume with no room for a record would stay full for ever.
        pins, targets, missing = _begin(cache, order, show)
    # Only now, as an unused folder may have had some of the files.
    cache.prune({each.file.key for each in missing})
    _download_all(cache, missing, show)
    for folder, target in targets.items():
        cache.finish(folder, target)
    for folder in order["writable"]:
        cache.make_writable(folder)
    return pins


def _begin(
    cache: Cache, order: Order, show: Callable[[str], None]
) -> tuple[dict[str, str], dict[str, Path], list[Missing]]:
    """Returns the pins, where the files of each folder go, and those that must be downloaded."""
    pins, targets, missing = {}, {}, []
    for key, model in order["models"].items():
        folder, record = model["folder"], cache.record(model["folder"])
        if record and model["pin"] in (None, record.version) and all(cache.has(folder, it) for it in record.files):
            pins[key], targets[folder] = record.version, cache.root / folder
            # An old record would let another component remove the folder while the other models arrive.
            cache.write_record(folder, record.version, record.files)
            continue
        show(f"resolving {model['source']}")
        with _about(model):
            source = source_of(model)
            pins[key], files = retrying(source.resolve)
            if model["pin"] not in (None, pins[key]):
                raise Refused("it has changed since it was pinned, and the cache no longer has it.", MOVE_THE_PIN)
        target = targets[folder] = cache.begin(folder, pins[key], files)
        wanted = [Missing(model, source, file, target / file.path) for file in files]
        missing += [each for each in wanted if not cache.reuse(each.file, each.target)]
    return pins, targets, missing


def _download_all(cache: Cache, missing: list[Missing], show: Callable[[str], None]) -> None:
    def fetch(each: Missing) -> None:
        with _about(each.model):
            download(cache, each.source, each.file, each.target)

    missing.sort(key=lambda each: -each.file.size)
    sizes, names = {each.file.key: each.file.size for each in missing}, sorted({it.model["name"] for it in missing})
    total, samples = sum(sizes.values()), [(time.monotonic(), _under_way(cache, sizes))]
    if (needed := total - samples[0][1]) > (free := shutil.disk_usage(cache.root).free):
        cause = f"The volume has {in_words(free)} free, and {', '.join(names)} would take {in_words(needed)} more."
        raise Refused(cause, _MAKE_ROOM)
    pool = ThreadPoolExecutor(THREADS)
    pending = {pool.submit(fetch, each): each.file.key for each in missing}
    try:
        while pending:
            for finished in wait(pending, timeout=1, return_when=FIRST_EXCEPTION).done:
                finished.result()
                del pending[finished]
            left = {key: sizes[key] for key in pending.values()}
            now, done = time.monotonic(), total - sum(left.values()) + _under_way(cache, left)
            samples = [*samples[-_RATE_SECONDS:], (now, done)]
            rate = max(0, done - samples[0][1]) / (now - samples[0][0])
            show(f"fetching {', '.join(names)}: {in_words(done)} of {in_words(total)} at {in_words(rate)}/s")
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _under_way(cache: Cache, sizes: dict[str, int]) -> int:
    """It counts what another fetcher is getting for this one too."""
    parts = sorted((size_of(path) or 0, path.name.partition(".")[0]) for path in cache.downloads.glob("*.part"))
    return sum({key: size for size, key in parts if key in sizes}.values())


@contextmanager
def _about(model: Wanted) -> Iterator[None]:
    try:
        yield
    except RolloutError as error:
        error.cause = f"The model {model['name']!r} cannot be fetched from {model['source']}: {error.cause}"
        raise


def in_words(size: float) -> str:
    unit, name = next((each for each in ((1e9, "GB"), (1e6, "MB")) if size >= each[0]), (1e3, "kB"))
    return f"{size / unit:.1f} {name}"


def result_of(order: Order, show: Callable[[str], None]) -> Result:
    try:
        return Result(pins=fill(order, show))
    except RolloutError as error:
        cause = error.cause.replace(token, "[secret]") if (token := hub_token()) else error.cause
        return Result(cause=cause[:2000], next_step=error.next_step)
    except OSError as error:
        if error.errno not in VOLUME_ERRORS:
            raise
        if error.errno in FULL:
            return Result(cause="The volume is full.", next_step=_MAKE_ROOM)
        step = "make it writable, or set securityContext.fsGroup in `model_cache.pod_template`."
        return Result(cause=f"User {os.getuid()} cannot write to the volume: {error.strerror}.", next_step=step)


def main(order_path: str, result_path: str = "/dev/termination-log") -> None:
    os.umask(0o002)  # Another component's pods may share only the group.
    result = result_of(json.loads(Path(order_path).read_bytes()), lambda line: print(line, flush=True))
    Path(result_path).write_text(json.dumps(result, separators=(",", ":")), "utf-8")
    # It has its answer either way, so its Job is not to try again. Other downloads may still be running.
    os._exit(0)
