import pytest

from pulumi_raycluster.plan.record import store
from pulumi_raycluster.plan.summary import Summary, creation
from pulumi_raycluster.spec.placeholders import UNKNOWN, secret_placeholder
from tests.plan.plans import decide, describe_cluster, describe_service
from tests.specs import application, cluster, edited, parsed, service

GPU = "cluster.workers.gpu"
SERVICE = service(cluster={"head": {"cpu": 2}, "workers": {"gpu": {"replicas": 2, "gpu": 1, "cpu": 8}}})
CLUSTER = cluster(workers={"cpu": {"replicas": 2, "cpu": 4, "memory": "8Gi"}, "io": {}})
COST = "needs 2 more GPUs and 18 more CPUs until the switch"


def summary(*specs):
    return str(described(*specs))


def described(serving, *attempts):
    """For the last attempt, when none before it passed the gate."""
    plan = None
    for data in (serving, *attempts):
        plan = decide(plan, store(parsed(data).dump()), {})
    before, after = parsed(serving).dump(), parsed(attempts[-1]).dump()
    return describe_service(before, after, 1, plan["generation"], returns=len(attempts) > 1)


@pytest.mark.parametrize(
    ("path", "value", "line"),
    [
        (f"{GPU}.image", "example/ray:2", f"blue/green, because workers.gpu.image changed; {COST}"),
        ("serve.proxy_location", "HeadOnly", f"blue/green, because serve.proxy_location changed; {COST}"),
        (
            "serve.applications.0.import_path",
            "chat:other",
            f"blue/green, because serve.applications.chat.import_path changed; {COST}",
        ),
        (
            "cluster.env",
            dict.fromkeys("ABCDE", ""),
            f"blue/green, because env.A, env.B, env.C and 2 more changed; {COST}",
        ),
        ("cluster.workers", {}, "blue/green, because group gpu was removed; needs 2 more CPUs until the switch"),
        (
            f"{GPU}.replicas",
            3,
            "in place, because workers.gpu.replicas changed; no pod restarts; needs 1 more GPU and 8 more CPUs",
        ),
        (f"{GPU}.replicas", 1, "in place, because workers.gpu.replicas changed; no pod restarts; stops 1 worker"),
        (
            "cluster.workers.io",
            {"cpu": "500m", "memory": "1536Mi", "image": UNKNOWN},
            "in place, because group io was added; no pod restarts; needs 0.5 more CPUs and 1.5 GiB more memory",
        ),
        (
            "serve.applications",
            [application("embed")],
            "in place, because application embed was added and application chat was removed; no pod restarts; "
            "clients lose the route /chat",
        ),
        (
            "serve.applications",
            [application("talk", route_prefix="/chat")],
            f"blue/green, because application chat was removed and talk takes the route /chat; {COST}",
        ),
        (
            "serve.applications",
            [application("talk", route_prefix=UNKNOWN)],
            "may roll, because serve.applications.talk.route_prefix is not known yet; if that changes, it rolls; "
            "in any case, application talk was added and application chat was removed; clients lose the route /chat; "
            f"clients may lose an address or all capacity, depending on serve.applications.talk.route_prefix; {COST}",
        ),
        ("ingress", {}, "in place, because ingress changed; no pod restarts"),
        ("cluster.image", UNKNOWN, f"may roll, because image is not known yet; if that changes, it rolls; {COST}"),
        (
            f"{GPU}.replicas",
            UNKNOWN,
            "may change in place, because workers.gpu.replicas is not known yet; no pod restarts; "
            "clients may lose an address or all capacity, depending on workers.gpu.replicas",
        ),
    ],
)
def test_a_services_summary_says_what_happens_why_and_at_what_cost(path, value, line):
    assert summary(SERVICE, edited(SERVICE, path, value)) == line


def test_a_creation_states_its_size():
    line = str(creation("RayService", parsed(SERVICE).dump()))
    assert line == "creates a head and 2 workers; needs 2 GPUs and 18 CPUs"


