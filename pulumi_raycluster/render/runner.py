"""What sees a job's runs through: the runner's CronJob, the guard, their rights, and the objects that they use.

A job with no schedule has a suspended CronJob, and `up` makes each run's Job from that.
"""

import json

from ..agent.job_protocol import JOB_CONFIG_KEY, JOB_LABEL, REPLACEMENTS, JobConfig, ScaledWorkload
from ..spec.components import RayJobSpec
from ..spec.fields import SecretKey
from ..spec.owned import GUARD_CONTAINER, PREFIX, RUNNER_CONTAINER
from ..spec.placeholders import UNKNOWN, has_unknown
from ..spec.tree import Json, copied, dig
from .agent_source import code_objects
from .autoscaler import bounds
from .files import encoded
from .instance import Instance
from .labels import TIMED_BY_RUNS, gang_among, is_autoscaled
from .merge import merge
from .own_secrets import own_secrets, reading_rules
from .packed_code import FILES_MOUNT, unpacked_folder
from .pools import head_and_pools, pools
from .runner_pod import Target, job_settings, placement, runner_template
from .services import cluster_services
from .sidecars import (
    role_objects,
    rule,
    sidecar_objects,
)
from .versions import Feature
from .workloads import part_of_group, workloads

#: On the CronJob and on each of its Jobs.
RUN_REVISION = PREFIX + "run-revision"
#: On a CronJob whose runner takes a RunRequest. It is "suspended" or "ready".
ON_REQUEST = PREFIX + "on-request"
#: Ray's three seconds are too few for a checkpoint.
STOP_SETTINGS = {"RAY_JOB_STOP_WAIT_TIME_S": "30"}

_NEVER = "0 0 31 2 *"
#: A tick that cannot start by then is dropped, so a long run leaves none waiting.
_STARTING_SECONDS = 60
#: Each runner of a run has an index of its own. `agent/runner/own_job.py` says why.
_INDEXED = {
    "completionMode": "Indexed",
    "completions": 100,
    "parallelism": 1,
    "backoffLimitPerIndex": 0,
    "successPolicy": {"rules": [{"succeededCount": 1}]},
}
_SWEEPER_SECONDS = 900
_KEPT_JOBS = 5


def arguments_to_run_on(instance: Instance) -> Json:
    """Those of a job that runs on this cluster."""
    cluster, port = instance.cluster, instance.cluster.head.port("dashboard-port")
    ports = cluster_services(instance, {})["head-svc"]["spec"]["ports"]
    placed = placement(dig(cluster.head.pod_template, "spec", default={}))
    return {
        "namespace": instance.namespace,
        "name": instance.name,
        "image": cluster.image_of(cluster.head),
        "dashboard_port": next((entry["port"] for entry in ports if entry.get("targetPort") == port), port),
        "token_source": cluster.auth_token.model_dump() if isinstance(cluster.auth_token, SecretKey) else None,
        "secrets": sorted({str(reference["name"]) for reference in own_secrets(instance)}),
        "restricted": bool(cluster.pod_security),
        "pod_template": {"spec": placed} if placed else {},
    }


def guard_objects(instance: Instance, account: str) -> dict[str, Json]:
    rules = _shared_rules(instance) + ([rule("batch", "jobs", "get")] if instance.has(Feature.DURABLE_RUNS) else [])
    return sidecar_objects(instance) | role_objects(instance, GUARD_CONTAINER, account, rules)


def runner_objects(instance: Instance, job: RayJobSpec, target: Target) -> dict[str, Json]:
    settings, account = job_settings(instance.namespace, instance.name), instance.own(RUNNER_CONTAINER)
    rules = [*_shared_rules(instance), rule("", "secrets", "get patch", [settings.logs]), rule("batch", "jobs", "get")]
    rules += target.rules
    rules += [rule("kueue.x-k8s.io", "workloads", "get")] if _gang(instance) else []
    rules += reading_rules(target.secrets)
    more = {"run-role": _starter_role(instance)} if job.on_demand else {}
    if instance.has(Feature.DURABLE_RUNS):
        rules += [rule("batch", "jobs", "list patch"), rule("", "secrets", "get patch", settings.kept_logs)]
        rules.append(rule("", "configmaps", "get patch", [settings.results]))
        if not job.existing_cluster:
            rules.append(rule("batch", "cronjobs", "patch", [settings.sweeper]))
            more["sweeper"] = _sweeper(instance, job, target, account)
    return {
        **code_objects(instance),
        "runs": instance.object("ConfigMap", settings.record),
        "run-logs": instance.object("Secret", settings.logs),
        "job-config": instance.object("Secret", settings.config, data=_config(instance, job, target)),
        "runner-account": instance.object("ServiceAccount", account),
        **role_objects(instance, RUNNER_CONTAINER, account, rules),
        "runner": _cron_job(instance, job, target, account),
        **more,
    }


def _shared_rules(instance: Instance) -> list[Json]:
    settings = job_settings(instance.namespace, instance.name)
    rules = [rule("", "configmaps", "get patch", [settings.record]), rule("", "secrets", "get", [settings.config])]
    for resource in ("deployments", "statefulsets"):
        if names := [workload["name"] for workload in _scaled(instance) if workload["resource"] == resource]:
            rules.append(rule("apps", f"{resource}/scale", "patch", names))
    return rules


def _gang(instance: Instance) -> str | None:
    return gang_among(workloads(instance).values())


