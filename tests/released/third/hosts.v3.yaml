digests: []
objects:
  account:
    apiVersion: v1
    kind: ServiceAccount
    metadata:
      name: hosts
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        ray.io/cluster: hosts
        pulumi-raycluster/owner: rendered
  monitor:
    apiVersion: azmonitoring.coreos.com/v1
    kind: PodMonitor
    metadata:
      name: hosts
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        ray.io/cluster: hosts
        pulumi-raycluster/owner: rendered
    spec:
      selector:
        matchLabels:
          ray.io/cluster: hosts
          ray.io/is-ray-node: 'yes'
      podTargetLabels:
      - ray.io/cluster
      - ray.io/group
      - ray.io/node-type
      podMetricsEndpoints:
      - port: metrics
      labelLimit: 63
      labelNameLengthLimit: 511
      labelValueLengthLimit: 1023
  grafana:
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: hosts-grafana
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        ray.io/cluster: hosts
        pulumi-raycluster/owner: rendered
        grafana_dashboard: '1'
  secrets:
    apiVersion: v1
    kind: Secret
    metadata:
      name: hosts-raycluster-secrets
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        ray.io/cluster: hosts
        pulumi-raycluster/owner: rendered
    data:
      generated-token: dmFsdWUgb2YgZ2VuZXJhdGVkLXRva2Vu
    immutable: false
  head-svc:
    apiVersion: v1
    kind: Service
    metadata:
      name: hosts-head-svc
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        ray.io/cluster: hosts
        pulumi-raycluster/owner: rendered
        ray.io/node-type: head
    spec:
      type: ClusterIP
      selector:
        ray.io/cluster: hosts
        ray.io/node-type: head
        pulumi-raycluster/head-revision: 5fe1f18498c2531a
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
  headless:
    apiVersion: v1
    kind: Service
    metadata:
      name: hosts-headless
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        ray.io/cluster: hosts
        pulumi-raycluster/owner: rendered
    spec:
      clusterIP: None
      selector:
        ray.io/cluster: hosts
        ray.io/node-type: worker
      publishNotReadyAddresses: true
  agent-v3:
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: hosts-agent-v3
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        ray.io/cluster: hosts
        pulumi-raycluster/owner: rendered
    immutable: true
  status:
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: hosts-status
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        ray.io/cluster: hosts
        pulumi-raycluster/owner: rendered
  scaling:
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: hosts-scaling
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        ray.io/cluster: hosts
        pulumi-raycluster/owner: rendered
    data:
      scaling.json: "{\n \"digest\": \"faf5872046965be0\",\n \"groups\": [\n  {\n   \"deployment\": null,\n   \"hosts\": [\n\
        \    [\n     \"hosts-slice-0-0-worker\",\n     \"hosts-slice-0-1-worker\"\n    ],\n    [\n     \"hosts-slice-1-0-worker\"\
        ,\n     \"hosts-slice-1-1-worker\"\n    ]\n   ],\n   \"spec\": {\n    \"groupName\": \"slice\",\n    \"labels\": {},\n\
        \    \"maxReplicas\": 2,\n    \"minReplicas\": 0,\n    \"numOfHosts\": 2,\n    \"rayStartParams\": {\n     \"num-cpus\"\
        : \"8\",\n     \"num-gpus\": \"8\"\n    },\n    \"template\": {\n     \"spec\": {\n      \"containers\": [\n     \
        \  {\n        \"resources\": {\n         \"limits\": {\n          \"cpu\": \"8\",\n          \"nvidia.com/gpu\": \"\
        8\"\n         },\n         \"requests\": {\n          \"cpu\": \"8\"\n         }\n        }\n       }\n      ],\n\
        \      \"nodeSelector\": {}\n     }\n    }\n   }\n  }\n ],\n \"head\": {\n  \"labels\": {},\n  \"rayStartParams\"\
        : {\n   \"num-cpus\": \"2\"\n  },\n  \"template\": {\n   \"spec\": {\n    \"containers\": [\n     {\n      \"resources\"\
        : {\n       \"limits\": {\n        \"cpu\": \"2\"\n       },\n       \"requests\": {\n        \"cpu\": \"2\"\n   \
        \    }\n      }\n     }\n    ],\n    \"nodeSelector\": {}\n   }\n  }\n },\n \"options\": {\n  \"fallbackSeconds\"\
        : 120,\n  \"idleTimeoutSeconds\": 60,\n  \"upscalingMode\": \"Default\"\n }\n}"
  autoscaler-role:
    apiVersion: rbac.authorization.k8s.io/v1
    kind: Role
    metadata:
      name: hosts-autoscaler
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        ray.io/cluster: hosts
        pulumi-raycluster/owner: rendered
    rules:
    - apiGroups:
      - ''
      resources:
      - configmaps
      verbs:
      - get
      - watch
      - patch
      resourceNames:
      - hosts-status
    - apiGroups:
      - ''
      resources:
      - configmaps
      verbs:
      - get
      - watch
      resourceNames:
      - hosts-scaling
    - apiGroups:
      - ''
      resources:
      - pods
      verbs:
      - list
      - patch
      - delete
    - apiGroups:
      - apps
      resources:
      - statefulsets
      verbs:
      - list
    - apiGroups:
      - apps
      resources:
      - statefulsets/scale
      verbs:
      - patch
      resourceNames:
      - hosts-slice-0-0-worker
      - hosts-slice-0-1-worker
      - hosts-slice-1-0-worker
      - hosts-slice-1-1-worker
    - apiGroups:
      - ''
      resources:
      - events
      verbs:
      - create
  autoscaler-role-binding:
    apiVersion: rbac.authorization.k8s.io/v1
    kind: RoleBinding
    metadata:
      name: hosts-autoscaler
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        ray.io/cluster: hosts
        pulumi-raycluster/owner: rendered
    roleRef:
      apiGroup: rbac.authorization.k8s.io
      kind: Role
      name: hosts-autoscaler
    subjects:
    - kind: ServiceAccount
      name: hosts
      namespace: released
  head:
    apiVersion: apps/v1
    kind: StatefulSet
    metadata:
      name: hosts-head
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        ray.io/cluster: hosts
        pulumi-raycluster/owner: rendered
      annotations:
        pulumi-raycluster/rendered-image: 107459f5
    spec:
      replicas: 1
      serviceName: hosts-head-svc
      podManagementPolicy: Parallel
      selector:
        matchLabels:
          ray.io/cluster: hosts
          ray.io/group: headgroup
          ray.io/node-type: head
      template:
        metadata:
          labels:
            ray.io/is-ray-node: 'yes'
            ray.io/identifier: hosts-head
            app.kubernetes.io/name: ray
            app.kubernetes.io/created-by: pulumi-raycluster
            ray.io/cluster: hosts
            ray.io/group: headgroup
            ray.io/node-type: head
            pulumi-raycluster/head-revision: 5fe1f18498c2531a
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
            - name: RAY_enable_autoscaler_v2
              value: '1'
            - name: VLLM_CACHE_ROOT
              value: /var/cache/pulumi-raycluster/vllm
            - name: RAY_AUTH_TOKEN
              valueFrom:
                secretKeyRef:
                  name: hosts-raycluster-secrets
                  key: generated-token
            - name: KUBERAY_GEN_RAY_START_CMD
              value: ray start --head --block --dashboard-agent-listen-port=52365 --dashboard-host='' --metrics-export-port=8080
                --no-monitor --num-cpus=2
            ports:
            - name: client
              containerPort: 10001
            - name: dashboard
              containerPort: 8265
            - name: gcs-server
              containerPort: 6379
            - name: metrics
              containerPort: 8080
            resources:
              requests:
                cpu: '2'
              limits:
                cpu: '2'
            volumeMounts:
            - name: raycluster-models
              mountPath: /models/chat
              subPath: pulumi-raycluster/hosts-rendered-adbe5d333e82
              readOnly: true
            - name: raycluster-models
              mountPath: /models/file
              subPath: pulumi-raycluster/hosts-rendered-2142f6e6b3e6
              readOnly: true
            - name: raycluster-models
              mountPath: /models/own
              subPath: pulumi-raycluster/hosts-rendered-9b11b67e07e8
              readOnly: true
            - name: raycluster-models
              mountPath: /var/cache/pulumi-raycluster/vllm
              subPath: pulumi-raycluster/hosts-rendered-compiled-97fc5a36035a
            - name: ray-logs
              mountPath: /tmp/ray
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

              exec ray start --head --block --dashboard-agent-listen-port=52365 --dashboard-host='''' --metrics-export-port=8080
              --no-monitor --num-cpus=2'
          - name: autoscaler
            image: rayproject/ray:2.61.0
            resources:
              requests:
                cpu: 125m
                memory: 192Mi
              limits:
                cpu: 500m
                memory: 512Mi
            securityContext:
              allowPrivilegeEscalation: false
              capabilities:
                drop:
                - ALL
            command:
            - python3
            - -Bum
            - raycluster_agent.autoscaler
            workingDir: /opt/pulumi-raycluster/agent
            env:
            - name: RAYCLUSTER_AUTOSCALER_SETTINGS
              value: '{"namespace": "released", "cluster": "hosts", "status": "hosts-status", "scaling": "hosts-scaling"}'
            - name: POD_UID
              valueFrom:
                fieldRef:
                  fieldPath: metadata.uid
            - name: RAY_AUTH_MODE
              value: token
            - name: RAY_AUTH_TOKEN
              valueFrom:
                secretKeyRef:
                  name: hosts-raycluster-secrets
                  key: generated-token
            - name: RAY_AUTOSCALER_RECONCILE_ALLOCATE_STATUS_TIMEOUT_S
              value: '3600'
            volumeMounts:
            - name: raycluster-agent
              mountPath: /opt/pulumi-raycluster/agent/raycluster_agent
              readOnly: true
            - name: raycluster-token
              mountPath: /var/run/secrets/pulumi-raycluster
              readOnly: true
            - name: ray-logs
              mountPath: /tmp/ray
            terminationMessagePolicy: FallbackToLogsOnError
          volumes:
          - name: raycluster-agent
            configMap:
              name: hosts-agent-v3
          - name: raycluster-models
            persistentVolumeClaim:
              claimName: models
          - name: ray-logs
            emptyDir: {}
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
          terminationGracePeriodSeconds: 0
          serviceAccountName: hosts
  slice-0-0-worker:
    apiVersion: apps/v1
    kind: StatefulSet
    metadata:
      name: hosts-slice-0-0-worker
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        ray.io/cluster: hosts
        pulumi-raycluster/owner: rendered
      annotations:
        pulumi-raycluster/autoscaled: '2'
        pulumi-raycluster/rendered-image: 107459f5
    spec:
      replicas: 0
      serviceName: hosts-headless
      podManagementPolicy: Parallel
      selector:
        matchLabels:
          ray.io/cluster: hosts
          ray.io/group: slice
          ray.io/node-type: worker
          ray.io/worker-group-replica-index: '0'
          ray.io/replica-host-index: '0'
      template:
        metadata:
          labels:
            ray.io/is-ray-node: 'yes'
            ray.io/identifier: hosts-worker
            app.kubernetes.io/name: ray
            app.kubernetes.io/created-by: pulumi-raycluster
            ray.io/cluster: hosts
            ray.io/group: slice
            ray.io/node-type: worker
            pulumi-raycluster/head-revision: 5fe1f18498c2531a
            ray.io/worker-group-replica-index: '0'
            ray.io/replica-host-index: '0'
            ray.io/worker-group-replica-name: slice-0
          annotations:
            pulumi-raycluster/inputs: ed0dd9e21c2b7566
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
              value: hosts-head-svc.released.svc.cluster.local
            - name: RAY_IP
              value: hosts-head-svc
            - name: RAY_PORT
              value: '6379'
            - name: RAY_ADDRESS
              value: hosts-head-svc.released.svc.cluster.local:6379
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
            - name: VLLM_CACHE_ROOT
              value: /var/cache/pulumi-raycluster/vllm
            - name: RAY_AUTH_TOKEN
              valueFrom:
                secretKeyRef:
                  name: hosts-raycluster-secrets
                  key: generated-token
            - name: KUBERAY_GEN_RAY_START_CMD
              value: ray start --address=hosts-head-svc.released.svc.cluster.local:6379 --block --dashboard-agent-listen-port=52365
                --metrics-export-port=8080 --num-cpus=8 --num-gpus=8
            ports:
            - name: metrics
              containerPort: 8080
            resources:
              requests:
                cpu: '8'
              limits:
                cpu: '8'
                nvidia.com/gpu: '8'
            volumeMounts:
            - name: raycluster-models
              mountPath: /models/chat
              subPath: pulumi-raycluster/hosts-rendered-adbe5d333e82
              readOnly: true
            - name: raycluster-models
              mountPath: /models/file
              subPath: pulumi-raycluster/hosts-rendered-2142f6e6b3e6
              readOnly: true
            - name: raycluster-models
              mountPath: /models/own
              subPath: pulumi-raycluster/hosts-rendered-9b11b67e07e8
              readOnly: true
            - name: raycluster-models
              mountPath: /var/cache/pulumi-raycluster/vllm
              subPath: pulumi-raycluster/hosts-rendered-compiled-97fc5a36035a
            - name: raycluster-started
              mountPath: /var/run/pulumi-raycluster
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
              \   tries += 1\n        time.sleep(0.25)\n' hosts-head-svc.released.svc.cluster.local 6379\nif [ -e /var/run/pulumi-raycluster/started\
              \ ]; then\n  echo \"Ray has run in this pod before. Waiting for the autoscaler to replace the pod.\"\n  trap\
              \ 'exit 0' TERM; while :; do sleep 1; done\nfi\n: >/var/run/pulumi-raycluster/started\nexec ray start --address=hosts-head-svc.released.svc.cluster.local:6379\
              \ --block --dashboard-agent-listen-port=52365 --metrics-export-port=8080 --num-cpus=8 --num-gpus=8"
          volumes:
          - name: raycluster-models
            persistentVolumeClaim:
              claimName: models
          - name: raycluster-started
            emptyDir: {}
          - name: shared-mem
            emptyDir:
              medium: Memory
          automountServiceAccountToken: false
          enableServiceLinks: false
          terminationGracePeriodSeconds: 30
  slice-0-1-worker:
    apiVersion: apps/v1
    kind: StatefulSet
    metadata:
      name: hosts-slice-0-1-worker
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        ray.io/cluster: hosts
        pulumi-raycluster/owner: rendered
      annotations:
        pulumi-raycluster/autoscaled: '2'
        pulumi-raycluster/rendered-image: 107459f5
    spec:
      replicas: 0
      serviceName: hosts-headless
      podManagementPolicy: Parallel
      selector:
        matchLabels:
          ray.io/cluster: hosts
          ray.io/group: slice
          ray.io/node-type: worker
          ray.io/worker-group-replica-index: '0'
          ray.io/replica-host-index: '1'
      template:
        metadata:
          labels:
            ray.io/is-ray-node: 'yes'
            ray.io/identifier: hosts-worker
            app.kubernetes.io/name: ray
            app.kubernetes.io/created-by: pulumi-raycluster
            ray.io/cluster: hosts
            ray.io/group: slice
            ray.io/node-type: worker
            pulumi-raycluster/head-revision: 5fe1f18498c2531a
            ray.io/worker-group-replica-index: '0'
            ray.io/replica-host-index: '1'
            ray.io/worker-group-replica-name: slice-0
          annotations:
            pulumi-raycluster/inputs: ed0dd9e21c2b7566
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
              value: hosts-head-svc.released.svc.cluster.local
            - name: RAY_IP
              value: hosts-head-svc
            - name: RAY_PORT
              value: '6379'
            - name: RAY_ADDRESS
              value: hosts-head-svc.released.svc.cluster.local:6379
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
            - name: VLLM_CACHE_ROOT
              value: /var/cache/pulumi-raycluster/vllm
            - name: RAY_AUTH_TOKEN
              valueFrom:
                secretKeyRef:
                  name: hosts-raycluster-secrets
                  key: generated-token
            - name: KUBERAY_GEN_RAY_START_CMD
              value: ray start --address=hosts-head-svc.released.svc.cluster.local:6379 --block --dashboard-agent-listen-port=52365
                --metrics-export-port=8080 --num-cpus=8 --num-gpus=8
            ports:
            - name: metrics
              containerPort: 8080
            resources:
              requests:
                cpu: '8'
              limits:
                cpu: '8'
                nvidia.com/gpu: '8'
            volumeMounts:
            - name: raycluster-models
              mountPath: /models/chat
              subPath: pulumi-raycluster/hosts-rendered-adbe5d333e82
              readOnly: true
            - name: raycluster-models
              mountPath: /models/file
              subPath: pulumi-raycluster/hosts-rendered-2142f6e6b3e6
              readOnly: true
            - name: raycluster-models
              mountPath: /models/own
              subPath: pulumi-raycluster/hosts-rendered-9b11b67e07e8
              readOnly: true
            - name: raycluster-models
              mountPath: /var/cache/pulumi-raycluster/vllm
              subPath: pulumi-raycluster/hosts-rendered-compiled-97fc5a36035a
            - name: raycluster-started
              mountPath: /var/run/pulumi-raycluster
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
              \   tries += 1\n        time.sleep(0.25)\n' hosts-head-svc.released.svc.cluster.local 6379\nif [ -e /var/run/pulumi-raycluster/started\
              \ ]; then\n  echo \"Ray has run in this pod before. Waiting for the autoscaler to replace the pod.\"\n  trap\
              \ 'exit 0' TERM; while :; do sleep 1; done\nfi\n: >/var/run/pulumi-raycluster/started\nexec ray start --address=hosts-head-svc.released.svc.cluster.local:6379\
              \ --block --dashboard-agent-listen-port=52365 --metrics-export-port=8080 --num-cpus=8 --num-gpus=8"
          volumes:
          - name: raycluster-models
            persistentVolumeClaim:
              claimName: models
          - name: raycluster-started
            emptyDir: {}
          - name: shared-mem
            emptyDir:
              medium: Memory
          automountServiceAccountToken: false
          enableServiceLinks: false
          terminationGracePeriodSeconds: 30
  slice-1-0-worker:
    apiVersion: apps/v1
    kind: StatefulSet
    metadata:
      name: hosts-slice-1-0-worker
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        ray.io/cluster: hosts
        pulumi-raycluster/owner: rendered
      annotations:
        pulumi-raycluster/autoscaled: '2'
        pulumi-raycluster/rendered-image: 107459f5
    spec:
      replicas: 0
      serviceName: hosts-headless
      podManagementPolicy: Parallel
      selector:
        matchLabels:
          ray.io/cluster: hosts
          ray.io/group: slice
          ray.io/node-type: worker
          ray.io/worker-group-replica-index: '1'
          ray.io/replica-host-index: '0'
      template:
        metadata:
          labels:
            ray.io/is-ray-node: 'yes'
            ray.io/identifier: hosts-worker
            app.kubernetes.io/name: ray
            app.kubernetes.io/created-by: pulumi-raycluster
            ray.io/cluster: hosts
            ray.io/group: slice
            ray.io/node-type: worker
            pulumi-raycluster/head-revision: 5fe1f18498c2531a
            ray.io/worker-group-replica-index: '1'
            ray.io/replica-host-index: '0'
            ray.io/worker-group-replica-name: slice-1
          annotations:
            pulumi-raycluster/inputs: ed0dd9e21c2b7566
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
              value: hosts-head-svc.released.svc.cluster.local
            - name: RAY_IP
              value: hosts-head-svc
            - name: RAY_PORT
              value: '6379'
            - name: RAY_ADDRESS
              value: hosts-head-svc.released.svc.cluster.local:6379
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
            - name: VLLM_CACHE_ROOT
              value: /var/cache/pulumi-raycluster/vllm
            - name: RAY_AUTH_TOKEN
              valueFrom:
                secretKeyRef:
                  name: hosts-raycluster-secrets
                  key: generated-token
            - name: KUBERAY_GEN_RAY_START_CMD
              value: ray start --address=hosts-head-svc.released.svc.cluster.local:6379 --block --dashboard-agent-listen-port=52365
                --metrics-export-port=8080 --num-cpus=8 --num-gpus=8
            ports:
            - name: metrics
              containerPort: 8080
            resources:
              requests:
                cpu: '8'
              limits:
                cpu: '8'
                nvidia.com/gpu: '8'
            volumeMounts:
            - name: raycluster-models
              mountPath: /models/chat
              subPath: pulumi-raycluster/hosts-rendered-adbe5d333e82
              readOnly: true
            - name: raycluster-models
              mountPath: /models/file
              subPath: pulumi-raycluster/hosts-rendered-2142f6e6b3e6
              readOnly: true
            - name: raycluster-models
              mountPath: /models/own
              subPath: pulumi-raycluster/hosts-rendered-9b11b67e07e8
              readOnly: true
            - name: raycluster-models
              mountPath: /var/cache/pulumi-raycluster/vllm
              subPath: pulumi-raycluster/hosts-rendered-compiled-97fc5a36035a
            - name: raycluster-started
              mountPath: /var/run/pulumi-raycluster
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
              \   tries += 1\n        time.sleep(0.25)\n' hosts-head-svc.released.svc.cluster.local 6379\nif [ -e /var/run/pulumi-raycluster/started\
              \ ]; then\n  echo \"Ray has run in this pod before. Waiting for the autoscaler to replace the pod.\"\n  trap\
              \ 'exit 0' TERM; while :; do sleep 1; done\nfi\n: >/var/run/pulumi-raycluster/started\nexec ray start --address=hosts-head-svc.released.svc.cluster.local:6379\
              \ --block --dashboard-agent-listen-port=52365 --metrics-export-port=8080 --num-cpus=8 --num-gpus=8"
          volumes:
          - name: raycluster-models
            persistentVolumeClaim:
              claimName: models
          - name: raycluster-started
            emptyDir: {}
          - name: shared-mem
            emptyDir:
              medium: Memory
          automountServiceAccountToken: false
          enableServiceLinks: false
          terminationGracePeriodSeconds: 30
  slice-1-1-worker:
    apiVersion: apps/v1
    kind: StatefulSet
    metadata:
      name: hosts-slice-1-1-worker
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        ray.io/cluster: hosts
        pulumi-raycluster/owner: rendered
      annotations:
        pulumi-raycluster/autoscaled: '2'
        pulumi-raycluster/rendered-image: 107459f5
    spec:
      replicas: 0
      serviceName: hosts-headless
      podManagementPolicy: Parallel
      selector:
        matchLabels:
          ray.io/cluster: hosts
          ray.io/group: slice
          ray.io/node-type: worker
          ray.io/worker-group-replica-index: '1'
          ray.io/replica-host-index: '1'
      template:
        metadata:
          labels:
            ray.io/is-ray-node: 'yes'
            ray.io/identifier: hosts-worker
            app.kubernetes.io/name: ray
            app.kubernetes.io/created-by: pulumi-raycluster
            ray.io/cluster: hosts
            ray.io/group: slice
            ray.io/node-type: worker
            pulumi-raycluster/head-revision: 5fe1f18498c2531a
            ray.io/worker-group-replica-index: '1'
            ray.io/replica-host-index: '1'
            ray.io/worker-group-replica-name: slice-1
          annotations:
            pulumi-raycluster/inputs: ed0dd9e21c2b7566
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
              value: hosts-head-svc.released.svc.cluster.local
            - name: RAY_IP
              value: hosts-head-svc
            - name: RAY_PORT
              value: '6379'
            - name: RAY_ADDRESS
              value: hosts-head-svc.released.svc.cluster.local:6379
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
            - name: VLLM_CACHE_ROOT
              value: /var/cache/pulumi-raycluster/vllm
            - name: RAY_AUTH_TOKEN
              valueFrom:
                secretKeyRef:
                  name: hosts-raycluster-secrets
                  key: generated-token
            - name: KUBERAY_GEN_RAY_START_CMD
              value: ray start --address=hosts-head-svc.released.svc.cluster.local:6379 --block --dashboard-agent-listen-port=52365
                --metrics-export-port=8080 --num-cpus=8 --num-gpus=8
            ports:
            - name: metrics
              containerPort: 8080
            resources:
              requests:
                cpu: '8'
              limits:
                cpu: '8'
                nvidia.com/gpu: '8'
            volumeMounts:
            - name: raycluster-models
              mountPath: /models/chat
              subPath: pulumi-raycluster/hosts-rendered-adbe5d333e82
              readOnly: true
            - name: raycluster-models
              mountPath: /models/file
              subPath: pulumi-raycluster/hosts-rendered-2142f6e6b3e6
              readOnly: true
            - name: raycluster-models
              mountPath: /models/own
              subPath: pulumi-raycluster/hosts-rendered-9b11b67e07e8
              readOnly: true
            - name: raycluster-models
              mountPath: /var/cache/pulumi-raycluster/vllm
              subPath: pulumi-raycluster/hosts-rendered-compiled-97fc5a36035a
            - name: raycluster-started
              mountPath: /var/run/pulumi-raycluster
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
              \   tries += 1\n        time.sleep(0.25)\n' hosts-head-svc.released.svc.cluster.local 6379\nif [ -e /var/run/pulumi-raycluster/started\
              \ ]; then\n  echo \"Ray has run in this pod before. Waiting for the autoscaler to replace the pod.\"\n  trap\
              \ 'exit 0' TERM; while :; do sleep 1; done\nfi\n: >/var/run/pulumi-raycluster/started\nexec ray start --address=hosts-head-svc.released.svc.cluster.local:6379\
              \ --block --dashboard-agent-listen-port=52365 --metrics-export-port=8080 --num-cpus=8 --num-gpus=8"
          volumes:
          - name: raycluster-models
            persistentVolumeClaim:
              claimName: models
          - name: raycluster-started
            emptyDir: {}
          - name: shared-mem
            emptyDir:
              medium: Memory
          automountServiceAccountToken: false
          enableServiceLinks: false
          terminationGracePeriodSeconds: 30
  auth:
    apiVersion: v1
    kind: Secret
    metadata:
      name: hosts-auth
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        ray.io/cluster: hosts
        pulumi-raycluster/owner: rendered
    data:
      auth_token: dmFsdWUgb2YgZ2VuZXJhdGVkLXRva2Vu
