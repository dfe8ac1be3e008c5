digests: []
objects:
  agent:
    apiVersion: v1
    immutable: true
    kind: ConfigMap
    metadata:
      labels:
        app.kubernetes.io/created-by: pulumi-raycluster
        app.kubernetes.io/name: ray
        pulumi-raycluster/job: guest
        pulumi-raycluster/owner: rendered
        ray.io/cluster: guest
      name: guest-agent
      namespace: released
  job-config:
    apiVersion: v1
    data:
      job.json: eyJiYXRjaF9zY2hlZHVsZWQiOiBmYWxzZSwgImRhc2hib2FyZCI6ICJzaGFyZWQtaGVhZC1zdmMucmVsZWFzZWQuc3ZjOjgzMDAiLCAiZmlsZXMiOiBudWxsLCAiZ2FuZyI6IG51bGwsICJndWFyZF9zZWNvbmRzIjogMTIwLjAsICJrZWVwX3NlY29uZHMiOiB7ImZhaWxlZCI6IDAsICJzdWNjZWVkZWQiOiAwfSwgInJlcGxhY2VfbG9zdF9oZWFkIjogZmFsc2UsICJyZXRyaWVzIjogMCwgInJldmlzaW9uIjogMSwgInJ1bl9kZWFkbGluZV9zZWNvbmRzIjogbnVsbCwgInNlY3JldHMiOiBbInZhbHVlIG9mIGEiLCAidmFsdWUgb2YgYiIsICJ2YWx1ZSBvZiBjIiwgInZhbHVlIG9mIGQiLCAidmFsdWUgb2YgZSIsICJ2YWx1ZSBvZiBmIiwgInZhbHVlIG9mIGciLCAidmFsdWUgb2YgZ2VuZXJhdGVkLXRva2VuIl0sICJzdGFydF9kZWFkbGluZV9zZWNvbmRzIjogMTgwMCwgInN1Ym1pc3Npb24iOiB7ImVudHJ5cG9pbnQiOiAicHl0aG9uIGV2YWx1YXRlLnB5IiwgImVudHJ5cG9pbnRfcmVzb3VyY2VzIjogeyJzbG90IjogMS4wfX0sICJ3b3JrbG9hZHMiOiBbXX0=
    kind: Secret
    metadata:
      labels:
        app.kubernetes.io/created-by: pulumi-raycluster
        app.kubernetes.io/name: ray
        pulumi-raycluster/job: guest
        pulumi-raycluster/owner: rendered
        ray.io/cluster: guest
      name: guest-job-config
      namespace: released
  run-logs:
    apiVersion: v1
    kind: Secret
    metadata:
      labels:
        app.kubernetes.io/created-by: pulumi-raycluster
        app.kubernetes.io/name: ray
        pulumi-raycluster/job: guest
        pulumi-raycluster/owner: rendered
        ray.io/cluster: guest
      name: guest-run-logs
      namespace: released
  runner:
    apiVersion: batch/v1
    kind: CronJob
    metadata:
      annotations:
        pulumi-raycluster/run-revision: '1'
      labels:
        app.kubernetes.io/created-by: pulumi-raycluster
        app.kubernetes.io/name: ray
        pulumi-raycluster/job: guest
        pulumi-raycluster/owner: rendered
        ray.io/cluster: guest
      name: guest
      namespace: released
    spec:
      concurrencyPolicy: Forbid
      failedJobsHistoryLimit: 5
      jobTemplate:
        metadata:
          annotations:
            pulumi-raycluster/run-revision: '1'
          labels:
            app.kubernetes.io/created-by: pulumi-raycluster
            app.kubernetes.io/name: ray
            pulumi-raycluster/job: guest
            pulumi-raycluster/owner: rendered
            ray.io/cluster: guest
        spec:
          backoffLimit: 3
          template:
            metadata:
              labels:
                app.kubernetes.io/created-by: pulumi-raycluster
                app.kubernetes.io/name: ray
                pulumi-raycluster/job: guest
                ray.io/group: runner
            spec:
              automountServiceAccountToken: false
              containers:
              - command:
                - python3
                - -BSum
                - raycluster_agent.runner
                - '1'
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
                      key: k
                      name: t
                      optional: false
                - name: RUN_NAME
                  valueFrom:
                    fieldRef:
                      fieldPath: metadata.labels['batch.kubernetes.io/job-name']
                - name: RUN_UID
                  valueFrom:
                    fieldRef:
                      fieldPath: metadata.labels['batch.kubernetes.io/controller-uid']
                image: rayproject/ray:2.61.0
                name: runner
                resources:
                  limits:
                    cpu: 250m
                    memory: 256Mi
                  requests:
                    cpu: 10m
                    memory: 48Mi
                securityContext:
                  allowPrivilegeEscalation: false
                  capabilities:
                    drop:
                    - ALL
                  readOnlyRootFilesystem: true
                volumeMounts:
                - mountPath: /opt/pulumi-raycluster/agent/raycluster_agent
                  name: raycluster-agent
                  readOnly: true
                - mountPath: /var/run/secrets/pulumi-raycluster
                  name: raycluster-token
                  readOnly: true
                workingDir: /opt/pulumi-raycluster/agent
              enableServiceLinks: false
              imagePullSecrets:
              - name: registry
              restartPolicy: Never
              securityContext:
                runAsNonRoot: true
                seccompProfile:
                  type: RuntimeDefault
              serviceAccountName: guest-runner
              terminationGracePeriodSeconds: 60
              tolerations:
              - key: gpu
                operator: Exists
              - effect: NoExecute
                key: node.kubernetes.io/unreachable
                operator: Exists
                tolerationSeconds: 10
              volumes:
              - configMap:
                  name: guest-agent
                name: raycluster-agent
              - name: raycluster-token
                projected:
                  sources:
                  - serviceAccountToken:
                      expirationSeconds: 3600
                      path: token
                  - configMap:
                      items:
                      - key: ca.crt
                        path: ca.crt
                      name: kube-root-ca.crt
      schedule: 0 0 31 2 *
      startingDeadlineSeconds: 60
      successfulJobsHistoryLimit: 5
      suspend: true
      timeZone: Etc/UTC
  runner-account:
    apiVersion: v1
    kind: ServiceAccount
    metadata:
      labels:
        app.kubernetes.io/created-by: pulumi-raycluster
        app.kubernetes.io/name: ray
        pulumi-raycluster/job: guest
        pulumi-raycluster/owner: rendered
        ray.io/cluster: guest
      name: guest-runner
      namespace: released
  runner-role:
    apiVersion: rbac.authorization.k8s.io/v1
    kind: Role
    metadata:
      labels:
        app.kubernetes.io/created-by: pulumi-raycluster
        app.kubernetes.io/name: ray
        pulumi-raycluster/job: guest
        pulumi-raycluster/owner: rendered
        ray.io/cluster: guest
      name: guest-runner
      namespace: released
    rules:
    - apiGroups:
      - ''
      resourceNames:
      - guest-runs
      resources:
      - configmaps
      verbs:
      - get
      - patch
    - apiGroups:
      - ''
      resourceNames:
      - guest-job-config
      resources:
      - secrets
      verbs:
      - get
    - apiGroups:
      - ''
      resourceNames:
      - guest-run-logs
      resources:
      - secrets
      verbs:
      - get
      - patch
    - apiGroups:
      - batch
      resources:
      - jobs
      verbs:
      - get
  runner-role-binding:
    apiVersion: rbac.authorization.k8s.io/v1
    kind: RoleBinding
    metadata:
      labels:
        app.kubernetes.io/created-by: pulumi-raycluster
        app.kubernetes.io/name: ray
        pulumi-raycluster/job: guest
        pulumi-raycluster/owner: rendered
        ray.io/cluster: guest
      name: guest-runner
      namespace: released
    roleRef:
      apiGroup: rbac.authorization.k8s.io
      kind: Role
      name: guest-runner
    subjects:
    - kind: ServiceAccount
      name: guest-runner
      namespace: released
  runs:
    apiVersion: v1
    kind: ConfigMap
    metadata:
      labels:
        app.kubernetes.io/created-by: pulumi-raycluster
        app.kubernetes.io/name: ray
        pulumi-raycluster/job: guest
        pulumi-raycluster/owner: rendered
        ray.io/cluster: guest
      name: guest-runs
      namespace: released
  secrets:
    apiVersion: v1
    data:
      generated-token: dmFsdWUgb2YgZ2VuZXJhdGVkLXRva2Vu
    immutable: false
    kind: Secret
    metadata:
      labels:
        app.kubernetes.io/created-by: pulumi-raycluster
        app.kubernetes.io/name: ray
        pulumi-raycluster/job: guest
        pulumi-raycluster/owner: rendered
        ray.io/cluster: guest
      name: guest-raycluster-secrets
      namespace: released
