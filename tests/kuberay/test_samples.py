"""KubeRay's own samples, which are kept outside the repository."""

import pytest

from tests.kuberay.manifests import importable_samples, needs_samples, objects

pytestmark = needs_samples


@pytest.mark.parametrize("sample", importable_samples(), ids=lambda path: path.stem)
def test_a_sample_imports_and_renders_a_head(sample):
    assert any(name.startswith("StatefulSet/") for name in objects(sample.read_text()))
