"""The fetcher as its pod runs it: from a zip on the user's image, beside others, and perhaps killed."""

import ast
import base64
import io
import sys
import zipfile

import pytest

from pulumi_raycluster.fetcher.sources import CHUNK_BYTES
from pulumi_raycluster.render.fetch_job import MAIN
from pulumi_raycluster.render.zipped_code import zipped_code
from tests.fetcher.orders import FILES, REPOSITORY, WEIGHTS, ended, noise, sizes, until, wanted

with zipfile.ZipFile(io.BytesIO(base64.b64decode(zipped_code(MAIN)))) as archive:
    CODE = {path: archive.read(path).decode() for path in archive.namelist()}
LARGE = FILES | {WEIGHTS: noise(4 * CHUNK_BYTES)}


def test_a_refusal_is_an_answer_too_so_that_the_job_does_not_try_again(volume):
    assert "no such repository" in ended(volume.start(wanted("hf://acme/none")))["cause"]


def test_a_killed_download_leaves_nothing_that_looks_complete_and_the_next_resumes(hub, volume):
    hub.push(REPOSITORY, LARGE)
    hub.throttle(2 * CHUNK_BYTES)
    process = volume.start(wanted())
    until(lambda: hub.sent()[WEIGHTS] > CHUNK_BYTES and any(part.stat().st_size for part in large_parts(volume)))
    process.kill()
    process.wait()
    assert (volume.folders(), list(volume.root.rglob(WEIGHTS))) == ({"api-chat.partial"}, [])
    [part] = large_parts(volume)
    kept = part.stat().st_size
    volume.age(part, 3600)

    # A commit of its own counts what the next is sent, as the first reply may not have noticed yet.
    hub.throttle(None)
    commit = hub.push(REPOSITORY, LARGE, branch="same")
    volume.fill(wanted(pin=commit))
    assert (volume.files(), volume.parts()) == (LARGE, [])
    lines = [ast.literal_eval(line) for line in (hub.folder / "sent").read_text().splitlines()]
    assert sum(size for path, size in lines if path.endswith(f"{commit}/{WEIGHTS}")) == len(LARGE[WEIGHTS]) - kept


def large_parts(volume):
    """Its key is a SHA-256."""
    return [part for part in volume.parts() if len(part.stem) == 64]


def fill_together(hub, volume, models, first="pass"):
    """The hub holds the weights back until both are downloading."""
    hub.throttle(CHUNK_BYTES // 4)
    processes = [
        volume.start(
            *(model | {"folder": f"{name}-{model['folder']}"} for model in models), prefix=f"{name}-", first=first
        )
        for name in ("api", "web")
    ]
    for process in processes:
        assert any(line.startswith("fetching") for line in process.stdout)
    assert not any(folder.endswith("-chat") for folder in volume.folders())
    hub.throttle(None)
    assert all("pins" in ended(process) for process in processes)


def test_two_that_fill_at_once_download_each_file_once(hub, volume):
    hub.push(REPOSITORY, LARGE)
    fill_together(hub, volume, [wanted(folder="chat")])
    assert volume.files("api-chat") == volume.files("web-chat") == LARGE
    assert (hub.sent(), volume.parts()) == (sizes(LARGE), [])


def test_locks_that_are_granted_to_everyone_corrupt_nothing(hub, volume):
    hub.push(REPOSITORY, LARGE)
    hub.add_file("a.bin", plain := noise(2 * CHUNK_BYTES, seed=1))
    models = [wanted(folder="chat"), wanted(f"{hub.url}/files/a.bin", "plain")]
    fill_together(hub, volume, models, first="import fcntl; fcntl.flock = lambda *_: None")
    assert hub.sent()[WEIGHTS] > len(LARGE[WEIGHTS])
    assert volume.files("api-chat") == volume.files("web-chat") == LARGE
    assert volume.files("api-plain") == volume.files("web-plain") == {"a.bin": plain}


def test_it_needs_no_library_but_one_that_ray_needs():
    nodes = [node for source in CODE.values() for node in ast.walk(ast.parse(source))]
    names = {each.name for node in nodes if isinstance(node, ast.Import) for each in node.names}
    names |= {node.module for node in nodes if isinstance(node, ast.ImportFrom) and not node.level}
    assert {name.partition(".")[0] for name in names} - sys.stdlib_module_names == {"requests"}


@pytest.mark.parametrize("path", CODE)
def test_python_3_9_can_load_it(path):
    tree = ast.parse(CODE[path], feature_version=(3, 9))
    # Python 3.9 parses `A | None`, but cannot evaluate it.
    has_union = any(isinstance(node, ast.BinOp) and ast.unparse(node).endswith("| None") for node in ast.walk(tree))
    assert not has_union or "from __future__ import annotations" in CODE[path]
