"""The fate of every field of RayJob and RayCronJob."""

from .field import MANAGED_BY, OBJECT, REFUSED, SERVER, TEXTS, Field, kept, part, to

_POLICY = kept(
    ("DeleteCluster", "DeleteWorkers", "DeleteSelf", "DeleteNone"),
    "All pods go together, at the earliest rule that deletes any. `DeleteWorkers` and `DeleteNone` get a notice.",
)

JOB_SECTIONS: dict[str, dict[str, Field]] = {
    "RayJob": {**OBJECT, "spec": part("RayJobSpec", required=True)},
    "RayCronJob": {**OBJECT, "spec": part("RayCronJobSpec", required=True)},
    "RayCronJobSpec": {
        "schedule": kept(str, "`schedule`. Runs never overlap, and missed ones are dropped.", required=True),
        "timeZone": kept(str, "`time_zone`. Without it the zone is UTC, and not the operator's."),
        "suspend": kept(bool, "`suspend`, which also stops a run that is in progress."),
        "jobTemplate": kept(
            "RayJobSpec", "See RayJobTemplateSpec, or RayJobSpec for the form of KubeRay 1.7.", required=True
        ),
    },
    "RayJobTemplateSpec": {
        "metadata": part("TemplateMetadata"),
        "spec": kept(dict, "See RayJobSpec.", required=True),
    },
    "TemplateMetadata": {
        "labels": kept(TEXTS, "They are added to the RayCronJob's own. See Labels."),
        "annotations": kept(TEXTS, "They are added to the RayCronJob's own. See Annotations."),
        **dict.fromkeys(("name", "namespace"), kept(str, "It has no effect, as in KubeRay.")),
        **dict.fromkeys(("creationTimestamp", "finalizers"), SERVER),
    },
    "RayJobSpec": {
        "entrypoint": kept(str, "`entrypoint`. See [how it is read](kuberay.md#a-jobs-entrypoint)."),
        "runtimeEnvYAML": kept(
            str, "`runtime_env`. A local `working_dir` is used where it lies in the image, with a notice."
        ),
        "runtimeEnv": Field(str, REFUSED, "KubeRay has dropped this base64 form. Write `runtimeEnvYAML`."),
        "metadata": kept(TEXTS, "`metadata`."),
        "entrypointNumCpus": kept(object, "`driver.cpu`."),
        "entrypointNumGpus": kept(object, "`driver.gpu`."),
        "entrypointResources": kept(str, "`driver.resources`."),
        "jobId": kept(str, "Each attempt gets an id of its own, with a notice."),
        "rayClusterSpec": kept("RayClusterSpec", "`cluster`. See RayClusterSpec. Fault tolerance is left out."),
        "clusterSelector": kept(TEXTS, "`existing_cluster`, from the key `ray.io/cluster`."),
        "submissionMode": kept(
            ("K8sJobMode", "HTTPMode", "SidecarMode", "InteractiveMode"),
            "The runner submits in every mode. `InteractiveMode` is refused.",
        ),
        "submitterPodTemplate": part("SubmitterPodTemplate"),
        "submitterConfig": part("SubmitterConfig"),
        "backoffLimit": to("retries", int, 0),
        "activeDeadlineSeconds": kept(int, "`run_deadline_seconds`, and the most for `start_deadline_seconds`."),
        "preRunningDeadlineSeconds": kept(int, "`start_deadline_seconds`."),
        "suspend": kept(bool, "`suspend`. Under Kueue it is left out."),
        "shutdownAfterJobFinishes": kept(
            bool,
            "The cluster always goes. There is a notice if this is `false`, or the job exposes its head or runs Serve.",
        ),
        "ttlSecondsAfterFinished": kept(int, "`keep_succeeded_seconds` and `keep_failed_seconds`."),
        "deletionStrategy": part("DeletionStrategy"),
        "managedBy": MANAGED_BY,
    },
    "SubmitterPodTemplate": {
        "metadata": kept(dict, "Its labels and annotations go to `runner.pod_template`."),
        "spec": kept(dict, "See [the submitter's pod](kuberay.md#a-jobs-entrypoint)."),
    },
    "SubmitterConfig": {
        "backoffLimit": kept(int, "A lost runner is replaced, and its successor attaches to the run."),
    },
    "DeletionStrategy": {
        "onSuccess": part("DeletionPolicy"),
        "onFailure": part("DeletionPolicy"),
        "deletionRules": part(["DeletionRule"]),
    },
    "DeletionPolicy": {"policy": _POLICY},
    "DeletionRule": {"policy": _POLICY, "condition": part("DeletionCondition", required=True)},
    "DeletionCondition": {
        "jobStatus": kept(("SUCCEEDED", "FAILED"), "Chooses `keep_succeeded_seconds` or `keep_failed_seconds`."),
        "jobDeploymentStatus": kept(("Failed",), "Chooses `keep_failed_seconds`."),
        "ttlSeconds": kept(int, "Their value."),
    },
}
