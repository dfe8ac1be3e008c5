"""The agent's loop, between a fake API server and a fake dashboard."""

import json
from types import SimpleNamespace

import pytest

from pulumi_raycluster.agent.kubernetes import ApiError
from pulumi_raycluster.agent.protocol import GANG_LABEL
from pulumi_raycluster.agent.ray_names import SERVE_FEATURES
from pulumi_raycluster.agent.supervisor import checker, supervisor
from tests.agent.supervisor.fake_head import Head, config


@pytest.fixture
def head(monkeypatch):
    head = Head()
    monkeypatch.setattr(supervisor.ProxyTracker, "listen", lambda tracker, *_: setattr(head, "tracker", tracker))
    head.ask_for("good")
    head.start_agent()
    return head


@pytest.fixture
def serving(head):
    head.step()
    head.start()
    head.step()
    head.patched.clear()
    head.submitted.clear()
    return head


def test_nothing_happens_until_the_status_and_the_config_have_been_read(head):
    head.agent.step()
    assert (head.submitted, head.patched) == ([], [])


def test_serve_is_left_alone_until_ray_has_a_node(head):
    head.ray_nodes = []
    assert (head.step()["problem"], head.submitted) == ("Ray has no node yet", [])


def test_a_report_answers_the_request_and_the_ping(head):
    head.put_status("ping", "anyone?")
    report = head.step()
    assert (report["request"], report["ping"], report["head_uid"]) == ("run-good", "anyone?", "head-uid")
    assert (report["config"], report["running"], report["nodes"]) == ("good", False, head.ray_nodes)


def test_a_config_is_not_reported_running_before_it_is_saved(head):
    head.step()
    head.start()
    head.refused = {"last-good"}
    with pytest.raises(ApiError):
        head.step()
    assert not json.loads(head.objects["status"]["data"]["report"])["running"]
    head.refused = set()
    assert (head.step()["running"], head.last_good) == (True, "good")


def test_a_settled_agent_writes_only_a_heartbeat(serving):
    serving.seconds += 19
    serving.step(3)
    assert serving.patched == []
    serving.seconds += 1
    serving.step(3)
    assert serving.patched == ["status"]


def test_a_report_that_could_not_be_written_is_written_in_the_next_step(serving):
    serving.put_status("ping", "anyone?")
    serving.refused = {"status"}
    with pytest.raises(ApiError):
        serving.step()
    serving.refused = set()
    assert serving.step()["ping"] == "anyone?"


def test_a_silent_dashboard_is_reported_and_nothing_counts_as_running(serving):
    serving.down = True
    report = serving.step()
    assert (report["problem"], report["running"], report["applications"]) == ("no answer", False, {})


def test_a_watch_that_fails_is_reported(serving):
    serving.watches["service"].problem = "forbidden"
    serving.agent.step()
    assert json.loads(serving.objects["status"]["data"]["report"])["problem"] == "forbidden"


def test_a_new_agent_takes_up_the_last_good_config_and_the_failure(serving):
    serving.ask_for("edit")
    serving.step()
    serving.fail("no weights for token-123")
    failure = serving.step()["failure"]
    assert failure["message"].endswith("no weights for [secret]")
    serving.start_agent()
    report = serving.step(3)
    assert (report["config"], report["failure"]) == ("good", failure)


@pytest.mark.parametrize(("problem", "kept"), [(None, "edit"), ("got the status 500, not 200", "good")])
def test_an_edit_stays_only_if_it_passes_its_checks(serving, monkeypatch, problem, kept):
    def run_at_once(target, args, daemon):
        return SimpleNamespace(start=lambda: target(*args))

    monkeypatch.setattr(checker, "threading", SimpleNamespace(Thread=run_at_once))
    monkeypatch.setattr(checker, "wait_for_routes", lambda *_: None)
    monkeypatch.setattr(checker, "examine", lambda *_: (problem, ""))
    serving.put_secret("checks.json", {"digest": "checks", "url": "", "checks": [{}]})
    serving.ask_for("edit", checks="checks")
    serving.step()
    serving.start()
    report = serving.step(3)
    assert (report["config"], serving.last_good, report["verdict"]["problem"]) == (kept, kept, problem)


@pytest.mark.parametrize(("cluster", "drains"), [("api-1", False), (None, False), ("api-2", True)])
def test_a_generation_drains_only_while_the_service_selects_another(serving, cluster, drains):
    serving.select(cluster)
    assert (serving.step()["drain"] is not None) == drains


