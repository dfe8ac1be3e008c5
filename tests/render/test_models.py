"""How pods read the model cache, and the Job that fills it."""

import base64
import json

import pytest
import yaml

from pulumi_raycluster.render.fetch_job import fetch_objects, fetch_order, own_claim
from pulumi_raycluster.render.kinds import instance_of
from pulumi_raycluster.render.models import mounted_folders
from pulumi_raycluster.spec.placeholders import UNKNOWN, secret_placeholder
from tests.llm import CONNECTOR, handed, model, openai, prefill_decode
from tests.specs import IMAGE, by_name, cluster, edited, job, parsed, pod, ray_container, rendered, service, template

CACHE = {"model_cache": {"claim": "weights"}}
CACHED = {"models": {"chat": "hf://acme/chat", "embed": "s3://weights/embed"}, **CACHE}
CLUSTER = cluster({"gpu": 1}, **CACHED)
every_kind = pytest.mark.parametrize(
    "build", [lambda it: cluster(**it), lambda it: service(cluster=it), lambda it: job(cluster=it)]
)


def mounts(data, group="cpu", **instance):
    found = ray_container(data, group, **instance)["volumeMounts"]
    return {each["mountPath"]: each for each in found if each["name"] == "raycluster-models"}


def compile_folder(data, **instance):
    path = by_name(ray_container(data, **instance)["env"])["VLLM_CACHE_ROOT"]["value"]
    mount = mounts(data, **instance)[path]
    assert not mount.get("readOnly")
    return mount["subPath"]


def decoded(secret):
    return {key: base64.b64decode(value) for key, value in secret.get("data", {}).items()}


def download(data, **fields):
    """The data of its Secret, and its pod's template."""
    instance = instance_of(parsed(data).spec, **fields)
    secret, made = fetch_objects(instance, instance.cluster.model_cache, fetch_order(instance, "uid", {}, set()), {})
    return decoded(secret), made["spec"]["template"]


def download_variables(data, **fields):
    values, made = download(data, **fields)
    found = by_name(made["spec"]["containers"][0]["env"])
    keys = {name: each.get("valueFrom", {}).get("secretKeyRef", {}).get("key") for name, each in found.items()}
    return {name: values[key].decode() if key in values else found[name] for name, key in keys.items()}


@every_kind
def test_every_ray_pod_mounts_the_folders_that_the_download_fills(build):
    data = build(CACHED)
    order = json.loads(download(data)[0]["order.json"])
    folders = {each["name"]: each["folder"] for each in order["models"].values()}
    assert all(folder.startswith(order["prefix"]) for folder in [*folders.values(), *order["writable"]])
    for group in ("head", "cpu"):
        found = {
            path: (each["subPath"], each["readOnly"])
            for path, each in mounts(data, group).items()
            if "readOnly" in each
        }
        assert found == {f"/models/{name}": (f"pulumi-raycluster/{folders[name]}", True) for name in ("chat", "embed")}
        assert mounted_folders(pod(data, group)["spec"], "weights") == {*folders.values(), *order["writable"]}
        assert mounted_folders(pod(data, group)["spec"], "other") == set()
    [volume] = [it for it in download(data)[1]["spec"]["containers"][0]["volumeMounts"] if not it.get("readOnly")]
    assert order["root"] == f"{volume['mountPath']}/pulumi-raycluster"


def test_without_a_cache_pods_have_nothing_of_it():
    assert (mounts(cluster()), "VLLM_CACHE_ROOT" in by_name(ray_container(cluster())["env"])) == ({}, False)


def test_a_models_folder_follows_its_settings_and_its_owner_and_nothing_else():
    def folder(data, **instance):
        return mounts(data, **instance)["/models/chat"]["subPath"]

    settings = ({"source": "hf://acme/chat@v2"}, {"include": ["*"]}, {"exclude": ["*"]}, {"pin_token": "2"})
    others = [folder(edited(CLUSTER, "models.chat", {"source": "hf://acme/chat", **each})) for each in settings]
    assert len({folder(CLUSTER), folder(CLUSTER, owner="another"), *others}) == 6
    assert folder(CLUSTER | {"image": "my/ray:2", "models": {"chat": "hf://acme/chat"}}) == folder(CLUSTER)
    assert UNKNOWN in folder(edited(CLUSTER, "models.chat", UNKNOWN))


