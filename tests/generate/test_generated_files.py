"""The committed files match the models."""

import re

import pytest

from generate.__main__ import ROOT, generated_files


@pytest.fixture(scope="module")
def generated() -> dict[str, str]:
    return generated_files()


@pytest.mark.parametrize("path", ["pulumi_raycluster/args.py", "schema.json", "docs/reference.md"])
def test_the_committed_file_is_current(generated: dict[str, str], path: str) -> None:
    committed = (ROOT / path).read_text(encoding="utf-8")
    assert committed == generated[path], f"{path} differs from the models; run scripts/generate"


@pytest.mark.parametrize(
    "row",
    [
        "| `hosts` | *plain* `int` | `1` | Pods in each replica",
        "| `serve_on_head` | `bool` | `True` |",
        "| `cluster` | *plain* [Cluster](#cluster) | required |",
        "| `url` | `str` | The URL of the applications",
    ],
)
def test_the_reference_shows_types_defaults_and_outputs(generated: dict[str, str], row: str) -> None:
    assert row in generated["docs/reference.md"]


def test_the_reference_begins_with_a_dozen_arguments_that_link_to_their_entries(generated: dict[str, str]) -> None:
    _, first, *others = generated["docs/reference.md"].split("\n## ")
    links = re.findall(r"^\| \[`(\w+)`\]\(#(.*?)\) \|", first, re.MULTILINE)
    assert len(dict(links)) == 12
    for name, anchor in links:
        assert "".join(others).count(f'\n| <a id="{anchor}"></a>`{name}` |') == 1
