import os

import pytest

from pulumi_raycluster.fetcher import download
from tests.fetcher.orders import FILES, REPOSITORY, Volume
from tests.hub import Hub


@pytest.fixture(autouse=True)
def alone(monkeypatch, tmp_path):
    """No client finds a login of this machine, or asks a metadata server for one."""
    for name in list(os.environ):
        if name.startswith(("HF_", "HUGGING_", "AWS_", "GOOGLE_", "CLOUDSDK_")) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("NO_GCE_CHECK", "true")
    monkeypatch.setattr(download, "PAUSES", (0, 0))


@pytest.fixture(autouse=True)
def hub(alone, monkeypatch, tmp_path):
    hub = Hub(tmp_path / "hub")
    hub.first = hub.push(REPOSITORY, FILES)
    with hub.serving() as hub.url:
        monkeypatch.setenv("HF_ENDPOINT", hub.url)
        yield hub


@pytest.fixture
def volume(tmp_path):
    volume = Volume(tmp_path)
    yield volume
    for process in volume.processes:
        process.kill()
        process.communicate()
