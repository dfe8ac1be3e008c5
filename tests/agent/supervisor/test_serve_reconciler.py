from itertools import pairwise

import pytest

from pulumi_raycluster.agent.supervisor.dashboard import Unavailable
from pulumi_raycluster.agent.supervisor.serve_reconciler import ServeReconciler
from tests.agent.supervisor.fake_dashboard import FakeDashboard


def config(digest, *others, secrets=()):
    applications = [{"name": name, "import_path": f"{digest}:app"} for name in ("chat", *others)]
    return {"digest": digest, "serve": {"applications": applications}, "secrets": list(secrets)}


def request(digest, number=1):
    return {"id": f"request-{number}", "config": digest, "floors": {}}


def submitted(dashboard):
    return [[app["import_path"] for app in serve["applications"]] for serve in dashboard.submitted]


def steps(reconciler, offered, asked, count=3):
    for _ in range(count):
        reconciler.step(offered, asked)


GOOD, EDIT = config("good"), config("edit")


@pytest.fixture
def dashboard():
    return FakeDashboard()


@pytest.fixture
def fresh(dashboard):
    return ServeReconciler(dashboard, None, None, set())


@pytest.fixture
def serving(dashboard, fresh):
    """A reconciler whose first config runs. Only later submissions are listed."""
    steps(fresh, GOOD, request("good"))
    dashboard.start()
    steps(fresh, GOOD, request("good"))
    dashboard.submitted.clear()
    return fresh


def test_a_config_is_submitted_once_however_long_it_takes_to_start(dashboard, fresh):
    steps(fresh, GOOD, request("good"), count=10)
    assert submitted(dashboard) == [["good:app"]]
    assert (fresh.config_digest, fresh.running, fresh.last_good) == ("good", False, None)


def test_a_config_that_runs_becomes_the_last_good_one(serving):
    assert (serving.running, serving.last_good, serving.failure) == (True, GOOD, None)


def test_the_first_config_starts_before_any_request(dashboard, fresh):
    steps(fresh, GOOD, None)
    assert submitted(dashboard) == [["good:app"]]


def test_with_no_config_nothing_is_submitted_and_nothing_runs(dashboard, fresh):
    steps(fresh, None, request("good"))
    assert (dashboard.submitted, fresh.running) == ([], False)


def test_a_head_that_lost_its_state_gets_the_config_again(dashboard, serving):
    dashboard.lose_head()
    steps(serving, GOOD, request("good"))
    assert (submitted(dashboard), serving.running) == ([["good:app"]], False)


def test_a_config_that_someone_else_submitted_is_replaced(dashboard, serving):
    dashboard.submit(config("intruder")["serve"])
    steps(serving, GOOD, request("good"))
    assert submitted(dashboard) == [["intruder:app"], ["good:app"]]


def test_an_application_from_serve_run_is_ignored(dashboard, serving):
    dashboard.applications["notebook"] = {"source": "imperative", "status": "DEPLOY_FAILED", "deployments": {}}
    steps(serving, GOOD, request("good"))
    assert (dashboard.submitted, serving.running, list(serving.applications)) == ([], True, ["chat"])


def test_an_absent_secret_changes_nothing(dashboard, serving):
    steps(serving, None, request("good"))
    assert (dashboard.submitted, serving.running) == ([], True)


def test_an_absent_secret_does_not_cancel_an_edit_under_way(dashboard, serving):
    steps(serving, EDIT, request("edit", 2))
    steps(serving, None, request("edit", 2))
    assert (submitted(dashboard), serving.config_digest) == ([["edit:app"]], "edit")


def test_an_edit_waits_for_its_request(dashboard, serving):
    steps(serving, EDIT, request("good"))
    assert (dashboard.submitted, serving.config_digest) == ([], "good")


