"""The rules of `models` and `model_cache`, and which models a service caches."""

import pytest

from pulumi_raycluster.spec.files import packed_placeholder
from pulumi_raycluster.spec.placeholders import UNKNOWN
from tests.llm import handed, model, openai, overriding
from tests.specs import cluster, errors, job, parsed, service, template

CACHE, SOURCE = {"claim": "weights"}, "hf://acme/chat"


def with_model(source, name="chat"):
    return cluster(models={name: source}, model_cache=CACHE)


@pytest.mark.parametrize(
    "source",
    [
        *("hf://gpt2", "hf://Qwen/Qwen2.5-7B", "hf://a/b@refs/pr/1", "s3://weights", "gs://my_weights/a b/"),
        *("https://example.com/a/b.gguf?download=true", "http://10.0.0.1:8000/a@2.bin", UNKNOWN),
    ],
)
def test_a_source_is_accepted(source):
    assert parsed(with_model(source)).dump()["models"] == {"chat": source}


@pytest.mark.parametrize(
    ("source", "told"),
    [
        ("acme/chat", ": 'acme/chat' is not a source; for the hub's repository, write 'hf://acme/chat'"),
        ("https://huggingface.co/acme/chat", "write 'hf://acme/chat'"),
        *(
            (source, "or the HTTP(S) URL of one file")
            for source in ("", "hf://a/b/c", "hf://a/b@", "s3://weights/*.bin", "https://a.example/b/", "ftp://a/b")
        ),
        ({"source": "https://a.example/b", "include": ["*"]}, ": is one file, so `include` and `exclude` have no"),
        ({"source": SOURCE, "include": "*.json"}, ".include: '*.json' is not a list"),
        ({"source": SOURCE, "include": [1]}, ".include[0]: 1 is not text"),
        ({"source": SOURCE, "includ": []}, ".includ: unknown key; did you mean 'include'?"),
        ({"include": ["*"]}, ".source: is required"),
        (7, ": 7 is not text"),
    ],
)
def test_a_wrong_model_is_one_error(source, told):
    [error] = errors(with_model(source))
    assert error.startswith("models.chat")
    assert told in error


@pytest.mark.parametrize(
    "source", ["https://me:sesame@a.example/b", "https://a.example/b?X-Amz-Signature=sesame", "s3://me:sesame@weights"]
)
def test_a_credential_in_a_source_is_refused_and_not_shown(source):
    [error] = errors(with_model(source))
    assert ("holds a credential" in error, "sesame" in error) == (True, False)


@pytest.mark.parametrize("name", ["..", "a/b", ".hidden", ""])
def test_a_name_must_be_a_folders(name):
    [error] = errors(with_model(SOURCE, name))
    assert "letters, digits" in error


@pytest.mark.parametrize(
    "build", [lambda it: cluster(**it), lambda it: service(cluster=it), lambda it: job(cluster=it)]
)
def test_models_need_a_cache(build):
    [error] = errors(build({"models": {"chat": SOURCE}}))
    assert "model_cache: is required with `models`" in error


@pytest.mark.parametrize(
    ("cache", "told"),
    [
        ({}, "model_cache: names no volume"),
        ("weights", "model_cache: 'weights' is not a dict"),
        ({"storage_class": "efs"}, "model_cache: names no volume"),
        ({"size": "lots"}, "model_cache.size: 'lots'"),
        (CACHE | {"size": "1Gi"}, "model_cache.size: is for a claim that `up` makes"),
        (CACHE | {"storage_class": "efs"}, "model_cache.storage_class: is for a claim that `up` makes"),
        (CACHE | {"pod_template": template("ray")}, "model_cache.pod_template: has 'ray' with no image"),
        (CACHE | {"pod_template": {"spec": {"nodeSelecter": {}}}}, "model_cache.pod_template.spec.nodeSelecter: "),
        (CACHE | {"pod_template": {"spec": {"containers": 1}}}, "model_cache.pod_template.spec.containers: "),
    ],
)
def test_a_wrong_cache_is_one_error(cache, told):
    [error] = errors(cluster(models={"chat": SOURCE}, model_cache=cache))
    assert error.startswith(told)


@pytest.mark.parametrize("folder", ["/models", "/models/chat/"])
def test_no_volume_may_hide_a_model(folder):
    pod = template(volumeMounts=[{"name": "own", "mountPath": folder}])
    pod["spec"]["volumes"] = [{"name": "own", "emptyDir": {}}]
    parsed(cluster({"pod_template": pod}, model_cache=CACHE))
    [error] = errors(cluster({"pod_template": pod}, model_cache=CACHE, models={"chat": SOURCE}))
    assert error.startswith(f"workers.cpu.pod_template: mounts a volume at {folder.rstrip('/')}, where")


