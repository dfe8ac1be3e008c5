"""KubeRay's own samples, which are kept outside the repository."""

import pytest

from tests.kuberay.manifests import REFUSED_SAMPLES, SAMPLES, errors, importable_samples, needs_samples, objects

pytestmark = needs_samples


@pytest.mark.parametrize("sample", importable_samples(), ids=lambda path: path.stem)
def test_a_sample_imports_and_renders_a_head(sample):
    assert any(name.startswith("StatefulSet/") for name in objects(sample.read_text()))


@pytest.mark.parametrize(("name", "labels"), REFUSED_SAMPLES.items())
def test_a_sample_with_a_batch_scheduler_is_refused_for_that_alone(name, labels):
    found = [each.split(": ")[1:] for each in errors((SAMPLES / f"{name}.yaml").read_text())]
    reason = "A batch scheduler or queue cannot be imported yet. Remove it to have each pod scheduled on its own."
    assert found == [[f"metadata.labels.{label}", reason] for label in labels]
