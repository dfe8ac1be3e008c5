import shutil

import pytest

from pulumi_raycluster.packing.archives import read_archive
from pulumi_raycluster.packing.folders import read_folder
from pulumi_raycluster.packing.selection import Rules
from tests.folders import git, repository_with, shipped_files

TRACKED = [".gitignore", "app/data/deep/é.py", "app/data/loader.py", "app/main.py", "app/table.csv"]
UNTRACKED = ["app/data/rows.txt", "app/data/deep/more.txt", "app/other.csv", "data/rows.txt"]


@pytest.fixture
def repository(tmp_path):
    files = dict.fromkeys(TRACKED + UNTRACKED, "1") | {".gitignore": "data/\n*.csv\n"}
    return repository_with(tmp_path / "repository", files, TRACKED)


def test_what_git_tracks_is_shipped_and_nothing_beside_it(repository):
    assert shipped_files(repository) == TRACKED
    assert shipped_files(repository / "app") == [name.removeprefix("app/") for name in TRACKED[1:]]


def test_the_users_own_patterns_still_apply(repository):
    (repository / "app/data/.rayignore").write_text("deep/")
    assert shipped_files(repository / "app", ["*.csv"]) == ["data/loader.py", "main.py"]


def test_a_deleted_file_is_not_missed(repository):
    (repository / "app/table.csv").unlink()
    assert shipped_files(repository) == TRACKED[:-1]


def test_a_tracked_credential_stays_out(tmp_path):
    files = {".gitignore": "*", ".env": "", "a.py": ""}
    selection = read_folder(repository_with(tmp_path, files, [".env", "a.py"]), Rules())
    assert (list(selection.files), list(selection.credentials)) == (["a.py"], [".env"])


@pytest.mark.parametrize("place", [shutil.move, lambda repository, link: link.symlink_to(repository)])
def test_another_repository_inside_answers_for_itself(repository, tmp_path, place):
    outer = repository_with(tmp_path / "outer", {"a.py": ""}, ["a.py"])
    place(repository, outer / "inner")
    assert shipped_files(outer) == ["a.py", *(f"inner/{name}" for name in TRACKED)]


def test_a_hooks_variables_do_not_mislead_git(repository, monkeypatch):
    monkeypatch.setenv("GIT_INDEX_FILE", "elsewhere/index")
    assert shipped_files(repository) == TRACKED


def test_a_repository_without_git_gives_a_warning(repository, monkeypatch):
    monkeypatch.setenv("PATH", "")
    [warning] = read_folder(repository, Rules()).warnings
    assert "such as 'app/data/', even if git tracks it, because git does not answer (git cannot be run" in warning


@pytest.mark.parametrize("name", ["made.zip", "made.tar.gz"])
def test_all_of_gits_own_archive_is_tracked(repository, name):
    git(repository, "commit", "--message", "All")
    git(repository, "archive", "--output", name, "HEAD")
    selection = read_archive(repository / name, Rules())
    assert (list(selection.files), selection.warnings) == (TRACKED, [])


def test_any_other_archive_warns_of_the_code_that_it_loses(repository, tmp_path):
    shutil.make_archive(tmp_path / "made", "tar", repository)
    [warning] = read_archive(tmp_path / "made.tar", Rules()).warnings
    assert "leaves out 'app/data/deep/é.py' and 1 more Python files; add '!app/data/' to `exclude_files`" in warning
    assert "app/data/loader.py" in read_archive(tmp_path / "made.tar", Rules(("!app/data/",))).files