def test_the_pins_must_fit_a_termination_message():
    many = {f"m{number}": SOURCE for number in range(51)}
    assert errors(cluster(models=many, model_cache=CACHE)) == ["models: has 51 entries; list at most 50"]


def test_both_spellings_are_stored_alike():
    assert parsed(with_model({"source": SOURCE, "include": []})).dump() == parsed(with_model(SOURCE)).dump()


@pytest.mark.parametrize(
    "fields",
    [
        {"models": UNKNOWN},
        {"models": {"chat": {"source": SOURCE, "include": UNKNOWN}}},
        {"models": {"chat": {"source": SOURCE, "exclude": [UNKNOWN], "pin_token": UNKNOWN}}},
        {"model_cache": UNKNOWN},
        {"model_cache": {"size": UNKNOWN, "storage_class": UNKNOWN}},
        {"model_cache": {"claim": UNKNOWN, "env": UNKNOWN, "pod_template": UNKNOWN}},
        {"model_cache": CACHE | {"pod_template": {"spec": {"containers": UNKNOWN}}}},
        {"model_cache": CACHE | {"pod_template": template(UNKNOWN)}},
    ],
)
def test_an_unknown_value_is_no_mistake_and_is_stored_as_unknown(fields):
    stored = parsed(with_model(SOURCE) | fields).dump()
    assert {key: stored[key] for key in fields} == fields


def cached(*configs, **fields):
    spec = parsed(openai(*configs, cluster={"model_cache": CACHE, **fields})).spec
    return {each.name: (each.settings.source, each.one_format) for each in spec.cached_models}


def from_source(source, **fields):
    return model(**fields) | {"model_loading_config": {"model_id": "chat", "model_source": source}}


def test_a_language_model_is_cached_if_it_names_a_repository():
    assert cached(model("acme/chat")) == cached(from_source("acme/chat")) == {"acme--chat": (SOURCE, True)}
    assert cached(model("acme/chat", engine={"load_format": "pt"})) == {"acme--chat--all": (SOURCE, False)}
    assert cached(model("acme/chat"), model_cache=None) == {}


@pytest.mark.parametrize("source", ["/data/chat", "s3://a/b", {"bucket_uri": "s3://a/b"}, {"bucket_uri": UNKNOWN}])
def test_any_other_source_is_left_to_ray(source):
    assert cached(from_source(source)) == {}


def shipped(path, place):
    tree = {path: packed_placeholder("0" * 20)}
    environment = {"runtime_env": {"working_dir": tree}}
    own = overriding(ray_actor_options=environment)
    return {"files": {"files": tree}, "application": {"app": environment}, "deployment": {"app": own}}[place]


@pytest.mark.parametrize("place", ["files", "application", "deployment"])
@pytest.mark.parametrize(
    ("path", "is_local"),
    [("models/foo/config.json", True), ("models/foo", True), ("models/foobar/a", False), ("a/models/foo/b", False)],
)
def test_a_source_among_the_shipped_files_is_no_repository(place, path, is_local):
    data = openai(from_source("models/foo"), cluster={"model_cache": CACHE}, **shipped(path, place))
    [config] = handed(data)["args"]["llm_configs"]
    found = [each.name for each in parsed(data).spec.cached_models], config["model_loading_config"]["model_source"]
    assert found == (([], "models/foo") if is_local else (["models--foo"], "/models/models--foo"))


def test_two_revisions_of_a_repository_are_two_models():
    found = cached(model("acme/chat"), from_source("acme/chat", engine={"revision": "v2"}))
    assert sorted(source for source, _ in found.values()) == [SOURCE, f"{SOURCE}@v2"]


def test_an_entry_of_models_stands_in_unless_its_revision_is_another():
    listed = {"mine": f"{SOURCE}@v1"}
    assert cached(model("acme/chat"), models=listed) == {"mine": (f"{SOURCE}@v1", False)}
    assert len(cached(model("acme/chat", engine={"revision": "v1"}), models=listed)) == 1
    assert len(cached(model("acme/chat", engine={"revision": "v2"}), models=listed)) == 2


def test_an_entry_of_models_cannot_take_the_folder_of_a_language_model():
    assert cached(model("acme/chat"), models={"acme--chat": SOURCE}) == {"acme--chat": (SOURCE, False)}
    data = openai(model("acme/chat"), cluster={"model_cache": CACHE, "models": {"acme--chat": "hf://acme/other"}})
    [error] = errors(data)
    assert f"would take the folder of the language model {SOURCE!r}; give this entry another name" in error
