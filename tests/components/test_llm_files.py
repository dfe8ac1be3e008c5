"""Model configs in shipped files."""

import json

import pytest
import yaml

from pulumi_raycluster.components.local_files import LocalFiles
from pulumi_raycluster.plan import generations
from pulumi_raycluster.spec.placeholders import UNKNOWN, secret_placeholder
from pulumi_raycluster.spec.replicas import replica_needs
from tests.llm import data_parallel, handed, model, openai, overriding, scaling
from tests.plan.test_llm import told as summary
from tests.plan.test_planner import picks, plan
from tests.specs import errors, parsed, warnings

NAME, SHIPPED = "models/small.yaml", "/opt/pulumi-raycluster/files/models/small.yaml"
FIRST = "serve.applications[0].args.llm_configs[0]"
TEXT = yaml.safe_dump(model("small", size=3, engine={"tensor_parallel_size": 2}))
WINDOWS = TEXT.replace("\n", "\r\n").encode("utf-8-sig")
NEED = ("default", "LLMServer:small", 3, 1, [{"CPU": 1, "GPU": 1}, {"GPU": 1}])


def read(data):
    assert LocalFiles().read_into(data) == []
    return data


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "app/models").mkdir(parents=True)
    (tmp_path / "app" / NAME).write_bytes(WINDOWS)
    return tmp_path / "app"


@pytest.mark.parametrize("path", [NAME, f"./{NAME}", SHIPPED])
def test_a_path_finds_the_file_however_it_is_shipped(path, folder):
    forms = [{NAME: TEXT}, {NAME: WINDOWS.decode()}, {NAME: WINDOWS}, {NAME: folder / NAME}, folder]
    for data in (read(openai(path, files=files)) for files in forms):
        assert (replica_needs(parsed(data).spec)[0], warnings(data)) == (NEED, [])
        assert handed(data)["args"] == {"llm_configs": [SHIPPED]}


def test_a_file_in_the_working_dir_keeps_its_relative_path(folder):
    data = openai(NAME, app={"runtime_env": {"working_dir": str(folder)}}, files={NAME: "a: 1"})
    data = read(data | {"serve": yaml.safe_dump(data["serve"])})
    assert (replica_needs(parsed(data).spec)[0], handed(data)["args"]) == (NEED, {"llm_configs": [NAME]})


def test_a_serve_config_in_text_and_the_other_builders_find_it_too(folder):
    data = data_parallel(NAME, files=folder)
    data = read(data | {"serve": yaml.safe_dump(data["serve"])})
    assert handed(data)["args"] == {"llm_config": SHIPPED}
    assert handed(data)["deployments"] == [{"name": "DPServer:small", "autoscaling_config": scaling(3, 3)}]


@pytest.mark.parametrize("text", [UNKNOWN, secret_placeholder("key")])
def test_a_file_that_cannot_be_read_yet_is_not_judged(text):
    assert warnings(read(openai(NAME, files={NAME: text}, app=overriding("LLMServer:any")))) == []


def test_an_override_resizes_it_in_place_and_an_edit_of_the_file_rolls():
    def sized(text, **app):
        return read(openai(NAME, files={NAME: text.encode()}, app=app))

    more = overriding("LLMServer:small", num_replicas=4)
    assert picks(sized(TEXT), sized(TEXT, **more), sized(TEXT.replace("3", "4"))) == [1, 1, 2]


def test_a_path_that_finds_nothing_is_refused_unless_the_image_may_have_it(folder):
    missing = "is not among the shipped files"
    assert warnings(read(openai("models/smal.yaml", files=folder))) == [
        f"{FIRST}: 'models/smal.yaml' {missing}, so Ray looks for it in the image; did you mean 'models/small.yaml'?"
    ]
    [error] = errors(read(openai("big.yaml", app={"runtime_env": {"working_dir": str(folder)}})))
    assert error == f"{FIRST}: 'big.yaml' {missing}; add it to `files`, or give the config as a dict"
    assert missing in errors(read(openai(SHIPPED)))[0]
    assert warnings(read(openai("/models/in-the-image.yaml"))) == []


@pytest.mark.parametrize(
    ("content", "told"),
    [
        (TEXT.encode("utf-16"), "'models/small.yaml' is not UTF-8 text"),
        (b"a: [", "'models/small.yaml' is not valid YAML: line"),
        (b"- a", "'models/small.yaml' does not hold a mapping"),
        (b"model_loading_confg: {model_id: a}", "in 'models/small.yaml', model_loading_confg: unknown key; did you"),
        (f"{TEXT}runtime_env: {{env_vars: {{HF_TOKEN: a}}}}".encode(), "in 'models/small.yaml', runtime_env.env_vars"),
    ],
)
def test_a_mistake_names_the_file(content, told):
    [error] = errors(read(openai(NAME, files={NAME: content})))
    assert error.startswith(f"{FIRST}: {told}")


def test_text_that_may_be_a_credential_stays_out_of_the_state():
    content = f"{TEXT}runtime_env: {{env_vars: {{AWS_KEY: hunter2, name: hunter2}}}}".encode()
    assert "hunter2" not in json.dumps(parsed(read(openai(NAME, files={NAME: content}))).dump())


def test_a_stack_that_never_read_the_file_keeps_its_pods(monkeypatch):
    data = read(openai(SHIPPED, files={NAME: yaml.safe_dump(model(size=scaling(0, 1))).encode()}))
    with monkeypatch.context() as patch:
        patch.setattr(generations, "RENDER_VERSION", 2)
        old = plan(None, {key: value for key, value in data.items() if key != "packed_llm_configs"})
    new = plan(old, data)
    assert (new["generations"], new["objects"]) == (old["generations"], old["objects"])
    assert summary(old, new) == "stays as generation 1 last served; no pod restarts"
