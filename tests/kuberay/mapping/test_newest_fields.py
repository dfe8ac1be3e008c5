"""The fields that KubeRay 1.8 has added."""

import pytest

from tests.kuberay.manifests import arguments, cluster, errors, head, job, notices, objects, pod_of, service, worker


def attached(**reference):
    options = {"gatewayRef": {"name": "edge", **reference}}
    return service(upgradeStrategy={"type": "NewClusterWithIncrementalUpgrade", "clusterUpgradeOptions": options})


def idle(first=None, **options):
    return cluster(first, idleTerminationOptions={"timeoutSeconds": 2700, **options})


def scaled_hosts(**bounds):
    sized = {"resources": {"limits": {"cpu": "1", "memory": "4Gi"}}}
    return cluster(head(sized), worker(sized, numOfHosts=2, replicas=1, **bounds), enableInTreeAutoscaling=True)


@pytest.mark.parametrize(("policy", "is_noticed"), [(None, False), ("Suspend", False), ("Delete", True)])
def test_an_idle_cluster_is_suspended_whatever_the_policy(policy, is_noticed):
    assert arguments(idle(policy=policy))["idle_suspend_seconds"] == 2700
    assert ("policy: an idle cluster is suspended instead" in notices(idle(policy=policy))) == is_noticed


def test_a_sidecar_with_the_name_of_the_idle_watch_stays_a_container_of_its_own():
    manifest = idle(head(sidecars=[{"name": "idle-watch", "image": "mine"}]))
    containers = pod_of(objects(manifest)["StatefulSet/demo-head"])["containers"]
    assert [each["name"] for each in containers if each["image"] == "mine"] == ["own-idle-watch"]
    assert "idle-watch" in [each["name"] for each in containers]


def test_an_autoscaled_multi_host_group_keeps_its_bounds():
    found = arguments(scaled_hosts(minReplicas=1, maxReplicas=3))["workers"]["cpu"]
    assert found.items() >= {"hosts": 2, "min_replicas": 1, "max_replicas": 3}.items()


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
        (service(idle()), "rayClusterConfig.idleTerminationOptions: A service is never suspended for being idle"),
        (job(rayClusterSpec=idle()["spec"]), "rayClusterSpec.idleTerminationOptions: A job's cluster has pods only"),
        (idle(timeoutSeconds=5), "idleTerminationOptions.timeoutSeconds: 5 must be 20 or more"),
        (idle(timeoutSeconds=None), "idleTerminationOptions.timeoutSeconds: is required"),
        (idle(policy="Stop"), "idleTerminationOptions.policy: "),
        (scaled_hosts(), "is required for a multi-host group"),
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
