"""Which of a program's files are shipped, under which names, and what the preview says of the others."""

import os
import re
import shutil
import zipfile
from pathlib import Path

import pulumi
import pytest

from pulumi_raycluster import RayJob
from pulumi_raycluster.components.local_files import LocalFiles
from pulumi_raycluster.spec.placeholders import secret_placeholder
from tests.components.test_local_files import content_of, in_pod
from tests.folders import folder_with
from tests.keys import armoured
from tests.specs import application, cluster, errors, job, pod, rendered, service

KEY = armoured()
ODD_NAMES = ["at 3.04\u202fPM.png", "a\xa0b", "a\u3000b/c", "a\u200db", "Icon\r", "a\tb", "a\nb/c", "a\\b", "$(x) 'y'"]


@pytest.fixture(autouse=True)
def app(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return folder_with(Path("app"), {"main.py": "print(1)", "private/notes.txt": "mine"})


def shipped(data, secrets=None):
    """The names in `files` or in the working directory, and the problems."""
    problems = LocalFiles().read_into(data, secrets)
    return sorted(data.get("files") or data["runtime_env"]["working_dir"]), [str(problem) for problem in problems]


FORMS = {
    "folder": lambda: {"files": Path("app")},
    "dict": lambda: {"files": {".": Path("app")}},
    "zip": lambda: {"files": Path(shutil.make_archive("made", "zip", "app"))},
    "tar": lambda: {"files": Path(shutil.make_archive("made", "tar", "app"))},
    "assets": lambda: {"files": pulumi.AssetArchive({".": pulumi.FileArchive("app")})},
}
every_form = pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)


@pytest.mark.parametrize("form", [*FORMS.values(), lambda: {"runtime_env": {"working_dir": "app"}}])
def test_a_credential_is_left_out_with_a_warning_whose_pattern_ships_it(app, form):
    folder_with(app, {".aws/credentials": "", ".env": "", ".env.example": "", "deploy/a [1].txt": KEY})
    names, warnings = shipped(job(**form()))
    assert names == ["main.py", "private/notes.txt"]
    left_out = [re.search(r"'(.*)' is left out", warning)[1] for warning in warnings]
    assert left_out == [".aws/credentials", ".env", "deploy/a [1].txt"]
    assert KEY.splitlines()[1] not in str(warnings)
    patterns = [re.search(r"add '(.*)' to `exclude_files`", warning)[1] for warning in warnings]
    assert shipped(job(**form(), exclude_files=patterns)) == (sorted(names + left_out), [])


@pytest.mark.parametrize("pattern", ["!*", "!*.pem", "!certs/", "!certs/**"])
def test_a_pattern_that_does_not_name_a_credential_does_not_ship_it(app, pattern):
    folder_with(app, {"certs/tls.pem": KEY})
    assert shipped(job(files=app, exclude_files=[pattern]))[0] == ["main.py", "private/notes.txt"]


def test_a_rayignore_can_name_a_credential_and_a_gitignore_ends_the_warning(app):
    folder_with(
        app, {"private/a": KEY, "b": KEY, "private/.rayignore": "!a\n.rayignore", ".gitignore": "b\n.gitignore"}
    )
    assert shipped(job(files=app)) == (["main.py", "private/a", "private/notes.txt"], [])


def test_a_credential_that_is_given_by_itself_is_shipped(app):
    folder_with(app, {"id_rsa": KEY})
    files = {".": app, "id_rsa": app / "id_rsa", "b": KEY.encode(), "c": pulumi.FileAsset("app/id_rsa"), "d": KEY}
    assert shipped(job(files=files)) == (["b", "c", "d", "id_rsa", "main.py", "private/notes.txt"], [])


def test_a_credential_is_named_by_its_path_in_the_pod():
    files = {"main.py": "", "tls": folder_with(Path("certs"), {"a": KEY})}
    names, [warning] = shipped(job(files=files))
    assert (names, "add '!tls/a'" in warning) == (["main.py"], True)
    assert shipped(job(files=files, exclude_files=["!tls/a"])) == (["main.py", "tls/a"], [])


def test_the_preview_shows_the_warning_once(app, run, monkeypatch):
    monkeypatch.setattr(pulumi.log, "warn", lambda message, *_: warnings.append(message))
    warnings = []
    run(lambda: RayJob("train", **job(files=folder_with(app, {"a": KEY}))))
    assert [warning.partition(";")[0] for warning in warnings] == [
        "train: files: 'a' is left out, because it looks like a private key"
    ]


