digests:
- application chat: ef8570b59cb0faa2
  group gpu: 2ff3844c7469333e
  override chat.Model.num_replicas: 4f53cda18c2baa0c
  override chat.Model.user_config: 4f53cda18c2baa0c
  pods: 33640482855aeda2
  route /: c687c7d00577fbdc
objects:
  account:
    apiVersion: v1
    kind: ServiceAccount
    metadata:
      name: guarded
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        pulumi-raycluster/service: guarded
        pulumi-raycluster/owner: rendered
  monitor:
    apiVersion: monitoring.coreos.com/v1
    kind: PodMonitor
    metadata:
      name: guarded
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        pulumi-raycluster/service: guarded
        pulumi-raycluster/owner: rendered
        release: prometheus
    spec:
      selector:
        matchLabels:
          pulumi-raycluster/service: guarded
          ray.io/is-ray-node: 'yes'
      podTargetLabels:
      - pulumi-raycluster/service
      - ray.io/cluster
      - ray.io/group
      - ray.io/node-type
      podMetricsEndpoints:
      - port: metrics
        interval: 15s
  secrets:
    apiVersion: v1
    kind: Secret
    metadata:
      name: guarded-1-raycluster-secrets
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        pulumi-raycluster/service: guarded
        ray.io/cluster: guarded-1
        pulumi-raycluster/generation: '1'
        pulumi-raycluster/owner: rendered
    data:
      e: dmFsdWUgb2YgZQ==
      f: dmFsdWUgb2YgZg==
      generated-token: dmFsdWUgb2YgZ2VuZXJhdGVkLXRva2Vu
    immutable: true
  files-secret:
    apiVersion: v1
    kind: Secret
    metadata:
      name: guarded-1-raycluster-files
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        pulumi-raycluster/service: guarded
        ray.io/cluster: guarded-1
        pulumi-raycluster/generation: '1'
        pulumi-raycluster/owner: rendered
    data:
      chat.py: YXBwID0gTm9uZQ==
    immutable: true
  head-svc:
    apiVersion: v1
    kind: Service
    metadata:
      name: guarded-head-svc
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        pulumi-raycluster/service: guarded
        pulumi-raycluster/owner: rendered
        ray.io/node-type: head
    spec:
      type: ClusterIP
      selector:
        ray.io/cluster: guarded-1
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
  storage:
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: guarded-1-storage
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        pulumi-raycluster/service: guarded
        ray.io/cluster: guarded-1
        pulumi-raycluster/generation: '1'
        pulumi-raycluster/owner: rendered
    data:
      incarnation: 1146a08b
    immutable: true
  network-policy:
    apiVersion: networking.k8s.io/v1
    kind: NetworkPolicy
    metadata:
      name: guarded-1
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        pulumi-raycluster/service: guarded
        ray.io/cluster: guarded-1
        pulumi-raycluster/generation: '1'
        pulumi-raycluster/owner: rendered
    spec:
      podSelector:
        matchLabels:
          ray.io/cluster: guarded-1
      policyTypes:
      - Ingress
      ingress:
      - from:
        - podSelector:
            matchLabels:
              ray.io/cluster: guarded-1
        - podSelector: {}
      - ports:
        - protocol: TCP
          port: 8000
      - from:
        - podSelector: {}
        ports:
        - protocol: TCP
          port: 52401
        - protocol: TCP
          port: 8080
  agent-v3:
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: guarded-1-agent-v3
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        pulumi-raycluster/service: guarded
        ray.io/cluster: guarded-1
        pulumi-raycluster/generation: '1'
        pulumi-raycluster/owner: rendered
    immutable: true
  status:
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: guarded-1-status
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        pulumi-raycluster/service: guarded
        ray.io/cluster: guarded-1
        pulumi-raycluster/generation: '1'
        pulumi-raycluster/owner: rendered
  serve-config:
    apiVersion: v1
    kind: Secret
    metadata:
      name: guarded-1-serve-config
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        pulumi-raycluster/service: guarded
        ray.io/cluster: guarded-1
        pulumi-raycluster/generation: '1'
        pulumi-raycluster/owner: rendered
    data:
      checks.json: eyJjaGVja3MiOiBbeyJib2R5IjogIntcInByb21wdFwiOiBcImhpXCJ9IiwgImJvZHlfY29udGFpbnMiOiAib2siLCAiaGVhZGVycyI6IHsiQ29udGVudC1UeXBlIjogImFwcGxpY2F0aW9uL2pzb24iLCAiS2V5IjogInZhbHVlIG9mIGcifSwgIm1heF9sYXRlbmN5X3NlY29uZHMiOiA1LjAsICJtZXRob2QiOiAiUE9TVCIsICJwYXRoIjogIi8iLCAic3RhdHVzIjogMjAxfV0sICJkaWdlc3QiOiAiYjc1MzJmOGIyZTJiYmZiZSIsICJ1cmwiOiAiaHR0cDovL2xvY2FsaG9zdDo4MDAwIn0=
      config.json: eyJkaWdlc3QiOiAiYjk3MWYwNmE0N2E0MjRjOSIsICJvd25fc2VjcmV0cyI6IFt7ImtleSI6ICJ0b2tlbiIsICJuYW1lIjogImh1YiJ9XSwgInNlY3JldHMiOiBbInZhbHVlIG9mIGEiLCAidmFsdWUgb2YgYiIsICJ2YWx1ZSBvZiBjIiwgInZhbHVlIG9mIGQiLCAidmFsdWUgb2YgZSIsICJ2YWx1ZSBvZiBmIiwgInZhbHVlIG9mIGciLCAidmFsdWUgb2YgZ2VuZXJhdGVkLXRva2VuIl0sICJzZXJ2ZSI6IHsiYXBwbGljYXRpb25zIjogW3siZGVwbG95bWVudHMiOiBbeyJuYW1lIjogIk1vZGVsIiwgIm51bV9yZXBsaWNhcyI6IDIsICJ1c2VyX2NvbmZpZyI6IHsia2V5IjogInZhbHVlIG9mIGQiLCAidG9wX3AiOiAxLjB9fV0sICJpbXBvcnRfcGF0aCI6ICJjaGF0OmFwcCIsICJuYW1lIjogImNoYXQifV19fQ==
  serve-last-good:
    apiVersion: v1
    kind: Secret
    metadata:
      name: guarded-1-serve-last-good
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        pulumi-raycluster/service: guarded
        ray.io/cluster: guarded-1
        pulumi-raycluster/generation: '1'
        pulumi-raycluster/owner: rendered
  budget:
    apiVersion: policy/v1
    kind: PodDisruptionBudget
    metadata:
      name: guarded-1-workers
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        pulumi-raycluster/service: guarded
        ray.io/cluster: guarded-1
        pulumi-raycluster/generation: '1'
        pulumi-raycluster/owner: rendered
    spec:
      minAvailable: 0
      selector:
        matchLabels:
          ray.io/cluster: guarded-1
          ray.io/node-type: worker
      unhealthyPodEvictionPolicy: AlwaysAllow
  agent-role:
    apiVersion: rbac.authorization.k8s.io/v1
    kind: Role
    metadata:
      name: guarded-1-agent
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        pulumi-raycluster/service: guarded
        ray.io/cluster: guarded-1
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
      - guarded-1-status
    - apiGroups:
      - ''
      resources:
      - secrets
      verbs:
      - get
      - watch
      resourceNames:
      - guarded-1-serve-config
    - apiGroups:
      - ''
      resources:
      - secrets
      verbs:
      - get
      - patch
      resourceNames:
      - guarded-1-serve-last-good
    - apiGroups:
      - ''
      resources:
      - services
      verbs:
      - get
      - watch
      resourceNames:
      - guarded-serve-svc
    - apiGroups:
      - policy
      resources:
      - poddisruptionbudgets
      verbs:
      - patch
      resourceNames:
      - guarded-1-workers
    - apiGroups:
      - ''
      resources:
      - secrets
      verbs:
      - get
      resourceNames:
      - hub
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
      name: guarded-1-agent
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        pulumi-raycluster/service: guarded
        ray.io/cluster: guarded-1
        pulumi-raycluster/generation: '1'
        pulumi-raycluster/owner: rendered
    roleRef:
      apiGroup: rbac.authorization.k8s.io
      kind: Role
      name: guarded-1-agent
    subjects:
    - kind: ServiceAccount
      name: guarded
      namespace: released
  scaling:
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: guarded-1-scaling
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        pulumi-raycluster/service: guarded
        ray.io/cluster: guarded-1
        pulumi-raycluster/generation: '1'
        pulumi-raycluster/owner: rendered
    data:
      scaling.json: "{\n \"digest\": \"c2132f762aee8214\",\n \"groups\": [\n  {\n   \"deployment\": \"guarded-1-gpu-worker\"\
        ,\n   \"spec\": {\n    \"groupName\": \"gpu\",\n    \"labels\": {},\n    \"maxReplicas\": 4,\n    \"minReplicas\"\
        : 1,\n    \"numOfHosts\": 1,\n    \"rayStartParams\": {\n     \"num-cpus\": \"8\",\n     \"num-gpus\": \"1\"\n   \
        \ },\n    \"template\": {\n     \"spec\": {\n      \"containers\": [\n       {\n        \"resources\": {\n       \
        \  \"limits\": {\n          \"cpu\": \"8\",\n          \"nvidia.com/gpu\": \"1\"\n         },\n         \"requests\"\
        : {\n          \"cpu\": \"1\"\n         }\n        }\n       }\n      ],\n      \"nodeSelector\": {}\n     }\n   \
        \ }\n   }\n  }\n ],\n \"head\": {\n  \"labels\": {},\n  \"rayStartParams\": {\n   \"memory\": \"8589934592\",\n  \
        \ \"num-cpus\": \"2\"\n  },\n  \"template\": {\n   \"spec\": {\n    \"containers\": [\n     {\n      \"resources\"\
        : {\n       \"limits\": {\n        \"cpu\": \"2\",\n        \"memory\": \"8Gi\"\n       },\n       \"requests\": {\n\
        \        \"cpu\": \"2\",\n        \"memory\": \"4Gi\"\n       }\n      }\n     }\n    ],\n    \"nodeSelector\": {}\n\
        \   }\n  }\n },\n \"options\": {\n  \"fallbackSeconds\": 300,\n  \"idleTimeoutSeconds\": 30,\n  \"upscalingMode\"\
        : \"Default\"\n }\n}"
  autoscaler-role:
    apiVersion: rbac.authorization.k8s.io/v1
    kind: Role
    metadata:
      name: guarded-1-autoscaler
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        pulumi-raycluster/service: guarded
        ray.io/cluster: guarded-1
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
      - guarded-1-status
    - apiGroups:
      - ''
      resources:
      - configmaps
      verbs:
      - get
      - watch
      resourceNames:
      - guarded-1-scaling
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
      - deployments/scale
      verbs:
      - get
      - patch
      resourceNames:
      - guarded-1-gpu-worker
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
      name: guarded-1-autoscaler
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        pulumi-raycluster/service: guarded
        ray.io/cluster: guarded-1
        pulumi-raycluster/generation: '1'
        pulumi-raycluster/owner: rendered
    roleRef:
      apiGroup: rbac.authorization.k8s.io
      kind: Role
      name: guarded-1-autoscaler
    subjects:
    - kind: ServiceAccount
      name: guarded
      namespace: released
  head:
    apiVersion: apps/v1
    kind: StatefulSet
    metadata:
      name: guarded-1-head
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        pulumi-raycluster/service: guarded
        ray.io/cluster: guarded-1
        pulumi-raycluster/generation: '1'
        pulumi-raycluster/owner: rendered
    spec:
      replicas: 1
      serviceName: guarded-1-head-svc
      podManagementPolicy: Parallel
      selector:
        matchLabels:
          ray.io/cluster: guarded-1
          ray.io/group: headgroup
          ray.io/node-type: head
      template:
        metadata:
          labels:
            ray.io/is-ray-node: 'yes'
            ray.io/identifier: guarded-1-head
            app.kubernetes.io/name: ray
            app.kubernetes.io/created-by: pulumi-raycluster
            pulumi-raycluster/service: guarded
            ray.io/cluster: guarded-1
            pulumi-raycluster/generation: '1'
            ray.io/group: headgroup
            ray.io/node-type: head
            ray.io/serve: 'false'
            applicationId: released-guarded-1
            queue: root.ml
          annotations:
            pulumi-raycluster/inputs: c715e36c8542c514
            cluster-autoscaler.kubernetes.io/safe-to-evict: 'false'
            karpenter.sh/do-not-disrupt: 'true'
            yunikorn.apache.org/task-groups: '[{"minMember":1,"minResource":{"cpu":"2225m","memory":"4630511616"},"name":"headgroup","tolerations":[{"effect":"NoExecute","key":"node.kubernetes.io/unreachable","operator":"Exists","tolerationSeconds":10}]},{"minMember":1,"minResource":{"cpu":"1","memory":"134217728","nvidia.com/gpu":"1"},"name":"gpu","tolerations":[{"effect":"NoExecute","key":"node.kubernetes.io/unreachable","operator":"Exists","tolerationSeconds":10}]}]'
            yunikorn.apache.org/task-group-name: headgroup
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
            - name: RAY_USE_TLS
              value: '1'
            - name: RAY_TLS_CA_CERT
              value: /var/run/pulumi-raycluster-tls/ca.crt
            - name: RAY_TLS_SERVER_CERT
              value: /var/run/pulumi-raycluster-tls/tls.crt
            - name: RAY_TLS_SERVER_KEY
              value: /var/run/pulumi-raycluster-tls/tls.key
            - name: RAY_enable_autoscaler_v2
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
                  name: guarded-1-raycluster-secrets
                  key: generated-token
            - name: RAY_REDIS_ADDRESS
              value: rediss://redis:6379
            - name: REDIS_USERNAME
              value: ray
            - name: REDIS_PASSWORD
              valueFrom:
                secretKeyRef:
                  name: guarded-1-raycluster-secrets
                  key: f
            - name: RAY_REDIS_CA_CERT
              value: /etc/pulumi-raycluster/redis/ca.crt
            - name: RAYCLUSTER_INCARNATION
              valueFrom:
                configMapKeyRef:
                  name: guarded-1-storage
                  key: incarnation
            - name: RAY_external_storage_namespace
              value: chat-guarded-1-51525e-$(RAYCLUSTER_INCARNATION)
            - name: HF_TOKEN
              valueFrom:
                secretKeyRef:
                  name: guarded-1-raycluster-secrets
                  key: e
            - name: OTHER
              valueFrom:
                secretKeyRef:
                  name: hub
                  key: token
            - name: KUBERAY_GEN_RAY_START_CMD
              value: ray start --head --block --dashboard-agent-listen-port=52365 --dashboard-host='' --memory=8589934592
                --metrics-export-port=8080 --no-monitor --num-cpus=2 --object-store-memory=1073741824 --redis-password="$REDIS_PASSWORD"
                --redis-username="$REDIS_USERNAME"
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
            resources:
              requests:
                cpu: '2'
                memory: 4Gi
              limits:
                cpu: '2'
                memory: 8Gi
            volumeMounts:
            - name: raycluster-redis-ca
              mountPath: /etc/pulumi-raycluster/redis
              readOnly: true
            - name: raycluster-files
              mountPath: /opt/pulumi-raycluster/files
              readOnly: true
            - name: raycluster-agent
              mountPath: /opt/pulumi-raycluster/agent/raycluster_agent
              readOnly: true
            - name: ray-logs
              mountPath: /tmp/ray
            - name: raycluster-tls
              mountPath: /var/run/pulumi-raycluster-tls
              readOnly: true
            - name: shared-mem
              mountPath: /dev/shm
            - name: raycluster-lease
              mountPath: /var/run/pulumi-raycluster-lease
              readOnly: true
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
            - python3
            - -IS
            - /opt/pulumi-raycluster/agent/raycluster_agent/fence.py
            - /bin/sh
            - -c
            args:
            - "ulimit -n \"${RAY_START_ULIMIT_OPEN_FILES:-65536}\" 2>/dev/null || ulimit -n \"$$(ulimit -Hn)\" 2>/dev/null\
              \ || true\nexport PYTHONPATH=\"/opt/pulumi-raycluster/files:/opt/pulumi-raycluster/agent${PYTHONPATH:+:$PYTHONPATH}\"\
              \nexport RAYCLUSTER_USER_PROXY_CALLBACK=\"${RAY_SERVE_HTTP_PROXY_CALLBACK_IMPORT_PATH:-}\"\nexport RAY_SERVE_HTTP_PROXY_CALLBACK_IMPORT_PATH=raycluster_agent.middleware.proxy_middlewares\n\
              export RAYCLUSTER_USER_HAPROXY=\"${RAY_SERVE_HAPROXY_BINARY_PATH:-}\"\nexport RAY_SERVE_HAPROXY_BINARY_PATH=/opt/pulumi-raycluster/agent/raycluster_agent/haproxy_wrapper.py\n\
              if [ -n \"${HF_TOKEN:-${HUGGING_FACE_HUB_TOKEN:-${RAYCLUSTER_HEADS_HUB_TOKEN:-}}}\" ]; then\n  HF_TOKEN_PATH=$$(mktemp\
              \ /dev/shm/hub-token.XXXXXX) && printf %s \"${HF_TOKEN:-${HUGGING_FACE_HUB_TOKEN:-${RAYCLUSTER_HEADS_HUB_TOKEN:-}}}\"\
              \ >\"$HF_TOKEN_PATH\" || exit 1\n  export HF_TOKEN_PATH RAYCLUSTER_HUB_TOKEN_FILE=\"$HF_TOKEN_PATH\"\nfi\nexec\
              \ ray start --head --block --dashboard-agent-listen-port=52365 --dashboard-host='' --memory=8589934592 --metrics-export-port=8080\
              \ --no-monitor --num-cpus=2 --object-store-memory=1073741824 --redis-password=\"$REDIS_PASSWORD\" --redis-username=\"\
              $REDIS_USERNAME\""
            securityContext:
              allowPrivilegeEscalation: false
              capabilities:
                drop:
                - ALL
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
              value: '{"namespace": "released", "cluster": "guarded-1", "dashboard_port": 8265, "agent_port": 52400, "status":
                "guarded-1-status", "config": "guarded-1-serve-config", "last_good": "guarded-1-serve-last-good", "budget":
                "guarded-1-workers", "serve_service": "guarded-serve-svc", "lease_seconds": 40.0, "metrics_port": 52401}'
            - name: POD_UID
              valueFrom:
                fieldRef:
                  fieldPath: metadata.uid
            - name: RAY_AUTH_MODE
              value: token
            - name: RAY_AUTH_TOKEN
              valueFrom:
                secretKeyRef:
                  name: guarded-1-raycluster-secrets
                  key: generated-token
            volumeMounts:
            - name: raycluster-agent
              mountPath: /opt/pulumi-raycluster/agent/raycluster_agent
              readOnly: true
            - name: raycluster-token
              mountPath: /var/run/secrets/pulumi-raycluster
              readOnly: true
            - name: raycluster-lease
              mountPath: /var/run/pulumi-raycluster-lease
            ports:
            - name: agent-metrics
              containerPort: 52401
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
              value: '{"namespace": "released", "cluster": "guarded-1", "status": "guarded-1-status", "scaling": "guarded-1-scaling"}'
            - name: POD_UID
              valueFrom:
                fieldRef:
                  fieldPath: metadata.uid
            - name: RAY_AUTH_MODE
              value: token
            - name: RAY_AUTH_TOKEN
              valueFrom:
                secretKeyRef:
                  name: guarded-1-raycluster-secrets
                  key: generated-token
            - name: RAY_USE_TLS
              value: '1'
            - name: RAY_TLS_CA_CERT
              value: /var/run/pulumi-raycluster-tls/ca.crt
            - name: RAY_TLS_SERVER_CERT
              value: /var/run/pulumi-raycluster-tls/tls.crt
            - name: RAY_TLS_SERVER_KEY
              value: /var/run/pulumi-raycluster-tls/tls.key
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
            - name: raycluster-tls
              mountPath: /var/run/pulumi-raycluster-tls
              readOnly: true
            terminationMessagePolicy: FallbackToLogsOnError
          volumes:
          - name: raycluster-redis-ca
            secret:
              secretName: redis-ca
              items:
              - key: ca.crt
                path: ca.crt
          - name: raycluster-files
            projected:
              sources:
              - secret:
                  name: guarded-1-raycluster-files
                  items:
                  - key: chat.py
                    path: chat.py
          - name: raycluster-agent
            configMap:
              name: guarded-1-agent-v3
              defaultMode: 365
          - name: ray-logs
            emptyDir: {}
          - name: raycluster-tls
            emptyDir:
              medium: Memory
          - name: raycluster-ca
            secret:
              secretName: ca
              items:
              - key: tls.crt
                path: tls.crt
              - key: tls.key
                path: tls.key
          - name: shared-mem
            emptyDir:
              medium: Memory
              sizeLimit: 8Gi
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
          - name: raycluster-lease
            emptyDir:
              medium: Memory
              sizeLimit: 1Mi
          automountServiceAccountToken: false
          enableServiceLinks: false
          terminationGracePeriodSeconds: 0
          serviceAccountName: guarded
          initContainers:
          - env:
            - name: FQ_RAY_IP
              value: guarded-1-head-svc.released.svc.cluster.local
            - name: RAY_IP
              value: guarded-1-head-svc
            - name: POD_IP
              valueFrom:
                fieldRef:
                  fieldPath: status.podIP
            name: certificate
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
            - /opt/pulumi-raycluster/agent/raycluster_agent/certificate.py
            - /etc/pulumi-raycluster/ca
            - /var/run/pulumi-raycluster-tls
            - $(POD_IP)
            - 127.0.0.1
            - ::1
            - localhost
            - guarded-1-head-svc
            - guarded-1-head-svc.released.svc.cluster.local
            - guarded-head-svc
            - guarded-head-svc.released.svc.cluster.local
            volumeMounts:
            - name: raycluster-agent
              mountPath: /opt/pulumi-raycluster/agent/raycluster_agent
              readOnly: true
            - name: raycluster-ca
              mountPath: /etc/pulumi-raycluster/ca
              readOnly: true
            - name: raycluster-tls
              mountPath: /var/run/pulumi-raycluster-tls
              readOnly: false
            terminationMessagePolicy: FallbackToLogsOnError
          tolerations:
          - key: node.kubernetes.io/unreachable
            operator: Exists
            effect: NoExecute
            tolerationSeconds: 10
          securityContext:
            runAsNonRoot: true
            seccompProfile:
              type: RuntimeDefault
          schedulerName: yunikorn
  gpu-worker:
    apiVersion: apps/v1
    kind: Deployment
    metadata:
      name: guarded-1-gpu-worker
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        pulumi-raycluster/service: guarded
        ray.io/cluster: guarded-1
        pulumi-raycluster/generation: '1'
        pulumi-raycluster/owner: rendered
      annotations:
        pulumi-raycluster/autoscaled: 'true'
    spec:
      replicas: 1
      strategy:
        type: Recreate
      selector:
        matchLabels:
          ray.io/cluster: guarded-1
          ray.io/group: gpu
          ray.io/node-type: worker
      template:
        metadata:
          labels:
            ray.io/is-ray-node: 'yes'
            ray.io/identifier: guarded-1-worker
            app.kubernetes.io/name: ray
            app.kubernetes.io/created-by: pulumi-raycluster
            pulumi-raycluster/service: guarded
            ray.io/cluster: guarded-1
            pulumi-raycluster/generation: '1'
            ray.io/group: gpu
            ray.io/node-type: worker
            ray.io/serve: 'true'
            applicationId: released-guarded-1
            queue: root.ml
          annotations:
            pulumi-raycluster/inputs: 2dd8e641a8d474a5
            yunikorn.apache.org/task-groups: '[{"minMember":1,"minResource":{"cpu":"2225m","memory":"4630511616"},"name":"headgroup","tolerations":[{"effect":"NoExecute","key":"node.kubernetes.io/unreachable","operator":"Exists","tolerationSeconds":10}]},{"minMember":1,"minResource":{"cpu":"1","memory":"134217728","nvidia.com/gpu":"1"},"name":"gpu","tolerations":[{"effect":"NoExecute","key":"node.kubernetes.io/unreachable","operator":"Exists","tolerationSeconds":10}]}]'
            yunikorn.apache.org/task-group-name: gpu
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
              value: guarded-1-head-svc.released.svc.cluster.local
            - name: RAY_IP
              value: guarded-1-head-svc
            - name: RAY_PORT
              value: '6379'
            - name: RAY_ADDRESS
              value: guarded-1-head-svc.released.svc.cluster.local:6379
            - name: RAY_DASHBOARD_ENABLE_K8S_DISK_USAGE
              value: '1'
            - name: RAY_AUTH_MODE
              value: token
            - name: RAY_GRACEFUL_SHUTDOWN_DRAIN_TIMEOUT_S
              value: '28'
            - name: RAY_AUTH_SKIP_METRICS
              value: '1'
            - name: RAY_USE_TLS
              value: '1'
            - name: RAY_TLS_CA_CERT
              value: /var/run/pulumi-raycluster-tls/ca.crt
            - name: RAY_TLS_SERVER_CERT
              value: /var/run/pulumi-raycluster-tls/tls.crt
            - name: RAY_TLS_SERVER_KEY
              value: /var/run/pulumi-raycluster-tls/tls.key
            - name: RAY_raylet_liveness_self_check_interval_ms
              value: '1000'
            - name: RAY_gcs_rpc_server_reconnect_timeout_s
              value: '600'
            - name: RAYCLUSTER_AGENT_ADDRESS
              value: guarded-1-head-svc.released.svc.cluster.local:52400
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
                  name: guarded-1-raycluster-secrets
                  key: generated-token
            - name: HF_TOKEN
              valueFrom:
                secretKeyRef:
                  name: guarded-1-raycluster-secrets
                  key: e
            - name: OTHER
              valueFrom:
                secretKeyRef:
                  name: hub
                  key: token
            - name: KUBERAY_GEN_RAY_START_CMD
              value: ray start --address=guarded-1-head-svc.released.svc.cluster.local:6379 --block --dashboard-agent-listen-port=52365
                --metrics-export-port=8080 --num-cpus=8 --num-gpus=1
            ports:
            - name: metrics
              containerPort: 8080
            - name: serve
              containerPort: 8000
            resources:
              requests:
                cpu: '1'
              limits:
                cpu: '8'
                nvidia.com/gpu: '1'
            volumeMounts:
            - name: raycluster-files
              mountPath: /opt/pulumi-raycluster/files
              readOnly: true
            - name: raycluster-agent
              mountPath: /opt/pulumi-raycluster/agent/raycluster_agent
              readOnly: true
            - name: raycluster-started
              mountPath: /var/run/pulumi-raycluster
            - name: raycluster-tls
              mountPath: /var/run/pulumi-raycluster-tls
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
              \ || true\nexport PYTHONPATH=\"/opt/pulumi-raycluster/files:/opt/pulumi-raycluster/agent${PYTHONPATH:+:$PYTHONPATH}\"\
              \nexport RAYCLUSTER_USER_PROXY_CALLBACK=\"${RAY_SERVE_HTTP_PROXY_CALLBACK_IMPORT_PATH:-}\"\nexport RAY_SERVE_HTTP_PROXY_CALLBACK_IMPORT_PATH=raycluster_agent.middleware.proxy_middlewares\n\
              export RAYCLUSTER_USER_HAPROXY=\"${RAY_SERVE_HAPROXY_BINARY_PATH:-}\"\nexport RAY_SERVE_HAPROXY_BINARY_PATH=/opt/pulumi-raycluster/agent/raycluster_agent/haproxy_wrapper.py\n\
              trap 'exit 0' TERM\nif [ -n \"${HF_TOKEN:-${HUGGING_FACE_HUB_TOKEN:-${RAYCLUSTER_HEADS_HUB_TOKEN:-}}}\" ]; then\n\
              \  HF_TOKEN_PATH=$$(mktemp /dev/shm/hub-token.XXXXXX) && printf %s \"${HF_TOKEN:-${HUGGING_FACE_HUB_TOKEN:-${RAYCLUSTER_HEADS_HUB_TOKEN:-}}}\"\
              \ >\"$HF_TOKEN_PATH\" || exit 1\n  export HF_TOKEN_PATH RAYCLUSTER_HUB_TOKEN_FILE=\"$HF_TOKEN_PATH\"\nfi\npython3\
              \ -S -c 'import os, select, socket, sys, time\ntries = 0\nwhile \"KUBERNETES_SERVICE_HOST\" in os.environ:\n\
              \    try:\n        with socket.create_connection((sys.argv[1], int(sys.argv[2])), 2) as link:\n            if\
              \ not select.select([link], [], [], 1)[0] or link.recv(1):\n                break\n        raise OSError(\"\
              the connection was closed\")\n    except OSError as error:\n        if tries % 120 == 0:\n            print(\"\
              Waiting for the head at %s:%s: %s\" % (sys.argv[1], sys.argv[2], error), flush=True)\n        tries += 1\n \
              \       time.sleep(0.25)\n' guarded-1-head-svc.released.svc.cluster.local 6379\nif [ -e /var/run/pulumi-raycluster/started\
              \ ]; then\n  echo \"Ray has run in this pod before. Waiting for the autoscaler to replace the pod.\"\n  trap\
              \ 'exit 0' TERM; while :; do sleep 1; done\nfi\n: >/var/run/pulumi-raycluster/started\nexec ray start --address=guarded-1-head-svc.released.svc.cluster.local:6379\
              \ --block --dashboard-agent-listen-port=52365 --metrics-export-port=8080 --num-cpus=8 --num-gpus=1"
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
            securityContext:
              allowPrivilegeEscalation: false
              capabilities:
                drop:
                - ALL
          volumes:
          - name: raycluster-files
            projected:
              sources:
              - secret:
                  name: guarded-1-raycluster-files
                  items:
                  - key: chat.py
                    path: chat.py
          - name: raycluster-agent
            configMap:
              name: guarded-1-agent-v3
              defaultMode: 365
          - name: raycluster-started
            emptyDir: {}
          - name: raycluster-tls
            emptyDir:
              medium: Memory
          - name: raycluster-ca
            secret:
              secretName: ca
              items:
              - key: tls.crt
                path: tls.crt
              - key: tls.key
                path: tls.key
          - name: shared-mem
            emptyDir:
              medium: Memory
          automountServiceAccountToken: false
          enableServiceLinks: false
          terminationGracePeriodSeconds: 600
          serviceAccountName: guarded
          initContainers:
          - env:
            - name: FQ_RAY_IP
              value: guarded-1-head-svc.released.svc.cluster.local
            - name: RAY_IP
              value: guarded-1-head-svc
            - name: POD_IP
              valueFrom:
                fieldRef:
                  fieldPath: status.podIP
            name: certificate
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
            - /opt/pulumi-raycluster/agent/raycluster_agent/certificate.py
            - /etc/pulumi-raycluster/ca
            - /var/run/pulumi-raycluster-tls
            - $(POD_IP)
            - 127.0.0.1
            - ::1
            - localhost
            volumeMounts:
            - name: raycluster-agent
              mountPath: /opt/pulumi-raycluster/agent/raycluster_agent
              readOnly: true
            - name: raycluster-ca
              mountPath: /etc/pulumi-raycluster/ca
              readOnly: true
            - name: raycluster-tls
              mountPath: /var/run/pulumi-raycluster-tls
              readOnly: false
            terminationMessagePolicy: FallbackToLogsOnError
          tolerations:
          - key: node.kubernetes.io/unreachable
            operator: Exists
            effect: NoExecute
            tolerationSeconds: 10
          securityContext:
            runAsNonRoot: true
            seccompProfile:
              type: RuntimeDefault
          schedulerName: yunikorn
  serve-svc:
    apiVersion: v1
    kind: Service
    metadata:
      name: guarded-serve-svc
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        pulumi-raycluster/service: guarded
        pulumi-raycluster/owner: rendered
    spec:
      type: ClusterIP
      selector:
        ray.io/cluster: guarded-1
        ray.io/serve: 'true'
      ports:
      - name: serve
        port: 8000
        targetPort: 8000
  serve-ingress:
    apiVersion: networking.k8s.io/v1
    kind: Ingress
    metadata:
      name: guarded-serve-ingress
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        pulumi-raycluster/service: guarded
        pulumi-raycluster/owner: rendered
      annotations:
        a: b
    spec:
      rules:
      - http:
          paths:
          - path: /chat
            pathType: Exact
            backend:
              service:
                name: guarded-serve-svc
                port:
                  name: serve
        host: chat.example.com
  auth:
    apiVersion: v1
    kind: Secret
    metadata:
      name: guarded-auth
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        pulumi-raycluster/service: guarded
        pulumi-raycluster/owner: rendered
    data:
      auth_token: dmFsdWUgb2YgZ2VuZXJhdGVkLXRva2Vu
  preview-svc:
    apiVersion: v1
    kind: Service
    metadata:
      name: guarded-preview-svc
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        pulumi-raycluster/service: guarded
        pulumi-raycluster/owner: rendered
        pulumi-raycluster/preview: 'true'
    spec:
      type: ClusterIP
      selector:
        ray.io/cluster: guarded-1
        ray.io/serve: 'true'
      ports:
      - name: serve
        port: 8000
        targetPort: 8000