def test_the_budget_follows_the_workers_that_have_replicas_or_shards_and_the_latter_get_a_proxy(serving):
    serving.ray_nodes += [{"id": node, "pod": node, "ip": node} for node in "abcd"]
    serving.model()["replicas"] = [{"state": "RUNNING", "node_id": node} for node in "ab"]
    serving.occupied = {"head", "c"}
    serving.step(2)
    assert (serving.objects["budget"]["spec"], serving.patched.count("budget")) == ({"minAvailable": 2}, 1)
    assert serving.hear_from_proxy()["proxy_nodes"] == ["c"]


@pytest.fixture
def candidate(serving):
    """One replica runs, and the old generation has three."""
    serving.select("api-0")
    serving.model()["deployment_config"]["autoscaling_config"] = {"min_replicas": 1, "max_replicas": 5}
    serving.put_status("request", {"id": "2", "config": "good", "checks": None, "floors": {"chat": {"Model": 3}}})
    return serving


def test_a_candidate_runs_once_it_has_the_old_size_and_serves_config_never_changes(candidate):
    assert (candidate.step()["running"], candidate.hear_from_proxy()["minimums"]) == (False, {"chat": {"Model": 3}})
    candidate.start(replicas=3)
    assert candidate.step()["running"]
    held = []
    for cluster, seconds in [("api-1", 59), ("api-1", 1), ("api-2", 0)]:
        candidate.select(cluster)
        candidate.seconds += seconds
        candidate.step()
        held.append(bool(candidate.hear_from_proxy()["minimums"]))
    assert (held, candidate.submitted) == ([True, False, False], [])


def test_a_candidate_is_scaled_to_the_size_that_an_external_scaler_gave_the_old_generation(candidate):
    candidate.model()["deployment_config"] |= {"autoscaling_config": None, "num_replicas": 1}
    candidate.applications["chat"]["external_scaler_enabled"], scaled = True, []
    candidate.scale = lambda *arguments: scaled.append(arguments)
    assert (candidate.step()["running"], scaled) == (False, [("chat", "Model", 3)])


def test_an_evicted_worker_stays_until_its_replica_has_left(serving):
    serving.ray_nodes.append({"id": "a", "pod": "pod-a", "ip": "a"})
    serving.model()["replicas"], serving.bundle_nodes = [{"state": "RUNNING", "replica_id": "one"}], dict
    seen = []
    for is_drained, node in [(False, "a"), (True, "a"), (True, "head")]:
        serving.model()["replicas"][0]["node_id"] = node
        serving.tracker.must_stay("pod-a", is_drained=is_drained)
        serving.step()
        seen.append((serving.hear_from_proxy()["moves"], serving.tracker.must_stay("pod-a", is_drained=is_drained)))
    assert seen == [({}, True), ({"one": True}, True), ({}, False)]


def test_a_worker_that_joins_again_after_a_failed_liveness_probe_is_not_drained(serving):
    """The hook ran for the container before. A drained node would get no proxy for as long as it lives."""
    serving.ray_nodes.append({"id": "before", "pod": "pod-a", "ip": "a"})
    serving.model()["replicas"], serving.bundle_nodes = [], dict
    serving.step()
    serving.tracker.must_stay("pod-a", is_drained=True)
    serving.seconds += 4
    serving.ray_nodes[-1] = {"id": "after", "pod": "pod-a", "ip": "a"}
    serving.model()["replicas"] = [{"state": "STARTING", "replica_id": "one", "node_id": "after"}]
    serving.step(2)
    assert (serving.hear_from_proxy()["nodes_to_drain"], serving.hear_from_proxy()["moves"]) == ([], {})


def test_a_worker_that_the_agent_first_sees_during_its_eviction_stays_and_is_drained(serving):
    serving.tracker.must_stay("pod-a", is_drained=True)
    serving.seconds += 1
    serving.ray_nodes.append({"id": "a", "pod": "pod-a", "ip": "a"})
    serving.model()["replicas"] = [{"state": "RUNNING", "replica_id": "one", "node_id": "a"}]
    serving.bundle_nodes = dict
    serving.step()
    assert serving.tracker.must_stay("pod-a", is_drained=True)
    serving.step()
    assert serving.hear_from_proxy()["nodes_to_drain"] == ["a"]


def test_a_controller_that_cannot_hold_minimums_fails_the_candidate(candidate):
    candidate.hear_from_proxy("no such method")
    report = candidate.step(2)
    assert (report["running"], report["readies_gang"], report["failure"]["config"]) == (False, False, "good")
    for text in (report["failure"]["message"], report["warnings"][0], report["step_obstacle"]):
        assert "(no such method)" in text


def with_old_size(head):
    head.model()["deployment_config"]["autoscaling_config"] = {"min_replicas": 1, "max_replicas": 5}
    head.put_status("request", {"id": "run-good", "config": "good", "checks": None, "floors": {"chat": {"Model": 3}}})


