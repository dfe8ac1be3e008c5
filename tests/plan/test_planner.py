import json

import pytest
import yaml

from pulumi_raycluster.plan import generations
from pulumi_raycluster.plan.record import store
from pulumi_raycluster.render.versions import RENDER_VERSION
from pulumi_raycluster.spec.placeholders import UNKNOWN, key_for_secret, secret_placeholder
from pulumi_raycluster.spec.problems import SpecError
from tests.plan.plans import decide
from tests.specs import application, cluster, edited, parsed, service

CPU = "cluster.workers.cpu"
APP = "serve.applications.0"
MODEL = f"{APP}.deployments.0"
CHAT = application(deployments=[{"name": "Model", "num_replicas": 1}, {"name": "Router"}])
BASE = service({"replicas": 2, "max_replicas": 4, "cpu": 2}, serve={"applications": [CHAT]})
NEW_IMAGE = edited(BASE, "cluster.image", "example/ray:2")


def plan(earlier, data, secrets=None):
    return decide(earlier, store(parsed(data).dump()), secrets or {})


def picks(*specs):
    """The generation of each spec, when they are tried in this order."""
    last = None
    return [(last := plan(last, data))["generation"] for data in specs]


@pytest.mark.parametrize(
    ("path", "value"),
    [
        (f"{CPU}.replicas", 3),
        (f"{CPU}.min_replicas", 1),
        (f"{CPU}.max_replicas", 8),
        ("cluster.workers.gpu", {"gpu": 1}),
        (f"{MODEL}.num_replicas", 3),
        (f"{MODEL}.user_config", {"top_p": 0.5}),
        (f"{APP}.deployments", []),
        ("serve.applications", [application("embed"), CHAT]),
        ("serve.applications", [application("embed")]),
        ("serve.target_capacity", 50),
        ("serve_service.type", "LoadBalancer"),
        ("ingress", {}),
        ("drain.deadline_seconds", 60),
        ("timeout_seconds", 60),
        ("strategy", "recreate"),
        ("suspend", True),
        (f"{CPU}.suspend", True),
        (f"{CPU}.workers_to_delete", ["a"]),
        ("serve_service.name", "chat"),
        ("dashboard_agent_service", True),
    ],
)
def test_an_edit_that_running_pods_can_take_keeps_the_generation(path, value):
    after = plan(plan(None, BASE), edited(BASE, path, value))
    assert (after["generation"], after["revision"]) == (1, 2)


@pytest.mark.parametrize(
    ("path", "value"),
    [
        ("cluster.image", "example/ray:2"),
        ("cluster.env.MODE", "fast"),
        ("cluster.head.memory", "8Gi"),
        (f"{CPU}.cpu", 4),
        (f"{CPU}.pod_template.spec.nodeSelector", {"pool": "a"}),
        (f"{CPU}.pod_template.spec.securityContext", {}),
        ("cluster.workers", {}),
        ("files", {"chat.py": "app = 2"}),
        ("labels.team", "ml"),
        ("restart_token", "2"),
        ("serve_on_head", False),
        ("serve.proxy_location", "HeadOnly"),
        ("serve.http_options.request_timeout_s", 5),
        (f"{APP}.import_path", "chat:other"),
        (f"{APP}.args", {"options": {}}),
        (f"{APP}.runtime_env.env_vars", {"A": "b"}),
        (f"{MODEL}.ray_actor_options.num_cpus", 2),
    ],
)
def test_any_other_edit_gets_a_new_generation_and_its_revert_finds_the_old_one(path, value):
    assert picks(BASE, edited(BASE, path, value), BASE) == [1, 2, 1]


@pytest.mark.parametrize(
    ("path", "value"),
    [
        (CPU, {"cpu": "2000m", "max_replicas": 4.0, "replicas": 2.0, "gpu": 0}),
        (f"{MODEL}.num_replicas", 1.0),
        ("serve", "# a comment\n" + yaml.safe_dump(BASE["serve"])),
        ("cluster.head", {"shell": ["/bin/sh", "-c"]}),
    ],
)
def test_a_respelling_changes_nothing(path, value):
    first = plan(None, BASE)
    assert plan(first, edited(BASE, path, value)) == first


