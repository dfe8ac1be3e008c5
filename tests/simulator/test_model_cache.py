"""What can go wrong with a claim, a source or a download, and what the cache keeps."""

import pytest

from pulumi_raycluster.rollout import model_cache, update
from pulumi_raycluster.rollout.kinds import service
from tests.simulator import promises
from tests.simulator.controllers import name_of, runs_ray
from tests.simulator.programs import USERS_CLAIM, program
from tests.simulator.scenarios import OWN_CLAIM, SCENARIOS, deployed, disturbed, writes_of
from tests.simulator.volumes import CLAIM, add_event
from tests.simulator.world import Disturbance, World

RELOAD = "recreate, to new weights"
(SMALL,), LARGE = SCENARIOS[RELOAD].history, SCENARIOS[RELOAD].edit


@pytest.fixture
def world():
    return deployed(RELOAD).copy()


def with_own_claim(**cache):
    return program("one", size=2, weights="small", cache=OWN_CLAIM | cache)


def harmless_error(world, edit):
    """Of an `up` that must fail before it has started or stopped any Ray pod."""
    before = [pod["metadata"]["uid"] for pod in world.server.find("Pod") if runs_ray(pod)]
    (error,) = world.up(edit).errors
    world.sleep(2)
    assert [pod["metadata"]["uid"] for pod in world.server.find("Pod")] == before
    assert not world.server.find("Job")
    assert not world.server.get("Secret", "api-fetch")
    assert error.endswith("No GPU was asked for, and no pod was stopped.")
    return error


def to_each_download(world, action, times):
    """Acts on that many pods of the download, once each has printed a line."""

    def tick(seconds, tick=world._tick):
        tick(seconds)
        for pod in world.server.find("Pod"):
            if pod["status"]["phase"] == "Running" and name_of(pod) in world.server.logs and len(seen) < times:
                seen.append(name_of(pod))
                action(pod)

    seen, world._tick = [], tick
    return seen


def test_a_wrong_model_fails_with_the_sources_answer(world):
    error = harmless_error(world, SCENARIOS["recreate, to a wrong model"].edit)
    assert "hf://org/missing cannot be fetched: it does not exist.\nNext: check the source." in error


@pytest.mark.parametrize(
    ("mode", "cause"),
    [
        ("ReadWriteOnce", "is ReadWriteOnce, and only one node can mount it"),
        ("ReadOnlyMany", "the download must write to it"),
        (None, "'weights' does not exist in 'ml'"),
    ],
)
def test_a_claim_that_cannot_work_is_refused(mode, cause):
    world = World()
    if mode:
        world.volumes.add_users_claim(USERS_CLAIM, mode)
    assert cause in harmless_error(world, SMALL)


def test_a_claim_that_never_binds_fails_early_and_is_not_left():
    world = World()
    assert 'gets no volume: storageclass.storage.k8s.io "typo" not found' in harmless_error(
        world, with_own_claim(storage_class="typo")
    )
    assert world.seconds < 30
    assert not world.server.find(CLAIM)


def test_a_volume_may_take_longer_than_a_pod_may_be_unschedulable():
    world = World()
    world.volumes.bind_seconds = 30
    run = world.up(with_own_claim() | {"unschedulable_timeout_seconds": 5})
    assert run.green, run.errors
    assert any(line.startswith("waiting for the volume") for line in run.progress)


def test_a_claim_that_waits_for_its_pod_is_not_blamed_for_a_pod_that_fits_no_node():
    world = World()
    world.volumes.add_users_claim(USERS_CLAIM)
    world.volumes.step = lambda _: None
    claim = world.server.patch(CLAIM, USERS_CLAIM, {"status": {"phase": "Pending"}})
    for reason in ("WaitForFirstConsumer", "WaitForPodScheduled"):
        add_event(world.server, claim, reason, "waiting")
    assert "A pod of the download fits no node" in harmless_error(world, SMALL | {"unschedulable_timeout_seconds": 5})


def test_the_claim_of_a_killed_first_deploy_goes_once_another_is_in_use():
    name = "first deploy, with an own claim"
    write = next(number for number, it in enumerate(writes_of(name), 1) if it.startswith(f"create {CLAIM}"))
    world = disturbed(name, "kill", write)
    assert world.up(with_own_claim(storage_class="faster")).green
    assert [claim["spec"]["storageClassName"] for claim in world.server.find(CLAIM)] == ["faster"]


def test_a_volume_that_cannot_be_mounted_is_named_as_the_cause(world):
    world.volumes.mount_error = "mount.nfs: Connection timed out"
    assert "mount.nfs: Connection timed out" in harmless_error(world, LARGE)


