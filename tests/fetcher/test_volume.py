"""What the fetcher keeps on the volume and what it removes, also where that is full, damaged or plain."""

import errno
import os
import shutil
import stat
from pathlib import Path
from types import SimpleNamespace

import pytest

from pulumi_raycluster.fetcher import download
from pulumi_raycluster.fetcher.cache import Cache
from pulumi_raycluster.fetcher.sources import Hub, source_of
from tests.fetcher.orders import FILES, REPOSITORY, RETRAINED, WEIGHTS, contents, sizes, wanted

DAY = 86400


def failing(code):
    def fail(*_, **__):
        raise OSError(code, os.strerror(code))

    return fail


def test_a_model_that_cannot_fit_is_refused_before_any_download(hub, volume, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=150_000))
    told = "The volume has 150.0 kB free, and chat would take 200.0 kB more. Next: raise `model_cache.size`"
    assert volume.refusal(wanted()).startswith(told)
    assert not hub.sent()


@pytest.mark.parametrize("code", [errno.ENOSPC, errno.EDQUOT])
def test_a_volume_that_fills_up_meanwhile_says_so(volume, monkeypatch, code):
    monkeypatch.setattr(os, "fsync", failing(code))
    assert volume.refusal(wanted(include=[WEIGHTS])).startswith("The volume is full. Next: raise `model_cache.size`")
    assert "api-chat" not in volume.folders()


def test_a_volume_with_no_byte_left_is_freed_of_what_nothing_uses(volume, monkeypatch):
    volume.fill(wanted(folder="api-old"))
    write = Path.write_text

    def write_if_room(path, *arguments):
        return (failing(errno.ENOSPC) if "api-old" in volume.folders() else write)(path, *arguments)

    monkeypatch.setattr(Path, "write_text", write_if_room)
    assert "The volume is full." in volume.refusal(wanted(), in_use=["api-old"])
    volume.fill(wanted())
    assert (volume.folders(), volume.files()) == ({"api-chat"}, FILES)


@pytest.mark.parametrize("code", [errno.EROFS, errno.EACCES, errno.EPERM])
def test_a_volume_that_cannot_be_written_says_so(volume, monkeypatch, code):
    monkeypatch.setattr(Path, "mkdir", failing(code))  # No mode stops root.
    assert f"cannot write to the volume: {os.strerror(code)}. Next: make it writable" in volume.refusal(wanted())


def test_two_components_share_a_file_and_its_space(hub, volume):
    volume.fill(wanted())
    volume.fill(wanted(folder="web-chat"), prefix="web-")
    assert (volume.root / "web-chat" / WEIGHTS).samefile(volume.root / "api-chat" / WEIGHTS)
    assert hub.sent() == sizes(FILES)


def test_without_hard_links_a_file_is_copied(hub, volume, monkeypatch):
    monkeypatch.setattr(os, "link", failing(errno.EOPNOTSUPP))
    volume.fill(wanted(), wanted(folder="api-twin"))
    assert (volume.files(), volume.files("api-twin"), hub.sent()) == (FILES, FILES, sizes(FILES))


def test_a_copy_that_finds_no_room_leaves_nothing(volume, monkeypatch):
    volume.fill(wanted())
    monkeypatch.setattr(os, "link", failing(errno.EOPNOTSUPP))
    monkeypatch.setattr(shutil, "copyfile", lambda _, draft: (draft.write_bytes(b"half"), failing(errno.ENOSPC)()))
    assert "The volume is full." in volume.refusal(wanted(), wanted(folder="api-twin"))
    assert volume.parts() == []


@pytest.mark.parametrize("name", ["config.json", WEIGHTS])
def test_a_wrong_checksum_is_tried_once_more_and_never_kept(hub, volume, name):
    volume.fill(wanted())  # The hub now knows the checksums, for as long as the files keep their times.
    volume.fill()
    path = hub.folder / REPOSITORY / hub.first / name
    written = path.stat().st_mtime_ns
    path.write_bytes(FILES[name][::-1])
    os.utime(path, ns=(written, written))
    assert f"{name} arrives with the wrong content." in volume.refusal(wanted(include=[name]))
    assert (list(volume.root.rglob(name)), volume.parts(), hub.sent()[name]) == ([], [], 3 * len(FILES[name]))


def test_a_part_that_a_crash_has_spoilt_is_begun_anew(volume):
    [file] = source_of(wanted(include=[WEIGHTS])).resolve()[1]
    (Cache(volume.order()).downloads / f"{file.key}.part").write_bytes(bytes(1000))
    volume.fill(wanted())
    assert volume.files() == FILES


def test_a_killed_download_without_a_checksum_is_neither_trusted_nor_left(hub, volume):
    hub.add_file("a.bin", b"weights")
    [file] = source_of(model := wanted(f"{hub.url}/files/a.bin")).resolve()[1]
    (Cache(volume.order()).downloads / f"{file.key}.killed.part").write_bytes(bytes(3))
    volume.fill(model)
    assert (volume.files(), volume.parts()) == ({"a.bin": b"weights"}, [])


