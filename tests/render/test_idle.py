import json

import pytest

from pulumi_raycluster.render.kinds import instance_of
from pulumi_raycluster.render.objects import objects_for_pulumi
from tests.specs import by_name, cluster, errors, job, parsed, pod, rendered, service, template


def sleepy(worker=None, **fields):
    return cluster(worker, **{"head": {"cpu": 1}, "idle_suspend_seconds": 600, **fields})


def idleness(data):
    return json.loads(rendered(data)["ConfigMap/batch-idle"]["data"]["idleness.json"])


def sizes(data):
    return {each["name"]: each["size"] for each in idleness(data)["workers"]}


def test_it_wakes_to_its_size_or_to_the_autoscalers_minimum():
    assert (sizes(sleepy({"replicas": 3})), idleness(sleepy({"replicas": 3}))["pods"]) == ({"batch-cpu-worker": 3}, 4)
    scaled = {"cpu": 1, "replicas": 2, "min_replicas": 1, "max_replicas": 2}
    assert sizes(sleepy(scaled, autoscaling=True)) == {"batch-cpu-worker": 1}
    assert list(sizes(sleepy({**scaled, "hosts": 2}, autoscaling=True)).values()) == [1, 1, 0, 0]


def test_a_new_time_or_size_changes_no_pod():
    assert pod(sleepy(), "head") == pod(sleepy({"replicas": 5}, idle_suspend_seconds=60), "head")
    assert idleness(sleepy(idle_suspend_seconds=60))["seconds"] == 60


def test_the_heads_account_may_scale_its_own_workloads_alone():
    found = rendered(sleepy())
    rules = [each for each in found["Role/batch-idle-watch"]["rules"] if each["resources"] != ["events"]]
    assert {name for each in rules for name in each["resourceNames"]} == {
        *("batch-status", "batch-idle", "batch-head", "batch-cpu-worker")
    }
    account = pod(sleepy(), "head")["spec"]["serviceAccountName"]
    assert found["RoleBinding/batch-idle-watch"]["subjects"][0]["name"] == account
    assert f"ServiceAccount/{account}" in found
    assert "serviceAccountName" not in pod(sleepy())["spec"]


def test_the_autoscaler_keeps_its_own_role_beside_it():
    assert {"Role/batch-idle-watch", "Role/batch-autoscaler"} <= rendered(sleepy({"cpu": 1}, autoscaling=True)).keys()


def test_pulumi_declares_no_pods_so_that_a_sleep_is_no_drift():
    objects = objects_for_pulumi(instance_of(parsed(sleepy()).spec))
    assert [each["spec"]["replicas"] for each in objects if each["kind"] in ("StatefulSet", "Deployment")] == [0, 0]


def test_the_heads_template_can_change_the_sidecar_where_there_is_one():
    head = {"pod_template": template("idle-watch", resources={"limits": {"memory": "1Gi"}})}
    sidecar = by_name(pod(sleepy(head=head), "head")["spec"]["containers"])["idle-watch"]
    assert (sidecar["resources"]["limits"]["memory"], sidecar["command"][0]) == ("1Gi", "python3")
    assert "'idle-watch' needs an image" in errors(cluster(head=head))[0]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (sleepy(idle_suspend_seconds=0), "idle_suspend_seconds: 0 must be 20 or more"),
        (sleepy(idle_suspend_seconds=True), "idle_suspend_seconds: True must be a number"),
        (sleepy({"cpu": 1}, queue="team"), "idle_suspend_seconds: cannot wake a gang"),
        (sleepy({"cpu": 1}, scheduler={"name": "volcano"}), "idle_suspend_seconds: cannot wake a gang"),
        (sleepy(head={"ray_start_params": {"include-dashboard": "false"}}), "idle_suspend_seconds: needs Ray's dash"),
        (sleepy(head={"container_name": "idle-watch"}), "head.container_name: 'idle-watch' is the sidecar's name"),
        (service(idle_suspend_seconds=60), "idle_suspend_seconds: unknown"),
        (job(cluster={"idle_suspend_seconds": 60}), "cluster.idle_suspend_seconds: unknown"),
    ],
)
def test_what_cannot_sleep_is_refused(data, message):
    [found] = errors(data)
    assert found.startswith(message)