def test_whole_numbers_that_arrive_as_floats_change_nothing():
    def spec(number):
        redis = {"redis_address": f"redis:{number(6379)}"}
        return service({"ray_start_params": {"num-cpus": number(2)}}, cluster={"fault_tolerance": redis})

    first = plan(None, spec(int))
    assert plan(first, spec(float)) == first


def test_the_order_of_deployments_is_free():
    assert picks(BASE, edited(BASE, f"{APP}.deployments", CHAT["deployments"][::-1])) == [1, 1]


def test_an_unknown_value_is_taken_from_its_own_application_wherever_that_has_moved():
    moved = edited(BASE, "serve.applications", [application("embed"), {**CHAT, "import_path": UNKNOWN}])
    assert picks(edited(BASE, "serve.applications", [CHAT, application("embed")]), moved) == [1, 1]


def test_an_unknown_value_is_taken_from_its_own_mount_of_a_volume_that_has_several():
    def mounted(second):
        mounts = [{"name": "data", "mountPath": path} for path in ("/a", second)]
        pod = {"containers": [{"name": "ray-worker", "volumeMounts": mounts}], "volumes": [{"name": "data"}]}
        return edited(BASE, f"{CPU}.pod_template", {"spec": pod})

    assert picks(mounted("/b"), mounted(UNKNOWN)) == [1, 1]


def test_a_number_is_never_used_for_two_kinds_of_pods():
    assert picks(BASE, NEW_IMAGE, BASE, edited(BASE, "restart_token", "x"), NEW_IMAGE) == [1, 2, 1, 3, 2]


def test_an_appended_group_belongs_to_the_generation_from_then_on():
    grown = edited(BASE, "cluster.workers.gpu", {"gpu": 1})
    assert picks(BASE, grown, edited(grown, "cluster.workers.gpu.gpu", 2), grown, BASE) == [1, 1, 2, 1, 3]


def test_a_removed_application_may_return_in_place_only_unchanged():
    both = edited(BASE, "serve.applications", [CHAT, application("embed")])
    other = edited(both, "serve.applications.1.import_path", "embed:other")
    assert picks(both, BASE, both, BASE, other) == [1, 1, 1, 1, 2]


@pytest.mark.parametrize("route", [{}, {"route_prefix": "/chat"}])
def test_an_application_that_takes_anothers_route_starts_beside_it(route):
    old, new = (
        edited(BASE, "serve.applications", [{"name": name, "import_path": "chat:app", **route}]) for name in "ab"
    )
    assert picks(old, new, old) == [1, 2, 1]
    assert picks(old, new | {"update_serve_in_place": True}) == [1, 1]


def test_applications_with_no_route_come_and_go_in_place():
    old, new = (edited(BASE, "serve.applications", [CHAT, application(name, route_prefix=None)]) for name in "ab")
    assert picks(old, new) == [1, 1]


def test_removing_an_override_rolls_where_ray_would_keep_it():
    old_ray = edited(BASE, "cluster.image", "rayproject/ray:2.46.0")
    assert picks(old_ray, edited(old_ray, f"{MODEL}.num_replicas", 2), edited(old_ray, MODEL, {"name": "Model"})) == [
        1,
        1,
        2,
    ]


def test_removing_an_application_with_overrides_stays_in_place_whatever_its_name():
    both = edited(NEW_IMAGE, "serve.applications", [CHAT, application("chat2", deployments=CHAT["deployments"])])
    assert picks(both, NEW_IMAGE) == [1, 1]


def test_update_serve_in_place_keeps_the_pods_for_applications_but_not_for_proxy_options():
    new_code = edited(BASE, f"{APP}.import_path", "chat:other")
    switch = {"update_serve_in_place": True}
    proxy = edited(new_code, "serve.http_options.request_timeout_s", 5)
    assert picks(BASE, new_code | switch, new_code, proxy | switch) == [1, 1, 1, 2]