def test_a_part_that_another_has_begun_anew_does_not_pass_for_the_finished_one(volume, monkeypatch):
    """As happens where locks are granted to everyone."""
    read, is_first = Hub.read, iter([True])

    def overtaken(self, file, offset):
        yield from read(self, file, offset)
        if next(is_first, False):
            [part] = volume.parts()
            part.unlink()
            part.write_bytes(FILES[WEIGHTS][:1000])

    monkeypatch.setattr(Hub, "read", overtaken)
    volume.fill(wanted(include=[WEIGHTS]))
    assert volume.files() == {WEIGHTS: FILES[WEIGHTS]}


def test_a_damaged_folder_is_mended_where_pods_have_it_mounted(hub, volume):
    volume.fill(wanted())
    folder = volume.root / "api-chat"
    mounted = os.open(folder, os.O_RDONLY)
    (folder / "config.json").write_bytes(b"{")
    shutil.rmtree(folder / "tokenizer")
    hub.push(REPOSITORY, RETRAINED)
    volume.fill(wanted(pin=hub.first))
    assert os.path.samestat(os.fstat(mounted), folder.stat())
    os.close(mounted)
    assert (volume.files(), hub.sent()[WEIGHTS]) == (FILES, len(FILES[WEIGHTS]))


def test_an_empty_folder_that_the_kubelet_has_made_is_not_taken_for_the_model(hub, volume):
    volume.fill(wanted())
    shutil.rmtree(volume.root / "api-chat")
    (volume.root / "api-chat").mkdir()
    volume.fill(wanted(pin=hub.first))
    assert volume.files() == FILES


def test_any_user_can_write_to_a_compile_cache_and_it_is_kept(volume):
    volume.fill(writable=["api-compiled"])
    (volume.root / "api-compiled/graph").write_bytes(b"fast")
    volume.fill(writable=["api-compiled"])
    assert stat.S_IMODE((volume.root / "api-compiled").stat().st_mode) == 0o777
    assert volume.files("api-compiled") == {"graph": b"fast"}


def test_its_own_folders_go_once_nothing_uses_them(volume):
    volume.fill(wanted(), wanted(folder="api-standby"), writable=["api-compiled"])
    Cache(volume.order()).begin("api-killed", "1", [])
    volume.fill(in_use=["api-standby"])
    assert {path.name for path in volume.root.iterdir()} == {"api-standby", "api-standby.json", "downloads"}
    assert volume.files("api-standby") == FILES


@pytest.mark.parametrize(
    ("claim", "age", "in_use", "stays"),
    [
        ("ours", DAY - 60, [], True),
        ("ours", DAY + 60, [], False),
        ("ours", DAY + 60, ["web-chat"], True),
        ("of another namespace", 100 * DAY, [], True),
    ],
)
def test_anothers_folder_goes_only_if_it_is_old_and_surely_unused(volume, claim, age, in_use, stays):
    volume.fill(wanted(folder="web-chat"), prefix="web-", claim=claim)
    volume.age("web-chat.json", age)
    volume.fill(in_use=in_use)
    assert volume.folders() == ({"web-chat"} if stays else set())


def test_an_old_folder_that_is_wanted_again_is_safe_while_other_models_arrive(hub, volume, monkeypatch):
    volume.fill(wanted())
    volume.age("api-chat.json", 2 * DAY)
    hub.add_file("a.bin", b"weights")
    complete = download._complete
    monkeypatch.setattr(download, "_complete", lambda *given: volume.fill(prefix="web-") or complete(*given))
    volume.fill(wanted(), wanted(f"{hub.url}/files/a.bin", "api-more"))
    assert volume.files() == FILES


def test_what_it_did_not_put_there_is_never_touched(volume):
    foreign = {"api-mine/a.bin": b"1", "api-mine.json": b'{"a": 1}', "api-list.json": b"[1, 2, 3]", "b.json": b"\xff"}
    foreign |= {"api-folder.json/a": b"2", "notes.txt": b"3", "downloads/mine.bin": b"4"}
    for name, content in foreign.items():
        (volume.root / name).parent.mkdir(parents=True, exist_ok=True)
        (volume.root / name).write_bytes(content)
        volume.age(name, 100 * DAY)
    volume.fill(wanted())
    volume.fill()
    assert contents(volume.root) == foreign | {"downloads/records.lock": b""}


def test_a_part_goes_once_nobody_writes_to_it(volume):
    for name, age in (("abandoned.part", 600), ("busy.part", 5)):
        (Cache(volume.order()).downloads / name).touch()
        volume.age(f"downloads/{name}", age)
    volume.fill()
    assert [path.name for path in volume.parts()] == ["busy.part"]