def test_a_removed_application_must_be_gone_before_the_config_counts_as_running(dashboard, fresh):
    steps(fresh, config("good", "extra"), None)
    dashboard.start()
    steps(fresh, {**GOOD, "digest": "fewer"}, None)
    assert (dashboard.applications["chat"]["status"], fresh.running) == ("RUNNING", False)
    dashboard.start()
    steps(fresh, {**GOOD, "digest": "fewer"}, None)
    assert fresh.running


def test_a_failed_edit_goes_back_to_the_last_good_config_and_stays_there(dashboard, serving):
    steps(serving, EDIT, request("edit", 2))
    dashboard.fail("no weights")
    steps(serving, EDIT, request("edit", 2))
    dashboard.start()
    steps(serving, EDIT, request("edit", 2))
    assert submitted(dashboard) == [["edit:app"], ["good:app"]]
    assert (serving.config_digest, serving.running, serving.last_good) == ("good", True, GOOD)
    message = "application 'chat' failed: no weights"
    assert serving.failure == {"config": "edit", "request": "request-2", "message": message}


def test_a_request_for_no_config_goes_back_from_an_edit_that_hangs(dashboard, serving):
    steps(serving, EDIT, request("edit", 2))
    steps(serving, EDIT, request(None, 3))
    assert submitted(dashboard) == [["edit:app"], ["good:app"]]


def test_a_config_that_serve_refuses_is_a_failure_and_is_not_sent_again(dashboard, fresh):
    dashboard.refusal = "bad route"
    steps(fresh, GOOD, request("good"))
    assert (dashboard.submitted, fresh.failure["message"]) == ([], "Serve refused the config: bad route")


def test_a_new_request_tries_a_failed_edit_again(dashboard, serving):
    steps(serving, EDIT, request("edit", 2))
    dashboard.fail("no weights")
    steps(serving, EDIT, request("edit", 2))
    steps(serving, EDIT, request("edit", 3))
    assert (submitted(dashboard), serving.failure) == ([["edit:app"], ["good:app"], ["edit:app"]], None)


def changed_settings(dashboard):
    return [[each["name"] for each in serve["applications"][0].get("deployments", [])] for serve in dashboard.submitted]


def test_a_retry_moves_a_setting_of_the_failed_deployment_alone_and_then_restores_the_config(dashboard, fresh):
    steps(fresh, GOOD, request("good"))
    dashboard.fail("no weights")
    ingress = {**dashboard.model(), "status": "HEALTHY", "message": "", "replicas": [{"state": "RUNNING"}]}
    dashboard.applications["chat"]["deployments"]["Ingress"] = ingress
    steps(fresh, GOOD, request("good"))
    steps(fresh, GOOD, request("good", 2))
    assert (changed_settings(dashboard), dashboard.submitted[-1]) == ([[], ["Model"], []], GOOD["serve"])
    assert (fresh.config_digest, fresh.failure) == ("good", None)


def test_a_retry_is_not_lost_when_the_dashboard_misses_a_call(dashboard, fresh):
    steps(fresh, GOOD, request("good"))
    dashboard.fail("no weights")
    steps(fresh, GOOD, request("good"))
    dashboard.down = True
    with pytest.raises(Unavailable):
        steps(fresh, GOOD, request("good", 2))
    dashboard.down = False
    steps(fresh, GOOD, request("good", 2))
    assert (changed_settings(dashboard), fresh.failure) == ([[], ["Model"], []], None)


def test_a_retry_leaves_an_application_that_still_serves(dashboard, fresh):
    steps(fresh, GOOD, request("good"))
    dashboard.fail("one replica of two")
    dashboard.model()["replicas"] = [{"state": "RUNNING"}]
    steps(fresh, GOOD, request("good"))
    steps(fresh, GOOD, request("good", 2))
    assert changed_settings(dashboard) == [[], []]


