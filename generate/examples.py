"""The schema's example of each component, by language.

No group is named `cpu` or `gpu`: Pulumi YAML's type checker takes such a group for the field of that name.
"""

EXAMPLES = {
    "RayCluster": {
        "typescript": """\
import * as raycluster from "pulumi-raycluster";

const batch = new raycluster.RayCluster("batch", {
    image: "rayproject/ray:2.61.0",
    workers: { small: { replicas: 4, cpu: 8, memory: "32Gi" } },
});
export const dashboard = batch.dashboardUrl;
""",
        "yaml": """\
resources:
  batch:
    type: raycluster:RayCluster
    properties:
      image: rayproject/ray:2.61.0
      workers:
        small: {replicas: 4, cpu: 8, memory: 32Gi}
""",
    },
    "RayService": {
        "typescript": """\
import * as raycluster from "pulumi-raycluster";

const api = new raycluster.RayService("api", {
    cluster: { image: "example.com/chat:7", rayVersion: "2.61.0", workers: { a100: { replicas: 2, gpu: 1 } } },
    serve: { applications: [{ name: "chat", import_path: "chat:app" }] },
});
export const url = api.url;
""",
        "yaml": """\
resources:
  api:
    type: raycluster:RayService
    properties:
      cluster:
        image: example.com/chat:7
        rayVersion: 2.61.0
        workers:
          a100: {replicas: 2, gpu: 1}
      serve:
        applications:
          - {name: chat, import_path: "chat:app"}
""",
    },
    "RayJob": {
        "typescript": """\
import * as raycluster from "pulumi-raycluster";

const train = new raycluster.RayJob("train", {
    entrypoint: "python /app/train.py",
    cluster: { image: "example.com/train:7", rayVersion: "2.61.0", workers: { a100: { replicas: 2, gpu: 1 } } },
});
export const revision = train.revision;
""",
        "yaml": """\
resources:
  train:
    type: raycluster:RayJob
    properties:
      entrypoint: python /app/train.py
      cluster:
        image: example.com/train:7
        rayVersion: 2.61.0
        workers:
          a100: {replicas: 2, gpu: 1}
""",
    },
}
