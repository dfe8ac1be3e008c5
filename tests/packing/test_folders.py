import pytest

from tests.folders import folder_with, shipped_files

PRIVATE = [".env", "sub/.env.local", ".git/config", "env/pyvenv.cfg", "Pulumi.prod.yaml", ".pulumi/state.json"]


def test_a_gitignore_does_not_ask_for_what_is_private(tmp_path):
    folder_with(tmp_path, dict.fromkeys([*PRIVATE, "a.py"], "") | {".gitignore": "*\n!*/\n!*.py\n!.env\n!*.cfg"})
    assert shipped_files(tmp_path, []) == ["a.py"]


@pytest.mark.parametrize(("pattern", "name"), [("!.env", ".env"), ("!env/", "env/pyvenv.cfg"), ("!a.csv", "a.csv")])
def test_an_exclude_with_a_mark_asks_for_a_file(tmp_path, pattern, name):
    folder_with(tmp_path, dict.fromkeys([*PRIVATE, "a.csv"], "") | {".gitignore": "*.csv\n.gitignore"})
    assert shipped_files(tmp_path, [pattern]) == [name]


def test_the_repositorys_own_gitignore_counts_unless_it_leaves_out_the_folder_itself(tmp_path):
    files = dict.fromkeys([".git/HEAD", "src/app/a.py", "src/app/a.log", "src/app/tmp/b", "dist/c.py"], "")
    folder_with(tmp_path, files | {".gitignore": "*.log\ndist/\n", "src/.gitignore": "/app/tmp"})
    assert shipped_files(tmp_path / "src/app", []) == ["a.py"]
    assert shipped_files(tmp_path / "dist", []) == ["c.py"]


@pytest.mark.parametrize("excludes", [["!gen/"], ["/*", "!/gen"]])
def test_asking_for_a_folder_does_not_ask_for_what_is_private_or_ignored_inside_it(tmp_path, excludes):
    inside = [f"gen/{name}" for name in (*PRIVATE, "k.pem", "sub/a.py")]
    folder_with(tmp_path, dict.fromkeys(inside, "") | {".gitignore": "gen/\n*.pem\n.gitignore"})
    assert shipped_files(tmp_path, excludes) == ["gen/sub/a.py"]


@pytest.mark.parametrize("pattern", ["!*", "!**", "!*.yaml", "!sub/**"])
def test_a_wildcard_does_not_ask_for_what_is_private(tmp_path, pattern):
    folder_with(tmp_path, dict.fromkeys([*PRIVATE, "a.py"], ""))
    assert shipped_files(tmp_path, [pattern]) == ["a.py"]


def test_an_ignored_folder_keeps_the_repositorys_other_patterns(tmp_path):
    files = dict.fromkeys([".git/HEAD", "build/app/a.py", "build/app/key.pem"], "")
    folder_with(tmp_path, files | {".gitignore": "build/\n*.pem\n"})
    assert shipped_files(tmp_path / "build/app", []) == ["a.py"]


def test_an_invalid_pattern_matches_nothing_as_in_git(tmp_path):
    folder_with(tmp_path, {"a.py": "", "b.log": "", ".gitignore": "[z-a]\n!\nfoo\\\n*.log\n.gitignore"})
    assert shipped_files(tmp_path, []) == ["a.py"]
