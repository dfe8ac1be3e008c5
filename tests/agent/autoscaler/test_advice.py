from types import SimpleNamespace

import pytest

from pulumi_raycluster.agent.autoscaler.advice import Advice
from tests.agent.pods import pod

PATIENCE = 300
STUCK = pod("stuck", "spot", "unschedulable")


def group(name, least=0, most=4, hosts=1):
    return {"groupName": name, "minReplicas": least, "maxReplicas": most, "numOfHosts": hosts}


class Rounds:
    def __init__(self):
        self.seconds, self.sold_out = 1000, []
        self.groups, self.work = [group("spot"), group("other"), group("cpu")], [{"spot", "other"}]
        self.advice = Advice(lambda pod: self.sold_out.append(pod.name), lambda: self.seconds)
        self.advice.takers = lambda _: self.work

    def look(self, *pods, after=0):
        self.seconds += after
        self.advice.follow(self.groups, list(pods), PATIENCE)
        return self.advice.hopeless

    def wait_out(self, *pods):
        self.look(*pods)
        return self.look(*pods, after=PATIENCE)

    def idle_times(self, **by_pod):
        nodes = [SimpleNamespace(instance_id=name, idle_duration_ms=idle) for name, idle in by_pod.items()]
        self.advice.join_idle_times(nodes)
        return {node.instance_id: node.idle_duration_ms for node in nodes}


@pytest.fixture
def rounds():
    return Rounds()


def test_a_pod_that_fits_nowhere_is_given_up_after_its_time_and_told_of_once(rounds):
    assert [rounds.look(STUCK, after=each) for each in (0, PATIENCE - 1, 1, 5)] == [set(), set(), {"stuck"}, {"stuck"}]
    assert rounds.sold_out == ["stuck"]


@pytest.mark.parametrize("state", ["pulling", "gated", "running"])
def test_a_pod_that_has_a_node_or_waits_in_a_queue_is_never_given_up(rounds, state):
    assert rounds.wait_out(pod("slow", "spot", state)) == set()


def test_a_pod_that_gets_a_node_at_the_last_moment_is_kept(rounds):
    assert (rounds.wait_out(STUCK), rounds.look(pod("stuck", "spot", "pulling"))) == ({"stuck"}, set())


def test_a_new_pod_of_the_same_name_has_its_own_time(rounds):
    rounds.look(STUCK)
    assert rounds.look(pod("stuck", "spot", "unschedulable", uid="new"), after=PATIENCE) == set()


@pytest.mark.parametrize(
    ("work", "falls_back"),
    [
        ([{"spot"}], False),
        ([{"spot"}, {"spot", "cpu"}], False),
        ([{"cpu"}], False),
        ([], False),
        ([{"spot", "other"}, {"spot", "cpu"}, {"cpu"}, set()], True),
    ],
    ids=["only it can", "only it can do a part", "work for others", "no work", "others share it"],
)
def test_it_is_given_up_only_if_others_could_do_its_work(rounds, work, falls_back):
    rounds.work = work
    assert (bool(rounds.wait_out(STUCK)), bool(rounds.sold_out)) == (falls_back, falls_back)


@pytest.mark.parametrize(
    ("other", "pods"),
    [(group("other", most=1), [pod("full", "other")]), (group("other", most=0), []), (group("other", 2, 2), [])],
    ids=["at its maximum", "suspended", "of a fixed size"],
)
def test_a_group_that_could_do_the_work_must_have_room(rounds, other, pods):
    rounds.groups[1] = other
    assert rounds.wait_out(STUCK, *pods) == set()


def test_the_pods_of_a_minimum_are_kept(rounds):
    rounds.groups[0] = group("spot", least=2)
    assert len(rounds.wait_out(*(pod(name, "spot", "unschedulable") for name in "abc"))) == 1


@pytest.mark.parametrize(("idle", "hopeless"), [(5, {"joined", "stuck"}), (0, set())])
def test_a_replica_is_given_up_whole_unless_a_host_works(rounds, idle, hopeless):
    rounds.idle_times(joined=idle)
    hosts = pod("joined", "spot", replica="r"), pod("stuck", "spot", "unschedulable", replica="r")
    assert rounds.wait_out(*hosts) == hopeless


def test_a_sold_out_group_comes_last_for_ten_minutes_and_the_one_tried_longest_ago_before_it(rounds):
    def ranks():
        return [rounds.advice.preference(name) for name in ("cpu", "spot", "other")]

    rounds.wait_out(STUCK)
    rounds.wait_out(pod("next", "other", "unschedulable"))
    assert ranks()[0] > ranks()[1] > ranks()[2]
    rounds.seconds += 600 - PATIENCE
    assert ranks()[0] == ranks()[1] > ranks()[2]


def hosts(*names):
    return [pod(name, "spot", replica=name[0]) for name in names]


def test_the_hosts_of_a_replica_are_as_idle_as_its_busiest(rounds):
    rounds.look(*hosts("a0", "a1", "b0", "b1"), pod("single", "cpu"))
    assert rounds.idle_times(a0=0, a1=90, b0=70, b1=80, single=60) == {
        "a0": 0,
        "a1": 0,
        "b0": 70,
        "b1": 70,
        "single": 60,
    }
    assert rounds.advice.busy == {"a0"}


@pytest.mark.parametrize(
    ("idle", "kept"),
    [
        ({"a0": 70, "a1": 70, "b0": 90, "b1": 0}, {"b0", "b1"}),
        ({"a0": 90, "a1": 90, "b0": 70, "b1": 70}, {"b0", "b1"}),
        ({"a0": 90, "a1": 90, "b0": 70}, {"a0", "a1"}),
    ],
    ids=["the one that works", "the one that has worked last", "the one that is whole"],
)
def test_a_minimum_is_made_up_of_whole_replicas(rounds, idle, kept):
    rounds.groups[0] = group("spot", least=1, hosts=2)
    rounds.look(*hosts("a0", "a1", "b0", "b1"))
    assert {name for name, time in rounds.idle_times(**idle).items() if not time} == kept