def test_a_creation_admits_to_an_unknown_size():
    line = str(describe_cluster(None, parsed(cluster({"replicas": UNKNOWN})).dump()))
    assert line == "creates a head and 1 worker (some values are not known yet)"


def test_only_edits_that_need_new_pods_are_given_as_the_reason():
    after = edited(edited(SERVICE, "restart_token", "2"), "cluster.workers.io", {}) | {"timeout_seconds": 5}
    assert summary(SERVICE, after) == f"blue/green, because restart_token changed; {COST}"


def test_recreate_announces_the_outage_and_counts_only_growth():
    assert summary(SERVICE, edited(SERVICE, "cluster.head.cpu", 3) | {"strategy": "recreate"}) == (
        "recreate, because head.cpu changed; the service is DOWN until the new pods are ready; needs 1 more CPU"
    )


def test_an_unknown_image_under_strategy_none_may_be_refused():
    line = summary(SERVICE, edited(SERVICE, "cluster.image", UNKNOWN) | {"strategy": "none"})
    assert (
        line
        == "may roll, because image is not known yet; if that changes, it is refused; in any case, strategy changed"
    )


def test_an_application_edit_in_place_announces_that_replicas_restart():
    before = SERVICE | {"update_serve_in_place": True}
    assert summary(before, edited(before, "serve.applications.0.import_path", "chat:other")) == (
        "in place, because serve.applications.chat.import_path changed; no pod restarts; "
        "replicas restart for serve.applications.chat.import_path"
    )


def test_a_revert_says_that_the_old_generation_still_serves():
    line = summary(SERVICE, edited(SERVICE, "cluster.image", "broken"), SERVICE)
    assert line == "back to generation 1, which still serves; no pod restarts"


def test_the_revert_of_an_appended_group_explains_why_it_rolls():
    line = summary(SERVICE, edited(SERVICE, "cluster.workers.io", {}), SERVICE)
    assert line == f"blue/green, because an earlier attempt changed its pods; {COST}"


@pytest.mark.parametrize(
    ("path", "value", "line"),
    [
        (
            "image",
            "rayproject/ray:2.61.0-gpu",
            "restarts the head and all workers, because image changed; "
            "pulls rayproject/ray:2.61.0-gpu before any pod stops; running work is lost",
        ),
        ("namespace", "other", "restarts the head and all workers, because namespace changed; running work is lost"),
        ("workers.io.cpu", 1, "restarts the workers of io, because workers.io.cpu changed; needs 1 more CPU"),
        (
            "workers.cpu.replicas",
            3,
            "in place, because workers.cpu.replicas changed; no pod restarts; needs 4 more CPUs and 8 GiB more memory",
        ),
        (
            "workers",
            {"io": {}},
            "in place, because group cpu was removed; no pod restarts; stops 2 workers; "
            "work on those workers is lost; leaves no worker in cpu",
        ),
        ("image", UNKNOWN, "may restart pods, because image is not known yet"),
        ("timeout_seconds", 1800, "no pod restarts"),
    ],
)
def test_a_clusters_summary_says_which_pods_restart(path, value, line):
    assert str(describe_cluster(parsed(CLUSTER).dump(), parsed(edited(CLUSTER, path, value)).dump())) == line


def test_a_groups_new_secret_restarts_that_group_alone():
    data = store(parsed(edited(CLUSTER, "workers.io.env.TOKEN", secret_placeholder("token"))).dump())
    plan = decide(decide(None, data, {"token": "a"}), data, {"token": "b"})
    assert str(Summary.restored(plan["summary"])) == "restarts the workers of io, because workers.io.env.TOKEN changed"


