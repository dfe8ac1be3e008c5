"""From the arguments to the files that a pod ends up with."""

import base64
import json
import os
import random
import shutil
import tarfile
import zipfile
from pathlib import Path

import pulumi
import pytest

from pulumi_raycluster import RayCluster, RayService
from pulumi_raycluster.agent.unpack.unpack import unpack
from pulumi_raycluster.components.local_files import LocalFiles
from pulumi_raycluster.plan.edits import part_digests
from pulumi_raycluster.rollout.cleanup import shut_down
from pulumi_raycluster.rollout.packed_code import upload
from tests.folders import folder_with
from tests.plan.plans import describe_service
from tests.rollout.fake_cluster import FakeCluster
from tests.specs import application, cluster, job, parsed, pod, rendered, service

APP = {"main.py": b"app = 1\r\n", "lib/data.bin": bytes(range(256)), ".config/ü x": b"", "run.sh": b"#!/bin/sh"}


@pytest.fixture(autouse=True)
def app(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return folder_with(tmp_path / "app", APP)


def read(data):
    files = LocalFiles()
    assert files.read_into(data) == []
    return data, files.contents


def uploaded(data):
    data, contents = read(data)
    made = FakeCluster(data)
    upload(made.session, made.instance, contents)
    return made, contents


def parts(made):
    return {key: each for key, each in made.kubernetes.objects.items() if "-code-" in key}


def in_pod(data):
    """The folder that holds what a pod unpacks."""
    joined = {key: text for each in parts(uploaded(data)[0]).values() for key, text in each["data"].items()}
    root = Path("pod")
    folder_with(root / "parts", {key: base64.b64decode(text) for key, text in joined.items()})
    for _ in range(2):
        unpack(root / "parts", root / "texts", root / "files", root / "working-dirs")
    return root


def content_of(folder):
    return {each.relative_to(folder).as_posix(): each.read_bytes() for each in folder.rglob("*") if each.is_file()}


@pytest.mark.parametrize(
    "files",
    [
        lambda: Path("app"),
        lambda: "./app/",
        lambda: {".": Path("app")},
        lambda: pulumi.FileArchive("app"),
        lambda: pulumi.FileArchive(shutil.make_archive("packed", "zip", "app")),
        lambda: Path(shutil.make_archive("packed", "gztar", "app")),
        lambda: dict(APP),
        lambda: {name: pulumi.FileAsset(f"app/{name}") for name in APP},
        lambda: pulumi.AssetArchive(
            {
                ".": pulumi.FileArchive("app"),
                "run.sh": pulumi.StringAsset("#!/bin/sh"),
                "lib": pulumi.FileArchive("app/lib"),
            }
        ),
    ],
)
def test_every_way_to_give_the_same_files_gives_the_same_pods_and_the_same_bytes(files):
    root = in_pod(cluster(files=files()))
    assert content_of(root / "files") == APP
    assert [name for name in APP if os.access(root / "files" / name, os.X_OK)] == ["run.sh"]
    assert pod(read(cluster(files=files()))[0]) == pod(read(cluster(files=Path("app")))[0])


def test_only_content_counts(app, tmp_path):
    copy = folder_with(tmp_path / "elsewhere", dict(reversed(APP.items())) | {"notes.md": "", ".DS_Store": ""})
    os.utime(copy / "main.py", (0, 0))
    (copy / "main.py").chmod(0o700)
    assert read(cluster(files=copy, exclude_files=["*.md"]))[0] == read(cluster(files=app))[0]


def test_the_preview_names_the_files(app):
    before = parsed(read(service(files=app))[0]).dump()
    (app / "main.py").write_text("app = 2")
    (app / "run.sh").unlink()
    after = parsed(read(service(files=app))[0]).dump()
    assert (
        describe_service(before, after, 1, 2, returns=False).reason
        == "files.run.sh was removed and files.main.py changed"
    )


def test_a_text_beside_a_folder_is_linked_and_not_copied(app):
    folder_with(Path("pod/texts"), {"..data/conf/key": "secret", "conf/key": "secret"})
    key = in_pod(cluster(files={".": app, "conf/key": "secret"})) / "files/conf/key"
    assert key.readlink() == Path("pod/texts/conf/key")


def test_a_working_dir_starts_at_its_config_file_and_reaches_serve_as_a_zip_file(app):
    config = {"applications": [application(runtime_env={"working_dir": ".", "excludes": ["*.json"]})]}
    (app / "serve.json").write_text(json.dumps(config))
    data = service() | {"serve": "app/serve.json"}
    [package] = in_pod(data).glob("working-dirs/*.zip")
    assert sorted(zipfile.ZipFile(package).namelist()) == [f"{package.stem}/{name}" for name in sorted(APP)]
    [sent] = rendered(data)["Secret/api-1-serve-config"]["data"].values()
    assert f'"file:///opt/pulumi-raycluster/working-dirs/{package.name}"' in base64.b64decode(sent).decode()


def test_an_added_application_with_a_working_dir_needs_new_pods():
    before = parsed(service(update_serve_in_place=True)).dump()
    both = {"applications": [application(), application("more", runtime_env={"working_dir": "app"})]}
    after = parsed(read(service(serve=both, update_serve_in_place=True))[0])
    assert part_digests(after.dump(), after.spec)["pods"] != part_digests(before, after.spec)["pods"]


def test_a_jobs_runner_is_told_where_its_working_dir_is():
    data = job(runtime_env={"working_dir": "app"})
    [folder] = (each for each in in_pod(data).glob("working-dirs/*") if each.is_dir())
    [sent] = rendered(data)["Secret/train-job-config"]["data"].values()
    config = json.loads(base64.b64decode(sent))
    assert (config["files"], content_of(folder)) == (f"/opt/pulumi-raycluster/working-dirs/{folder.name}", APP)
    assert "runtime_env" not in config["submission"]


def test_an_upload_is_repeated_only_if_a_part_is_missing_and_goes_with_its_cluster(app):
    (app / "weights").write_bytes(random.Random(1).randbytes(2_500_000))
    made, contents = uploaded(cluster(files=app))
    whole = parts(made)
    made.kubernetes.writes.clear()
    upload(made.session, made.instance, contents)
    assert (len(whole), made.kubernetes.writes) == (3, [])
    del made.kubernetes.objects[sorted(whole)[1]]
    upload(made.session, made.instance, contents)
    assert parts(made) == whole
    shut_down(made.session, made.instance.owner, made.name, None, None)
    assert parts(made) == {}


def test_much_text_that_compresses_is_shipped(app):
    (app / "table.csv").write_bytes(b"1,2,3\n" * 2_000_000)
    assert len(parts(uploaded(cluster(files=app))[0])) == 1


def outside_tar():
    with tarfile.open("bad.tar", "w") as archive:
        archive.addfile(tarfile.TarInfo("../outside"))
    return Path("bad.tar")


def sparse(size):
    os.truncate(folder_with(Path("app"), {"model.pt": ""}) / "model.pt", size)
    return "app"


@pytest.mark.parametrize(
    ("files", "error"),
    [
        (lambda: "missing", "files: cannot ship 'missing': No such file or directory"),
        (lambda: "app/main.py", "files: 'app/main.py' is one file; give its folder"),
        (lambda: folder_with(Path("only"), {".env": ""}), "it has no file that is not left out"),
        (lambda: sparse(50 * 2**30), "hold 51200.0 MiB, and the limit is 100.0 MiB unpacked. The largest are model.pt"),
        (
            lambda: {"a": random.Random(1).randbytes(2**23)},
            "over the limit of 8.0 MiB compressed. The largest are a: 8.0",
        ),
        (lambda: pulumi.RemoteArchive("https://example.invalid/a.zip"), "a preview reads nothing remote"),
        (lambda: {"../up": b""}, "files.../up: must be a relative path"),
        (lambda: {".": Path("app"), "main.py": "text"}, "files.main.py: is given twice"),
        (lambda: {".": Path("app"), "lib": b""}, "files.lib: is both a file and a folder"),
        (lambda: {"a": pulumi.Output.secret(b"1")}, "files.a: is a secret bytes; only text can be a secret file"),
        (outside_tar, "its entry '../outside' is not a relative path inside it"),
        (lambda: folder_with(Path("."), {"a.zip": "text"}) / "a.zip", "cannot ship 'a.zip': it is damaged"),
    ],
)
def test_what_cannot_be_shipped_is_refused(refusal, files, error):
    assert error in refusal(lambda: RayCluster("batch", **cluster(files=files())))


def test_no_packed_content_is_registered(run):
    stack = run(lambda: RayService("api", **service(files=Path("app"))))
    assert "app = 1" not in str([each.inputs for name, each in stack.registered.items() if "agent" not in name])
    assert stack.registered["api"].inputs["files"].keys() == APP.keys()


@pytest.mark.parametrize("fields", [{"files": ""}, {"runtime_env": {"working_dir": ""}}])
def test_empty_text_does_not_ship_the_project(fields):
    [problem] = LocalFiles().read_into(job(**fields))
    assert "is empty; name a folder" in str(problem)


@pytest.mark.parametrize("form", [dict, pulumi.AssetArchive])
def test_excludes_apply_to_the_paths_in_the_pod_too(form):
    files = form({"a": pulumi.FileArchive("app"), "tests": pulumi.FileArchive("app")})
    data, _ = read(cluster(files=files, exclude_files=["tests/", "a/lib/data.bin", ".config"]))
    assert sorted(data["files"]) == ["a/main.py", "a/run.sh"]


def test_applications_may_share_a_working_dir_through_an_anchor():
    serve = "applications:\n- {name: a, runtime_env: &env {working_dir: app}}\n- {name: b, runtime_env: *env}"
    applications = read(service() | {"serve": serve})[0]["serve"]["applications"]
    assert [set(each["runtime_env"]["working_dir"]) for each in applications] == [set(APP)] * 2


def test_a_users_init_container_runs_after_the_files_are_unpacked():
    own = {"pod_template": {"spec": {"initContainers": [{"name": "pip", "image": "python"}]}}}
    spec = pod(read(cluster(own, files=Path("app")))[0])["spec"]
    assert [each["name"] for each in spec["initContainers"]] == ["raycluster-unpack", "pip"]


def test_a_zip_with_damaged_content_is_refused():
    with zipfile.ZipFile("a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a", "a" * 1000)
    whole = Path("a.zip").read_bytes()
    Path("a.zip").write_bytes(whole[:31] + b"\xff" * 4 + whole[35:])
    [problem] = LocalFiles().read_into(cluster(files=Path("a.zip")))
    assert "it is damaged" in str(problem)
