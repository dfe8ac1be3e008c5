"""A module of the package and all that it imports, as a zip file for a pod that lasts no longer than one run."""

import ast
import base64
import io
import zipfile
from functools import cache
from importlib.resources import files
from importlib.util import resolve_name

_PACKAGE = "pulumi_raycluster"


@cache
def zipped_code(module: str) -> str:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for path, source in sorted(_with_imports(module, {}).items()):
            archive.writestr(path, source)
    return base64.b64encode(packed.getvalue()).decode()


def _with_imports(module: str, found: dict[str, str]) -> dict[str, str]:
    """Adds the source of a module, of its packages and of all that they import at their top level, by path."""
    folder, package = module.replace(".", "/"), module.rpartition(".")[0]
    for path, base in ((f"{folder}.py", package), (f"{folder}/__init__.py", module)):
        file = files(_PACKAGE).joinpath(path.partition("/")[2])
        if "/" in path and path not in found and file.is_file():
            found[path] = file.read_text("utf-8")
            modules = [package] if package else []
            for node in ast.parse(found[path]).body:
                if isinstance(node, ast.ImportFrom) and node.level:
                    source = resolve_name("." * node.level + (node.module or ""), base)
                    modules += [source, *(f"{source}.{alias.name}" for alias in node.names)]
            for imported in modules:
                _with_imports(imported, found)
    return found
