# All that `pulumi up` needs, in the one namespace that it deploys to. The live tests deploy with exactly this.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: raycluster-deployer
rules:
  - apiGroups: [""]
    resources: [configmaps, secrets, serviceaccounts, services]
    verbs: &manage [get, list, watch, create, patch, delete]
  - apiGroups: [apps]
    resources: [deployments, statefulsets]
    verbs: *manage
  # Only for a RayService or a RayJob, or with `autoscaling` or `idle_suspend_seconds`.
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [roles, rolebindings]
    verbs: *manage
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: *manage
  # Only with `ingress` or `dashboard_ingress`.
  - apiGroups: [networking.k8s.io]
    resources: [ingresses]
    verbs: *manage
  # Only with `gateway`.
  - apiGroups: [gateway.networking.k8s.io]
    resources: [httproutes, grpcroutes]
    verbs: *manage
  # Only with a `gateway` on GKE, AWS or Azure. Each cloud needs one of these three rules.
  - apiGroups: [networking.gke.io]
    resources: [healthcheckpolicies, gcpbackendpolicies]
    verbs: *manage
  - apiGroups: [gateway.k8s.aws]
    resources: [targetgroupconfigurations]
    verbs: *manage
  - apiGroups: [alb.networking.azure.io]
    resources: [healthcheckpolicy, routepolicies]
    verbs: *manage
  # Optional. With it, `up` says at once that a Gateway in this namespace is missing.
  - apiGroups: [gateway.networking.k8s.io]
    resources: [gateways]
    verbs: [get]
  # Only with `network_policy`, or unless Ray is known to be 2.54 or later.
  - apiGroups: [networking.k8s.io]
    resources: [networkpolicies]
    verbs: *manage
  # Only with `monitoring` or `pod_monitor`. Each kind of Prometheus needs one of these three rules.
  - apiGroups: [monitoring.coreos.com]
    resources: [podmonitors, prometheusrules]
    verbs: *manage
  - apiGroups: [monitoring.googleapis.com]
    resources: [podmonitorings, rules]
    verbs: *manage
  - apiGroups: [azmonitoring.coreos.com]
    resources: [podmonitors]
    verbs: *manage
  # Only with `model_cache`. For a claim of your own, `get` is enough.
  - apiGroups: [""]
    resources: [persistentvolumeclaims]
    verbs: [get, list, create, patch, delete]
  # To fill a `model_cache`, to try or pull an image, and with Redis, `keep_failed_seconds` or `keep_previous_seconds`.
  - apiGroups: [batch]
    resources: [jobs]
    verbs: *manage
  # Only for a RayJob, or for a RayService's watchdog, which `go_back_after_seconds=0` turns off.
  - apiGroups: [batch]
    resources: [cronjobs]
    verbs: *manage
  # Only for a RayJob, with `idle_suspend_seconds` or for an autoscaled multi-host group. They need
  # `deployments/scale` too.
  - apiGroups: [apps]
    resources: [statefulsets/scale]
    verbs: [get, patch]
  # Only with `autoscaling`, `workers_to_delete` or the strategy `stepwise`, which choose the pods that go.
  - apiGroups: [""]
    resources: [pods]
    verbs: [patch]
  - apiGroups: [apps]
    resources: [deployments/scale]
    verbs: [get, patch]
  # Only with `queue`.
  - apiGroups: [kueue.x-k8s.io]
    resources: [workloads]
    verbs: [get, list]
  # Only with a `scheduler` other than yunikorn.
  - apiGroups: [scheduling.run.ai, scheduling.volcano.sh, scheduling.x-k8s.io]
    resources: [podgroups]
    verbs: *manage
  # To wait, to explain a failure, and to stop a drained generation at once.
  - apiGroups: [""]
    resources: [pods]
    verbs: [list, delete]
  - apiGroups: [""]
    resources: [pods/log]
    verbs: [get]
  - apiGroups: ["", events.k8s.io]
    resources: [events]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
  - apiGroups: [discovery.k8s.io]
    resources: [endpointslices]
    verbs: [list]
  # For a job that is started on demand, or whose runner Kueue takes.
  - apiGroups: [""]
    resources: [limitranges]
    verbs: [list]
  # Optional. Without it, each component lists its pods again and again while it waits.
  - apiGroups: [""]
    resources: [pods]
    verbs: [watch]
