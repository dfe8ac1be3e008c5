"""Pulumi's commands and their flags, as docs/pulumi.md lists them. test_interruptions.py has the partial runs."""

import re
import subprocess
import sys

import pytest

from tests.live.lab import ROOT
from tests.live.plain import Cluster
from tests.live.service import IMAGE, SMALL, SUSPENDED, Service
from tests.live.stack import Code
from tests.live.traffic import Load

INLINE = """
import gc, pulumi, pulumi.automation as auto
from pulumi_raycluster import RayService

def program():
    RayService("api", **{arguments})

try:
    auto.select_stack("test", project_name="test", program=program).up()
except auto.CommandError as error:
    print(error)
gc.collect()
"""
LABELLED = """
def label(args):
    if args.type_.endswith(":StatefulSet"):
        args.props["spec"]["template"]["metadata"]["labels"]["team"] = "ml"
        return pulumi.ResourceTransformResult(args.props, args.opts)
pulumi.runtime.register_resource_transform(label)
"""


def by_saved_plan(service, changes=None):
    service.propose(changes).preview("--save-plan", "plan.json").succeeds()
    service.deploy(changes, "--plan", "plan.json")
    return service


@pytest.mark.parametrize("command", ["up", "preview", "refresh", "destroy"])
def test_the_manual_lists_every_flag(command):
    usage = subprocess.check_output(["pulumi", command, "--help"], text=True)
    flags = set(re.findall(r"^ +(?:-\w, )?(--[\w-]+)", usage, re.M))
    assert "--diff" in flags
    assert sorted(flags - set(re.findall(r"`(--[\w-]+)", (ROOT / "docs/pulumi.md").read_text()))) == []


def test_a_saved_plan_holds_for_a_first_deploy_no_change_and_a_new_generation(stack):
    service = Service(stack, {**SUSPENDED, "cluster.env.TOKEN": Code("pulumi.Output.secret('canary-123')")})
    for changes in (None, None, service.next_version()):
        by_saved_plan(service, changes)
        assert "canary-123" not in (stack.folder / "plan.json").read_text()
    assert stack.namespace.clusters() == {"api-2"}


def test_the_plan_cannot_be_replaced_and_the_stack_goes_on_as_before(stack):
    Service(stack, SUSPENDED).deploy()
    objects, replace = stack.namespace.identities(), ["--replace", stack.urn("api-plan")]
    summary = stack.summary(*replace)
    assert (summary.returncode, "replaces the Plan, which" in summary.stdout) == (3, True)
    assert "If its Plan was to be replaced" in stack.up(*replace).fails().output
    assert stack.namespace.identities() == objects
    stack.up("--expect-no-changes").succeeds()


def test_a_failed_inline_program_prints_its_error_and_no_warning_of_pythons(stack):
    role = stack.namespace.get("role", "raycluster-deployer")
    stack.namespace.apply({**role, "rules": [rule for rule in role["rules"] if rule["resources"] != ["pods"]]})
    script = INLINE.format(arguments=Service(stack).arguments)
    done = subprocess.run(
        [sys.executable, "-c", script], env=stack.env, cwd=stack.folder, capture_output=True, text=True
    )
    assert "The deployer lacks these rights" in done.stdout
    assert done.stderr == ""


@pytest.fixture
def service(shared):
    return shared.get(lambda stack: by_saved_plan(Service(stack)))