def _scaled(instance: Instance) -> list[ScaledWorkload]:
    least = {pool.name: bounds(pool.group)[0] * pool.group.hosts for pool in pools(instance.cluster)}
    scaled = []
    for workload in workloads(instance).values():
        size = workload["spec"]["replicas"]
        scaled.append(
            ScaledWorkload(
                resource=f"{workload['kind'].lower()}s",
                name=workload["metadata"]["name"],
                selector=workload["spec"]["selector"]["matchLabels"],
                size=size,
                least=min(part_of_group(workload, least), size) if is_autoscaled(workload) else size,
            )
        )
    return scaled


def _config(instance: Instance, job: RayJobSpec, target: Target) -> dict[str, str]:
    working_dir = job.runtime_env.get("working_dir")
    folder = unpacked_folder(working_dir) or (str(FILES_MOUNT["mountPath"]) if job.files and not working_dir else None)
    environment = {key: value for key, value in job.runtime_env.items() if key != "working_dir" or not folder}
    is_durable = instance.has(Feature.DURABLE_RUNS)
    if is_durable and job.existing_cluster and isinstance(given := environment.get("env_vars") or {}, dict):
        environment["env_vars"] = STOP_SETTINGS | given
    submission = {
        "entrypoint": job.entrypoint,
        "runtime_env": environment,
        "metadata": job.metadata,
        "entrypoint_num_cpus": job.driver.cpu,
        "entrypoint_num_gpus": job.driver.gpu,
        "entrypoint_resources": job.driver.resources,
    }
    config = JobConfig(
        revision=instance.generation,
        dashboard=target.dashboard,
        submission=instance.with_secrets({key: value for key, value in submission.items() if value}),
        files=folder,
        workloads=_scaled(instance),
        gang=_gang(instance),
        batch_scheduled=bool(job.cluster.scheduler),
        retries=job.retries,
        start_deadline_seconds=job.start_deadline_seconds,
        run_deadline_seconds=job.run_deadline_seconds,
        keep_seconds={"failed": job.keep_failed_seconds, "succeeded": job.keep_succeeded_seconds},
        guard_seconds=job.runner.lost_after_seconds,
        replace_lost_head=job.replace_lost_head,
        secrets=instance.secret_texts_for_pods,
    )
    if target.secrets:
        config["own_secrets"] = target.secrets
    if is_durable:
        config["has_full_rights"], config["max_restarts"] = True, job.max_restarts
        if job.existing_cluster:
            config["existing_cluster"] = job.existing_cluster.name
        elif job.log_storage:
            groups = head_and_pools(job.cluster)
            config["agent_ports"] = {name: group.port("dashboard-agent-listen-port") for name, group in groups.items()}
    return encoded({JOB_CONFIG_KEY: UNKNOWN if has_unknown(config) else json.dumps(config, sort_keys=True)})


def _cron_job(instance: Instance, job: RayJobSpec, target: Target, account: str) -> Json:
    revision = {RUN_REVISION: str(instance.generation)}
    run = {"backoffLimit": REPLACEMENTS, "template": runner_template(instance, job, target, account)}
    annotations = dict(revision)
    if instance.has(Feature.DURABLE_RUNS):
        run |= copied(_INDEXED)
        annotations[ON_REQUEST] = "suspended" if job.suspend else "ready"
    labels = instance.object("Job", instance.name)["metadata"]["labels"]
    spec = {
        "schedule": job.schedule or _NEVER,
        "timeZone": job.time_zone or "Etc/UTC",
        "suspend": job.suspend or not job.schedule,
        "concurrencyPolicy": "Forbid",
        "startingDeadlineSeconds": _STARTING_SECONDS,
        "successfulJobsHistoryLimit": _KEPT_JOBS,
        "failedJobsHistoryLimit": _KEPT_JOBS,
        "jobTemplate": {"metadata": {"labels": labels, "annotations": revision}, "spec": run},
    }
    return merge(instance.object("CronJob", instance.name, spec=spec), {"metadata": {"annotations": annotations}})


def _sweeper(instance: Instance, job: RayJobSpec, target: Target, account: str) -> Json:
    """Each runner sets its schedule. Its Jobs lack the job's label, which would make them runs."""
    template = runner_template(instance, job, target, account, sweeps=True)
    labels = {key: value for key, value in instance.common_labels.items() if key != JOB_LABEL}
    run = {"backoffLimit": 0, "activeDeadlineSeconds": _SWEEPER_SECONDS, "template": template}
    spec = {
        "schedule": _NEVER,
        "suspend": True,
        "timeZone": "Etc/UTC",
        "concurrencyPolicy": "Forbid",
        "startingDeadlineSeconds": _STARTING_SECONDS,
        "jobTemplate": {"metadata": {"labels": labels}, "spec": run | {"ttlSecondsAfterFinished": 600}},
    }
    sweeper = instance.object(
        "CronJob", job_settings(instance.namespace, instance.name).sweeper, stable=True, spec=spec
    )
    return merge(sweeper, {"metadata": {"annotations": {TIMED_BY_RUNS: "true"}}})


def _starter_role(instance: Instance) -> Json:
    """For `pulumi-raycluster run`."""
    settings = job_settings(instance.namespace, instance.name)
    rules = [
        rule("batch", "cronjobs", "get", [instance.name]),
        rule("batch", "jobs", "create get delete"),
        rule("", "configmaps", "get", [settings.record, settings.results]),
        rule("", "secrets", "get", settings.kept_logs),
        *(rule("", resource, "list") for resource in ("pods", "events", "limitranges")),
        rule("", "pods/log", "get"),
    ]
    return instance.object("Role", starter_role_name(instance), rules=rules)


def starter_role_name(instance: Instance) -> str:
    return instance.own("run")
