"""Which files of a folder are shipped."""

import os
from dataclasses import dataclass, replace
from pathlib import Path

from ..spec.limits import MOST_FILES, MOST_FOLDERS, MOST_LEVELS, MOST_LINKS
from .credentials import credential_in, has_credential_name
from .patterns import Pattern, asks_by_name, last_match, leaves_out, read_patterns
from .selection import Rules, Selection
from .sizes import TooLarge, refuse_too_many_bytes
from .tracked import Tracked, repository_of

_NEVER_UNASKED = read_patterns("", [".git", ".env", ".env.*", ".pulumi/", "Pulumi.*.yaml", "__pycache__/", ".DS_Store"])


def read_folder(folder: Path, rules: Rules) -> Selection:
    """Raises OSError or ValueError."""
    walk = Walk(folder, rules)
    walk.start(_patterns_from_above(folder.resolve()), Tracked(walk.top))
    return walk.read()


@dataclass(frozen=True)
class _Scope:
    """What holds inside one folder."""

    git: list[Pattern]
    ray: list[Pattern]
    tracked: Tracked | None
    #: The real paths of the folders that lead to it.
    above: tuple[str, ...] = ()
    #: Git ignores the folder, and tracks something in it all the same.
    ignored: bool = False


class Walk:
    """An entry is an absolute path with forward slashes, and a folder's ends with one."""

    def __init__(self, folder: Path, rules: Rules) -> None:
        self.top, self._rules = _entry(folder.resolve()), rules
        #: The files and folders that a .gitignore has left out, by their paths inside the folder.
        self.ignored: list[str] = []
        self._excludes = read_patterns(self.top, rules.excludes)
        self._pod_excludes, self._job_excludes = (
            read_patterns("/", lines) for lines in (rules.excludes, rules.job_excludes)
        )
        self._reads_gitignore = True
        self._selection = Selection()
        #: Each file that the patterns leave, with the user's own patterns that hold for it.
        self._files: dict[str, list[Pattern]] = {}
        self._folders: list[str] = []
        self._links: list[str] = []

    def start(self, git: list[Pattern], tracked: Tracked | None, *, reads_gitignore: bool = True) -> None:
        self._reads_gitignore = reads_gitignore
        self._walk(self.top, self.top.rstrip("/"), _Scope(git, [], None if self._rules.earlier else tracked))

    def read(self) -> Selection:
        selection = self._selection
        refuse_too_many_bytes({name: os.path.getsize(self.top + name) for name in self._files})
        for name, own in self._files.items():
            with open(self.top + name, "rb") as file:
                content = file.read()
            kind = None if self._rules.earlier else credential_in(self._as_known(name), content)
            selection.differs |= bool(kind)
            if kind and not (
                asks_by_name(self.top + name, own) or asks_by_name(self._in_pod(name), self._pod_excludes)
            ):
                selection.credentials[name] = kind
            else:
                selection.files[name] = content
        return selection

    def _walk(self, folder: str, real: str, scope: _Scope) -> None:
        with os.scandir(folder) as listing:
            items = {item.name: item for item in listing}
        git = _read(folder, ".gitignore") if ".gitignore" in items and self._reads_gitignore else []
        ray = _read(folder, ".rayignore") if ".rayignore" in items else []
        tracked = Tracked(folder) if scope.tracked and ".git" in items else scope.tracked
        scope = _Scope(scope.git + git, scope.ray + ray, tracked, (*scope.above, real), scope.ignored)
        own = scope.ray + self._excludes
        for name, item in sorted(items.items()):
            entry = folder + name + ("/" if _is_folder(item) else "")
            if not (inner := self._admit(entry, own, scope)):
                continue
            if entry.endswith("/"):
                self._enter(entry, item, inner)
            elif os.path.isfile(entry) if item.is_symlink() else item.is_file():
                self._files[entry.removeprefix(self.top)] = own
                if len(self._files) > MOST_FILES:
                    raise TooLarge.of_count(self._files, MOST_FILES)

    def _admit(self, entry: str, own: list[Pattern], scope: _Scope) -> _Scope | None:
        """None for an entry that is left out."""
        name, match = entry.removeprefix(self.top), last_match(entry, own)
        if match and match.leaves_out:
            return None
        if _is_private(entry) and not (match and match.gives_a_name) and not self._is_reported(entry):
            return None
        if self._job_excludes and leaves_out(self._in_pod(name), self._job_excludes):
            self._selection.differs = True
            return None
        if not scope.ignored and (match or not leaves_out(entry, scope.git)):
            return scope
        if (tracked := scope.tracked) and (tracked.has(entry) or tracked.has_below(entry)):
            self._selection.differs = True
            return replace(scope, ignored=not tracked.has(entry))
        if tracked and tracked.failure and not self._selection.warnings:
            self._selection.warnings.append(
                f"all that .gitignore lists is left out, such as {name!r}, even if git tracks it, because git does "
                f"not answer ({tracked.failure}); make `git ls-files` work in that folder"
            )
        self.ignored.append(name)
        return None

    def _enter(self, entry: str, item: os.DirEntry[str], scope: _Scope) -> None:
        name, is_link = entry.removeprefix(self.top), item.is_symlink() or _is_junction(item)
        real = f"{scope.above[-1]}/{item.name}"
        real = os.path.realpath(real).replace(os.sep, "/") if is_link else real
        if real in scope.above:
            return  # A link leads back to a folder that holds it.
        self._folders.append(name)
        if is_link:
            self._links.append(name)
            scope = replace(scope, tracked=scope.tracked and Tracked(entry))
        if len(self._links) > MOST_LINKS:
            raise TooLarge.of_count(self._links, MOST_LINKS, "links to folders, counting each way that leads to one")
        if len(self._folders) > MOST_FOLDERS:
            raise TooLarge.of_count(self._folders, MOST_FOLDERS, "folders")
        if len(scope.above) > MOST_LEVELS:
            raise TooLarge(f"the folders in {name.partition('/')[0]!r} are over the limit of {MOST_LEVELS} levels")
        self._walk(entry, real, scope if scope.ignored else replace(scope, git=_inside(entry, scope.git)))

    def _is_reported(self, entry: str) -> bool:
        """Whether it is left out later, with a warning, as a credential."""
        return not self._rules.earlier and not entry.endswith("/") and has_credential_name(entry)

    def _in_pod(self, name: str) -> str:
        return f"/{self._rules.place}{name}"

    def _as_known(self, name: str) -> str:
        """With the folder's own name, which may be `.aws`."""
        return self.top[self.top.rstrip("/").rfind("/") + 1 :] + name


