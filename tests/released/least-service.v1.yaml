digests:
- {application chat: b33df1019fd6754d, group cpu: 4f53cda18c2baa0c, pods: 3d2e035a81e20fc5, route /chat: c687c7d00577fbdc}
objects:
  account:
    apiVersion: v1
    kind: ServiceAccount
    metadata:
      labels: {app.kubernetes.io/created-by: pulumi-raycluster, app.kubernetes.io/name: ray, pulumi-raycluster/owner: rendered, pulumi-raycluster/service: api}
      name: api
      namespace: ml
  agent:
    apiVersion: v1
    immutable: true
    kind: ConfigMap
    metadata:
      labels: {app.kubernetes.io/created-by: pulumi-raycluster, app.kubernetes.io/name: ray, pulumi-raycluster/generation: '1', pulumi-raycluster/owner: rendered, pulumi-raycluster/service: api, ray.io/cluster: api-1}
      name: api-1-agent
      namespace: ml
  agent-role:
    apiVersion: rbac.authorization.k8s.io/v1
    kind: Role
    metadata:
      labels: {app.kubernetes.io/created-by: pulumi-raycluster, app.kubernetes.io/name: ray, pulumi-raycluster/generation: '1', pulumi-raycluster/owner: rendered, pulumi-raycluster/service: api, ray.io/cluster: api-1}
      name: api-1-agent
      namespace: ml
    rules:
    - apiGroups: ['']
      resourceNames: [api-1-status]
      resources: [configmaps]
      verbs: [get, watch, patch]
    - apiGroups: ['']
      resourceNames: [api-1-serve-config]
      resources: [secrets]
      verbs: [get, watch]
    - apiGroups: ['']
      resourceNames: [api-1-serve-last-good]
      resources: [secrets]
      verbs: [get, patch]
    - apiGroups: ['']
      resourceNames: [api-serve-svc]
      resources: [services]
      verbs: [get, watch]
    - apiGroups: [policy]
      resourceNames: [api-1-workers]
      resources: [poddisruptionbudgets]
      verbs: [patch]
  agent-role-binding:
    apiVersion: rbac.authorization.k8s.io/v1
    kind: RoleBinding
    metadata:
      labels: {app.kubernetes.io/created-by: pulumi-raycluster, app.kubernetes.io/name: ray, pulumi-raycluster/generation: '1', pulumi-raycluster/owner: rendered, pulumi-raycluster/service: api, ray.io/cluster: api-1}
      name: api-1-agent
      namespace: ml
    roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: api-1-agent}
    subjects:
    - {kind: ServiceAccount, name: api, namespace: ml}
  auth:
    apiVersion: v1
    data: {auth_token: dmFsdWUgb2YgZ2VuZXJhdGVkLXRva2Vu}
    kind: Secret
    metadata:
      labels: {app.kubernetes.io/created-by: pulumi-raycluster, app.kubernetes.io/name: ray, pulumi-raycluster/owner: rendered, pulumi-raycluster/service: api}
      name: api-auth
      namespace: ml
  budget:
    apiVersion: policy/v1
    kind: PodDisruptionBudget
    metadata:
      labels: {app.kubernetes.io/created-by: pulumi-raycluster, app.kubernetes.io/name: ray, pulumi-raycluster/generation: '1', pulumi-raycluster/owner: rendered, pulumi-raycluster/service: api, ray.io/cluster: api-1}
      name: api-1-workers
      namespace: ml
    spec:
      minAvailable: 0
      selector:
        matchLabels: {ray.io/cluster: api-1, ray.io/node-type: worker}
      unhealthyPodEvictionPolicy: AlwaysAllow
  cpu-worker:
    apiVersion: apps/v1
    kind: Deployment
    metadata:
      labels: {app.kubernetes.io/created-by: pulumi-raycluster, app.kubernetes.io/name: ray, pulumi-raycluster/generation: '1', pulumi-raycluster/owner: rendered, pulumi-raycluster/service: api, ray.io/cluster: api-1}
      name: api-1-cpu-worker
      namespace: ml
    spec:
      replicas: 1
      selector:
        matchLabels: {ray.io/cluster: api-1, ray.io/group: cpu, ray.io/node-type: worker}
      strategy: {type: Recreate}
      template:
        metadata:
          annotations: {pulumi-raycluster/inputs: ed0dd9e21c2b7566}
          labels: {app.kubernetes.io/created-by: pulumi-raycluster, app.kubernetes.io/name: ray, pulumi-raycluster/generation: '1', pulumi-raycluster/service: api, ray.io/cluster: api-1, ray.io/group: cpu, ray.io/identifier: api-1-worker, ray.io/is-ray-node: 'yes', ray.io/node-type: worker, ray.io/serve: 'true'}
        spec:
          automountServiceAccountToken: false
          containers:
          - args:
            - |-
              ulimit -n "${RAY_START_ULIMIT_OPEN_FILES:-65536}" 2>/dev/null || ulimit -n "$$(ulimit -Hn)" 2>/dev/null || true
              export PYTHONPATH="/opt/pulumi-raycluster/agent${PYTHONPATH:+:$PYTHONPATH}"
              export RAYCLUSTER_USER_PROXY_CALLBACK="${RAY_SERVE_HTTP_PROXY_CALLBACK_IMPORT_PATH:-}"
              export RAY_SERVE_HTTP_PROXY_CALLBACK_IMPORT_PATH=raycluster_agent.middleware.proxy_middlewares
              python3 -S -c 'import os, socket, sys, time
              tries = 0
              while "KUBERNETES_SERVICE_HOST" in os.environ:
                  try:
                      socket.create_connection((sys.argv[1], int(sys.argv[2])), 2).close()
                      break
                  except OSError as error:
                      if tries % 120 == 0:
                          print("Waiting for the head at %s:%s: %s" % (sys.argv[1], sys.argv[2], error), flush=True)
                      tries += 1
                      time.sleep(0.25)
              ' api-1-head-svc.ml.svc.cluster.local 6379
              exec ray start --address=api-1-head-svc.ml.svc.cluster.local:6379 --block --dashboard-agent-listen-port=52365 --metrics-export-port=8080
            command: [/bin/sh, -c]
            env:
            - name: RAY_CLUSTER_NAME
              valueFrom:
                fieldRef: {fieldPath: 'metadata.labels[''ray.io/cluster'']'}
            - name: RAY_CLUSTER_NAMESPACE
              valueFrom:
                fieldRef: {fieldPath: metadata.namespace}
            - name: RAY_CLOUD_INSTANCE_ID
              valueFrom:
                fieldRef: {fieldPath: metadata.name}
            - name: RAY_NODE_TYPE_NAME
              valueFrom:
                fieldRef: {fieldPath: 'metadata.labels[''ray.io/group'']'}
            - {name: FQ_RAY_IP, value: api-1-head-svc.ml.svc.cluster.local}
            - {name: RAY_IP, value: api-1-head-svc}
            - {name: RAY_PORT, value: '6379'}
            - {name: RAY_ADDRESS, value: 'api-1-head-svc.ml.svc.cluster.local:6379'}
            - {name: RAY_DASHBOARD_ENABLE_K8S_DISK_USAGE, value: '1'}
            - {name: RAY_AUTH_MODE, value: token}
            - {name: RAY_GRACEFUL_SHUTDOWN_DRAIN_TIMEOUT_S, value: '28'}
            - {name: RAY_AUTH_SKIP_METRICS, value: '1'}
            - {name: RAY_raylet_liveness_self_check_interval_ms, value: '1000'}
            - {name: RAYCLUSTER_AGENT_ADDRESS, value: 'api-1-head-svc.ml.svc.cluster.local:52400'}
            - {name: RAY_OVERRIDE_LABELS, value: '{"pulumi-raycluster/pod": "$(RAY_CLOUD_INSTANCE_ID)"}'}
            - {name: RAY_timeout_ms_task_wait_for_death_info, value: '0'}
            - {name: RAY_gcs_server_request_timeout_seconds, value: '5'}
            - {name: RAY_SERVE_KV_TIMEOUT_S, value: '5'}
            - {name: RAY_SERVE_PROXY_MIN_DRAINING_PERIOD_S, value: '10'}
            - name: RAY_AUTH_TOKEN
              valueFrom:
                secretKeyRef: {key: generated-token, name: api-1-secrets}
            - {name: KUBERAY_GEN_RAY_START_CMD, value: 'ray start --address=api-1-head-svc.ml.svc.cluster.local:6379 --block --dashboard-agent-listen-port=52365 --metrics-export-port=8080'}
            image: rayproject/ray:2.61.0
            lifecycle:
              preStop:
                exec:
                  command: [python3, -IS, /opt/pulumi-raycluster/agent/raycluster_agent/pre_stop.py, '5', '30']
            livenessProbe:
              failureThreshold: 6
              httpGet: {path: /api/local_raylet_healthz, port: 52365}
              periodSeconds: 5
              terminationGracePeriodSeconds: 5
              timeoutSeconds: 20
            name: ray-worker
            ports:
            - {containerPort: 8080, name: metrics}
            - {containerPort: 8000, name: serve}
            readinessProbe:
              failureThreshold: 3
              httpGet: {path: /-/healthz, port: 8000, scheme: HTTP}
              periodSeconds: 1
              timeoutSeconds: 10
            resources: {}
            startupProbe:
              failureThreshold: 86400
              httpGet: {path: /api/local_raylet_healthz, port: 52365}
              periodSeconds: 1
              timeoutSeconds: 5
            terminationMessagePolicy: FallbackToLogsOnError
            volumeMounts:
            - {mountPath: /opt/pulumi-raycluster/agent/raycluster_agent, name: raycluster-agent, readOnly: true}
            - {mountPath: /dev/shm, name: shared-mem}
          enableServiceLinks: false
          serviceAccountName: api
          terminationGracePeriodSeconds: 60
          volumes:
          - configMap: {name: api-1-agent}
            name: raycluster-agent
          - emptyDir: {medium: Memory}
            name: shared-mem
  head:
    apiVersion: apps/v1
    kind: StatefulSet
    metadata:
      labels: {app.kubernetes.io/created-by: pulumi-raycluster, app.kubernetes.io/name: ray, pulumi-raycluster/generation: '1', pulumi-raycluster/owner: rendered, pulumi-raycluster/service: api, ray.io/cluster: api-1}
      name: api-1-head
      namespace: ml
    spec:
      podManagementPolicy: Parallel
      replicas: 1
      selector:
        matchLabels: {ray.io/cluster: api-1, ray.io/group: headgroup, ray.io/node-type: head}
      serviceName: api-1-head-svc
      template:
        metadata:
          annotations: {pulumi-raycluster/inputs: ed0dd9e21c2b7566}
          labels: {app.kubernetes.io/created-by: pulumi-raycluster, app.kubernetes.io/name: ray, pulumi-raycluster/generation: '1', pulumi-raycluster/service: api, ray.io/cluster: api-1, ray.io/group: headgroup, ray.io/identifier: api-1-head, ray.io/is-ray-node: 'yes', ray.io/node-type: head, ray.io/serve: 'true'}
        spec:
          automountServiceAccountToken: false
          containers:
          - args:
            - |-
              ulimit -n "${RAY_START_ULIMIT_OPEN_FILES:-65536}" 2>/dev/null || ulimit -n "$$(ulimit -Hn)" 2>/dev/null || true
              export PYTHONPATH="/opt/pulumi-raycluster/agent${PYTHONPATH:+:$PYTHONPATH}"
              export RAYCLUSTER_USER_PROXY_CALLBACK="${RAY_SERVE_HTTP_PROXY_CALLBACK_IMPORT_PATH:-}"
              export RAY_SERVE_HTTP_PROXY_CALLBACK_IMPORT_PATH=raycluster_agent.middleware.proxy_middlewares
              exec ray start --head --block --dashboard-agent-listen-port=52365 --dashboard-host=0.0.0.0 --metrics-export-port=8080
            command: [/bin/sh, -c]
            env:
            - name: RAY_CLUSTER_NAME
              valueFrom:
                fieldRef: {fieldPath: 'metadata.labels[''ray.io/cluster'']'}
            - name: RAY_CLUSTER_NAMESPACE
              valueFrom:
                fieldRef: {fieldPath: metadata.namespace}
            - name: RAY_CLOUD_INSTANCE_ID
              valueFrom:
                fieldRef: {fieldPath: metadata.name}
            - name: RAY_NODE_TYPE_NAME
              valueFrom:
                fieldRef: {fieldPath: 'metadata.labels[''ray.io/group'']'}
            - {name: RAY_PORT, value: '6379'}
            - {name: RAY_ADDRESS, value: '127.0.0.1:6379'}
            - {name: RAY_DASHBOARD_ENABLE_K8S_DISK_USAGE, value: '1'}
            - {name: RAY_AUTH_MODE, value: token}
            - {name: RAY_GRACEFUL_SHUTDOWN_DRAIN_TIMEOUT_S, value: '0'}
            - {name: RAY_AUTH_SKIP_METRICS, value: '1'}
            - {name: RAYCLUSTER_AGENT_ADDRESS, value: '127.0.0.1:52400'}
            - {name: RAY_OVERRIDE_LABELS, value: '{"pulumi-raycluster/pod": "$(RAY_CLOUD_INSTANCE_ID)"}'}
            - {name: RAY_timeout_ms_task_wait_for_death_info, value: '0'}
            - {name: RAY_gcs_server_request_timeout_seconds, value: '5'}
            - {name: RAY_SERVE_KV_TIMEOUT_S, value: '5'}
            - {name: RAY_SERVE_PROXY_MIN_DRAINING_PERIOD_S, value: '10'}
            - name: RAY_AUTH_TOKEN
              valueFrom:
                secretKeyRef: {key: generated-token, name: api-1-secrets}
            - {name: KUBERAY_GEN_RAY_START_CMD, value: ray start --head --block --dashboard-agent-listen-port=52365 --dashboard-host=0.0.0.0 --metrics-export-port=8080}
            image: rayproject/ray:2.61.0
            lifecycle:
              preStop:
                exec:
                  command: [python3, -IS, /opt/pulumi-raycluster/agent/raycluster_agent/pre_stop.py, '0', '15']
            livenessProbe:
              exec:
                command:
                - python3
                - -IS
                - -c
                - |
                  import sys, urllib.request as r
                  for url in sys.argv[1:]:
                      r.build_opener(r.ProxyHandler({})).open(url, timeout=10)
                - http://localhost:52365/api/local_raylet_healthz
                - http://localhost:8265/api/gcs_healthz
              failureThreshold: 6
              periodSeconds: 5
              terminationGracePeriodSeconds: 5
              timeoutSeconds: 20
            name: ray-head
            ports:
            - {containerPort: 10001, name: client}
            - {containerPort: 8265, name: dashboard}
            - {containerPort: 6379, name: gcs-server}
            - {containerPort: 8080, name: metrics}
            - {containerPort: 8000, name: serve}
            readinessProbe:
              failureThreshold: 3
              httpGet: {path: /-/healthz, port: 8000, scheme: HTTP}
              periodSeconds: 1
              timeoutSeconds: 10
            resources: {}
            startupProbe:
              failureThreshold: 86400
              httpGet: {path: /api/local_raylet_healthz, port: 52365}
              periodSeconds: 1
              timeoutSeconds: 5
            terminationMessagePolicy: FallbackToLogsOnError
            volumeMounts:
            - {mountPath: /opt/pulumi-raycluster/agent/raycluster_agent, name: raycluster-agent, readOnly: true}
            - {mountPath: /dev/shm, name: shared-mem}
          - command: [python3, -BSum, raycluster_agent]
            env:
            - {name: RAYCLUSTER_AGENT_SETTINGS, value: '{"namespace": "ml", "cluster": "api-1", "dashboard_port": 8265, "agent_port": 52400, "status": "api-1-status", "config": "api-1-serve-config", "last_good": "api-1-serve-last-good", "budget": "api-1-workers", "serve_service": "api-serve-svc"}'}
            - name: POD_UID
              valueFrom:
                fieldRef: {fieldPath: metadata.uid}
            - {name: RAY_AUTH_MODE, value: token}
            - name: RAY_AUTH_TOKEN
              valueFrom:
                secretKeyRef: {key: generated-token, name: api-1-secrets}
            image: rayproject/ray:2.61.0
            name: agent
            resources:
              limits: {cpu: 500m, memory: 128Mi}
              requests: {cpu: 10m, memory: 48Mi}
            securityContext:
              allowPrivilegeEscalation: false
              capabilities:
                drop: [ALL]
              readOnlyRootFilesystem: true
            volumeMounts:
            - {mountPath: /opt/pulumi-raycluster/agent/raycluster_agent, name: raycluster-agent, readOnly: true}
            - {mountPath: /var/run/secrets/pulumi-raycluster, name: raycluster-token, readOnly: true}
            workingDir: /opt/pulumi-raycluster/agent
          enableServiceLinks: false
          serviceAccountName: api
          terminationGracePeriodSeconds: 30
          volumes:
          - configMap: {name: api-1-agent}
            name: raycluster-agent
          - emptyDir: {medium: Memory}
            name: shared-mem
          - name: raycluster-token
            projected:
              sources:
              - serviceAccountToken: {expirationSeconds: 3600, path: token}
              - configMap:
                  items:
                  - {key: ca.crt, path: ca.crt}
                  name: kube-root-ca.crt
  head-svc:
    apiVersion: v1
    kind: Service
    metadata:
      labels: {app.kubernetes.io/created-by: pulumi-raycluster, app.kubernetes.io/name: ray, pulumi-raycluster/owner: rendered, pulumi-raycluster/service: api}
      name: api-head-svc
      namespace: ml
    spec:
      ports:
      - {name: client, port: 10001, targetPort: 10001}
      - {name: dashboard, port: 8265, targetPort: 8265}
      - {name: gcs-server, port: 6379, targetPort: 6379}
      - {name: metrics, port: 8080, targetPort: 8080}
      - {name: serve, port: 8000, targetPort: 8000}
      publishNotReadyAddresses: true
      selector: {ray.io/cluster: api-1, ray.io/node-type: head}
      type: ClusterIP
  secrets:
    apiVersion: v1
    data: {generated-token: dmFsdWUgb2YgZ2VuZXJhdGVkLXRva2Vu}
    immutable: true
    kind: Secret
    metadata:
      labels: {app.kubernetes.io/created-by: pulumi-raycluster, app.kubernetes.io/name: ray, pulumi-raycluster/generation: '1', pulumi-raycluster/owner: rendered, pulumi-raycluster/service: api, ray.io/cluster: api-1}
      name: api-1-secrets
      namespace: ml
  serve-config:
    apiVersion: v1
    data: {config.json: eyJkaWdlc3QiOiAiOWRkNzMzMDgzMGM3NDYxYSIsICJzZWNyZXRzIjogWyJ2YWx1ZSBvZiBhIiwgInZhbHVlIG9mIGIiLCAidmFsdWUgb2YgYyIsICJ2YWx1ZSBvZiBkIiwgInZhbHVlIG9mIGUiLCAidmFsdWUgb2YgZiIsICJ2YWx1ZSBvZiBnIiwgInZhbHVlIG9mIGdlbmVyYXRlZC10b2tlbiJdLCAic2VydmUiOiB7ImFwcGxpY2F0aW9ucyI6IFt7ImltcG9ydF9wYXRoIjogImNoYXQ6YXBwIiwgIm5hbWUiOiAiY2hhdCIsICJyb3V0ZV9wcmVmaXgiOiAiL2NoYXQifV19fQ==}
    kind: Secret
    metadata:
      labels: {app.kubernetes.io/created-by: pulumi-raycluster, app.kubernetes.io/name: ray, pulumi-raycluster/generation: '1', pulumi-raycluster/owner: rendered, pulumi-raycluster/service: api, ray.io/cluster: api-1}
      name: api-1-serve-config
      namespace: ml
  serve-last-good:
    apiVersion: v1
    kind: Secret
    metadata:
      labels: {app.kubernetes.io/created-by: pulumi-raycluster, app.kubernetes.io/name: ray, pulumi-raycluster/generation: '1', pulumi-raycluster/owner: rendered, pulumi-raycluster/service: api, ray.io/cluster: api-1}
      name: api-1-serve-last-good
      namespace: ml
  serve-svc:
    apiVersion: v1
    kind: Service
    metadata:
      labels: {app.kubernetes.io/created-by: pulumi-raycluster, app.kubernetes.io/name: ray, pulumi-raycluster/owner: rendered, pulumi-raycluster/service: api}
      name: api-serve-svc
      namespace: ml
    spec:
      ports:
      - {name: serve, port: 8000, targetPort: 8000}
      selector: {ray.io/cluster: api-1, ray.io/serve: 'true'}
      type: ClusterIP
  status:
    apiVersion: v1
    kind: ConfigMap
    metadata:
      labels: {app.kubernetes.io/created-by: pulumi-raycluster, app.kubernetes.io/name: ray, pulumi-raycluster/generation: '1', pulumi-raycluster/owner: rendered, pulumi-raycluster/service: api, ray.io/cluster: api-1}
      name: api-1-status
      namespace: ml
