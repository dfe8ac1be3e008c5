digests: []
objects:
  secrets:
    apiVersion: v1
    kind: Secret
    metadata:
      name: slices-raycluster-secrets
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        ray.io/cluster: slices
        pulumi-raycluster/owner: rendered
    data: {}
    immutable: false
  head-svc:
    apiVersion: v1
    kind: Service
    metadata:
      name: slices-head-svc
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        ray.io/cluster: slices
        pulumi-raycluster/owner: rendered
        ray.io/node-type: head
    spec:
      type: ClusterIP
      selector:
        ray.io/cluster: slices
        ray.io/node-type: head
        pulumi-raycluster/head-revision: 3519d14251a53d6e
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
      name: slices-headless
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        ray.io/cluster: slices
        pulumi-raycluster/owner: rendered
    spec:
      clusterIP: None
      selector:
        ray.io/cluster: slices
        ray.io/node-type: worker
      publishNotReadyAddresses: true
  head:
    apiVersion: apps/v1
    kind: StatefulSet
    metadata:
      name: slices-head
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        ray.io/cluster: slices
        pulumi-raycluster/owner: rendered
      annotations:
        pulumi-raycluster/rendered-image: 107459f5
    spec:
      replicas: 1
      serviceName: slices-head-svc
      podManagementPolicy: Parallel
      selector:
        matchLabels:
          ray.io/cluster: slices
          ray.io/group: headgroup
          ray.io/node-type: head
      template:
        metadata:
          labels:
            ray.io/is-ray-node: 'yes'
            ray.io/identifier: slices-head
            app.kubernetes.io/name: ray
            app.kubernetes.io/created-by: pulumi-raycluster
            ray.io/cluster: slices
            ray.io/group: headgroup
            ray.io/node-type: head
            pulumi-raycluster/head-revision: 3519d14251a53d6e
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
              value: disabled
            - name: RAY_GRACEFUL_SHUTDOWN_DRAIN_TIMEOUT_S
              value: '0'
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
          volumes:
          - name: shared-mem
            emptyDir:
              medium: Memory
          automountServiceAccountToken: false
          enableServiceLinks: false
          terminationGracePeriodSeconds: 0
          serviceAccountName: trainer
  own-worker:
    apiVersion: apps/v1
    kind: Deployment
    metadata:
      name: slices-own-worker
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        ray.io/cluster: slices
        pulumi-raycluster/owner: rendered
      annotations:
        pulumi-raycluster/rendered-image: 107459f5
    spec:
      replicas: 1
      strategy:
        type: Recreate
      selector:
        matchLabels:
          ray.io/cluster: slices
          ray.io/group: own
          ray.io/node-type: worker
      template:
        metadata:
          labels:
            ray.io/is-ray-node: 'yes'
            ray.io/identifier: slices-worker
            app.kubernetes.io/name: ray
            app.kubernetes.io/created-by: pulumi-raycluster
            ray.io/cluster: slices
            ray.io/group: own
            ray.io/node-type: worker
            pulumi-raycluster/head-revision: 3519d14251a53d6e
          annotations:
            pulumi-raycluster/inputs: ed0dd9e21c2b7566
        spec:
          containers:
          - name: main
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
              value: slices-head-svc.released.svc.corp.example
            - name: RAY_IP
              value: slices-head-svc
            - name: RAY_PORT
              value: '6379'
            - name: RAY_ADDRESS
              value: slices-head-svc.released.svc.corp.example:6379
            - name: RAY_DASHBOARD_ENABLE_K8S_DISK_USAGE
              value: '1'
            - name: RAY_AUTH_MODE
              value: disabled
            - name: RAY_GRACEFUL_SHUTDOWN_DRAIN_TIMEOUT_S
              value: '28'
            - name: RAY_raylet_liveness_self_check_interval_ms
              value: '1000'
            - name: KUBERAY_GEN_RAY_START_CMD
              value: ray start --address=slices-head-svc.released.svc.corp.example:6379 --block --dashboard-agent-listen-port=52365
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
            - sh
            - -c
            - $KUBERAY_GEN_RAY_START_CMD
          volumes:
          - name: shared-mem
            emptyDir:
              medium: Memory
          automountServiceAccountToken: false
          enableServiceLinks: false
          terminationGracePeriodSeconds: 30
          serviceAccountName: trainer
          initContainers:
          - env:
            - name: FQ_RAY_IP
              value: slices-head-svc.released.svc.corp.example
            - name: RAY_IP
              value: slices-head-svc
            name: wait-gcs-ready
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
            - -S
            - -c
            - "import os, select, socket, sys, time\ntries = 0\nwhile \"KUBERNETES_SERVICE_HOST\" in os.environ:\n    try:\n\
              \        with socket.create_connection((sys.argv[1], int(sys.argv[2])), 2) as link:\n            if not select.select([link],\
              \ [], [], 1)[0] or link.recv(1):\n                break\n        raise OSError(\"the connection was closed\"\
              )\n    except OSError as error:\n        if tries % 120 == 0:\n            print(\"Waiting for the head at %s:%s:\
              \ %s\" % (sys.argv[1], sys.argv[2], error), flush=True)\n        tries += 1\n        time.sleep(0.25)\n"
            - slices-head-svc.released.svc.corp.example
            - '6379'
  probed-worker:
    apiVersion: apps/v1
    kind: Deployment
    metadata:
      name: slices-probed-worker
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        ray.io/cluster: slices
        pulumi-raycluster/owner: rendered
      annotations:
        pulumi-raycluster/rendered-image: 107459f5
    spec:
      replicas: 1
      strategy:
        type: Recreate
      selector:
        matchLabels:
          ray.io/cluster: slices
          ray.io/group: probed
          ray.io/node-type: worker
      template:
        metadata:
          labels:
            ray.io/is-ray-node: 'yes'
            ray.io/identifier: slices-worker
            app.kubernetes.io/name: ray
            app.kubernetes.io/created-by: pulumi-raycluster
            ray.io/cluster: slices
            tier: a
            ray.io/group: probed
            ray.io/node-type: worker
            pulumi-raycluster/head-revision: 3519d14251a53d6e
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
              value: slices-head-svc.released.svc.corp.example
            - name: RAY_IP
              value: slices-head-svc
            - name: RAY_PORT
              value: '6379'
            - name: RAY_ADDRESS
              value: slices-head-svc.released.svc.corp.example:6379
            - name: RAY_DASHBOARD_ENABLE_K8S_DISK_USAGE
              value: '1'
            - name: RAY_AUTH_MODE
              value: disabled
            - name: RAY_GRACEFUL_SHUTDOWN_DRAIN_TIMEOUT_S
              value: '28'
            - name: RAY_raylet_liveness_self_check_interval_ms
              value: '1000'
            - name: KUBERAY_GEN_RAY_START_CMD
              value: ray start --address=slices-head-svc.released.svc.corp.example:6379 --block --dashboard-agent-listen-port=52365
                --labels=tier=a --metrics-export-port=8080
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
              periodSeconds: 5
              timeoutSeconds: 20
              failureThreshold: 6
              terminationGracePeriodSeconds: 5
              exec:
                command:
                - 'true'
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
              \   tries += 1\n        time.sleep(0.25)\n' slices-head-svc.released.svc.corp.example 6379\nexec ray start --address=slices-head-svc.released.svc.corp.example:6379\
              \ --block --dashboard-agent-listen-port=52365 --labels=tier=a --metrics-export-port=8080"
          volumes:
          - name: shared-mem
            emptyDir:
              medium: Memory
          automountServiceAccountToken: false
          enableServiceLinks: false
          terminationGracePeriodSeconds: 30
          serviceAccountName: trainer
  tpu-0-0-worker:
    apiVersion: apps/v1
    kind: StatefulSet
    metadata:
      name: slices-tpu-0-0-worker
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        ray.io/cluster: slices
        pulumi-raycluster/owner: rendered
      annotations:
        pulumi-raycluster/rendered-image: 107459f5
    spec:
      replicas: 1
      serviceName: slices-headless
      podManagementPolicy: Parallel
      selector:
        matchLabels:
          ray.io/cluster: slices
          ray.io/group: tpu
          ray.io/node-type: worker
          ray.io/worker-group-replica-index: '0'
          ray.io/replica-host-index: '0'
      template:
        metadata:
          labels:
            ray.io/is-ray-node: 'yes'
            ray.io/identifier: slices-worker
            app.kubernetes.io/name: ray
            app.kubernetes.io/created-by: pulumi-raycluster
            ray.io/cluster: slices
            ray.io/group: tpu
            ray.io/node-type: worker
            pulumi-raycluster/head-revision: 3519d14251a53d6e
            ray.io/worker-group-replica-index: '0'
            ray.io/replica-host-index: '0'
            ray.io/worker-group-replica-name: tpu-0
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
              value: slices-head-svc.released.svc.corp.example
            - name: RAY_IP
              value: slices-head-svc
            - name: RAY_PORT
              value: '6379'
            - name: RAY_ADDRESS
              value: slices-head-svc.released.svc.corp.example:6379
            - name: RAY_DASHBOARD_ENABLE_K8S_DISK_USAGE
              value: '1'
            - name: RAY_AUTH_MODE
              value: disabled
            - name: RAY_GRACEFUL_SHUTDOWN_DRAIN_TIMEOUT_S
              value: '28'
            - name: RAY_raylet_liveness_self_check_interval_ms
              value: '1000'
            - name: KUBERAY_GEN_RAY_START_CMD
              value: ray start --address=slices-head-svc.released.svc.corp.example:6379 --block --dashboard-agent-listen-port=52365
                --metrics-export-port=8080 --resources='{"TPU":4}'
            - name: TPU_WORKER_ID
              value: '0'
            - name: TPU_NAME
              value: tpu-0
            - name: TPU_WORKER_HOSTNAMES
              value: slices-tpu-0-0-worker-0.slices-headless,slices-tpu-0-1-worker-0.slices-headless
            - name: TPU_DEVICE_PLUGIN_HOST_IP
              valueFrom:
                fieldRef:
                  fieldPath: status.hostIP
            - name: TPU_DEVICE_PLUGIN_ADDR
              value: $(TPU_DEVICE_PLUGIN_HOST_IP):2112
            ports:
            - name: metrics
              containerPort: 8080
            resources:
              limits:
                google.com/tpu: '4'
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
              \   tries += 1\n        time.sleep(0.25)\n' slices-head-svc.released.svc.corp.example 6379\nexec ray start --address=slices-head-svc.released.svc.corp.example:6379\
              \ --block --dashboard-agent-listen-port=52365 --metrics-export-port=8080 --resources='{\"TPU\":4}'"
          volumes:
          - name: shared-mem
            emptyDir:
              medium: Memory
          automountServiceAccountToken: false
          enableServiceLinks: false
          terminationGracePeriodSeconds: 30
          serviceAccountName: trainer
          nodeSelector:
            cloud.google.com/gke-tpu-accelerator: tpu-v5-lite-podslice
            cloud.google.com/gke-tpu-topology: 2x4
          affinity:
            podAffinity:
              requiredDuringSchedulingIgnoredDuringExecution:
              - labelSelector:
                  matchExpressions:
                  - key: ray.io/cluster
                    operator: In
                    values:
                    - slices
                  - key: ray.io/worker-group-replica-name
                    operator: In
                    values:
                    - tpu-0
                topologyKey: cloud.google.com/gke-nodepool
            podAntiAffinity:
              requiredDuringSchedulingIgnoredDuringExecution:
              - labelSelector:
                  matchExpressions:
                  - key: ray.io/worker-group-replica-name
                    operator: Exists
                  - key: ray.io/worker-group-replica-name
                    operator: NotIn
                    values:
                    - tpu-0
                topologyKey: cloud.google.com/gke-nodepool
              - labelSelector:
                  matchExpressions:
                  - key: ray.io/worker-group-replica-name
                    operator: Exists
                  - key: ray.io/cluster
                    operator: NotIn
                    values:
                    - slices
                topologyKey: cloud.google.com/gke-nodepool
  tpu-0-1-worker:
    apiVersion: apps/v1
    kind: StatefulSet
    metadata:
      name: slices-tpu-0-1-worker
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        ray.io/cluster: slices
        pulumi-raycluster/owner: rendered
      annotations:
        pulumi-raycluster/rendered-image: 107459f5
    spec:
      replicas: 1
      serviceName: slices-headless
      podManagementPolicy: Parallel
      selector:
        matchLabels:
          ray.io/cluster: slices
          ray.io/group: tpu
          ray.io/node-type: worker
          ray.io/worker-group-replica-index: '0'
          ray.io/replica-host-index: '1'
      template:
        metadata:
          labels:
            ray.io/is-ray-node: 'yes'
            ray.io/identifier: slices-worker
            app.kubernetes.io/name: ray
            app.kubernetes.io/created-by: pulumi-raycluster
            ray.io/cluster: slices
            ray.io/group: tpu
            ray.io/node-type: worker
            pulumi-raycluster/head-revision: 3519d14251a53d6e
            ray.io/worker-group-replica-index: '0'
            ray.io/replica-host-index: '1'
            ray.io/worker-group-replica-name: tpu-0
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
              value: slices-head-svc.released.svc.corp.example
            - name: RAY_IP
              value: slices-head-svc
            - name: RAY_PORT
              value: '6379'
            - name: RAY_ADDRESS
              value: slices-head-svc.released.svc.corp.example:6379
            - name: RAY_DASHBOARD_ENABLE_K8S_DISK_USAGE
              value: '1'
            - name: RAY_AUTH_MODE
              value: disabled
            - name: RAY_GRACEFUL_SHUTDOWN_DRAIN_TIMEOUT_S
              value: '28'
            - name: RAY_raylet_liveness_self_check_interval_ms
              value: '1000'
            - name: KUBERAY_GEN_RAY_START_CMD
              value: ray start --address=slices-head-svc.released.svc.corp.example:6379 --block --dashboard-agent-listen-port=52365
                --metrics-export-port=8080 --resources='{"TPU":4}'
            - name: TPU_WORKER_ID
              value: '1'
            - name: TPU_NAME
              value: tpu-0
            - name: TPU_WORKER_HOSTNAMES
              value: slices-tpu-0-0-worker-0.slices-headless,slices-tpu-0-1-worker-0.slices-headless
            - name: TPU_DEVICE_PLUGIN_HOST_IP
              valueFrom:
                fieldRef:
                  fieldPath: status.hostIP
            - name: TPU_DEVICE_PLUGIN_ADDR
              value: $(TPU_DEVICE_PLUGIN_HOST_IP):2112
            ports:
            - name: metrics
              containerPort: 8080
            resources:
              limits:
                google.com/tpu: '4'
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
              \   tries += 1\n        time.sleep(0.25)\n' slices-head-svc.released.svc.corp.example 6379\nexec ray start --address=slices-head-svc.released.svc.corp.example:6379\
              \ --block --dashboard-agent-listen-port=52365 --metrics-export-port=8080 --resources='{\"TPU\":4}'"
          volumes:
          - name: shared-mem
            emptyDir:
              medium: Memory
          automountServiceAccountToken: false
          enableServiceLinks: false
          terminationGracePeriodSeconds: 30
          serviceAccountName: trainer
          nodeSelector:
            cloud.google.com/gke-tpu-accelerator: tpu-v5-lite-podslice
            cloud.google.com/gke-tpu-topology: 2x4
          affinity:
            podAffinity:
              requiredDuringSchedulingIgnoredDuringExecution:
              - labelSelector:
                  matchExpressions:
                  - key: ray.io/cluster
                    operator: In
                    values:
                    - slices
                  - key: ray.io/worker-group-replica-name
                    operator: In
                    values:
                    - tpu-0
                topologyKey: cloud.google.com/gke-nodepool
            podAntiAffinity:
              requiredDuringSchedulingIgnoredDuringExecution:
              - labelSelector:
                  matchExpressions:
                  - key: ray.io/worker-group-replica-name
                    operator: Exists
                  - key: ray.io/worker-group-replica-name
                    operator: NotIn
                    values:
                    - tpu-0
                topologyKey: cloud.google.com/gke-nodepool
              - labelSelector:
                  matchExpressions:
                  - key: ray.io/worker-group-replica-name
                    operator: Exists
                  - key: ray.io/cluster
                    operator: NotIn
                    values:
                    - slices
                topologyKey: cloud.google.com/gke-nodepool
  head-ingress:
    apiVersion: networking.k8s.io/v1
    kind: Ingress
    metadata:
      name: slices-head-ingress
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        ray.io/cluster: slices
        pulumi-raycluster/owner: rendered
    spec:
      rules:
      - http:
          paths:
          - path: /
            pathType: Prefix
            backend:
              service:
                name: slices-head-svc
                port:
                  name: dashboard
