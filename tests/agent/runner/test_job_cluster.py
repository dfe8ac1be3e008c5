"""Freeing a job's cluster, against controllers and a kubelet that act at once."""

import time

import pytest

from pulumi_raycluster.agent.job_protocol import JOB_LABEL
from pulumi_raycluster.agent.runner.job_cluster import JobCluster


class Kubernetes:
    def __init__(self, **groups):
        self.pods = groups
        #: A kubelet keeps to the first one that it sees for a pod.
        self.graces = {}

    def find(self, *_):
        metadata = [{"name": name, "labels": {JOB_LABEL: "train", "group": group}} for name, group in self.pods.items()]
        return {"items": [{"metadata": each, "status": {}} for each in metadata if each["name"] not in self.graces]}

    def delete(self, _resource, name, grace):
        self.graces.setdefault(name, grace)

    def scale(self, _resource, workload, _size):
        for name, group in self.pods.items():
            if group == workload:
                self.delete("pods", name, 30)
        return True


def test_no_pod_of_a_finished_job_gets_its_whole_grace_period(monkeypatch):
    monkeypatch.setattr(time, "sleep", lambda _: None)
    kubernetes = Kubernetes(head="head", first="gpu", second="gpu")
    workloads = [{"resource": "", "name": name, "selector": {"group": name}} for name in ("head", "gpu")]
    assert JobCluster(kubernetes, "train", {"workloads": workloads, "gang": None}).clear(lambda: None) is None
    assert kubernetes.graces == {"head": 1, "first": 1, "second": 1}


@pytest.mark.parametrize(("goes_after", "waited"), [(20, 20), (9999, 60)])
def test_the_next_attempt_does_not_inherit_a_workload_that_is_about_to_be_collected(monkeypatch, goes_after, waited):
    slept = []
    monkeypatch.setattr(time, "sleep", slept.append)
    monkeypatch.setattr(time, "monotonic", lambda: sum(slept))
    kubernetes = Kubernetes()
    kubernetes.get = lambda *key: (
        {"kind": "Workload"} if key == ("workloads", "g") and sum(slept) < goes_after else None
    )
    JobCluster(kubernetes, "train", {"workloads": [], "gang": "g"}).clear(lambda: None)
    assert sum(slept) == waited