def with_sleeper(head):
    head.model()["deployment_config"]["autoscaling_config"] = {"min_replicas": 0, "max_replicas": 5}
    head.model()["replicas"] = []


def with_shard(head):
    head.ray_nodes.append({"id": "a", "pod": "a", "ip": "a"})
    head.occupied = {"a"}


def with_gang(head):
    head.put_secret("config.json", {**config("good"), "named_workers": True})
    head.ray_nodes.append({"id": "a", "pod": "a", "ip": "a"})
    head.pods = [{"metadata": {"name": "a", "labels": {GANG_LABEL: "gang"}}}]


def with_grpc(head):
    head.options = {"http_options": {"port": 80}, "grpc_options": {"port": 90, "grpc_servicer_functions": ["add"]}}


NEEDS = [
    ("minimums", with_old_size),
    ("first-starts", with_sleeper),
    ("worker-proxies", with_shard),
    ("worker-proxies", with_gang),
    ("grpc-drain", with_grpc),
    ("haproxy-drain", lambda _: None),
    ("drain", lambda _: None),
]


@pytest.fixture(params=["api-0", None], ids=["in a rollout", "in the first up"])
def new(head, request):
    """A generation that has never had the traffic, and whose applications have just started."""
    head.select(request.param)
    head.step()
    head.start()
    return head


@pytest.mark.parametrize(("feature", "make_it_needed"), NEEDS)
def test_a_new_generation_never_passes_without_a_feature_that_it_needs(new, feature, make_it_needed):
    make_it_needed(new)
    new.hear_from_proxy(lacks=[feature], haproxy=feature == "haproxy-drain")
    for _ in range(3):
        report = new.step()
        assert (report["running"], report["unavailable"]) == (False, {feature: "Ray lacks a name"})
        assert report["failure"]["message"].startswith(f"this generation cannot {SERVE_FEATURES[feature]}: Ray lacks")
    assert new.objects["last-good"]["data"] == {}


def test_features_that_it_does_not_need_are_only_warned_of(new):
    new.hear_from_proxy(lacks=SERVE_FEATURES.keys() - {"drain"})
    report = new.step()
    assert (report["running"], report["failure"], len(report["warnings"])) == (True, None, 1)
    assert "Ray lacks a name" in report["step_obstacle"]


@pytest.mark.parametrize("make_it_needed", [need for _, need in NEEDS[:5]])
@pytest.mark.parametrize("selected", ["api-1", None])
def test_the_generation_that_serves_its_last_good_config_is_never_failed(serving, make_it_needed, selected):
    make_it_needed(serving)
    serving.select(selected)
    serving.start_agent()
    serving.step()
    serving.hear_from_proxy(lacks=SERVE_FEATURES)
    report = serving.step(2)
    assert (report["running"], report["failure"], len(report["warnings"])) == (True, None, 1)


def test_nor_is_it_while_it_drains(serving):
    serving.hear_from_proxy(lacks=SERVE_FEATURES)
    serving.select("api-2")
    assert serving.step(2)["failure"] is None


def test_an_edit_in_place_that_cannot_be_tried_goes_back(serving):
    serving.hear_from_proxy(lacks=["first-starts"])
    serving.ask_for("edit")
    serving.step()
    serving.start()
    with_sleeper(serving)
    report = serving.step(2)
    assert (report["config"], report["failure"]["config"], serving.last_good) == ("good", "edit", "good")


def test_a_new_generation_waits_for_the_heads_proxy_and_fails_if_that_never_reports(new):
    report = new.step()
    assert (report["running"], report["failure"]) == (False, None)
    new.seconds += 120
    assert "has not loaded the package's middleware" in new.step()["failure"]["message"]


def test_the_agent_looks_often_only_while_something_is_under_way_and_changing(head):
    head.step()
    head.seconds += 30
    head.step()
    head.start()
    head.step()
    head.put_status("canary", {"id": "a"})
    head.step()
    assert head.sleeps == [0.2, 2, 2, 0.2]


def test_an_agent_that_restarts_on_the_last_good_config_blanks_its_secrets_out_of_logs(serving, monkeypatch):
    serving.put_secret("config.json", {**config("rotated"), "secrets": ["token-456"]})
    serving.put_status("request", {"id": "back", "config": None, "checks": None, "floors": {}})
    blanked = set()
    monkeypatch.setattr(supervisor.LogCollector, "answer", lambda *arguments: blanked.update(arguments[-1]))
    serving.start_agent()
    assert (serving.step()["config"], blanked) == ("good", {"token-123", "token-456"})
