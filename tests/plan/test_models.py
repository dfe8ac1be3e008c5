"""Which edits of models and of their cache need new pods, and what the preview says is fetched and pulled."""

import pytest
import yaml

from pulumi_raycluster.plan.summary import Summary
from pulumi_raycluster.rollout.kinds import PLANNERS
from pulumi_raycluster.spec.placeholders import UNKNOWN, secret_placeholder
from tests.llm import data_parallel, model, openai
from tests.plan.test_planner import picks, plan
from tests.specs import cluster, edited, job, kind_of, service

CACHE = {"model_cache": {"claim": "weights"}}
CACHED = {"models": {"chat": "hf://acme/chat"}, "model_cache": {"size": "10Gi"}}
SERVICE, CLUSTER, JOB = service(cluster=CACHED), cluster(**CACHED), job(cluster=CACHED)
#: How the line of each kind begins for an edit that needs new pods, and for one that does not.
every_kind = pytest.mark.parametrize(
    ("data", "anew", "in_place"),
    [
        (SERVICE, "blue/green,", "in place,"),
        (CLUSTER, "restarts the head", "in place,"),
        (JOB, "runs,", "runs nothing"),
    ],
    ids=["service", "cluster", "job"],
)


def changed(data, path, value):
    return edited(data, f"cluster.{path}" if "cluster" in data else path, value)


def told(before, after):
    passed = before and plan(None, before)
    return str(Summary.restored(PLANNERS[kind_of(after)].summary(passed, plan(passed, after))))


def fetched(before, after):
    return next((each for each in told(before, after).split("; ") if each.startswith("first fetches ")), "")


@every_kind
@pytest.mark.parametrize(
    ("path", "value", "what"),
    [
        ("models.chat", "hf://acme/chat@v2", "hf://acme/chat@v2 into its claim"),
        ("models.chat", {"source": "hf://acme/chat", "pin_token": "2"}, "hf://acme/chat into its claim"),
        ("models.more", "s3://weights/more", "s3://weights/more into its claim"),
        ("models", {"renamed": "hf://acme/chat"}, ""),
        ("models", {}, ""),
        ("model_cache", {"claim": "weights"}, "hf://acme/chat into the claim weights"),
        ("model_cache.storage_class", "efs", "hf://acme/chat into a new claim of 10Gi"),
        ("env.MODE", "fast", ""),
    ],
)
def test_an_edit_of_what_pods_mount_needs_new_ones_and_fetches_only_what_is_new(
    data, anew, in_place, path, value, what
):
    after = changed(data, path, value)
    assert told(data, after).startswith(anew)
    assert fetched(data, after) == (what and f"first fetches {what}, with no GPU")


@every_kind
@pytest.mark.parametrize(
    ("path", "value"), [("size", "20Gi"), ("env.HF_TOKEN", "new"), ("pod_template.spec.nodeSelector.pool", "cpu")]
)
def test_an_edit_of_the_download_or_the_size_restarts_and_fetches_nothing(data, anew, in_place, path, value):
    line = told(data, changed(data, f"model_cache.{path}", value))
    assert (line.startswith(in_place), "fetches" in line) == (True, False)


@pytest.mark.parametrize("data", [SERVICE, CLUSTER, JOB])
def test_a_new_secret_token_changes_no_object(data):
    data = changed(data, "model_cache.env.HF_TOKEN", secret_placeholder("hub"))
    first = plan(None, data, {"hub": "old"})
    second = plan(first, data, {"hub": "new"})
    assert (second["revision"], second["generation"], second["objects"]) == (2, 1, first["objects"])


@pytest.mark.parametrize("data", [SERVICE, CLUSTER, JOB])
def test_a_creation_names_each_source_once(data):
    more = changed(changed(data, "models.twin", "hf://acme/chat"), "models.web", "https://a.example/b")
    sources = "hf://acme/chat and https://a.example/b"
    assert fetched(None, more) == f"first fetches {sources} into a new claim of 10Gi, with no GPU"


