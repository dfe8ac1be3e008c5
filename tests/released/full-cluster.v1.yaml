digests: []
objects:
  auth:
    apiVersion: v1
    data: {auth_token: dmFsdWUgb2YgYw==}
    kind: Secret
    metadata:
      labels: {app.kubernetes.io/created-by: pulumi-raycluster, app.kubernetes.io/name: ray, pulumi-raycluster/owner: rendered, ray.io/cluster: batch, team: ml}
      name: batch-auth
      namespace: released
  dashboard-svc:
    apiVersion: v1
    kind: Service
    metadata:
      labels: {app.kubernetes.io/created-by: pulumi-raycluster, app.kubernetes.io/name: ray, pulumi-raycluster/owner: rendered, ray.io/cluster: batch, team: ml}
      name: batch-dashboard-svc
      namespace: released
    spec:
      ports:
      - {name: dashboard-agent, port: 52365, targetPort: 52365}
      selector: {ray.io/cluster: batch}
      type: ClusterIP
  files:
    apiVersion: v1
    data: {lib_shared.py-befbd987: VALUE = 7}
    immutable: false
    kind: ConfigMap
    metadata:
      labels: {app.kubernetes.io/created-by: pulumi-raycluster, app.kubernetes.io/name: ray, pulumi-raycluster/owner: rendered, ray.io/cluster: batch, team: ml}
      name: batch-files
      namespace: released
  gpu-worker:
    apiVersion: apps/v1
    kind: StatefulSet
    metadata:
      labels: {app.kubernetes.io/created-by: pulumi-raycluster, app.kubernetes.io/name: ray, pulumi-raycluster/owner: rendered, ray.io/cluster: batch, team: ml}
      name: batch-gpu-worker
      namespace: released
    spec:
      podManagementPolicy: Parallel
      replicas: 2
      selector:
        matchLabels: {ray.io/cluster: batch, ray.io/group: gpu, ray.io/node-type: worker}
      serviceName: batch-headless
      template:
        metadata:
          annotations: {kueue.x-k8s.io/pod-group-serving: 'true', kueue.x-k8s.io/pod-group-total-count: '5', kueue.x-k8s.io/pod-suspending-parent: pulumi-raycluster, kueue.x-k8s.io/podset-required-topology: zone, kueue.x-k8s.io/role-hash: gpu, pulumi-raycluster/inputs: 15d65132229bc270}
          labels: {app.kubernetes.io/created-by: pulumi-raycluster, app.kubernetes.io/name: ray, kueue.x-k8s.io/managed: 'true', kueue.x-k8s.io/pod-group-name: batch-b74cbc7f, kueue.x-k8s.io/priority-class: high, kueue.x-k8s.io/queue-name: team, pulumi-raycluster/head-revision: d73db2abefa3c501, ray.io/cluster: batch, ray.io/group: gpu, ray.io/identifier: batch-worker, ray.io/is-ray-node: 'yes', ray.io/node-type: worker, team: ml}
        spec:
          automountServiceAccountToken: false
          containers:
          - args:
            - |-
              ulimit -n "${RAY_START_ULIMIT_OPEN_FILES:-65536}" 2>/dev/null || ulimit -n "$$(ulimit -Hn)" 2>/dev/null || true
              export PYTHONPATH="/opt/pulumi-raycluster/files${PYTHONPATH:+:$PYTHONPATH}"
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
              ' batch-head-svc.released.svc.cluster.local 6379
              exec ray start --address=batch-head-svc.released.svc.cluster.local:6379 --block --dashboard-agent-listen-port=52365 --metrics-export-port=8080 --num-gpus=1 --resources='{"slot":2}'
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
            - {name: FQ_RAY_IP, value: batch-head-svc.released.svc.cluster.local}
            - {name: RAY_IP, value: batch-head-svc}
            - {name: RAY_PORT, value: '6379'}
            - {name: RAY_ADDRESS, value: 'batch-head-svc.released.svc.cluster.local:6379'}
            - {name: RAY_DASHBOARD_ENABLE_K8S_DISK_USAGE, value: '1'}
            - {name: RAY_AUTH_MODE, value: token}
            - {name: RAY_GRACEFUL_SHUTDOWN_DRAIN_TIMEOUT_S, value: '28'}
            - {name: RAY_AUTH_SKIP_METRICS, value: '1'}
            - {name: RAY_raylet_liveness_self_check_interval_ms, value: '1000'}
            - name: RAY_AUTH_TOKEN
              valueFrom:
                secretKeyRef: {key: c, name: batch-secrets}
            - {name: KUBERAY_GEN_RAY_START_CMD, value: 'ray start --address=batch-head-svc.released.svc.cluster.local:6379 --block --dashboard-agent-listen-port=52365 --metrics-export-port=8080 --num-gpus=1 --resources=''{"slot":2}'''}
            image: rayproject/ray:2.61.0
            livenessProbe:
              failureThreshold: 6
              httpGet: {path: /api/local_raylet_healthz, port: 52365}
              periodSeconds: 5
              terminationGracePeriodSeconds: 5
              timeoutSeconds: 20
            name: ray-worker
            ports:
            - {containerPort: 8080, name: metrics}
            readinessProbe:
              failureThreshold: 3
              httpGet: {path: /api/local_raylet_healthz, port: 52365}
              periodSeconds: 1
              timeoutSeconds: 10
            resources:
              limits: {nvidia.com/gpu: '1'}
            startupProbe:
              failureThreshold: 86400
              httpGet: {path: /api/local_raylet_healthz, port: 52365}
              periodSeconds: 1
              timeoutSeconds: 5
            terminationMessagePolicy: FallbackToLogsOnError
            volumeMounts:
            - {mountPath: /opt/pulumi-raycluster/files, name: raycluster-files, readOnly: true}
            - {mountPath: /dev/shm, name: shared-mem}
          enableServiceLinks: false
          schedulingGates:
          - {name: kueue.x-k8s.io/admission}
          terminationGracePeriodSeconds: 30
          volumes:
          - name: raycluster-files
            projected:
              sources:
              - configMap:
                  items:
                  - {key: lib_shared.py-befbd987, path: lib/shared.py}
                  name: batch-files
              - secret:
                  items:
                  - {key: b, path: key}
                  name: batch-secrets
          - emptyDir: {medium: Memory}
            name: shared-mem
  head:
    apiVersion: apps/v1
    kind: StatefulSet
    metadata:
      labels: {app.kubernetes.io/created-by: pulumi-raycluster, app.kubernetes.io/name: ray, pulumi-raycluster/owner: rendered, ray.io/cluster: batch, team: ml}
      name: batch-head
      namespace: released
    spec:
      podManagementPolicy: Parallel
      replicas: 1
      selector:
        matchLabels: {ray.io/cluster: batch, ray.io/group: headgroup, ray.io/node-type: head}
      serviceName: batch-head-svc
      template:
        metadata:
          annotations: {kueue.x-k8s.io/pod-group-serving: 'true', kueue.x-k8s.io/pod-group-total-count: '5', kueue.x-k8s.io/pod-suspending-parent: pulumi-raycluster, kueue.x-k8s.io/role-hash: headgroup, pulumi-raycluster/inputs: 791a9bcc88f3dbf9}
          labels: {app.kubernetes.io/created-by: pulumi-raycluster, app.kubernetes.io/name: ray, kueue.x-k8s.io/managed: 'true', kueue.x-k8s.io/pod-group-name: batch-b74cbc7f, kueue.x-k8s.io/priority-class: high, kueue.x-k8s.io/queue-name: team, pulumi-raycluster/head-revision: d73db2abefa3c501, ray.io/cluster: batch, ray.io/group: headgroup, ray.io/identifier: batch-head, ray.io/is-ray-node: 'yes', ray.io/node-type: head, team: ml}
        spec:
          automountServiceAccountToken: false
          containers:
          - args:
            - |-
              ulimit -n "${RAY_START_ULIMIT_OPEN_FILES:-65536}" 2>/dev/null || ulimit -n "$$(ulimit -Hn)" 2>/dev/null || true
              export PYTHONPATH="/opt/pulumi-raycluster/files${PYTHONPATH:+:$PYTHONPATH}"
              set -e
              eval true
              export PYTHONPATH="/opt/pulumi-raycluster/files${PYTHONPATH:+:$PYTHONPATH}"
              exec ray start --head --block --dashboard-agent-listen-port=52365 --dashboard-host=0.0.0.0 --memory=8589934592 --metrics-export-port=8080 --num-cpus=2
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
            - name: RAY_AUTH_TOKEN
              valueFrom:
                secretKeyRef: {key: c, name: batch-secrets}
            - {name: KUBERAY_GEN_RAY_START_CMD, value: ray start --head --block --dashboard-agent-listen-port=52365 --dashboard-host=0.0.0.0 --memory=8589934592 --metrics-export-port=8080 --num-cpus=2}
            image: rayproject/ray:2.61.0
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
            readinessProbe:
              failureThreshold: 3
              httpGet: {path: /api/gcs_healthz, port: 8265}
              periodSeconds: 1
              timeoutSeconds: 10
            resources:
              limits: {cpu: '2', memory: 8Gi}
              requests: {cpu: '2', memory: 8Gi}
            startupProbe:
              failureThreshold: 86400
              httpGet: {path: /api/local_raylet_healthz, port: 52365}
              periodSeconds: 1
              timeoutSeconds: 5
            terminationMessagePolicy: FallbackToLogsOnError
            volumeMounts:
            - {mountPath: /opt/pulumi-raycluster/files, name: raycluster-files, readOnly: true}
            - {mountPath: /dev/shm, name: shared-mem}
          - env:
            - name: KEY
              valueFrom:
                secretKeyRef: {key: a, name: batch-secrets}
            image: busybox
            name: logs
          enableServiceLinks: false
          schedulingGates:
          - {name: kueue.x-k8s.io/admission}
          terminationGracePeriodSeconds: 30
          volumes:
          - name: raycluster-files
            projected:
              sources:
              - configMap:
                  items:
                  - {key: lib_shared.py-befbd987, path: lib/shared.py}
                  name: batch-files
              - secret:
                  items:
                  - {key: b, path: key}
                  name: batch-secrets
          - emptyDir: {medium: Memory, sizeLimit: 8Gi}
            name: shared-mem
  head-ingress:
    apiVersion: networking.k8s.io/v1
    kind: Ingress
    metadata:
      labels: {app.kubernetes.io/created-by: pulumi-raycluster, app.kubernetes.io/name: ray, pulumi-raycluster/owner: rendered, ray.io/cluster: batch, team: ml}
      name: batch-head-ingress
      namespace: released
    spec:
      rules:
      - host: ray.example.com
        http:
          paths:
          - backend:
              service:
                name: jobs
                port: {name: dashboard}
            path: /
            pathType: Prefix
      tls:
      - hosts: [ray.example.com]
        secretName: site
  head-named-svc:
    apiVersion: v1
    kind: Service
    metadata:
      labels: {app.kubernetes.io/created-by: pulumi-raycluster, app.kubernetes.io/name: ray, pulumi-raycluster/owner: rendered, ray.io/cluster: batch, team: ml}
      name: jobs
      namespace: released
    spec:
      ports:
      - {name: dashboard, port: 8265, targetPort: 8265}
      publishNotReadyAddresses: true
      selector: {ray.io/cluster: batch, ray.io/node-type: head}
      type: NodePort
  head-svc:
    apiVersion: v1
    kind: Service
    metadata:
      labels: {app.kubernetes.io/created-by: pulumi-raycluster, app.kubernetes.io/name: ray, pulumi-raycluster/owner: rendered, ray.io/cluster: batch, team: ml}
      name: batch-head-svc
      namespace: released
    spec:
      ports:
      - {name: client, port: 10001, targetPort: 10001}
      - {name: dashboard, port: 8265, targetPort: 8265}
      - {name: gcs-server, port: 6379, targetPort: 6379}
      - {name: metrics, port: 8080, targetPort: 8080}
      - {name: serve, port: 8000, targetPort: 8000}
      publishNotReadyAddresses: true
      selector: {pulumi-raycluster/head-revision: d73db2abefa3c501, ray.io/cluster: batch, ray.io/node-type: head}
      type: ClusterIP
  headless:
    apiVersion: v1
    kind: Service
    metadata:
      labels: {app.kubernetes.io/created-by: pulumi-raycluster, app.kubernetes.io/name: ray, pulumi-raycluster/owner: rendered, ray.io/cluster: batch, team: ml}
      name: batch-headless
      namespace: released
    spec:
      clusterIP: None
      publishNotReadyAddresses: true
      selector: {ray.io/cluster: batch, ray.io/node-type: worker}
  secrets:
    apiVersion: v1
    data: {a: dmFsdWUgb2YgYQ==, b: dmFsdWUgb2YgYg==, c: dmFsdWUgb2YgYw==}
    immutable: false
    kind: Secret
    metadata:
      labels: {app.kubernetes.io/created-by: pulumi-raycluster, app.kubernetes.io/name: ray, pulumi-raycluster/owner: rendered, ray.io/cluster: batch, team: ml}
      name: batch-secrets
      namespace: released
  serve-svc:
    apiVersion: v1
    kind: Service
    metadata:
      labels: {app.kubernetes.io/created-by: pulumi-raycluster, app.kubernetes.io/name: ray, pulumi-raycluster/owner: rendered, ray.io/cluster: batch, team: ml}
      name: batch-serve-svc
      namespace: released
    spec:
      ports:
      - {name: serve, port: 8000, targetPort: 8000}
      selector: {ray.io/cluster: batch, ray.io/node-type: head}
      type: ClusterIP
  slice-0-0-worker:
    apiVersion: apps/v1
    kind: StatefulSet
    metadata:
      labels: {app.kubernetes.io/created-by: pulumi-raycluster, app.kubernetes.io/name: ray, pulumi-raycluster/owner: rendered, ray.io/cluster: batch, team: ml}
      name: batch-slice-0-0-worker
      namespace: released
    spec:
      podManagementPolicy: Parallel
      replicas: 1
      selector:
        matchLabels: {ray.io/cluster: batch, ray.io/group: slice, ray.io/node-type: worker, ray.io/replica-host-index: '0', ray.io/worker-group-replica-index: '0'}
      serviceName: batch-headless
      template:
        metadata:
          annotations: {kueue.x-k8s.io/pod-group-serving: 'true', kueue.x-k8s.io/pod-group-total-count: '5', kueue.x-k8s.io/pod-suspending-parent: pulumi-raycluster, kueue.x-k8s.io/role-hash: slice, pulumi-raycluster/inputs: 15d65132229bc270}
          labels: {app.kubernetes.io/created-by: pulumi-raycluster, app.kubernetes.io/name: ray, kueue.x-k8s.io/managed: 'true', kueue.x-k8s.io/pod-group-name: batch-b74cbc7f, kueue.x-k8s.io/priority-class: high, kueue.x-k8s.io/queue-name: team, pulumi-raycluster/head-revision: d73db2abefa3c501, ray.io/cluster: batch, ray.io/group: slice, ray.io/identifier: batch-worker, ray.io/is-ray-node: 'yes', ray.io/node-type: worker, ray.io/replica-host-index: '0', ray.io/worker-group-replica-index: '0', ray.io/worker-group-replica-name: slice-0, team: ml, tier: tpu}
        spec:
          automountServiceAccountToken: false
          containers:
          - command:
            - /bin/sh
            - -c
            - |-
              export PYTHONPATH="/opt/pulumi-raycluster/files${PYTHONPATH:+:$PYTHONPATH}"
              exec "$@"
            - sh
            - sh
            - -c
            - $KUBERAY_GEN_RAY_START_CMD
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
            - {name: FQ_RAY_IP, value: batch-head-svc.released.svc.cluster.local}
            - {name: RAY_IP, value: batch-head-svc}
            - {name: RAY_PORT, value: '6379'}
            - {name: RAY_ADDRESS, value: 'batch-head-svc.released.svc.cluster.local:6379'}
            - {name: RAY_DASHBOARD_ENABLE_K8S_DISK_USAGE, value: '1'}
            - {name: RAY_AUTH_MODE, value: token}
            - {name: RAY_GRACEFUL_SHUTDOWN_DRAIN_TIMEOUT_S, value: '28'}
            - {name: RAY_AUTH_SKIP_METRICS, value: '1'}
            - {name: RAY_raylet_liveness_self_check_interval_ms, value: '1000'}
            - name: RAY_AUTH_TOKEN
              valueFrom:
                secretKeyRef: {key: c, name: batch-secrets}
            - {name: KUBERAY_GEN_RAY_START_CMD, value: 'ray start --address=batch-head-svc.released.svc.cluster.local:6379 --block --dashboard-agent-listen-port=52365 --labels=tier=tpu --metrics-export-port=8080'}
            image: rayproject/ray:2.61.0
            livenessProbe:
              failureThreshold: 6
              httpGet: {path: /api/local_raylet_healthz, port: 52365}
              periodSeconds: 5
              terminationGracePeriodSeconds: 5
              timeoutSeconds: 20
            name: ray-worker
            ports:
            - {containerPort: 8080, name: metrics}
            readinessProbe:
              failureThreshold: 3
              httpGet: {path: /api/local_raylet_healthz, port: 52365}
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
            - {mountPath: /opt/pulumi-raycluster/files, name: raycluster-files, readOnly: true}
            - {mountPath: /dev/shm, name: shared-mem}
          enableServiceLinks: false
          initContainers:
          - command:
            - python3
            - -S
            - -c
            - |
              import os, socket, sys, time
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
            - batch-head-svc.released.svc.cluster.local
            - '6379'
            env:
            - {name: FQ_RAY_IP, value: batch-head-svc.released.svc.cluster.local}
            - {name: RAY_IP, value: batch-head-svc}
            image: rayproject/ray:2.61.0
            name: wait-gcs-ready
            resources:
              limits: {cpu: 500m, memory: 128Mi}
              requests: {cpu: 10m, memory: 48Mi}
            securityContext:
              allowPrivilegeEscalation: false
              capabilities:
                drop: [ALL]
              readOnlyRootFilesystem: true
          schedulingGates:
          - {name: kueue.x-k8s.io/admission}
          terminationGracePeriodSeconds: 30
          volumes:
          - name: raycluster-files
            projected:
              sources:
              - configMap:
                  items:
                  - {key: lib_shared.py-befbd987, path: lib/shared.py}
                  name: batch-files
              - secret:
                  items:
                  - {key: b, path: key}
                  name: batch-secrets
          - emptyDir: {medium: Memory}
            name: shared-mem
  slice-0-1-worker:
    apiVersion: apps/v1
    kind: StatefulSet
    metadata:
      labels: {app.kubernetes.io/created-by: pulumi-raycluster, app.kubernetes.io/name: ray, pulumi-raycluster/owner: rendered, ray.io/cluster: batch, team: ml}
      name: batch-slice-0-1-worker
      namespace: released
    spec:
      podManagementPolicy: Parallel
      replicas: 1
      selector:
        matchLabels: {ray.io/cluster: batch, ray.io/group: slice, ray.io/node-type: worker, ray.io/replica-host-index: '1', ray.io/worker-group-replica-index: '0'}
      serviceName: batch-headless
      template:
        metadata:
          annotations: {kueue.x-k8s.io/pod-group-serving: 'true', kueue.x-k8s.io/pod-group-total-count: '5', kueue.x-k8s.io/pod-suspending-parent: pulumi-raycluster, kueue.x-k8s.io/role-hash: slice, pulumi-raycluster/inputs: 15d65132229bc270}
          labels: {app.kubernetes.io/created-by: pulumi-raycluster, app.kubernetes.io/name: ray, kueue.x-k8s.io/managed: 'true', kueue.x-k8s.io/pod-group-name: batch-b74cbc7f, kueue.x-k8s.io/priority-class: high, kueue.x-k8s.io/queue-name: team, pulumi-raycluster/head-revision: d73db2abefa3c501, ray.io/cluster: batch, ray.io/group: slice, ray.io/identifier: batch-worker, ray.io/is-ray-node: 'yes', ray.io/node-type: worker, ray.io/replica-host-index: '1', ray.io/worker-group-replica-index: '0', ray.io/worker-group-replica-name: slice-0, team: ml, tier: tpu}
        spec:
          automountServiceAccountToken: false
          containers:
          - command:
            - /bin/sh
            - -c
            - |-
              export PYTHONPATH="/opt/pulumi-raycluster/files${PYTHONPATH:+:$PYTHONPATH}"
              exec "$@"
            - sh
            - sh
            - -c
            - $KUBERAY_GEN_RAY_START_CMD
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
            - {name: FQ_RAY_IP, value: batch-head-svc.released.svc.cluster.local}
            - {name: RAY_IP, value: batch-head-svc}
            - {name: RAY_PORT, value: '6379'}
            - {name: RAY_ADDRESS, value: 'batch-head-svc.released.svc.cluster.local:6379'}
            - {name: RAY_DASHBOARD_ENABLE_K8S_DISK_USAGE, value: '1'}
            - {name: RAY_AUTH_MODE, value: token}
            - {name: RAY_GRACEFUL_SHUTDOWN_DRAIN_TIMEOUT_S, value: '28'}
            - {name: RAY_AUTH_SKIP_METRICS, value: '1'}
            - {name: RAY_raylet_liveness_self_check_interval_ms, value: '1000'}
            - name: RAY_AUTH_TOKEN
              valueFrom:
                secretKeyRef: {key: c, name: batch-secrets}
            - {name: KUBERAY_GEN_RAY_START_CMD, value: 'ray start --address=batch-head-svc.released.svc.cluster.local:6379 --block --dashboard-agent-listen-port=52365 --labels=tier=tpu --metrics-export-port=8080'}
            image: rayproject/ray:2.61.0
            livenessProbe:
              failureThreshold: 6
              httpGet: {path: /api/local_raylet_healthz, port: 52365}
              periodSeconds: 5
              terminationGracePeriodSeconds: 5
              timeoutSeconds: 20
            name: ray-worker
            ports:
            - {containerPort: 8080, name: metrics}
            readinessProbe:
              failureThreshold: 3
              httpGet: {path: /api/local_raylet_healthz, port: 52365}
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
            - {mountPath: /opt/pulumi-raycluster/files, name: raycluster-files, readOnly: true}
            - {mountPath: /dev/shm, name: shared-mem}
          enableServiceLinks: false
          initContainers:
          - command:
            - python3
            - -S
            - -c
            - |
              import os, socket, sys, time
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
            - batch-head-svc.released.svc.cluster.local
            - '6379'
            env:
            - {name: FQ_RAY_IP, value: batch-head-svc.released.svc.cluster.local}
            - {name: RAY_IP, value: batch-head-svc}
            image: rayproject/ray:2.61.0
            name: wait-gcs-ready
            resources:
              limits: {cpu: 500m, memory: 128Mi}
              requests: {cpu: 10m, memory: 48Mi}
            securityContext:
              allowPrivilegeEscalation: false
              capabilities:
                drop: [ALL]
              readOnlyRootFilesystem: true
          schedulingGates:
          - {name: kueue.x-k8s.io/admission}
          terminationGracePeriodSeconds: 30
          volumes:
          - name: raycluster-files
            projected:
              sources:
              - configMap:
                  items:
                  - {key: lib_shared.py-befbd987, path: lib/shared.py}
                  name: batch-files
              - secret:
                  items:
                  - {key: b, path: key}
                  name: batch-secrets
          - emptyDir: {medium: Memory}
            name: shared-mem
