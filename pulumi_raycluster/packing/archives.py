"""The files of a .zip or .tar archive."""

import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, NamedTuple

from ..spec.files import is_relative
from ..spec.limits import MOST_BYTES, MOST_FILES, MOST_FOLDERS, MOST_LEVELS, MOST_LINKS
from .folders import Walk
from .patterns import asking_for
from .selection import Rules, Selection
from .sizes import TooLarge, refuse_too_many_bytes

SUFFIXES = (".zip", ".jar", ".tar", ".tgz", ".tar.gz")
#: `git archive` writes the commit into the archive's comment.
_COMMIT = re.compile(r"[0-9a-f]{40}([0-9a-f]{24})?")
_ZIPPED_ON_UNIX = 3


class _Member(NamedTuple):
    name: str
    size: int
    open: Callable[[], IO[bytes] | None]
    is_folder: bool
    is_link: bool = False


def read_archive(archive: Path, rules: Rules) -> Selection:
    """It is taken for the folder that it holds, so that the same files are left out. Raises OSError or ValueError."""
    with TemporaryDirectory() as folder:
        extract = _extract_zip if archive.suffix.lower() in (".zip", ".jar") else _extract_tar
        try:
            names, comment = extract(archive, Path(folder))
        except TooLarge as error:
            # No pattern helps, as all of an archive is unpacked first.
            raise ValueError(f"{error}. To go on, make the archive without them") from None
        except (zipfile.BadZipFile, tarfile.TarError, EOFError, KeyError, RuntimeError, zlib.error):
            raise ValueError("it is damaged, encrypted, or links to a file outside itself") from None
        all_tracked = bool(_COMMIT.fullmatch(comment)) and not rules.earlier
        walk = Walk(Path(folder), rules)
        # Git is never run on an archive, whose .git/config could name a program.
        walk.start([], None, reads_gitignore=not all_tracked)
        selection = walk.read()
    selection.differs |= all_tracked
    selection.warnings += _ignored_code(names, walk.ignored)
    return selection


def _extract_zip(archive: Path, folder: Path) -> tuple[list[str], str]:
    with zipfile.ZipFile(archive) as zipped:
        entries = zipped.infolist()
        for entry in entries:
            if "\\" in entry.filename and entry.create_system != _ZIPPED_ON_UNIX:
                raise ValueError(f"its entry {entry.filename!r} has Windows' backslashes; zip it with another tool")
        members = (
            _Member(entry.filename, entry.file_size, partial(zipped.open, entry), entry.is_dir()) for entry in entries
        )
        return _write(_files_among(members), folder), zipped.comment.decode("latin-1")


def _extract_tar(archive: Path, folder: Path) -> tuple[list[str], str]:
    with tarfile.open(archive) as tar:
        members = (
            _Member(info.name, info.size, partial(tar.extractfile, info), info.isdir(), info.issym() or info.islnk())
            for info in tar
        )
        return _write(_files_among(members), folder), tar.pax_headers.get("comment", "")


def _files_among(members: Iterable[_Member]) -> list[_Member]:
    """It stops at the first limit, as a tar file must be decompressed to be listed."""
    files, folders, links, size = list[_Member](), list[str](), list[str](), 0
    for member in members:
        name, size = member.name.removeprefix("./"), size + member.size
        if member.is_folder:
            folders.append(name)
        elif not is_relative(name):
            raise ValueError(f"its entry {member.name!r} is not a relative path inside it")
        else:
            files.append(member._replace(name=name))
        links += [name] if member.is_link else []
        if len(files) > MOST_FILES:
            raise TooLarge.of_count((file.name for file in files), MOST_FILES, "files in the archive")
        if len(folders) > MOST_FOLDERS:
            raise TooLarge.of_count(folders, MOST_FOLDERS, "folders in the archive")
        if len(links) > MOST_LINKS:
            raise TooLarge.of_count(links, MOST_LINKS, "links in the archive")
        if name.count("/") > MOST_LEVELS:
            raise TooLarge(f"the folders in {name.partition('/')[0]!r} are over the limit of {MOST_LEVELS} levels")
        if size > MOST_BYTES:
            refuse_too_many_bytes({file.name: file.size for file in files})
    return files


def _write(files: list[_Member], folder: Path) -> list[str]:
    sizes, total, made = dict[str, int](), 0, set[Path]()
    for member in files:
        target = folder / member.name
        # On Windows, a backslash or a drive in a name could lead out of the folder.
        if target.parts[: len(folder.parts)] != folder.parts or ".." in target.parts[len(folder.parts) :]:
            raise ValueError(f"its entry {member.name!r} is not a relative path inside it")
        if not (content := member.open()):
            raise ValueError(f"its entry {member.name!r} is not a file")
        if target.parent not in made:
            target.parent.mkdir(parents=True, exist_ok=True)
            made.add(target.parent)
        sizes[member.name] = target.write_bytes(content.read())
        # A link has no size until it is followed.
        if (total := total + sizes[member.name]) > MOST_BYTES:
            refuse_too_many_bytes(sizes)
    return list(sizes)


def _ignored_code(names: list[str], ignored: list[str]) -> list[str]:
    """An archive does not say what git tracks, and a missing module fails only once the cluster is up."""
    files, folders = set(ignored), tuple(entry for entry in ignored if entry.endswith("/"))
    code = [name for name in names if name.endswith(".py") and (name in files or name.startswith(folders))]
    if not code:
        return []
    entry = next((folder for folder in folders if code[0].startswith(folder)), code[0])
    more = f" and {len(code) - 1:,} more Python files" if len(code) > 1 else ""
    advice = f"add {asking_for(entry)!r} to `exclude_files` to ship it, or {entry!r} to leave it out with no warning"
    return [f"the archive's .gitignore leaves out {code[0]!r}{more}; {advice}"]
