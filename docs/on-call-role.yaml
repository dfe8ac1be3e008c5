# For `pulumi-raycluster status`, `logs`, `dashboard`, `submit` and `wake`, in one namespace. The live tests use it.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: raycluster-on-call
rules:
  # For `status`, and for the other commands to find a component.
  - apiGroups: [""]
    resources: [configmaps, events, pods, serviceaccounts, services]
    verbs: &read [get, list]
  - apiGroups: [apps]
    resources: [deployments, statefulsets]
    verbs: *read
  - apiGroups: [batch]
    resources: [cronjobs, jobs]
    verbs: *read
  - apiGroups: [discovery.k8s.io]
    resources: [endpointslices]
    verbs: *read
  - apiGroups: [networking.k8s.io]
    resources: [ingresses, networkpolicies]
    verbs: *read
  - apiGroups: [gateway.networking.k8s.io]
    resources: [httproutes, grpcroutes]
    verbs: *read
  - apiGroups: [networking.gke.io, gateway.k8s.aws, alb.networking.azure.io]
    resources: [healthcheckpolicies, gcpbackendpolicies, targetgroupconfigurations, healthcheckpolicy, routepolicies]
    verbs: *read
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: *read
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [roles, rolebindings]
    verbs: *read
  - apiGroups: [kueue.x-k8s.io, scheduling.run.ai, scheduling.volcano.sh, scheduling.x-k8s.io]
    resources: [workloads, podgroups]
    verbs: *read
  - apiGroups: [monitoring.coreos.com, azmonitoring.coreos.com, monitoring.googleapis.com]
    resources: [podmonitors, prometheusrules, podmonitorings, rules]
    verbs: *read
  # The rules from here on give as much as a shell in the namespace's pods. Drop them for an account that only alerts.
  # To blank secrets out of logs, to read saved logs and Ray's token, and to see that no Secret is missing.
  - apiGroups: [""]
    resources: [secrets]
    verbs: *read
  # For `logs`.
  - apiGroups: [""]
    resources: [pods/log]
    verbs: [get]
  - apiGroups: [""]
    resources: [pods/exec]
    verbs: [get, create]
  # For `dashboard` and `submit`.
  - apiGroups: [""]
    resources: [pods/portforward]
    verbs: [get, create]
  # For `wake`, and for `submit` to a cluster with `idle_suspend_seconds`.
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [patch]
  - apiGroups: [apps]
    resources: [statefulsets/scale]
    verbs: [patch]
