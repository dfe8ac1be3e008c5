"""What outlives the pods that wrote it: a job's logs, and the model cache."""

import json
import shutil
from pathlib import Path

from pulumi_raycluster.agent.kept_log import KeptLog
from pulumi_raycluster.agent.runner.log_storage import Folder, driver_log, ray_files
from pulumi_raycluster.fetcher.cache import Cache

STORAGE = Path(__file__).with_name("storage")


def test_a_kept_log_is_read():
    secret = json.loads((STORAGE / "kept-log.json").read_text())
    assert KeptLog.read(secret, "uid").text() == "step 1\nstep 2\n"


def test_a_stored_log_is_read():
    folder = Folder(str(STORAGE / "logs"), "train", "train-1-1")
    assert b"".join(driver_log(folder)) == b"step 1\nstep 2\n"
    assert list(ray_files(folder, None, ["*"])) == [("train-head-0/raylet.out", b"started\n")]


def test_a_cached_model_is_found_whole(tmp_path):
    cache = Cache({"root": shutil.copytree(STORAGE / "cache", tmp_path / "cache"), "claim": "uid"})
    record = cache.record("api-chat")
    assert (record.version, [file.path for file in record.files]) == ("commit", ["config.json"])
    assert cache.has("api-chat", record.files[0])
