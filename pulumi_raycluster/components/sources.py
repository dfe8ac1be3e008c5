"""Reads one source of files: bytes, a path, or an asset or an archive of Pulumi's."""

import unicodedata
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path, PurePath

import pulumi

from ..packing.archives import read_archive
from ..packing.folders import read_folder
from ..packing.patterns import without_excluded
from ..packing.selection import Rules, Selection
from ..packing.sizes import refuse_too_many_bytes
from ..spec.problems import shown

Source = bytes | PurePath | pulumi.Asset | pulumi.Archive


def read_source(source: Source, rules: Rules) -> Selection:
    """A file that is given by itself is never held back. Raises OSError or ValueError."""
    if isinstance(source, bytes):
        return Selection({"": source})
    if isinstance(source, pulumi.StringAsset):
        return Selection({"": source.text.encode()})
    if isinstance(source, pulumi.AssetArchive):
        return _read_assets(source, rules)
    if not isinstance(source, PurePath | pulumi.FileAsset | pulumi.FileArchive):
        raise ValueError("a preview reads nothing remote; download it first, or give its URI as a `working_dir`")
    place = Path(source if isinstance(source, PurePath) else source.path)
    if place.is_dir():
        return _with_composed_names(read_folder(place, rules))
    if isinstance(source, pulumi.FileArchive):
        return _with_composed_names(read_archive(place, rules))
    refuse_too_many_bytes({place.name: place.stat().st_size})
    return Selection({"": place.read_bytes()})


def joined(name: str, inner: str) -> str:
    """The path of a source's file, where the source has the key `name`."""
    if not inner:
        return name
    return inner if name == "." else f"{name.removesuffix('/')}/{inner}"


def placed_at(name: str, rules: Rules) -> Rules:
    return rules if name == "." else replace(rules, place=f"{rules.place}{name.removesuffix('/')}/")


def not_excluded(names: Iterable[str], rules: Rules) -> set[str]:
    """Of paths that start where the rules' folder does."""
    in_pod = (rules.place + name for name in without_excluded(names, rules.excludes))
    return {name.removeprefix(rules.place) for name in without_excluded(in_pod, rules.job_excludes)}


def named(source: Source) -> str:
    place = source if isinstance(source, PurePath) else getattr(source, "path", None)
    return shown(str(place)) if place else f"the {type(source).__name__}"


def _read_assets(archive: pulumi.AssetArchive, rules: Rules) -> Selection:
    whole = Selection(differs=bool(rules.job_excludes))
    for name, source in archive.assets.items():
        part = read_source(source, placed_at(name, rules))
        whole.files |= {joined(name, inner): content for inner, content in part.files.items()}
        whole.credentials |= {joined(name, inner): kind for inner, kind in part.credentials.items()}
        whole.warnings += part.warnings
        whole.differs |= part.differs
    kept = not_excluded([*whole.files, *whole.credentials], rules)
    whole.files = {name: content for name, content in whole.files.items() if name in kept}
    whole.credentials = {name: kind for name, kind in whole.credentials.items() if name in kept}
    return whole


def _with_composed_names(selection: Selection) -> Selection:
    """macOS may spell an accent in a name otherwise than the repository does."""
    files: dict[str, bytes] = {}
    for name, content in selection.files.items():
        if files.setdefault(unicodedata.normalize("NFC", name), content) != content:
            raise ValueError(f"two files are named {name!r}, with the accents spelt differently; rename one")
    return replace(selection, files=files)
