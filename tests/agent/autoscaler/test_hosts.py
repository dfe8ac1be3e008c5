"""A group with two hosts in each replica, as Ray's autoscaler reads and patches it."""

from types import SimpleNamespace

import pytest

from pulumi_raycluster.agent.autoscaler.hosts import pod_name
from pulumi_raycluster.agent.autoscaler.workers import Workers
from tests.agent.pods import pod

ALIVE, DEAD = 1, 2
A, B = ["a0-0", "a1-0"], ["b0-0", "b1-0"]


class Cluster:
    """Kubernetes, whose controller acts when a test calls `settle`."""

    def __init__(self):
        self.sizes, self.made, self.events = dict.fromkeys(("a0", "a1", "b0", "b1"), 0), 0, []
        self.pods = {"head": pod("head", "headgroup")}
        self.spec, self.options = {"groupName": "gpu", "minReplicas": 0, "maxReplicas": 2, "numOfHosts": 2}, {}
        self.others = []
        self.restart()

    def restart(self):
        self.workers = Workers(self, "ml", "batch")

    def find(self, resource, _selector):
        if resource == "pods":
            return {"items": [each.data for each in self.pods.values()]}
        return {"items": [{"metadata": {"name": name}, "spec": {"replicas": n}} for name, n in self.sizes.items()]}

    def get(self, _resource, _name):
        return {"spec": {}}

    def scale(self, _resource, name, size):
        self.sizes[name] = size

    def delete(self, _resource, name, grace):
        if name in self.pods and (grace == 0 or not self.pods[name].cut_off):
            del self.pods[name]

    def note(self, subject, reason, _message, *, warning):
        self.events.append((subject.name, reason, warning))

    def put(self, name, state="running", **details):
        self.pods[name] = pod(name, state=state, replica=name[0], **details)

    def settle(self, state="running"):
        for name in (f"{name}-0" for name, size in self.sizes.items() if size):
            if name not in self.pods:
                self.made += 1
                self.put(name, state, uid=str(self.made))

    def look(self, **minimums):
        groups = [{"deployment": None, "hosts": [["a0", "a1"], ["b0", "b1"]], "spec": self.spec}, *self.others]
        view = self.workers.reconcile({"options": self.options, "head": {}, "groups": groups}, minimums)
        seen = view["spec"]["workerGroupSpecs"][0]
        return [seen[key] for key in ("minReplicas", "replicas", "maxReplicas", "numOfHosts")]

    def patch_group(self, **changes):
        self.workers.apply([{"path": f"/spec/workerGroupSpecs/0/{key}", "value": it} for key, it in changes.items()])

    def ask_for(self, pods, state="running"):
        self.look()
        self.patch_group(replicas=pods)
        self.settle(state)
        self.look()

    def give_up(self, name):
        self.patch_group(replicas=len(self.shown) - 1, scaleStrategy={"workersToDelete": [self.shown[name]]})

    def join(self, *names, busy=(), dead=()):
        """Returns the ids under which the autoscaler gets to see the nodes."""
        nodes = [
            SimpleNamespace(
                node_id=f"node of {uid}".encode(),
                instance_id=name,
                status=status,
                idle_duration_ms=0 if name in busy else 9,
            )
            for name, uid, status in [*((it, self.pods[it].uid, ALIVE) for it in names), *((*it, DEAD) for it in dead)]
        ]
        self.workers.adjust_nodes(nodes, DEAD)
        return [node.instance_id for node in nodes]

    @property
    def shown(self):
        ids = [each["metadata"]["name"] for each in self.workers.pods()["items"]]
        return {pod_name(each): each for each in ids if each != "head"}

    @property
    def running(self):
        return [f"{name}-0" for name, size in self.sizes.items() if size]


@pytest.fixture
def cluster():
    return Cluster()


@pytest.mark.parametrize(("pods", "running"), [(1, A), (2, A), (3, A + B), (9, A + B)])
def test_work_for_any_number_of_pods_gets_whole_replicas_and_ray_sees_what_it_has_asked_for(cluster, pods, running):
    cluster.ask_for(pods)
    assert (cluster.running, cluster.look(), list(cluster.shown)) == (running, [0, min(pods, 4), 4, 1], running[:pods])


def test_a_further_pod_is_the_spare_host_of_a_replica_that_runs(cluster):
    cluster.sizes |= {"b0": 1, "b1": 1}
    cluster.ask_for(2)
    assert cluster.running == B


def test_a_replica_whose_last_pods_are_still_stopping_is_passed_over(cluster):
    cluster.put("a1-0", "stopping")
    cluster.ask_for(1)
    assert cluster.running == B