@pytest.mark.parametrize(
    ("path", "value", "is_shared"),
    [
        ("image", "my/ray:2", False),
        ("workers.cpu.image", "my/ray:2", False),
        ("workers.cpu.gpu_resource", "amd.com/gpu", False),
        ("workers.cpu.pod_template.spec.nodeSelector.gpu", "h100", False),
        ("models.chat", "hf://acme/chat@v2", False),
        ("models", {"embed": "hf://acme/chat", "chat": "s3://weights/embed"}, False),
        ("workers.cpu.replicas", 5, True),
        ("env.MODE", "fast", True),
    ],
)
def test_a_compile_cache_is_shared_only_by_what_compiles_alike(path, value, is_shared):
    assert (compile_folder(edited(CLUSTER, path, value)) == compile_folder(CLUSTER)) == is_shared


def test_generations_share_a_compile_cache_and_a_user_can_move_it():
    assert compile_folder(service(cluster=CACHED), generation=2) == compile_folder(service(cluster=CACHED))
    moved = ray_container(CLUSTER | {"env": {"VLLM_CACHE_ROOT": "/mine"}})["env"]
    assert [each["value"] for each in moved if each["name"] == "VLLM_CACHE_ROOT"] == ["/mine"]


def test_an_own_claim_keeps_its_name_when_it_grows_and_not_in_another_class():
    def claim(**cache):
        instance = instance_of(parsed(data := cluster(model_cache=cache)).spec)
        made = own_claim(instance, instance.cluster.model_cache)
        volume = by_name(pod(data)["spec"]["volumes"])["raycluster-models"]
        assert volume["persistentVolumeClaim"] == {"claimName": made["metadata"]["name"]}
        return made["metadata"]["name"], made["spec"]

    assert claim(size="1Gi")[0] == claim(size="2Gi")[0] != claim(size="2Gi", storage_class="efs")[0]
    wanted = {"accessModes": ["ReadWriteMany"], "resources": {"requests": {"storage": "1Gi"}}}
    assert claim(size="1Gi")[1] == wanted
    assert claim(size="1Gi", storage_class="efs")[1] == wanted | {"storageClassName": "efs"}


@every_kind
def test_the_token_is_only_in_the_downloads_secret(build):
    cache = {"claim": "weights", "env": {"HF_TOKEN": secret_placeholder("hub")}}
    data = build(CACHED | {"model_cache": cache, "env": {"OTHER": secret_placeholder("other")}})
    secrets = {"hub": "hf_sesame", "other": "for-pods", "generated-token": "ray"}
    objects = rendered(data, secrets=secrets).values()
    everything = str([*objects, *(decoded(each) for each in objects if each["kind"] == "Secret")])
    assert ("hf_sesame" in everything, "for-pods" in everything) == (False, True)
    assert download_variables(data, secrets=secrets) == {"HF_TOKEN": "hf_sesame", "OTHER": "for-pods"}
    assert "hf_sesame" not in str(download(data, secrets=secrets)[1])


def test_the_download_gets_the_heads_variables_and_what_workers_tell_the_hub():
    worker = {"env": {"HF_TOKEN": {"secret": "hub", "key": "token"}, "NCCL_DEBUG": "1"}}
    head = {"env": {"HTTPS_PROXY": "head"}, "pod_template": template("ray-head", env=[{"name": "B", "value": "b"}])}
    data = cluster(worker, head=head, env={"A": "all"}, model_cache={"claim": "weights", "env": {"A": "own"}})
    assert download_variables(data) == {
        "A": "own",
        "B": {"name": "B", "value": "b"},
        "HTTPS_PROXY": "head",
        "HF_TOKEN": {"name": "HF_TOKEN", "valueFrom": {"secretKeyRef": {"name": "hub", "key": "token"}}},
    }


