digests:
- application chat: ef8570b59cb0faa2
  group cpu: 4f53cda18c2baa0c
  pods: 72638a6115ae248b
  route /: c687c7d00577fbdc
objects:
  account:
    apiVersion: v1
    kind: ServiceAccount
    metadata:
      name: least-service
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        pulumi-raycluster/service: least-service
        pulumi-raycluster/owner: rendered
  secrets:
    apiVersion: v1
    kind: Secret
    metadata:
      name: least-service-1-raycluster-secrets
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        pulumi-raycluster/service: least-service
        ray.io/cluster: least-service-1
        pulumi-raycluster/generation: '1'
        pulumi-raycluster/owner: rendered
    data:
      generated-token: dmFsdWUgb2YgZ2VuZXJhdGVkLXRva2Vu
    immutable: true
  head-svc:
    apiVersion: v1
    kind: Service
    metadata:
      name: least-service-head-svc
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        pulumi-raycluster/service: least-service
        pulumi-raycluster/owner: rendered
        ray.io/node-type: head
    spec:
      type: ClusterIP
      selector:
        ray.io/cluster: least-service-1
        ray.io/node-type: head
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
      name: least-service-1-agent-v3
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        pulumi-raycluster/service: least-service
        ray.io/cluster: least-service-1
        pulumi-raycluster/generation: '1'
        pulumi-raycluster/owner: rendered
    immutable: true
  status:
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: least-service-1-status
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        pulumi-raycluster/service: least-service
        ray.io/cluster: least-service-1
        pulumi-raycluster/generation: '1'
        pulumi-raycluster/owner: rendered
  serve-config:
    apiVersion: v1
    kind: Secret
    metadata:
      name: least-service-1-serve-config
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        pulumi-raycluster/service: least-service
        ray.io/cluster: least-service-1
        pulumi-raycluster/generation: '1'
        pulumi-raycluster/owner: rendered
    data:
      config.json: eyJkaWdlc3QiOiAiM2I1NzNhNWUwN2EwZjNmNiIsICJzZWNyZXRzIjogWyJ2YWx1ZSBvZiBhIiwgInZhbHVlIG9mIGIiLCAidmFsdWUgb2YgYyIsICJ2YWx1ZSBvZiBkIiwgInZhbHVlIG9mIGUiLCAidmFsdWUgb2YgZiIsICJ2YWx1ZSBvZiBnIiwgInZhbHVlIG9mIGdlbmVyYXRlZC10b2tlbiJdLCAic2VydmUiOiB7ImFwcGxpY2F0aW9ucyI6IFt7ImltcG9ydF9wYXRoIjogImNoYXQ6YXBwIiwgIm5hbWUiOiAiY2hhdCJ9XX19
  serve-last-good:
    apiVersion: v1
    kind: Secret
    metadata:
      name: least-service-1-serve-last-good
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        pulumi-raycluster/service: least-service
        ray.io/cluster: least-service-1
        pulumi-raycluster/generation: '1'
        pulumi-raycluster/owner: rendered
  budget:
    apiVersion: policy/v1
    kind: PodDisruptionBudget
    metadata:
      name: least-service-1-workers
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        pulumi-raycluster/service: least-service
        ray.io/cluster: least-service-1
        pulumi-raycluster/generation: '1'
        pulumi-raycluster/owner: rendered
    spec:
      minAvailable: 0
      selector:
        matchLabels:
          ray.io/cluster: least-service-1
          ray.io/node-type: worker
      unhealthyPodEvictionPolicy: AlwaysAllow
  agent-role:
    apiVersion: rbac.authorization.k8s.io/v1
    kind: Role
    metadata:
      name: least-service-1-agent
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        pulumi-raycluster/service: least-service
        ray.io/cluster: least-service-1
        pulumi-raycluster/generation: '1'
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
      - least-service-1-status
    - apiGroups:
      - ''
      resources:
      - secrets
      verbs:
      - get
      - watch
      resourceNames:
      - least-service-1-serve-config
    - apiGroups:
      - ''
      resources:
      - secrets
      verbs:
      - get
      - patch
      resourceNames:
      - least-service-1-serve-last-good
    - apiGroups:
      - ''
      resources:
      - services
      verbs:
      - get
      - watch
      resourceNames:
      - least-service-serve-svc
    - apiGroups:
      - policy
      resources:
      - poddisruptionbudgets
      verbs:
      - patch
      resourceNames:
      - least-service-1-workers
    - apiGroups:
      - ''
      resources:
      - events
      verbs:
      - create
  agent-role-binding:
    apiVersion: rbac.authorization.k8s.io/v1
    kind: RoleBinding
    metadata:
      name: least-service-1-agent
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        pulumi-raycluster/service: least-service
        ray.io/cluster: least-service-1
        pulumi-raycluster/generation: '1'
        pulumi-raycluster/owner: rendered
    roleRef:
      apiGroup: rbac.authorization.k8s.io
      kind: Role
      name: least-service-1-agent
    subjects:
    - kind: ServiceAccount
      name: least-service
      namespace: released
  head:
    apiVersion: apps/v1
    kind: StatefulSet
    metadata:
      name: least-service-1-head
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        pulumi-raycluster/service: least-service
        ray.io/cluster: least-service-1
        pulumi-raycluster/generation: '1'
        pulumi-raycluster/owner: rendered
    spec:
      replicas: 1
      serviceName: least-service-1-head-svc
      podManagementPolicy: Parallel
      selector:
        matchLabels:
          ray.io/cluster: least-service-1
          ray.io/group: headgroup
          ray.io/node-type: head
      template:
        metadata:
          labels:
            ray.io/is-ray-node: 'yes'
            ray.io/identifier: least-service-1-head
            app.kubernetes.io/name: ray
            app.kubernetes.io/created-by: pulumi-raycluster
            pulumi-raycluster/service: least-service
            ray.io/cluster: least-service-1
            pulumi-raycluster/generation: '1'
            ray.io/group: headgroup
            ray.io/node-type: head
            ray.io/serve: 'true'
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
            - name: RAYCLUSTER_AGENT_ADDRESS
              value: 127.0.0.1:52400
            - name: RAY_OVERRIDE_LABELS
              value: '{"pulumi-raycluster/pod": "$(RAY_CLOUD_INSTANCE_ID)"}'
            - name: RAY_timeout_ms_task_wait_for_death_info
              value: '0'
            - name: RAY_gcs_server_request_timeout_seconds
              value: '5'
            - name: RAY_SERVE_KV_TIMEOUT_S
              value: '5'
            - name: RAY_SERVE_PROXY_MIN_DRAINING_PERIOD_S
              value: '10'
            - name: RAY_SERVE_HAPROXY_HARD_STOP_AFTER_S
              value: '3600'
            - name: RAY_preload_python_modules
              value: raycluster_agent.preload
            - name: RAY_AUTH_TOKEN
              valueFrom:
                secretKeyRef:
                  name: least-service-1-raycluster-secrets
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
            - name: serve
              containerPort: 8000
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
                port: 8000
                path: /-/healthz
                scheme: HTTP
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
            - "ulimit -n \"${RAY_START_ULIMIT_OPEN_FILES:-65536}\" 2>/dev/null || ulimit -n \"$$(ulimit -Hn)\" 2>/dev/null\
              \ || true\nexport PYTHONPATH=\"/opt/pulumi-raycluster/agent${PYTHONPATH:+:$PYTHONPATH}\"\nexport RAYCLUSTER_USER_PROXY_CALLBACK=\"\
              ${RAY_SERVE_HTTP_PROXY_CALLBACK_IMPORT_PATH:-}\"\nexport RAY_SERVE_HTTP_PROXY_CALLBACK_IMPORT_PATH=raycluster_agent.middleware.proxy_middlewares\n\
              export RAYCLUSTER_USER_HAPROXY=\"${RAY_SERVE_HAPROXY_BINARY_PATH:-}\"\nexport RAY_SERVE_HAPROXY_BINARY_PATH=/opt/pulumi-raycluster/agent/raycluster_agent/haproxy_wrapper.py\n\
              if [ -n \"${HF_TOKEN:-${HUGGING_FACE_HUB_TOKEN:-${RAYCLUSTER_HEADS_HUB_TOKEN:-}}}\" ]; then\n  HF_TOKEN_PATH=$$(mktemp\
              \ /dev/shm/hub-token.XXXXXX) && printf %s \"${HF_TOKEN:-${HUGGING_FACE_HUB_TOKEN:-${RAYCLUSTER_HEADS_HUB_TOKEN:-}}}\"\
              \ >\"$HF_TOKEN_PATH\" || exit 1\n  export HF_TOKEN_PATH RAYCLUSTER_HUB_TOKEN_FILE=\"$HF_TOKEN_PATH\"\nfi\nexec\
              \ ray start --head --block --dashboard-agent-listen-port=52365 --dashboard-host='' --metrics-export-port=8080"
            lifecycle:
              preStop:
                exec:
                  command:
                  - python3
                  - -IS
                  - /opt/pulumi-raycluster/agent/raycluster_agent/pre_stop.py
                  - '0'
                  - '15'
          - name: agent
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
            - raycluster_agent
            workingDir: /opt/pulumi-raycluster/agent
            env:
            - name: RAYCLUSTER_AGENT_SETTINGS
              value: '{"namespace": "released", "cluster": "least-service-1", "dashboard_port": 8265, "agent_port": 52400,
                "status": "least-service-1-status", "config": "least-service-1-serve-config", "last_good": "least-service-1-serve-last-good",
                "budget": "least-service-1-workers", "serve_service": "least-service-serve-svc", "metrics_port": 52401}'
            - name: POD_UID
              valueFrom:
                fieldRef:
                  fieldPath: metadata.uid
            - name: RAY_AUTH_MODE
              value: token
            - name: RAY_AUTH_TOKEN
              valueFrom:
                secretKeyRef:
                  name: least-service-1-raycluster-secrets
                  key: generated-token
            volumeMounts:
            - name: raycluster-agent
              mountPath: /opt/pulumi-raycluster/agent/raycluster_agent
              readOnly: true
            - name: raycluster-token
              mountPath: /var/run/secrets/pulumi-raycluster
              readOnly: true
            ports:
            - name: agent-metrics
              containerPort: 52401
          volumes:
          - name: raycluster-agent
            configMap:
              name: least-service-1-agent-v3
              defaultMode: 365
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
          serviceAccountName: least-service
          tolerations:
          - key: node.kubernetes.io/unreachable
            operator: Exists
            effect: NoExecute
            tolerationSeconds: 10
  cpu-worker:
    apiVersion: apps/v1
    kind: Deployment
    metadata:
      name: least-service-1-cpu-worker
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        pulumi-raycluster/service: least-service
        ray.io/cluster: least-service-1
        pulumi-raycluster/generation: '1'
        pulumi-raycluster/owner: rendered
    spec:
      replicas: 1
      strategy:
        type: Recreate
      selector:
        matchLabels:
          ray.io/cluster: least-service-1
          ray.io/group: cpu
          ray.io/node-type: worker
      template:
        metadata:
          labels:
            ray.io/is-ray-node: 'yes'
            ray.io/identifier: least-service-1-worker
            app.kubernetes.io/name: ray
            app.kubernetes.io/created-by: pulumi-raycluster
            pulumi-raycluster/service: least-service
            ray.io/cluster: least-service-1
            pulumi-raycluster/generation: '1'
            ray.io/group: cpu
            ray.io/node-type: worker
            ray.io/serve: 'true'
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
              value: least-service-1-head-svc.released.svc.cluster.local
            - name: RAY_IP
              value: least-service-1-head-svc
            - name: RAY_PORT
              value: '6379'
            - name: RAY_ADDRESS
              value: least-service-1-head-svc.released.svc.cluster.local:6379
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
            - name: RAYCLUSTER_AGENT_ADDRESS
              value: least-service-1-head-svc.released.svc.cluster.local:52400
            - name: RAY_OVERRIDE_LABELS
              value: '{"pulumi-raycluster/pod": "$(RAY_CLOUD_INSTANCE_ID)"}'
            - name: RAY_timeout_ms_task_wait_for_death_info
              value: '0'
            - name: RAY_gcs_server_request_timeout_seconds
              value: '5'
            - name: RAY_SERVE_KV_TIMEOUT_S
              value: '5'
            - name: RAY_SERVE_PROXY_MIN_DRAINING_PERIOD_S
              value: '10'
            - name: RAY_SERVE_HAPROXY_HARD_STOP_AFTER_S
              value: '3600'
            - name: RAY_preload_python_modules
              value: raycluster_agent.preload
            - name: RAY_grpc_client_keepalive_timeout_ms
              value: '20000'
            - name: RAY_AUTH_TOKEN
              valueFrom:
                secretKeyRef:
                  name: least-service-1-raycluster-secrets
                  key: generated-token
            - name: KUBERAY_GEN_RAY_START_CMD
              value: ray start --address=least-service-1-head-svc.released.svc.cluster.local:6379 --block --dashboard-agent-listen-port=52365
                --metrics-export-port=8080
            ports:
            - name: metrics
              containerPort: 8080
            - name: serve
              containerPort: 8000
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
                port: 8000
                path: /-/healthz
                scheme: HTTP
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
              \ || true\nexport PYTHONPATH=\"/opt/pulumi-raycluster/agent${PYTHONPATH:+:$PYTHONPATH}\"\nexport RAYCLUSTER_USER_PROXY_CALLBACK=\"\
              ${RAY_SERVE_HTTP_PROXY_CALLBACK_IMPORT_PATH:-}\"\nexport RAY_SERVE_HTTP_PROXY_CALLBACK_IMPORT_PATH=raycluster_agent.middleware.proxy_middlewares\n\
              export RAYCLUSTER_USER_HAPROXY=\"${RAY_SERVE_HAPROXY_BINARY_PATH:-}\"\nexport RAY_SERVE_HAPROXY_BINARY_PATH=/opt/pulumi-raycluster/agent/raycluster_agent/haproxy_wrapper.py\n\
              trap 'exit 0' TERM\nif [ -n \"${HF_TOKEN:-${HUGGING_FACE_HUB_TOKEN:-${RAYCLUSTER_HEADS_HUB_TOKEN:-}}}\" ]; then\n\
              \  HF_TOKEN_PATH=$$(mktemp /dev/shm/hub-token.XXXXXX) && printf %s \"${HF_TOKEN:-${HUGGING_FACE_HUB_TOKEN:-${RAYCLUSTER_HEADS_HUB_TOKEN:-}}}\"\
              \ >\"$HF_TOKEN_PATH\" || exit 1\n  export HF_TOKEN_PATH RAYCLUSTER_HUB_TOKEN_FILE=\"$HF_TOKEN_PATH\"\nfi\npython3\
              \ -S -c 'import os, select, socket, sys, time\ntries = 0\nwhile \"KUBERNETES_SERVICE_HOST\" in os.environ:\n\
              \    try:\n        with socket.create_connection((sys.argv[1], int(sys.argv[2])), 2) as link:\n            if\
              \ not select.select([link], [], [], 1)[0] or link.recv(1):\n                break\n        raise OSError(\"\
              the connection was closed\")\n    except OSError as error:\n        if tries % 120 == 0:\n            print(\"\
              Waiting for the head at %s:%s: %s\" % (sys.argv[1], sys.argv[2], error), flush=True)\n        tries += 1\n \
              \       time.sleep(0.25)\n' least-service-1-head-svc.released.svc.cluster.local 6379\nexec ray start --address=least-service-1-head-svc.released.svc.cluster.local:6379\
              \ --block --dashboard-agent-listen-port=52365 --metrics-export-port=8080"
            lifecycle:
              preStop:
                exec:
                  command:
                  - python3
                  - -IS
                  - /opt/pulumi-raycluster/agent/raycluster_agent/pre_stop.py
                  - '5'
                  - '30'
                  - '570'
                  - '30'
          volumes:
          - name: raycluster-agent
            configMap:
              name: least-service-1-agent-v3
              defaultMode: 365
          - name: shared-mem
            emptyDir:
              medium: Memory
          automountServiceAccountToken: false
          enableServiceLinks: false
          terminationGracePeriodSeconds: 600
          serviceAccountName: least-service
          tolerations:
          - key: node.kubernetes.io/unreachable
            operator: Exists
            effect: NoExecute
            tolerationSeconds: 10
  serve-svc:
    apiVersion: v1
    kind: Service
    metadata:
      name: least-service-serve-svc
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        pulumi-raycluster/service: least-service
        pulumi-raycluster/owner: rendered
    spec:
      type: ClusterIP
      selector:
        ray.io/cluster: least-service-1
        ray.io/serve: 'true'
      ports:
      - name: serve
        port: 8000
        targetPort: 8000
  auth:
    apiVersion: v1
    kind: Secret
    metadata:
      name: least-service-auth
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        pulumi-raycluster/service: least-service
        pulumi-raycluster/owner: rendered
    data:
      auth_token: dmFsdWUgb2YgZ2VuZXJhdGVkLXRva2Vu
  preview-svc:
    apiVersion: v1
    kind: Service
    metadata:
      name: least-service-preview-svc
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        pulumi-raycluster/service: least-service
        pulumi-raycluster/owner: rendered
        pulumi-raycluster/preview: 'true'
    spec:
      type: ClusterIP
      selector:
        ray.io/cluster: least-service-1
        ray.io/serve: 'true'
      ports:
      - name: serve
        port: 8000
        targetPort: 8000
