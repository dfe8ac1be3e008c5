"""The fate of every field of KubeRay's API. The shape check, the plain copies and the docs all come from here."""

from .field import CHANGED, HONOURED, MANAGED_BY, OBJECT, REFUSED, SERVER, SERVER_METADATA, TEXTS, Field, kept, part, to
from .job_fields import JOB_SECTIONS

_IGNORED = kept(int, "It has no effect, as in KubeRay since 1.0. `timeout_seconds` limits a rollout.")
_GROUP = {
    "template": kept(dict, "Typed fields and `pod_template`; see the pod templates below.", required=True),
    "rayStartParams": kept(TEXTS, "`ray_start_params`, without the shell's quotes. `block` is always on."),
    "resources": kept(TEXTS, "`resources`, and the flags `num-cpus`, `memory` and `num-gpus`."),
    "labels": kept(TEXTS, "`labels`."),
}
_SIDECAR = "Container `autoscaler` in the head's `pod_template`."
_OWN_COMMAND = kept([str], f"{_SIDECAR} The script must start the autoscaler as `$KUBERAY_GEN_AUTOSCALER_START_CMD`.")
_COLLECTOR = "Container `ray-history-collector` in each `pod_template`."
_RULES = dict.fromkeys(("ingressRules", "egressRules"), kept([dict], "Further rules of the NetworkPolicy."))
_CLAIM = "The PersistentVolumeClaim `<name>-gcs-pvc`."

