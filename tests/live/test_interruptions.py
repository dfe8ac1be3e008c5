"""A run that is killed, narrowed or half failed harms nothing, and the next one converges."""

import json

import pytest

from tests.live.lab import cluster
from tests.live.plain import Cluster
from tests.live.service import IMAGE, SMALL, SUSPENDED, Service
from tests.live.stack import Code
from tests.live.traffic import Load

pytestmark = pytest.mark.soak

CHANGES = {"cluster.image": Code(f"Upstream('first', {IMAGE!r}).value")}
#: The simulator kills a run at every write. At these two, the real engine leaves operations pending in its state.
KILLS = {
    "creating, then rerun": (r"StatefulSet api-\d+-head creating", "v100", True),
    "deleting, then revert": (r"(StatefulSet|Deployment) api-\S+ deleting", "v150", False),
}


def assert_converged(service):
    assert service.get() == service.version
    assert service.namespace.clusters() == {service.selected}
    assert len(service.namespace.pods()) == 2


@pytest.mark.parametrize(("stage", "version", "reruns"), KILLS.values(), ids=KILLS)
def test_a_killed_run_converges(service, stage, version, reruns):
    changes = {"cluster.env.VERSION": version}
    with Load(service.address) as load:
        service.propose(changes).up().until(stage).kill()
        service.stack.unlock()
        service.deploy(changes if reruns else None)
    assert load.failures == []
    assert_converged(service)


def test_a_cancelled_run_ends_without_a_traceback_and_a_revert_converges(service):
    with Load(service.address) as load:
        service.propose({"cluster.env.VERSION": "v200"}).up().until("starting Ray").cancel().fails()
        service.deploy()
    assert load.failures == []
    assert_converged(service)


def test_a_leftover_is_no_obstacle_to_a_provider_that_refuses_to_adopt(stack):
    """Client-side apply refuses an existing object, as pulumi-kubernetes does from 4.29."""
    stack.run("config", "set", "kubernetes:enableServerSideApply", "false").succeeds()
    service = Service(stack)
    service.propose().up().until("starting Ray").kill()
    stack.unlock()
    # What a kill between an object's creation and its recording leaves.
    stack.run("state", "delete", "--yes", "--target-dependents", stack.urn("api-1-status")).succeeds()
    service.deploy()
    assert_converged(service)


@pytest.mark.parametrize(
    "changes",
    [
        {"cluster.image": "localhost:5000/ray:missing", "cluster.env.KEEP": CHANGES["cluster.image"]},
        {"cluster.image": Code(f"Upstream('broken', {IMAGE!r}).value")},
        {"cluster.head.pod_template": {"spec": {"dnsPolicy": "Nonsense"}}},
        {"cluster.head.memory": Code("pulumi.Output.from_input('lots')")},
    ],
    ids=["failed gate", "failed upstream", "rejected object", "invalid value"],
)
def test_continue_on_error_keeps_the_serving_generation(service, changes):
    pods = service.namespace.pods()
    with Load(service.address) as load:
        assert service.propose(changes).up("--continue-on-error").wait().code != 0
        assert pods.items() <= service.namespace.pods().items()
        service.deploy()
    assert (load.failures, set(load.replies)) == ([], {service.version})
    assert service.namespace.pods() == pods
    assert_converged(service)


def test_targeting_the_service_alone_moves_nothing_and_targeting_the_component_rolls(service):
    pods, stack, changes = service.namespace.pods(), service.stack, service.next_version()
    with Load(service.address) as load:
        service.propose(changes).up("--target", stack.urn("api-serve-svc")).succeeds()
        assert service.namespace.pods() == pods
        assert service.get() == service.version
        service.deploy(changes, "--target", stack.urn("api"), "--target-dependents")
    assert load.failures == []
    assert_converged(service)


def test_refresh_after_a_failure_converges(service):
    pods = service.namespace.pods()
    service.propose({"cluster.head.ray_start_params.warp-speed": 9}).up().fails()
    # The failed generation must stay parked under a refresh that runs the program.
    service.stack.run("refresh", "--yes", "--skip-preview", "--run-program").succeeds()
    assert service.namespace.pods() == pods
    service.deploy(None, "--refresh")
    assert service.namespace.pods() == pods
    assert_converged(service)


def test_a_restart_of_the_api_server_is_ridden_out(service):
    changes = service.next_version()
    with Load(service.address) as load:
        run = service.propose(changes).up().until("starting Ray")
        cluster("restart-api")
        run.succeeds()
    service.remember(changes)
    assert load.failures == []
    assert_converged(service)


def test_destroy_works_when_the_saved_credentials_have_expired(stack):
    """The provider reads the renewed file. The component has only the text that was saved."""
    namespace = stack.namespace
    Service(stack, SUSPENDED).deploy()
    state = json.loads(stack.run("stack", "export", "--show-secrets").succeeds().output)
    stale = namespace.deployer_kubeconfig()
    stale["users"][0]["user"]["token"] = "expired"
    for resource in state["deployment"]["resources"]:
        if "login" in resource.get("outputs", {}):
            resource["outputs"]["login"]["plaintext"] = json.dumps(json.dumps({"kubeconfig": json.dumps(stale)}))
    (stack.folder / "state.json").write_text(json.dumps(state))
    stack.run("stack", "import", "--file", "state.json").succeeds()
    assert "does not accept the credentials" in stack.destroy().succeeds().output
    assert namespace.objects() == []


def test_destroy_works_when_the_cluster_has_vanished(stack):
    Service(stack, SUSPENDED).deploy()
    config = json.loads(stack.kubeconfig.read_text())
    config["clusters"][0]["cluster"]["server"] = "https://127.0.0.1:1"
    stack.kubeconfig.write_text(json.dumps(config))
    stack.env["PULUMI_K8S_DELETE_UNREACHABLE"] = "true"
    stack.destroy().succeeds()
    assert stack.resources() == []


def test_a_revert_undoes_an_edit_that_reached_the_cluster_and_not_the_state(stack):
    """Putting the head's old record back gives what a kill between the two leaves."""
    batch = Cluster(stack, {"image": IMAGE, "head": SMALL, "env": {"VERSION": "v1"}})
    batch.deploy()
    record = next(each for each in stack.resources() if each["urn"].endswith("::batch-head"))
    batch.propose({"env.VERSION": "v2"}).up().succeeds()
    state = json.loads(stack.run("stack", "export").succeeds().output)
    resources = state["deployment"]["resources"]
    resources[:] = [record if each["urn"] == record["urn"] else each for each in resources]
    (stack.folder / "state.json").write_text(json.dumps(state))
    stack.run("stack", "import", "--file", "state.json").succeeds()
    batch.deploy()
    assert stack.namespace.python("batch-head-0", "import os; print(os.environ['VERSION'])") == "v1"
