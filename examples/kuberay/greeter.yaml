apiVersion: v1
kind: ConfigMap
metadata:
  name: greeter-code
data:
  greeter.py: |
    import os

    from ray import serve


    @serve.deployment
    def greet():
        return f"{os.environ['GREETING']} from a KubeRay manifest"


    app = greet.bind()
---
apiVersion: ray.io/v1
kind: RayService
metadata:
  name: greeter
spec:
  serveConfigV2: |
    applications:
      - name: greeter
        import_path: greeter:app
  rayClusterConfig:
    headGroupSpec:
      rayStartParams:
        num-cpus: "0"
      template: &pod
        spec:
          containers:
            - name: ray
              image: rayproject/ray:2.61.0
              env:
                - {name: GREETING, value: Hi}
                - {name: PYTHONPATH, value: /code}
              resources:
                requests: {cpu: 100m, memory: 1Gi}
                limits: {cpu: 2, memory: 3Gi}
              volumeMounts:
                - {name: code, mountPath: /code}
          volumes:
            - name: code
              configMap: {name: greeter-code}
    workerGroupSpecs:
      - groupName: cpu
        replicas: 1
        template: *pod