def test_strategy_none_allows_edits_in_place_and_refuses_the_rest():
    none = {"strategy": "none"}
    assert picks(BASE | none, edited(BASE, f"{CPU}.replicas", 3) | none) == [1, 1]
    with pytest.raises(SpecError) as raised:
        picks(BASE | none, NEW_IMAGE | none)
    assert str(raised.value).splitlines() == [
        "RayService 'api' has 1 problem:",
        "  - strategy: 'none' forbids new pods, which are needed because image changed; "
        "undo the edit, or set strategy to 'blue_green' or 'recreate'",
    ]


def test_strategy_none_adds_a_once_removed_group_in_place():
    none, without = {"strategy": "none"}, edited(BASE, "cluster.workers", {})
    assert picks(BASE, without, without | none, BASE | none) == [1, 2, 2, 2]


def test_each_value_of_a_secret_has_a_generation_and_only_its_number_is_public():
    data, last, seen = edited(BASE, "cluster.env.TOKEN", secret_placeholder("token")), None, []
    for value in ("canary-a", "canary-a", "canary-b", "canary-a"):
        last = plan(last, data, {"token": value})
        seen.append((last["generation"], json.loads(last["spec"])["cluster"]["env"]["TOKEN"]))
    assert seen == [(number, secret_placeholder("token", number)) for number in (1, 1, 2, 1)]
    secrets = json.loads(last.pop("secrets"))
    assert secrets["values"]["token"] == "canary-a"
    assert [text for text in ("canary", *secrets["history"]["token"]) if text in str(last)] == []


def test_an_application_with_a_secret_stays_in_place_when_another_is_put_before_it():
    def after(earlier, others):
        key = key_for_secret(("serve", "applications", len(others), "args", "token"))
        apps = [*others, application(args={"token": secret_placeholder(key)})]
        return plan(earlier, service(serve={"applications": apps}), {key: "canary"})

    second = after(after(None, []), [application("embed")])
    [key] = [key for key, value in json.loads(second["secrets"])["values"].items() if value == "canary"]
    assert second["generation"] == 1
    assert secret_placeholder(key) in second["spec"]


@pytest.mark.parametrize("path", ["cluster.image", f"{CPU}.cpu", f"{CPU}.gpu", "cluster.env", f"{APP}.name", "serve"])
@pytest.mark.parametrize("strategy", ["blue_green", "none"])
def test_an_unknown_value_is_taken_to_be_unchanged(path, strategy):
    data = BASE | {"strategy": strategy}
    assert picks(data, edited(data, path, UNKNOWN)) == [1, 1]


def test_a_new_variable_rolls_even_while_its_value_is_unknown():
    assert picks(BASE, edited(BASE, "cluster.env.NEW", UNKNOWN)) == [1, 2]


def test_an_old_value_that_stands_in_for_an_unknown_one_breaks_no_rule():
    assert picks(service({"min_replicas": 5}), service({"min_replicas": UNKNOWN, "max_replicas": 3})) == [1, 1]


def test_a_new_render_version_reaches_only_new_generations(monkeypatch):
    first = plan(None, BASE)
    monkeypatch.setattr(generations, "RENDER_VERSION", 99)
    specs = (BASE, edited(BASE, f"{CPU}.replicas", 3), NEW_IMAGE)
    assert [plan(first, data)["render_version"] for data in specs] == [RENDER_VERSION, RENDER_VERSION, 99]


def test_a_plain_cluster_takes_a_new_render_version_only_when_its_head_restarts_anyway(monkeypatch):
    first = plan(None, cluster())
    monkeypatch.setattr("pulumi_raycluster.plan.kinds.cluster.RENDER_VERSION", 99)
    specs = (cluster(), cluster({"cpu": 2}), cluster(env={"A": "b"}))
    assert [plan(first, data)["render_version"] for data in specs] == [RENDER_VERSION, RENDER_VERSION, 99]


