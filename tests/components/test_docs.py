"""Every Python sample of the manual runs, under Pulumi's mocks, and every link leads somewhere."""

import json
import re
import textwrap
from pathlib import Path

import pulumi
import pytest

import pulumi_raycluster
from tests.folders import folder_with
from tests.kuberay import manifests
from tests.specs import IMAGE

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
SAMPLES = {
    f"{page.name}:{number}": textwrap.dedent(sample)
    for page in PAGES
    for number, sample in enumerate(re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL), 1)
}


@pytest.mark.parametrize("sample", SAMPLES)
def test_a_sample_declares_a_component(run, sample, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rays = manifests.cluster(manifests.head(), manifests.worker(groupName="gpu"))
    for file, name in (("service.yaml", "api"), ("echo.yaml", "echo")):
        Path(file).write_text(manifests.as_text({**manifests.service(rays), "metadata": {"name": name}}))
    folder_with(tmp_path, {"app/chat.py": ""})
    known = {name: getattr(pulumi_raycluster, name) for name in pulumi_raycluster.__all__}
    monkeypatch.setenv("PULUMI_CONFIG", json.dumps({"project:image": IMAGE}))
    stack = run(lambda: exec(SAMPLES[sample], {"pulumi": pulumi, "image": IMAGE, **known}))
    assert any(each.type.startswith("raycluster:index:") for each in stack.registered.values())


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_file_and_a_heading(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^-\w ]", "", each).lower().replace(" ", "-") for each in headings]


def test_the_production_guide_shows_its_example():
    assert SAMPLES["production.md:1"] == (ROOT / "examples/llm/__main__.py").read_text()
