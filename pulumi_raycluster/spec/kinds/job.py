"""The arguments of a RayJob."""

import re
from collections.abc import Iterator
from typing import Annotated, Any

from pydantic import AfterValidator, Field

from ..checks.component import check_cluster, check_labels_and_files
from ..checks.pod_template import check_pod_template
from ..checks.runtime_env import IMAGE_KEYS, check_combination, check_runtime_env
from ..cluster import Cluster
from ..cron import check_schedule, check_time_zone
from ..endpoints import NAME, ServiceOptions
from ..fields import (
    Amount,
    Count,
    Cpu,
    DnsLabel,
    DnsName,
    Image,
    Memory,
    Model,
    PodTemplate,
    Seconds,
    SecretKey,
    Text,
    matching,
)
from ..marks import ADDS_RESOURCES, LIVE, MAY_BE_SECRET, PLAIN, Inside, affects
from ..offers import check_fit
from ..owned import GUARD_CONTAINER, RUNNER_CONTAINER
from ..placeholders import UNKNOWN
from ..problems import Problem
from ..start_params import is_free_port
from ..tree import dig
from .base import NAME_RULE, Component

_FIRST_THAT_KEEPS_MODES = (2, 53)
_BUCKET = r"(s3|gs)://[-\w.]+(/[-\w./=]*)?"
_OF_A_CLUSTER = ("head_service", "dashboard_agent_service", "dashboard_ingress", "pod_monitor")
_CONFIG, _CRON = affects("job-config"), affects("runner")
_RuntimeEnv = Annotated[dict[str, Any], Inside(MAY_BE_SECRET, "*"), _CONFIG]


class Driver(Model):
    """What Ray reserves for the entrypoint's own process. If you reserve nothing, that process runs on the head."""

    cpu: Amount | None = None
    """The number of CPUs to reserve."""
    gpu: Amount | None = None
    """The number of GPUs to reserve."""
    resources: dict[str, Amount] = Field(default_factory=dict)
    """Custom Ray resources."""

    @property
    def reserved(self) -> dict[str, float]:
        """By Ray's names for the resources."""
        return {**self.resources, "CPU": self.cpu or 0, "GPU": self.gpu or 0}


class ExistingCluster(Model):
    """A RayCluster in the job's namespace. In Python, `on=cluster` fills this in."""

    name: DnsLabel
    """The cluster's Kubernetes name."""
    image: Image
    """An image with Python, for the pod that submits the job. The image of the cluster's head starts quickest."""
    dashboard_port: Annotated[Count, Field(ge=1, le=65535)] = 8265
    """The port of the Service `<name>-head-svc` that leads to the dashboard."""
    auth_token: SecretKey | None = None
    """Where the cluster's token is, if it comes from a Secret of your own."""
    secrets: Annotated[list[DnsName], LIVE] = Field(default_factory=list)
    """The Secrets that the cluster's pods read. Their values are blanked out of the job's log."""


class Runner(Model):
    """The small pod that starts a run's cluster, submits the job and frees the cluster again."""

    cpu: Cpu = "500m"
    """The runner's CPU limit."""
    memory: Memory = "128Mi"
    """The runner's memory limit. With `log_storage`, it is at least 384Mi."""
    pod_template: PodTemplate = Field(default_factory=dict)
    """A partial PodTemplateSpec for the runner's pod, whose container is named `runner`. By default the pod is placed
    on nodes by the same rules as the head."""
    restricted: bool = False
    """For a job on an existing cluster, True makes the runner pass the restricted Pod Security level. For a job with a
    cluster of its own, the runner follows that cluster's `pod_security`."""
    lost_after_seconds: Annotated[Seconds, Field(ge=30)] = 300
    """How long a cluster may go without a runner before it is freed. While the driver runs, and Kubernetes is still to
    start another runner, the time does not count."""


