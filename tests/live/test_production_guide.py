"""The production guide, with the real `ray.serve.llm`, the `openai` client and a stand-in for vLLM."""

import json
import re

import pytest

from tests.live.damage import evict
from tests.live.gpus import counting_pods, fake_gpus
from tests.live.guide import MODEL, STAND_IN, TOKEN, Guide
from tests.live.lab import eventually

pytestmark = pytest.mark.soak

WORKERS = "ray.io/node-type=worker"
PREFIX_ROUTER = {"request_router_class": "ray.serve.llm.request_router.PrefixCacheAffinityRouter"}
BROKEN_STREAM = r"Model 'chat' does not answer:\s+POST /v1/chat/completions got a stream that failed: "
ASK_RAY = """
import os, urllib.request as r
for path in ("serve/applications/", "v0/actors?detail=1"):
    headers = {"Authorization": "Bearer " + os.environ["RAY_AUTH_TOKEN"], "User-Agent": "test"}
    print(r.urlopen(r.Request("http://localhost:8265/api/" + path, headers=headers)).read().decode())
"""


@pytest.fixture(scope="module", autouse=True)
def gpus():
    with fake_gpus(8):
        yield


@pytest.fixture
def guide(shared):
    def deploy(stack):
        made = Guide(stack, STAND_IN)
        assert made.deploy().warnings == []
        return made

    return shared.get(deploy)


def whole(*versions, tokens=20):
    return {f"{version} " * tokens for version in versions}


def test_the_engine_has_the_hubs_token_and_neither_rays_logs_nor_its_status_do(guide):
    """The engine does not start without the token."""
    assert "LLMServer:chat" in (status := guide.namespace.python(f"{guide.selected}-head-0", ASK_RAY))
    search = ["sh", "-c", f"grep -rlF -e {TOKEN} /tmp/ray/session_latest/logs || test $? = 1"]
    logs = [guide.namespace.kubectl("exec", pod, "--", *search) for pod in guide.namespace.pods()]
    assert (TOKEN in status, "".join(logs)) == (False, "")


def test_evicting_the_worker_that_holds_the_only_ingress_loses_no_token(guide):
    (address,) = guide.deployments()["OpenAiIngress"]["nodes"]
    names = {pod["status"]["podIP"]: pod["metadata"]["name"] for pod in guide.namespace.find("pods", WORKERS)}
    pod = names[address]
    budget = f"{guide.selected}-workers"
    eventually(lambda: guide.namespace.get("pdb", budget)["status"]["disruptionsAllowed"], 90, "one worker may go")
    # The long answers outlast the 20 seconds that Serve itself gives a replica.
    with guide.chats() as chats, guide.chats(clients=4, tokens=450) as long:
        assert evict(guide, pod).returncode == 0
        eventually(lambda: pod not in guide.namespace.pods(), 400, "the worker goes")
    assert (chats.failures + long.failures, chats.texts) == ([], whole(guide.version))
    assert long.texts == whole(guide.version, tokens=450)
    eventually(lambda: guide.stack.status("chat").returncode == 0, 240, "the model is whole again")


def test_a_third_replica_is_added_in_place_and_no_model_is_loaded_again(guide):
    def replicas():
        status = guide.namespace.python(f"{guide.selected}-head-0", ASK_RAY).splitlines()[0]
        deployments = json.loads(status)["applications"]["default"]["deployments"].values()
        return {replica["replica_id"] for deployment in deployments for replica in deployment["replicas"]}

    sizes, before = [f"{MODEL}.deployment_config.num_replicas", "cluster.workers.model.replicas"], replicas()
    assert "chat: in place" in guide.propose(dict.fromkeys(sizes, 3)).preview().succeeds().output
    with guide.chats() as chats:
        guide.deploy(dict.fromkeys(sizes, 3))
        assert (len(replicas() - before), before - replicas()) == (1, set())
        guide.deploy(dict.fromkeys(sizes, 2))
    assert (chats.failures, guide.deployments()["LLMServer:chat"]["running"]) == ([], 2)


@pytest.mark.parametrize(
    ("mode", "told", "reaches_clients"),
    [
        (
            "error",
            BROKEN_STREAM + "EngineCore",
            False,
        ),
        (
            "raise",
            BROKEN_STREAM + "the stream",
            False,
        ),
        ("late error", r"(?s)has (\d+) of \d+ requests failing.*An error in a stream: EngineCore died", True),
        ("slow", r"The canary failed after \d+ seconds: the time .* `max_latency_ratio` allows 2 times", False),
    ],
    ids=["error", "raise", "late error", "slow"],
)
def test_a_bad_release_does_not_get_the_traffic(guide, mode, told, reaches_clients):
    serving = guide.selected
    with guide.chats(clients=8) as chats:
        run = guide.propose({"cluster.env.MODE": mode}).up().wait()
    assert (run.code != 0, bool(re.search(told, run.output)), guide.selected) == (True, True, serving)
    assert (bool(chats.failures), len(chats.failures) < 20, TOKEN in run.output) == (reaches_clients, True, False)


def test_a_good_release_passes_and_a_rollback_loads_no_model(guide):
    first = {"cluster.env.VERSION": guide.version}
    with guide.chats(clients=8) as chats:
        run = guide.deploy(second := guide.next_version())
        pods = guide.namespace.pods()
        guide.deploy(first)
    assert ("canary passed" in run.output, run.warnings, guide.namespace.pods()) == (True, [], pods)
    assert (chats.failures, chats.texts) == ([], whole(*first.values(), *second.values()))


def test_stepwise_needs_one_spare_gpu_also_with_the_prefix_router(new_stack, shared):
    shared.discard()
    routed = {f"{MODEL}.deployment_config.request_router_config": PREFIX_ROUTER}
    with new_stack() as stack:
        guide = Guide(stack, STAND_IN | routed | {"strategy": "stepwise", "keep_previous_seconds": 0, "canary": False})
        guide.deploy()
        actors = guide.namespace.python("chat-1-head-0", "import os; os.system('ps -A -o args')")
        assert "ray::PrefixTreeActor" in actors
        with guide.chats() as chats, counting_pods(guide.namespace, WORKERS) as counts:
            run = guide.deploy(guide.next_version())
    assert (chats.failures, chats.texts, max(counts), run.warnings) == ([], whole("v1", "v2"), 3, [])
