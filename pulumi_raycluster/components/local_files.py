"""Reads what the arguments name on the disk: a Serve config, `files`, and local working directories."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path as FilePath
from pathlib import PurePath
from typing import Any

import pulumi

from ..packing.archives import SUFFIXES
from ..packing.code import Contents
from ..packing.patterns import without_excluded
from ..packing.selection import Rules, Selection, credential_warning
from ..packing.sizes import TooLarge
from ..spec.documents import load_document
from ..spec.files import Tree, name_fault, packed_code, packed_digest, packed_files, working_dir_paths
from ..spec.limits import MOST_FILES, MOST_LISTED_FILES, holds_files, size_problem
from ..spec.llm.configs import config_paths, read_config, shipped_file
from ..spec.placeholders import UNKNOWN, is_placeholder, secret_key
from ..spec.problems import Path, Problem
from ..spec.serve import ServeConfig
from ..spec.tree import Json, copied, dig
from .sources import Source, joined, named, not_excluded, placed_at, read_source

_CONFIG_SUFFIXES = (".yaml", ".yml", ".json")
_EMPTY = "is empty; name a folder, or write '.' to ship the whole project"
_SMALLER = "To go on, list them in .rayignore or `exclude_files`, and put them in the image or on a volume"
_FILES: Path = ("files",)
_LLM_CONFIGS = "packed_llm_configs"
_JOB_EXCLUDES = ("runtime_env", "excludes")


def may_be_local(value: Any, path: Path) -> bool:
    """Whether it is something other than plain data, in a place where that is read."""
    if path == ("serve",):
        return isinstance(value, PurePath)
    return (holds_files(path) or path[:-1] == _FILES) and isinstance(value, Source)


@dataclass
class _Packed:
    """`files`, a working directory, or one source in either."""

    tree: Tree = field(default_factory=dict)
    credentials: dict[str, str] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)
    #: Whether the earlier rules may give another tree.
    differs: bool = False

    @property
    def failed(self) -> bool:
        return any(not problem.warning for problem in self.problems)


class LocalFiles:
    """It reads each source once, so that all of a run sees the same content."""

    def __init__(self, *, text_names_folders: bool = True) -> None:
        self.contents = Contents()
        #: The packed files that the earlier rules choose, wherever they are others than today's.
        self.earlier_trees: dict[Path, Tree] = {}
        self._text_names_folders = text_names_folders
        self._read: dict[tuple[Any, ...], tuple[Tree, Selection]] = {}

    def read_into(self, data: Json, secrets: Mapping[str, Any] | None = None) -> list[Problem]:
        """Puts the Serve config in the place of its path, and placeholders in the place of code."""
        problems: list[Problem] = []
        self.earlier_trees = {}
        base = _read_serve(data, problems)
        excludes = _patterns(data.get("exclude_files"), {})
        self._pack_files(data, excludes, secrets or {}, problems)
        self._pack_working_dirs(data, base, excludes, secrets or {}, problems)
        problems += _idle_excludes(data)
        self._read_llm_configs(data, problems)
        code = packed_code(data)
        if excludes:
            # Only the files that are left count, so a pattern that changes none of them is no edit.
            del data["exclude_files"]
            if not code and not problems:
                problems.append(Problem(("exclude_files",), "has no effect, as no folder is shipped", warning=True))
        try:
            if code:
                self.contents.refuse_if_too_large(code)
        except TooLarge as error:
            path = _FILES if code and code.files else working_dir_paths(data)[0]
            problems.append(Problem(path, f"{error}. {_SMALLER}"))
        return problems

    def _read_llm_configs(self, data: Json, problems: list[Problem]) -> None:
        if data.pop(_LLM_CONFIGS, None) is not None:
            problems.append(Problem((_LLM_CONFIGS,), "is filled in by the package; remove it"))
        for application in ServeConfig(data.get("serve", {})).applications.values():
            for path in config_paths(application):
                files = data["files"] if isinstance(data.get("files"), dict) else {}
                file = shipped_file(dig(application, *path), application, files)
                if file and (digest := packed_digest(file.content)):
                    data.setdefault(_LLM_CONFIGS, {})[digest] = read_config(self.contents.get(digest))

    def _pack_files(
        self, data: Json, excludes: tuple[str, ...], secrets: Mapping[str, Any], problems: list[Problem]
    ) -> None:
        given = data.get("files")
        if isinstance(given, str) and given and not is_placeholder(given):
            given = FilePath(given)
        if problem := Problem(_FILES, _EMPTY) if given == "" else size_problem(given, _FILES):
            problems.append(problem)
            data["files"] = {}
        elif isinstance(given, dict | Source):
            # They are a job's working directory, unless it names another.
            own = None if dig(data, "runtime_env", "working_dir") else dig(data, *_JOB_EXCLUDES)
            pack = partial(self._entries, given) if isinstance(given, dict) else partial(self._folder, given, _FILES)
            rules = Rules(excludes, _patterns(own, secrets))
            data["files"] = self._pack(_FILES, pack, rules, excludes, problems)

    def _pack_working_dirs(
        self, data: Json, base: FilePath, excludes: tuple[str, ...], secrets: Mapping[str, Any], problems: list[Problem]
    ) -> None:
        listed = 0
        for path in working_dir_paths(data):
            holder = dig(data, *path[:-1])
            given = holder["working_dir"]
            is_path = isinstance(given, str) and "://" not in given and not is_placeholder(given)
            if given == "" or isinstance(given, dict):
                message = _EMPTY if given == "" else "is a dict; give a path, an archive or a remote URI"
                problems.append(Problem(path, message))
                holder["working_dir"] = UNKNOWN
                continue
            if is_path and self._text_names_folders:
                given = base / given
            if may_be_local(given, path):
                # The earlier rules took a secret pattern for its placeholder.
                own, earlier = (_patterns(holder.get("excludes"), known) for known in (secrets, {}))
                pack, rules = partial(self._folder, given, path), Rules(excludes + own)
                tree = {} if listed > MOST_LISTED_FILES else self._pack(path, pack, rules, excludes + earlier, problems)
                holder["working_dir"], listed = tree or UNKNOWN, listed + len(tree)
        if listed > MOST_LISTED_FILES:
            message = f"has working directories of more than {MOST_LISTED_FILES:,} files in all, which is the limit"
            problems.append(Problem(("serve",), f"{message}; give a folder that applications share once, as `files`"))

    def _pack(
        self,
        path: Path,
        pack: Callable[[Rules], _Packed],
        rules: Rules,
        earlier_excludes: tuple[str, ...],
        problems: list[Problem],
    ) -> Tree:
        packed = pack(rules)
        problems += packed.problems
        for name, kind in packed.credentials.items():
            problems.append(Problem(path, credential_warning(name, kind, "`exclude_files`"), warning=True))
        if not packed.failed and (packed.differs or earlier_excludes != rules.excludes):
            # This keeps their content at hand too, in case `up` must upload it again.
            earlier = pack(Rules(earlier_excludes, earlier=True))
            if not earlier.failed and earlier.tree != packed.tree:
                self.earlier_trees[path] = packed_files(earlier.tree)
        return packed.tree

    def _entries(self, given: Json, rules: Rules) -> _Packed:
        """`files` as a dict."""
        whole, inside, by_name = _Packed(differs=bool(rules.job_excludes)), list[tuple[str, str]](), list[str]()
        for name, source in given.items():
            path = ("files", name)
            if packed_digest(source):
                source = source.encode()  # Text that only looks like a placeholder.
            is_read = isinstance(source, Source)
            part = self._source(source, path, placed_at(name, rules)) if is_read else _Packed({"": source})
            whole.problems += part.problems
            whole.differs |= part.differs
            whole.credentials |= {joined(name, inner): kind for inner, kind in part.credentials.items()}
            if "\\" in name:
                whole.problems.append(Problem(path, "has a backslash; write '/' between folders, on Windows too"))
            elif is_read and part.tree and (fault := name_fault(joined(name, max(part.tree, key=len)))):
                whole.problems.append(Problem(path, fault))
            elif "" in part.tree:
                by_name.append(name)
                whole.tree[name] = part.tree[""]
            else:
                inside += [(joined(name, inner), text) for inner, text in part.tree.items()]
            if len(inside) > MOST_FILES:
                error = TooLarge.of_count((name for name, _ in inside), MOST_FILES)
                return _Packed(problems=[Problem(_FILES, f"{error}. {_SMALLER}")])
        kept = not_excluded([*(name for name, _ in inside), *whole.credentials], rules)
        for name, text in (entry for entry in inside if entry[0] in kept):
            if name in whole.tree:
                whole.problems.append(Problem(("files", name), "is given twice; leave one out with `exclude_files`"))
            whole.tree[name] = text
        whole.credentials = {
            name: kind for name, kind in whole.credentials.items() if name in kept and name not in whole.tree
        }
        for name in sorted(set(by_name).difference(without_excluded(by_name, rules.job_excludes))):
            message = "is given by name, so neither `runtime_env.excludes` nor `exclude_files` leaves it out; remove it"
            whole.problems.append(Problem(("files", name), message, warning=True))
        return _refuse_if_empty(whole, _FILES) if given else whole

    def _folder(self, source: Source, path: Path, rules: Rules) -> _Packed:
        is_archive = isinstance(source, PurePath) and source.name.lower().endswith(SUFFIXES)
        packed = self._source(pulumi.FileArchive(str(source)) if is_archive else source, path, rules)
        if "" in packed.tree:
            message = f"{named(source)} is one file; give its folder, or a dict of files by name"
            return _Packed(problems=[Problem(path, message)])
        return _refuse_if_empty(packed, path)

    def _source(self, source: Source, path: Path, rules: Rules) -> _Packed:
        key = (type(source), source.path if isinstance(source, pulumi.FileArchive) else source, rules)
        try:
            if key not in self._read:
                selection = _shippable(read_source(source, rules))
                tree = {name: self.contents.add(content) for name, content in selection.files.items()}
                self._read[key] = tree, replace(selection, files={})
        except TooLarge as error:
            return _Packed(problems=[Problem(path, f"{error}. {_SMALLER}")])
        except (OSError, ValueError) as error:
            reason = f"{error.strerror}: {error.filename}" if isinstance(error, OSError) else error
            return _Packed(problems=[Problem(path, f"cannot ship {named(source)}: {reason}")])
        tree, selection = self._read[key]
        warnings = [Problem(path, warning, warning=True) for warning in selection.warnings]
        return _Packed(dict(tree), selection.credentials, warnings, selection.differs)


def _shippable(selection: Selection) -> Selection:
    for name in selection.files:
        if name and (fault := name_fault(name)):
            raise ValueError(f"{name!r} {fault}, or leave it out with `exclude_files`")
    if not (selection.files or selection.credentials or selection.differs):
        raise ValueError("it has no file that is not left out")
    return selection


def _refuse_if_empty(packed: _Packed, path: Path) -> _Packed:
    """One source may be left with nothing, as long as another has a file."""
    if packed.tree or packed.failed:
        return packed
    reasons = [credential_warning(name, kind, "`exclude_files`") for name, kind in packed.credentials.items()]
    return _Packed(problems=[Problem(path, ": ".join(["it has no file that is not left out", *reasons[:1]]))])


def _idle_excludes(data: Json) -> list[Problem]:
    """`files` belong to all of a service's applications, so the patterns of one cannot apply to them."""
    serve = data.get("serve") if data.get("files") else None
    applications = ServeConfig(serve).applications if isinstance(serve, dict) else {}
    idle = [
        name
        for name, application in applications.items()
        if dig(application, *_JOB_EXCLUDES) and not dig(application, "runtime_env", "working_dir")
    ]
    message = "has `excludes` and no `working_dir`, which has no effect on `files`; move them to `exclude_files`"
    return [Problem(("serve", "applications"), f"{name!r} {message}", warning=True) for name in idle]


