digests: []
objects:
  account:
    apiVersion: v1
    kind: ServiceAccount
    metadata:
      labels:
        app.kubernetes.io/created-by: pulumi-raycluster
        app.kubernetes.io/name: ray
        pulumi-raycluster/job: least-job
        pulumi-raycluster/owner: rendered
      name: least-job
      namespace: released
  agent:
    apiVersion: v1
    immutable: true
    kind: ConfigMap
    metadata:
      labels:
        app.kubernetes.io/created-by: pulumi-raycluster
        app.kubernetes.io/name: ray
        pulumi-raycluster/job: least-job
        pulumi-raycluster/owner: rendered
        ray.io/cluster: least-job
      name: least-job-agent
      namespace: released
  auth:
    apiVersion: v1
    data:
      auth_token: dmFsdWUgb2YgZ2VuZXJhdGVkLXRva2Vu
    kind: Secret
    metadata:
      labels:
        app.kubernetes.io/created-by: pulumi-raycluster
        app.kubernetes.io/name: ray
        pulumi-raycluster/job: least-job
        pulumi-raycluster/owner: rendered
      name: least-job-auth
      namespace: released
  cpu-worker:
    apiVersion: apps/v1
    kind: Deployment
    metadata:
      annotations:
        pulumi-raycluster/scaled-by-runs: 'true'
      labels:
        app.kubernetes.io/created-by: pulumi-raycluster
        app.kubernetes.io/name: ray
        pulumi-raycluster/job: least-job
        pulumi-raycluster/owner: rendered
        ray.io/cluster: least-job
      name: least-job-cpu-worker
      namespace: released
    spec:
      replicas: 0
      selector:
        matchLabels:
          ray.io/cluster: least-job
          ray.io/group: cpu
          ray.io/node-type: worker
      strategy:
        type: Recreate
      template:
        metadata:
          annotations:
            pulumi-raycluster/inputs: ed0dd9e21c2b7566
          labels:
            app.kubernetes.io/created-by: pulumi-raycluster
            app.kubernetes.io/name: ray
            pulumi-raycluster/head-revision: 2f4b6805e2b7d864
            pulumi-raycluster/job: least-job
            ray.io/cluster: least-job
            ray.io/group: cpu
            ray.io/identifier: least-job-worker
            ray.io/is-ray-node: 'yes'
            ray.io/node-type: worker
        spec:
          automountServiceAccountToken: false
          containers:
          - args:
            - "ulimit -n \"${RAY_START_ULIMIT_OPEN_FILES:-65536}\" 2>/dev/null || ulimit -n \"$$(ulimit -Hn)\" 2>/dev/null\
              \ || true\npython3 -S -c 'import os, select, socket, sys, time\ntries = 0\nwhile \"KUBERNETES_SERVICE_HOST\"\
              \ in os.environ:\n    try:\n        with socket.create_connection((sys.argv[1], int(sys.argv[2])), 2) as link:\n\
              \            if not select.select([link], [], [], 1)[0] or link.recv(1):\n                break\n        raise\
              \ OSError(\"the connection was closed\")\n    except OSError as error:\n        if tries % 120 == 0:\n     \
              \       print(\"Waiting for the head at %s:%s: %s\" % (sys.argv[1], sys.argv[2], error), flush=True)\n     \
              \   tries += 1\n        time.sleep(0.25)\n' least-job-head-svc.released.svc.cluster.local 6379\nexec ray start\
              \ --address=least-job-head-svc.released.svc.cluster.local:6379 --block --dashboard-agent-listen-port=52365 --metrics-export-port=8080"
            command:
            - /bin/sh
            - -c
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
                  key: generated-token
                  name: least-job-raycluster-secrets
            - name: KUBERAY_GEN_RAY_START_CMD
              value: ray start --address=least-job-head-svc.released.svc.cluster.local:6379 --block --dashboard-agent-listen-port=52365
                --metrics-export-port=8080
            image: rayproject/ray:2.61.0
            livenessProbe:
              failureThreshold: 6
              httpGet:
                path: /api/local_raylet_healthz
                port: 52365
              periodSeconds: 5
              terminationGracePeriodSeconds: 5
              timeoutSeconds: 20
            name: ray-worker
            ports:
            - containerPort: 8080
              name: metrics
            readinessProbe:
              failureThreshold: 3
              httpGet:
                path: /api/local_raylet_healthz
                port: 52365
              periodSeconds: 1
              timeoutSeconds: 10
            resources: {}
            startupProbe:
              failureThreshold: 86400
              httpGet:
                path: /api/local_raylet_healthz
                port: 52365
              periodSeconds: 1
              timeoutSeconds: 5
            terminationMessagePolicy: FallbackToLogsOnError
            volumeMounts:
            - mountPath: /dev/shm
              name: shared-mem
          enableServiceLinks: false
          terminationGracePeriodSeconds: 30
          volumes:
          - emptyDir:
              medium: Memory
            name: shared-mem
  guard-role:
    apiVersion: rbac.authorization.k8s.io/v1
    kind: Role
    metadata:
      labels:
        app.kubernetes.io/created-by: pulumi-raycluster
        app.kubernetes.io/name: ray
        pulumi-raycluster/job: least-job
        pulumi-raycluster/owner: rendered
        ray.io/cluster: least-job
      name: least-job-guard
      namespace: released
    rules:
    - apiGroups:
      - ''
      resourceNames:
      - least-job-runs
      resources:
      - configmaps
      verbs:
      - get
      - patch
    - apiGroups:
      - ''
      resourceNames:
      - least-job-job-config
      resources:
      - secrets
      verbs:
      - get
    - apiGroups:
      - apps
      resourceNames:
      - least-job-cpu-worker
      resources:
      - deployments/scale
      verbs:
      - patch
    - apiGroups:
      - apps
      resourceNames:
      - least-job-head
      resources:
      - statefulsets/scale
      verbs:
      - patch
  guard-role-binding:
    apiVersion: rbac.authorization.k8s.io/v1
    kind: RoleBinding
    metadata:
      labels:
        app.kubernetes.io/created-by: pulumi-raycluster
        app.kubernetes.io/name: ray
        pulumi-raycluster/job: least-job
        pulumi-raycluster/owner: rendered
        ray.io/cluster: least-job
      name: least-job-guard
      namespace: released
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
      annotations:
        pulumi-raycluster/scaled-by-runs: 'true'
      labels:
        app.kubernetes.io/created-by: pulumi-raycluster
        app.kubernetes.io/name: ray
        pulumi-raycluster/job: least-job
        pulumi-raycluster/owner: rendered
        ray.io/cluster: least-job
      name: least-job-head
      namespace: released
    spec:
      podManagementPolicy: Parallel
      replicas: 0
      selector:
        matchLabels:
          ray.io/cluster: least-job
          ray.io/group: headgroup
          ray.io/node-type: head
      serviceName: least-job-head-svc
      template:
        metadata:
          annotations:
            pulumi-raycluster/inputs: ed0dd9e21c2b7566
          labels:
            app.kubernetes.io/created-by: pulumi-raycluster
            app.kubernetes.io/name: ray
            pulumi-raycluster/head-revision: 2f4b6805e2b7d864
            pulumi-raycluster/job: least-job
            ray.io/cluster: least-job
            ray.io/group: headgroup
            ray.io/identifier: least-job-head
            ray.io/is-ray-node: 'yes'
            ray.io/node-type: head
        spec:
          automountServiceAccountToken: false
          containers:
          - args:
            - 'ulimit -n "${RAY_START_ULIMIT_OPEN_FILES:-65536}" 2>/dev/null || ulimit -n "$$(ulimit -Hn)" 2>/dev/null ||
              true

              exec ray start --head --block --dashboard-agent-listen-port=52365 --dashboard-host='''' --metrics-export-port=8080'
            command:
            - /bin/sh
            - -c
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
                  key: generated-token
                  name: least-job-raycluster-secrets
            - name: KUBERAY_GEN_RAY_START_CMD
              value: ray start --head --block --dashboard-agent-listen-port=52365 --dashboard-host='' --metrics-export-port=8080
            image: rayproject/ray:2.61.0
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
              failureThreshold: 6
              periodSeconds: 5
              terminationGracePeriodSeconds: 5
              timeoutSeconds: 20
            name: ray-head
            ports:
            - containerPort: 10001
              name: client
            - containerPort: 8265
              name: dashboard
            - containerPort: 6379
              name: gcs-server
            - containerPort: 8080
              name: metrics
            readinessProbe:
              failureThreshold: 3
              httpGet:
                path: /api/gcs_healthz
                port: 8265
              periodSeconds: 1
              timeoutSeconds: 10
            resources: {}
            startupProbe:
              failureThreshold: 86400
              httpGet:
                path: /api/local_raylet_healthz
                port: 52365
              periodSeconds: 1
              timeoutSeconds: 5
            terminationMessagePolicy: FallbackToLogsOnError
            volumeMounts:
            - mountPath: /dev/shm
              name: shared-mem
          - command:
            - python3
            - -BSum
            - raycluster_agent.guard
            env:
            - name: RAYCLUSTER_JOB_SETTINGS
              value: '{"namespace": "released", "name": "least-job", "record": "least-job-runs", "config": "least-job-job-config",
                "logs": "least-job-run-logs"}'
            image: rayproject/ray:2.61.0
            name: guard
            resources:
              limits:
                cpu: 500m
                memory: 128Mi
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
          serviceAccountName: least-job
          terminationGracePeriodSeconds: 30
          volumes:
          - configMap:
              name: least-job-agent
            name: raycluster-agent
          - emptyDir:
              medium: Memory
            name: shared-mem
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
  head-svc:
    apiVersion: v1
    kind: Service
    metadata:
      labels:
        app.kubernetes.io/created-by: pulumi-raycluster
        app.kubernetes.io/name: ray
        pulumi-raycluster/job: least-job
        pulumi-raycluster/owner: rendered
        ray.io/cluster: least-job
        ray.io/node-type: head
      name: least-job-head-svc
      namespace: released
    spec:
      ports:
      - appProtocol: tcp
        name: client
        port: 10001
        targetPort: 10001
      - appProtocol: tcp
        name: dashboard
        port: 8265
        targetPort: 8265
      - appProtocol: tcp
        name: gcs-server
        port: 6379
        targetPort: 6379
      - appProtocol: tcp
        name: metrics
        port: 8080
        targetPort: 8080
      - appProtocol: tcp
        name: serve
        port: 8000
        targetPort: 8000
      publishNotReadyAddresses: true
      selector:
        pulumi-raycluster/head-revision: 2f4b6805e2b7d864
        ray.io/cluster: least-job
        ray.io/node-type: head
      type: ClusterIP
  job-config:
    apiVersion: v1
    data:
      job.json: eyJiYXRjaF9zY2hlZHVsZWQiOiBmYWxzZSwgImRhc2hib2FyZCI6ICJsZWFzdC1qb2ItaGVhZC1zdmMucmVsZWFzZWQuc3ZjLmNsdXN0ZXIubG9jYWw6ODI2NSIsICJmaWxlcyI6IG51bGwsICJnYW5nIjogbnVsbCwgImd1YXJkX3NlY29uZHMiOiAzMDAsICJrZWVwX3NlY29uZHMiOiB7ImZhaWxlZCI6IDAsICJzdWNjZWVkZWQiOiAwfSwgInJlcGxhY2VfbG9zdF9oZWFkIjogZmFsc2UsICJyZXRyaWVzIjogMCwgInJldmlzaW9uIjogMSwgInJ1bl9kZWFkbGluZV9zZWNvbmRzIjogbnVsbCwgInNlY3JldHMiOiBbInZhbHVlIG9mIGEiLCAidmFsdWUgb2YgYiIsICJ2YWx1ZSBvZiBjIiwgInZhbHVlIG9mIGQiLCAidmFsdWUgb2YgZSIsICJ2YWx1ZSBvZiBmIiwgInZhbHVlIG9mIGciLCAidmFsdWUgb2YgZ2VuZXJhdGVkLXRva2VuIl0sICJzdGFydF9kZWFkbGluZV9zZWNvbmRzIjogMTgwMCwgInN1Ym1pc3Npb24iOiB7ImVudHJ5cG9pbnQiOiAicHl0aG9uIHRyYWluLnB5In0sICJ3b3JrbG9hZHMiOiBbeyJsZWFzdCI6IDEsICJuYW1lIjogImxlYXN0LWpvYi1oZWFkIiwgInJlc291cmNlIjogInN0YXRlZnVsc2V0cyIsICJzZWxlY3RvciI6IHsicmF5LmlvL2NsdXN0ZXIiOiAibGVhc3Qtam9iIiwgInJheS5pby9ncm91cCI6ICJoZWFkZ3JvdXAiLCAicmF5LmlvL25vZGUtdHlwZSI6ICJoZWFkIn0sICJzaXplIjogMX0sIHsibGVhc3QiOiAxLCAibmFtZSI6ICJsZWFzdC1qb2ItY3B1LXdvcmtlciIsICJyZXNvdXJjZSI6ICJkZXBsb3ltZW50cyIsICJzZWxlY3RvciI6IHsicmF5LmlvL2NsdXN0ZXIiOiAibGVhc3Qtam9iIiwgInJheS5pby9ncm91cCI6ICJjcHUiLCAicmF5LmlvL25vZGUtdHlwZSI6ICJ3b3JrZXIifSwgInNpemUiOiAxfV19
    kind: Secret
    metadata:
      labels:
        app.kubernetes.io/created-by: pulumi-raycluster
        app.kubernetes.io/name: ray
        pulumi-raycluster/job: least-job
        pulumi-raycluster/owner: rendered
        ray.io/cluster: least-job
      name: least-job-job-config
      namespace: released
  run-logs:
    apiVersion: v1
    kind: Secret
    metadata:
      labels:
        app.kubernetes.io/created-by: pulumi-raycluster
        app.kubernetes.io/name: ray
        pulumi-raycluster/job: least-job
        pulumi-raycluster/owner: rendered
        ray.io/cluster: least-job
      name: least-job-run-logs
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
        pulumi-raycluster/job: least-job
        pulumi-raycluster/owner: rendered
        ray.io/cluster: least-job
      name: least-job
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
            pulumi-raycluster/job: least-job
            pulumi-raycluster/owner: rendered
            ray.io/cluster: least-job
        spec:
          backoffLimit: 3
          template:
            metadata:
              labels:
                app.kubernetes.io/created-by: pulumi-raycluster
                app.kubernetes.io/name: ray
                pulumi-raycluster/job: least-job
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
                  value: '{"namespace": "released", "name": "least-job", "record": "least-job-runs", "config": "least-job-job-config",
                    "logs": "least-job-run-logs"}'
                - name: POD_NAME
                  valueFrom:
                    fieldRef:
                      fieldPath: metadata.name
                - name: RAY_AUTH_TOKEN
                  valueFrom:
                    secretKeyRef:
                      key: generated-token
                      name: least-job-raycluster-secrets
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
                    cpu: 500m
                    memory: 128Mi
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
              restartPolicy: Never
              serviceAccountName: least-job-runner
              terminationGracePeriodSeconds: 60
              tolerations:
              - effect: NoExecute
                key: node.kubernetes.io/unreachable
                operator: Exists
                tolerationSeconds: 10
              volumes:
              - configMap:
                  name: least-job-agent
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
        pulumi-raycluster/job: least-job
        pulumi-raycluster/owner: rendered
        ray.io/cluster: least-job
      name: least-job-runner
      namespace: released
  runner-role:
    apiVersion: rbac.authorization.k8s.io/v1
    kind: Role
    metadata:
      labels:
        app.kubernetes.io/created-by: pulumi-raycluster
        app.kubernetes.io/name: ray
        pulumi-raycluster/job: least-job
        pulumi-raycluster/owner: rendered
        ray.io/cluster: least-job
      name: least-job-runner
      namespace: released
    rules:
    - apiGroups:
      - ''
      resourceNames:
      - least-job-runs
      resources:
      - configmaps
      verbs:
      - get
      - patch
    - apiGroups:
      - ''
      resourceNames:
      - least-job-job-config
      resources:
      - secrets
      verbs:
      - get
    - apiGroups:
      - apps
      resourceNames:
      - least-job-cpu-worker
      resources:
      - deployments/scale
      verbs:
      - patch
    - apiGroups:
      - apps
      resourceNames:
      - least-job-head
      resources:
      - statefulsets/scale
      verbs:
      - patch
    - apiGroups:
      - ''
      resourceNames:
      - least-job-run-logs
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
    - apiGroups:
      - ''
      resources:
      - pods
      verbs:
      - list
      - delete
  runner-role-binding:
    apiVersion: rbac.authorization.k8s.io/v1
    kind: RoleBinding
    metadata:
      labels:
        app.kubernetes.io/created-by: pulumi-raycluster
        app.kubernetes.io/name: ray
        pulumi-raycluster/job: least-job
        pulumi-raycluster/owner: rendered
        ray.io/cluster: least-job
      name: least-job-runner
      namespace: released
    roleRef:
      apiGroup: rbac.authorization.k8s.io
      kind: Role
      name: least-job-runner
    subjects:
    - kind: ServiceAccount
      name: least-job-runner
      namespace: released
  runs:
    apiVersion: v1
    kind: ConfigMap
    metadata:
      labels:
        app.kubernetes.io/created-by: pulumi-raycluster
        app.kubernetes.io/name: ray
        pulumi-raycluster/job: least-job
        pulumi-raycluster/owner: rendered
        ray.io/cluster: least-job
      name: least-job-runs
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
        pulumi-raycluster/job: least-job
        pulumi-raycluster/owner: rendered
        ray.io/cluster: least-job
      name: least-job-raycluster-secrets
      namespace: released
  status:
    apiVersion: v1
    kind: ConfigMap
    metadata:
      labels:
        app.kubernetes.io/created-by: pulumi-raycluster
        app.kubernetes.io/name: ray
        pulumi-raycluster/job: least-job
        pulumi-raycluster/owner: rendered
        ray.io/cluster: least-job
      name: least-job-status
      namespace: released
