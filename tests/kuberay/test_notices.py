"""What KubeRay runs is imported. A notice asks for a decision, and is given once."""

import pytest

from pulumi_raycluster.kuberay.source import Sensitive
from pulumi_raycluster.render.autoscaler import AUTOSCALER_COMMAND
from tests.kuberay.manifests import (
    SERVE,
    annotated,
    arguments,
    as_text,
    cluster,
    env,
    head,
    head_container,
    load,
    notices,
    objects,
    plain_object,
    pod_of,
    service,
    worker,
)

SIZED = {"resources": {"limits": {"cpu": 1}}}
PROBES = {kind: {"exec": {"command": ["true"]}} for kind in ("readinessProbe", "livenessProbe")}
LEGACY = annotated(ft_enabled="true")


def with_metadata(group, **metadata):
    return {**group, "template": {**group["template"], "metadata": metadata}}


@pytest.mark.parametrize(
    "manifest",
    [
        cluster(metadata={"labels": {"team": "ml"}, "annotations": {"note": "a"}}),
        cluster(metadata={"name": None, "generateName": "demo-"}),
        cluster(head(replicas=1, rayStartParams={"block": "false", "redis-password": "unused"})),
        cluster(with_metadata(head(), name="pod", labels={"ray.io/node-type": "head"})),
        cluster(None, worker(pod={"restartPolicy": "Never"}, replicas=5, maxReplicas=2, priority=1)),
        cluster(None, worker(env(RAY_IP="old", RAY_REDIS_ADDRESS="r:1"))),
        cluster(None, worker(PROBES, rayStartParams={"dashboard-agent-listen-port": "0"})),
        cluster(head(sidecars=[{"name": "a", "image": "a", "env": [{"name": "A", "value": each} for each in "12"]}])),
        cluster(head(headService={"spec": {"selector": {"a": "b"}}})),
        cluster(rayVersion="nightly", enableInTreeAutoscaling=False, autoscalerOptions={"version": "v2"}),
        cluster(metadata={"labels": {"volcano.sh/queue-name": "a", "yunikorn.apache.org/queue": "b"}}),
        service(serviceUnhealthySecondThreshold=900),
        service(serveConfigV2=SERVE + "http_options: {port: '8100'}"),
        service(serveConfigV2=SERVE + "    name: app"),
    ],
)
def test_what_acts_as_it_did_gets_no_notice(manifest):
    assert notices(manifest, namespace="ml") == ""


@pytest.mark.parametrize(
    ("manifest", "notice"),
    [
        (cluster(metadata=LEGACY), "has no effect while the head has no RAY_REDIS_ADDRESS"),
        (cluster(metadata={"labels": {"ray.io/scheduler-name": "slurm"}}), "set schedulerName in the pod templates"),
        (cluster(with_metadata(head(), labels={"kueue.x-k8s.io/queue-name": "a"})), "as one gang; move the label"),
        (cluster(head(pod={"activeDeadlineSeconds": 60})), "have no deadline; remove it"),
        (cluster(None, worker(minReplicas=3, maxReplicas=1)), "is above maxReplicas, so the group gets 1"),
        (cluster(head(rayStartParams={"metrics-export-port": "0"})), "no Service or PodMonitor leads to the metrics"),
        (
            cluster(head({"ports": [{"name": name, "containerPort": 9000} for name in "ab"]})),
            "ports[1]: is left out: an earlier entry has the same number",
        ),
        (
            cluster(
                head({"resources": {"requests": {"memory": "1Gi"}}}, rayStartParams={"object-store-memory": 2**31})
            ),
            "does not fit in the pod's memory",
        ),
    ],
)
def test_what_kuberay_runs_in_another_way_is_imported_with_a_notice(manifest, notice):
    (found,) = notices(manifest).splitlines()
    assert notice in found


def test_the_last_of_a_repeated_key_counts():
    manifest = service(serveConfigV2=SERVE + "    route_prefix: /a\n    route_prefix: /b\n")
    assert arguments(manifest)["serve"]["applications"][0]["route_prefix"] == "/b"
    assert "the key 'route_prefix' is set again further down" in notices(manifest)
    text = as_text(cluster(suspend=False)) + "  suspend: true\n"
    assert arguments(text)["suspend"] is True
    assert notices(text).startswith("ray.yaml:15: the key 'suspend' is set again")


def test_the_last_of_a_repeated_object_counts():
    first, second = (plain_object("ConfigMap", "code", data={"a": each}) for each in "12")
    assert objects(first, cluster(), second)["ConfigMap/code"]["data"] == {"a": "2"}
    assert "ConfigMap/code comes again on line" in notices(first, cluster(), second)
    assert notices(first, cluster(), first) == ""


def test_a_redis_address_may_be_a_list_or_be_put_together():
    for variables in (env(RAY_REDIS_ADDRESS="r:1,s:2"), env(HOST="r", RAY_REDIS_ADDRESS="$(HOST):1")):
        assert arguments(cluster(head(variables), metadata=LEGACY))["fault_tolerance"] == {"redis_address": "r:1"}


def test_the_manifests_own_token_is_used():
    manifest = cluster(head(env(RAY_AUTH_TOKEN="hunter2")), authOptions={"mode": "token"})
    assert (arguments(manifest)["auth_token"], notices(manifest)) == (Sensitive("hunter2"), "")


def test_kubernetes_may_review_the_tokens():
    manifest = cluster(authOptions={"mode": "token", "enableK8sTokenAuth": True})
    wanted = env(RAY_AUTH_MODE="token", RAY_ENABLE_K8S_TOKEN_AUTH="true")["env"]
    ray = head_container(manifest)
    assert [each for each in ray["env"] if "AUTH" in each["name"]] == wanted
    assert "ray-token" in [each["name"] for each in ray["volumeMounts"]]


def test_the_autoscaler_may_be_started_by_a_script():
    options = {"args": ["ulimit -n 1024; $KUBERAY_GEN_AUTOSCALER_START_CMD"]}
    found = objects(cluster(head(SIZED), enableInTreeAutoscaling=True, autoscalerOptions=options))
    sidecar = pod_of(found["StatefulSet/demo-head"])["containers"][1]
    assert (sidecar["command"], sidecar["args"]) == (["/bin/bash", "-c", "--"], options["args"])
    assert env(KUBERAY_GEN_AUTOSCALER_START_CMD=" ".join(AUTOSCALER_COMMAND))["env"][0] in sidecar["env"]


def test_what_holds_for_several_groups_is_said_once_with_each_line():
    groups = [worker(pod={"activeDeadlineSeconds": 60}, groupName=name) for name in "abc"]
    (notice,) = load(cluster(None, *groups)).notices
    assert notice.startswith("ray.yaml:19: spec.workerGroupSpecs[0].template.spec.activeDeadlineSeconds: is left out")
    assert notice.endswith("(also on lines 26, 33)")


def test_an_override_that_makes_the_decision_settles_the_notice():
    manifest = cluster(authOptions={"mode": "token"})
    assert "a new token is generated" in notices(manifest)
    assert notices(manifest, overrides={"demo": {"auth_token": {"secret": "own", "key": "token"}}}) == ""