def test_turning_autoscaling_on_or_off_is_announced():
    line = summary(SERVICE, edited(SERVICE, "cluster.autoscaling", True))
    assert line.startswith(f"blue/green, because autoscaling was turned on; {COST}, and as many more workers")
    fixed = cluster({"cpu": 1, "replicas": 1}, head={"cpu": 1})
    before, after = (parsed(each).dump() for each in (edited(fixed, "autoscaling", True), fixed))
    assert str(describe_cluster(before, after)) == (
        "restarts the head and all workers, because autoscaling was turned off; running work is lost; needs 1 more CPU"
    )


def test_suspending_and_resuming_are_announced():
    suspended = edited(SERVICE, "suspend", True)
    assert summary(SERVICE, suspended) == "suspends, which stops every pod; the service is DOWN"
    assert summary(suspended, SERVICE) == "resumes; needs 2 more GPUs and 18 more CPUs"


@pytest.mark.parametrize(
    ("before", "path", "value", "line"),
    [
        (cluster(), "suspend", UNKNOWN, "may suspend, which stops every pod, because suspend is not known yet"),
        (
            cluster({"hosts": 2}),
            "workers.cpu.replicas",
            2,
            "in place, because workers.cpu.replicas changed; no pod restarts",
        ),
        (
            cluster(),
            "workers.cpu.workers_to_delete",
            ["a"],
            "in place, because workers.cpu.workers_to_delete changed; no pod restarts; deletes a; "
            "work on those workers is lost",
        ),
        (
            cluster({"cpu": 2}, head={"cpu": 1}, autoscaling=True),
            "workers.cpu.replicas",
            5,
            "in place, because workers.cpu.replicas changed; no pod restarts; "
            "under autoscaling, replicas is only the size that a new cluster starts at",
        ),
        (
            cluster(queue="team"),
            "workers.cpu.replicas",
            2,
            "restarts the head and all workers as a new gang, which queues again, because workers.cpu.replicas "
            "changed; running work is lost",
        ),
    ],
)
def test_the_line_for_a_change_of_size(before, path, value, line):
    assert str(describe_cluster(parsed(before).dump(), parsed(edited(before, path, value)).dump())) == line


@pytest.mark.parametrize(
    ("edits", "downtime"),
    [
        ({"cluster.env.A": "b"}, False),
        ({"cluster.image": UNKNOWN}, False),
        ({f"{GPU}.replicas": 5}, False),
        ({"cluster.env.A": "b", "strategy": "recreate"}, True),
        ({"cluster.image": UNKNOWN, "strategy": "recreate"}, True),
        ({"serve.applications.0.import_path": "a:b", "update_serve_in_place": True}, True),
        ({"serve.applications.0.args": {"; restarts": 1}}, False),
        ({"serve.applications": [application("other")]}, True),
        ({"serve.applications": [application("other")], "cluster.env.A": "b"}, True),
        ({"serve.http_options.port": 9000}, True),
        ({"serve_service.name": "front"}, False),
        ({f"{GPU}.suspend": True}, True),
        ({"cluster.workers": {}}, False),
        ({"cluster.image": UNKNOWN, "serve.applications.0.import_path": "a:b", "update_serve_in_place": True}, True),
        ({"suspend": True}, True),
        ({"suspend": UNKNOWN}, True),
    ],
)
def test_a_services_line_tells_whether_there_may_be_downtime(edits, downtime):
    after = SERVICE
    for path, value in edits.items():
        after = edited(after, path, value)
    assert described(SERVICE, after).downtime is downtime


@pytest.mark.parametrize(
    ("path", "value", "downtime"),
    [("env.A", "b", True), ("workers.cpu.cpu", 1, True), ("image", UNKNOWN, True), ("workers.cpu.replicas", 9, False)],
)
def test_so_does_a_clusters(path, value, downtime):
    assert describe_cluster(parsed(CLUSTER).dump(), parsed(edited(CLUSTER, path, value)).dump()).downtime is downtime


