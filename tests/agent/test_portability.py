"""The agent runs on the user's image, which may have Python 3.9 and nothing but Ray."""

import ast
import sys
from pathlib import Path

import pytest

from pulumi_raycluster import agent

FILES = {path.name: path.read_text() for path in sorted(Path(agent.__file__).parent.glob("*.py"))}


def imports(source):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (each.name for each in node.names)
        elif isinstance(node, ast.ImportFrom) and node.level != 1:
            yield "." * node.level + (node.module or "")


def test_only_what_runs_in_a_proxy_imports_more_than_the_standard_library_and_serve_brings_that():
    foreign = [
        (name, module)
        for name, source in FILES.items()
        for module in imports(source)
        if module.partition(".")[0] not in sys.stdlib_module_names
    ]
    assert foreign == [("canary.py", "aiohttp"), ("canary.py", "yarl"), ("middleware.py", "starlette.middleware")]


@pytest.mark.parametrize("name", FILES)
def test_python_3_9_can_load_it(name):
    tree = ast.parse(FILES[name], feature_version=(3, 9))
    # Python 3.9 parses `A | None`, but cannot evaluate it.
    has_union = any(isinstance(node, ast.BinOp) and ast.unparse(node).endswith("| None") for node in ast.walk(tree))
    assert not has_union or "__future__" in imports(FILES[name])