def _patterns(given: Any, secrets: Mapping[str, Any]) -> tuple[str, ...]:
    """The spec's own checks report any other value."""
    if not (isinstance(given, list) and all(isinstance(pattern, str) for pattern in given)):
        return ()
    return tuple(str(secrets.get(secret_key(pattern) or "", pattern)) for pattern in given)


def _read_serve(data: Json, problems: list[Problem]) -> FilePath:
    """Returns the folder that the config's relative paths start at."""
    serve, base = data.get("serve"), FilePath()
    names_a_file = isinstance(serve, str) and serve.lower().endswith(_CONFIG_SUFFIXES) and "\n" not in serve
    if isinstance(serve, PurePath) or names_a_file:
        try:
            raw, base = FilePath(str(serve)).read_bytes(), FilePath(str(serve)).parent
            # Windows PowerShell writes UTF-16 when output is redirected.
            data["serve"] = raw.decode("utf-16" if raw[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
        except (OSError, UnicodeError) as error:
            reason = error.strerror if isinstance(error, OSError) else "it is not UTF-8 text"
            problems.append(Problem(("serve",), f"cannot read {str(serve)!r}: {reason}"))
            data["serve"] = UNKNOWN
    if isinstance(data.get("serve"), str) and ("working_dir" in data["serve"] or "serve.llm" in data["serve"]):
        with suppress(ValueError):  # The spec's own check reports it.
            # A copy, as applications may share a dict through a YAML anchor.
            data["serve"] = copied(load_document(data["serve"]))
    return base
