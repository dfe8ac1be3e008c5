digests: []
objects:
  secrets:
    apiVersion: v1
    kind: Secret
    metadata:
      name: visitor-raycluster-secrets
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        pulumi-raycluster/job: visitor
        ray.io/cluster: visitor
        pulumi-raycluster/owner: rendered
    data:
      generated-token: dmFsdWUgb2YgZ2VuZXJhdGVkLXRva2Vu
    immutable: false
  agent-v3:
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: visitor-agent-v3
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        pulumi-raycluster/job: visitor
        ray.io/cluster: visitor
        pulumi-raycluster/owner: rendered
    immutable: true
  runs:
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: visitor-runs
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        pulumi-raycluster/job: visitor
        ray.io/cluster: visitor
        pulumi-raycluster/owner: rendered
  run-logs:
    apiVersion: v1
    kind: Secret
    metadata:
      name: visitor-run-logs
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        pulumi-raycluster/job: visitor
        ray.io/cluster: visitor
        pulumi-raycluster/owner: rendered
  job-config:
    apiVersion: v1
    kind: Secret
    metadata:
      name: visitor-job-config
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        pulumi-raycluster/job: visitor
        ray.io/cluster: visitor
        pulumi-raycluster/owner: rendered
    data:
      job.json: eyJiYXRjaF9zY2hlZHVsZWQiOiBmYWxzZSwgImRhc2hib2FyZCI6ICJzaGFyZWQtaGVhZC1zdmMucmVsZWFzZWQuc3ZjOjgyNjUiLCAiZXhpc3RpbmdfY2x1c3RlciI6ICJzaGFyZWQiLCAiZmlsZXMiOiBudWxsLCAiZ2FuZyI6IG51bGwsICJndWFyZF9zZWNvbmRzIjogMzAwLCAiaGFzX2Z1bGxfcmlnaHRzIjogdHJ1ZSwgImtlZXBfc2Vjb25kcyI6IHsiZmFpbGVkIjogMCwgInN1Y2NlZWRlZCI6IDB9LCAibWF4X3Jlc3RhcnRzIjogMjAsICJvd25fc2VjcmV0cyI6IFt7ImtleSI6IG51bGwsICJuYW1lIjogInNoYXJlZC1yYXljbHVzdGVyLXNlY3JldHMifSwgeyJrZXkiOiBudWxsLCAibmFtZSI6ICJodWIifV0sICJyZXBsYWNlX2xvc3RfaGVhZCI6IGZhbHNlLCAicmV0cmllcyI6IDAsICJyZXZpc2lvbiI6IDEsICJydW5fZGVhZGxpbmVfc2Vjb25kcyI6IG51bGwsICJzZWNyZXRzIjogWyJ2YWx1ZSBvZiBhIiwgInZhbHVlIG9mIGIiLCAidmFsdWUgb2YgYyIsICJ2YWx1ZSBvZiBkIiwgInZhbHVlIG9mIGUiLCAidmFsdWUgb2YgZiIsICJ2YWx1ZSBvZiBnIiwgInZhbHVlIG9mIGdlbmVyYXRlZC10b2tlbiJdLCAic3RhcnRfZGVhZGxpbmVfc2Vjb25kcyI6IDE4MDAsICJzdWJtaXNzaW9uIjogeyJlbnRyeXBvaW50IjogInB5dGhvbiBldmFsdWF0ZS5weSIsICJydW50aW1lX2VudiI6IHsiZW52X3ZhcnMiOiB7IlJBWV9KT0JfU1RPUF9XQUlUX1RJTUVfUyI6ICIzMCJ9fX0sICJ3b3JrbG9hZHMiOiBbXX0=
  runner-account:
    apiVersion: v1
    kind: ServiceAccount
    metadata:
      name: visitor-runner
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        pulumi-raycluster/job: visitor
        ray.io/cluster: visitor
        pulumi-raycluster/owner: rendered
  runner-role:
    apiVersion: rbac.authorization.k8s.io/v1
    kind: Role
    metadata:
      name: visitor-runner
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        pulumi-raycluster/job: visitor
        ray.io/cluster: visitor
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
      - visitor-runs
    - apiGroups:
      - ''
      resources:
      - secrets
      verbs:
      - get
      resourceNames:
      - visitor-job-config
    - apiGroups:
      - ''
      resources:
      - secrets
      verbs:
      - get
      - patch
      resourceNames:
      - visitor-run-logs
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
      - hub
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
      - visitor-run-log-0
      - visitor-run-log-1
      - visitor-run-log-2
      - visitor-run-log-3
      - visitor-run-log-4
      - visitor-run-log-5
      - visitor-run-log-6
      - visitor-run-log-7
      - visitor-run-log-8
      - visitor-run-log-9
    - apiGroups:
      - ''
      resources:
      - configmaps
      verbs:
      - get
      - patch
      resourceNames:
      - visitor-run-results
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
      name: visitor-runner
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        pulumi-raycluster/job: visitor
        ray.io/cluster: visitor
        pulumi-raycluster/owner: rendered
    roleRef:
      apiGroup: rbac.authorization.k8s.io
      kind: Role
      name: visitor-runner
    subjects:
    - kind: ServiceAccount
      name: visitor-runner
      namespace: released
  runner:
    apiVersion: batch/v1
    kind: CronJob
    metadata:
      name: visitor
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        pulumi-raycluster/job: visitor
        ray.io/cluster: visitor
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
            pulumi-raycluster/job: visitor
            ray.io/cluster: visitor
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
                pulumi-raycluster/job: visitor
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
                    cpu: 125m
                    memory: 128Mi
                  limits:
                    cpu: 500m
                    memory: 384Mi
                securityContext:
                  allowPrivilegeEscalation: false
                  capabilities:
                    drop:
                    - ALL
                  readOnlyRootFilesystem: true
                command:
                - python3
                - -Bum
                - raycluster_agent.runner
                - '1'
                workingDir: /opt/pulumi-raycluster/agent
                env:
                - name: RAYCLUSTER_JOB_SETTINGS
                  value: '{"namespace": "released", "name": "visitor", "record": "visitor-runs", "config": "visitor-job-config",
                    "logs": "visitor-run-logs"}'
                - name: POD_NAME
                  valueFrom:
                    fieldRef:
                      fieldPath: metadata.name
                - name: RAY_AUTH_TOKEN
                  valueFrom:
                    secretKeyRef:
                      name: shared-auth
                      key: auth_token
                      optional: true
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
                - name: RAYCLUSTER_LOG_STORAGE
                  value: s3://team/logs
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
                  name: visitor-agent-v3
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
              serviceAccountName: visitor-runner
              automountServiceAccountToken: false
              enableServiceLinks: false
              restartPolicy: Never
              terminationGracePeriodSeconds: 120
              tolerations:
              - key: node.kubernetes.io/unreachable
                operator: Exists
                effect: NoExecute
                tolerationSeconds: 10
          completionMode: Indexed
          completions: 100
          parallelism: 1
          backoffLimitPerIndex: 0
          successPolicy:
            rules:
            - succeededCount: 1
  run-role:
    apiVersion: rbac.authorization.k8s.io/v1
    kind: Role
    metadata:
      name: visitor-run
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        pulumi-raycluster/job: visitor
        ray.io/cluster: visitor
        pulumi-raycluster/owner: rendered
    rules:
    - apiGroups:
      - batch
      resources:
      - cronjobs
      verbs:
      - get
      resourceNames:
      - visitor
    - apiGroups:
      - batch
      resources:
      - jobs
      verbs:
      - create
      - get
      - delete
    - apiGroups:
      - ''
      resources:
      - configmaps
      verbs:
      - get
      resourceNames:
      - visitor-runs
      - visitor-run-results
    - apiGroups:
      - ''
      resources:
      - secrets
      verbs:
      - get
      resourceNames:
      - visitor-run-log-0
      - visitor-run-log-1
      - visitor-run-log-2
      - visitor-run-log-3
      - visitor-run-log-4
      - visitor-run-log-5
      - visitor-run-log-6
      - visitor-run-log-7
      - visitor-run-log-8
      - visitor-run-log-9
    - apiGroups:
      - ''
      resources:
      - pods
      verbs:
      - list
    - apiGroups:
      - ''
      resources:
      - events
      verbs:
      - list
    - apiGroups:
      - ''
      resources:
      - limitranges
      verbs:
      - list
    - apiGroups:
      - ''
      resources:
      - pods/log
      verbs:
      - get
