"""What the pull request gate may call harmless."""

from ipaddress import ip_address, ip_network
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pulumi_raycluster.render.kinds import instance_of
from pulumi_raycluster.render.objects import front_objects
from pulumi_raycluster.spec.components import MODELS
from pulumi_raycluster.spec.marks import arguments_of
from pulumi_raycluster.spec.placeholders import UNKNOWN, secret_placeholder
from tests.plan.plans import describe_cluster
from tests.plan.test_summary import described
from tests.specs import application, cluster, edited, parsed, service

PEER = {"podSelector": {"matchLabels": {"app": "airflow"}}}
BALANCER = {"type": "LoadBalancer"}
SCALING = "serve.applications.0.deployments"
#: With a middleware, a path that no application has is not refused.
MIDDLEWARE = {"annotations": {"traefik.ingress.kubernetes.io/router.middlewares": "login"}}
NARROWED = [{"path": "/chat", **MIDDLEWARE}, {"path_type": "Exact", **MIDDLEWARE}]
CHOICES = {
    "serve.applications": [
        [application()],
        [application(route_prefix="/")],
        [application(route_prefix="/v2")],
        [application(), application("embed")],
        [application(route_prefix="/embed"), application("embed", route_prefix="/chat")],
    ],
    "serve.target_capacity": [None, 0, 50],
    "serve.http_options": [{}, {"port": 9000}, {"root_path": "/api"}, {"ssl_certfile": "c", "ssl_keyfile": "k"}],
    "serve_service": [
        {},
        {"name": "front"},
        {"type": "NodePort"},
        BALANCER,
        BALANCER | {"spec": {"loadBalancerSourceRanges": ["10.0.0.0/8"]}},
        BALANCER | {"spec": {"loadBalancerSourceRanges": ["10.1.0.0/16"]}},
        {"spec": {"ports": [{"name": "serve", "port": 80}]}},
        {"spec": {"ports": [{"name": "serve", "targetPort": 8443}]}},
    ],
    "ingress": [None, {}, {"host": "a.example"}, {"tls_secret": "a"}, *NARROWED],
    "suspend": [False, True],
    "strategy": ["blue_green", "recreate"],
    "update_serve_in_place": [False, True],
}
PATHS = ["/", "/chat", "/chat/more", "/embed", "/v2", "/api/chat"]


def answered(data):
    """Plays clients against the rendered objects and the Serve config, with none of the planner's own reasoning."""
    instance = instance_of(parsed(data).spec)
    serve, objects = instance.serve, list(front_objects(instance).values())
    if data["suspend"] or data["serve"]["target_capacity"] == 0:
        return set()
    root = data["serve"]["http_options"].get("root_path", "")
    routes = [(root + route).rstrip("/") for route in serve.routes]
    paths = [path for path in PATHS if any(f"{path}/".startswith(f"{route}/") for route in routes)]
    doors = set()
    for each in (each for each in objects if each["kind"] == "Service"):
        name, spec = each["metadata"]["name"], each["spec"]
        for port in (port["port"] for port in spec["ports"] if port["targetPort"] == serve.http_port):
            ranges = [ip_network(it) for it in spec.get("loadBalancerSourceRanges", ["0.0.0.0/0"])]
            sources = [it for it in ("10.1.0.1", "10.2.0.1", "192.0.2.1") if any(ip_address(it) in r for r in ranges)]
            outside = {"ClusterIP": [], "NodePort": ["node"], "LoadBalancer": ["node", *sources]}[spec["type"]]
            doors |= {(name, port, source, serve.scheme) for source in ["pod", *outside]}
    found = set(product(doors, paths))
    if (ingress := data["ingress"]) is not None and doors:
        hosts = [ingress["host"]] if "host" in ingress else ["a.example", "b.example"]
        prefix = ingress.get("path", "/")
        through = [path for path in paths if (path == prefix if "path_type" in ingress else path.startswith(prefix))]
        found |= set(product(product(hosts, ["http", "https"] if "tls_secret" in ingress else ["http"]), through))
    return found


