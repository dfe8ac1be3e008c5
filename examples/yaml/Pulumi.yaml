name: raycluster-yaml
description: A Ray service from Pulumi YAML. It needs pulumi-resource-raycluster on the PATH.
runtime: yaml
config:
  version: {type: string, default: "1"}
resources:
  hello:
    type: raycluster:RayService
    properties:
      cluster:
        image: rayproject/ray:2.61.0
        env:
          VERSION: ${version}
        head: {cpu: 2, cpuRequest: 100m, memory: 3Gi, memoryRequest: 1Gi}
      serve:
        applications:
          - {name: hello, import_path: "hello:app"}
      files:
        hello.py: |
          import os
          from ray import serve

          @serve.deployment
          def hello():
              return f"Hello from version {os.environ['VERSION']}"

          app = hello.bind()
outputs:
  url: ${hello.url}
  generation: ${hello.generation}
