"""What is past a limit is refused. Without the limits, most of these would run for minutes or for ever."""

import json
import tarfile
import zipfile
from pathlib import Path

import pulumi
import pytest

from pulumi_raycluster import RayCluster, RayService
from pulumi_raycluster.components.local_files import LocalFiles
from pulumi_raycluster.spec.files import tree_digest
from tests.folders import folder_with, shipped_files
from tests.specs import application, cluster, errors, parsed, service


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def error_of(data):
    [problem] = LocalFiles().read_into(data)
    return str(problem)


def linked_folders(count):
    for number in range(count):
        folder = folder_with(Path(f"app/{number}"), {"a.py": ""})
        for other in set(range(count)) - {number}:
            (folder / f"to-{other}").symlink_to(f"../{other}")
    return Path("app")


def nested(levels):
    value = 1
    for _ in range(levels):
        value = {"a": value}
    return value


def doubled(times):
    value = [1]
    for _ in range(times):
        value = [value, value]
    return value


def holding_itself():
    value = {}
    value["a"] = value["b"] = value
    return value


def test_a_few_folders_may_link_to_each_other():
    assert len(shipped_files(linked_folders(3))) == 15


def test_twelve_may_not():
    assert "more than 1,000 links to folders" in error_of(cluster(files=linked_folders(12)))


def test_too_many_files_are_refused_for_their_count(monkeypatch):
    monkeypatch.setattr("pulumi_raycluster.packing.folders.MOST_FILES", 3)
    app = folder_with(Path("app"), dict.fromkeys(["a.py", "data/1", "data/2", "data/3", "data/4"], ""))
    assert error_of(cluster(files=app)).startswith(
        "files: there are more than 3 files, which is the limit. Most are in data/: 3; ./: 1. To go on, list them in"
    )
    assert shipped_files(app, ["data/*"]) == ["a.py"]


def test_folders_that_are_nested_too_deeply_are_refused():
    app = folder_with(Path("app"), {"a/" * 101 + "b": ""})
    assert "the folders in 'a' are over the limit of 100 levels" in error_of(cluster(files=app))


def test_an_archive_with_too_many_entries_is_refused():
    with zipfile.ZipFile("a.zip", "w") as archive:
        for number in range(50_001):
            archive.writestr(f"data/{number}", "")
    assert "more than 50,000 files in the archive" in error_of(cluster(files="a.zip"))


def test_links_in_an_archive_count_at_their_size(monkeypatch):
    for module in ("archives", "sizes"):
        monkeypatch.setattr(f"pulumi_raycluster.packing.{module}.MOST_BYTES", 25)
    with tarfile.open("a.tar", "w") as archive:
        archive.add(folder_with(Path(), {"a": "0123456789"}) / "a")
        for number in range(9):
            link = tarfile.TarInfo(str(number))
            link.type, link.linkname = tarfile.SYMTYPE, "a"
            archive.addfile(link)
    assert "the files hold 30 bytes" in error_of(cluster(files="a.tar"))


def test_a_dict_with_too_many_files_is_refused():
    assert "has 50,001 files, and the limit is 50,000" in error_of(cluster(files=dict.fromkeys(range(50_001), b"")))
    [error] = errors(cluster(files={str(number): "" for number in range(2001)}))
    assert error.startswith("files: hold 2,001 texts, over the limit of 2,000; give them as paths or bytes")


def test_a_folder_counts_for_each_application_that_has_it():
    folder_with(Path("app"), {str(number): "" for number in range(1000)})
    applications = [application(f"a{number}", runtime_env={"working_dir": "app"}) for number in range(300)]
    assert "more than 250,000 files in all" in error_of(service(serve={"applications": applications}))


def test_too_many_worker_groups_are_refused(refusal):
    data = cluster(workers={f"g{number}": {"cpu": 1} for number in range(10_000)})
    error = "workers: has 10,000 groups, and the limit is 500; give pods of one shape one group"
    assert errors(data)[0].startswith(error)
    assert f"RayCluster 'batch' has 1 problem:\n  - {error}" in refusal(lambda: RayCluster("batch", **data))


def test_multi_host_groups_count_together():
    slices = {f"g{number}": {"replicas": 16, "hosts": 64} for number in range(4)}
    assert parsed(cluster(workers=slices))
    [error] = errors(cluster(workers=slices | {"more": {"hosts": 2}}))
    assert error == "workers: have 4,098 pods in multi-host groups, over the limit of 4,096; use several clusters"


@pytest.mark.parametrize(
    "given", [lambda value: value, lambda value: pulumi.Output.from_input(0).apply(lambda _: value)]
)
@pytest.mark.parametrize(
    ("value", "error"),
    [
        (lambda: nested(150), "is nested deeper than the limit of 100 levels"),
        (holding_itself, "or holds itself"),
        (lambda: doubled(60), "over the limit of 100,000 values"),
        (lambda: ["a" * 10**6] * 11, "over the limit of 10,000,000 characters"),
    ],
)
def test_arguments_that_are_too_large_are_refused(refusal, given, value, error):
    found = refusal(lambda: RayService("api", **service(serve={"applications": [application(args=given(value()))]})))
    assert "has 1 problem:\n  - serve.applications[0].args" in found
    assert error in found


def test_arguments_that_are_too_deep_for_python_itself_are_refused(refusal):
    data = cluster(pod_template=nested(5000))
    assert errors(data)[0].startswith("pod_template.a.a.a.a: is nested deeper than the limit of 100 levels")
    assert errors(data)[0] in refusal(lambda: RayCluster("batch", **data))


def test_a_serve_config_counts_with_its_aliases_expanded():
    anchors = "".join(f"    a{level + 1}: &a{level + 1} [*a{level}, *a{level}]\n" for level in range(16))
    text = f"applications:\n- import_path: a:b\n  args:\n    a0: &a0 [1]\n{anchors}"
    [error] = errors(service() | {"serve": text})
    assert "over the limit of 100,000 values, with each alias expanded" in error


def test_many_files_are_one_property_and_the_plan_still_has_each(run):
    names = sorted(f"{number}.py" for number in range(101))
    app = folder_with(Path("app"), dict.fromkeys(names, "1"))
    serve = {"applications": [application(runtime_env={"working_dir": "app"})]}
    stack = run(lambda: RayService("api", **service(files={".": app, "a.txt": "1"}, serve=serve)))
    shown, stored = stack.registered["api"].inputs, json.loads(stack.registered["api-plan"].inputs["spec"])
    tree = stored["serve"]["applications"][0]["runtime_env"]["working_dir"]
    listing = "\n".join([f"<files {tree_digest(tree)}>", *names])
    assert (sorted(tree), stored["files"]) == (names, tree | {"a.txt": "1"})
    assert shown["files"] == {".": listing, "a.txt": "1"}
    assert shown["serve"]["applications"][0]["runtime_env"]["working_dir"] == {".": listing}


def test_any_other_dict_with_very_many_keys_is_shown_as_json(run):
    labels = {str(number): number for number in range(1001)}
    stack = run(lambda: RayService("api", **service(serve={"applications": [application(args={"labels": labels})]})))
    assert json.loads(stack.registered["api"].inputs["serve"]["applications"][0]["args"]["labels"]) == labels
