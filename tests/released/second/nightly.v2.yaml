digests: []
objects:
  account:
    apiVersion: v1
    kind: ServiceAccount
    metadata:
      labels:
        app.kubernetes.io/created-by: pulumi-raycluster
        app.kubernetes.io/name: ray
        pulumi-raycluster/job: nightly
        pulumi-raycluster/owner: rendered
      name: nightly
      namespace: released
  agent:
    apiVersion: v1
    immutable: true
    kind: ConfigMap
    metadata:
      labels:
        app.kubernetes.io/created-by: pulumi-raycluster
        app.kubernetes.io/name: ray
        pulumi-raycluster/job: nightly
        pulumi-raycluster/owner: rendered
        ray.io/cluster: nightly
      name: nightly-agent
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
        pulumi-raycluster/job: nightly
        pulumi-raycluster/owner: rendered
      name: nightly-auth
      namespace: released
  files:
    apiVersion: v1
    data: {}
    immutable: false
    kind: ConfigMap
    metadata:
      labels:
        app.kubernetes.io/created-by: pulumi-raycluster
        app.kubernetes.io/name: ray
        pulumi-raycluster/job: nightly
        pulumi-raycluster/owner: rendered
        ray.io/cluster: nightly
      name: nightly-raycluster-files
      namespace: released
  gpu-worker:
    apiVersion: apps/v1
    kind: StatefulSet
    metadata:
      annotations:
        pulumi-raycluster/scaled-by-runs: 'true'
      labels:
        app.kubernetes.io/created-by: pulumi-raycluster
        app.kubernetes.io/name: ray
        pulumi-raycluster/job: nightly
        pulumi-raycluster/owner: rendered
        ray.io/cluster: nightly
      name: nightly-gpu-worker
      namespace: released
    spec:
      podManagementPolicy: Parallel
      replicas: 0
      selector:
        matchLabels:
          ray.io/cluster: nightly
          ray.io/group: gpu
          ray.io/node-type: worker
      serviceName: nightly-headless
      template:
        metadata:
          annotations:
            kueue.x-k8s.io/pod-group-serving: 'true'
            kueue.x-k8s.io/pod-group-total-count: '3'
            kueue.x-k8s.io/pod-suspending-parent: pulumi-raycluster
            kueue.x-k8s.io/role-hash: gpu
            pulumi-raycluster/inputs: ed0dd9e21c2b7566
          labels:
            app.kubernetes.io/created-by: pulumi-raycluster
            app.kubernetes.io/name: ray
            kueue.x-k8s.io/managed: 'true'
            kueue.x-k8s.io/pod-group-name: nightly-c5c698aa
            kueue.x-k8s.io/queue-name: team
            pulumi-raycluster/head-revision: 52a0a097ade186db
            pulumi-raycluster/job: nightly
            ray.io/cluster: nightly
            ray.io/group: gpu
            ray.io/identifier: nightly-worker
            ray.io/is-ray-node: 'yes'
            ray.io/node-type: worker
        spec:
          automountServiceAccountToken: false
          containers:
          - args:
            - "ulimit -n \"${RAY_START_ULIMIT_OPEN_FILES:-65536}\" 2>/dev/null || ulimit -n \"$$(ulimit -Hn)\" 2>/dev/null\
              \ || true\nexport PYTHONPATH=\"/opt/pulumi-raycluster/files${PYTHONPATH:+:$PYTHONPATH}\"\npython3 -S -c 'import\
              \ os, select, socket, sys, time\ntries = 0\nwhile \"KUBERNETES_SERVICE_HOST\" in os.environ:\n    try:\n   \
              \     with socket.create_connection((sys.argv[1], int(sys.argv[2])), 2) as link:\n            if not select.select([link],\
              \ [], [], 1)[0] or link.recv(1):\n                break\n        raise OSError(\"the connection was closed\"\
              )\n    except OSError as error:\n        if tries % 120 == 0:\n            print(\"Waiting for the head at %s:%s:\
              \ %s\" % (sys.argv[1], sys.argv[2], error), flush=True)\n        tries += 1\n        time.sleep(0.25)\n' nightly-head-svc.released.svc.cluster.local\
              \ 6379\nexec ray start --address=nightly-head-svc.released.svc.cluster.local:6379 --block --dashboard-agent-listen-port=52365\
              \ --metrics-export-port=8080 --num-gpus=1"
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
              value: nightly-head-svc.released.svc.cluster.local
            - name: RAY_IP
              value: nightly-head-svc
            - name: RAY_PORT
              value: '6379'
            - name: RAY_ADDRESS
              value: nightly-head-svc.released.svc.cluster.local:6379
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
                  name: nightly-raycluster-secrets
            - name: KUBERAY_GEN_RAY_START_CMD
              value: ray start --address=nightly-head-svc.released.svc.cluster.local:6379 --block --dashboard-agent-listen-port=52365
                --metrics-export-port=8080 --num-gpus=1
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
            resources:
              limits:
                nvidia.com/gpu: '1'
            startupProbe:
              failureThreshold: 86400
              httpGet:
                path: /api/local_raylet_healthz
                port: 52365
              periodSeconds: 1
              timeoutSeconds: 5
            terminationMessagePolicy: FallbackToLogsOnError
            volumeMounts:
            - mountPath: /opt/pulumi-raycluster/files
              name: raycluster-files
              readOnly: true
            - mountPath: /dev/shm
              name: shared-mem
          enableServiceLinks: false
          initContainers:
          - command:
            - python3
            - -IS
            - /opt/pulumi-raycluster/packed/unpack.py
            - /opt/pulumi-raycluster/packed
            - /opt/pulumi-raycluster/texts
            - /opt/pulumi-raycluster/files
            - /opt/pulumi-raycluster/working-dirs
            env:
            - name: FQ_RAY_IP
              value: nightly-head-svc.released.svc.cluster.local
            - name: RAY_IP
              value: nightly-head-svc
            image: rayproject/ray:2.61.0
            name: raycluster-unpack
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
            terminationMessagePolicy: FallbackToLogsOnError
            volumeMounts:
            - mountPath: /opt/pulumi-raycluster/packed
              name: raycluster-packed
              readOnly: true
            - mountPath: /opt/pulumi-raycluster/files
              name: raycluster-files
              readOnly: false
            - mountPath: /opt/pulumi-raycluster/working-dirs
              name: raycluster-working-dirs
              readOnly: false
          schedulingGates:
          - name: kueue.x-k8s.io/admission
          terminationGracePeriodSeconds: 30
          volumes:
          - name: raycluster-packed
            projected:
              sources:
              - configMap:
                  name: nightly-code-7badf9e205-0
              - configMap:
                  name: nightly-code-7badf9e205-1
                  optional: true
              - configMap:
                  name: nightly-code-7badf9e205-2
                  optional: true
              - configMap:
                  name: nightly-code-7badf9e205-3
                  optional: true
              - configMap:
                  name: nightly-code-7badf9e205-4
                  optional: true
              - configMap:
                  name: nightly-code-7badf9e205-5
                  optional: true
              - configMap:
                  name: nightly-code-7badf9e205-6
                  optional: true
              - configMap:
                  name: nightly-code-7badf9e205-7
                  optional: true
              - configMap:
                  name: nightly-code-7badf9e205-8
                  optional: true
          - emptyDir: {}
            name: raycluster-files
          - emptyDir: {}
            name: raycluster-working-dirs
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
        pulumi-raycluster/job: nightly
        pulumi-raycluster/owner: rendered
        ray.io/cluster: nightly
      name: nightly-guard
      namespace: released
    rules:
    - apiGroups:
      - ''
      resourceNames:
      - nightly-runs
      resources:
      - configmaps
      verbs:
      - get
      - patch
    - apiGroups:
      - ''
      resourceNames:
      - nightly-job-config
      resources:
      - secrets
      verbs:
      - get
    - apiGroups:
      - apps
      resourceNames:
      - nightly-head
      - nightly-gpu-worker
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
        pulumi-raycluster/job: nightly
        pulumi-raycluster/owner: rendered
        ray.io/cluster: nightly
      name: nightly-guard
      namespace: released
    roleRef:
      apiGroup: rbac.authorization.k8s.io
      kind: Role
      name: nightly-guard
    subjects:
    - kind: ServiceAccount
      name: nightly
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
        pulumi-raycluster/job: nightly
        pulumi-raycluster/owner: rendered
        ray.io/cluster: nightly
      name: nightly-head
      namespace: released
    spec:
      podManagementPolicy: Parallel
      replicas: 0
      selector:
        matchLabels:
          ray.io/cluster: nightly
          ray.io/group: headgroup
          ray.io/node-type: head
      serviceName: nightly-head-svc
      template:
        metadata:
          annotations:
            kueue.x-k8s.io/pod-group-serving: 'true'
            kueue.x-k8s.io/pod-group-total-count: '3'
            kueue.x-k8s.io/pod-suspending-parent: pulumi-raycluster
            kueue.x-k8s.io/role-hash: headgroup
            pulumi-raycluster/inputs: ed0dd9e21c2b7566
          labels:
            app.kubernetes.io/created-by: pulumi-raycluster
            app.kubernetes.io/name: ray
            kueue.x-k8s.io/managed: 'true'
            kueue.x-k8s.io/pod-group-name: nightly-c5c698aa
            kueue.x-k8s.io/queue-name: team
            pulumi-raycluster/head-revision: 52a0a097ade186db
            pulumi-raycluster/job: nightly
            ray.io/cluster: nightly
            ray.io/group: headgroup
            ray.io/identifier: nightly-head
            ray.io/is-ray-node: 'yes'
            ray.io/node-type: head
        spec:
          automountServiceAccountToken: false
          containers:
          - args:
            - 'ulimit -n "${RAY_START_ULIMIT_OPEN_FILES:-65536}" 2>/dev/null || ulimit -n "$$(ulimit -Hn)" 2>/dev/null ||
              true

              export PYTHONPATH="/opt/pulumi-raycluster/files${PYTHONPATH:+:$PYTHONPATH}"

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
                  name: nightly-raycluster-secrets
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
            - mountPath: /opt/pulumi-raycluster/files
              name: raycluster-files
              readOnly: true
            - mountPath: /dev/shm
              name: shared-mem
          - command:
            - python3
            - -BSum
            - raycluster_agent.guard
            env:
            - name: RAYCLUSTER_JOB_SETTINGS
              value: '{"namespace": "released", "name": "nightly", "record": "nightly-runs", "config": "nightly-job-config",
                "logs": "nightly-run-logs"}'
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
          initContainers:
          - command:
            - python3
            - -IS
            - /opt/pulumi-raycluster/packed/unpack.py
            - /opt/pulumi-raycluster/packed
            - /opt/pulumi-raycluster/texts
            - /opt/pulumi-raycluster/files
            - /opt/pulumi-raycluster/working-dirs
            env:
            - name: FQ_RAY_IP
              value: nightly-head-svc.released.svc.cluster.local
            - name: RAY_IP
              value: nightly-head-svc
            image: rayproject/ray:2.61.0
            name: raycluster-unpack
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
            terminationMessagePolicy: FallbackToLogsOnError
            volumeMounts:
            - mountPath: /opt/pulumi-raycluster/packed
              name: raycluster-packed
              readOnly: true
            - mountPath: /opt/pulumi-raycluster/files
              name: raycluster-files
              readOnly: false
            - mountPath: /opt/pulumi-raycluster/working-dirs
              name: raycluster-working-dirs
              readOnly: false
          schedulingGates:
          - name: kueue.x-k8s.io/admission
          serviceAccountName: nightly
          terminationGracePeriodSeconds: 30
          volumes:
          - name: raycluster-packed
            projected:
              sources:
              - configMap:
                  name: nightly-code-7badf9e205-0
              - configMap:
                  name: nightly-code-7badf9e205-1
                  optional: true
              - configMap:
                  name: nightly-code-7badf9e205-2
                  optional: true
              - configMap:
                  name: nightly-code-7badf9e205-3
                  optional: true
              - configMap:
                  name: nightly-code-7badf9e205-4
                  optional: true
              - configMap:
                  name: nightly-code-7badf9e205-5
                  optional: true
              - configMap:
                  name: nightly-code-7badf9e205-6
                  optional: true
              - configMap:
                  name: nightly-code-7badf9e205-7
                  optional: true
              - configMap:
                  name: nightly-code-7badf9e205-8
                  optional: true
          - emptyDir: {}
            name: raycluster-files
          - emptyDir: {}
            name: raycluster-working-dirs
          - configMap:
              name: nightly-agent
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
        pulumi-raycluster/job: nightly
        pulumi-raycluster/owner: rendered
        ray.io/cluster: nightly
        ray.io/node-type: head
      name: nightly-head-svc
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
        pulumi-raycluster/head-revision: 52a0a097ade186db
        ray.io/cluster: nightly
        ray.io/node-type: head
      type: ClusterIP
  job-config:
    apiVersion: v1
    data:
      job.json: eyJiYXRjaF9zY2hlZHVsZWQiOiBmYWxzZSwgImRhc2hib2FyZCI6ICJuaWdodGx5LWhlYWQtc3ZjLnJlbGVhc2VkLnN2Yy5jbHVzdGVyLmxvY2FsOjgyNjUiLCAiZmlsZXMiOiAiL29wdC9wdWx1bWktcmF5Y2x1c3Rlci9maWxlcyIsICJnYW5nIjogIm5pZ2h0bHktYzVjNjk4YWEiLCAiZ3VhcmRfc2Vjb25kcyI6IDMwMCwgImtlZXBfc2Vjb25kcyI6IHsiZmFpbGVkIjogNjAwLjAsICJzdWNjZWVkZWQiOiA2MC4wfSwgInJlcGxhY2VfbG9zdF9oZWFkIjogdHJ1ZSwgInJldHJpZXMiOiAyLCAicmV2aXNpb24iOiAxLCAicnVuX2RlYWRsaW5lX3NlY29uZHMiOiAzNjAwLjAsICJzZWNyZXRzIjogWyJ2YWx1ZSBvZiBhIiwgInZhbHVlIG9mIGIiLCAidmFsdWUgb2YgYyIsICJ2YWx1ZSBvZiBkIiwgInZhbHVlIG9mIGUiLCAidmFsdWUgb2YgZiIsICJ2YWx1ZSBvZiBnIiwgInZhbHVlIG9mIGdlbmVyYXRlZC10b2tlbiJdLCAic3RhcnRfZGVhZGxpbmVfc2Vjb25kcyI6IDYwMC4wLCAic3VibWlzc2lvbiI6IHsiZW50cnlwb2ludCI6ICJweXRob24gdHJhaW4ucHkiLCAiZW50cnlwb2ludF9udW1fY3B1cyI6IDEuMCwgImVudHJ5cG9pbnRfbnVtX2dwdXMiOiAxLjAsICJtZXRhZGF0YSI6IHsib3duZXIiOiAibWwifSwgInJ1bnRpbWVfZW52IjogeyJlbnZfdmFycyI6IHsiVE9LRU4iOiAidmFsdWUgb2YgYSJ9fX0sICJ3b3JrbG9hZHMiOiBbeyJsZWFzdCI6IDEsICJuYW1lIjogIm5pZ2h0bHktaGVhZCIsICJyZXNvdXJjZSI6ICJzdGF0ZWZ1bHNldHMiLCAic2VsZWN0b3IiOiB7InJheS5pby9jbHVzdGVyIjogIm5pZ2h0bHkiLCAicmF5LmlvL2dyb3VwIjogImhlYWRncm91cCIsICJyYXkuaW8vbm9kZS10eXBlIjogImhlYWQifSwgInNpemUiOiAxfSwgeyJsZWFzdCI6IDIsICJuYW1lIjogIm5pZ2h0bHktZ3B1LXdvcmtlciIsICJyZXNvdXJjZSI6ICJzdGF0ZWZ1bHNldHMiLCAic2VsZWN0b3IiOiB7InJheS5pby9jbHVzdGVyIjogIm5pZ2h0bHkiLCAicmF5LmlvL2dyb3VwIjogImdwdSIsICJyYXkuaW8vbm9kZS10eXBlIjogIndvcmtlciJ9LCAic2l6ZSI6IDJ9XX0=
    kind: Secret
    metadata:
      labels:
        app.kubernetes.io/created-by: pulumi-raycluster
        app.kubernetes.io/name: ray
        pulumi-raycluster/job: nightly
        pulumi-raycluster/owner: rendered
        ray.io/cluster: nightly
      name: nightly-job-config
      namespace: released
  run-logs:
    apiVersion: v1
    kind: Secret
    metadata:
      labels:
        app.kubernetes.io/created-by: pulumi-raycluster
        app.kubernetes.io/name: ray
        pulumi-raycluster/job: nightly
        pulumi-raycluster/owner: rendered
        ray.io/cluster: nightly
      name: nightly-run-logs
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
        pulumi-raycluster/job: nightly
        pulumi-raycluster/owner: rendered
        ray.io/cluster: nightly
      name: nightly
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
            pulumi-raycluster/job: nightly
            pulumi-raycluster/owner: rendered
            ray.io/cluster: nightly
        spec:
          backoffLimit: 3
          template:
            metadata:
              labels:
                app.kubernetes.io/created-by: pulumi-raycluster
                app.kubernetes.io/name: ray
                pulumi-raycluster/job: nightly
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
                  value: '{"namespace": "released", "name": "nightly", "record": "nightly-runs", "config": "nightly-job-config",
                    "logs": "nightly-run-logs"}'
                - name: POD_NAME
                  valueFrom:
                    fieldRef:
                      fieldPath: metadata.name
                - name: RAY_AUTH_TOKEN
                  valueFrom:
                    secretKeyRef:
                      key: generated-token
                      name: nightly-raycluster-secrets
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
                - mountPath: /opt/pulumi-raycluster/files
                  name: raycluster-files
                  readOnly: true
                workingDir: /opt/pulumi-raycluster/agent
              enableServiceLinks: false
              initContainers:
              - command:
                - python3
                - -IS
                - /opt/pulumi-raycluster/packed/unpack.py
                - /opt/pulumi-raycluster/packed
                - /opt/pulumi-raycluster/texts
                - /opt/pulumi-raycluster/files
                - /opt/pulumi-raycluster/working-dirs
                image: rayproject/ray:2.61.0
                name: raycluster-unpack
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
                terminationMessagePolicy: FallbackToLogsOnError
                volumeMounts:
                - mountPath: /opt/pulumi-raycluster/packed
                  name: raycluster-packed
                  readOnly: true
                - mountPath: /opt/pulumi-raycluster/files
                  name: raycluster-files
                  readOnly: false
                - mountPath: /opt/pulumi-raycluster/working-dirs
                  name: raycluster-working-dirs
                  readOnly: false
              restartPolicy: Never
              serviceAccountName: nightly-runner
              terminationGracePeriodSeconds: 60
              tolerations:
              - effect: NoExecute
                key: node.kubernetes.io/unreachable
                operator: Exists
                tolerationSeconds: 10
              volumes:
              - name: raycluster-packed
                projected:
                  sources:
                  - configMap:
                      name: nightly-code-7badf9e205-0
                  - configMap:
                      name: nightly-code-7badf9e205-1
                      optional: true
                  - configMap:
                      name: nightly-code-7badf9e205-2
                      optional: true
                  - configMap:
                      name: nightly-code-7badf9e205-3
                      optional: true
                  - configMap:
                      name: nightly-code-7badf9e205-4
                      optional: true
                  - configMap:
                      name: nightly-code-7badf9e205-5
                      optional: true
                  - configMap:
                      name: nightly-code-7badf9e205-6
                      optional: true
                  - configMap:
                      name: nightly-code-7badf9e205-7
                      optional: true
                  - configMap:
                      name: nightly-code-7badf9e205-8
                      optional: true
              - emptyDir: {}
                name: raycluster-files
              - emptyDir: {}
                name: raycluster-working-dirs
              - configMap:
                  name: nightly-agent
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
      schedule: 0 3 * * *
      startingDeadlineSeconds: 60
      successfulJobsHistoryLimit: 5
      suspend: false
      timeZone: Europe/Paris
  runner-account:
    apiVersion: v1
    kind: ServiceAccount
    metadata:
      labels:
        app.kubernetes.io/created-by: pulumi-raycluster
        app.kubernetes.io/name: ray
        pulumi-raycluster/job: nightly
        pulumi-raycluster/owner: rendered
        ray.io/cluster: nightly
      name: nightly-runner
      namespace: released
  runner-role:
    apiVersion: rbac.authorization.k8s.io/v1
    kind: Role
    metadata:
      labels:
        app.kubernetes.io/created-by: pulumi-raycluster
        app.kubernetes.io/name: ray
        pulumi-raycluster/job: nightly
        pulumi-raycluster/owner: rendered
        ray.io/cluster: nightly
      name: nightly-runner
      namespace: released
    rules:
    - apiGroups:
      - ''
      resourceNames:
      - nightly-runs
      resources:
      - configmaps
      verbs:
      - get
      - patch
    - apiGroups:
      - ''
      resourceNames:
      - nightly-job-config
      resources:
      - secrets
      verbs:
      - get
    - apiGroups:
      - apps
      resourceNames:
      - nightly-head
      - nightly-gpu-worker
      resources:
      - statefulsets/scale
      verbs:
      - patch
    - apiGroups:
      - ''
      resourceNames:
      - nightly-run-logs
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
    - apiGroups:
      - kueue.x-k8s.io
      resources:
      - workloads
      verbs:
      - get
  runner-role-binding:
    apiVersion: rbac.authorization.k8s.io/v1
    kind: RoleBinding
    metadata:
      labels:
        app.kubernetes.io/created-by: pulumi-raycluster
        app.kubernetes.io/name: ray
        pulumi-raycluster/job: nightly
        pulumi-raycluster/owner: rendered
        ray.io/cluster: nightly
      name: nightly-runner
      namespace: released
    roleRef:
      apiGroup: rbac.authorization.k8s.io
      kind: Role
      name: nightly-runner
    subjects:
    - kind: ServiceAccount
      name: nightly-runner
      namespace: released
  runs:
    apiVersion: v1
    kind: ConfigMap
    metadata:
      labels:
        app.kubernetes.io/created-by: pulumi-raycluster
        app.kubernetes.io/name: ray
        pulumi-raycluster/job: nightly
        pulumi-raycluster/owner: rendered
        ray.io/cluster: nightly
      name: nightly-runs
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
        pulumi-raycluster/job: nightly
        pulumi-raycluster/owner: rendered
        ray.io/cluster: nightly
      name: nightly-raycluster-secrets
      namespace: released
  status:
    apiVersion: v1
    kind: ConfigMap
    metadata:
      labels:
        app.kubernetes.io/created-by: pulumi-raycluster
        app.kubernetes.io/name: ray
        pulumi-raycluster/job: nightly
        pulumi-raycluster/owner: rendered
        ray.io/cluster: nightly
      name: nightly-status
      namespace: released
