import pytest

from pulumi_raycluster.agent.autoscaler.workers import Workers

COST = "controller.kubernetes.io/pod-deletion-cost"


class Kubernetes:
    """One Deployment, whose controller drops unready pods first and then goes by cost."""

    def __init__(self, *names):
        self.pods = {name: self._pod(name) for name in names} | {"head": self._pod("head", "headgroup", "head")}
        self.replicas, self.seconds, self.later = len(names), 0, {}

    def _pod(self, name, group="cpu", node_type="worker"):
        return {
            "metadata": {"name": name, "labels": {"ray.io/group": group, "ray.io/node-type": node_type}},
            "spec": {"containers": [{"name": "ray", "env": [{"name": "RAY_CLOUD_INSTANCE_ID"}]}]},
            "status": {"conditions": [{"type": "Ready", "status": "True"}]},
        }

    @property
    def workers(self):
        return sorted(self.pods.keys() - {"head"})

    def unready(self, name):
        self.pods[name]["status"]["conditions"][0]["status"] = "False"

    def sleep(self, seconds):
        self.seconds += seconds
        self.later.pop(self.seconds, lambda: None)()

    def find(self, *_):
        return {"items": list(self.pods.values())}

    def get(self, _, name):
        return {"spec": {"replicas": self.replicas} if self.replicas else {}} if name == "workers/scale" else None

    def delete(self, _, name, _grace):
        self.pods.pop(name, None)

    def patch(self, resource, name, change):
        if resource == "pods":
            self.pods[name]["metadata"] |= change["metadata"]
            return
        self.replicas = change["spec"]["replicas"]

        def rank(name):
            pod = self.pods[name]
            return pod["status"]["conditions"][0]["status"], int(pod["metadata"].get("annotations", {}).get(COST, 0))

        for name in sorted(self.workers, key=rank)[: max(0, len(self.workers) - self.replicas)]:
            del self.pods[name]
        self.pods |= {f"new-{n}": self._pod(f"new-{n}") for n in range(self.replicas - len(self.workers))}


def look(kubernetes, minimums=None, deployment="workers", **bounds):
    workers = Workers(kubernetes, "ml", "batch", kubernetes.sleep)
    spec = {"groupName": "cpu", "minReplicas": 0, "maxReplicas": 4, "numOfHosts": 1, **bounds}
    group = {"deployment": deployment, "spec": spec}
    view = workers.reconcile({"options": {}, "head": {}, "groups": [group]}, minimums or {})
    seen = view["spec"]["workerGroupSpecs"][0]
    return workers, (seen["minReplicas"], seen["replicas"], seen["maxReplicas"])


def patch(replicas=None, to_delete=()):
    scale = [] if replicas is None else [{"path": "/spec/workerGroupSpecs/0/replicas", "value": replicas}]
    return [*scale, {"path": "/spec/workerGroupSpecs/0/scaleStrategy", "value": {"workersToDelete": list(to_delete)}}]


def test_a_deployment_at_zero_is_shown_as_zero():
    assert look(Kubernetes())[1] == (0, 0, 4)


@pytest.mark.parametrize(("minimums", "size"), [({}, 1), ({"cpu": 3}, 3), ({"cpu": 9}, 4)])
def test_the_minimum_or_a_temporary_one_is_met_before_ray_sees_it(minimums, size):
    kubernetes = Kubernetes()
    assert look(kubernetes, minimums, minReplicas=1)[1] == (size, size, 4)
    assert len(kubernetes.workers) == size


def test_a_group_whose_deployment_does_not_exist_yet_may_not_grow():
    assert look(Kubernetes(), deployment="appended", minReplicas=1)[1] == (0, 0, 0)


def test_the_drained_pod_goes_though_a_busy_one_is_unready_first():
    kubernetes = Kubernetes("busy", "drained")
    kubernetes.unready("busy")
    kubernetes.later[3] = lambda: kubernetes.unready("drained")
    look(kubernetes)[0].apply(patch(1, ["drained"]))
    assert kubernetes.workers == ["busy"]


def test_at_the_minimum_the_pod_is_only_deleted():
    kubernetes = Kubernetes("dead", "other")
    look(kubernetes)[0].apply(patch(to_delete=["dead"]))
    assert (kubernetes.workers, kubernetes.replicas) == (["other"], 2)


def test_a_worker_whose_ray_has_restarted_is_deleted_and_a_head_is_not():
    kubernetes = Kubernetes("restarted", "other")
    for name in ("restarted", "head"):
        kubernetes.pods[name]["status"]["containerStatuses"] = [{"name": "ray", "restartCount": 1}]
    look(kubernetes)
    assert sorted(kubernetes.pods) == ["head", "other"]


def test_a_head_that_is_being_removed_scales_nothing():
    kubernetes = Kubernetes()
    kubernetes.pods["head"]["metadata"]["deletionTimestamp"] = "now"
    with pytest.raises(SystemExit):
        look(kubernetes, minReplicas=1)
    assert kubernetes.replicas == 0


def test_a_patch_of_anything_else_is_an_error():
    with pytest.raises(ValueError, match="patches /spec/suspend"):
        look(Kubernetes())[0].apply([{"path": "/spec/suspend", "value": True}])


@pytest.mark.parametrize(("condition", "left"), [("TerminationTarget", 0), ("Ready", 2)])
def test_a_head_that_stops_takes_the_single_workers_along_only_if_kueue_evicts_it(condition, left):
    kubernetes = Kubernetes("a", "b")
    kubernetes.pods["head"]["status"]["conditions"][0]["type"] = condition
    Workers(kubernetes, "ml", "batch").stop_if_evicted({"groups": [{"deployment": None}, {"deployment": "workers"}]})
    assert kubernetes.replicas == left
