"""`pulumi-raycluster convert FILE`: KubeRay manifests as a Python program."""

import argparse
from typing import Any

from ..kuberay.program import program_text
from . import manifest


def add_command(commands: Any) -> None:
    parser = commands.add_parser(
        "convert", help="print the Pulumi program that deploys a file of KubeRay manifests", epilog=manifest.EPILOG
    )
    manifest.add_options(parser)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    imported = manifest.load(options)
    has_secret_object = any(found.kind == "Secret" for found in imported.objects)
    if has_secret_object or any(component.secrets for component in imported.components.values()):
        manifest.notify("the program holds secret values; move them to `pulumi config set --secret` before committing")
    manifest.write(program_text(imported))
    return 0