def test_naming_the_images_ray_version_restarts_nothing():
    assert picks(NEW_IMAGE, edited(NEW_IMAGE, "cluster.ray_version", "2.61.0")) == [1, 1]


def test_digests_never_change_as_that_would_roll_every_users_service():
    [entry] = json.loads(plan(None, BASE)["generations"])
    assert entry["parts"] == {
        "override chat.Model.num_replicas": "4f53cda18c2baa0c",
        "application chat": "b33df1019fd6754d",
        "group cpu": "b3cbe045c588ba25",
        "pods": "3d2e035a81e20fc5",
        "route /chat": "c687c7d00577fbdc",
    }


def test_autoscaling_needs_new_pods_and_its_time_outs_do_not():
    fixed = edited(BASE, "cluster.head.cpu", 1)
    options = [True, {"idle_timeout_seconds": 5, "upscaling_mode": "conservative"}, {"memory": "1Gi"}, False]
    assert picks(fixed, *(edited(fixed, "cluster.autoscaling", each) for each in options)) == [1, 2, 2, 3, 1]


@pytest.mark.parametrize("gang", [{"queue": "team"}, {"scheduler": {"name": "yunikorn"}}])
def test_where_every_pod_carries_the_gangs_size_a_resize_needs_new_pods(gang):
    base = edited(BASE, "cluster", {**BASE["cluster"], **gang})
    edits = [(f"{CPU}.max_replicas", 8), (f"{CPU}.replicas", 3), ("cluster.workers.gpu", {}), ("suspend", True)]
    assert picks(base, *(edited(base, path, value) for path, value in edits)) == [1, 1, 2, 3, 1]


def test_a_new_priority_is_refused_beside_the_old_generation_and_allowed_after_it():
    base = edited(BASE, "cluster.queue", "team")
    raised = edited(base, "cluster.priority_class", "high")
    with pytest.raises(SpecError, match="priority_class: could let the new generation preempt the one that serves"):
        picks(base, raised)
    assert picks(base, edited(raised, "strategy", "recreate")) == [1, 2]


def marks(*specs):
    last = None
    for data in specs:
        last = plan(last, data)
    return {key: revision for key, (_, revision) in json.loads(last["objects"]).items() if revision}


def test_a_revert_marks_what_it_takes_back_so_that_the_engine_applies_it_whatever_the_state_says():
    resized = edited(BASE, f"{CPU}.replicas", 3)
    assert marks(BASE) == {}
    assert marks(BASE, resized, BASE) == {"Deployment/api-1-cpu-worker": 3}
    assert marks(BASE, resized, edited(resized, "timeout_seconds", 5)) == {"Deployment/api-1-cpu-worker": 2}
    assert marks(BASE, NEW_IMAGE, BASE) == {f"Service/api-{name}-svc": 3 for name in ("head", "serve", "preview")}


def test_the_starting_size_of_an_autoscaled_group_marks_nothing():
    base = edited(edited(BASE, "cluster.head.cpu", 1), "cluster.autoscaling", True)
    assert marks(base, edited(base, f"{CPU}.replicas", 3)) == {}


def test_the_generated_token_outlasts_rollouts_and_is_in_the_secret_record_alone():
    first = plan(None, service())
    token = json.loads(first["secrets"])["values"]["generated-token"]
    later = plan(plan(first, service(cluster={"auth": False})), service(cluster={"env": {"A": "b"}}))
    assert (later["generation"], json.loads(later.pop("secrets"))["values"]) == (3, {"generated-token": token})
    assert len(token) >= 43
    assert token not in str(later) + plan(None, service())["secrets"]


def test_a_new_token_rolls_and_a_network_policy_does_not():
    own = service(cluster={"auth_token": secret_placeholder("token")})
    first = plan(None, own, {"token": "a"})
    assert plan(first, own, {"token": "b"})["generation"] == 2
    assert plan(first, edited(own, "cluster.network_policy", True), {"token": "a"})["generation"] == 1
