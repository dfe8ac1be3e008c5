"""Freeing a job's cluster, against controllers and a kubelet that act at once."""

import time

from pulumi_raycluster.agent.job_protocol import JOB_LABEL
from pulumi_raycluster.agent.runner.job_cluster import JobCluster


class Kubernetes:
    def __init__(self, **groups):
        self.pods = groups
        #: A kubelet keeps to the first one that it sees for a pod.
        self.graces = {}

    def find(self, *_):
        metadata = [{"name": name, "labels": {JOB_LABEL: "", "group": group}} for name, group in self.pods.items()]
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
    assert JobCluster(kubernetes, "train", {"workloads": workloads}).clear(lambda: None) is None
    assert kubernetes.graces == {"head": 1, "first": 1, "second": 1}
