import pytest

from pulumi_raycluster.agent.slices import Slices
from tests.agent.pods import pod


def host(name, state="running", **details):
    return pod(name, state=state, replica=name[0], **details)


A0, A1, A2, B0, B1 = map(host, ("a0", "a1", "a2", "b0", "b1"))
NEW_A0, NEW_A1 = host("a0", "pulling", uid="new"), host("a1", "pulling", uid="new too")


def survivors(*looks):
    slices = Slices()
    return [" ".join(each.name for each in slices.survivors(list(pods))) for pods in looks]


@pytest.mark.parametrize("lost", [NEW_A0, host("a0", restarts=1)], ids=["replaced", "restarted"])
def test_the_others_of_a_replica_go_with_a_lost_pod_and_no_other_replica(lost):
    assert survivors([A0, A1, A2, B0, B1], [lost, A1, A2, B0, B1]) == ["", "a1 a2"]


def test_a_loss_is_remembered_while_the_pod_is_away_and_until_the_others_are_gone():
    looks = [A0, A1], [host("a0", "stopping"), A1], [A1], [NEW_A0, A1], [NEW_A0, A1]
    assert survivors(*looks) == ["", "", "", "a1", "a1"]


def test_the_replacements_do_not_replace_each_other_and_are_watched_in_their_turn():
    started = [host("a0", uid="new"), host("a1", uid="new too")]
    looks = [A0, A1], [NEW_A0, A1], [NEW_A0, host("a1", "stopping")], [NEW_A0, NEW_A1], started, [started[0], A1]
    assert survivors(*looks) == ["", "a1", "", "", "", "a0"]


def test_a_replica_that_has_never_run_whole_loses_nothing():
    assert survivors([host("a0", "unschedulable"), A1], [NEW_A0, A1]) == ["", ""]


def test_a_replica_that_was_scaled_away_starts_afresh():
    assert survivors([A0, A1], [], [NEW_A0, A1]) == ["", "", ""]


def test_single_workers_are_left_alone():
    assert survivors([pod("a"), pod("b")], [pod("a", uid="new"), pod("b")]) == ["", ""]
