"""A stack whose files an earlier release chose keeps its pods."""

import json
import os
from pathlib import Path

import pulumi
import pytest

from pulumi_raycluster import RayCluster
from pulumi_raycluster.components.lifecycle import PlanProvider
from pulumi_raycluster.components.local_files import LocalFiles
from pulumi_raycluster.plan.earlier_files import store_digests
from pulumi_raycluster.plan.record import store
from pulumi_raycluster.spec.files import packed_code
from tests.components.conftest import Echo
from tests.folders import folder_with, git, repository_with
from tests.keys import armoured
from tests.specs import application, cluster, edited, job, kind_of, parsed, service

#: With these patterns, today's rules choose what the earlier ones did.
AS_EARLIER = {"exclude_files": ["!deploy.txt", "data/"]}
EARLIER, TODAY = [".gitignore", "deploy.txt", "main.py"], [".gitignore", "data/loader.py", "main.py"]
PROGRAMS = {
    "cluster": lambda: cluster(files={".": Path("app")}),
    "service": lambda: service(files=Path("app")),
    "job": lambda: job(files=Path("app")),
    "working_dir of a job": lambda: job(runtime_env={"working_dir": "app"}),
    "working_dir in Serve": lambda: service(serve={"applications": [application(runtime_env={"working_dir": "app"})]}),
}
every_program = pytest.mark.parametrize("program", PROGRAMS.values(), ids=PROGRAMS)


@pytest.fixture(autouse=True)
def app(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = {".gitignore": "data/", "deploy.txt": armoured(), "main.py": "1", "data/loader.py": "2"}
    return repository_with(Path("app"), files, ["main.py", "data"])


def check(olds, data, files=None):
    (files := files or LocalFiles()).read_into(data)
    news = {"kind": kind_of(data), "spec": store(parsed(data).dump()), "secrets": '{"values": {}}', "neighbours": "{}"}
    news |= {"earlier_files": store_digests(files.earlier_trees), "key": "k", "login": "{}"}
    return PlanProvider().check(olds, news | {"prior_state_file": os.devnull, "preview": False}).inputs


def deployed_earlier(data):
    plan = check({}, data | AS_EARLIER)
    del plan["keeps_files"]
    return plan


def names(plan):
    return sorted(name for tree in packed_code(json.loads(plan["spec"])).trees for name in tree)


@every_program
def test_an_unchanged_program_changes_nothing_run_after_run(program):
    plan = first = deployed_earlier(program())
    for _ in range(2):
        plan = check(plan, program(), files := LocalFiles())
        assert plan == first | {"keeps_files": True}
    assert names(plan) == EARLIER
    assert files.contents.archive(packed_code(json.loads(plan["spec"])))


@every_program
def test_an_edit_that_running_pods_take_keeps_the_files(program):
    plan = check(deployed_earlier(program()), program() | {"timeout_seconds": 99})
    assert (names(plan), plan["generation"], plan["revision"]) == (EARLIER, 1, 2)


@every_program
def test_new_pods_get_todays_files_and_a_revert_does_not_bring_the_credential_back(program):
    plan = check(deployed_earlier(program()), program() | {"restart_token": "2"})
    assert names(plan) == TODAY
    assert names(check(plan, program())) == TODAY


@every_program
def test_an_edited_file_brings_todays_files(app, program):
    plan = deployed_earlier(program())
    folder_with(app, {"main.py": "3"})
    assert names(check(plan, program())) == TODAY


def test_restarting_one_group_does_not_restart_the_head():
    program = PROGRAMS["cluster"]
    plan = check(deployed_earlier(program()), edited(program(), "workers.cpu.cpu", 4))
    assert (names(plan), json.loads(plan["summary"])["outcome"]) == (EARLIER, "restarts the workers of cpu")


def test_a_job_keeps_what_its_excludes_did_not_leave_out(app):
    arguments = {"runtime_env": {"excludes": ["main.py"]}, "files": app}
    plan = deployed_earlier(job(files=app))
    plan["spec"] = store(json.loads(plan["spec"]) | {"runtime_env": arguments["runtime_env"]})
    assert check(plan, job(**arguments)) == plan | {"keeps_files": True}


def test_texts_beside_the_folder_are_kept_too(app):
    plan = deployed_earlier(cluster(files={".": app, "a.txt": "1"}))
    assert check(plan, cluster(files={".": app, "a.txt": "1"}))["spec"] == plan["spec"]


def test_in_a_stack_of_this_release_such_a_difference_is_an_edit(app):
    assert names(check(check({}, job(files=app) | AS_EARLIER), job(files=app))) == TODAY


def test_so_it_is_once_an_earlier_stack_has_had_nothing_to_keep(app):
    (app / "deploy.txt").unlink()
    git(app, "rm", "-r", "--cached", "data")
    plan = check(deployed_earlier(job(files=app)), job(files=app))
    git(app, "add", "--force", "data")
    assert names(check(plan, job(files=app))) == TODAY


def test_the_preview_says_what_the_pods_still_hold(run, monkeypatch):
    stored, warnings = {"spec": deployed_earlier(PROGRAMS["cluster"]())["spec"]}, []
    monkeypatch.setattr(pulumi.log, "warn", lambda message, *_: warnings.append(message))
    monkeypatch.setattr(
        Echo, "new_resource", lambda _, args: ("id", args.inputs | (stored if args.name == "batch-plan" else {}))
    )
    run(lambda: RayCluster("batch", **PROGRAMS["cluster"]()))
    assert warnings[-1] == (
        "batch: files: the deployed pods still hold 'deploy.txt', which new pods do not get, and lack "
        "'data/loader.py', which new pods get; an upgrade of the package restarts no pod, so set a new "
        "`restart_token` to replace them"
    )
