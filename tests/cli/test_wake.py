import pytest

from pulumi_raycluster.cli import main, submit, wake
from pulumi_raycluster.kube.sidecar_status import send
from tests.rollout.fake_cluster import FakeCluster
from tests.specs import cluster

SLEEP = {"since": "noon", "head": "batch-head", "head_uid": "of the head that is gone", "pods": 2}


@pytest.fixture
def batch(kubernetes, monkeypatch):
    monkeypatch.setattr(wake, "Clock", lambda: kubernetes.clock)
    return FakeCluster(cluster(idle_suspend_seconds=60), kubernetes).route().match()


def stop(batch):
    for pod, workload in zip(batch.pods, batch.workloads, strict=True):
        batch.remove(pod)
        workload["spec"]["replicas"] = 0


@pytest.fixture
def asleep(kubernetes, batch):
    stop(batch)
    send(kubernetes.api, "batch", {"sleep": SLEEP})
    return batch


def wakes_with_its_head(batch):
    """Plays the controllers and the new head's sidecar."""

    def follow():
        if batch.workloads[0]["spec"]["replicas"]:
            batch.workers["spec"]["replicas"] = 1
            batch.kubernetes.objects |= {f"Pod/{pod['metadata']['name']}": pod for pod in batch.pods}
            send(batch.kubernetes.api, "batch", {"sleep": None})

    batch.clock.meanwhile.append(follow)


def test_a_sleeping_cluster_is_healthy_until_it_is_woken(asleep, capsys):
    assert (main(["status"]), "asleep" in capsys.readouterr().out.split()) == (0, True)
    wakes_with_its_head(asleep)
    assert (main(["wake", "batch"]), capsys.readouterr().out, asleep.sizes) == (0, "batch is awake.\n", [1, 1])


def test_a_head_that_does_not_come_is_given_up(asleep, capsys):
    assert main(["wake", "batch", "--timeout", "30"]) == 2
    assert "batch is not awake after 30 seconds" in capsys.readouterr().err


def test_one_that_its_program_has_suspended_is_not_started(batch, capsys):
    stop(batch)
    assert (main(["wake", "batch"]), batch.sizes) == (2, [0, 0])
    assert "is suspended by its program" in capsys.readouterr().err


def test_one_that_never_sleeps_is_not_touched(kubernetes, capsys):
    FakeCluster(cluster(), kubernetes)
    assert (main(["wake", "batch"]), kubernetes.writes) == (2, [])
    assert "has no `idle_suspend_seconds`" in capsys.readouterr().err


def test_submit_wakes_it_before_it_looks_for_the_head(asleep, monkeypatch, tmp_path):
    def tunnel(_, head):
        raise InterruptedError(head().cluster)

    (tmp_path / "job").mkdir()
    (tmp_path / "job/job.py").touch()
    monkeypatch.chdir(tmp_path / "job")
    monkeypatch.setattr(submit, "tunnel", tunnel)
    wakes_with_its_head(asleep)
    with pytest.raises(InterruptedError, match="batch"):
        main(["submit", "batch", "--", "true"])
