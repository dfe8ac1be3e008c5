"""`up` fetches models and images first, so that no GPU waits and no old pod stops for nothing."""

import os
import re
import time
from pathlib import Path

import pytest
from huggingface_hub import hf_hub_download

from tests.hub import Hub
from tests.live.guide import MODEL, TOKEN, Guide
from tests.live.job import Job
from tests.live.lab import ROOT, eventually
from tests.live.models import HUB_URL, registry, serving, shared_volume
from tests.live.nodes import further_nodes, nodes_of, place
from tests.live.service import IMAGE, SMALL, SUSPENDED, Service, source_of
from tests.live.stack import Code, declaration
from tests.live.test_job_logs import s3
from tests.live.traffic import Load, get

pytestmark = pytest.mark.soak

CACHE = {"claim": "weights", "env": {"HF_ENDPOINT": HUB_URL}}
WORKERS = "ray.io/node-type=worker"


@pytest.fixture
def hub(tmp_path):
    return Hub(tmp_path / "hub")


def real_model(repository, *names):
    return {name: Path(hf_hub_download(repository, name)) for name in names}


def cached(volume):
    """The weights in each folder that pods could mount."""
    return sorted(
        path.read_bytes()[:2] for path in volume.glob("pulumi-raycluster/*/weights") if not path.parent.suffix
    )


def test_a_real_model_is_fetched_once_and_pods_on_two_nodes_heal_and_roll_with_every_source_gone(stack, hub):
    files = real_model("sentence-transformers/all-MiniLM-L6-v2", "model.safetensors", "vocab.txt")
    commit = hub.push("team/words", files | {"notes": b"first"}, token=TOKEN)
    hub.add_file("labels.txt", b"from the web")
    hub.throttle(15e6)
    models = {"words": "hf://team/words", "web": f"{HUB_URL}/files/labels.txt", "bucket": "s3://team/lora"}
    with further_nodes(1) as (second,), shared_volume(stack) as volume:
        second.boot()
        with serving(hub), s3() as pod:
            pod["spec"]["containers"][0]["name"] = "fetcher"
            address = pod["spec"]["containers"][0]["env"][0]["value"].removeprefix("http://")
            get(address, "/team/lora/a/adapter", "-X", "PUT", "-H", "Content-Type: text/plain", "-d", "from the bucket")
            token = {"HF_TOKEN": Code(f"pulumi.Output.secret({TOKEN!r})")}
            changes = {
                "cluster.models": models,
                "cluster.model_cache": CACHE | {"env": CACHE["env"] | token, "pod_template": pod},
                "cluster.workers.cpu.pod_template.spec.nodeSelector": {"kubernetes.io/hostname": "node"},
                "cluster.workers.far": SMALL | {"pod_template": {"spec": {"nodeSelector": {"lab/workers": "yes"}}}},
                "files": {"application.py": source_of("embedder.py")},
            }
            place(workers=second.name)
            service = Service(stack, changes)
            service.propose()
            (stack.folder / "__main__.py").write_text(
                (stack.folder / "__main__.py").read_text() + "pulumi.export('models', api.models)\n"
            )
            assert "first fetches s3://team/lora, " in stack.preview().succeeds().output
            run = stack.up().until(r"fetching .*words: [\d.]+ MB of 91.1 MB at [\d.]+ MB/s")
            assert service.namespace.pods() == {}
            assert TOKEN not in run.succeeds().output + stack.state()
            assert stack.outputs()["models"]["words"] == f"hf://team/words@{commit}"
            assert stack.changes() == []
        assert hub.sent()["model.safetensors"] == files["model.safetensors"].stat().st_size
        assert nodes_of(service.namespace, WORKERS) == {"node", second.name}
        assert service.get("/?file=web/labels.txt") == "from the web"
        assert service.get("/?file=bucket/a/adapter") == "from the bucket"
        worker = next(iter(service.namespace.pods(WORKERS)))
        inside = (
            "import os; print(os.access('/models/words', os.W_OK), os.access(os.environ['VLLM_CACHE_ROOT'], os.W_OK))"
        )
        assert service.namespace.python(worker, inside) == "False True"
        assert TOKEN not in service.namespace.kubectl("exec", worker, "--", "env")

        hub.push("team/words", files | {"notes": b"second"})
        service.namespace.kubectl("delete", "pod", worker, "--grace-period=1")
        eventually(lambda: service.status().returncode == 0 and len(service.endpoints()) == 3, 120, "it heals")
        with Load(service.address) as load:
            service.deploy(service.next_version())
        assert (load.failures, set(load.replies)) == ([], {"v1 384", "v2 384"})
        assert service.get("/?file=words/notes") == "first"

        before = sorted(volume.rglob("*"))
        stack.destroy().succeeds()
        assert (sorted(volume.rglob("*")), service.namespace.objects()) == (before, [])
        assert service.namespace.get("pvc", "weights")["status"]["phase"] == "Bound"


