import pytest

from pulumi_raycluster.errors import RolloutError
from pulumi_raycluster.loop.readiness import Ready
from pulumi_raycluster.render.objects import preview_objects
from tests.rollout import fake_cluster
from tests.specs import cluster, service

FRONT = {"head_service": {"name": "front"}, "serve_service": {}, "dashboard_agent_service": True}
both = pytest.mark.parametrize("kind", [cluster, service])


class FakeCluster(fake_cluster.FakeCluster):
    def select(self):
        for manifest in preview_objects(self.instance).values():
            self.kubernetes.add(manifest)
        return super().select()


def seconds_to_finish(ray, meanwhile):
    update = ray.update()
    update.prepare()
    meanwhile()
    update.finish({}, Ready())
    return ray.clock.seconds


@both
@pytest.mark.parametrize("name", ["front", "{}-head-svc", "{}-serve-svc", "{}-dashboard-svc"])
def test_up_fails_while_any_service_that_clients_use_leads_nowhere(kind, name):
    ray = FakeCluster(kind(**FRONT)).select()
    name = name.format(ray.instance.spec.name)
    with pytest.raises(RolloutError, match=f"Service '{name}' does not lead to ready pods"):
        seconds_to_finish(ray, lambda: ray.route(but=name))


@both
def test_nodes_get_time_for_a_service_that_is_added_to_running_pods(kind):
    running = FakeCluster(kind()).select().route()
    ray = FakeCluster(kind(**FRONT), running.kubernetes)
    assert seconds_to_finish(ray, lambda: ray.select().route()) == 2


@both
def test_nodes_get_time_for_a_changed_port(kind):
    ray = FakeCluster(kind(**FRONT)).select().route()
    [port, *_] = ray.kubernetes.objects["Service/front"]["spec"]["ports"]
    assert seconds_to_finish(ray, lambda: port.update(port=80)) == 2


def test_nodes_get_time_for_a_head_that_came_back_at_another_address():
    ray = FakeCluster(cluster()).route()
    ray.head["status"]["podIP"] = "10.0.9.9"
    assert seconds_to_finish(ray, ray.route) == 2


@both
def test_routes_that_did_not_change_cost_no_time(kind):
    ray = FakeCluster(kind(**FRONT)).select().route()
    assert seconds_to_finish(ray, ray.route) == 0


def test_the_service_between_the_hosts_of_a_slice_need_lead_nowhere():
    ray = FakeCluster(cluster(workers={"cpu": {}, "slice": {"hosts": 2, "replicas": 0}})).route(but="batch-headless")
    assert seconds_to_finish(ray, lambda: None) == 0
