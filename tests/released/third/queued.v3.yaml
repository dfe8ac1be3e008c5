digests: []
objects:
  account:
    apiVersion: v1
    kind: ServiceAccount
    metadata:
      name: queued
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        team: ml
        ray.io/cluster: queued
        pulumi-raycluster/owner: rendered
  secrets:
    apiVersion: v1
    kind: Secret
    metadata:
      name: queued-raycluster-secrets
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        team: ml
        ray.io/cluster: queued
        pulumi-raycluster/owner: rendered
    data:
      a: dmFsdWUgb2YgYQ==
      b: dmFsdWUgb2YgYg==
      c: dmFsdWUgb2YgYw==
    immutable: false
  files-secret:
    apiVersion: v1
    kind: Secret
    metadata:
      name: queued-raycluster-files
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        team: ml
        ray.io/cluster: queued
        pulumi-raycluster/owner: rendered
    data:
      lib_shared.py-befbd987: VkFMVUUgPSA3
    immutable: false
  head-svc:
    apiVersion: v1
    kind: Service
    metadata:
      name: queued-head-svc
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        team: ml
        ray.io/cluster: queued
        pulumi-raycluster/owner: rendered
        ray.io/node-type: head
    spec:
      type: ClusterIP
      selector:
        ray.io/cluster: queued
        ray.io/node-type: head
        pulumi-raycluster/head-revision: 4fec1e1025e159f5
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
      name: queued-agent-v3
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        team: ml
        ray.io/cluster: queued
        pulumi-raycluster/owner: rendered
    immutable: true
  status:
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: queued-status
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        team: ml
        ray.io/cluster: queued
        pulumi-raycluster/owner: rendered
  scaling:
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: queued-scaling
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        team: ml
        ray.io/cluster: queued
        pulumi-raycluster/owner: rendered
    data:
      scaling.json: "{\n \"digest\": \"750bdadc8a3abdd6\",\n \"groups\": [\n  {\n   \"deployment\": null,\n   \"spec\": {\n\
        \    \"groupName\": \"gpu\",\n    \"idleTimeoutSeconds\": 90,\n    \"labels\": {},\n    \"maxReplicas\": 1,\n    \"\
        minReplicas\": 1,\n    \"numOfHosts\": 1,\n    \"priority\": 2,\n    \"rayStartParams\": {\n     \"num-cpus\": \"\
        8\",\n     \"num-gpus\": \"1\",\n     \"resources\": \"'{\\\"slot\\\":2}'\"\n    },\n    \"template\": {\n     \"\
        spec\": {\n      \"containers\": [\n       {\n        \"resources\": {\n         \"limits\": {\n          \"cpu\"\
        : \"8\",\n          \"example.com/accelerator\": \"1\"\n         },\n         \"requests\": {\n          \"cpu\":\
        \ \"8\"\n         }\n        }\n       }\n      ],\n      \"nodeSelector\": {}\n     }\n    }\n   }\n  },\n  {\n \
        \  \"deployment\": \"queued-gpu-extra-worker\",\n   \"spec\": {\n    \"groupName\": \"gpu-extra\",\n    \"idleTimeoutSeconds\"\
        : 90,\n    \"labels\": {},\n    \"maxReplicas\": 3,\n    \"minReplicas\": 0,\n    \"numOfHosts\": 1,\n    \"priority\"\
        : 2,\n    \"rayStartParams\": {\n     \"num-cpus\": \"8\",\n     \"num-gpus\": \"1\",\n     \"resources\": \"'{\\\"\
        slot\\\":2}'\"\n    },\n    \"template\": {\n     \"spec\": {\n      \"containers\": [\n       {\n        \"resources\"\
        : {\n         \"limits\": {\n          \"cpu\": \"8\",\n          \"example.com/accelerator\": \"1\"\n         },\n\
        \         \"requests\": {\n          \"cpu\": \"8\"\n         }\n        }\n       }\n      ],\n      \"nodeSelector\"\
        : {}\n     }\n    }\n   }\n  },\n  {\n   \"deployment\": null,\n   \"spec\": {\n    \"groupName\": \"spare\",\n  \
        \  \"labels\": {},\n    \"maxReplicas\": 0,\n    \"minReplicas\": 0,\n    \"numOfHosts\": 1,\n    \"rayStartParams\"\
        : {\n     \"num-cpus\": \"1\"\n    },\n    \"template\": {\n     \"spec\": {\n      \"containers\": [\n       {\n\
        \        \"resources\": {\n         \"limits\": {\n          \"cpu\": \"1\"\n         },\n         \"requests\": {\n\
        \          \"cpu\": \"1\"\n         }\n        }\n       }\n      ],\n      \"nodeSelector\": {}\n     }\n    }\n\
        \   }\n  },\n  {\n   \"deployment\": \"queued-spare-extra-worker\",\n   \"spec\": {\n    \"groupName\": \"spare-extra\"\
        ,\n    \"labels\": {},\n    \"maxReplicas\": 0,\n    \"minReplicas\": 0,\n    \"numOfHosts\": 1,\n    \"rayStartParams\"\
        : {\n     \"num-cpus\": \"1\"\n    },\n    \"template\": {\n     \"spec\": {\n      \"containers\": [\n       {\n\
        \        \"resources\": {\n         \"limits\": {\n          \"cpu\": \"1\"\n         },\n         \"requests\": {\n\
        \          \"cpu\": \"1\"\n         }\n        }\n       }\n      ],\n      \"nodeSelector\": {}\n     }\n    }\n\
        \   }\n  }\n ],\n \"head\": {\n  \"labels\": {},\n  \"rayStartParams\": {\n   \"memory\": \"8589934592\",\n   \"num-cpus\"\
        : \"2\"\n  },\n  \"template\": {\n   \"spec\": {\n    \"containers\": [\n     {\n      \"resources\": {\n       \"\
        limits\": {\n        \"cpu\": \"2\",\n        \"memory\": \"8Gi\"\n       },\n       \"requests\": {\n        \"cpu\"\
        : \"2\",\n        \"memory\": \"8Gi\"\n       }\n      }\n     }\n    ],\n    \"nodeSelector\": {}\n   }\n  }\n },\n\
        \ \"options\": {\n  \"fallbackSeconds\": 300,\n  \"idleTimeoutSeconds\": 60,\n  \"upscalingMode\": \"Conservative\"\
        \n }\n}"
  autoscaler-role:
    apiVersion: rbac.authorization.k8s.io/v1
    kind: Role
    metadata:
      name: queued-autoscaler
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        team: ml
        ray.io/cluster: queued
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
      - queued-status
    - apiGroups:
      - ''
      resources:
      - configmaps
      verbs:
      - get
      - watch
      resourceNames:
      - queued-scaling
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
      - queued-gpu-extra-worker
      - queued-spare-extra-worker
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
      name: queued-autoscaler
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        team: ml
        ray.io/cluster: queued
        pulumi-raycluster/owner: rendered
    roleRef:
      apiGroup: rbac.authorization.k8s.io
      kind: Role
      name: queued-autoscaler
    subjects:
    - kind: ServiceAccount
      name: queued
      namespace: released
  head:
    apiVersion: apps/v1
    kind: StatefulSet
    metadata:
      name: queued-head
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        team: ml
        ray.io/cluster: queued
        pulumi-raycluster/owner: rendered
      annotations:
        pulumi-raycluster/rendered-image: f2f98a8d
    spec:
      replicas: 1
      serviceName: queued-head-svc
      podManagementPolicy: Parallel
      selector:
        matchLabels:
          ray.io/cluster: queued
          ray.io/group: headgroup
          ray.io/node-type: head
      template:
        metadata:
          labels:
            ray.io/is-ray-node: 'yes'
            ray.io/identifier: queued-head
            app.kubernetes.io/name: ray
            app.kubernetes.io/created-by: pulumi-raycluster
            team: ml
            ray.io/cluster: queued
            ray.io/group: headgroup
            ray.io/node-type: head
            kueue.x-k8s.io/queue-name: team
            kueue.x-k8s.io/priority-class: high
            kueue.x-k8s.io/pod-group-name: queued-eae4c377
            kueue.x-k8s.io/managed: 'true'
            pulumi-raycluster/head-revision: 4fec1e1025e159f5
          annotations:
            pulumi-raycluster/inputs: 791a9bcc88f3dbf9
            cluster-autoscaler.kubernetes.io/safe-to-evict: 'false'
            karpenter.sh/do-not-disrupt: 'true'
            kueue.x-k8s.io/pod-group-total-count: '2'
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
            - name: RAY_enable_autoscaler_v2
              value: '1'
            - name: RAY_AUTH_TOKEN
              valueFrom:
                secretKeyRef:
                  name: queued-raycluster-secrets
                  key: c
            - name: KUBERAY_GEN_RAY_START_CMD
              value: ray start --head --block --dashboard-agent-listen-port=52365 --dashboard-host='' --memory=8589934592
                --metrics-export-port=8080 --no-monitor --num-cpus=2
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
                memory: 8Gi
              limits:
                cpu: '2'
                memory: 8Gi
            volumeMounts:
            - name: raycluster-files
              mountPath: /opt/pulumi-raycluster/files
              readOnly: true
            - name: raycluster-texts
              mountPath: /opt/pulumi-raycluster/texts
              readOnly: true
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

              export PYTHONPATH="/opt/pulumi-raycluster/files${PYTHONPATH:+:$PYTHONPATH}"

              set -e

              eval true

              export PYTHONPATH="/opt/pulumi-raycluster/files${PYTHONPATH:+:$PYTHONPATH}"

              exec ray start --head --block --dashboard-agent-listen-port=52365 --dashboard-host='''' --memory=8589934592
              --metrics-export-port=8080 --no-monitor --num-cpus=2'
          - name: autoscaler
            image: rayproject/ray:2.61.0
            resources:
              requests:
                cpu: 100m
                memory: 192Mi
              limits:
                cpu: 250m
                memory: 256Mi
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
              value: '{"namespace": "released", "cluster": "queued", "status": "queued-status", "scaling": "queued-scaling"}'
            - name: POD_UID
              valueFrom:
                fieldRef:
                  fieldPath: metadata.uid
            - name: RAY_AUTH_MODE
              value: token
            - name: RAY_AUTH_TOKEN
              valueFrom:
                secretKeyRef:
                  name: queued-raycluster-secrets
                  key: c
            - name: A
              value: b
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
          - name: logs
            image: busybox
            env:
            - name: KEY
              valueFrom:
                secretKeyRef:
                  name: queued-raycluster-secrets
                  key: a
          volumes:
          - name: raycluster-packed
            projected:
              sources:
              - secret:
                  name: queued-code-e609a08234-0
              - secret:
                  name: queued-code-e609a08234-1
                  optional: true
              - secret:
                  name: queued-code-e609a08234-2
                  optional: true
              - secret:
                  name: queued-code-e609a08234-3
                  optional: true
              - secret:
                  name: queued-code-e609a08234-4
                  optional: true
              - secret:
                  name: queued-code-e609a08234-5
                  optional: true
              - secret:
                  name: queued-code-e609a08234-6
                  optional: true
              - secret:
                  name: queued-code-e609a08234-7
                  optional: true
              - secret:
                  name: queued-code-e609a08234-8
                  optional: true
          - name: raycluster-files
            emptyDir: {}
          - name: raycluster-working-dirs
            emptyDir: {}
          - name: raycluster-texts
            projected:
              sources:
              - secret:
                  name: queued-raycluster-files
                  items:
                  - key: lib_shared.py-befbd987
                    path: lib/shared.py
              - secret:
                  name: queued-raycluster-secrets
                  items:
                  - key: b
                    path: key
          - name: raycluster-agent
            configMap:
              name: queued-agent-v3
          - name: ray-logs
            emptyDir: {}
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
          automountServiceAccountToken: false
          enableServiceLinks: false
          terminationGracePeriodSeconds: 0
          serviceAccountName: queued
          initContainers:
          - env:
            - name: FQ_RAY_IP
              value: queued-head-svc.released.svc.cluster.local
            - name: RAY_IP
              value: queued-head-svc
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
            - name: raycluster-texts
              mountPath: /opt/pulumi-raycluster/texts
              readOnly: true
            - name: raycluster-files
              mountPath: /opt/pulumi-raycluster/files
              readOnly: false
            - name: raycluster-working-dirs
              mountPath: /opt/pulumi-raycluster/working-dirs
              readOnly: false
            terminationMessagePolicy: FallbackToLogsOnError
          tolerations:
          - key: gpu
            operator: Exists
          imagePullSecrets:
          - name: registry
          schedulingGates:
          - name: kueue.x-k8s.io/admission
  gpu-worker:
    apiVersion: apps/v1
    kind: StatefulSet
    metadata:
      name: queued-gpu-worker
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        team: ml
        ray.io/cluster: queued
        pulumi-raycluster/owner: rendered
      annotations:
        pulumi-raycluster/rendered-image: f2f98a8d
    spec:
      replicas: 1
      serviceName: queued-headless
      podManagementPolicy: Parallel
      selector:
        matchLabels:
          ray.io/cluster: queued
          ray.io/group: gpu
          ray.io/node-type: worker
      template:
        metadata:
          labels:
            ray.io/is-ray-node: 'yes'
            ray.io/identifier: queued-worker
            app.kubernetes.io/name: ray
            app.kubernetes.io/created-by: pulumi-raycluster
            team: ml
            ray.io/cluster: queued
            ray.io/group: gpu
            ray.io/node-type: worker
            kueue.x-k8s.io/queue-name: team
            kueue.x-k8s.io/priority-class: high
            kueue.x-k8s.io/pod-group-name: queued-eae4c377
            kueue.x-k8s.io/managed: 'true'
            pulumi-raycluster/head-revision: 4fec1e1025e159f5
          annotations:
            pulumi-raycluster/inputs: 15d65132229bc270
            kueue.x-k8s.io/pod-group-total-count: '2'
            kueue.x-k8s.io/pod-group-serving: 'true'
            kueue.x-k8s.io/pod-suspending-parent: pulumi-raycluster
            kueue.x-k8s.io/role-hash: gpu
            kueue.x-k8s.io/podset-preferred-topology: zone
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
              value: queued-head-svc.released.svc.cluster.local
            - name: RAY_IP
              value: queued-head-svc
            - name: RAY_PORT
              value: '6379'
            - name: RAY_ADDRESS
              value: queued-head-svc.released.svc.cluster.local:6379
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
                  name: queued-raycluster-secrets
                  key: c
            - name: KUBERAY_GEN_RAY_START_CMD
              value: ray start --address=queued-head-svc.released.svc.cluster.local:6379 --block --dashboard-agent-listen-port=52365
                --metrics-export-port=8080 --num-cpus=8 --num-gpus=1 --resources='{"slot":2}'
            ports:
            - name: metrics
              containerPort: 8080
            resources:
              requests:
                cpu: '8'
              limits:
                cpu: '8'
                example.com/accelerator: '1'
            volumeMounts:
            - name: raycluster-files
              mountPath: /opt/pulumi-raycluster/files
              readOnly: true
            - name: raycluster-texts
              mountPath: /opt/pulumi-raycluster/texts
              readOnly: true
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
              \ || true\nexport PYTHONPATH=\"/opt/pulumi-raycluster/files${PYTHONPATH:+:$PYTHONPATH}\"\npython3 -S -c 'import\
              \ os, select, socket, sys, time\ntries = 0\nwhile \"KUBERNETES_SERVICE_HOST\" in os.environ:\n    try:\n   \
              \     with socket.create_connection((sys.argv[1], int(sys.argv[2])), 2) as link:\n            if not select.select([link],\
              \ [], [], 1)[0] or link.recv(1):\n                break\n        raise OSError(\"the connection was closed\"\
              )\n    except OSError as error:\n        if tries % 120 == 0:\n            print(\"Waiting for the head at %s:%s:\
              \ %s\" % (sys.argv[1], sys.argv[2], error), flush=True)\n        tries += 1\n        time.sleep(0.25)\n' queued-head-svc.released.svc.cluster.local\
              \ 6379\nif [ -e /var/run/pulumi-raycluster/started ]; then\n  echo \"Ray has run in this pod before. Waiting\
              \ for the autoscaler to replace the pod.\"\n  trap 'exit 0' TERM; while :; do sleep 1; done\nfi\n: >/var/run/pulumi-raycluster/started\n\
              exec ray start --address=queued-head-svc.released.svc.cluster.local:6379 --block --dashboard-agent-listen-port=52365\
              \ --metrics-export-port=8080 --num-cpus=8 --num-gpus=1 --resources='{\"slot\":2}'"
          volumes:
          - name: raycluster-packed
            projected:
              sources:
              - secret:
                  name: queued-code-e609a08234-0
              - secret:
                  name: queued-code-e609a08234-1
                  optional: true
              - secret:
                  name: queued-code-e609a08234-2
                  optional: true
              - secret:
                  name: queued-code-e609a08234-3
                  optional: true
              - secret:
                  name: queued-code-e609a08234-4
                  optional: true
              - secret:
                  name: queued-code-e609a08234-5
                  optional: true
              - secret:
                  name: queued-code-e609a08234-6
                  optional: true
              - secret:
                  name: queued-code-e609a08234-7
                  optional: true
              - secret:
                  name: queued-code-e609a08234-8
                  optional: true
          - name: raycluster-files
            emptyDir: {}
          - name: raycluster-working-dirs
            emptyDir: {}
          - name: raycluster-texts
            projected:
              sources:
              - secret:
                  name: queued-raycluster-files
                  items:
                  - key: lib_shared.py-befbd987
                    path: lib/shared.py
              - secret:
                  name: queued-raycluster-secrets
                  items:
                  - key: b
                    path: key
          - name: raycluster-started
            emptyDir: {}
          - name: shared-mem
            emptyDir:
              medium: Memory
          automountServiceAccountToken: false
          enableServiceLinks: false
          terminationGracePeriodSeconds: 30
          initContainers:
          - env:
            - name: FQ_RAY_IP
              value: queued-head-svc.released.svc.cluster.local
            - name: RAY_IP
              value: queued-head-svc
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
            - name: raycluster-texts
              mountPath: /opt/pulumi-raycluster/texts
              readOnly: true
            - name: raycluster-files
              mountPath: /opt/pulumi-raycluster/files
              readOnly: false
            - name: raycluster-working-dirs
              mountPath: /opt/pulumi-raycluster/working-dirs
              readOnly: false
            terminationMessagePolicy: FallbackToLogsOnError
          tolerations:
          - key: gpu
            operator: Exists
          imagePullSecrets:
          - name: registry
          schedulingGates:
          - name: kueue.x-k8s.io/admission
  gpu-extra-worker:
    apiVersion: apps/v1
    kind: Deployment
    metadata:
      name: queued-gpu-extra-worker
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        team: ml
        ray.io/cluster: queued
        pulumi-raycluster/owner: rendered
        kueue.x-k8s.io/queue-name: team
      annotations:
        pulumi-raycluster/autoscaled: 'true'
        pulumi-raycluster/rendered-image: f2f98a8d
    spec:
      replicas: 0
      strategy:
        type: Recreate
      selector:
        matchLabels:
          ray.io/cluster: queued
          ray.io/group: gpu-extra
          ray.io/node-type: worker
      template:
        metadata:
          labels:
            ray.io/is-ray-node: 'yes'
            ray.io/identifier: queued-worker
            app.kubernetes.io/name: ray
            app.kubernetes.io/created-by: pulumi-raycluster
            team: ml
            ray.io/cluster: queued
            ray.io/group: gpu-extra
            ray.io/node-type: worker
            kueue.x-k8s.io/queue-name: team
            kueue.x-k8s.io/managed: 'true'
            pulumi-raycluster/head-revision: 4fec1e1025e159f5
          annotations:
            pulumi-raycluster/inputs: 15d65132229bc270
            kueue.x-k8s.io/pod-suspending-parent: deployment
            kueue.x-k8s.io/podset-preferred-topology: zone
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
              value: queued-head-svc.released.svc.cluster.local
            - name: RAY_IP
              value: queued-head-svc
            - name: RAY_PORT
              value: '6379'
            - name: RAY_ADDRESS
              value: queued-head-svc.released.svc.cluster.local:6379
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
                  name: queued-raycluster-secrets
                  key: c
            - name: KUBERAY_GEN_RAY_START_CMD
              value: ray start --address=queued-head-svc.released.svc.cluster.local:6379 --block --dashboard-agent-listen-port=52365
                --metrics-export-port=8080 --num-cpus=8 --num-gpus=1 --resources='{"slot":2}'
            ports:
            - name: metrics
              containerPort: 8080
            resources:
              requests:
                cpu: '8'
              limits:
                cpu: '8'
                example.com/accelerator: '1'
            volumeMounts:
            - name: raycluster-files
              mountPath: /opt/pulumi-raycluster/files
              readOnly: true
            - name: raycluster-texts
              mountPath: /opt/pulumi-raycluster/texts
              readOnly: true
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
              \ || true\nexport PYTHONPATH=\"/opt/pulumi-raycluster/files${PYTHONPATH:+:$PYTHONPATH}\"\npython3 -S -c 'import\
              \ os, select, socket, sys, time\ntries = 0\nwhile \"KUBERNETES_SERVICE_HOST\" in os.environ:\n    try:\n   \
              \     with socket.create_connection((sys.argv[1], int(sys.argv[2])), 2) as link:\n            if not select.select([link],\
              \ [], [], 1)[0] or link.recv(1):\n                break\n        raise OSError(\"the connection was closed\"\
              )\n    except OSError as error:\n        if tries % 120 == 0:\n            print(\"Waiting for the head at %s:%s:\
              \ %s\" % (sys.argv[1], sys.argv[2], error), flush=True)\n        tries += 1\n        time.sleep(0.25)\n' queued-head-svc.released.svc.cluster.local\
              \ 6379\nif [ -e /var/run/pulumi-raycluster/started ]; then\n  echo \"Ray has run in this pod before. Waiting\
              \ for the autoscaler to replace the pod.\"\n  trap 'exit 0' TERM; while :; do sleep 1; done\nfi\n: >/var/run/pulumi-raycluster/started\n\
              exec ray start --address=queued-head-svc.released.svc.cluster.local:6379 --block --dashboard-agent-listen-port=52365\
              \ --metrics-export-port=8080 --num-cpus=8 --num-gpus=1 --resources='{\"slot\":2}'"
          volumes:
          - name: raycluster-packed
            projected:
              sources:
              - secret:
                  name: queued-code-e609a08234-0
              - secret:
                  name: queued-code-e609a08234-1
                  optional: true
              - secret:
                  name: queued-code-e609a08234-2
                  optional: true
              - secret:
                  name: queued-code-e609a08234-3
                  optional: true
              - secret:
                  name: queued-code-e609a08234-4
                  optional: true
              - secret:
                  name: queued-code-e609a08234-5
                  optional: true
              - secret:
                  name: queued-code-e609a08234-6
                  optional: true
              - secret:
                  name: queued-code-e609a08234-7
                  optional: true
              - secret:
                  name: queued-code-e609a08234-8
                  optional: true
          - name: raycluster-files
            emptyDir: {}
          - name: raycluster-working-dirs
            emptyDir: {}
          - name: raycluster-texts
            projected:
              sources:
              - secret:
                  name: queued-raycluster-files
                  items:
                  - key: lib_shared.py-befbd987
                    path: lib/shared.py
              - secret:
                  name: queued-raycluster-secrets
                  items:
                  - key: b
                    path: key
          - name: raycluster-started
            emptyDir: {}
          - name: shared-mem
            emptyDir:
              medium: Memory
          automountServiceAccountToken: false
          enableServiceLinks: false
          terminationGracePeriodSeconds: 30
          initContainers:
          - env:
            - name: FQ_RAY_IP
              value: queued-head-svc.released.svc.cluster.local
            - name: RAY_IP
              value: queued-head-svc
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
            - name: raycluster-texts
              mountPath: /opt/pulumi-raycluster/texts
              readOnly: true
            - name: raycluster-files
              mountPath: /opt/pulumi-raycluster/files
              readOnly: false
            - name: raycluster-working-dirs
              mountPath: /opt/pulumi-raycluster/working-dirs
              readOnly: false
            terminationMessagePolicy: FallbackToLogsOnError
          tolerations:
          - key: gpu
            operator: Exists
          imagePullSecrets:
          - name: registry
          schedulingGates:
          - name: kueue.x-k8s.io/admission
  spare-worker:
    apiVersion: apps/v1
    kind: StatefulSet
    metadata:
      name: queued-spare-worker
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        team: ml
        ray.io/cluster: queued
        pulumi-raycluster/owner: rendered
      annotations:
        pulumi-raycluster/rendered-image: f2f98a8d
    spec:
      replicas: 0
      serviceName: queued-headless
      podManagementPolicy: Parallel
      selector:
        matchLabels:
          ray.io/cluster: queued
          ray.io/group: spare
          ray.io/node-type: worker
      template:
        metadata:
          labels:
            ray.io/is-ray-node: 'yes'
            ray.io/identifier: queued-worker
            app.kubernetes.io/name: ray
            app.kubernetes.io/created-by: pulumi-raycluster
            team: ml
            ray.io/cluster: queued
            ray.io/group: spare
            ray.io/node-type: worker
            kueue.x-k8s.io/queue-name: team
            kueue.x-k8s.io/priority-class: high
            kueue.x-k8s.io/pod-group-name: queued-eae4c377
            kueue.x-k8s.io/managed: 'true'
            pulumi-raycluster/head-revision: 4fec1e1025e159f5
          annotations:
            pulumi-raycluster/inputs: 15d65132229bc270
            kueue.x-k8s.io/pod-group-total-count: '2'
            kueue.x-k8s.io/pod-group-serving: 'true'
            kueue.x-k8s.io/pod-suspending-parent: pulumi-raycluster
            kueue.x-k8s.io/role-hash: spare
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
              value: queued-head-svc.released.svc.cluster.local
            - name: RAY_IP
              value: queued-head-svc
            - name: RAY_PORT
              value: '6379'
            - name: RAY_ADDRESS
              value: queued-head-svc.released.svc.cluster.local:6379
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
                  name: queued-raycluster-secrets
                  key: c
            - name: MODE
              value: spare
            - name: KUBERAY_GEN_RAY_START_CMD
              value: ray start --address=queued-head-svc.released.svc.cluster.local:6379 --block --dashboard-agent-listen-port=52365
                --metrics-export-port=8080 --num-cpus=1
            ports:
            - name: metrics
              containerPort: 8080
            resources:
              requests:
                cpu: '1'
              limits:
                cpu: '1'
            volumeMounts:
            - name: raycluster-files
              mountPath: /opt/pulumi-raycluster/files
              readOnly: true
            - name: raycluster-texts
              mountPath: /opt/pulumi-raycluster/texts
              readOnly: true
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
            - bash
            - -lc
            args:
            - "ulimit -n \"${RAY_START_ULIMIT_OPEN_FILES:-65536}\" 2>/dev/null || ulimit -n \"$$(ulimit -Hn)\" 2>/dev/null\
              \ || true\nexport PYTHONPATH=\"/opt/pulumi-raycluster/files${PYTHONPATH:+:$PYTHONPATH}\"\npython3 -S -c 'import\
              \ os, select, socket, sys, time\ntries = 0\nwhile \"KUBERNETES_SERVICE_HOST\" in os.environ:\n    try:\n   \
              \     with socket.create_connection((sys.argv[1], int(sys.argv[2])), 2) as link:\n            if not select.select([link],\
              \ [], [], 1)[0] or link.recv(1):\n                break\n        raise OSError(\"the connection was closed\"\
              )\n    except OSError as error:\n        if tries % 120 == 0:\n            print(\"Waiting for the head at %s:%s:\
              \ %s\" % (sys.argv[1], sys.argv[2], error), flush=True)\n        tries += 1\n        time.sleep(0.25)\n' queued-head-svc.released.svc.cluster.local\
              \ 6379\nif [ -e /var/run/pulumi-raycluster/started ]; then\n  echo \"Ray has run in this pod before. Waiting\
              \ for the autoscaler to replace the pod.\"\n  trap 'exit 0' TERM; while :; do sleep 1; done\nfi\n: >/var/run/pulumi-raycluster/started\n\
              exec ray start --address=queued-head-svc.released.svc.cluster.local:6379 --block --dashboard-agent-listen-port=52365\
              \ --metrics-export-port=8080 --num-cpus=1"
          volumes:
          - name: raycluster-packed
            projected:
              sources:
              - secret:
                  name: queued-code-e609a08234-0
              - secret:
                  name: queued-code-e609a08234-1
                  optional: true
              - secret:
                  name: queued-code-e609a08234-2
                  optional: true
              - secret:
                  name: queued-code-e609a08234-3
                  optional: true
              - secret:
                  name: queued-code-e609a08234-4
                  optional: true
              - secret:
                  name: queued-code-e609a08234-5
                  optional: true
              - secret:
                  name: queued-code-e609a08234-6
                  optional: true
              - secret:
                  name: queued-code-e609a08234-7
                  optional: true
              - secret:
                  name: queued-code-e609a08234-8
                  optional: true
          - name: raycluster-files
            emptyDir: {}
          - name: raycluster-working-dirs
            emptyDir: {}
          - name: raycluster-texts
            projected:
              sources:
              - secret:
                  name: queued-raycluster-files
                  items:
                  - key: lib_shared.py-befbd987
                    path: lib/shared.py
              - secret:
                  name: queued-raycluster-secrets
                  items:
                  - key: b
                    path: key
          - name: raycluster-started
            emptyDir: {}
          - name: shared-mem
            emptyDir:
              medium: Memory
          automountServiceAccountToken: false
          enableServiceLinks: false
          terminationGracePeriodSeconds: 30
          initContainers:
          - env:
            - name: FQ_RAY_IP
              value: queued-head-svc.released.svc.cluster.local
            - name: RAY_IP
              value: queued-head-svc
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
            - name: raycluster-texts
              mountPath: /opt/pulumi-raycluster/texts
              readOnly: true
            - name: raycluster-files
              mountPath: /opt/pulumi-raycluster/files
              readOnly: false
            - name: raycluster-working-dirs
              mountPath: /opt/pulumi-raycluster/working-dirs
              readOnly: false
            terminationMessagePolicy: FallbackToLogsOnError
          tolerations:
          - key: gpu
            operator: Exists
          imagePullSecrets:
          - name: registry
          schedulingGates:
          - name: kueue.x-k8s.io/admission
  spare-extra-worker:
    apiVersion: apps/v1
    kind: Deployment
    metadata:
      name: queued-spare-extra-worker
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        team: ml
        ray.io/cluster: queued
        pulumi-raycluster/owner: rendered
        kueue.x-k8s.io/queue-name: team
      annotations:
        pulumi-raycluster/autoscaled: 'true'
        pulumi-raycluster/rendered-image: f2f98a8d
    spec:
      replicas: 0
      strategy:
        type: Recreate
      selector:
        matchLabels:
          ray.io/cluster: queued
          ray.io/group: spare-extra
          ray.io/node-type: worker
      template:
        metadata:
          labels:
            ray.io/is-ray-node: 'yes'
            ray.io/identifier: queued-worker
            app.kubernetes.io/name: ray
            app.kubernetes.io/created-by: pulumi-raycluster
            team: ml
            ray.io/cluster: queued
            ray.io/group: spare-extra
            ray.io/node-type: worker
            kueue.x-k8s.io/queue-name: team
            kueue.x-k8s.io/managed: 'true'
            pulumi-raycluster/head-revision: 4fec1e1025e159f5
          annotations:
            pulumi-raycluster/inputs: 15d65132229bc270
            kueue.x-k8s.io/pod-suspending-parent: deployment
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
              value: queued-head-svc.released.svc.cluster.local
            - name: RAY_IP
              value: queued-head-svc
            - name: RAY_PORT
              value: '6379'
            - name: RAY_ADDRESS
              value: queued-head-svc.released.svc.cluster.local:6379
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
                  name: queued-raycluster-secrets
                  key: c
            - name: MODE
              value: spare
            - name: KUBERAY_GEN_RAY_START_CMD
              value: ray start --address=queued-head-svc.released.svc.cluster.local:6379 --block --dashboard-agent-listen-port=52365
                --metrics-export-port=8080 --num-cpus=1
            ports:
            - name: metrics
              containerPort: 8080
            resources:
              requests:
                cpu: '1'
              limits:
                cpu: '1'
            volumeMounts:
            - name: raycluster-files
              mountPath: /opt/pulumi-raycluster/files
              readOnly: true
            - name: raycluster-texts
              mountPath: /opt/pulumi-raycluster/texts
              readOnly: true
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
            - bash
            - -lc
            args:
            - "ulimit -n \"${RAY_START_ULIMIT_OPEN_FILES:-65536}\" 2>/dev/null || ulimit -n \"$$(ulimit -Hn)\" 2>/dev/null\
              \ || true\nexport PYTHONPATH=\"/opt/pulumi-raycluster/files${PYTHONPATH:+:$PYTHONPATH}\"\npython3 -S -c 'import\
              \ os, select, socket, sys, time\ntries = 0\nwhile \"KUBERNETES_SERVICE_HOST\" in os.environ:\n    try:\n   \
              \     with socket.create_connection((sys.argv[1], int(sys.argv[2])), 2) as link:\n            if not select.select([link],\
              \ [], [], 1)[0] or link.recv(1):\n                break\n        raise OSError(\"the connection was closed\"\
              )\n    except OSError as error:\n        if tries % 120 == 0:\n            print(\"Waiting for the head at %s:%s:\
              \ %s\" % (sys.argv[1], sys.argv[2], error), flush=True)\n        tries += 1\n        time.sleep(0.25)\n' queued-head-svc.released.svc.cluster.local\
              \ 6379\nif [ -e /var/run/pulumi-raycluster/started ]; then\n  echo \"Ray has run in this pod before. Waiting\
              \ for the autoscaler to replace the pod.\"\n  trap 'exit 0' TERM; while :; do sleep 1; done\nfi\n: >/var/run/pulumi-raycluster/started\n\
              exec ray start --address=queued-head-svc.released.svc.cluster.local:6379 --block --dashboard-agent-listen-port=52365\
              \ --metrics-export-port=8080 --num-cpus=1"
          volumes:
          - name: raycluster-packed
            projected:
              sources:
              - secret:
                  name: queued-code-e609a08234-0
              - secret:
                  name: queued-code-e609a08234-1
                  optional: true
              - secret:
                  name: queued-code-e609a08234-2
                  optional: true
              - secret:
                  name: queued-code-e609a08234-3
                  optional: true
              - secret:
                  name: queued-code-e609a08234-4
                  optional: true
              - secret:
                  name: queued-code-e609a08234-5
                  optional: true
              - secret:
                  name: queued-code-e609a08234-6
                  optional: true
              - secret:
                  name: queued-code-e609a08234-7
                  optional: true
              - secret:
                  name: queued-code-e609a08234-8
                  optional: true
          - name: raycluster-files
            emptyDir: {}
          - name: raycluster-working-dirs
            emptyDir: {}
          - name: raycluster-texts
            projected:
              sources:
              - secret:
                  name: queued-raycluster-files
                  items:
                  - key: lib_shared.py-befbd987
                    path: lib/shared.py
              - secret:
                  name: queued-raycluster-secrets
                  items:
                  - key: b
                    path: key
          - name: raycluster-started
            emptyDir: {}
          - name: shared-mem
            emptyDir:
              medium: Memory
          automountServiceAccountToken: false
          enableServiceLinks: false
          terminationGracePeriodSeconds: 30
          initContainers:
          - env:
            - name: FQ_RAY_IP
              value: queued-head-svc.released.svc.cluster.local
            - name: RAY_IP
              value: queued-head-svc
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
            - name: raycluster-texts
              mountPath: /opt/pulumi-raycluster/texts
              readOnly: true
            - name: raycluster-files
              mountPath: /opt/pulumi-raycluster/files
              readOnly: false
            - name: raycluster-working-dirs
              mountPath: /opt/pulumi-raycluster/working-dirs
              readOnly: false
            terminationMessagePolicy: FallbackToLogsOnError
          tolerations:
          - key: gpu
            operator: Exists
          imagePullSecrets:
          - name: registry
          schedulingGates:
          - name: kueue.x-k8s.io/admission
  head-named-svc:
    apiVersion: v1
    kind: Service
    metadata:
      name: jobs
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        team: ml
        ray.io/cluster: queued
        pulumi-raycluster/owner: rendered
        a: b
        ray.io/node-type: head
    spec:
      type: NodePort
      selector:
        ray.io/cluster: queued
        ray.io/node-type: head
      ports:
      - name: dashboard
        port: 8265
        targetPort: 8265
        appProtocol: tcp
      publishNotReadyAddresses: true
  serve-svc:
    apiVersion: v1
    kind: Service
    metadata:
      name: queued-serve-svc
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        team: ml
        ray.io/cluster: queued
        pulumi-raycluster/owner: rendered
    spec:
      type: ClusterIP
      selector:
        ray.io/cluster: queued
        ray.io/node-type: head
      ports:
      - name: serve
        port: 8000
        targetPort: 8000
  dashboard-svc:
    apiVersion: v1
    kind: Service
    metadata:
      name: queued-dashboard-svc
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        team: ml
        ray.io/cluster: queued
        pulumi-raycluster/owner: rendered
    spec:
      type: ClusterIP
      selector:
        ray.io/cluster: queued
      ports:
      - name: dashboard-agent
        port: 52365
        targetPort: 52365
  head-ingress:
    apiVersion: networking.k8s.io/v1
    kind: Ingress
    metadata:
      name: queued-head-ingress
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        team: ml
        ray.io/cluster: queued
        pulumi-raycluster/owner: rendered
    spec:
      rules:
      - http:
          paths:
          - path: /
            pathType: Prefix
            backend:
              service:
                name: jobs
                port:
                  name: dashboard
        host: ray.example.com
      ingressClassName: nginx
      tls:
      - secretName: site
        hosts:
        - ray.example.com
  auth:
    apiVersion: v1
    kind: Secret
    metadata:
      name: queued-auth
      namespace: released
      labels:
        app.kubernetes.io/name: ray
        app.kubernetes.io/created-by: pulumi-raycluster
        team: ml
        ray.io/cluster: queued
        pulumi-raycluster/owner: rendered
    data:
      auth_token: dmFsdWUgb2YgYw==