def test_checks_and_a_canary_restart_nothing_and_are_announced_with_a_rollout():
    guarded = {**SERVICE, "checks": [{"path": "/"}], "canary": True}
    assert summary(SERVICE, guarded) == "in place, because canary was turned on and checks changed; no pod restarts"
    line = summary(guarded, edited(guarded, "cluster.env.A", "b"))
    assert line.endswith(f"; must first pass 1 check and 120 seconds on 10% of the requests; {COST}")


@pytest.mark.parametrize(
    ("group", "strategy", "warned"),
    [("cluster.head", "blue_green", True), ("cluster.head", "recreate", False), (GPU, "blue_green", False)],
)
def test_a_rollout_warns_of_a_claim_that_one_pod_of_each_generation_mounts(group, strategy, warned):
    volumes = [{"name": "models", "persistentVolumeClaim": {"claimName": "weights"}}]
    before = edited(SERVICE, f"{group}.pod_template", {"spec": {"volumes": volumes}}) | {"strategy": strategy}
    assert (
        "both generations mount the claim weights" in summary(before, edited(before, "cluster.env.A", "b"))
    ) is warned


def test_an_unknown_image_hides_no_known_edit():
    line = summary(SERVICE, edited(edited(SERVICE, "cluster.image", UNKNOWN), f"{GPU}.replicas", 1))
    assert "; in any case, workers.gpu.replicas changed; stops 1 worker" in line


def test_a_correction_in_place_after_a_failed_attempt_announces_that_replicas_restart():
    before = SERVICE | {"update_serve_in_place": True}
    attempts = [edited(before, "serve.applications.0.import_path", path) for path in ("chat:wrong", "chat:right")]
    assert described(before, *attempts).downtime


@pytest.mark.parametrize(
    ("given", "lost"),
    [
        ({"serve_service": {"name": "front"}}, "front:8000"),
        ({"ingress": {"host": "a.example"}}, "the Ingress at a.example/"),
    ],
)
def test_a_way_in_that_goes_is_named(given, lost):
    assert summary(SERVICE | given, SERVICE).endswith(f"; clients lose {lost}")


def pinned(port):
    return {"type": "NodePort", "spec": {"ports": [{"name": "serve", "nodePort": port}]}}


@pytest.mark.parametrize(
    ("field", "before", "after", "lost"),
    [
        ("serve_service", {"type": "LoadBalancer"}, {}, "the load balancer of api-serve-svc"),
        ("serve_service", {"type": "LoadBalancer"}, {"type": "NodePort"}, "the load balancer of api-serve-svc"),
        ("serve_service", {"type": "NodePort"}, {}, "the node ports of api-serve-svc"),
        ("serve_service", pinned(30080), pinned(30081), "the node port 30080"),
        ("serve_service", {"type": "NodePort"}, {"type": "LoadBalancer"}, ""),
        ("ingress", {"class_name": "nginx"}, {"class_name": "alb"}, "the nginx controller's Ingress at */"),
        ("ingress", {"tls_secret": "a"}, {}, "HTTPS at */"),
        ("ingress", {"tls_secret": "a"}, {"tls_secret": "b"}, ""),
        ("ingress", {"tls_secret": "a"}, {"tls_secret": "a", "path": "/chat/v2"}, "the Ingress at */"),
    ],
)
def test_so_is_one_that_an_object_which_stays_no_longer_gives(field, before, after, lost):
    found = described(SERVICE | {field: before}, SERVICE | {field: after})
    assert (str(found).partition("; clients lose ")[2].partition(";")[0], found.downtime) == (lost, bool(lost))


def test_a_sidecar_that_is_listed_as_an_init_container_counts_towards_the_cost():
    sidecar = {"name": "logs", "image": "logs", "restartPolicy": "Always", "resources": {"requests": {"cpu": 1}}}
    after = edited(SERVICE, f"{GPU}.pod_template", {"spec": {"initContainers": [sidecar]}})
    assert described(SERVICE, after).needs == "2 more GPUs and 20 more CPUs until the switch"