def test_the_download_uses_the_mirror_that_a_model_names():
    config = model("acme/chat", runtime_env={"env_vars": {"HF_ENDPOINT": "https://mirror.example"}})
    for data in (openai(config, cluster=CACHE), openai("a.yaml", files={"a.yaml": yaml.dump(config)}, cluster=CACHE)):
        assert download_variables(data) == {"HF_ENDPOINT": "https://mirror.example"}


def test_the_download_runs_as_the_head_does_but_takes_no_gpu_and_none_of_its_disks():
    own = template("ray-head", volumeMounts=[{"name": name, "mountPath": f"/{name}"} for name in ("keys", "disk")])
    own["spec"] |= {"nodeSelector": {"pool": "cpu"}, "imagePullSecrets": [{"name": "registry"}]}
    own["spec"]["volumes"] = [
        {"name": "keys", "secret": {"secretName": "keys"}},
        {"name": "disk", "persistentVolumeClaim": {"claimName": "disk"}},
    ]
    made = download(CLUSTER | {"head": {"gpu": 1, "pod_template": own}, "service_account": "reader"})[1]
    spec, [container] = made["spec"], made["spec"]["containers"]
    assert (container["image"], spec["serviceAccountName"], spec["nodeSelector"]) == (IMAGE, "reader", {"pool": "cpu"})
    assert spec["imagePullSecrets"] == [{"name": "registry"}]
    assert {name for part in container["resources"].values() for name in part} == {"cpu", "memory"}
    names = {"keys", "raycluster-fetcher", "raycluster-models"}
    assert set(by_name(spec["volumes"])) == set(by_name(container["volumeMounts"])) == names
    # No Service and no autoscaler is to take it for one of Ray's pods.
    assert not {"ray.io/cluster", "ray.io/is-ray-node"} & made["metadata"]["labels"].keys()


def test_its_own_template_has_the_last_word_and_pod_security_holds():
    cache = {"claim": "weights", "pod_template": template("fetcher", image="my/fetcher")}
    [container] = download(CLUSTER | {"model_cache": cache, "pod_security": "restricted"})[1]["spec"]["containers"]
    assert (container["image"], container["securityContext"]["capabilities"]) == ("my/fetcher", {"drop": ["ALL"]})


def test_only_an_own_claim_is_given_to_a_group():
    caches = ({"claim": "weights"}, {"size": "1Gi"})
    contexts = [download(CLUSTER | {"model_cache": cache})[1]["spec"]["securityContext"] for cache in caches]
    assert ["fsGroup" in context for context in contexts] == [False, True]


def test_the_order_carries_the_pins_and_what_is_in_use():
    instance = instance_of(parsed(CLUSTER).spec)
    order = fetch_order(instance, "uid", {instance.models[0].key: "abc", "gone": "def"}, {"b", "a"})
    assert {each["name"]: each["pin"] for each in order["models"].values()} == {"chat": "abc", "embed": None}
    assert (order["claim"], order["in_use"]) == ("uid", ["a", "b"])


def test_a_language_model_reads_its_folder_and_keeps_its_id():
    data = openai(model("acme/chat"), cluster=CACHE)
    [config] = handed(data)["args"]["llm_configs"]
    assert config == {"model_loading_config": {"model_id": "acme/chat", "model_source": "/models/acme--chat"}}
    assert "/models/acme--chat" in mounts(data)
    assert handed(openai(model("acme/chat")))["args"]["llm_configs"] == [model("acme/chat")]


def test_prefill_and_decode_share_one_folder():
    config = model("acme/chat", engine=CONNECTOR)
    data = prefill_decode(config, config, cluster=CACHE)
    sources = [each["model_loading_config"]["model_source"] for each in handed(data)["args"].values()]
    assert sources == 2 * [path for path in mounts(data) if path.startswith("/models/")] != []
