import json
import sys

import pytest

from pulumi_raycluster.agent.job_protocol import LOG_STORAGE_VARIABLE
from pulumi_raycluster.agent.runner import log_storage
from pulumi_raycluster.agent.runner.log_storage import Folder, LogStorage, StorageError, driver_log, ray_files


@pytest.fixture
def folder(tmp_path):
    return Folder(f"{tmp_path}/", "train", "run")


def store(folder, offset, data, uid="a", parts=0):
    storage = LogStorage(folder, uid, parts)
    storage.add_to_driver(offset, data)
    storage.flush()
    return storage


def read(folder):
    return b"".join(driver_log(folder))


def test_a_part_is_written_when_enough_waits_and_none_when_nothing_does(folder, monkeypatch, tmp_path):
    monkeypatch.setattr(log_storage, "_PART_BYTES", 4)
    storage = LogStorage(folder, "a", 0)
    for offset, letter in enumerate(b"0123456789"):
        storage.add_to_driver(offset, bytes([letter]))
    assert read(folder) == b"01234567"
    storage.flush()
    storage.flush()
    assert (read(folder), len(list((tmp_path / "train/run").iterdir()))) == (b"0123456789", 3)


@pytest.mark.parametrize("known", [0, 1])
def test_what_a_successor_stores_again_is_read_once(folder, known):
    first = store(folder, 0, b"one two ")
    first.add_to_driver(8, b"three ")
    first.flush()
    store(folder, 4, b"two ", parts=known)
    store(folder, 8, b"three four", parts=known)
    assert read(folder) == b"one two three four"


def test_a_run_that_is_repeated_under_its_name_follows_the_first_and_takes_rays_files_afresh(folder):
    first = store(folder, 0, b"failed\n")
    first.add_to_file("head.1234/raylet.out", b"text\n", 5)
    first.flush()
    assert store(folder, 7, b"", parts=first.parts).offsets == {"head.1234/raylet.out": 5}
    assert store(folder, 0, b"passed\n", uid="b").offsets == {}
    assert (read(folder)[:7], read(folder)[-7:]) == (b"failed\n", b"passed\n")


@pytest.mark.parametrize(
    ("room", "stored"), [(99, b"one two"), (4, b"\n[4 bytes of the log did not reach its storage.]\ntwo")]
)
def test_logs_wait_for_a_storage_that_is_away_and_what_is_dropped_is_counted(
    folder, monkeypatch, tmp_path, room, stored
):
    monkeypatch.setattr(log_storage, "_WAITING_BYTES", room)
    (tmp_path / "train").touch()
    storage = store(folder, 0, b"one ")
    with pytest.raises(StorageError, match=r"train/run/000000\.zip cannot be"):
        storage.open()
    (tmp_path / "train").unlink()
    storage.add_to_driver(4, b"two")
    storage.flush()
    assert read(folder) == stored


def test_a_successor_whose_storage_was_away_does_not_take_rays_files_again(folder, monkeypatch):
    def refuse(*_):
        raise StorageError("full")

    first = store(folder, 0, b"")
    first.add_to_file("head/raylet.out", b"one\n", 4)
    first.add_to_file("head/gcs.out", b"one\n", 4)
    first.flush()
    with monkeypatch.context() as away:
        away.setattr(folder, "write", refuse)
        successor = store(folder, 0, b"", parts=first.parts)
        successor.add_to_file("head/raylet.out", b"two\n", 8)
    successor.flush()
    assert successor.offsets == {"head/raylet.out": 8, "head/gcs.out": 4}


@pytest.mark.parametrize(
    ("pod", "pattern", "found"),
    [
        (None, "*", "abc"),
        (None, "raylet.*", "ac"),
        ("head-0", "*", "ab"),
        ("head-0.1111", "serve/*", "b"),
        ("head", "*", ""),
    ],
)
def test_rays_files_are_chosen_by_pod_and_pattern(folder, pod, pattern, found):
    storage = store(folder, 0, b"driver")
    for name, text in {
        "head-0.1111/raylet.out": b"a",
        "head-0.1111/serve/x": b"b",
        "cpu.2222/raylet.out": b"c",
    }.items():
        storage.add_to_file(name, text, 1)
    storage.flush()
    assert b"".join(text for _, text in ray_files(folder, pod, [pattern])).decode() == found


def test_the_reader_joins_a_character_that_lies_in_two_parts(folder, monkeypatch, tmp_path, capsys):
    store(folder, 0, "café".encode()[:4])
    store(folder, 4, "café".encode()[4:])
    monkeypatch.setenv(LOG_STORAGE_VARIABLE, str(tmp_path))
    monkeypatch.setattr(sys, "argv", ["", json.dumps({"job": "train", "run": "run", "pod": None, "files": []})])
    log_storage.main()
    assert "".join(json.loads(line)[1] for line in capsys.readouterr().out.splitlines()) == "café"


def test_a_damaged_part_does_not_crash_the_runner(tmp_path):
    (folder := Folder(str(tmp_path), "train", "run")).write(0, b"")
    LogStorage(folder, "uid", 1).flush()
