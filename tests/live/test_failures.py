"""Each way that a new generation can fail is named early, and the old one serves throughout."""

import re

import pytest

from tests.live.lab import cluster
from tests.live.service import IMAGE
from tests.live.traffic import Load

pytestmark = pytest.mark.soak

DEPLOYMENTS = "serve.applications.0.deployments"
#: Listing it later could need new pods, whose image is gone by then.
CHANGES = {DEPLOYMENTS: [{"name": "Echo"}]}
MISSING_VOLUME = {"spec": {"volumes": [{"name": "v", "secret": {"secretName": "absent"}}]}}
MISSING_VOLUME["spec"]["containers"] = [{"name": "ray-head", "volumeMounts": [{"name": "v", "mountPath": "/v"}]}]
FAILURES = {
    "unschedulable pod": (
        {"cluster.head.cpu_request": 999, "unschedulable_timeout_seconds": 5},
        r"A pod of the head fits no node: .*Insufficient cpu.*\n *Next: ask for less, add nodes",
    ),
    "out of memory": (
        {"cluster.workers.cpu.memory": "300Mi", "cluster.workers.cpu.setup": "exec python3 -c 'b\"x\" * 2**30'"},
        r"'ray-worker' of group 'cpu' was killed for using more than its memory limit.\n *Next: raise `memory`",
    ),
    "bad flag": (
        {"cluster.head.ray_start_params.warp-speed": 9},
        r"'ray-head' of the head exits with code 2:(.|\n)*No such option.*--warp-speed.*\n *Next: correct `ray_start",
    ),
    "wrong import path": (
        {"serve.applications.0.import_path": "aplication:app"},
        r"Application 'echo' failed:(.|\n)*No module named 'aplication'.*\n *Next: check `import_path`",
    ),
    "missing secret": (
        {"cluster.env.TOKEN": {"secret": "absent", "key": "token"}},
        r'cannot start: secret "absent" not found\n *Next: create it in namespace',
    ),
    "missing secret volume": (
        {"cluster.head.pod_template": MISSING_VOLUME},
        r'cannot start: .*secret "absent" not found\n *Next: create what the volume refers to',
    ),
}


def fails_harmlessly(service, changes, expected):
    pods = service.namespace.pods()
    with Load(service.address) as load:
        output = service.propose(changes).up().fails().output
    assert re.search(expected, output)
    assert "Not ready after" not in output
    assert service.parked_by(output)
    assert (load.failures, set(load.replies)) == ([], {service.version})
    assert service.namespace.pods() == pods


@pytest.mark.parametrize("failure", FAILURES)
def test_the_cause_and_the_next_step_are_named_before_the_time_out(service, failure):
    fails_harmlessly(service, *FAILURES[failure])


def test_a_full_quota_is_quoted(service):
    service.namespace.kubectl("create", "quota", "full", "--hard=pods=2")
    try:
        fails_harmlessly(service, service.next_version(), r"exceeded quota: full.*\n *Next: raise the quota")
    finally:
        service.namespace.kubectl("delete", "quota", "full")


def test_a_user_config_that_a_replica_rejects_is_taken_back(service):
    service.deploy({DEPLOYMENTS: [{"name": "Echo", "user_config": {"suffix": "!"}}]})
    output = service.propose({f"{DEPLOYMENTS}.0.user_config": {"explode": True}}).up().fails().output
    assert "ValueError: this user_config is no good" in output
    assert "with its last good Serve config" in output
    assert service.get() == service.version + "!"
    service.deploy({f"{DEPLOYMENTS}.0.user_config.suffix": ""})


@pytest.mark.spoils
def test_a_missing_image_fails_and_rolls_out_once_it_is_pushed(service):
    tag = f"localhost:5000/ray:{service.namespace.name}"
    changes = {"cluster.image": tag, **service.next_version()}
    fails_harmlessly(service, changes, rf"The image {tag} of .* cannot be pulled: .*not found\n *Next: check the")
    cluster("ctr", "images", "tag", f"docker.io/{IMAGE}", tag)
    try:
        # The resize also shows that parking has left no conflict over `replicas`.
        service.deploy({**changes, "cluster.workers.cpu.replicas": 2})
        assert service.get() == service.version
        assert len(service.namespace.pods()) == 3
        assert service.namespace.clusters() == {service.selected}
    finally:
        cluster("ctr", "images", "remove", tag)
