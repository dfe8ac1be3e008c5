import pytest

from pulumi_raycluster.kuberay.program import program_text
from pulumi_raycluster.spec.scheduling import KUEUE
from tests.kuberay.manifests import (
    IMAGE,
    ROOT,
    annotated,
    arguments,
    as_text,
    cluster,
    env,
    errors,
    head,
    job,
    load,
    notices,
    objects,
    service,
    worker,
)

SAMPLES = sorted((ROOT.parent / "shared/cases/kuberay-job-samples").glob("*.yaml"))


def rule(status, policy, seconds):
    return {"policy": policy, "condition": {"jobStatus": status, "ttlSeconds": seconds}}


def submitter(*command):
    return job(submitterPodTemplate={"spec": {"containers": [{"name": "a", "image": "b", "command": list(command)}]}})


RULES = [rule("FAILED", "DeleteCluster", 60), rule("FAILED", "DeleteWorkers", 30), rule("SUCCEEDED", "DeleteSelf", 0)]


@pytest.mark.parametrize(
    ("manifest", "expected"),
    [
        (job(), {}),
        (job(runtimeEnvYAML="# nothing yet\n"), {}),
        (job(submissionMode="SidecarMode", backoffLimit=2), {"retries": 2}),
        (job(runtimeEnvYAML="pip: [torch]"), {"runtime_env": {"pip": ["torch"]}}),
        (job(entrypointNumCpus=0.5), {"driver": {"cpu": 0.5}}),
        (job(ttlSecondsAfterFinished=9), {"keep_succeeded_seconds": 9, "keep_failed_seconds": 9}),
        (job(shutdownAfterJobFinishes=None, deletionStrategy={"deletionRules": RULES}), {"keep_failed_seconds": 30}),
        (
            job(activeDeadlineSeconds=90, preRunningDeadlineSeconds=30),
            {"start_deadline_seconds": 30, "run_deadline_seconds": 90},
        ),
        (
            job(submitterPodTemplate={"spec": {"nodeSelector": {"a": "b"}}}),
            {"runner": {"pod_template": {"spec": {"nodeSelector": {"a": "b"}}}}},
        ),
        (submitter("sh", "-c", "ray job submit --address=$A -- python 'b c.py'"), {"entrypoint": "python 'b c.py'"}),
    ],
)
def test_a_field_becomes_its_argument(manifest, expected):
    assert arguments(manifest) == {"entrypoint": "python a.py", "cluster": {"image": IMAGE, "auth": False}, **expected}


def test_a_cron_job_is_a_job_with_a_schedule():
    manifest = {
        **job(),
        "kind": "RayCronJob",
        "spec": {"schedule": "@daily", "suspend": True, "jobTemplate": job()["spec"]},
    }
    assert (arguments(manifest)["schedule"], arguments(manifest)["suspend"]) == ("@daily", True)


def test_a_cron_job_may_have_its_job_and_its_labels_in_a_template():
    metadata = {"labels": {KUEUE + "queue-name": "night"}, "annotations": {f"provreq.{KUEUE}a": "b"}}
    template = {"metadata": metadata, "spec": job(metadata={"team": "ml"})["spec"]}
    manifest = {**job(), "kind": "RayCronJob", "spec": {"schedule": "@daily", "jobTemplate": template}}
    found = arguments(manifest)
    assert (found["entrypoint"], found["metadata"], found["cluster"]["queue"]) == (
        "python a.py",
        {"team": "ml"},
        "night",
    )
    assert found["cluster"]["head"]["pod_template"] == {"metadata": {"annotations": metadata["annotations"]}}
    assert notices(manifest) == ""
    template["spec"]["backoffLimit"] = "two"
    (error,) = errors(manifest)
    assert "spec.jobTemplate.spec.backoffLimit: is not a whole number" in error


def test_the_driver_gets_what_it_reserves():
    own = cluster(head({"resources": {"limits": {"nvidia.com/gpu": 1}}}, resources={"a": "1"}))["spec"]
    manifest = job(entrypointNumGpus=0.5, entrypointResources='{"a": 1}', rayClusterSpec=own)
    assert arguments(manifest)["driver"] == {"gpu": 0.5, "resources": {"a": 1}}


def test_a_driver_that_fits_no_pod_of_the_cluster_that_it_selects_gets_a_notice():
    selecting = job(rayClusterSpec=None, clusterSelector={"ray.io/cluster": "big"}, entrypointNumGpus=1)
    assert "entrypointNumGpus: reserves 1 GPU" in notices(selecting, cluster(metadata={"name": "big"}))


