digests: []
objects:
  auth:
    apiVersion: v1
    kind: Secret
    metadata:
      name: nightly-auth
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        pulumi-raycluster/job: nightly
        pulumi-raycluster/owner: rendered
    data:
      auth_token: dmFsdWUgb2YgZ2VuZXJhdGVkLXRva2Vu
  account:
    apiVersion: v1
    kind: ServiceAccount
    metadata:
      name: nightly
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        pulumi-raycluster/job: nightly
        pulumi-raycluster/owner: rendered
  secrets:
    apiVersion: v1
    kind: Secret
    metadata:
      name: nightly-raycluster-secrets
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        pulumi-raycluster/job: nightly
        ray.io/cluster: nightly
        pulumi-raycluster/owner: rendered
    data:
      generated-token: dmFsdWUgb2YgZ2VuZXJhdGVkLXRva2Vu
    immutable: false
  files-secret:
    apiVersion: v1
    kind: Secret
    metadata:
      name: nightly-raycluster-files
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        pulumi-raycluster/job: nightly
        ray.io/cluster: nightly
        pulumi-raycluster/owner: rendered
    data: {}
    immutable: false
  head-svc:
    apiVersion: v1
    kind: Service
    metadata:
      name: nightly-head-svc
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        pulumi-raycluster/job: nightly
        ray.io/cluster: nightly
        pulumi-raycluster/owner: rendered
        ray.io/node-type: head
    spec:
      type: ClusterIP
      selector:
        ray.io/cluster: nightly
        ray.io/node-type: head
        pulumi-raycluster/head-revision: 7db616c494b9a935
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
      name: nightly-agent-v3
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        pulumi-raycluster/job: nightly
        ray.io/cluster: nightly
        pulumi-raycluster/owner: rendered
    immutable: true
  status:
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: nightly-status
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        pulumi-raycluster/job: nightly
        ray.io/cluster: nightly
        pulumi-raycluster/owner: rendered
  guard-role:
    apiVersion: rbac.authorization.k8s.io/v1
    kind: Role
    metadata:
      name: nightly-guard
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        pulumi-raycluster/job: nightly
        ray.io/cluster: nightly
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
      - nightly-runs
    - apiGroups:
      - ''
      resources:
      - secrets
      verbs:
      - get
      resourceNames:
      - nightly-job-config
    - apiGroups:
      - apps
      resources:
      - statefulsets/scale
      verbs:
      - patch
      resourceNames:
      - nightly-head
      - nightly-gpu-worker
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
      name: nightly-guard
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        pulumi-raycluster/job: nightly
        ray.io/cluster: nightly
        pulumi-raycluster/owner: rendered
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
      name: nightly-head
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        pulumi-raycluster/job: nightly
        ray.io/cluster: nightly
        pulumi-raycluster/owner: rendered
      annotations:
        pulumi-raycluster/scaled-by-runs: 'true'
    spec:
      replicas: 0
      serviceName: nightly-head-svc
      podManagementPolicy: Parallel
      selector:
        matchLabels:
          ray.io/cluster: nightly
          ray.io/group: headgroup
          ray.io/node-type: head
      template:
        metadata:
          labels:
            ray.io/is-ray-node: 'yes'
            ray.io/identifier: nightly-head
            app.kubernetes.io/name: ray
            app.kubernetes.io/created-by: pulumi-raycluster
            pulumi-raycluster/job: nightly
            ray.io/cluster: nightly
            ray.io/group: headgroup
            ray.io/node-type: head
            kueue.x-k8s.io/queue-name: team
            kueue.x-k8s.io/pod-group-name: nightly-e72e4ec5
            kueue.x-k8s.io/managed: 'true'
            pulumi-raycluster/head-revision: 7db616c494b9a935
          annotations:
            pulumi-raycluster/inputs: ed0dd9e21c2b7566
            cluster-autoscaler.kubernetes.io/safe-to-evict: 'false'
            karpenter.sh/do-not-disrupt: 'true'
            kueue.x-k8s.io/pod-group-total-count: '3'
            kueue.x-k8s.io/pod-group-serving: 'true'
            kueue.x-k8s.io/pod-suspending-parent: pulumi-raycluster
            kueue.x-k8s.io/role-hash: headgroup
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
                  name: nightly-raycluster-secrets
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
            - name: raycluster-files
              mountPath: /opt/pulumi-raycluster/files
              readOnly: true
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

              export PYTHONPATH="/opt/pulumi-raycluster/files${PYTHONPATH:+:$PYTHONPATH}"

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
              value: '{"namespace": "released", "name": "nightly", "record": "nightly-runs", "config": "nightly-job-config",
                "logs": "nightly-run-logs"}'
            - name: RAY_AUTH_TOKEN
              valueFrom:
                secretKeyRef:
                  name: nightly-raycluster-secrets
                  key: generated-token
            volumeMounts:
            - name: raycluster-agent
              mountPath: /opt/pulumi-raycluster/agent/raycluster_agent
              readOnly: true
            - name: raycluster-token
              mountPath: /var/run/secrets/pulumi-raycluster
              readOnly: true
          volumes:
          - name: raycluster-packed
            projected:
              sources:
              - secret:
                  name: nightly-code-7badf9e205-0
              - secret:
                  name: nightly-code-7badf9e205-1
                  optional: true
              - secret:
                  name: nightly-code-7badf9e205-2
                  optional: true
              - secret:
                  name: nightly-code-7badf9e205-3
                  optional: true
              - secret:
                  name: nightly-code-7badf9e205-4
                  optional: true
              - secret:
                  name: nightly-code-7badf9e205-5
                  optional: true
              - secret:
                  name: nightly-code-7badf9e205-6
                  optional: true
              - secret:
                  name: nightly-code-7badf9e205-7
                  optional: true
              - secret:
                  name: nightly-code-7badf9e205-8
                  optional: true
          - name: raycluster-files
            emptyDir: {}
          - name: raycluster-working-dirs
            emptyDir: {}
          - name: raycluster-agent
            configMap:
              name: nightly-agent-v3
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
          serviceAccountName: nightly
          initContainers:
          - env:
            - name: FQ_RAY_IP
              value: nightly-head-svc.released.svc.cluster.local
            - name: RAY_IP
              value: nightly-head-svc
            name: raycluster-unpack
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
            - -IS
            - /opt/pulumi-raycluster/packed/unpack.py
            - /opt/pulumi-raycluster/packed
            - /opt/pulumi-raycluster/texts
            - /opt/pulumi-raycluster/files
            - /opt/pulumi-raycluster/working-dirs
            volumeMounts:
            - name: raycluster-packed
              mountPath: /opt/pulumi-raycluster/packed
              readOnly: true
            - name: raycluster-files
              mountPath: /opt/pulumi-raycluster/files
              readOnly: false
            - name: raycluster-working-dirs
              mountPath: /opt/pulumi-raycluster/working-dirs
              readOnly: false
            terminationMessagePolicy: FallbackToLogsOnError
          tolerations:
          - key: node.kubernetes.io/unreachable
            operator: Exists
            effect: NoExecute
          schedulingGates:
          - name: kueue.x-k8s.io/admission
  gpu-worker:
    apiVersion: apps/v1
    kind: StatefulSet
    metadata:
      name: nightly-gpu-worker
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        pulumi-raycluster/job: nightly
        ray.io/cluster: nightly
        pulumi-raycluster/owner: rendered
      annotations:
        pulumi-raycluster/scaled-by-runs: 'true'
    spec:
      replicas: 0
      serviceName: nightly-headless
      podManagementPolicy: Parallel
      selector:
        matchLabels:
          ray.io/cluster: nightly
          ray.io/group: gpu
          ray.io/node-type: worker
      template:
        metadata:
          labels:
            ray.io/is-ray-node: 'yes'
            ray.io/identifier: nightly-worker
            app.kubernetes.io/name: ray
            app.kubernetes.io/created-by: pulumi-raycluster
            pulumi-raycluster/job: nightly
            ray.io/cluster: nightly
            ray.io/group: gpu
            ray.io/node-type: worker
            kueue.x-k8s.io/queue-name: team
            kueue.x-k8s.io/pod-group-name: nightly-e72e4ec5
            kueue.x-k8s.io/managed: 'true'
            pulumi-raycluster/head-revision: 7db616c494b9a935
          annotations:
            pulumi-raycluster/inputs: ed0dd9e21c2b7566
            cluster-autoscaler.kubernetes.io/safe-to-evict: 'false'
            karpenter.sh/do-not-disrupt: 'true'
            kueue.x-k8s.io/pod-group-total-count: '3'
            kueue.x-k8s.io/pod-group-serving: 'true'
            kueue.x-k8s.io/pod-suspending-parent: pulumi-raycluster
            kueue.x-k8s.io/role-hash: gpu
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
                  name: nightly-raycluster-secrets
                  key: generated-token
            - name: KUBERAY_GEN_RAY_START_CMD
              value: ray start --address=nightly-head-svc.released.svc.cluster.local:6379 --block --dashboard-agent-listen-port=52365
                --metrics-export-port=8080 --num-gpus=1
            ports:
            - name: metrics
              containerPort: 8080
            resources:
              limits:
                nvidia.com/gpu: '1'
            volumeMounts:
            - name: raycluster-files
              mountPath: /opt/pulumi-raycluster/files
              readOnly: true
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
              \ || true\nexport PYTHONPATH=\"/opt/pulumi-raycluster/files${PYTHONPATH:+:$PYTHONPATH}\"\npython3 -S -c 'import\
              \ os, select, socket, sys, time\ntries = 0\nwhile \"KUBERNETES_SERVICE_HOST\" in os.environ:\n    try:\n   \
              \     with socket.create_connection((sys.argv[1], int(sys.argv[2])), 2) as link:\n            if not select.select([link],\
              \ [], [], 1)[0] or link.recv(1):\n                break\n        raise OSError(\"the connection was closed\"\
              )\n    except OSError as error:\n        if tries % 120 == 0:\n            print(\"Waiting for the head at %s:%s:\
              \ %s\" % (sys.argv[1], sys.argv[2], error), flush=True)\n        tries += 1\n        time.sleep(0.25)\n' nightly-head-svc.released.svc.cluster.local\
              \ 6379\nexec ray start --address=nightly-head-svc.released.svc.cluster.local:6379 --block --dashboard-agent-listen-port=52365\
              \ --metrics-export-port=8080 --num-gpus=1"
            lifecycle:
              preStop:
                exec:
                  command:
                  - python3
                  - -BISc
                  - import sys; sys.path.append('/opt/pulumi-raycluster/agent'); from raycluster_agent.stop_driver import
                    main; main()
                  - nightly-head-svc.released.svc.cluster.local:8265
                  - worker
          volumes:
          - name: raycluster-packed
            projected:
              sources:
              - secret:
                  name: nightly-code-7badf9e205-0
              - secret:
                  name: nightly-code-7badf9e205-1
                  optional: true
              - secret:
                  name: nightly-code-7badf9e205-2
                  optional: true
              - secret:
                  name: nightly-code-7badf9e205-3
                  optional: true
              - secret:
                  name: nightly-code-7badf9e205-4
                  optional: true
              - secret:
                  name: nightly-code-7badf9e205-5
                  optional: true
              - secret:
                  name: nightly-code-7badf9e205-6
                  optional: true
              - secret:
                  name: nightly-code-7badf9e205-7
                  optional: true
              - secret:
                  name: nightly-code-7badf9e205-8
                  optional: true
          - name: raycluster-files
            emptyDir: {}
          - name: raycluster-working-dirs
            emptyDir: {}
          - name: raycluster-agent
            configMap:
              name: nightly-agent-v3
          - name: shared-mem
            emptyDir:
              medium: Memory
          automountServiceAccountToken: false
          enableServiceLinks: false
          terminationGracePeriodSeconds: 45
          initContainers:
          - env:
            - name: FQ_RAY_IP
              value: nightly-head-svc.released.svc.cluster.local
            - name: RAY_IP
              value: nightly-head-svc
            name: raycluster-unpack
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
            - -IS
            - /opt/pulumi-raycluster/packed/unpack.py
            - /opt/pulumi-raycluster/packed
            - /opt/pulumi-raycluster/texts
            - /opt/pulumi-raycluster/files
            - /opt/pulumi-raycluster/working-dirs
            volumeMounts:
            - name: raycluster-packed
              mountPath: /opt/pulumi-raycluster/packed
              readOnly: true
            - name: raycluster-files
              mountPath: /opt/pulumi-raycluster/files
              readOnly: false
            - name: raycluster-working-dirs
              mountPath: /opt/pulumi-raycluster/working-dirs
              readOnly: false
            terminationMessagePolicy: FallbackToLogsOnError
          schedulingGates:
          - name: kueue.x-k8s.io/admission
  runs:
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: nightly-runs
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        pulumi-raycluster/job: nightly
        ray.io/cluster: nightly
        pulumi-raycluster/owner: rendered
  run-logs:
    apiVersion: v1
    kind: Secret
    metadata:
      name: nightly-run-logs
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        pulumi-raycluster/job: nightly
        ray.io/cluster: nightly
        pulumi-raycluster/owner: rendered
  job-config:
    apiVersion: v1
    kind: Secret
    metadata:
      name: nightly-job-config
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        pulumi-raycluster/job: nightly
        ray.io/cluster: nightly
        pulumi-raycluster/owner: rendered
    data:
      job.json: eyJiYXRjaF9zY2hlZHVsZWQiOiBmYWxzZSwgImRhc2hib2FyZCI6ICJuaWdodGx5LWhlYWQtc3ZjLnJlbGVhc2VkLnN2Yy5jbHVzdGVyLmxvY2FsOjgyNjUiLCAiZmlsZXMiOiAiL29wdC9wdWx1bWktcmF5Y2x1c3Rlci9maWxlcyIsICJnYW5nIjogIm5pZ2h0bHktZTcyZTRlYzUiLCAiZ3VhcmRfc2Vjb25kcyI6IDMwMCwgImhhc19mdWxsX3JpZ2h0cyI6IHRydWUsICJrZWVwX3NlY29uZHMiOiB7ImZhaWxlZCI6IDYwMC4wLCAic3VjY2VlZGVkIjogNjAuMH0sICJtYXhfcmVzdGFydHMiOiAyMCwgInJlcGxhY2VfbG9zdF9oZWFkIjogdHJ1ZSwgInJldHJpZXMiOiAyLCAicmV2aXNpb24iOiAxLCAicnVuX2RlYWRsaW5lX3NlY29uZHMiOiAzNjAwLjAsICJzZWNyZXRzIjogWyJ2YWx1ZSBvZiBhIiwgInZhbHVlIG9mIGIiLCAidmFsdWUgb2YgYyIsICJ2YWx1ZSBvZiBkIiwgInZhbHVlIG9mIGUiLCAidmFsdWUgb2YgZiIsICJ2YWx1ZSBvZiBnIiwgInZhbHVlIG9mIGdlbmVyYXRlZC10b2tlbiJdLCAic3RhcnRfZGVhZGxpbmVfc2Vjb25kcyI6IDYwMC4wLCAic3VibWlzc2lvbiI6IHsiZW50cnlwb2ludCI6ICJweXRob24gdHJhaW4ucHkiLCAiZW50cnlwb2ludF9udW1fY3B1cyI6IDEuMCwgImVudHJ5cG9pbnRfbnVtX2dwdXMiOiAxLjAsICJtZXRhZGF0YSI6IHsib3duZXIiOiAibWwifSwgInJ1bnRpbWVfZW52IjogeyJlbnZfdmFycyI6IHsiVE9LRU4iOiAidmFsdWUgb2YgYSJ9fX0sICJ3b3JrbG9hZHMiOiBbeyJsZWFzdCI6IDEsICJuYW1lIjogIm5pZ2h0bHktaGVhZCIsICJyZXNvdXJjZSI6ICJzdGF0ZWZ1bHNldHMiLCAic2VsZWN0b3IiOiB7InJheS5pby9jbHVzdGVyIjogIm5pZ2h0bHkiLCAicmF5LmlvL2dyb3VwIjogImhlYWRncm91cCIsICJyYXkuaW8vbm9kZS10eXBlIjogImhlYWQifSwgInNpemUiOiAxfSwgeyJsZWFzdCI6IDIsICJuYW1lIjogIm5pZ2h0bHktZ3B1LXdvcmtlciIsICJyZXNvdXJjZSI6ICJzdGF0ZWZ1bHNldHMiLCAic2VsZWN0b3IiOiB7InJheS5pby9jbHVzdGVyIjogIm5pZ2h0bHkiLCAicmF5LmlvL2dyb3VwIjogImdwdSIsICJyYXkuaW8vbm9kZS10eXBlIjogIndvcmtlciJ9LCAic2l6ZSI6IDJ9XX0=
  runner-account:
    apiVersion: v1
    kind: ServiceAccount
    metadata:
      name: nightly-runner
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        pulumi-raycluster/job: nightly
        ray.io/cluster: nightly
        pulumi-raycluster/owner: rendered
  runner-role:
    apiVersion: rbac.authorization.k8s.io/v1
    kind: Role
    metadata:
      name: nightly-runner
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        pulumi-raycluster/job: nightly
        ray.io/cluster: nightly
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
      - nightly-runs
    - apiGroups:
      - ''
      resources:
      - secrets
      verbs:
      - get
      resourceNames:
      - nightly-job-config
    - apiGroups:
      - apps
      resources:
      - statefulsets/scale
      verbs:
      - patch
      resourceNames:
      - nightly-head
      - nightly-gpu-worker
    - apiGroups:
      - ''
      resources:
      - secrets
      verbs:
      - get
      - patch
      resourceNames:
      - nightly-run-logs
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
      - nightly-run-log-0
      - nightly-run-log-1
      - nightly-run-log-2
      - nightly-run-log-3
      - nightly-run-log-4
      - nightly-run-log-5
      - nightly-run-log-6
      - nightly-run-log-7
      - nightly-run-log-8
      - nightly-run-log-9
    - apiGroups:
      - ''
      resources:
      - configmaps
      verbs:
      - get
      - patch
      resourceNames:
      - nightly-run-results
    - apiGroups:
      - batch
      resources:
      - cronjobs
      verbs:
      - patch
      resourceNames:
      - nightly-free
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
      name: nightly-runner
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        pulumi-raycluster/job: nightly
        ray.io/cluster: nightly
        pulumi-raycluster/owner: rendered
    roleRef:
      apiGroup: rbac.authorization.k8s.io
      kind: Role
      name: nightly-runner
    subjects:
    - kind: ServiceAccount
      name: nightly-runner
      namespace: released
  runner:
    apiVersion: batch/v1
    kind: CronJob
    metadata:
      name: nightly
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        pulumi-raycluster/job: nightly
        ray.io/cluster: nightly
        pulumi-raycluster/owner: rendered
      annotations:
        pulumi-raycluster/run-revision: '1'
        pulumi-raycluster/on-request: ready
    spec:
      schedule: 0 3 * * *
      timeZone: Europe/Paris
      suspend: false
      concurrencyPolicy: Forbid
      startingDeadlineSeconds: 60
      successfulJobsHistoryLimit: 5
      failedJobsHistoryLimit: 5
      jobTemplate:
        metadata:
          labels:
            app.kubernetes.io/name: ray
            app.kubernetes.io/created-by: pulumi-raycluster
            pulumi-raycluster/job: nightly
            ray.io/cluster: nightly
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
                pulumi-raycluster/job: nightly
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
                  value: '{"namespace": "released", "name": "nightly", "record": "nightly-runs", "config": "nightly-job-config",
                    "logs": "nightly-run-logs"}'
                - name: POD_NAME
                  valueFrom:
                    fieldRef:
                      fieldPath: metadata.name
                - name: RAY_AUTH_TOKEN
                  valueFrom:
                    secretKeyRef:
                      name: nightly-raycluster-secrets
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
                - name: raycluster-files
                  mountPath: /opt/pulumi-raycluster/files
                  readOnly: true
              volumes:
              - name: raycluster-packed
                projected:
                  sources:
                  - secret:
                      name: nightly-code-7badf9e205-0
                  - secret:
                      name: nightly-code-7badf9e205-1
                      optional: true
                  - secret:
                      name: nightly-code-7badf9e205-2
                      optional: true
                  - secret:
                      name: nightly-code-7badf9e205-3
                      optional: true
                  - secret:
                      name: nightly-code-7badf9e205-4
                      optional: true
                  - secret:
                      name: nightly-code-7badf9e205-5
                      optional: true
                  - secret:
                      name: nightly-code-7badf9e205-6
                      optional: true
                  - secret:
                      name: nightly-code-7badf9e205-7
                      optional: true
                  - secret:
                      name: nightly-code-7badf9e205-8
                      optional: true
              - name: raycluster-files
                emptyDir: {}
              - name: raycluster-working-dirs
                emptyDir: {}
              - name: raycluster-agent
                configMap:
                  name: nightly-agent-v3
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
              serviceAccountName: nightly-runner
              automountServiceAccountToken: false
              enableServiceLinks: false
              restartPolicy: Never
              terminationGracePeriodSeconds: 120
              initContainers:
              - name: raycluster-unpack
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
                - -IS
                - /opt/pulumi-raycluster/packed/unpack.py
                - /opt/pulumi-raycluster/packed
                - /opt/pulumi-raycluster/texts
                - /opt/pulumi-raycluster/files
                - /opt/pulumi-raycluster/working-dirs
                volumeMounts:
                - name: raycluster-packed
                  mountPath: /opt/pulumi-raycluster/packed
                  readOnly: true
                - name: raycluster-files
                  mountPath: /opt/pulumi-raycluster/files
                  readOnly: false
                - name: raycluster-working-dirs
                  mountPath: /opt/pulumi-raycluster/working-dirs
                  readOnly: false
                terminationMessagePolicy: FallbackToLogsOnError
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
      name: nightly-free
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        pulumi-raycluster/job: nightly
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
                pulumi-raycluster/job: nightly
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
                  value: '{"namespace": "released", "name": "nightly", "record": "nightly-runs", "config": "nightly-job-config",
                    "logs": "nightly-run-logs"}'
                - name: POD_NAME
                  valueFrom:
                    fieldRef:
                      fieldPath: metadata.name
                - name: RAY_AUTH_TOKEN
                  valueFrom:
                    secretKeyRef:
                      name: nightly-raycluster-secrets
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
                - name: raycluster-files
                  mountPath: /opt/pulumi-raycluster/files
                  readOnly: true
              volumes:
              - name: raycluster-packed
                projected:
                  sources:
                  - secret:
                      name: nightly-code-7badf9e205-0
                  - secret:
                      name: nightly-code-7badf9e205-1
                      optional: true
                  - secret:
                      name: nightly-code-7badf9e205-2
                      optional: true
                  - secret:
                      name: nightly-code-7badf9e205-3
                      optional: true
                  - secret:
                      name: nightly-code-7badf9e205-4
                      optional: true
                  - secret:
                      name: nightly-code-7badf9e205-5
                      optional: true
                  - secret:
                      name: nightly-code-7badf9e205-6
                      optional: true
                  - secret:
                      name: nightly-code-7badf9e205-7
                      optional: true
                  - secret:
                      name: nightly-code-7badf9e205-8
                      optional: true
              - name: raycluster-files
                emptyDir: {}
              - name: raycluster-working-dirs
                emptyDir: {}
              - name: raycluster-agent
                configMap:
                  name: nightly-agent-v3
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
              serviceAccountName: nightly-runner
              automountServiceAccountToken: false
              enableServiceLinks: false
              restartPolicy: Never
              terminationGracePeriodSeconds: 120
              initContainers:
              - name: raycluster-unpack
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
                - -IS
                - /opt/pulumi-raycluster/packed/unpack.py
                - /opt/pulumi-raycluster/packed
                - /opt/pulumi-raycluster/texts
                - /opt/pulumi-raycluster/files
                - /opt/pulumi-raycluster/working-dirs
                volumeMounts:
                - name: raycluster-packed
                  mountPath: /opt/pulumi-raycluster/packed
                  readOnly: true
                - name: raycluster-files
                  mountPath: /opt/pulumi-raycluster/files
                  readOnly: false
                - name: raycluster-working-dirs
                  mountPath: /opt/pulumi-raycluster/working-dirs
                  readOnly: false
                terminationMessagePolicy: FallbackToLogsOnError
          ttlSecondsAfterFinished: 600