@st.composite
def edits(draw):
    before = service()
    for path, values in CHOICES.items():
        before = edited(before, path, draw(st.sampled_from(values)))
    after = before
    for path in draw(st.lists(st.sampled_from(sorted(CHOICES)), min_size=1, max_size=2)):
        after = edited(after, path, draw(st.sampled_from(CHOICES[path])))
    return before, after


@settings(max_examples=300)
@given(edits())
def test_an_edit_after_which_any_client_goes_unanswered_is_never_called_harmless(edit):
    assert described(*edit).downtime or answered(edit[0]) <= answered(edit[1])


def test_nor_is_any_such_edit_of_one_field():
    start = service()
    for path, values in CHOICES.items():
        start = edited(start, path, values[0])
    pairs = [[edited(start, path, it) for it in pair] for path, all_ in CHOICES.items() for pair in product(all_, all_)]
    closing = [pair for pair in pairs if answered(pair[0]) - answered(pair[1])]
    assert len(closing) > 50
    assert [pair for pair in closing if not described(*pair).downtime] == []


def change(path, before, after):
    start = service()
    return described(*(start if value is ... else edited(start, path, value) for value in (before, after)))


@pytest.mark.parametrize(
    ("path", "before", "after", "effect"),
    [
        ("serve.target_capacity", ..., 0, "target_capacity 0 stops every replica, and the service is DOWN"),
        ("serve.target_capacity", ..., UNKNOWN, "depending on serve.target_capacity"),
        ("serve.target_capacity", ..., secret_placeholder("a"), "is a secret, and may stop every replica"),
        ("serve.http_options", {"port": 8000}, UNKNOWN, "depending on serve.http_options"),
        ("serve.applications", ..., UNKNOWN, "depending on serve.applications"),
        ("serve.applications.0", ..., UNKNOWN, "depending on serve.applications"),
        ("cluster.head.ray_start_params", ..., {"dashboard-host": "127.0.0.1"}, "clients lose the dashboard"),
        (
            "serve.applications",
            ...,
            [application(), application("embed", route_prefix="/chat/v1")],
            "requests under /chat/v1 go to embed in place of chat",
        ),
        ("serve.applications.0.route_prefix", ..., "/talk", "clients lose the route /chat"),
        ("serve.applications.0.route_prefix", ..., None, "clients lose the route /chat"),
        ("serve.grpc_options.grpc_servicer_functions", ["a.b", "a.c"], ["a.b"], "clients lose the gRPC service a.c"),
        ("serve.http_options.request_timeout_s", 60, 5, "requests that take over 5 seconds are cut"),
        ("ingress", {"host": "a.example"}, {"host": UNKNOWN}, "depending on ingress.host"),
        ("ingress", {}, {"annotations": {"allow": "10.0.0.0/8"}}, "the annotations of api-serve-ingress change"),
        ("serve_service", BALANCER, BALANCER | {"spec": {"loadBalancerIP": "192.0.2.1"}}, "loadBalancerIP of"),
        ("serve_service.spec.externalIPs", ["192.0.2.1"], ..., "clients lose the address 192.0.2.1"),
        ("cluster.auth", False, ..., "clients of the dashboard and of Ray need a token"),
        ("cluster.auth_token", ..., {"secret": "mine", "key": "token"}, "need the new token"),
        ("cluster.tls", ..., {"ca_secret": "ca"}, "clients of Ray need a certificate from ca"),
        ("cluster.network_policy", ..., True, "the network policy shuts out every client"),
        ("cluster.network_policy", {"allow_from": [PEER]}, True, "may shut out a peer"),
    ],
)
def test_what_clients_would_notice_is_named_and_counts_as_downtime(path, before, after, effect):
    found = change(path, before, after)
    assert (effect in str(found), found.downtime) == (True, True), found


def test_a_rollout_with_no_drain_is_downtime():
    before = service(drain={"deadline_seconds": 0})
    found = described(before, edited(before, "cluster.env.A", "b"))
    assert ("open requests are cut" in str(found), found.downtime) == (True, True)


