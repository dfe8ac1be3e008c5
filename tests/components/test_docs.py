"""Every Python sample of the manual is previewed under Pulumi's mocks, its commands parse, and its links hold."""

import argparse
import json
import re
import shlex
import textwrap
from pathlib import Path
from unittest.mock import create_autospec

import pulumi
import pytest
import yaml

import pulumi_raycluster
from pulumi_raycluster import cli
from pulumi_raycluster.rollout.runs.on_request import RunResult
from tests.folders import folder_with
from tests.kuberay import manifests
from tests.specs import IMAGE

ROOT = Path(__file__).parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("examples/*/*.md")])
BLOCKS = [
    (f"{page.relative_to(ROOT)}:{number}", language, textwrap.dedent(block))
    for page in PAGES
    for number, (language, block) in enumerate(re.findall(r"```(\w*)\n(.*?)```", page.read_text(), re.DOTALL), 1)
]
(AIRFLOW,) = (block for _, _, block in BLOCKS if "from airflow" in block)
(ARGO,) = (block for _, language, block in BLOCKS if language == "yaml")
SAMPLES = {place: block for place, language, block in BLOCKS if language == "python" and block != AIRFLOW}
CLIENTS = [place for place, sample in SAMPLES.items() if "run_job(" in sample]
COMMANDS = sorted(
    {
        found
        for _, language, block in BLOCKS
        if language and block != AIRFLOW
        for found in re.findall(r"pulumi-raycluster (\w[^#>|\n]*)", block)
    }
)
#: Where messages, comments and examples name a page of the manual.
SOURCES = ("pulumi_raycluster/**/*.py", "generate/*.py", "examples/*/*", "scripts/*", "benchmarks/*.py", "lab/*")


def leads_somewhere(target, anchor):
    if not anchor or not target.exists():
        return target.exists()
    text = re.sub(r"```.*?```", "", target.read_text(), flags=re.DOTALL)
    headings = [re.sub(r"[^-\w ]", "", each).lower().replace(" ", "-") for each in re.findall(r"(?m)^#+ (.*)", text)]
    return anchor in headings + re.findall(r'<a id="(.*?)">', text)


@pytest.mark.parametrize("preview", [True, False], ids=["preview", "up"])
@pytest.mark.parametrize("sample", [each for each in SAMPLES if each not in CLIENTS])
def test_a_sample_declares_a_component(run, sample, preview, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rays = manifests.cluster(manifests.head(), manifests.worker(groupName="gpu"))
    for file, name in (("service.yaml", "api"), ("echo.yaml", "echo")):
        Path(file).write_text(manifests.as_text({**manifests.service(rays), "metadata": {"name": name}}))
    folder_with(tmp_path, {"app/chat.py": ""})
    known = {name: getattr(pulumi_raycluster, name) for name in pulumi_raycluster.__all__}
    monkeypatch.setenv("PULUMI_CONFIG", json.dumps({"project:image": IMAGE}))
    stack = run(lambda: exec(SAMPLES[sample], {"pulumi": pulumi, "image": IMAGE, **known}), preview=preview)
    assert any(each.type.startswith("raycluster:index:") for each in stack.registered.values())


@pytest.mark.parametrize("sample", CLIENTS)
def test_a_sample_that_starts_a_run_fits_the_real_function(sample, monkeypatch):
    failed = RunResult(name="embed-1", state="failed", exit_code=1, cause="no data")
    monkeypatch.setattr(pulumi_raycluster, "run_job", create_autospec(pulumi_raycluster.run_job, return_value=failed))
    with pytest.raises(RuntimeError, match="no data"):
        exec(SAMPLES[sample], {})


def test_no_sample_escapes_under_another_language():
    declares = re.compile(r"\b(RayCluster|RayService|RayJob|from_kuberay|run_job)\(")
    others = [(place, language, block) for place, language, block in BLOCKS if language != "python" and block != ARGO]
    assert [place for place, language, block in others if language not in ("", "sh") or declares.search(block)] == []


def commands_of_pipelines():
    """With a date in place of each of the tool's own variables."""
    airflow, argo = (re.sub(r"{{.*?}}", "2026-12-30", each) for each in (AIRFLOW, ARGO))
    container = yaml.safe_load(argo)[0]["container"]
    return [
        re.search(r'"pulumi-raycluster (.*)"', airflow)[1],
        shlex.join(container["command"][1:] + container["args"]),
    ]


@pytest.mark.parametrize("command", [*COMMANDS, *commands_of_pipelines()])
def test_a_command_is_one_that_the_program_takes(command, monkeypatch):
    parse = argparse.ArgumentParser.parse_args

    def only_parse(parser, words):
        parse(parser, words)
        return argparse.Namespace(run=lambda _: 0)

    monkeypatch.setattr(argparse.ArgumentParser, "parse_args", only_parse)
    assert cli.main(shlex.split(command)) == 0


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_to_a_file_and_a_heading(page):
    links = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text())
    assert [link for link in links if not leads_somewhere(page.parent / link[0] if link[0] else page, link[1])] == []


def test_every_page_that_the_source_or_an_example_names_exists():
    files = [*PAGES, *(each for pattern in SOURCES for each in ROOT.glob(pattern) if each.is_file())]
    named = {
        (str(file.relative_to(ROOT)), path, anchor)
        for file in files
        for path, anchor in re.findall(r"(?<![\w/])(docs/[-\w]+\.\w+)#?([-\w]*)", file.read_text())
    }
    assert ("pulumi_raycluster/cli/__init__.py", "docs/on-call-role.yaml", "") in named
    assert sorted(each for each in named if not leads_somewhere(ROOT / each[1], each[2])) == []


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text().partition("## Docs")[2]
    assert [page.name for page in ROOT.glob("docs/*.md") if f"(docs/{page.name})" not in readme] == []


def test_the_production_guide_begins_with_its_example():
    first = next(sample for place, sample in SAMPLES.items() if place.startswith("docs/production.md:"))
    assert first == (ROOT / "examples/llm/__main__.py").read_text()
