"""Packs a submitted job's working directory as the zip file that Ray expects."""

import io
import stat
import zipfile
from pathlib import Path

from ..errors import RolloutError
from ..packing.folders import read_folder
from ..packing.selection import Rules, credential_warning
from ..packing.sizes import TooLarge
from .target import note


def pack(folder: Path, excludes: list[str]) -> bytes:
    """The same files give the same bytes, so that Ray can reuse what it has."""
    if not folder.is_dir():
        raise RolloutError(f"The working directory {str(folder)!r} is not a folder.")
    packed = io.BytesIO()
    try:
        selection = read_folder(folder, Rules(tuple(excludes)))
        with zipfile.ZipFile(packed, "w") as archive:
            for name, content in selection.files.items():
                entry = zipfile.ZipInfo(name)
                entry.external_attr = (
                    stat.S_IFREG | (0o755 if (folder / name).stat().st_mode & 0o100 else 0o644)
                ) << 16
                archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
    except TooLarge as error:
        advice = "list them in .rayignore, or give another --working-dir"
        raise RolloutError(f"The working directory is too large: {error}.", f"{advice}.") from None
    except (OSError, ValueError) as error:
        raise RolloutError(f"The working directory cannot be packed: {error}") from None
    left_out = [credential_warning(name, kind, ".rayignore") for name, kind in selection.credentials.items()]
    for warning in (*left_out, *selection.warnings):
        note(f"warning: {warning}")
    return packed.getvalue()
