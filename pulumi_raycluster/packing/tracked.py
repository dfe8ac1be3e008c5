"""Asks git what it tracks, since .gitignore does not apply to that."""

import os
import subprocess
import unicodedata
from functools import cached_property
from pathlib import Path

from ..spec.files import folders_of

#: A git hook sets these for its own repository, and may run Pulumi.
_OF_A_HOOK = ("GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE")


class Tracked:
    """What git tracks in one folder. It is asked only once a .gitignore has matched something."""

    def __init__(self, folder: str) -> None:
        self._folder = folder
        #: Why git gave no answer, in a repository.
        self.failure = ""

    def has(self, entry: str) -> bool:
        """Whether it tracks a file, a link or a submodule at that path."""
        return self._inside(entry) in self._names

    def has_below(self, entry: str) -> bool:
        return self._inside(entry) in self._folders

    def _inside(self, entry: str) -> str:
        return unicodedata.normalize("NFC", entry.removeprefix(self._folder).rstrip("/"))

    @cached_property
    def _names(self) -> set[str]:
        if not repository_of(Path(self._folder).resolve()):
            return set()
        env = {name: value for name, value in os.environ.items() if name not in _OF_A_HOOK}
        try:
            done = subprocess.run(["git", "ls-files", "-z"], cwd=self._folder, env=env, capture_output=True)
        except OSError as error:
            self.failure = f"git cannot be run: {error.strerror}"
            return set()
        if done.returncode:
            self.failure = os.fsdecode(done.stderr).partition("\n")[0] or f"git exits with {done.returncode}"
        return set(unicodedata.normalize("NFC", os.fsdecode(done.stdout)).split("\0"))

    @cached_property
    def _folders(self) -> set[str]:
        return folders_of(self._names)


def repository_of(folder: Path) -> Path | None:
    return next((holder for holder in (folder, *folder.parents) if (holder / ".git").exists()), None)
