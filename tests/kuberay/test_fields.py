"""The table of fields against the docs and against the operator's own schemas."""

import os
from pathlib import Path

import pytest

from generate.kuberay_fields import fields_text
from pulumi_raycluster.kuberay.fields import SECTIONS
from pulumi_raycluster.spec.documents import load_document
from tests.kuberay.manifests import ROOT

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
CRDS = Path(os.environ.get("LAB_ENGINE") or CACHE / "ray-lab-engine") / "kuberay-config/crd/bases"


def test_the_docs_show_the_table():
    assert (ROOT / "docs/kuberay-fields.md").read_text("utf-8") == fields_text(), "run scripts/generate"


def without_a_row(schema, section, path):
    for key, inner in schema.get("properties", {}).items():
        if key not in SECTIONS[section]:
            yield f"{path}.{key}"
            continue
        shape = SECTIONS[section][key].shape
        shape, inner = (shape[0], inner["items"]) if isinstance(shape, list) else (shape, inner)
        if isinstance(shape, tuple):
            yield from (f"{path}.{key}={value}" for value in inner.get("enum", []) if value not in shape)
        elif isinstance(shape, str) and shape in SECTIONS:
            yield from without_a_row(inner, shape, f"{path}.{key}")


@pytest.mark.skipif(not CRDS.is_dir(), reason="the operator is not built")
@pytest.mark.parametrize("kind", ["RayCluster", "RayService", "RayJob"])
def test_every_property_of_the_crd_has_a_row(kind):
    versions = load_document((CRDS / f"ray.io_{kind.lower()}s.yaml").read_text())["spec"]["versions"]
    assert [each["name"] for each in versions] == ["v1", "v1alpha1"]
    for version in versions:
        assert list(without_a_row(version["schema"]["openAPIV3Schema"], kind, version["name"])) == []
