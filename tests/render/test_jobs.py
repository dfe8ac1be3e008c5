import base64
import json

import pytest

from pulumi_raycluster.agent.job_protocol import JOB_LABEL, LOG_STORAGE_VARIABLE, REQUEST_ANNOTATION, REQUEST_VARIABLE
from pulumi_raycluster.render.eviction import DO_NOT_EVICT
from pulumi_raycluster.render.kinds import instance_of
from pulumi_raycluster.render.objects import objects_for_pulumi
from pulumi_raycluster.spec.placeholders import secret_placeholder
from pulumi_raycluster.spec.security import TOKEN_KEY
from tests.specs import IMAGE, job, parsed, pod, ray_container, template

GUEST = {"name": "train", "entrypoint": "true", "existing_cluster": {"name": "batch", "image": IMAGE}}


def objects(data, **instance):
    found = objects_for_pulumi(instance_of(parsed(data).spec, **instance))
    return {f"{each['kind']}/{each['metadata']['name']}": each for each in found}


def config(found):
    return json.loads(base64.b64decode(found["Secret/train-job-config"]["data"]["job.json"]))


def run_of(found, name="train"):
    return found[f"CronJob/{name}"]["spec"]["jobTemplate"]["spec"]


def verbs(role, resource):
    return {verb for rule in role["rules"] if resource in rule["resources"] for verb in rule["verbs"]}


def test_every_workload_waits_at_zero_and_the_runner_knows_its_size_with_the_head_first():
    found = objects(job({"replicas": 2, "hosts": 2}, cluster={"scheduler": {"name": "volcano"}}))
    assert {each["spec"]["replicas"] for key, each in found.items() if key.startswith("StatefulSet")} == {0}
    assert [(each["name"], each["size"]) for each in config(found)["workloads"]][:2] == [
        ("train-head", 1),
        ("train-cpu-0-0-worker", 1),
    ]
    assert found["PodGroup/ray-train-pg"]["spec"]["minResources"] == {}


def test_no_pod_may_create_anything_but_events_or_edit_more_than_it_tends():
    rules = [rule for each in objects(job()).values() for rule in each.get("rules", [])]
    assert {name for rule in rules if "create" in rule["verbs"] for name in rule["resources"]} == {"events"}
    patched = {rule["resources"][0]: bool(rule.get("resourceNames")) for rule in rules if "patch" in rule["verbs"]}
    named = dict.fromkeys(("configmaps", "secrets", "deployments/scale", "statefulsets/scale", "cronjobs"), True)
    assert patched == named | {"jobs": False}  # The name of a run's Job is not known in advance.
    assert [rule["resourceNames"] for rule in rules if rule["resources"] == ["cronjobs"]] == [["train-free"]]


def test_the_entrypoint_and_its_secrets_are_in_a_secret_alone():
    data = job(entrypoint="python $(X) 'it'", runtime_env={"env_vars": {"KEY": secret_placeholder("key")}})
    found = objects(data, secrets={"key": "hunter2", TOKEN_KEY: "token"})
    assert config(found)["submission"] == {
        "entrypoint": "python $(X) 'it'",
        "runtime_env": {"env_vars": {"KEY": "hunter2"}},
    }
    assert [text for text in ("hunter2", "$(X)") if text in json.dumps(found)] == []


def test_a_job_on_an_existing_cluster_has_no_workload_and_may_only_list_pods():
    found = objects(GUEST)
    assert {each["kind"] for each in found.values()} == {
        "ConfigMap",
        "CronJob",
        "Role",
        "RoleBinding",
        "Secret",
        "ServiceAccount",
    }
    assert (verbs(found["Role/train-runner"], "pods"), "CronJob/train-free" in found) == ({"list"}, False)


@pytest.mark.parametrize(("own", "seconds"), [({}, "30"), ({"RAY_JOB_STOP_WAIT_TIME_S": "9"}, "9")])
def test_a_driver_on_an_existing_cluster_gets_its_time_to_stop(own, seconds):
    submission = config(objects({**GUEST, "runtime_env": {"env_vars": {"A": "1", **own}}}))["submission"]
    assert submission["runtime_env"]["env_vars"] == {"A": "1", "RAY_JOB_STOP_WAIT_TIME_S": seconds}


def test_each_runner_has_an_index_of_its_own_and_one_success_ends_the_job():
    run = run_of(objects(job()))
    assert (run["completionMode"], run["parallelism"], run["backoffLimitPerIndex"]) == ("Indexed", 1, 0)
    assert (run["completions"] > 11, run["successPolicy"]) == (True, {"rules": [{"succeededCount": 1}]})
    assert "podFailurePolicy" not in run  # It would keep a runner on a lost node from being replaced.