class LogStorage(Model):
    """Where the runner stores each run's whole log, and Ray's own logs from each pod. Give one of the two."""

    claim: DnsName | None = None
    """A PersistentVolumeClaim of yours. Runs that go side by side, and reading during a run, need ReadWriteMany."""
    bucket: Annotated[str, matching(_BUCKET, 900, "an address such as 's3://team/logs' or 'gs://team/logs'")] | None = (
        None
    )
    """A prefix such as `s3://team/logs` or `gs://team/logs`. The runner's ServiceAccount, `<name>-runner`, must be
    allowed to list, read and write there."""


class RayJobSpec(Component):
    """A Ray job, which runs once for each revision or on a schedule, on a cluster that exists only meanwhile."""

    kind = "RayJob"
    cluster_path = ("cluster",)

    name: Annotated[str, matching(NAME, 47, NAME_RULE)]
    """The prefix of every Kubernetes object's name. By default it is the Pulumi resource's name."""
    entrypoint: Annotated[str, MAY_BE_SECRET, _CONFIG]
    """The shell command to run. `files` are its working directory, unless `runtime_env` names another."""
    cluster: Annotated[Cluster, PLAIN] = Field(default_factory=Cluster)
    """The Ray cluster to run on, which is required without `existing_cluster`. Each attempt gets a new one, which is
    removed when the run ends."""
    existing_cluster: Annotated[ExistingCluster | None, PLAIN, ADDS_RESOURCES, _CONFIG, _CRON] = None
    """A cluster to run on, in place of `cluster`. A run wakes it if it is asleep, and changes nothing else in it."""
    runtime_env: _RuntimeEnv = Field(default_factory=dict)
    """Ray's own runtime environment, such as `{"pip": ["torch"]}`. Its values may be Pulumi secrets."""
    driver: Annotated[Driver, _CONFIG] = Field(default_factory=Driver)
    """The resources of the entrypoint's own process."""
    metadata: Annotated[dict[str, Text], _CONFIG] = Field(default_factory=dict)
    """Ray's metadata of the job, which the dashboard shows."""
    run_token: Annotated[Text | None, MAY_BE_SECRET] = None
    """Any text. Changing it runs the job again."""
    schedule: Annotated[Annotated[str, AfterValidator(check_schedule)] | None, LIVE, _CRON] = None
    """A cron expression. With it, `up` runs nothing, and Kubernetes starts each run."""
    time_zone: Annotated[Annotated[str, AfterValidator(check_time_zone)] | None, LIVE, _CRON] = None
    """The time zone of `schedule`, such as 'Europe/Paris'. By default it is UTC."""
    on_demand: bool = False
    """True declares the job, and `up` runs nothing. `pulumi-raycluster run` starts each run, with its own arguments."""
    wait: Annotated[bool, LIVE] = True
    """False lets `up` succeed as soon as the job runs or is queued."""
    timeout_seconds: Annotated[Seconds, Field(gt=0), LIVE] = 86400
    """How long `up` waits for the run. The run continues after that, and the next `up` waits for it again."""
    retries: Annotated[Count, LIVE, _CONFIG] = 0
    """How many more attempts are made after the first one fails. Each gets a new cluster."""
    max_restarts: Annotated[Count, LIVE, _CONFIG] = 20
    """How many more attempts follow an eviction or a node's loss. They use up none of the `retries`, so by default a
    command can run more than once."""
    start_deadline_seconds: Annotated[Seconds, Field(gt=0), LIVE, _CONFIG] = 1800
    """How long an attempt's cluster, or its driver, may take to start. Time in a queue does not count."""
    run_deadline_seconds: Annotated[Annotated[Seconds, Field(gt=0)] | None, LIVE, _CONFIG] = None
    """How long an attempt's entrypoint may run. No retry follows this deadline."""
    keep_failed_seconds: Annotated[Seconds, LIVE, _CONFIG] = 0
    """How long the cluster keeps running after a failed run, with its GPUs, so that you can inspect it."""
    keep_succeeded_seconds: Annotated[Seconds, LIVE, _CONFIG] = 0
    """How long the cluster keeps running after a successful run, with its GPUs."""
    stop_on_edit: Annotated[bool, LIVE] = False
    """Whether an edit stops a run that is in progress. By default `up` waits for its end."""
    replace_lost_head: Annotated[bool, LIVE, _CONFIG] = False
    """True lets the next attempt start although the node of the previous head cannot be reached. The previous attempt
    may still be running on that node."""
    log_storage: Annotated[LogStorage | None, PLAIN, LIVE, _CONFIG, _CRON] = None
    """A volume or a bucket that keeps all logs. Without it, the last ten runs keep the start and the end of theirs."""
    runner: Annotated[Runner, LIVE, _CONFIG, _CRON] = Field(default_factory=Runner)
    """Settings of the runner, the small pod that starts the cluster, submits the job and stops the cluster."""

    @property
    def serve_service(self) -> ServiceOptions | None:
        return None

    @property
    def runs_in_up(self) -> bool:
        return not self.schedule and not self.on_demand

    def check_rules(self) -> Iterator[Problem]:
        if not self.existing_cluster:
            yield from check_cluster(self)
        yield from check_labels_and_files(self)
        if not self.entrypoint.strip():
            yield Problem(("entrypoint",), "is empty; give a command such as 'python train.py'")
        yield from self._check_runtime_env()
        yield from self._check_driver()
        yield from self._check_runner()
        yield from self._check_programs()
        if self.time_zone and not self.schedule:
            yield Problem(("time_zone",), "has no effect without `schedule`", reads=(("schedule",),))
        for field in ("keep_failed_seconds", "keep_succeeded_seconds") if self.schedule else ():
            if getattr(self, field):
                yield Problem((field,), "skips any scheduled run that is due while the cluster is kept", warning=True)
        if not self.runs_in_up and not self.wait:
            field = "schedule" if self.schedule else "on_demand"
            yield Problem(("wait",), f"False has no effect with `{field}`, as `up` runs nothing; remove it")
        yield from self._check_log_storage()
        yield from self._check_existing_cluster() if self.existing_cluster else self._check_own_cluster()

    def _check_runtime_env(self) -> Iterator[Problem]:
        environment, path = self.runtime_env, ("runtime_env",)
        yield from check_runtime_env(environment, path, self.cluster.version, in_job=True)
        # The runner adds the files as the working directory, whose address only it knows.
        adds_files = bool(self.files) and not environment.get("working_dir")
        yield from check_combination(environment | {"working_dir": UNKNOWN} if adds_files else environment, path, {})
        for key in IMAGE_KEYS if adds_files else ():
            if environment.get(key):
                reason = f"Ray refuses a working directory beside `runtime_env.{key}`"
                yield Problem(("files",), f"cannot be used, as {reason}; put the code in the image, and remove `files`")

    def _check_log_storage(self) -> Iterator[Problem]:
        if not (storage := self.log_storage):
            return
        if bool(storage.claim) == bool(storage.bucket):
            reads = (("log_storage", "claim"), ("log_storage", "bucket"))
            yield Problem(("log_storage",), "needs either a `claim` or a `bucket`; give exactly one", reads=reads)
        for name, group in self.cluster.groups():
            if is_free_port(group.ray_start_params, "dashboard-agent-listen-port"):
                reason = f"reads Ray's logs from each pod's dashboard agent, whose port group {name!r} leaves open"
                yield Problem(("log_storage",), f"{reason}; give `dashboard-agent-listen-port` a number")

    def _check_driver(self) -> Iterator[Problem]:
        if (gpu := self.driver.gpu or 0) > 1 and gpu % 1:
            yield Problem(("driver", "gpu"), f"{gpu:g} is refused by Ray; above 1, reserve a whole number")
        for name in sorted(self.driver.resources.keys() & {"CPU", "GPU"}):
            message = f"is not a custom resource; set `driver.{name.lower()}` instead"
            yield Problem(("driver", "resources", name), message)
        if not self.existing_cluster:
            yield from check_fit(self.driver.reserved, self.cluster)

    def _check_programs(self) -> Iterator[Problem]:
        version, working_dir = self.cluster.version, self.runtime_env.get("working_dir") or self.files
        if not version or version >= _FIRST_THAT_KEEPS_MODES:
            return
        for program in re.findall(r"(?:^|[;&|(\n])\s*(?:exec\s+)?([\w.][-\w.]*/[-\w./]+)", self.entrypoint):
            if isinstance(working_dir, dict) and program.removeprefix("./") in working_dir:
                cause = "Ray {}.{} unpacks its working directory without the right to run files".format(*version)
                message = f"cannot run {program!r}, as {cause}; write `sh {program}`, or name its interpreter likewise"
                yield Problem(("entrypoint",), message, warning=True)

    def _check_runner(self) -> Iterator[Problem]:
        path = ("runner", "pod_template")
        yield from (problems := list(check_pod_template(self.runner.pod_template, path)))
        for each in [] if problems else dig(self.runner.pod_template, "spec", "containers", default=[]):
            if each["name"] not in (RUNNER_CONTAINER, UNKNOWN):
                message = (
                    f"{each['name']!r} would keep the pod from ending; name it {RUNNER_CONTAINER!r} to change that"
                )
                yield Problem((*path, "spec", "containers"), message)

        for key in ("restartPolicy", "serviceAccountName"):
            if dig(self.runner.pod_template, "spec", key):
                yield Problem((*path, "spec", key), "is set by the package; remove it")
        if dig(self.runner.pod_template, "spec", "containers", 0, "resources"):
            yield Problem((*path, "spec", "containers", 0, "resources"), "is set by `runner.cpu` and `runner.memory`")

    def _check_own_cluster(self) -> Iterator[Problem]:
        head, flags = self.cluster.head, ("cluster", "head", "ray_start_params")
        if self.cluster.fault_tolerance:
            message = "cannot save a job, whose driver ends with its head; remove it, and resume from a checkpoint"
            yield Problem(("cluster", "fault_tolerance"), message)
        if not head.has_dashboard:
            yield Problem((*flags, "include-dashboard"), "cannot be false: the job is submitted through the dashboard")
        elif head.hides_dashboard:
            yield Problem(
                (*flags, "dashboard-host"), "hides the dashboard from the runner, which submits the job there"
            )
        containers = [
            each["name"] for each in dig(head.pod_template, "spec", "containers", default=[]) if each.get("image")
        ]
        if GUARD_CONTAINER in (head.ray_container_name, *containers):
            yield Problem(
                ("cluster", "head"), f"has a container {GUARD_CONTAINER!r}, the sidecar's name; choose another"
            )
        for name, group in self.cluster.groups():
            hook, may_run_driver = (
                dig(group.ray_container, "lifecycle", "preStop"),
                group is head or any(self.driver.reserved.values()),
            )
            if hook and may_run_driver and "exec" not in hook:
                message = (
                    f"of group {name!r} has a preStop hook that is no command, so an evicted driver gets no SIGTERM"
                )
                yield Problem(("cluster",), f"the Ray container {message}; write it with `exec`", warning=True)
        for name, group in self.cluster.workers.items():
            if group.workers_to_delete:
                yield Problem(("cluster", "workers", name, "workers_to_delete"), "has no place in a job; remove it")

    def _check_existing_cluster(self) -> Iterator[Problem]:
        for field in ("cluster", *_OF_A_CLUSTER, "keep_failed_seconds", "keep_succeeded_seconds"):
            if getattr(self, field) != type(self).model_fields[field].get_default(call_default_factory=True):
                yield Problem((field,), "is for a job with a cluster of its own; remove it, or `existing_cluster`")
        if self.files and self.runtime_env.get("working_dir"):
            message = "would replace `files`, which reach an existing cluster as the working directory; keep one"
            yield Problem(("runtime_env", "working_dir"), message)
