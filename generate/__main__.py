"""The files that are derived from the models. scripts/generate runs this in a checkout; it needs ruff."""

import subprocess
import sys
from pathlib import Path

from .kuberay_fields import fields_text
from .reference import reference_text
from .schema import schema_text
from .surface import components
from .typed_args import args_text

ROOT = Path(__file__).parents[1]
_ARGS = "pulumi_raycluster/args.py"


def generated_files() -> dict[str, str]:
    """Each file's text, by its path in the repository."""
    described = components()
    return {
        _ARGS: tidied(args_text(described)),
        "schema.json": schema_text(described),
        "docs/reference.md": reference_text(described),
        "docs/kuberay-fields.md": fields_text(),
    }


def tidied(source: str) -> str:
    """Drops unused imports and formats, with the project's own ruff settings."""
    for step in (["check", "--select", "F401", "--fix-only"], ["format"]):
        command = [sys.executable, "-m", "ruff", *step, "--quiet", "--stdin-filename", _ARGS, "-"]
        source = subprocess.check_output(command, input=source, cwd=ROOT, encoding="utf-8")
    return source


if __name__ == "__main__":
    for path, text in generated_files().items():
        (ROOT / path).write_text(text, encoding="utf-8", newline="\n")
        print(f"wrote {path}")
