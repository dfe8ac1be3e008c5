digests: []
objects:
  secrets:
    apiVersion: v1
    kind: Secret
    metadata:
      name: least-cluster-raycluster-secrets
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        ray.io/cluster: least-cluster
        pulumi-raycluster/owner: rendered
    data:
      generated-token: dmFsdWUgb2YgZ2VuZXJhdGVkLXRva2Vu
    immutable: false
  head-svc:
    apiVersion: v1
    kind: Service
    metadata:
      name: least-cluster-head-svc
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        ray.io/cluster: least-cluster
        pulumi-raycluster/owner: rendered
        ray.io/node-type: head
    spec:
      type: ClusterIP
      selector:
        ray.io/cluster: least-cluster
        ray.io/node-type: head
        pulumi-raycluster/head-revision: 34cc04bedcb4a4bf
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
  head:
    apiVersion: apps/v1
    kind: StatefulSet
    metadata:
      name: least-cluster-head
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        ray.io/cluster: least-cluster
        pulumi-raycluster/owner: rendered
      annotations:
        pulumi-raycluster/rendered-image: 107459f5
    spec:
      replicas: 1
      serviceName: least-cluster-head-svc
      podManagementPolicy: Parallel
      selector:
        matchLabels:
          ray.io/cluster: least-cluster
          ray.io/group: headgroup
          ray.io/node-type: head
      template:
        metadata:
          labels:
            ray.io/is-ray-node: 'yes'
            ray.io/identifier: least-cluster-head
            app.kubernetes.io/name: ray
            app.kubernetes.io/created-by: pulumi-raycluster
            ray.io/cluster: least-cluster
            ray.io/group: headgroup
            ray.io/node-type: head
            pulumi-raycluster/head-revision: 34cc04bedcb4a4bf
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
            - name: RAY_AUTH_TOKEN
              valueFrom:
                secretKeyRef:
                  name: least-cluster-raycluster-secrets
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
  cpu-worker:
    apiVersion: apps/v1
    kind: Deployment
    metadata:
      name: least-cluster-cpu-worker
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        ray.io/cluster: least-cluster
        pulumi-raycluster/owner: rendered
      annotations:
        pulumi-raycluster/rendered-image: 107459f5
    spec:
      replicas: 1
      strategy:
        type: Recreate
      selector:
        matchLabels:
          ray.io/cluster: least-cluster
          ray.io/group: cpu
          ray.io/node-type: worker
      template:
        metadata:
          labels:
            ray.io/is-ray-node: 'yes'
            ray.io/identifier: least-cluster-worker
            app.kubernetes.io/name: ray
            app.kubernetes.io/created-by: pulumi-raycluster
            ray.io/cluster: least-cluster
            ray.io/group: cpu
            ray.io/node-type: worker
            pulumi-raycluster/head-revision: 34cc04bedcb4a4bf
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
              value: least-cluster-head-svc.released.svc.cluster.local
            - name: RAY_IP
              value: least-cluster-head-svc
            - name: RAY_PORT
              value: '6379'
            - name: RAY_ADDRESS
              value: least-cluster-head-svc.released.svc.cluster.local:6379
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
                  name: least-cluster-raycluster-secrets
                  key: generated-token
            - name: KUBERAY_GEN_RAY_START_CMD
              value: ray start --address=least-cluster-head-svc.released.svc.cluster.local:6379 --block --dashboard-agent-listen-port=52365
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
              \   tries += 1\n        time.sleep(0.25)\n' least-cluster-head-svc.released.svc.cluster.local 6379\nexec ray\
              \ start --address=least-cluster-head-svc.released.svc.cluster.local:6379 --block --dashboard-agent-listen-port=52365\
              \ --metrics-export-port=8080"
          volumes:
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
      name: least-cluster-auth
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        ray.io/cluster: least-cluster
        pulumi-raycluster/owner: rendered
    data:
      auth_token: dmFsdWUgb2YgZ2VuZXJhdGVkLXRva2Vu
