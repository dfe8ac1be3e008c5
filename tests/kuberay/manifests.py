"""Small KubeRay manifests, and ways to import them."""

from pathlib import Path

import pytest
import yaml

from pulumi_raycluster.cli.render import rendered
from pulumi_raycluster.kuberay.importer import import_text
from pulumi_raycluster.kuberay.source import ManifestError

ROOT = Path(__file__).parents[2]
SAMPLES = ROOT.parent / "shared/cases/kuberay-samples"
IMAGE = "rayproject/ray:2.61.0"
SERVE = "applications:\n  - name: app\n    import_path: app:app\n"

#: Without it a manifest gets a network policy and a notice, which few tests are about.
OPEN = {"mode": "disabled"}

needs_samples = pytest.mark.skipif(not SAMPLES.is_dir(), reason="KubeRay's samples are not beside the checkout")


def head(container=None, pod=None, sidecars=(), name="ray-head", **fields):
    containers = [{"name": name, "image": IMAGE, **(container or {})}, *sidecars]
    return {"template": {"spec": {"containers": containers, **(pod or {})}}, **fields}


def worker(container=None, pod=None, **fields):
    return {"groupName": "cpu", **head(container, pod, name="ray-worker", **fields)}


def cluster(first=None, *workers, metadata=None, **spec):
    spec = {"headGroupSpec": first or head(), "workerGroupSpecs": list(workers), "authOptions": OPEN, **spec}
    metadata = {"name": "demo", **(metadata or {})}
    return {"apiVersion": "ray.io/v1", "kind": "RayCluster", "metadata": metadata, "spec": spec}


def service(inner=None, **spec):
    inner = inner or cluster()
    return {**inner, "kind": "RayService", "spec": {"serveConfigV2": SERVE, "rayClusterConfig": inner["spec"], **spec}}


def job(**spec):
    spec = {"entrypoint": "python a.py", "shutdownAfterJobFinishes": True, "rayClusterSpec": cluster()["spec"], **spec}
    return {**cluster(), "kind": "RayJob", "spec": {key: value for key, value in spec.items() if value is not None}}


def plain_object(kind, name, api_version="v1", metadata=None, **body):
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": name, **(metadata or {})}, **body}


def env(**values):
    entries = [{"name": name, "valueFrom" if isinstance(v, dict) else "value": v} for name, v in values.items()]
    return {"env": entries}


def from_secret(name, key):
    return {"secretKeyRef": {"name": name, "key": key}}


def annotated(**annotations):
    return {"annotations": {f"ray.io/{key.replace('_', '-')}": value for key, value in annotations.items()}}


def as_text(*documents):
    dumper = getattr(yaml, "CSafeDumper", yaml.SafeDumper)
    return documents[0] if isinstance(documents[0], str) else yaml.dump_all(documents, Dumper=dumper, sort_keys=False)


def load(*documents, **options):
    return import_text(as_text(*documents), "ray.yaml", **options)


def arguments(*documents, **options):
    return load(*documents, **options).components["demo"].arguments


def notices(*documents, **options):
    imported = load(*documents, **options)
    return "\n".join(imported.notices + imported.warnings)


def errors(*documents, **options):
    with pytest.raises(ManifestError) as raised:
        load(*documents, **options)
    return raised.value.errors


def objects(*documents, **options):
    return {f"{each['kind']}/{each['metadata']['name']}": each for each in rendered(load(*documents, **options))}


def pod_of(workload):
    return workload["spec"]["template"]["spec"]


def head_container(manifest, **options):
    name = "demo-head" if manifest["kind"] == "RayCluster" else "demo-1-head"
    return pod_of(objects(manifest, **options)[f"StatefulSet/{name}"])["containers"][0]


def importable_samples():
    return sorted(SAMPLES.glob("*.yaml"))