SECTIONS: dict[str, dict[str, Field]] = {
    "RayCluster": {**OBJECT, "spec": part("RayClusterSpec", required=True)},
    "RayService": {**OBJECT, "spec": part("RayServiceSpec", required=True)},
    "Metadata": {
        "name": kept(str, "The component's name. `generateName` may stand in its place.", required=True),
        "namespace": kept(str, "`namespace`, unless the caller gives one."),
        "labels": kept(TEXTS, "See Labels."),
        "annotations": kept(TEXTS, "See Annotations."),
        **dict.fromkeys(SERVER_METADATA, SERVER),
    },
    "RayClusterSpec": {
        "headGroupSpec": part("HeadGroupSpec", required=True),
        "workerGroupSpecs": part(["WorkerGroupSpec"]),
        "rayVersion": kept(str, "`ray_version`, unless the image's tag says the same."),
        "enableInTreeAutoscaling": kept(bool, "`autoscaling`."),
        "autoscalerOptions": part("AutoscalerOptions"),
        "headServiceAnnotations": kept(TEXTS, "`head_service.annotations`."),
        "gcsFaultToleranceOptions": part("GcsFaultToleranceOptions"),
        "suspend": kept(bool, "`suspend`."),
        "idleSuspend": kept(bool, "`suspend`."),
        "idleTerminationOptions": kept(
            "IdleTerminationOptions", "See IdleTerminationOptions. It is refused in a RayService and in a RayJob."
        ),
        "managedBy": MANAGED_BY,
        "upgradeStrategy": part("ClusterUpgradeStrategy"),
        "authOptions": part("AuthOptions"),
        "tlsOptions": part("TlsOptions"),
        "networkPolicy": part("NetworkPolicy"),
        "historyServerOptions": part("HistoryServerOptions"),
    },
    "IdleTerminationOptions": {
        "timeoutSeconds": kept(int, "`idle_suspend_seconds`. An actor keeps the cluster awake too.", required=True),
        "policy": kept(("Suspend", "Delete"), "The cluster is always suspended. `Delete` gets a notice."),
    },
    "AuthOptions": {
        "mode": kept(("token", "disabled"), "`auth`. Without `token` it is off, as in KubeRay."),
        "secretName": kept(str, "`auth_token`. Without it a new token is generated, with a notice."),
        "enableK8sTokenAuth": kept(
            bool,
            "Variables and a token volume in each pod, with a notice. Only for a RayCluster.",
        ),
    },
    "TlsOptions": {
        "enabled": kept(bool, "`tls`, with a new authority and a notice."),
    },
    "NetworkPolicy": {
        "mode": kept(("DenyAll", "DenyAllIngress", "DenyAllEgress"), "The directions that the NetworkPolicies deny."),
        "head": kept("NetworkRules", "The NetworkPolicy `<name>-head`."),
        "worker": kept("NetworkRules", "The NetworkPolicy `<name>-workers`."),
        "workerGroups": kept(["GroupNetworkRules"], "The NetworkPolicy `<name>-workers-<group>`."),
    },
    "NetworkRules": _RULES,
    "GroupNetworkRules": {
        "groupName": kept(str, "The group that gets these in place of `worker`.", required=True),
        **_RULES,
    },
    "ClusterUpgradeStrategy": {
        "type": kept(("Recreate", "None"), "An edit always restarts the pods that it touches. `None` gets a notice."),
    },
    "HeadGroupSpec": {
        **_GROUP,
        "serviceType": kept(
            str,
            "The `type` of `head_service` and of `serve_service`. If the head declares ports but not the "
            "dashboard's, the Service `<name>-head-ext` gets the type and those ports alone, with a notice.",
        ),
        "headService": part("Service"),
        "enableIngress": kept(bool, "`dashboard_ingress`. It is an Ingress on OpenShift too."),
        "ingressOptions": part("IngressOptions"),
        "replicas": kept(int, "There is always one head, as there was under KubeRay."),
    },
    "WorkerGroupSpec": {
        "groupName": kept(str, "The key in `workers`.", required=True),
        **_GROUP,
        "replicas": kept(int, "`replicas`; 0 if it is absent, as in KubeRay. It is kept within the bounds."),
        "minReplicas": to("min_replicas", int, 0),
        "maxReplicas": to("max_replicas", int, 2**31 - 1),
        "numOfHosts": to("hosts", int, 1, "Under autoscaling a multi-host group needs `maxReplicas`."),
        "suspend": to("suspend", bool, False),
        "idleTimeoutSeconds": to("idle_timeout_seconds", int),
        "priority": to("priority", int, 0),
        "scaleStrategy": part("ScaleStrategy"),
        "labelRefs": Field(
            [dict],
            REFUSED,
            "A node's labels do not reach Ray, so work that selects by them would wait for ever. Give each value a "
            "group of its own, with `labels` and a `nodeSelector`.",
        ),
    },
    "ScaleStrategy": {
        "workersToDelete": kept(
            [str],
            "`workers_to_delete`. It is left out for an autoscaled or multi-host group, under a queue, and in a job.",
        ),
        "scaleGate": Field(
            [dict], CHANGED, "No controller holds the group back now. Remove it, and limit the group with maxReplicas."
        ),
    },
    "Service": {
        "apiVersion": kept(("v1",), "Implied."),
        "kind": kept(("Service",), "Implied."),
        "metadata": part("ServiceMetadata"),
        "spec": kept(dict, "`type` and `spec` of `head_service` or `serve_service`. The selector is replaced."),
        "status": SERVER,
    },
    "ServiceMetadata": {
        "name": kept(str, "`name` of `head_service` or `serve_service`. The Service with the usual name stays too."),
        "namespace": kept(str, "The Service is in the component's namespace, as in KubeRay."),
        "labels": kept(TEXTS, "Their `labels`."),
        "annotations": kept(TEXTS, "Their `annotations`."),
        **dict.fromkeys(SERVER_METADATA, SERVER),
    },
    "IngressOptions": {
        "host": to("host", str, ""),
        "path": to("path", str, "/"),
        "pathType": to("path_type", str, "Prefix", "A pattern makes it `ImplementationSpecific`."),
        "tls": part(["IngressTLS"]),
    },
    "IngressTLS": {
        "secretName": kept(str, "`tls_secret`. Of several entries, the one for the `host` counts.", required=True),
        "hosts": kept([str], "The Ingress's `host`. Any other gets a notice."),
    },
    "AutoscalerOptions": {
        "version": kept(("v1", "v2"), "Version 2 always runs. `v1` gets a notice."),
        "idleTimeoutSeconds": to("idle_timeout_seconds", int, 60),
        "upscalingMode": kept(("Default", "Aggressive", "Conservative"), "`upscaling_mode`."),
        "resources": kept(dict, "`cpu` and `memory` for the limits, and the head's `pod_template` for the rest."),
        "env": kept([dict], "`env`, or the head's `pod_template`."),
        "image": kept(str, _SIDECAR),
        "imagePullPolicy": kept(str, _SIDECAR),
        "securityContext": kept(dict, _SIDECAR),
        "envFrom": kept([dict], _SIDECAR),
        "volumeMounts": kept([dict], _SIDECAR),
        "command": _OWN_COMMAND,
        "args": _OWN_COMMAND,
    },
    "GcsFaultToleranceOptions": {
        "redisAddress": kept(str, "`fault_tolerance.redis_address`. Credentials in a URI move to their own fields."),
        "redisUsername": part("RedisCredential"),
        "redisPassword": part("RedisCredential"),
        "externalStorageNamespace": kept(str, "`storage_prefix`, with a notice: the old keys are never read."),
        "backend": kept(("redis", "rocksdb"), "`rocksdb` becomes a volume of the head, one for each generation."),
        "storage": part("GcsStorage"),
        "activePassiveHeadOptions": part("ActivePassiveHeadOptions"),
    },
    "ActivePassiveHeadOptions": {
        "enabled": kept(bool, "There is one head and no standby, as in KubeRay 1.8. `true` gets a notice."),
        **dict.fromkeys(
            ("leaseDurationSeconds", "renewDeadlineSeconds", "retryPeriodSeconds"), kept(int, "It has no effect.")
        ),
    },
    "RedisCredential": {
        "value": kept(str, "`redis_username` or `redis_password`. A password reaches pods through a Secret."),
        "valueFrom": kept(
            dict,
            "The same, for a `secretKeyRef`. Any other source is refused, as the clean-up of Redis needs it too.",
        ),
    },
    "GcsStorage": {
        "claimName": kept(str, "The head mounts this claim, and none is created. A RayService's is refused."),
        "size": kept(object, _CLAIM),
        "storageClassName": kept(str, _CLAIM),
        "accessModes": kept([str], _CLAIM),
        "subPath": kept(str, "The head's mount."),
        "deletionPolicy": kept(("DeleteWithCluster", "Retain"), "`Retain` is Pulumi's `retain_on_delete`."),
    },
    "HistoryServerOptions": {"collectorOptions": part("CollectorOptions", required=True)},
    "CollectorOptions": {
        "image": kept(str, _COLLECTOR, required=True),
        "imagePullPolicy": kept(str, _COLLECTOR),
        "resources": kept(dict, _COLLECTOR),
        "env": kept([dict], _COLLECTOR),
        "securityContext": kept(dict, _COLLECTOR),
    },
    "RayServiceSpec": {
        "rayClusterConfig": kept("RayClusterSpec", "`cluster`. See RayClusterSpec.", required=True),
        "serveConfigV2": kept(
            object, "`serve`. An edit to an application's code starts a new generation.", required=True
        ),
        "serveConfig": Field(
            dict, REFUSED, "Ray has dropped this single-application form. Write `serveConfigV2` with `serve build`."
        ),
        "serveService": part("Service"),
        "excludeHeadPodFromServeSvc": kept(bool, "`serve_on_head=False`."),
        "rayClusterDeletionDelaySeconds": kept(
            int, "`drain.deadline_seconds`. The old pods go sooner if no request is open."
        ),
        "upgradeStrategy": part("ServiceUpgradeStrategy"),
        "suspend": kept(bool, "`suspend`. The Services stay."),
        "managedBy": MANAGED_BY,
        "serviceUnhealthySecondThreshold": _IGNORED,
        "deploymentUnhealthySecondThreshold": _IGNORED,
    },
    "ServiceUpgradeStrategy": {
        "type": kept(
            ("NewCluster", "NewClusterWithIncrementalUpgrade", "None"),
            "`strategy`. An incremental upgrade becomes `stepwise`, with `fall_back`.",
        ),
        "clusterUpgradeOptions": part("ClusterUpgradeOptions"),
    },
    "ClusterUpgradeOptions": {
        "maxSurgePercent": kept(int, "`stepwise.max_surge`, which counts workers."),
        **dict.fromkeys(
            ("stepSizePercent", "intervalSeconds"),
            Field(
                int,
                CHANGED,
                "Traffic moves once a step's replicas run. Remove it, and to judge each step, add `canary`.",
            ),
        ),
        "gatewayClassName": Field(str, CHANGED, "No Gateway is created. Route your own to `<name>-serve-svc`."),
        "gatewayRef": part("GatewayReference"),
    },
    "GatewayReference": {
        "name": kept(str, "`gateway.name`.", required=True),
        "namespace": kept(str, "`gateway.namespace`."),
        "sectionName": kept(str, "`gateway.listener`."),
        "port": kept(int, "`sectionName` alone chooses the listener, so a port without it is refused."),
    },
    **JOB_SECTIONS,
}