@every_form
def test_a_jobs_excludes_apply_to_its_files(form):
    assert shipped(job(**form(), runtime_env={"excludes": ["private/"]})) == (["main.py"], [])


def test_they_start_at_the_top_of_files_and_bring_nothing_back(app):
    data = job(files={"a": app, "b": app}, exclude_files=["b/main.py"])
    data["runtime_env"] = {"excludes": ["/private", "/b/private", "!main.py"]}
    assert shipped(data) == (["a/main.py", "a/private/notes.txt"], [])


def test_what_they_list_does_not_count_towards_the_limit(app):
    os.truncate(app / "private/notes.txt", 2**34)
    assert shipped(job(files=app, runtime_env={"excludes": ["*.txt"]})) == (["main.py"], [])


def test_they_apply_when_they_are_secret(app):
    data = job(files=app, runtime_env={"excludes": [secret_placeholder("a")]})
    assert shipped(data, {"a": "private/"}) == (["main.py"], [])


def test_they_belong_to_the_working_dir_if_there_is_one(app):
    data = job(files=app, runtime_env={"working_dir": "s3://bucket/a.zip", "excludes": ["private/"]})
    assert shipped(data) == (["main.py", "private/notes.txt"], [])


def test_excludes_that_cannot_apply_give_a_warning(app):
    [warning] = shipped(job(files={"a.txt": "1"}, runtime_env={"excludes": ["*.txt"]}))[1]
    assert warning.startswith("files.a.txt: is given by name, so neither `runtime_env.excludes` nor")
    serve = {"applications": [application(runtime_env={"excludes": ["private/"]})]}
    [warning] = shipped(service(files=app, serve=serve))[1]
    assert "'chat' has `excludes` and no `working_dir`, which has no effect on `files`; move them" in warning


@every_form
def test_any_name_that_linux_takes_arrives(app, form):
    folder_with(app, {name: name for name in ODD_NAMES})
    assert content_of(in_pod(cluster(**form())) / "files") == content_of(app)


def test_such_names_reach_serves_zip_file(app):
    folder_with(app, dict.fromkeys(ODD_NAMES, ""))
    data = service(serve={"applications": [application(runtime_env={"working_dir": "app"})]})
    [package] = in_pod(data).glob("working-dirs/*.zip")
    assert {name.partition("/")[2] for name in zipfile.ZipFile(package).namelist()} == set(content_of(app))


def test_a_name_that_is_not_utf_8_is_refused_with_a_way_out(app):
    (app / os.fsdecode(b"caf\xe9")).touch()
    [problem] = LocalFiles().read_into(job(files=app))
    assert "'caf\\udce9' has a name that is not UTF-8 text; rename it, or leave it out with `exclude" in str(problem)


def test_two_spellings_of_one_name_are_refused(app):
    [problem] = LocalFiles().read_into(job(files=folder_with(app, {"\xe9": "1", "e\u0301": "2"})))
    assert "with the accents spelt differently; rename one" in str(problem)


def test_a_text_may_have_any_name():
    names = ["données.py", "donnèes.py", "my file.txt", ".hidden/a b", "-a", "日本語/" * 60 + "a"]
    data = cluster(files={name: name for name in names})
    [volume] = (volume for volume in pod(data)["spec"]["volumes"] if volume["name"] == "raycluster-files")
    [source] = (source for sources in volume["projected"]["sources"] for source in sources.values())
    [holder] = (found for key, found in rendered(data).items() if key.endswith(f"/{source['name']}"))
    assert sorted(item["path"] for item in source["items"]) == sorted(names)
    assert len(holder["data"]) == len(names)
    assert {item["key"] for item in source["items"]} == set(holder["data"])
    # Kubernetes' rule for a key.
    assert all(re.fullmatch(r"(?!\.\.|\.$)[-._a-zA-Z0-9]{1,253}", key) for key in holder["data"])


@pytest.mark.parametrize(
    ("name", "error"),
    [
        *((name, "must be a relative path") for name in ("/a", "a/../b", "a//b", "a/", ".", "")),
        ("..data", "begins with '..', which Kubernetes keeps for itself"),
        ("é" * 128, "has a name of 256 bytes; shorten it to 255"),
        ("a\0", "is not UTF-8 text"),
    ],
)
def test_a_text_whose_name_no_volume_takes_is_refused(name, error):
    [found] = errors(cluster(files={name: "1"}))
    assert error in found