def test_every_mistake_in_the_runtime_env_is_named_with_its_line():
    text = as_text(job()) + "  runtimeEnvYAML: |\n    working_dir: https://a.example/b/\n    pip: [a]\n    uv: [b]\n"
    last = text.count("\n")
    assert [error.split(": ")[:2] for error in errors(text)] == [
        [f"ray.yaml:{last - 2}", "spec.runtimeEnvYAML.working_dir"],
        [f"ray.yaml:{last}", "spec.runtimeEnvYAML.uv"],
    ]


@pytest.mark.parametrize(
    ("strategy", "notice"),
    [
        ({"deletionRules": RULES}, "KubeRay kept the head"),
        ({"onSuccess": {"policy": "DeleteSelf"}, "onFailure": {"policy": "DeleteWorkers"}}, "KubeRay kept the head"),
        ({"onSuccess": {"policy": "DeleteSelf"}, "onFailure": {"policy": "DeleteNone"}}, "KubeRay kept the cluster"),
        ({"deletionRules": [*RULES, rule("FAILED", "DeleteCluster", 30)]}, None),
    ],
)
def test_a_head_that_goes_sooner_than_it_did_gets_a_notice(strategy, notice):
    own = cluster(None, worker(replicas=1))["spec"]
    manifest = job(
        deletionStrategy=strategy, rayClusterSpec=own, shutdownAfterJobFinishes="onFailure" in strategy or None
    )
    assert notice in notices(manifest) if notice else notices(manifest) == ""


def test_kueues_limit_on_a_jobs_time_is_its_deadline():
    manifest = job(activeDeadlineSeconds=900)
    manifest["metadata"]["labels"] = {KUEUE + "queue-name": "a", KUEUE + "max-exec-time-seconds": "600"}
    assert (arguments(manifest)["run_deadline_seconds"], notices(manifest)) == (600, "")


def test_a_job_follows_the_cluster_that_it_selects_and_takes_its_image():
    documents = job(rayClusterSpec=None, clusterSelector={"ray.io/cluster": "big"}), cluster(metadata={"name": "big"})
    found = arguments(*documents, overrides={"*": {"image": "a/b:1"}})
    assert found["existing_cluster"] == {"name": "big", "image": "a/b:1"}
    assert "depends_on=[big]" in program_text(load(*documents))


def test_it_also_takes_that_clusters_new_name_port_token_and_placement():
    own = head(pod={"nodeSelector": {"a": "b"}}, rayStartParams={"dashboard-port": "8300"})
    big = cluster(own, metadata={"name": "big"}, authOptions={"mode": "token", "secretName": "mine"})
    selecting = job(rayClusterSpec=None, clusterSelector={"ray.io/cluster": "big"})
    found = arguments(selecting, big, overrides={"big": {"name": "other"}})
    token = {"secret": "mine", "key": "auth_token"}
    assert found["existing_cluster"].pop("secrets") == ["mine"]
    assert found["existing_cluster"] == {"name": "other", "image": IMAGE, "dashboard_port": 8300, "auth_token": token}
    assert found["runner"] == {"pod_template": {"spec": {"nodeSelector": {"a": "b"}}}}


@pytest.mark.parametrize(
    ("spec", "count"),
    [
        ({"shutdownAfterJobFinishes": False}, 1),
        ({"shutdownAfterJobFinishes": None, "entrypoint": "serve run a:b"}, 1),
        ({"shutdownAfterJobFinishes": None}, 0),
    ],
)
def test_a_cluster_that_is_wanted_after_the_job_gets_one_notice(spec, count):
    assert notices(job(**spec)).count("KubeRay kept the cluster") == count


def test_a_local_working_dir_is_used_where_it_lies_in_the_image():
    manifest = job(runtimeEnvYAML="working_dir: /srv/app")
    assert arguments(manifest)["entrypoint"] == "cd /srv/app || exit; python a.py"
    assert arguments(manifest)["runtime_env"] == {"env_vars": {"PYTHONPATH": "/srv/app:${PYTHONPATH}"}}
    assert "working_dir: is no longer uploaded" in notices(manifest)


def test_a_package_list_finds_its_file_in_a_local_working_dir():
    manifest = job(runtimeEnvYAML="working_dir: /srv/app/\npip: ['-r ${RAY_RUNTIME_ENV_CREATE_WORKING_DIR}/a.txt']")
    assert arguments(manifest)["runtime_env"]["pip"] == ["-r /srv/app/a.txt"]