@pytest.mark.parametrize(
    ("path", "before", "after", "effect"),
    [
        ("serve.target_capacity", ..., 50, "runs 50% of the replicas"),
        ("serve.target_capacity", 0, ..., "serve.target_capacity was removed"),
        ("serve.http_options.request_timeout_s", 5, 60, "blue/green"),
        ("serve_service.labels", {"a": "b"}, {"a": UNKNOWN}, "may change in place"),
        ("serve_service.spec.loadBalancerSourceRanges", ["10.1.0.0/16"], ["10.0.0.0/8"], "in place"),
        (SCALING, *([{"name": "M", "autoscaling_config": {"min_replicas": n}}] for n in (1, 0)), "may scale to zero"),
    ],
)
def test_what_leaves_every_client_an_answer_is_not_downtime(path, before, after, effect):
    found = change(path, before, after)
    assert (effect in str(found), found.downtime) == (True, False), found


@pytest.mark.parametrize(
    ("path", "before", "after", "reason", "weakens"),
    [
        ("checks", [{"path": "/"}], ..., "checks was removed", "the check GET / was removed"),
        (
            "checks",
            [{"path": "/", "body_contains": "4"}],
            [{"path": "/"}],
            "checks changed",
            "the check GET / was loosened",
        ),
        ("checks", [{"path": "/"}], [{"path": "/", "body_contains": "4"}], "checks changed", None),
        ("canary", {"seconds": 5}, ..., "canary was turned off", "the canary was turned off"),
        (
            "canary",
            True,
            {"max_error_rate": 0.5},
            "canary.max_error_rate changed",
            "the canary was loosened in max_error_rate",
        ),
        ("cluster.auth", ..., False, "auth was turned off", "Ray no longer asks for a token"),
        ("cluster.tls", {"ca_secret": "ca"}, ..., "tls was removed", "TLS between Ray's processes was turned off"),
        ("cluster.network_policy", True, ..., "network_policy was turned off", "the network policy was turned off"),
        (
            "cluster.network_policy",
            True,
            {"allow_from": [PEER]},
            "network_policy.allow_from changed",
            "the network policy lets in another peer",
        ),
        ("cluster.probes", ..., False, "probes was turned off", "probing was turned off"),
        ("drain.deadline_seconds", ..., 0, "drain.deadline_seconds changed", "the drain was turned off"),
        ("ingress", {"host": "a.example", "path": "/chat"}, ..., "ingress was removed", None),
        ("cluster.env", {"A": "1", "B": "2"}, ..., "env.A and env.B were removed", None),
        ("timeout_seconds", 5, ..., "timeout_seconds changed", None),
    ],
)
def test_an_edit_is_named_for_what_it_is_and_weaker_safety_is_called_out(path, before, after, reason, weakens):
    found = change(path, before, after)
    assert (found.reason, list(found.weakens)) == (reason, [weakens] if weakens else [])


def test_a_suspension_hides_no_weaker_safety():
    before, after = cluster(auth_token=secret_placeholder("a")), cluster(auth=False, suspend=True)
    assert describe_cluster(parsed(before).dump(), parsed(after).dump()).weakens == ["Ray no longer asks for a token"]


#: Each was gone through for what clients notice of an edit, in `plan/client_addresses.py` and `plan/safety.py`.
REVIEWED = """
    auth auth_token autoscaling canary checks cluster cluster_domain dashboard_agent_service dashboard_ingress drain env
    fault_tolerance files head head_failover head_service image ingress keep_failed_seconds keep_previous_seconds labels
    max_queue_roles name namespace stepwise exclude_files gateway pod_template go_back_after_seconds
    network_policy pod_monitor pod_security priority_class probes queue ray_version restart_token scheduler serve
    serve_on_head serve_service service_account strategy suspend timeout_seconds tls unschedulable_timeout_seconds
    update_serve_in_place wait wait_for_head workers
    driver entrypoint existing_cluster keep_succeeded_seconds metadata replace_lost_head retries run_deadline_seconds
    run_token runner runtime_env schedule start_deadline_seconds stop_on_edit time_zone log_storage max_restarts
    on_demand models model_cache idle_suspend_seconds monitoring prices
"""


def test_a_new_field_is_reviewed_for_what_clients_notice():
    assert {name for model in MODELS.values() for name in arguments_of(model)} == set(REVIEWED.split())
