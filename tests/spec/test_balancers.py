import pytest

from tests.plan.plans import describe_service
from tests.specs import edited, errors, parsed, service

AWS = "service.beta.kubernetes.io/aws-load-balancer-"
GATEWAY = {"name": "edge"}


def balancer(**fields):
    return {"serve_service": {"type": "LoadBalancer", **fields}}


def line(before, after):
    return str(describe_service(parsed(before).dump(), parsed(after).dump(), 1, 2, returns=False))


def rollout(**fields):
    return line(service(**fields), edited(service(**fields), "cluster.env", {"A": "b"}))


@pytest.mark.parametrize(
    ("fields", "seconds"),
    [
        ({}, 0),
        ({"serve_service": {"type": "NodePort"}}, 0),
        ({"serve_service": {"annotations": {f"{AWS}type": "external"}}}, 0),
        ({"ingress": {"class_name": "nginx-internal"}}, 0),
        ({"ingress": {"annotations": {"kubernetes.io/ingress.class": "traefik"}}}, 0),
        ({"ingress": {"class_name": "alb"}}, 60),
        ({"ingress": {"host": "a.example"}}, 60),
        ({"gateway": GATEWAY}, 60),
        ({"serve_service": {"annotations": {"cloud.google.com/neg": '{"ingress": true}'}}}, 60),
        (balancer(), 60),
        (balancer(annotations={f"{AWS}nlb-target-type": "instance"}), 60),
        (balancer(annotations={f"{AWS}nlb-target-type": "ip"}), 180),
        (balancer(spec={"loadBalancerClass": "eks.amazonaws.com/nlb"}), 180),
    ],
)
def test_the_default_follows_what_stands_in_front_of_the_service(fields, seconds):
    spec = parsed(service(**fields)).spec
    assert (spec.balancer_seconds, spec.drain_seconds) == (seconds, (seconds or 10, 300))


@pytest.mark.parametrize(("fields", "seconds"), [({}, 45), ({"gateway": GATEWAY}, 5), ({"gateway": GATEWAY}, 0)])
def test_one_setting_overrules_it(fields, seconds):
    spec = parsed(service(**fields, drain={"load_balancer_delay_seconds": seconds})).spec
    assert (spec.balancer_seconds, spec.drain_seconds) == (seconds, (seconds, 300))


def test_a_delay_above_the_deadline_is_refused():
    [error] = errors(service(drain={"load_balancer_delay_seconds": 61, "deadline_seconds": 60}))
    assert error.startswith("drain.load_balancer_delay_seconds: 61 is above deadline_seconds")


def test_the_preview_says_how_long_both_versions_answer():
    assert "both versions answer for 60 seconds, until load balancers use the new pods" in rollout(gateway=GATEWAY)
    assert "both versions" not in rollout()
    assert "both versions" not in rollout(gateway=GATEWAY, strategy="recreate")


@pytest.mark.parametrize(("seconds", "warns"), [(30, True), (60, False)])
def test_the_preview_says_when_a_setting_gives_less_time_than_the_default(seconds, warns):
    after = service(gateway=GATEWAY, drain={"load_balancer_delay_seconds": seconds})
    assert ("load balancers get less time" in line(service(gateway=GATEWAY), after)) == warns


@pytest.mark.parametrize(("deadline", "overlap", "drain"), [(20, 60, (60, 60)), (0, 0, (10, 0))])
def test_a_short_deadline_gives_load_balancers_their_time_unless_it_turns_the_drain_off(deadline, overlap, drain):
    spec = parsed(service(gateway=GATEWAY, drain={"deadline_seconds": deadline})).spec
    assert (spec.balancer_seconds, spec.drain_seconds) == (overlap, drain)


def test_the_preview_promises_no_overlap_where_the_port_changes():
    after = service(gateway=GATEWAY, serve={"http_options": {"port": 8100}})
    assert "both versions answer" not in line(service(gateway=GATEWAY), after)
