digests: []
objects:
  secrets:
    apiVersion: v1
    kind: Secret
    metadata:
      name: guest-raycluster-secrets
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        pulumi-raycluster/job: guest
        ray.io/cluster: guest
        pulumi-raycluster/owner: rendered
    data:
      generated-token: dmFsdWUgb2YgZ2VuZXJhdGVkLXRva2Vu
    immutable: false
  agent-v3:
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: guest-agent-v3
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        pulumi-raycluster/job: guest
        ray.io/cluster: guest
        pulumi-raycluster/owner: rendered
    immutable: true
  runs:
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: guest-runs
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        pulumi-raycluster/job: guest
        ray.io/cluster: guest
        pulumi-raycluster/owner: rendered
  run-logs:
    apiVersion: v1
    kind: Secret
    metadata:
      name: guest-run-logs
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        pulumi-raycluster/job: guest
        ray.io/cluster: guest
        pulumi-raycluster/owner: rendered
  job-config:
    apiVersion: v1
    kind: Secret
    metadata:
      name: guest-job-config
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        pulumi-raycluster/job: guest
        ray.io/cluster: guest
        pulumi-raycluster/owner: rendered
    data:
      job.json: eyJiYXRjaF9zY2hlZHVsZWQiOiBmYWxzZSwgImRhc2hib2FyZCI6ICJzaGFyZWQtaGVhZC1zdmMucmVsZWFzZWQuc3ZjOjgzMDAiLCAiZXhpc3RpbmdfY2x1c3RlciI6ICJzaGFyZWQiLCAiZmlsZXMiOiBudWxsLCAiZ2FuZyI6IG51bGwsICJndWFyZF9zZWNvbmRzIjogMTIwLjAsICJoYXNfZnVsbF9yaWdodHMiOiB0cnVlLCAia2VlcF9zZWNvbmRzIjogeyJmYWlsZWQiOiAwLCAic3VjY2VlZGVkIjogMH0sICJtYXhfcmVzdGFydHMiOiAyMCwgIm93bl9zZWNyZXRzIjogW3sia2V5IjogbnVsbCwgIm5hbWUiOiAic2hhcmVkLXJheWNsdXN0ZXItc2VjcmV0cyJ9XSwgInJlcGxhY2VfbG9zdF9oZWFkIjogZmFsc2UsICJyZXRyaWVzIjogMCwgInJldmlzaW9uIjogMSwgInJ1bl9kZWFkbGluZV9zZWNvbmRzIjogbnVsbCwgInNlY3JldHMiOiBbInZhbHVlIG9mIGEiLCAidmFsdWUgb2YgYiIsICJ2YWx1ZSBvZiBjIiwgInZhbHVlIG9mIGQiLCAidmFsdWUgb2YgZSIsICJ2YWx1ZSBvZiBmIiwgInZhbHVlIG9mIGciLCAidmFsdWUgb2YgZ2VuZXJhdGVkLXRva2VuIl0sICJzdGFydF9kZWFkbGluZV9zZWNvbmRzIjogMTgwMCwgInN1Ym1pc3Npb24iOiB7ImVudHJ5cG9pbnQiOiAicHl0aG9uIGV2YWx1YXRlLnB5IiwgImVudHJ5cG9pbnRfcmVzb3VyY2VzIjogeyJzbG90IjogMS4wfSwgInJ1bnRpbWVfZW52IjogeyJlbnZfdmFycyI6IHsiUkFZX0pPQl9TVE9QX1dBSVRfVElNRV9TIjogIjMwIn19fSwgIndvcmtsb2FkcyI6IFtdfQ==
  runner-account:
    apiVersion: v1
    kind: ServiceAccount
    metadata:
      name: guest-runner
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        pulumi-raycluster/job: guest
        ray.io/cluster: guest
        pulumi-raycluster/owner: rendered
  runner-role:
    apiVersion: rbac.authorization.k8s.io/v1
    kind: Role
    metadata:
      name: guest-runner
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        pulumi-raycluster/job: guest
        ray.io/cluster: guest
        pulumi-raycluster/owner: rendered
    rules:
    - apiGroups:
      - ''
      resources:
      - configmaps
      verbs:
      - get
      - patch
      resourceNames:
      - guest-runs
    - apiGroups:
      - ''
      resources:
      - secrets
      verbs:
      - get
      resourceNames:
      - guest-job-config
    - apiGroups:
      - ''
      resources:
      - secrets
      verbs:
      - get
      - patch
      resourceNames:
      - guest-run-logs
    - apiGroups:
      - batch
      resources:
      - jobs
      verbs:
      - get
    - apiGroups:
      - ''
      resources:
      - pods
      verbs:
      - list
    - apiGroups:
      - ''
      resources:
      - configmaps
      verbs:
      - get
      - patch
      resourceNames:
      - shared-status
    - apiGroups:
      - apps
      resources:
      - statefulsets/scale
      verbs:
      - patch
      resourceNames:
      - shared-head
    - apiGroups:
      - ''
      resources:
      - secrets
      verbs:
      - get
      resourceNames:
      - shared-raycluster-secrets
    - apiGroups:
      - batch
      resources:
      - jobs
      verbs:
      - list
      - patch
    - apiGroups:
      - ''
      resources:
      - secrets
      verbs:
      - get
      - patch
      resourceNames:
      - guest-run-log-0
      - guest-run-log-1
      - guest-run-log-2
      - guest-run-log-3
      - guest-run-log-4
      - guest-run-log-5
      - guest-run-log-6
      - guest-run-log-7
      - guest-run-log-8
      - guest-run-log-9
    - apiGroups:
      - ''
      resources:
      - configmaps
      verbs:
      - get
      - patch
      resourceNames:
      - guest-run-results
    - apiGroups:
      - ''
      resources:
      - events
      verbs:
      - create
  runner-role-binding:
    apiVersion: rbac.authorization.k8s.io/v1
    kind: RoleBinding
    metadata:
      name: guest-runner
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        pulumi-raycluster/job: guest
        ray.io/cluster: guest
        pulumi-raycluster/owner: rendered
    roleRef:
      apiGroup: rbac.authorization.k8s.io
      kind: Role
      name: guest-runner
    subjects:
    - kind: ServiceAccount
      name: guest-runner
      namespace: released
  runner:
    apiVersion: batch/v1
    kind: CronJob
    metadata:
      name: guest
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        pulumi-raycluster/job: guest
        ray.io/cluster: guest
        pulumi-raycluster/owner: rendered
      annotations:
        pulumi-raycluster/run-revision: '1'
        pulumi-raycluster/on-request: ready
    spec:
      schedule: 0 0 31 2 *
      timeZone: Etc/UTC
      suspend: true
      concurrencyPolicy: Forbid
      startingDeadlineSeconds: 60
      successfulJobsHistoryLimit: 5
      failedJobsHistoryLimit: 5
      jobTemplate:
        metadata:
          labels:
            app.kubernetes.io/name: ray
            app.kubernetes.io/created-by: pulumi-raycluster
            pulumi-raycluster/job: guest
            ray.io/cluster: guest
            pulumi-raycluster/owner: rendered
          annotations:
            pulumi-raycluster/run-revision: '1'
        spec:
          backoffLimit: 3
          template:
            metadata:
              labels:
                app.kubernetes.io/name: ray
                app.kubernetes.io/created-by: pulumi-raycluster
                pulumi-raycluster/job: guest
                ray.io/group: runner
              annotations:
                sidecar.istio.io/nativeSidecar: 'true'
                config.alpha.linkerd.io/proxy-enable-native-sidecar: 'true'
                config.beta.linkerd.io/proxy-enable-native-sidecar: 'true'
                cluster-autoscaler.kubernetes.io/safe-to-evict: 'false'
                karpenter.sh/do-not-disrupt: 'true'
            spec:
              containers:
              - name: runner
                image: rayproject/ray:2.61.0
                resources:
                  requests:
                    cpu: 100m
                    memory: 128Mi
                  limits:
                    cpu: 250m
                    memory: 256Mi
                securityContext:
                  allowPrivilegeEscalation: false
                  capabilities:
                    drop:
                    - ALL
                  readOnlyRootFilesystem: true
                command:
                - python3
                - -BSum
                - raycluster_agent.runner
                - '1'
                workingDir: /opt/pulumi-raycluster/agent
                env:
                - name: RAYCLUSTER_JOB_SETTINGS
                  value: '{"namespace": "released", "name": "guest", "record": "guest-runs", "config": "guest-job-config",
                    "logs": "guest-run-logs"}'
                - name: POD_NAME
                  valueFrom:
                    fieldRef:
                      fieldPath: metadata.name
                - name: RAY_AUTH_TOKEN
                  valueFrom:
                    secretKeyRef:
                      name: t
                      key: k
                      optional: false
                - name: RUN_NAME
                  valueFrom:
                    fieldRef:
                      fieldPath: metadata.labels['batch.kubernetes.io/job-name']
                - name: RUN_UID
                  valueFrom:
                    fieldRef:
                      fieldPath: metadata.labels['batch.kubernetes.io/controller-uid']
                - name: RUN_REQUEST
                  valueFrom:
                    fieldRef:
                      fieldPath: metadata.annotations['pulumi-raycluster/run-request']
                volumeMounts:
                - name: raycluster-agent
                  mountPath: /opt/pulumi-raycluster/agent/raycluster_agent
                  readOnly: true
                - name: raycluster-token
                  mountPath: /var/run/secrets/pulumi-raycluster
                  readOnly: true
              volumes:
              - name: raycluster-agent
                configMap:
                  name: guest-agent-v3
              - name: raycluster-token
                projected:
                  sources:
                  - serviceAccountToken:
                      path: token
                      expirationSeconds: 3600
                  - configMap:
                      name: kube-root-ca.crt
                      items:
                      - key: ca.crt
                        path: ca.crt
              serviceAccountName: guest-runner
              automountServiceAccountToken: false
              enableServiceLinks: false
              restartPolicy: Never
              terminationGracePeriodSeconds: 120
              tolerations:
              - key: gpu
                operator: Exists
              - key: node.kubernetes.io/unreachable
                operator: Exists
                effect: NoExecute
                tolerationSeconds: 10
              imagePullSecrets:
              - name: registry
              securityContext:
                runAsNonRoot: true
                seccompProfile:
                  type: RuntimeDefault
          completionMode: Indexed
          completions: 100
          parallelism: 1
          backoffLimitPerIndex: 0
          successPolicy:
            rules:
            - succeededCount: 1