@pytest.mark.soak
class TestARunningService:
    def test_a_saved_plan_holds_for_no_change_an_edit_and_a_rollout(self, service):
        old_version = service.version
        with Load(service.address) as load:
            by_saved_plan(service)
            by_saved_plan(service, {"serve.applications.0.deployments": [{"name": "Echo", "num_replicas": 2}]})
            by_saved_plan(service, service.next_version())
        assert (load.failures, set(load.replies)) == ([], {old_version, service.version})

    def test_a_saved_plan_with_an_unknown_argument_is_refused_before_anything_changes(self, service):
        stack, objects = service.stack, service.namespace.identities()
        service.propose({"cluster.env.BUILT": Code("Upstream('first', 'yes').value")})
        stack.preview("--save-plan", "plan.json").succeeds()
        assert re.search("api-plan violates plan", stack.up("--plan", "plan.json").fails().output)
        assert stack.namespace.identities() == objects
        service.deploy()

    def test_replacing_the_gate_and_the_hold_disturbs_nothing(self, service):
        stack, objects = service.propose(), service.namespace.identities()
        stack.up("--replace", stack.urn("api-gate"), "--replace", stack.urn(f"{service.selected}-hold")).succeeds()
        assert (stack.namespace.identities(), service.get()) == (objects, service.version)

    def test_replacing_a_service_and_the_head_is_announced_and_converges(self, service):
        stack, head = service.propose(), f"{service.selected}-head"
        flags = ["--replace", stack.urn("api-serve-svc"), "--target-replace", stack.urn(head)]
        assert f"replaces StatefulSet {head}" in stack.preview(*flags[2:]).succeeds().output
        flags[2] = "--replace"
        told = f"replaces Service api-serve-svc and StatefulSet {head}"
        summary = stack.summary(*flags)
        assert (told in stack.preview(*flags).succeeds().output, told in summary.stdout) == (True, True)
        assert summary.returncode == 3
        stack.up(*flags).succeeds()
        assert service.get() == service.version

    def test_recreate_stops_nothing_if_it_creates_no_pod_and_goes_back_without_its_gate(self, service):
        pods, serving = service.namespace.pods(), service.selected
        stack = service.propose({"strategy": "recreate", "cluster.env.VERSION": "other"})
        stack.up("--target", stack.urn("api-plan")).succeeds()
        assert (stack.namespace.pods(), service.get()) == (pods, service.version)

        output = stack.up("--exclude", stack.urn("api-gate")).fails().output
        new = re.search(r"(api-\d+) is ready, but gets no traffic", output)[1]
        assert f"{new} is parked, and {serving} is starting again." in output
        service.deploy()
        assert (service.namespace.clusters(), service.get()) == ({serving}, service.version)

    def test_one_step_at_a_time_with_a_refresh_that_runs_the_program(self, service):
        with Load(service.address) as load:
            service.deploy(service.next_version(), "--parallel", "1", "--refresh", "--run-program")
        assert (load.failures, service.get()) == ([], service.version)

    @pytest.mark.spoils
    def test_state_protect_holds_off_destroy_and_state_move_keeps_the_pods(self, service):
        stack, objects, pods = service.stack, service.namespace.identities(), service.namespace.pods()
        stack.run("state", "protect", "--all", "--yes").succeeds()
        stack.destroy().fails()
        stack.destroy("--exclude-protected").succeeds()
        assert (stack.namespace.identities(), service.get()) == (objects, service.version)
        stack.run("state", "unprotect", "--all", "--yes").succeeds()

        stack.run("stack", "init", "other", "--no-select").succeeds()
        stack.run("state", "move", "--yes", "--source", "test", "--dest", "other", stack.urn("api")).succeeds()
        stack.env["PULUMI_STACK"] = "other"
        service.deploy()
        assert stack.namespace.pods() == pods
        service.deploy(service.next_version())
        assert service.get() == service.version
        assert stack.destroy("--run-program").succeeds().warnings == []
        assert stack.namespace.objects() == []


@pytest.mark.soak
def test_a_cluster_whose_hold_is_replaced_whose_head_is_excluded_and_whose_pods_are_transformed(stack):
    batch = Cluster(stack, {"image": IMAGE, "head": SMALL})
    batch.deploy()
    pods = stack.namespace.pods()
    batch.deploy(None, "--replace", stack.urn("batch-hold"))
    output = batch.propose({"env.A": "b"}).up("--exclude", stack.urn("batch-head")).fails().output
    assert "The edit has not reached StatefulSet 'batch-head'" in output
    batch.deploy()
    assert stack.namespace.pods() == pods

    told = "restarts the pods of StatefulSet batch-head"
    summary = Cluster(stack, batch.arguments, LABELLED).propose().summary()
    assert (summary.returncode, told in summary.stdout, told in stack.preview().succeeds().output) == (3, True, True)
