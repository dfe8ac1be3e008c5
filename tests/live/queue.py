"""A Kueue queue for one namespace, with a CPU quota that a test can change."""

import json

from tests.live.lab import eventually, kubectl

GROUP = "kueue.x-k8s.io"


def kueue_object(kind, name, **body):
    return {"apiVersion": f"{GROUP}/v1beta2", "kind": kind, "metadata": {"name": name}, **body}


class Queue:
    def __init__(self, namespace, cpu):
        self.namespace = namespace
        kubectl("label", "namespace", namespace.name, "kueue-lab=true")
        namespace.apply(kueue_object("ResourceFlavor", "lab"))
        namespace.apply(kueue_object("WorkloadPriorityClass", "urgent", value=100))
        self.set_quota(cpu)
        namespace.apply(kueue_object("LocalQueue", "team", spec={"clusterQueue": namespace.name}))

    def set_quota(self, cpu):
        quotas = [{"name": "cpu", "nominalQuota": cpu}, {"name": "memory", "nominalQuota": "100Gi"}]
        spec = {
            "namespaceSelector": {},
            "preemption": {"withinClusterQueue": "LowerPriority"},
            "resourceGroups": [
                {"coveredResources": ["cpu", "memory"], "flavors": [{"name": "lab", "resources": quotas}]}
            ],
        }
        self.namespace.apply(kueue_object("ClusterQueue", self.namespace.name, spec=spec))

    def let_the_deployer_read_the_quota(self):
        name = self.namespace.name
        kubectl(
            "create", "clusterrole", name, "--verb=get", f"--resource=clusterqueues.{GROUP}", f"--resource-name={name}"
        )
        kubectl("create", "clusterrolebinding", name, f"--clusterrole={name}", f"--serviceaccount={name}:deployer")

    def workloads(self):
        """Each Workload's roles and their counts, by its uid."""
        found = self.namespace.find("workloads")
        return {each["metadata"]["uid"]: {s["name"]: s["count"] for s in each["spec"]["podSets"]} for each in found}

    def used_cpu(self):
        (flavor,) = self.namespace.get("clusterqueue", self.namespace.name)["status"]["flavorsUsage"]
        return next(each["total"] for each in flavor["resources"] if each["name"] == "cpu")

    def assert_released(self):
        assert (self.namespace.pods(), self.workloads()) == ({}, {})
        eventually(lambda: self.used_cpu() == "0", 15, "the queue's status catches up")

    def start_urgent_pod(self, cpu):
        """It takes its quota from any gang, and runs nothing."""
        labels = {f"{GROUP}/queue-name": "team", f"{GROUP}/priority-class": "urgent"}
        container = {"name": "urgent", "image": "localhost/pause:1", "resources": {"requests": {"cpu": cpu}}}
        spec = {"containers": [container], "terminationGracePeriodSeconds": 1}
        self.namespace.apply(
            {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "urgent", "labels": labels}, "spec": spec}
        )

    def set_active(self, active):
        (workload,) = self.namespace.find("workloads")
        change = json.dumps({"spec": {"active": active}})
        self.namespace.kubectl("patch", "workload", workload["metadata"]["name"], "--type=merge", "-p", change)