def test_what_cannot_be_fetched_fails_with_its_cause_before_any_pod_of_ray(stack, hub):
    hub.push("team/open", {"weights": os.urandom(3 * 10**6)})
    hub.push("team/gated", {"weights": b"w"}, token=TOKEN)
    service = Service(stack, {"cluster.models.chat": "hf://team/open", "cluster.model_cache": CACHE})
    causes = {
        "the hub has no such repository": {"cluster.models.chat": "hf://team/opne"},
        "it is gated, and there is no token": {"cluster.models.chat": "hf://team/gated"},
        "free, and chat would take 3.0 MB more": {},
        "is ReadWriteOnce, and only one node can mount it": {"cluster.model_cache.claim": "disk"},
        "gets no volume: storageclass": {"cluster.model_cache": {"size": "1Gi", "storage_class": "nfz"}},
    }
    with serving(hub), shared_volume(stack, megabytes=1), shared_volume(stack, "disk", "ReadWriteOnce"):
        for cause, changes in causes.items():
            output = service.propose(changes).up().fails().output
            assert (cause in output, "No GPU was asked for" in output) == (True, True)
            assert service.namespace.find("statefulsets,deployments,jobs") == []
        stack.destroy().succeeds()
        assert {
            claim["metadata"]["name"]
            for claim in service.namespace.find("pvc")
            if "deletionTimestamp" not in claim["metadata"]
        } == {"weights", "disk"}


def test_two_services_share_a_download_that_outlasts_a_kill_and_old_versions_go(stack, hub):
    size = 24 * 10**6
    for version in (b"v1", b"v2", b"v3"):
        hub.push("team/chat", {"weights": version + os.urandom(size - 2)}, branch=version.decode())

    def program(version):
        changes = {"cluster.models.chat": f"hf://team/chat@{version}", "cluster.model_cache": CACHE}
        arguments = Service(stack, changes | SUSPENDED).arguments
        return stack.write("".join(declaration("RayService", name, arguments) for name in ("api", "other")))

    with serving(hub), shared_volume(stack) as volume:
        (volume / "theirs").write_text("a user's own")
        hub.throttle(2e6)
        program("v1").up().until(r"fetching chat: [3-9]\.\d MB").kill()
        stack.namespace.kubectl("delete", "jobs", "--all", "--cascade=foreground")
        assert (cached(volume), 0 < hub.sent()["weights"] < size) == ([], True)
        stack.unlock()
        hub.throttle(5e6)
        stack.up().succeeds()
        # The kill loses what was on its way.
        assert (cached(volume), size <= hub.sent()["weights"] < size * 1.15) == ([b"v1", b"v1"], True)
        hub.throttle(None)
        hub.push("team/chat", {"weights": b"moved"}, branch="v1")
        for version in ("v2", "v3"):
            program(version).up().succeeds()
        assert cached(volume) == [b"v2", b"v2", b"v3", b"v3"]
        program("v1").up().succeeds()
        assert (cached(volume), (volume / "theirs").exists()) == ([b"v1", b"v1", b"v3", b"v3"], True)