_BOOKKEEPING = Field(str, HONOURED, "A tool's own record, and stripped.")
ANNOTATIONS = {
    "ray.io/overwrite-container-cmd": kept(str, "The command stays as written. It may also be on a pod template."),
    "ray.io/ft-enabled": kept(str, "`fault_tolerance`, from the head's variables and its `redis-password` flag."),
    "ray.io/external-storage-namespace": kept(str, "`storage_prefix`, with a notice: the old keys are never read."),
    "ray.io/gcs-ft-deletion-timeout": kept(str, "`cleanup_timeout_seconds`."),
    "ray.io/enable-serve-service": kept(
        str, "`serve_service`, which leads to the head alone. With workers there is a notice."
    ),
    "ray.io/enableAgentService": kept(str, "`dashboard_agent_service`."),
    "ray.io/disable-provisioned-head-restart": Field(
        str, CHANGED, "A lost head is always replaced. Remove it if that will do."
    ),
    "ray.io/initializing-timeout": kept(str, "`timeout_seconds`, which limits every rollout."),
    "kubernetes.io/ingress.class": kept(str, "`dashboard_ingress.class_name`."),
    "yunikorn.apache.org/task-groups": Field(
        str, CHANGED, "The task groups now follow from the worker groups. Remove it if that will do."
    ),
    "ray.io/ippr": Field(
        str,
        REFUSED,
        "No pod is resized in place, so a task that needs the larger size would wait for ever. Remove ray.io/ippr, "
        "and give the group its largest size, or add a group of larger pods.",
    ),
    "ray.io/cronjob-scheduled-timestamp": _BOOKKEEPING,
    "ray.io/upgrade-strategy-recreate-hash": _BOOKKEEPING,
    "ray.io/hash-without-replicas-and-workers-to-delete": _BOOKKEEPING,
    "ray.io/num-worker-groups": _BOOKKEEPING,
    "ray.io/kuberay-version": _BOOKKEEPING,
    "kubectl.kubernetes.io/last-applied-configuration": _BOOKKEEPING,
}
_CHILD = Field(str, CHANGED, "The cluster is imported on its own. For Serve, import the RayService that made it.")
LABELS = {
    "ray.io/originated-from-crd": _CHILD,
    "ray.io/originated-from-cr-name": _CHILD,
    "ray.io/cronjob-name": _BOOKKEEPING,
    "ray.io/job-submission-mode": _BOOKKEEPING,
    "kueue.x-k8s.io/queue-name": kept(str, "`queue`. Kueue's other keys are left out, with a notice."),
    "kueue.x-k8s.io/max-exec-time-seconds": kept(
        str, "For a job in a queue it acts as `activeDeadlineSeconds`. Otherwise it is left out, with a notice."
    ),
    "kueue.x-k8s.io/priority-class": kept(str, "`priority_class`."),
    "ray.io/scheduler-name": kept(
        str,
        "`scheduler.name`. Without it, the scheduler is told from the other labels. "
        "An unknown one is left out, with a notice.",
    ),
    "ray.io/gang-scheduling-enabled": kept(str, "`scheduler`, always as a gang. Alone it means scheduler-plugins."),
    "ray.io/priority-class-name": kept(str, "`scheduler.priority_class`."),
    "volcano.sh/queue-name": kept(str, "`scheduler.queue`."),
    "volcano.sh/network-topology-mode": kept(str, "`scheduler.network_topology`."),
    "volcano.sh/network-topology-highest-tier-allowed": kept(str, "`scheduler.highest_tier`."),
    "yunikorn.apache.org/queue": kept(str, "`scheduler.queue`."),
    "yunikorn.apache.org/app-id": kept(str, "Each cluster is an application, named `<namespace>-<cluster>`."),
    "kai.scheduler/queue": kept(str, "`scheduler.queue`."),
}