def _entry(folder: Path) -> str:
    return folder.as_posix().rstrip("/") + "/"


def _is_folder(item: os.DirEntry[str]) -> bool:
    """The entry's own method raises for a link that leads to itself."""
    return os.path.isdir(item) if item.is_symlink() else item.is_dir()


def _is_junction(item: os.DirEntry[str]) -> bool:
    """Windows' other kind of link."""
    return os.name == "nt" and bool(getattr(item.stat(follow_symlinks=False), "st_reparse_tag", 0))


def _is_private(entry: str) -> bool:
    is_environment = entry.endswith("/") and any(os.path.exists(entry + sign) for sign in ("pyvenv.cfg", "conda-meta"))
    return is_environment or leaves_out(entry, _NEVER_UNASKED)


def _inside(folder: str, git: list[Pattern]) -> list[Pattern]:
    """A folder that git ignores was asked for all the same, so the patterns that ignore it do not count inside it."""
    return [pattern for pattern in git if not pattern.covers(folder)] if leaves_out(folder, git) else git


def _patterns_from_above(folder: Path) -> list[Pattern]:
    """Those of the repository, or without one of the project."""
    chain, top = [folder, *folder.parents], repository_of(folder) or Path.cwd().resolve()
    patterns: list[Pattern] = []
    for inner in reversed(chain[: chain.index(top)] if top in chain else []):
        patterns = _inside(_entry(inner), patterns + _read(_entry(inner.parent), ".gitignore"))
    return patterns


def _read(folder: str, name: str) -> list[Pattern]:
    file = Path(folder, name)
    return read_patterns(folder, file.read_text("utf-8-sig", "replace").splitlines() if file.is_file() else [])