@pytest.mark.parametrize(("least", "floor", "running"), [(1, 0, A), (0, 1, A), (1, 3, A + B), (0, 99, A + B)])
def test_a_minimum_is_rounded_up_to_whole_replicas(cluster, least, floor, running):
    cluster.spec["minReplicas"] = least
    assert (cluster.look(gpu=floor), cluster.running) == ([len(running), len(running), 4, 1], running)


def test_a_replica_that_pulumi_has_yet_to_create_is_not_offered(cluster):
    del cluster.sizes["a1"]
    cluster.ask_for(4)
    assert (cluster.running, cluster.look()) == (B, [0, 2, 2, 1])


def test_a_new_autoscaler_completes_half_a_replica_and_can_remove_it(cluster):
    cluster.sizes["a1"] = 1
    cluster.look()
    assert cluster.running == A
    cluster.give_up("a0-0")
    assert cluster.running == []


def test_a_host_that_joins_unasked_is_shown_under_the_id_of_its_node(cluster):
    cluster.ask_for(1)
    asked = cluster.shown["a0-0"]
    assert cluster.join(*A) == cluster.join(*A) == list(cluster.shown.values())
    assert (cluster.shown["a0-0"], cluster.look()[1]) == (asked, 2)


def test_the_replica_of_the_host_that_ray_removes_goes_whole_and_no_other(cluster):
    cluster.ask_for(4)
    cluster.join(*A, *B, busy=B)
    cluster.give_up("a1-0")
    assert (cluster.look()[1], cluster.running, list(cluster.pods), cluster.events) == (2, B, ["head", *B], [])


@pytest.mark.parametrize(("busy", "running"), [(["a0-0"], A), ([], [])])
def test_a_starting_host_that_ray_gives_up_takes_along_no_host_that_works(cluster, busy, running):
    cluster.ask_for(2)
    cluster.join("a0-0", busy=busy)
    cluster.give_up("a1-0")
    assert (cluster.running, list(cluster.pods), "a1-0" in cluster.shown) == (running, ["head", *running], False)


def test_the_id_of_a_replaced_host_neither_names_nor_removes_its_successor(cluster):
    cluster.ask_for(2)
    old, lost = cluster.join(*A), [(name, cluster.pods.pop(name).uid) for name in A]
    cluster.settle()
    cluster.look()
    ids = cluster.join(*A, dead=lost)
    assert (ids, len(set(ids))) == ([*cluster.shown.values(), *old], 4)
    cluster.patch_group(scaleStrategy={"workersToDelete": old})
    assert (cluster.running, list(cluster.pods)) == (A, ["head", *A])


def test_a_replica_that_loses_a_pod_is_replaced_whole_once_and_an_event_says_so(cluster):
    cluster.ask_for(4)
    before = {each.uid for each in cluster.pods.values()}
    del cluster.pods["a0-0"]
    for _ in range(3):
        cluster.settle()
        cluster.look()
    assert [name for name, each in cluster.pods.items() if each.uid not in before] == A
    assert (cluster.made, cluster.events) == (6, [("a1", "ReplicaReplaced", True)])


@pytest.mark.parametrize(("state", "stays"), [("lost", False), ("stopping", True)])
def test_only_a_host_on_a_lost_node_is_deleted_by_force(cluster, state, stays):
    cluster.ask_for(2)
    cluster.put("a0-0", state)
    cluster.look()
    assert ("a0-0" in cluster.pods) == stays


@pytest.mark.parametrize(("options", "hopeless"), [({"fallbackSeconds": 0}, A), ({}, [])], ids=["now", "older version"])
def test_a_replica_that_fits_nowhere_is_given_up_whole_with_one_event(cluster, options, hopeless):
    cluster.options, cluster.workers.advice.takers = options, lambda _: [{"gpu", "other"}]
    cluster.others = [{"deployment": "other", "spec": cluster.spec | {"groupName": "other", "numOfHosts": 1}}]
    cluster.ask_for(1, "unschedulable")
    cluster.look()
    assert sorted(cluster.workers.advice.hopeless) == hopeless
    assert cluster.events == [("a0", "SoldOut", True)] * bool(hopeless)


def test_a_group_that_ceases_to_be_autoscaled_makes_the_autoscaler_start_afresh(cluster):
    cluster.look()
    with pytest.raises(SystemExit, match="starts afresh"):
        cluster.workers.reconcile({"options": {}, "groups": [{"deployment": None, "spec": cluster.spec}]}, {})
