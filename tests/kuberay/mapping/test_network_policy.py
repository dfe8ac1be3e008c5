import pytest

from tests.kuberay.manifests import cluster, errors, notices, objects, service, worker

DNS = {"ports": [{"port": 53, "protocol": "UDP"}]}
SERVE = {"ports": [{"port": 8000}]}
GROUPS = (worker(), worker(groupName="gpuPool"), worker(groupName="gpuPool-extra"))


def selects(selector, pod):
    labels = pod["metadata"]["labels"]
    return selector["matchLabels"].items() <= labels.items() and all(
        (labels[each["key"]] in each["values"]) == (each["operator"] == "In")
        for each in selector.get("matchExpressions", [])
    )


def policy_of_each_group(manifest):
    found = objects(manifest).values()
    pods = [each["spec"]["template"] for each in found if "template" in each.get("spec", {})]
    policies = [each["spec"] for each in found if each["kind"] == "NetworkPolicy"]
    by_group = {}
    for pod in pods:
        [policy] = [each for each in policies if selects(each["podSelector"], pod)]
        for direction, peers in (("ingress", "from"), ("egress", "to")):
            if direction in policy:
                [own] = policy[direction][0][peers]
                assert all(selects(own["podSelector"], other) for other in pods)
        by_group[pod["metadata"]["labels"]["ray.io/group"]] = policy
    return by_group


@pytest.mark.parametrize("wrap", [lambda manifest: manifest, service])
def test_each_pod_gets_one_policy_with_its_own_rules_and_a_way_to_its_peers(wrap):
    options = {
        "head": {"ingressRules": [SERVE]},
        "worker": {"egressRules": [DNS]},
        "workerGroups": [{"groupName": "gpuPool", "egressRules": [SERVE]}],
    }
    policies = policy_of_each_group(wrap(cluster(None, *GROUPS, networkPolicy=options)))
    assert {name: (each["ingress"][1:], each["egress"][1:]) for name, each in policies.items()} == {
        "headgroup": ([SERVE], []),
        "cpu": ([], [DNS]),
        "gpuPool": ([], [SERVE]),
        "gpuPool-extra": ([], [DNS]),
    }


@pytest.mark.parametrize(
    ("options", "denied"),
    [({}, ["Ingress", "Egress"]), ({"mode": "DenyAllIngress"}, ["Ingress"]), ({"mode": "DenyAllEgress"}, ["Egress"])],
)
def test_the_mode_says_which_directions_are_denied(options, denied):
    assert policy_of_each_group(cluster(networkPolicy=options))["headgroup"]["policyTypes"] == denied


def test_rules_of_no_effect_and_the_agents_need_get_a_notice():
    manifest = service(cluster(networkPolicy={"mode": "DenyAllEgress", "head": {"ingressRules": [SERVE]}}))
    assert "head.ingressRules: is left out: the mode denies no ingress" in notices(manifest)
    assert "its egressRules must let it reach the API server" in notices(manifest)


def test_the_sidecar_of_a_cluster_that_may_sleep_needs_egress_too():
    denied = {"networkPolicy": {"mode": "DenyAllEgress"}}
    sleeping = cluster(**denied, idleTerminationOptions={"timeoutSeconds": 600})
    assert ("must let it reach the API server" in notices(sleeping), notices(cluster(**denied))) == (True, "")


@pytest.mark.parametrize(
    ("names", "message"),
    [(["gpu"], "is no worker group; there is cpu, gpuPool"), (["cpu"] * 2, "has an earlier entry")],
)
def test_rules_that_would_be_lost_are_refused(names, message):
    [error] = errors(cluster(None, *GROUPS, networkPolicy={"workerGroups": [{"groupName": each} for each in names]}))
    assert message in error