def test_a_job_may_have_the_name_of_the_cluster_that_it_runs_on():
    imported = load(cluster(), job(rayClusterSpec=None, clusterSelector={"ray.io/cluster": "demo"}))
    assert imported.components["demo-job"].runs_on == "demo"
    assert "becomes 'demo-job'" in imported.notices[0]


@pytest.mark.parametrize("namesake", [service, job])
def test_a_job_selects_only_a_ray_cluster_of_the_file(namesake):
    other = {**namesake(), "metadata": {"name": "big"}}
    selecting = job(rayClusterSpec=None, clusterSelector={"ray.io/cluster": "big"})
    found = load(other, selecting, overrides={"big": {"name": "other"}}).components["demo"]
    assert (found.runs_on, found.arguments["existing_cluster"]["name"]) == (None, "big")


@pytest.mark.parametrize(
    ("home", "options", "runs_on"),
    [
        ("b", {}, None),
        ("a", {}, "big"),
        ("b", {"namespace": "c"}, "big"),
        ("b", {"overrides": {"demo": {"namespace": "a"}}}, "big"),
        ("a", {"overrides": {"big": {"namespace": "c"}}}, None),
    ],
)
def test_a_job_selects_no_cluster_of_another_namespace(home, options, runs_on):
    big = cluster(metadata={"name": "big", "namespace": "a"}, authOptions={"mode": "token", "secretName": "mine"})
    selecting = job(rayClusterSpec=None, clusterSelector={"ray.io/cluster": "big"})
    found = load(big, selecting | {"metadata": {"name": "demo", "namespace": home}}, **options).components["demo"]
    assert (found.runs_on, "auth_token" in found.arguments["existing_cluster"]) == (runs_on, bool(runs_on))


def test_a_jobs_fault_tolerance_is_left_out_in_its_older_form_too():
    inner = cluster(head(env(RAY_REDIS_ADDRESS="redis:6379")), metadata=annotated(ft_enabled="true"))
    manifest = {**job(rayClusterSpec=inner["spec"]), "metadata": inner["metadata"]}
    assert arguments(manifest) == arguments(job())
    assert "ft-enabled: is left out: a job's driver ends with its head" in notices(manifest)


def test_a_job_that_turns_fault_tolerance_off_gets_no_notice():
    assert notices({**job(), "metadata": {"name": "demo", **annotated(ft_enabled="false")}}) == ""


def test_skipping_all_but_the_components_starts_no_job_that_it_used_to_leave_out():
    assert list(load(cluster(metadata={"name": "big"}), job(), skip=True).components) == ["big"]
    assert list(load(job(), skip=True).components) == ["demo"]


@pytest.mark.parametrize(
    ("manifest", "error"),
    [
        (job(submissionMode="InteractiveMode", entrypoint=None), "submissionMode: waits for a person"),
        (job(entrypoint=None), "entrypoint: is required"),
        (job(rayClusterSpec=None), "rayClusterSpec: is required, unless"),
        (job(rayClusterSpec=None, clusterSelector={"team": "a"}), "needs the key ray.io/cluster"),
        (job(runtimeEnvYAML="pip: ["), "runtimeEnvYAML: is not valid YAML"),
        (job(entrypointNumGpus=1), "spec.entrypointNumGpus: reserves 1 GPU, but no pod offers more than 0 GPU"),
        (
            job(runtimeEnvYAML="working_dir: .\nuv: ['-r ${RAY_RUNTIME_ENV_CREATE_WORKING_DIR}/a.txt']"),
            "uv[0]: refers to the working_dir '.', which is no longer uploaded",
        ),
        (job(entrypointResources="a=1"), "entrypointResources: is not JSON"),
        (submitter("tini", "--", "/submit.sh"), "does more than submit one job"),
        (submitter("sh", "-c", "ray job submit -- python a.py $OUT"), "reads $OUT in the submitter's pod"),
        (submitter("sh", "-c", "prepare; ray job submit -- python a.py"), "does more than submit one job"),
    ],
)
def test_a_refusal_says_why(manifest, error):
    (found,) = errors(manifest)
    assert error in found


@pytest.mark.parametrize(
    "sample", [each for each in SAMPLES if "interactive" not in each.name], ids=lambda path: path.stem
)
def test_each_of_kuberays_samples_that_needs_no_person_renders_and_converts(sample):
    assert any(name.startswith("CronJob/") for name in objects(sample.read_text()))
    compile(program_text(load(sample.read_text())), "program", "exec")
