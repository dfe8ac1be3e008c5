"""The ConfigMap that carries `agent/` to pods, where it is the flat package `raycluster_agent`.

A ConfigMap has no folders. A volume's `items` could make them, but then pod templates would list the source files,
and a release that added one would restart pods. So each file goes by its bare name, and its imports are adjusted.
"""

import base64
import io
import re
import zipfile
from functools import cache
from importlib.resources import files

from ..spec.tree import Json
from .instance import Instance
from .versions import Feature

#: Pods run these by their paths. Python imports the others from the zip file.
_SCRIPTS = ("certificate.py", "fence.py", "haproxy_wrapper.py", "pre_stop.py")
_ZIP = "modules.zip"
_INIT = f'__path__.append(__path__[0] + "/{_ZIP}")\n'


def code_objects(instance: Instance) -> dict[str, Json]:
    return {instance.agent_key: agent_config_map(instance)}


def agent_config_map(instance: Instance) -> Json:
    body: Json = {"data": dict(_flat_sources())}
    if instance.has(Feature.ZIPPED_AGENT):
        # The state holds three copies of it for each generation, and is written whole after each step.
        scripts = {name: _flat_sources()[name] for name in _SCRIPTS}
        body = {"data": scripts | {"__init__.py": _INIT}, "binaryData": {_ZIP: _zipped_modules()}}
    return instance.object("ConfigMap", instance.own(instance.agent_key), **body, immutable=True)


@cache
def _zipped_modules() -> str:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, source in _flat_sources().items():
            if name not in _SCRIPTS:
                # An entry made from its name alone has a fixed date, so a saved plan holds.
                archive.writestr(zipfile.ZipInfo(name), source, zipfile.ZIP_DEFLATED, 9)
    return base64.b64encode(packed.getvalue()).decode()


@cache
def _flat_sources() -> dict[str, str]:
    top = list((files("pulumi_raycluster") / "agent").iterdir())
    nested = [each for folder in top if folder.is_dir() for each in folder.iterdir() if each.name != "__init__.py"]
    sources = {each.name: each.read_text("utf-8") for each in top + nested if each.name.endswith(".py")}
    return {name: _flatten_imports(source) for name, source in sorted(sources.items())}


def _flatten_imports(source: str) -> str:
    """`from ..module` and `from ..folder.module` become `from .module`, and `from ..` becomes `from .`."""
    return re.sub(r"^( *)from \.\.(?:\w+\.)?(\w*) import ", r"\1from .\2 import ", source, flags=re.MULTILINE)
