"""The fields that KubeRay 1.8 has added."""

import pytest

from tests.kuberay.manifests import arguments, cluster, errors, notices, objects, pod_of, service, worker


def attached(**reference):
    options = {"gatewayRef": {"name": "edge", **reference}}
    return service(upgradeStrategy={"type": "NewClusterWithIncrementalUpgrade", "clusterUpgradeOptions": options})


def test_a_service_is_attached_to_the_gateway_that_it_names():
    route = objects(attached(namespace="infra", sectionName="https", port=443))["HTTPRoute/demo-serve-route"]
    assert route["spec"]["parentRefs"] == [{"name": "edge", "namespace": "infra", "sectionName": "https"}]


def test_a_cluster_that_was_suspended_for_being_idle_stays_suspended():
    assert arguments(cluster(idleSuspend=True))["suspend"] is True
    assert "suspend" not in arguments(cluster(idleSuspend=False))


def test_the_collector_gets_its_security_context():
    options = {"collectorOptions": {"image": "a", "securityContext": {"runAsUser": 7}}}
    collector = pod_of(objects(cluster(historyServerOptions=options))["StatefulSet/demo-head"])["containers"][1]
    assert collector["securityContext"] == {"runAsUser": 7}


@pytest.mark.parametrize(
    ("manifest", "error"),
    [
        (cluster(idleTerminationOptions={"timeoutSeconds": 60}), "idleTerminationOptions: An idle cluster would keep"),
        (cluster(None, worker(labelRefs=[{"name": "rack"}])), "labelRefs: A node's labels do not reach Ray"),
        (attached(port=443), "port: cannot choose the listener"),
    ],
)
def test_what_has_no_counterpart_is_refused(manifest, error):
    (found,) = errors(manifest)
    assert error in found


def test_what_another_controller_would_have_done_gets_a_notice():
    gated = cluster(None, worker(scaleStrategy={"scaleGate": [{"type": "example.com/quota"}]}))
    assert "scaleGate: No controller holds the group back" in notices(gated)
    options = {"redisAddress": "redis:6379", "activePassiveHeadOptions": {"enabled": True, "leaseDurationSeconds": 20}}
    assert "there is one head and no standby" in notices(cluster(gcsFaultToleranceOptions=options))