def test_a_new_agent_does_not_try_the_edit_that_failed_under_the_one_before(dashboard):
    failure = {"config": "edit", "request": "request-2", "message": "no weights"}
    reconciler = ServeReconciler(dashboard, GOOD, failure, set())
    steps(reconciler, EDIT, request("edit", 2))
    assert submitted(dashboard) == [["good:app"]]


@pytest.mark.parametrize("status", ["DEPLOY_FAILED", "UNHEALTHY"])
def test_a_config_that_ran_before_is_tried_again_with_ever_longer_pauses(dashboard, status):
    now, tries = 0, []
    reconciler = ServeReconciler(dashboard, GOOD, None, set(), now=lambda: now)
    steps(reconciler, GOOD, request("good"))
    for now in range(1000):
        dashboard.fail("the download broke off")
        dashboard.model()["status"] = dashboard.applications["chat"]["status"] = status
        dashboard.submitted.clear()
        steps(reconciler, GOOD, request("good"))
        tries += [now] if dashboard.submitted else []
    assert [later - earlier - 1 for earlier, later in pairwise([-1, *tries])] == [10, 20, 40, 80, 160, 300, 300]


def test_a_later_run_is_told_why_the_last_good_config_fails_until_it_runs_again(dashboard, serving):
    dashboard.fail("no hub")
    steps(serving, GOOD, request("good"))
    steps(serving, GOOD, request("good", 2))
    assert (serving.failure, changed_settings(dashboard)) == (None, [["Model"], []])
    dashboard.fail("no hub")
    steps(serving, GOOD, request("good", 2))
    assert serving.failure == {"config": "good", "request": "request-2", "message": "application 'chat' failed: no hub"}
    dashboard.start()
    steps(serving, GOOD, request("good", 2))
    assert (serving.failure, serving.running) == (None, True)


def test_secrets_are_blanked_from_a_failure(dashboard, fresh):
    secret = config("good", secrets=["canary-123"])
    steps(fresh, secret, None)
    dashboard.fail("bad token canary-123")
    steps(fresh, secret, None)
    assert fresh.failure["message"] == "application 'chat' failed: bad token [secret]"


def test_secrets_are_blanked_from_a_refusal(dashboard, fresh):
    dashboard.refusal = "canary-123 is no number"
    steps(fresh, config("good", secrets=["canary-123"]), None)
    assert fresh.failure["message"] == "Serve refused the config: [secret] is no number"


def test_the_secrets_of_a_failed_edit_stay_blanked_after_going_back(dashboard, serving):
    edit = config("edit", "extra", secrets=["canary-123"])
    steps(serving, edit, request("edit", 2))
    dashboard.fail("bad token canary-123", "extra")
    steps(serving, edit, request("edit", 2))
    assert serving.config_digest == "good"
    assert serving.applications["extra"]["deployments"]["Model"]["message"] == "bad token [secret]"


def test_an_edit_that_runs_but_is_not_approved_never_becomes_the_last_good_and_is_undone(dashboard, serving):
    for _ in range(2):
        serving.step(EDIT, request("edit", 2), run_checks=lambda _: False)
        dashboard.start()
    assert (serving.running, serving.last_good) == (True, GOOD)
    serving.reject("edit", request("edit", 2), "check 1 failed")
    steps(serving, EDIT, request("edit", 2))
    assert submitted(dashboard) == [["edit:app"], ["good:app"]]


def test_a_check_that_the_last_good_config_fails_changes_nothing(dashboard, serving):
    serving.reject("good", request("good", 2), "check 1 failed")
    steps(serving, GOOD, request("good", 2))
    assert (serving.failure, submitted(dashboard)) == (None, [])


def test_the_failure_of_the_last_good_config_does_not_hide_that_of_an_edit(dashboard, serving):
    dashboard.fail("no hub")
    steps(serving, GOOD, request("edit", 2))
    steps(serving, EDIT, request("edit", 2))
    assert serving.failure is None
    dashboard.fail("no weights")
    serving.step(EDIT, request("edit", 2))
    assert serving.failure["config"] == "edit"