def test_a_job_reads_a_model_from_a_claim_that_up_makes_and_destroy_deletes(stack, hub):
    hub.push("team/chat", {"weights": b"forty-two"})
    cache = {"size": "1Gi", "storage_class": stack.namespace.name, "env": CACHE["env"]}
    changes = {"cluster.models.chat": "hf://team/chat", "cluster.model_cache": cache, "cluster.workers": {}}
    with serving(hub), shared_volume(stack, claimed=False):
        job = Job(stack, changes | {"entrypoint": "cat /models/chat/weights"})
        job.propose().up().succeeds()
        assert "forty-two" in job.logs()
        stack.destroy().succeeds()
        eventually(lambda: not job.namespace.find("pvc"), 30, "the claim goes")


def test_under_recreate_a_wrong_image_stops_nothing_and_a_right_one_is_pulled_while_the_old_pods_serve(stack):
    service = Service(stack, {"strategy": "recreate", "cluster.ray_version": "2.61.0"}).deployed()
    pods, image = service.namespace.pods(), f"localhost:5001/slow:{stack.namespace.name}"
    with registry(seconds=12):
        with Load(service.address) as load:
            output = service.propose({"cluster.image": "localhost:5000/ray:typo"}).up().fails().output
            errors = output.partition("Diagnostics:")[2]
            assert (errors.count("cannot be pulled"), "No pod was stopped." in errors) == (1, True)
            assert (
                f"pulls {image} before any pod stops"
                in service.propose({"cluster.image": image}).preview().wait().output
            )
            run = stack.up().until("pulling the new image")
            time.sleep(8)
        assert (load.failures, service.namespace.pods()) == ([], pods)
        assert run.succeeds().warnings == []
    pulls = [
        each for each in service.namespace.find("events") if each["reason"] == "Pulling" and image in each["message"]
    ]
    assert [bool(re.match("api-pull-", each["involvedObject"]["name"])) for each in pulls] == [True]
    assert (service.get(), service.namespace.find("jobs")) == ("v1", [])


def test_a_wrong_image_leaves_a_cluster_as_it_is(stack):
    def program(image):
        return stack.write(declaration("RayCluster", "batch", {"image": image, "ray_version": "2.61.0", "head": SMALL}))

    program(IMAGE).up().succeeds()
    pods = stack.namespace.pods()
    assert "No pod was stopped." in program("localhost:5000/ray:typo").up().fails().output
    assert (stack.namespace.pods(), stack.status("batch").returncode) == (pods, 0)


def test_a_language_model_in_a_config_file_is_read_from_the_cache(stack, hub):
    repository = "HuggingFaceTB/SmolLM2-135M-Instruct"
    names = ("config.json", "generation_config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json")
    hub.push(repository, real_model(repository, *names) | {"onnx/model.onnx": b"unused"}, token=TOKEN)
    config = {
        "model_loading_config": {"model_id": "chat", "model_source": repository},
        "accelerator_config": {"kind": "cpu"},
    }
    env = CACHE["env"] | {"HF_TOKEN": {"secret": "hub", "key": "token"}}
    changes = {MODEL: "chat.yaml", "cluster.model_cache": CACHE | {"env": env}}
    changes["files"] = {"chat.yaml": str(config), "cpu_engine.py": (ROOT / "examples/llm/cpu_engine.py").read_text()}
    with serving(hub), shared_volume(stack):
        guide = Guide(stack, changes)
        stack.run("config", "set", "cpu", "true").succeeds()
        guide.deploy()
        with guide.chats(clients=1) as chats:
            pass
    assert (chats.failures, ["Paris" in text for text in chats.texts]) == ([], [True])
    assert set(hub.sent()) == set(names)
