from pulumi_raycluster.rollout.generations import read_generations

from tests.rollout.fake_cluster import FakeCluster
from tests.specs import service


def roles(wanted):
    found = read_generations(wanted.session.api, wanted.instance)
    return found.serving, found.candidate, found.outgoing, found.strays


def test_a_first_generation_is_the_candidate_and_replaces_nothing():
    assert roles(FakeCluster(service())) == ([], "api-1", None, [])


def test_the_roles_before_during_and_after_a_switch():
    blue = FakeCluster(service()).select()
    failed, parked, green = (FakeCluster(service(), blue.kubernetes, generation=number) for number in (2, 3, 4))
    for workload in parked.workloads:
        workload["spec"]["replicas"] = workload["status"]["replicas"] = 0
    assert roles(green) == (["api-1"], "api-4", "api-1", [failed.name])
    blue.kubernetes.objects["Service/api-serve-svc"]["spec"]["selector"]["ray.io/cluster"] = "api-4"
    assert roles(green) == (["api-1", "api-4"], None, "api-1", [failed.name])
    assert roles(green.select()) == (["api-4"], None, None, ["api-1", failed.name])