@pytest.mark.parametrize(("nodes", "protected"), [({}, True), ({"cloud.google.com/gke-spot": "true"}, False)])
def test_the_runner_is_protected_unless_it_asks_for_a_spot_node(nodes, protected):
    template = run_of(objects(job(runner={"pod_template": {"spec": {"nodeSelector": nodes}}})))["template"]
    assert (DO_NOT_EVICT.items() <= template["metadata"]["annotations"].items()) == protected
    assert template["metadata"]["annotations"]["sidecar.istio.io/nativeSidecar"] == "true"


def test_a_request_reaches_the_runner_by_a_field_which_kubernetes_does_not_expand():
    variables = run_of(objects(job()))["template"]["spec"]["containers"][0]["env"]
    (source,) = [each["valueFrom"]["fieldRef"] for each in variables if each["name"] == REQUEST_VARIABLE]
    assert source["fieldPath"] == f"metadata.annotations['{REQUEST_ANNOTATION}']"


def test_only_a_pod_that_may_have_the_driver_stops_it_first():
    def hook(data, group):
        return ray_container(data, group).get("lifecycle", {}).get("preStop", {}).get("exec", {}).get("command")

    reserving = job({"gpu": 1}, driver={"gpu": 1})
    assert (hook(job(), "head")[-2:], hook(job(), "cpu")) == (["127.0.0.1:8265", "head"], None)
    assert hook(reserving, "cpu")[-2:] == [config(objects(reserving))["dashboard"], "worker"]
    mounted = {mount["name"] for mount in ray_container(reserving, "cpu")["volumeMounts"]}
    assert len(mounted) > len(ray_container(job(), "cpu")["volumeMounts"])
    assert mounted <= {volume["name"] for volume in pod(reserving, "cpu")["spec"]["volumes"]}


def test_the_sweeper_waits_to_be_scheduled_and_its_jobs_are_no_runs():
    found = objects(job(log_storage={"claim": "logs"}))
    spec, sweeping = found["CronJob/train-free"]["spec"], run_of(found, "train-free")["template"]["spec"]
    assert (spec["suspend"], JOB_LABEL in spec["jobTemplate"]["metadata"]["labels"]) == (True, False)
    assert sweeping["containers"][0]["command"][-2:] == ["raycluster_agent.guard", "sweep"]
    assert "persistentVolumeClaim" not in json.dumps(sweeping)  # A lost node may still hold it.


def test_a_job_on_demand_offers_a_role_that_reads_no_other_secret_and_is_bound_to_nobody():
    found = objects(job(on_demand=True))
    role = found["Role/train-run"]
    assert (verbs(role, "jobs"), verbs(role, "pods/log")) == ({"create", "get", "delete"}, {"get"})
    secrets = [rule["resourceNames"] for rule in role["rules"] if rule["resources"] == ["secrets"]]
    assert secrets == [[f"train-run-log-{number}" for number in range(10)]]
    assert "train-run" not in {each["roleRef"]["name"] for each in found.values() if "roleRef" in each}
    assert (found["CronJob/train"]["spec"]["suspend"], "Role/train-run" in objects(job())) == (True, False)


def test_a_claim_for_logs_is_mounted_where_the_runner_is_told_and_it_can_write_there():
    runner = run_of(objects(job(log_storage={"claim": "logs"})))["template"]["spec"]
    (container,) = runner["containers"]
    (volume,) = [each for each in runner["volumes"] if each.get("persistentVolumeClaim") == {"claimName": "logs"}]
    (path,) = [each["mountPath"] for each in container["volumeMounts"] if each["name"] == volume["name"]]
    assert {"name": LOG_STORAGE_VARIABLE, "value": path} in container["env"]
    assert (runner["securityContext"]["fsGroup"], container["resources"]["limits"]["memory"]) == (100, "384Mi")


def test_a_bucket_is_written_with_the_images_own_packages():
    (container,) = run_of(objects(job(log_storage={"bucket": "s3://team/logs"})))["template"]["spec"]["containers"]
    assert {"name": LOG_STORAGE_VARIABLE, "value": "s3://team/logs"} in container["env"]
    assert "S" not in container["command"][1]


@pytest.mark.parametrize("worker", [{}, {"hosts": 2}])
def test_the_runner_knows_the_agents_port_by_the_group_label_of_each_pod(worker):
    own = {**worker, "ray_start_params": {"dashboard-agent-listen-port": "7000"}}
    found = objects(job(own, log_storage={"claim": "logs"}))
    pods = [each["spec"]["template"] for each in found.values() if each["kind"] in ("Deployment", "StatefulSet")]
    ports = config(found)["agent_ports"]
    assert {ports[each["metadata"]["labels"]["ray.io/group"]] for each in pods} == {52365, 7000}


def test_a_heads_own_hook_runs_after_the_driver_has_had_its_time():
    own = template("ray-head", lifecycle={"preStop": {"exec": {"command": ["ray", "stop"]}}})
    ray = ray_container(job(cluster={"head": {"pod_template": own}}), "head")
    command = ray["lifecycle"]["preStop"]["exec"]["command"]
    assert ("stop_driver" in command[2], command[-3:]) == (True, ["head", "ray", "stop"])
