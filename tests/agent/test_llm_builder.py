"""What is rendered for model configs in files, run through the builder that pods have."""

import sys
from types import SimpleNamespace

import pytest
import yaml

from pulumi_raycluster.agent.worker import llm_builder
from pulumi_raycluster.spec.files import FILES_FOLDER
from tests.llm import data_parallel, handed, model, openai

CACHE = {"model_cache": {"claim": "weights"}}
CONFIG = model("acme/chat", engine={"dtype": "half"})
CACHED = CONFIG | {"model_loading_config": {"model_id": "acme/chat", "model_source": "/models/acme--chat"}}
FILES = {
    "hub.yaml": "\ufeff" + yaml.safe_dump(CONFIG).replace("\n", "\r\n"),
    "disk.yaml": yaml.safe_dump({"model_loading_config": {"model_id": "b", "model_source": "/data/b"}}),
}


@pytest.fixture
def built(monkeypatch, tmp_path):
    """The name of Ray's builder, and what that gets."""
    ray = {name: lambda args, name=name: (name, args) for name in ("build_openai_app", "build_dp_openai_app")}
    monkeypatch.setitem(sys.modules, "ray.serve.llm", SimpleNamespace(**ray))
    monkeypatch.setattr(llm_builder, "Path", lambda path: tmp_path / path.removeprefix(f"{FILES_FOLDER}/"))
    (tmp_path / "hub.yaml").write_bytes(FILES["hub.yaml"].encode())

    def build(data):
        application = handed(data)
        assert application["import_path"] == "raycluster_agent.llm_builder:build"
        return llm_builder.build(application["args"])

    return build


def test_only_the_files_that_name_a_repository_are_read_and_they_keep_all_else(built):
    name, args = built(openai("disk.yaml", "hub.yaml", model("acme/other"), files=FILES, cluster=CACHE))
    disk, hub, inline = args["llm_configs"]
    assert (name, disk, hub) == ("build_openai_app", f"{FILES_FOLDER}/disk.yaml", CACHED)
    assert inline["model_loading_config"]["model_source"] == "/models/acme--other"


def test_a_builder_of_one_model_gets_its_config(built):
    data = data_parallel("hub.yaml", files=FILES, cluster=CACHE)
    assert built(data) == ("build_dp_openai_app", {"llm_config": CACHED})


def test_ray_builds_it_directly_where_no_file_needs_a_folder():
    for data in (openai("disk.yaml", files=FILES, cluster=CACHE), openai("hub.yaml", files=FILES)):
        assert handed(data)["import_path"] == "ray.serve.llm:build_openai_app"
