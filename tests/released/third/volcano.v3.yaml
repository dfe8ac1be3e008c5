digests: []
objects:
  secrets:
    apiVersion: v1
    kind: Secret
    metadata:
      name: volcano-raycluster-secrets
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        ray.io/cluster: volcano
        pulumi-raycluster/owner: rendered
    data:
      generated-token: dmFsdWUgb2YgZ2VuZXJhdGVkLXRva2Vu
    immutable: false
  head-svc:
    apiVersion: v1
    kind: Service
    metadata:
      name: volcano-head-svc
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        ray.io/cluster: volcano
        pulumi-raycluster/owner: rendered
        ray.io/node-type: head
    spec:
      type: ClusterIP
      selector:
        ray.io/cluster: volcano
        ray.io/node-type: head
        pulumi-raycluster/head-revision: 197aee13ea083976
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
  pod-group:
    apiVersion: scheduling.volcano.sh/v1beta1
    kind: PodGroup
    metadata:
      name: ray-volcano-pg
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        ray.io/cluster: volcano
        pulumi-raycluster/owner: rendered
    spec:
      minMember: 3
      minResources:
        cpu: '8'
        memory: '17179869184'
        nvidia.com/gpu: '2'
      queue: ml
      priorityClassName: high
      networkTopology:
        mode: hard
        highestTierAllowed: 2
  head:
    apiVersion: apps/v1
    kind: StatefulSet
    metadata:
      name: volcano-head
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        ray.io/cluster: volcano
        pulumi-raycluster/owner: rendered
      annotations:
        pulumi-raycluster/rendered-image: 107459f5
    spec:
      replicas: 1
      serviceName: volcano-head-svc
      podManagementPolicy: Parallel
      selector:
        matchLabels:
          ray.io/cluster: volcano
          ray.io/group: headgroup
          ray.io/node-type: head
      template:
        metadata:
          labels:
            ray.io/is-ray-node: 'yes'
            ray.io/identifier: volcano-head
            app.kubernetes.io/name: ray
            app.kubernetes.io/created-by: pulumi-raycluster
            ray.io/cluster: volcano
            ray.io/group: headgroup
            ray.io/node-type: head
            volcano.sh/queue-name: ml
            pulumi-raycluster/head-revision: 197aee13ea083976
          annotations:
            pulumi-raycluster/inputs: ed0dd9e21c2b7566
            cluster-autoscaler.kubernetes.io/safe-to-evict: 'false'
            karpenter.sh/do-not-disrupt: 'true'
            scheduling.k8s.io/group-name: ray-volcano-pg
            volcano.sh/task-spec: headgroup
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
            - name: RAY_AUTH_TOKEN
              valueFrom:
                secretKeyRef:
                  name: volcano-raycluster-secrets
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
          schedulerName: volcano
  gpu-worker:
    apiVersion: apps/v1
    kind: Deployment
    metadata:
      name: volcano-gpu-worker
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        ray.io/cluster: volcano
        pulumi-raycluster/owner: rendered
      annotations:
        pulumi-raycluster/rendered-image: 107459f5
    spec:
      replicas: 2
      strategy:
        type: Recreate
      selector:
        matchLabels:
          ray.io/cluster: volcano
          ray.io/group: gpu
          ray.io/node-type: worker
      template:
        metadata:
          labels:
            ray.io/is-ray-node: 'yes'
            ray.io/identifier: volcano-worker
            app.kubernetes.io/name: ray
            app.kubernetes.io/created-by: pulumi-raycluster
            ray.io/cluster: volcano
            ray.io/group: gpu
            ray.io/node-type: worker
            volcano.sh/queue-name: ml
            pulumi-raycluster/head-revision: 197aee13ea083976
          annotations:
            pulumi-raycluster/inputs: ed0dd9e21c2b7566
            scheduling.k8s.io/group-name: ray-volcano-pg
            volcano.sh/task-spec: gpu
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
              value: volcano-head-svc.released.svc.cluster.local
            - name: RAY_IP
              value: volcano-head-svc
            - name: RAY_PORT
              value: '6379'
            - name: RAY_ADDRESS
              value: volcano-head-svc.released.svc.cluster.local:6379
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
            - name: RAY_AUTH_TOKEN
              valueFrom:
                secretKeyRef:
                  name: volcano-raycluster-secrets
                  key: generated-token
            - name: KUBERAY_GEN_RAY_START_CMD
              value: ray start --address=volcano-head-svc.released.svc.cluster.local:6379 --block --dashboard-agent-listen-port=52365
                --memory=8589934592 --metrics-export-port=8080 --num-cpus=4 --num-gpus=1
            ports:
            - name: metrics
              containerPort: 8080
            resources:
              requests:
                cpu: '4'
                memory: 8Gi
              limits:
                cpu: '4'
                memory: 8Gi
                nvidia.com/gpu: '1'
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
              \   tries += 1\n        time.sleep(0.25)\n' volcano-head-svc.released.svc.cluster.local 6379\nexec ray start\
              \ --address=volcano-head-svc.released.svc.cluster.local:6379 --block --dashboard-agent-listen-port=52365 --memory=8589934592\
              \ --metrics-export-port=8080 --num-cpus=4 --num-gpus=1"
          volumes:
          - name: shared-mem
            emptyDir:
              medium: Memory
              sizeLimit: 8Gi
          automountServiceAccountToken: false
          enableServiceLinks: false
          terminationGracePeriodSeconds: 30
          schedulerName: volcano
  auth:
    apiVersion: v1
    kind: Secret
    metadata:
      name: volcano-auth
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        ray.io/cluster: volcano
        pulumi-raycluster/owner: rendered
    data:
      auth_token: dmFsdWUgb2YgZ2VuZXJhdGVkLXRva2Vu