def test_a_revert_finds_its_generation_and_the_other_spelling_is_no_edit():
    spelt_out = changed(SERVICE, "models.chat", {"source": "hf://acme/chat"})
    assert picks(SERVICE, changed(SERVICE, "models.chat", "hf://acme/chat@v2"), spelt_out) == [1, 2, 1]


def in_a_file(config, **fields):
    return openai("a.yaml", files={"a.yaml": yaml.safe_dump(config)}, **fields)


@pytest.mark.parametrize("build", [openai, in_a_file])
def test_another_language_model_rolls_even_where_serve_is_updated_in_place(build):
    before, after = (build(model(name), cluster=CACHE, update_serve_in_place=True) for name in ("acme/a", "acme/b"))
    assert picks(before, after) == [1, 2]
    assert fetched(before, after) == "first fetches hf://acme/b into the claim weights, with no GPU"


def test_a_cached_language_model_is_still_resized_in_place():
    assert picks(*(openai(model("acme/a", size=size), cluster=CACHE) for size in (1, 2))) == [1, 1]


def test_an_unknown_language_model_may_roll_even_where_serve_is_updated_in_place():
    before, after = (openai(model(name), cluster=CACHE, update_serve_in_place=True) for name in ("acme/a", UNKNOWN))
    assert told(before, after).startswith("may roll, because ")


@pytest.mark.parametrize(
    ("path", "outcome"),
    [
        ("args", "may roll"),
        ("args.llm_config", "may roll"),
        ("args.llm_config.engine_kwargs", "may roll"),
        ("args.llm_config.engine_kwargs.load_format", "may roll"),
        ("args.llm_config.engine_kwargs.seed", "may change in place"),
    ],
)
def test_whatever_may_name_other_weights_may_roll_even_where_serve_is_updated_in_place(path, outcome):
    config = model("acme/a", engine={"load_format": "auto", "seed": 1})
    before = data_parallel(config, cluster=CACHE, update_serve_in_place=True)
    assert told(before, edited(before, f"serve.applications.0.{path}", UNKNOWN)).startswith(f"{outcome}, because ")


@pytest.mark.parametrize(
    ("path", "outcome"),
    [
        ("models", "may roll"),
        ("models.chat", "may roll"),
        ("models.chat.include", "may roll"),
        ("model_cache", "may roll"),
        ("model_cache.size", "may change in place"),
    ],
)
def test_an_unknown_value_is_taken_to_be_unchanged(path, outcome):
    before = changed(SERVICE, "models.chat", {"source": "hf://acme/chat", "include": ["*.json", "*.bin"]})
    line = told(before, changed(before, path, UNKNOWN))
    named = "models.chat.source" if path == "models.chat" else path
    assert (line.startswith(f"{outcome}, because {named} is not known yet"), "fetches" in line) == (True, False)


@pytest.mark.parametrize(
    ("path", "value", "what"),
    [
        ("models.chat", UNKNOWN, "a source that is not known yet into a new claim of 10Gi"),
        ("models.chat", {"source": "hf://acme/chat", "include": UNKNOWN}, "hf://acme/chat into a new claim of 10Gi"),
        ("model_cache.size", UNKNOWN, "hf://acme/chat into a new claim of a size that is not known yet"),
        ("model_cache", {"claim": UNKNOWN}, "hf://acme/chat into the claim that is not known yet"),
    ],
)
def test_a_creation_says_what_is_not_known_yet(path, value, what):
    assert fetched(None, changed(SERVICE, path, value)) == f"first fetches {what}, with no GPU"


@pytest.mark.parametrize(
    ("strategy", "path", "value", "pulled"),
    [
        ("recreate", "image", "my/ray:2", ["pulls my/ray:2 before any pod stops"]),
        ("recreate", "workers.cpu.image", UNKNOWN, ["pulls an image that is not known yet before any pod stops"]),
        ("recreate", "env.MODE", "fast", []),
        ("blue_green", "image", "my/ray:2", []),
    ],
)
def test_a_new_image_is_pulled_first_where_old_pods_must_make_room(strategy, path, value, pulled):
    before = service(strategy=strategy)
    clauses = told(before, changed(before, path, value)).split("; ")
    assert [each for each in clauses if each.startswith("pulls ")] == pulled