def test_a_claim_that_was_replaced_is_filled_again_with_the_pinned_version(world):
    pins = world.stack.models
    assert world.up(SMALL | {"suspend": True}).green
    world.server.delete(CLAIM, USERS_CLAIM)
    world.volumes.add_users_claim(USERS_CLAIM)
    assert world.up(SMALL).green
    assert (world.volumes.downloads, world.stack.models) == (2, pins)


def test_a_download_may_outlast_the_timeout_and_shows_its_progress(world):
    world.volumes.download_seconds = 60
    run = world.up(LARGE)
    assert run.green, run.errors
    assert "fetching chat: 30 GB to go" in run.progress


def test_a_stalled_download_fails_and_the_next_run_finishes_it(world):
    world.volumes.hub = "stalls"
    assert "has not advanced for 40 seconds: fetching chat: 3 GB to go" in harmless_error(world, LARGE)
    world.volumes.hub = "answers"
    assert world.up(LARGE).green


@pytest.mark.parametrize("way", ["by its kubelet", "by a drain"])
def test_an_evicted_download_goes_on_in_another_pod(world, way):
    evict = world.jobs.evict if "kubelet" in way else lambda pod: world.server.delete("Pod", name_of(pod))
    evicted = to_each_download(world, evict, times=1)
    run = world.up(LARGE)
    assert run.green, run.errors
    assert evicted


def test_a_download_that_is_evicted_again_and_again_fails(world):
    world.volumes.download_seconds = 60
    to_each_download(world, world.jobs.evict, times=9)
    assert "evicted too often" in harmless_error(world, LARGE)


def test_a_download_that_a_quota_refuses_fails_with_that_cause(world):
    world.jobs.refuses = lambda _: True
    assert "refuses the pods of the download: exceeded quota" in harmless_error(world, LARGE)


def test_a_filled_cache_needs_no_source_to_heal_scale_or_roll(world):
    world.volumes.hub, pins = "unreachable", world.stack.models
    with world.outage():
        world.server.delete("Pod", next(name_of(it) for it in world.server.find("Pod") if "worker" in name_of(it)), 0)
        world.sleep(15)
    scaled = world.up(program("one", "recreate", size=3, weights="small"))
    assert scaled.green
    assert "create Job api-fetch" not in scaled.writes
    assert world.up(program("two", "recreate", size=2, weights="small")).green
    assert (world.volumes.downloads, world.stack.models) == (1, pins)
    assert "no route to host" in harmless_error(world, LARGE)


def test_the_way_back_to_a_standby_waits_for_no_download(world):
    small, large = (program("one", size=2, weights=it, keep_previous_seconds=300) for it in ("small", "large"))
    assert world.up(small).green
    assert world.up(large).green
    run = world.up(small)
    assert run.green
    assert "create Job api-fetch" not in run.writes


def test_unused_weights_are_pruned_and_come_back_at_their_pin(world):
    pins, again = world.stack.models, deployed("back to pruned weights").copy()
    assert sum(bool(folder.version) for folder in again.volumes.folders.values()) == 1
    assert again.up(SCENARIOS["back to pruned weights"].edit).green
    assert (again.volumes.downloads, again.stack.models) == (3, pins)


def test_only_an_edit_moves_a_pin(world):
    pins, moved = world.stack.models, {"chat": {"source": "hf://org/small", "pin_token": "2"}}
    assert world.up(SMALL | {"restart_token": "2"}).green
    assert world.stack.models == pins == {"chat": "hf://org/small@commit-1"}
    assert world.up(SMALL | {"cluster": SMALL["cluster"] | {"models": moved}}).green
    assert world.stack.models == {"chat": "hf://org/small@commit-2"}


def test_a_revert_removes_the_download_of_a_killed_run_with_its_token(world):
    world.up(LARGE, Disturbance("kill", writes_of(RELOAD).index("create Job api-fetch") + 1))
    assert world.server.get("Secret", "api-fetch")
    assert world.up(SMALL).green
    assert not world.server.get("Secret", "api-fetch")


def forgetting(position, order=model_cache.fetch_order):
    return lambda *arguments: order(*(type(it)() if at == position else it for at, it in enumerate(arguments)))


FAULTS = {
    "nothing is filled": (update, "fill_cache", lambda *_: {}, RELOAD, "is filled"),
    "no folder counts as used": (model_cache, "fetch_order", forgetting(3), RELOAD, "is removed under"),
    "pins are forgotten": (model_cache, "fetch_order", forgetting(2), "back to pruned weights", "has moved"),
    "an old claim stays": (update, "remove_unused_claims", lambda *_: None, "to another own claim", "left the claims"),
    "nothing is pulled": (service, "pull_for_generation", lambda *_: None, "recreate, with a slow pull", "have pulled"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_planted_fault_is_found(fault, monkeypatch):
    *planted, name, complaint = FAULTS[fault]
    world = deployed(name).copy()
    monkeypatch.setattr(*planted)
    with pytest.raises(promises.Broken, match=complaint):
        world.up(SCENARIOS[name].edit)
