import json

import pytest

from tests.specs import by_name, cluster, edited, errors, pod, ray_container, rendered, service, warnings


def scaled(worker=None, **fields):
    return cluster({"cpu": 2, **(worker or {})}, **{"head": {"cpu": 1}, "autoscaling": True, **fields})


def described(data):
    return json.loads(rendered(data)["ConfigMap/batch-scaling"]["data"]["scaling.json"])


def test_a_group_starts_at_its_minimum_unless_replicas_says_more():
    groups = [{}, {"min_replicas": 2}, {"min_replicas": 2, "replicas": 3}]
    assert [rendered(scaled(each))["Deployment/batch-cpu-worker"]["spec"]["replicas"] for each in groups] == [0, 2, 3]


def test_false_is_the_same_as_leaving_it_out():
    assert rendered(cluster(autoscaling=False)) == rendered(cluster())


def test_the_head_runs_no_autoscaler_of_its_own():
    ray = ray_container(scaled(), "head")
    assert "--no-monitor" in ray["args"][0]
    assert by_name(ray["env"])["RAY_enable_autoscaler_v2"]["value"] == "1"


def test_the_groups_are_described_as_ray_reads_them():
    worker = {"gpu": 1, "memory": "1Gi", "resources": {"my slot": 2}, "max_replicas": 5, "idle_timeout_seconds": 9}
    found = described(scaled(worker, autoscaling={"upscaling_mode": "conservative"}))
    (group,) = found["groups"]
    assert found["options"] == {"idleTimeoutSeconds": 60, "upscalingMode": "Conservative", "fallbackSeconds": 300}
    assert group["deployment"] == "batch-cpu-worker"
    assert group["spec"].items() >= {"minReplicas": 0, "maxReplicas": 5, "idleTimeoutSeconds": 9}.items()
    assert group["spec"]["rayStartParams"] == {
        "memory": "1073741824",
        "num-cpus": "2",
        "num-gpus": "1",
        "resources": "'{\"my slot\":2}'",
    }


def test_a_suspended_group_may_not_grow():
    (group,) = described(scaled({"min_replicas": 1, "suspend": True}))["groups"]
    assert (group["spec"]["minReplicas"], group["spec"]["maxReplicas"]) == (0, 0)


@pytest.mark.parametrize(
    "field", ["workers.cpu.max_replicas", "workers.cpu.priority", "autoscaling.idle_timeout_seconds"]
)
def test_a_bound_reaches_the_autoscaler_and_changes_no_pod(field):
    before = scaled(autoscaling={})
    after = edited(before, field, 7)
    assert [pod(after, group) for group in ("head", "cpu")] == [pod(before, group) for group in ("head", "cpu")]
    assert described(after)["digest"] != described(before)["digest"]


def test_only_the_sidecars_hold_the_token():
    head = pod(service({"cpu": 1}, cluster={"head": {"cpu": 1}, "autoscaling": True}), "head")["spec"]
    holders = [each["name"] for each in head["containers"] if "raycluster-token" in by_name(each["volumeMounts"])]
    assert (holders, head["automountServiceAccountToken"]) == (["agent", "autoscaler"], False)
    assert "serviceAccountName" not in pod(scaled())["spec"]


@pytest.mark.parametrize(
    ("spec", "warned"),
    [
        ({"automountServiceAccountToken": True}, True),
        ({"automountServiceAccountToken": None}, True),
        ({"automountServiceAccountToken": True, "serviceAccountName": "another"}, False),
        ({}, False),
    ],
)
def test_a_worker_that_holds_the_token_of_the_heads_account_is_warned_of(spec, warned):
    found = warnings(scaled({"pod_template": {"spec": spec}}, service_account="ml"))
    assert ["autoscaler's rights" in each for each in found] == [True] * warned


def test_only_a_services_workers_share_the_account_that_the_package_makes():
    worker = {"cpu": 2, "pod_template": {"spec": {"automountServiceAccountToken": True}}}
    assert warnings(scaled(worker)) == []
    [warning] = warnings(edited(edited(service(worker), "cluster.autoscaling", True), "cluster.head.cpu", 1))
    assert "autoscaler's rights" in warning


def test_the_sidecar_may_scale_its_own_deployments_and_create_only_events():
    rules = rendered(scaled())["Role/batch-autoscaler"]["rules"]
    assert [(each["resources"], each.get("resourceNames"), each["verbs"]) for each in rules] == [
        (["configmaps"], ["batch-status"], ["get", "watch", "patch"]),
        (["configmaps"], ["batch-scaling"], ["get", "watch"]),
        (["pods"], None, ["list", "patch", "delete"]),
        (["deployments/scale"], ["batch-cpu-worker"], ["get", "patch"]),
        (["events"], None, ["create"]),
    ]


def test_with_no_group_to_scale_it_gets_no_right_to_any_deployment():
    assert "deployments/scale" not in str(rendered(scaled(workers={}))["Role/batch-autoscaler"])


def test_an_own_command_runs_behind_the_guard_against_a_second_start():
    command = ray_container(scaled({"command": ["bash", "-c", "$KUBERAY_GEN_RAY_START_CMD"]}))["command"]
    assert command[:2] + command[3:] == ["/bin/sh", "-c", "sh", "bash", "-c", "$KUBERAY_GEN_RAY_START_CMD"]
    assert "Ray has run in this pod before" in command[2]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (scaled({"hosts": 2}), "workers.cpu.max_replicas: is required for a multi-host group"),
        (scaled({"cpu": None}), "workers.cpu.cpu: is required under `autoscaling`"),
        (scaled({"resources": {"slot": 0.5}}), "workers.cpu.resources.slot: 0.5 must be a whole number"),
        (scaled({"ray_start_params": {"num-cpus": "$N"}}), "workers.cpu.ray_start_params.num-cpus: must be a number"),
        (scaled({"workers_to_delete": ["a"]}), "workers.cpu.workers_to_delete: has no place under `autoscaling`"),
        (scaled({"priority": 1}, image="own:1", ray_version="2.55"), "workers.cpu.priority: needs Ray 2.56"),
        (scaled(head={"cpu": 1, "ray_start_params": {"port": 6400}}), "head.ray_start_params.port: must stay 6379"),
        (
            scaled(autoscaling={"idle_timeout": 5}),
            "autoscaling.idle_timeout: unknown key; did you mean 'idle_timeout_s",
        ),
        (cluster({"idle_timeout_seconds": 5}), "workers.cpu.idle_timeout_seconds: has no effect without `autoscaling`"),
    ],
)
def test_what_the_autoscaler_cannot_work_with_is_refused(data, message):
    (error,) = errors(data)
    assert error.startswith(message)


def test_a_multi_host_group_of_a_fixed_size_is_shown_to_ray_and_never_scaled():
    (group,) = described(scaled({"hosts": 2, "min_replicas": 1, "max_replicas": 1}))["groups"]
    assert (group["deployment"], group["spec"]["numOfHosts"]) == (None, 2)
