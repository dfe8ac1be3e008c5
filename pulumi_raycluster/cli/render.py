"""`pulumi-raycluster render FILE`: the Kubernetes objects that KubeRay manifests become."""

import argparse
import re
from dataclasses import replace
from secrets import token_urlsafe
from typing import TYPE_CHECKING, Any

import yaml

from ..kuberay.importer import Imported
from ..kuberay.objects import in_stages
from ..render.kinds import instance_of
from ..render.objects import objects_for_kubectl
from ..spec.security import TOKEN_KEY
from ..spec.tree import Json
from . import manifest

if TYPE_CHECKING:
    _SafeDumper = yaml.SafeDumper
else:
    _SafeDumper = getattr(yaml, "CSafeDumper", yaml.SafeDumper)

#: Text that kubectl would take for a number or a boolean, though PyYAML would not.
_AMBIGUOUS = re.compile(r"[yYnN]|[-+]?[\d.][\d._]*([eE][-+]?\d+)?|[-+]?0[oOxXbB]\w+")


class _Dumper(_SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True


def _text(dumper: _Dumper, text: str) -> yaml.ScalarNode:
    style = "|" if "\n" in text else "'" if _AMBIGUOUS.fullmatch(text) else None
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, style)


_Dumper.add_representer(str, _text)


def add_command(commands: Any) -> None:
    parser = commands.add_parser(
        "render", help="print the Kubernetes objects for a file of KubeRay manifests", epilog=manifest.EPILOG
    )
    manifest.add_options(parser)
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    objects = rendered(manifest.load(options))
    manifest.write(yaml.dump_all(objects, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=2**20))
    return 0


def rendered(imported: Imported) -> list[Json]:
    """Pods have their namespace in the head's address, so what names none is put in `default`, all alike."""
    for found in imported.objects:
        found.place_in(found.manifest["metadata"].get("namespace") or "default")
    objects = [found.manifest for stage in in_stages(imported.objects) for found in stage]
    for component in imported.components.values():
        instance = instance_of(component.spec, secrets=component.secrets)
        if instance.cluster.auth and not instance.cluster.auth_token:
            instance = replace(instance, secrets={**component.secrets, TOKEN_KEY: token_urlsafe(32)})
        objects += objects_for_kubectl(instance)
    return objects
