digests: []
objects:
  auth:
    apiVersion: v1
    kind: Secret
    metadata:
      name: least-job-auth
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        pulumi-raycluster/job: least-job
        pulumi-raycluster/owner: rendered
    data:
      auth_token: dmFsdWUgb2YgZ2VuZXJhdGVkLXRva2Vu
  account:
    apiVersion: v1
    kind: ServiceAccount
    metadata:
      name: least-job
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        pulumi-raycluster/job: least-job
        pulumi-raycluster/owner: rendered
  secrets:
    apiVersion: v1
    kind: Secret
    metadata:
      name: least-job-raycluster-secrets
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        pulumi-raycluster/job: least-job
        ray.io/cluster: least-job
        pulumi-raycluster/owner: rendered
    data:
      generated-token: dmFsdWUgb2YgZ2VuZXJhdGVkLXRva2Vu
    immutable: false
  head-svc:
    apiVersion: v1
    kind: Service
    metadata:
      name: least-job-head-svc
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        pulumi-raycluster/job: least-job
        ray.io/cluster: least-job
        pulumi-raycluster/owner: rendered
        ray.io/node-type: head
    spec:
      type: ClusterIP
      selector:
        ray.io/cluster: least-job
        ray.io/node-type: head
        pulumi-raycluster/head-revision: 6c56bfabae153032
      ports:
      - name: client
        port: 10001
        targetPort: 10001
        appProtocol: tcp
      - name: dashboard
        port: 8265
        targetPort: 8265
        appProtocol: tcp
      - name: gcs-server
        port: 6379
        targetPort: 6379
        appProtocol: tcp
      - name: metrics
        port: 8080
        targetPort: 8080
        appProtocol: tcp
      - name: serve
        port: 8000
        targetPort: 8000
        appProtocol: tcp
      publishNotReadyAddresses: true
  agent-v3:
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: least-job-agent-v3
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        pulumi-raycluster/job: least-job
        ray.io/cluster: least-job
        pulumi-raycluster/owner: rendered
    immutable: true
  status:
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: least-job-status
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        pulumi-raycluster/job: least-job
        ray.io/cluster: least-job
        pulumi-raycluster/owner: rendered
  guard-role:
    apiVersion: rbac.authorization.k8s.io/v1
    kind: Role
    metadata:
      name: least-job-guard
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        pulumi-raycluster/job: least-job
        ray.io/cluster: least-job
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
      - least-job-runs
    - apiGroups:
      - ''
      resources:
      - secrets
      verbs:
      - get
      resourceNames:
      - least-job-job-config
    - apiGroups:
      - apps
      resources:
      - deployments/scale
      verbs:
      - patch
      resourceNames:
      - least-job-cpu-worker
    - apiGroups:
      - apps
      resources:
      - statefulsets/scale
      verbs:
      - patch
      resourceNames:
      - least-job-head
    - apiGroups:
      - batch
      resources:
      - jobs
      verbs:
      - get
    - apiGroups:
      - ''
      resources:
      - events
      verbs:
      - create
  guard-role-binding:
    apiVersion: rbac.authorization.k8s.io/v1
    kind: RoleBinding
    metadata:
      name: least-job-guard
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        pulumi-raycluster/job: least-job
        ray.io/cluster: least-job
        pulumi-raycluster/owner: rendered
    roleRef:
      apiGroup: rbac.authorization.k8s.io
      kind: Role
      name: least-job-guard
    subjects:
    - kind: ServiceAccount
      name: least-job
      namespace: released
  head:
    apiVersion: apps/v1
    kind: StatefulSet
    metadata:
      name: least-job-head
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        pulumi-raycluster/job: least-job
        ray.io/cluster: least-job
        pulumi-raycluster/owner: rendered
      annotations:
        pulumi-raycluster/scaled-by-runs: 'true'
    spec:
      replicas: 0
      serviceName: least-job-head-svc
      podManagementPolicy: Parallel
      selector:
        matchLabels:
          ray.io/cluster: least-job
          ray.io/group: headgroup
          ray.io/node-type: head
      template:
        metadata:
          labels:
            ray.io/is-ray-node: 'yes'
            ray.io/identifier: least-job-head
            app.kubernetes.io/name: ray
            app.kubernetes.io/created-by: pulumi-raycluster
            pulumi-raycluster/job: least-job
            ray.io/cluster: least-job
            ray.io/group: headgroup
            ray.io/node-type: head
            pulumi-raycluster/head-revision: 6c56bfabae153032
          annotations:
            pulumi-raycluster/inputs: ed0dd9e21c2b7566
            cluster-autoscaler.kubernetes.io/safe-to-evict: 'false'
            karpenter.sh/do-not-disrupt: 'true'
        spec:
          containers:
          - name: ray-head
            image: rayproject/ray:2.61.0
            env:
            - name: RAY_CLUSTER_NAME
              valueFrom:
                fieldRef:
                  fieldPath: metadata.labels['ray.io/cluster']
            - name: RAY_CLUSTER_NAMESPACE
              valueFrom:
                fieldRef:
                  fieldPath: metadata.namespace
            - name: RAY_CLOUD_INSTANCE_ID
              valueFrom:
                fieldRef:
                  fieldPath: metadata.name
            - name: RAY_NODE_TYPE_NAME
              valueFrom:
                fieldRef:
                  fieldPath: metadata.labels['ray.io/group']
            - name: RAY_PORT
              value: '6379'
            - name: RAY_ADDRESS
              value: 127.0.0.1:6379
            - name: RAY_DASHBOARD_ENABLE_K8S_DISK_USAGE
              value: '1'
            - name: RAY_AUTH_MODE
              value: token
            - name: RAY_GRACEFUL_SHUTDOWN_DRAIN_TIMEOUT_S
              value: '0'
            - name: RAY_AUTH_SKIP_METRICS
              value: '1'
            - name: RAY_JOB_STOP_WAIT_TIME_S
              value: '30'
            - name: RAY_AUTH_TOKEN
              valueFrom:
                secretKeyRef:
                  name: least-job-raycluster-secrets
                  key: generated-token
            - name: KUBERAY_GEN_RAY_START_CMD
              value: ray start --head --block --dashboard-agent-listen-port=52365 --dashboard-host='' --metrics-export-port=8080
            ports:
            - name: client
              containerPort: 10001
            - name: dashboard
              containerPort: 8265
            - name: gcs-server
              containerPort: 6379
            - name: metrics
              containerPort: 8080
            resources: {}
            volumeMounts:
            - name: raycluster-agent
              mountPath: /opt/pulumi-raycluster/agent/raycluster_agent
              readOnly: true
            - name: shared-mem
              mountPath: /dev/shm
            terminationMessagePolicy: FallbackToLogsOnError
            startupProbe:
              httpGet:
                port: 52365
                path: /api/local_raylet_healthz
              periodSeconds: 1
              timeoutSeconds: 5
              failureThreshold: 86400
            readinessProbe:
              httpGet:
                port: 8265
                path: /api/gcs_healthz
              periodSeconds: 1
              timeoutSeconds: 10
              failureThreshold: 3
            livenessProbe:
              exec:
                command:
                - python3
                - -IS
                - -c
                - "import sys, urllib.request as r\nfor url in sys.argv[1:]:\n    r.build_opener(r.ProxyHandler({})).open(url,\
                  \ timeout=10)\n"
                - http://localhost:52365/api/local_raylet_healthz
                - http://localhost:8265/api/gcs_healthz
              periodSeconds: 5
              timeoutSeconds: 20
              failureThreshold: 6
              terminationGracePeriodSeconds: 5
            command:
            - /bin/sh
            - -c
            args:
            - 'ulimit -n "${RAY_START_ULIMIT_OPEN_FILES:-65536}" 2>/dev/null || ulimit -n "$$(ulimit -Hn)" 2>/dev/null ||
              true

              exec ray start --head --block --dashboard-agent-listen-port=52365 --dashboard-host='''' --metrics-export-port=8080'
            lifecycle:
              preStop:
                exec:
                  command:
                  - python3
                  - -BISc
                  - import sys; sys.path.append('/opt/pulumi-raycluster/agent'); from raycluster_agent.stop_driver import
                    main; main()
                  - 127.0.0.1:8265
                  - head
          - name: guard
            image: rayproject/ray:2.61.0
            resources:
              requests:
                cpu: 100m
                memory: 128Mi
              limits:
                cpu: 400m
                memory: 128Mi
            securityContext:
              allowPrivilegeEscalation: false
              capabilities:
                drop:
                - ALL
              readOnlyRootFilesystem: true
            command:
            - python3
            - -BSum
            - raycluster_agent.guard
            workingDir: /opt/pulumi-raycluster/agent
            env:
            - name: RAYCLUSTER_JOB_SETTINGS
              value: '{"namespace": "released", "name": "least-job", "record": "least-job-runs", "config": "least-job-job-config",
                "logs": "least-job-run-logs"}'
            - name: RAY_AUTH_TOKEN
              valueFrom:
                secretKeyRef:
                  name: least-job-raycluster-secrets
                  key: generated-token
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
              name: least-job-agent-v3
          - name: shared-mem
            emptyDir:
              medium: Memory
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
          automountServiceAccountToken: false
          enableServiceLinks: false
          terminationGracePeriodSeconds: 45
          serviceAccountName: least-job
          tolerations:
          - key: node.kubernetes.io/unreachable
            operator: Exists
            effect: NoExecute
  cpu-worker:
    apiVersion: apps/v1
    kind: Deployment
    metadata:
      name: least-job-cpu-worker
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        pulumi-raycluster/job: least-job
        ray.io/cluster: least-job
        pulumi-raycluster/owner: rendered
      annotations:
        pulumi-raycluster/scaled-by-runs: 'true'
    spec:
      replicas: 0
      strategy:
        type: Recreate
      selector:
        matchLabels:
          ray.io/cluster: least-job
          ray.io/group: cpu
          ray.io/node-type: worker
      template:
        metadata:
          labels:
            ray.io/is-ray-node: 'yes'
            ray.io/identifier: least-job-worker
            app.kubernetes.io/name: ray
            app.kubernetes.io/created-by: pulumi-raycluster
            pulumi-raycluster/job: least-job
            ray.io/cluster: least-job
            ray.io/group: cpu
            ray.io/node-type: worker
            pulumi-raycluster/head-revision: 6c56bfabae153032
          annotations:
            pulumi-raycluster/inputs: ed0dd9e21c2b7566
            cluster-autoscaler.kubernetes.io/safe-to-evict: 'false'
            karpenter.sh/do-not-disrupt: 'true'
        spec:
          containers:
          - name: ray-worker
            image: rayproject/ray:2.61.0
            env:
            - name: RAY_CLUSTER_NAME
              valueFrom:
                fieldRef:
                  fieldPath: metadata.labels['ray.io/cluster']
            - name: RAY_CLUSTER_NAMESPACE
              valueFrom:
                fieldRef:
                  fieldPath: metadata.namespace
            - name: RAY_CLOUD_INSTANCE_ID
              valueFrom:
                fieldRef:
                  fieldPath: metadata.name
            - name: RAY_NODE_TYPE_NAME
              valueFrom:
                fieldRef:
                  fieldPath: metadata.labels['ray.io/group']
            - name: FQ_RAY_IP
              value: least-job-head-svc.released.svc.cluster.local
            - name: RAY_IP
              value: least-job-head-svc
            - name: RAY_PORT
              value: '6379'
            - name: RAY_ADDRESS
              value: least-job-head-svc.released.svc.cluster.local:6379
            - name: RAY_DASHBOARD_ENABLE_K8S_DISK_USAGE
              value: '1'
            - name: RAY_AUTH_MODE
              value: token
            - name: RAY_GRACEFUL_SHUTDOWN_DRAIN_TIMEOUT_S
              value: '28'
            - name: RAY_AUTH_SKIP_METRICS
              value: '1'
            - name: RAY_raylet_liveness_self_check_interval_ms
              value: '1000'
            - name: RAY_JOB_STOP_WAIT_TIME_S
              value: '30'
            - name: RAY_AUTH_TOKEN
              valueFrom:
                secretKeyRef:
                  name: least-job-raycluster-secrets
                  key: generated-token
            - name: KUBERAY_GEN_RAY_START_CMD
              value: ray start --address=least-job-head-svc.released.svc.cluster.local:6379 --block --dashboard-agent-listen-port=52365
                --metrics-export-port=8080
            ports:
            - name: metrics
              containerPort: 8080
            resources: {}
            volumeMounts:
            - name: shared-mem
              mountPath: /dev/shm
            terminationMessagePolicy: FallbackToLogsOnError
            startupProbe:
              httpGet:
                port: 52365
                path: /api/local_raylet_healthz
              periodSeconds: 1
              timeoutSeconds: 5
              failureThreshold: 86400
            readinessProbe:
              httpGet:
                port: 52365
                path: /api/local_raylet_healthz
              periodSeconds: 1
              timeoutSeconds: 10
              failureThreshold: 3
            livenessProbe:
              httpGet:
                port: 52365
                path: /api/local_raylet_healthz
              periodSeconds: 5
              timeoutSeconds: 20
              failureThreshold: 6
              terminationGracePeriodSeconds: 5
            command:
            - /bin/sh
            - -c
            args:
            - "ulimit -n \"${RAY_START_ULIMIT_OPEN_FILES:-65536}\" 2>/dev/null || ulimit -n \"$$(ulimit -Hn)\" 2>/dev/null\
              \ || true\npython3 -S -c 'import os, select, socket, sys, time\ntries = 0\nwhile \"KUBERNETES_SERVICE_HOST\"\
              \ in os.environ:\n    try:\n        with socket.create_connection((sys.argv[1], int(sys.argv[2])), 2) as link:\n\
              \            if not select.select([link], [], [], 1)[0] or link.recv(1):\n                break\n        raise\
              \ OSError(\"the connection was closed\")\n    except OSError as error:\n        if tries % 120 == 0:\n     \
              \       print(\"Waiting for the head at %s:%s: %s\" % (sys.argv[1], sys.argv[2], error), flush=True)\n     \
              \   tries += 1\n        time.sleep(0.25)\n' least-job-head-svc.released.svc.cluster.local 6379\nexec ray start\
              \ --address=least-job-head-svc.released.svc.cluster.local:6379 --block --dashboard-agent-listen-port=52365 --metrics-export-port=8080"
          volumes:
          - name: shared-mem
            emptyDir:
              medium: Memory
          automountServiceAccountToken: false
          enableServiceLinks: false
          terminationGracePeriodSeconds: 30
  runs:
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: least-job-runs
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        pulumi-raycluster/job: least-job
        ray.io/cluster: least-job
        pulumi-raycluster/owner: rendered
  run-logs:
    apiVersion: v1
    kind: Secret
    metadata:
      name: least-job-run-logs
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        pulumi-raycluster/job: least-job
        ray.io/cluster: least-job
        pulumi-raycluster/owner: rendered
  job-config:
    apiVersion: v1
    kind: Secret
    metadata:
      name: least-job-job-config
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        pulumi-raycluster/job: least-job
        ray.io/cluster: least-job
        pulumi-raycluster/owner: rendered
    data:
      job.json: eyJiYXRjaF9zY2hlZHVsZWQiOiBmYWxzZSwgImRhc2hib2FyZCI6ICJsZWFzdC1qb2ItaGVhZC1zdmMucmVsZWFzZWQuc3ZjLmNsdXN0ZXIubG9jYWw6ODI2NSIsICJmaWxlcyI6IG51bGwsICJnYW5nIjogbnVsbCwgImd1YXJkX3NlY29uZHMiOiAzMDAsICJoYXNfZnVsbF9yaWdodHMiOiB0cnVlLCAia2VlcF9zZWNvbmRzIjogeyJmYWlsZWQiOiAwLCAic3VjY2VlZGVkIjogMH0sICJtYXhfcmVzdGFydHMiOiAyMCwgInJlcGxhY2VfbG9zdF9oZWFkIjogZmFsc2UsICJyZXRyaWVzIjogMCwgInJldmlzaW9uIjogMSwgInJ1bl9kZWFkbGluZV9zZWNvbmRzIjogbnVsbCwgInNlY3JldHMiOiBbInZhbHVlIG9mIGEiLCAidmFsdWUgb2YgYiIsICJ2YWx1ZSBvZiBjIiwgInZhbHVlIG9mIGQiLCAidmFsdWUgb2YgZSIsICJ2YWx1ZSBvZiBmIiwgInZhbHVlIG9mIGciLCAidmFsdWUgb2YgZ2VuZXJhdGVkLXRva2VuIl0sICJzdGFydF9kZWFkbGluZV9zZWNvbmRzIjogMTgwMCwgInN1Ym1pc3Npb24iOiB7ImVudHJ5cG9pbnQiOiAicHl0aG9uIHRyYWluLnB5In0sICJ3b3JrbG9hZHMiOiBbeyJsZWFzdCI6IDEsICJuYW1lIjogImxlYXN0LWpvYi1oZWFkIiwgInJlc291cmNlIjogInN0YXRlZnVsc2V0cyIsICJzZWxlY3RvciI6IHsicmF5LmlvL2NsdXN0ZXIiOiAibGVhc3Qtam9iIiwgInJheS5pby9ncm91cCI6ICJoZWFkZ3JvdXAiLCAicmF5LmlvL25vZGUtdHlwZSI6ICJoZWFkIn0sICJzaXplIjogMX0sIHsibGVhc3QiOiAxLCAibmFtZSI6ICJsZWFzdC1qb2ItY3B1LXdvcmtlciIsICJyZXNvdXJjZSI6ICJkZXBsb3ltZW50cyIsICJzZWxlY3RvciI6IHsicmF5LmlvL2NsdXN0ZXIiOiAibGVhc3Qtam9iIiwgInJheS5pby9ncm91cCI6ICJjcHUiLCAicmF5LmlvL25vZGUtdHlwZSI6ICJ3b3JrZXIifSwgInNpemUiOiAxfV19
  runner-account:
    apiVersion: v1
    kind: ServiceAccount
    metadata:
      name: least-job-runner
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        pulumi-raycluster/job: least-job
        ray.io/cluster: least-job
        pulumi-raycluster/owner: rendered
  runner-role:
    apiVersion: rbac.authorization.k8s.io/v1
    kind: Role
    metadata:
      name: least-job-runner
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        pulumi-raycluster/job: least-job
        ray.io/cluster: least-job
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
      - least-job-runs
    - apiGroups:
      - ''
      resources:
      - secrets
      verbs:
      - get
      resourceNames:
      - least-job-job-config
    - apiGroups:
      - apps
      resources:
      - deployments/scale
      verbs:
      - patch
      resourceNames:
      - least-job-cpu-worker
    - apiGroups:
      - apps
      resources:
      - statefulsets/scale
      verbs:
      - patch
      resourceNames:
      - least-job-head
    - apiGroups:
      - ''
      resources:
      - secrets
      verbs:
      - get
      - patch
      resourceNames:
      - least-job-run-logs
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
      - delete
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
      - least-job-run-log-0
      - least-job-run-log-1
      - least-job-run-log-2
      - least-job-run-log-3
      - least-job-run-log-4
      - least-job-run-log-5
      - least-job-run-log-6
      - least-job-run-log-7
      - least-job-run-log-8
      - least-job-run-log-9
    - apiGroups:
      - ''
      resources:
      - configmaps
      verbs:
      - get
      - patch
      resourceNames:
      - least-job-run-results
    - apiGroups:
      - batch
      resources:
      - cronjobs
      verbs:
      - patch
      resourceNames:
      - least-job-free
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
      name: least-job-runner
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        pulumi-raycluster/job: least-job
        ray.io/cluster: least-job
        pulumi-raycluster/owner: rendered
    roleRef:
      apiGroup: rbac.authorization.k8s.io
      kind: Role
      name: least-job-runner
    subjects:
    - kind: ServiceAccount
      name: least-job-runner
      namespace: released
  runner:
    apiVersion: batch/v1
    kind: CronJob
    metadata:
      name: least-job
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        pulumi-raycluster/job: least-job
        ray.io/cluster: least-job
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
            pulumi-raycluster/job: least-job
            ray.io/cluster: least-job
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
                pulumi-raycluster/job: least-job
                ray.io/group: runner
              annotations:
                sidecar.istio.io/nativeSidecar: 'true'
                config.alpha.linkerd.io/proxy-enable-native-sidecar: 'true'
                config.beta.linkerd.io/proxy-enable-native-sidecar: 'true'
                cluster-autoscaler.kubernetes.io/safe-to-evict: 'false'
                karpenter.sh/do-not-disrupt: 'true'
            spec:
              tolerations:
              - key: node.kubernetes.io/unreachable
                operator: Exists
                effect: NoExecute
                tolerationSeconds: 10
              containers:
              - name: runner
                image: rayproject/ray:2.61.0
                resources:
                  requests:
                    cpu: 125m
                    memory: 128Mi
                  limits:
                    cpu: 500m
                    memory: 128Mi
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
                  value: '{"namespace": "released", "name": "least-job", "record": "least-job-runs", "config": "least-job-job-config",
                    "logs": "least-job-run-logs"}'
                - name: POD_NAME
                  valueFrom:
                    fieldRef:
                      fieldPath: metadata.name
                - name: RAY_AUTH_TOKEN
                  valueFrom:
                    secretKeyRef:
                      name: least-job-raycluster-secrets
                      key: generated-token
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
                  name: least-job-agent-v3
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
              serviceAccountName: least-job-runner
              automountServiceAccountToken: false
              enableServiceLinks: false
              restartPolicy: Never
              terminationGracePeriodSeconds: 120
          completionMode: Indexed
          completions: 100
          parallelism: 1
          backoffLimitPerIndex: 0
          successPolicy:
            rules:
            - succeededCount: 1
  sweeper:
    apiVersion: batch/v1
    kind: CronJob
    metadata:
      name: least-job-free
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        pulumi-raycluster/job: least-job
        pulumi-raycluster/owner: rendered
      annotations:
        pulumi-raycluster/timed-by-runs: 'true'
    spec:
      schedule: 0 0 31 2 *
      suspend: true
      timeZone: Etc/UTC
      concurrencyPolicy: Forbid
      startingDeadlineSeconds: 60
      jobTemplate:
        metadata:
          labels:
            app.kubernetes.io/name: ray
            app.kubernetes.io/created-by: pulumi-raycluster
        spec:
          backoffLimit: 0
          activeDeadlineSeconds: 900
          template:
            metadata:
              labels:
                app.kubernetes.io/name: ray
                app.kubernetes.io/created-by: pulumi-raycluster
                pulumi-raycluster/job: least-job
                ray.io/group: runner
              annotations:
                sidecar.istio.io/nativeSidecar: 'true'
                config.alpha.linkerd.io/proxy-enable-native-sidecar: 'true'
                config.beta.linkerd.io/proxy-enable-native-sidecar: 'true'
                cluster-autoscaler.kubernetes.io/safe-to-evict: 'false'
                karpenter.sh/do-not-disrupt: 'true'
            spec:
              tolerations:
              - key: node.kubernetes.io/unreachable
                operator: Exists
                effect: NoExecute
                tolerationSeconds: 10
              containers:
              - name: runner
                image: rayproject/ray:2.61.0
                resources:
                  requests:
                    cpu: 125m
                    memory: 128Mi
                  limits:
                    cpu: 500m
                    memory: 128Mi
                securityContext:
                  allowPrivilegeEscalation: false
                  capabilities:
                    drop:
                    - ALL
                  readOnlyRootFilesystem: true
                command:
                - python3
                - -BSum
                - raycluster_agent.guard
                - sweep
                workingDir: /opt/pulumi-raycluster/agent
                env:
                - name: RAYCLUSTER_JOB_SETTINGS
                  value: '{"namespace": "released", "name": "least-job", "record": "least-job-runs", "config": "least-job-job-config",
                    "logs": "least-job-run-logs"}'
                - name: POD_NAME
                  valueFrom:
                    fieldRef:
                      fieldPath: metadata.name
                - name: RAY_AUTH_TOKEN
                  valueFrom:
                    secretKeyRef:
                      name: least-job-raycluster-secrets
                      key: generated-token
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
                  name: least-job-agent-v3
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
              serviceAccountName: least-job-runner
              automountServiceAccountToken: false
              enableServiceLinks: false
              restartPolicy: Never
              terminationGracePeriodSeconds: 120
          ttlSecondsAfterFinished: 600
