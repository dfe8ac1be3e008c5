import io
import json
import re
import time
from dataclasses import replace
from datetime import datetime, timedelta, timezone

import pytest

from pulumi_raycluster.cli import main
from pulumi_raycluster.kube.sidecar_status import send
from pulumi_raycluster.loop.scaling import park
from pulumi_raycluster.spec.placeholders import secret_placeholder
from tests.rollout.fake_cluster import FakeCluster
from tests.rollout.fake_kubernetes import ROUTES
from tests.rollout.health.fake_fleet import just_started
from tests.specs import cluster, parsed, service

VIEWABLE = ["configmaps", "deployments", "endpointslices", "events", "pods", "services", "statefulsets"]


@pytest.fixture
def api(kubernetes):
    api = FakeCluster(service(), kubernetes).select().route().match()
    kubernetes.writes.clear()
    return api


@pytest.fixture
def status(kubernetes, capsys):
    def status(*arguments):
        code, shown = main(["status", *arguments]), capsys.readouterr()
        return code, json.loads(shown.out) if "--json" in arguments else (shown.out or shown.err).splitlines()

    return status


def test_a_healthy_service_is_shown_with_its_nodes_and_applications_and_nothing_is_written(api, status):
    for workload in api.workloads:
        workload["metadata"]["creationTimestamp"] = f"{datetime.now(timezone.utc) - timedelta(hours=5):%FT%TZ}"
    api.unready(api.worker)
    assert status("api") == (
        0,
        [
            "RayService api in namespace ml: healthy",
            "",
            "api-1: serving, 2 of 2 nodes joined",
            "  Image rayproject/ray:2.61.0, revision 1, age 5h",
            "  POD                 GROUP      STATE   TAKES TRAFFIC  RESTARTS",
            "  api-1-head-0        headgroup  joined  yes            0",
            "  api-1-cpu-worker-0  cpu        joined  no             0",
            "  APPLICATION  ROUTE  STATUS   REPLICAS",
            "  chat         /chat  RUNNING  Model 1/1",
        ],
    )
    assert api.kubernetes.writes == []


def test_a_cluster_with_a_pod_missing_is_unhealthy_and_shows_its_own_warnings(kubernetes, api, status):
    batch = FakeCluster(cluster(), kubernetes).route().match()
    batch.unschedule(batch.worker)
    batch.event(batch.worker, "FailedScheduling", "no GPU", lastTimestamp="10:00")
    batch.event(batch.head, "Unhealthy", "a probe failed")
    batch.event(batch.head, "Pulled", "all is well", type="Normal")
    batch.event(api.head, "BackOff", "another component's")
    code, lines = status("batch")
    assert (code, lines[0]) == (1, "RayCluster batch in namespace ml: NOT healthy")
    assert lines[1:4] == [
        "  - batch is not ready: 0/1 workers joined (cpu: scheduling).",
        "",
        "batch: running, 1 of 2 nodes joined",
    ]
    assert lines[-2:] == ["  Recent problems:", "    10:00 batch-cpu-worker-0: no GPU"]


def test_json_lists_generations_in_order_and_a_parked_one_keeps_its_reason(kubernetes, api, status):
    parked, draining, starting = (FakeCluster(service(), kubernetes, generation=number) for number in (10, 2, 3))
    parked.report(failure={"message": "application 'chat' failed: no weights"})
    park(parked.session, "rendered", "api-10")
    send(draining.session.api, "api-2", {"request": draining.status("request") | {"revision": 0}})
    starting.report(running=False)
    just_started(api, starting)
    code, found = status("api", "--json")
    assert (code, found["kind"], found["healthy"]) == (0, "RayService", True)
    assert [(each["generation"], each["state"], each["problems"]) for each in found["clusters"]] == [
        (1, "serving", []),
        (2, "draining", []),
        (3, "starting", []),
        (10, "parked", ["application 'chat' failed: no weights"]),
    ]


def test_a_healthy_generation_that_takes_no_traffic_does_not_make_the_service_healthy(kubernetes, api, status):
    api.report(running=False)
    FakeCluster(service(), kubernetes, generation=2)
    assert status("api")[0] == 1


def test_a_stale_report_is_unhealthy(api, status):
    api.report(heartbeat="2020-01-01T00:00:00Z")
    code, lines = status("api")
    assert (code, lines[1]) == (1, "  - The agent has not reported since 2020-01-01T00:00:00Z.")


def test_a_past_crash_is_shown_with_its_count(api, status):
    ended = {"reason": "OOMKilled", "exitCode": 137, "finishedAt": "10:00"}
    api.worker["status"]["containerStatuses"][0] |= {"restartCount": 2, "lastState": {"terminated": ended}}
    [found] = status("api", "--json")[1]["clusters"]
    assert [node["restarts"] for node in found["nodes"]] == [0, 2]
    assert found["problems"] == ["10:00 api-1-cpu-worker-0: container ray-worker ended (OOMKilled, exit code 137)"]


@pytest.mark.parametrize(("name", "hint"), [("apis", "Did you mean 'api'?"), ("training", "It has: api.")])
def test_an_unknown_name_gets_a_hint(api, status, name, hint):
    assert status(name) == (
        2,
        [f"error: Namespace 'ml' has no RayCluster, RayService or RayJob named {name!r}. {hint}"],
    )


def test_the_namespace_flag_wins_over_the_contexts(api, status):
    assert status("api", "--context", "home", "-n", "ml")[0] == 0


def test_an_unknown_context_is_an_error_without_a_traceback(status):
    message = "error: The kubeconfig has no context 'lab'. It has: work, home."
    assert status("api", "--context", "lab") == (2, [message])


def test_a_ready_generation_that_never_served_is_not_draining(api, status):
    just_started(FakeCluster(service(), api.kubernetes, generation=2))
    assert status("api", "--json")[1]["clusters"][1]["state"] == "candidate"


def serve_service(api):
    return api.kubernetes.objects["Service/api-serve-svc"]["spec"]


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda api: api.kubernetes.objects.pop("Service/api-serve-svc"), "Service 'api-serve-svc' is missing."),
        (lambda api: api.kubernetes.objects.pop("StatefulSet/api-1-head"), "StatefulSet 'api-1-head' is missing."),
        (lambda api: api.kubernetes.objects.pop("Secret/api-auth"), "Secret 'api-auth' is missing."),
        (
            lambda api: serve_service(api)["selector"].update({"ray.io/cluster": "other"}),
            """Service 'api-serve-svc' has spec.selector.ray.io/cluster "other", where "api-1" was declared.""",
        ),
        (
            lambda api: serve_service(api)["ports"][0].update(targetPort=9),
            "Service 'api-serve-svc' has spec.ports.serve.targetPort 9, where 8000 was declared.",
        ),
        (
            lambda api: api.workers["spec"].update(replicas=0),
            "Deployment 'api-1-cpu-worker' has spec.replicas 0, where 1 was declared.",
        ),
        (
            lambda api: api.route(but="api-serve-svc"),
            "Service 'api-serve-svc' does not lead to ready pods of api-1 alone.",
        ),
    ],
)
def test_what_is_not_as_declared_or_leads_nowhere_is_the_first_cause(api, status, damage, cause):
    damage(api)
    code, found = status("api", "--json")
    assert (code, found["causes"][0]) == (1, cause)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda api: api.kubernetes.objects.pop("Service/api-serve-svc"), "Service 'api-serve-svc' is missing."),
        (
            lambda api: serve_service(api)["ports"][0].update(targetPort=9),
            "Service 'api-serve-svc' leads to port 9, which the pods of api-1 do not have.",
        ),
    ],
)
def test_a_service_of_the_first_release_has_no_declaration_and_its_way_in_is_still_followed(api, status, damage, cause):
    del api.kubernetes.objects["ConfigMap/api-raycluster-declared"]
    assert status("api")[0] == 0
    damage(api)
    code, found = status("api", "--json")
    assert (code, found["causes"]) == (1, [cause])
    assert "only after the next `pulumi up`" in found["unchecked"][0]


def test_an_object_that_a_run_is_changing_is_not_held_to_the_old_declaration(api, status):
    serve_service(api)["type"] = "NodePort"
    api.kubernetes.objects["Service/api-serve-svc"]["metadata"]["annotations"]["pulumi-raycluster/revision"] = "2"
    assert status("api")[0] == 0


def test_a_suspension_is_healthy_and_the_same_by_hand_is_not(kubernetes, api, status):
    batch = FakeCluster(cluster(), kubernetes)
    for pod in batch.pods:
        batch.remove(pod)
    batch.match()
    for workload in batch.workloads:
        workload["spec"]["replicas"] = 0
    assert status("batch")[0] == 1
    batch.instance = replace(batch.instance, spec=parsed(cluster(suspend=True)).spec)
    batch.match()
    assert status("batch")[1][:3] == [
        "RayCluster batch in namespace ml: healthy",
        "",
        "batch: suspended, 0 of 0 nodes joined",
    ]


def test_a_crash_is_shown_with_its_reason_and_without_secrets(kubernetes, status):
    data = cluster(env={"KEY": secret_placeholder("key")})
    batch = FakeCluster(data, kubernetes, secrets={"key": "hunter22", "generated-token": "t" * 9}).route().match()
    ended = {"reason": "Error", "exitCode": 1, "finishedAt": "10:00", "message": "ValueError: hunter22 is too short"}
    batch.stop(batch.head, {"terminated": ended})
    assert status("batch")[1][-2:] == [
        "    10:00 batch-head-0: container ray-head ended (Error, exit code 1):",
        "      ValueError: [secret] is too short",
    ]
    kubernetes.forbidden.add(("GET", "Secret"))
    kubernetes.rules = [{"verbs": ["get", "list"], "apiGroups": ["*"], "resources": VIEWABLE}]
    code, lines = status("batch")
    assert "Not checked: You lack the right 'list on secrets'." in lines
    assert (code, "hunter22" in str(lines), "without the right to get secrets" in lines[-1]) == (1, False, True)


def test_a_missing_right_is_named(kubernetes, api, status):
    kubernetes.rules = [{"verbs": ["*"], "apiGroups": ["*"], "resources": sorted(set(VIEWABLE) - {"pods"})}]
    assert status("api") == (
        2,
        [
            "error: You lack these rights in namespace 'ml':",
            "  - list on pods",
            "Next: ask for the Role in docs/on-call-role.yaml.",
        ],
    )


@pytest.mark.parametrize("flags", [(), ("-A",)])
def test_with_no_name_all_are_listed_and_one_that_is_not_healthy_sets_the_code(kubernetes, api, status, flags):
    # Rights in all namespaces cannot be listed, so each is asked about.
    kubernetes.unlisted_rights = {("list", resource) for _, resource in ROUTES}
    batch = FakeCluster(cluster(), kubernetes).route().match()
    assert status(*flags)[0] == 0
    batch.unready(batch.worker)
    code, lines = status(*flags)
    assert (code, [re.sub(r" +", " ", re.sub(r"\d+d ", "", line)) for line in lines]) == (
        1,
        [
            "NAMESPACE NAME KIND STATE GENERATION NODES GPUS AGE HEALTH",
            "ml batch RayCluster running - 1/2 0 NOT healthy: "
            "batch is not ready: 0/1 workers joined (cpu: starting Ray).",
            "ml api RayService serving 1 2/2 0 healthy",
        ],
    )


def test_watch_prints_only_changes(api, capsys, monkeypatch):
    def interrupt():
        raise KeyboardInterrupt

    steps = [lambda: None, lambda: api.report(running=False), lambda: None, interrupt]
    monkeypatch.setattr(time, "sleep", lambda _: steps.pop(0)())
    assert main(["status", "api", "--watch", "--json"]) == 130
    assert [json.loads(line)["healthy"] for line in capsys.readouterr().out.splitlines()] == [True, False]


@pytest.mark.parametrize(("grace", "told"), [(0, "Kubernetes is about"), (30, "-n ml api-1-head-0 --force`")])
def test_a_lost_head_is_unhealthy_and_status_says_who_replaces_it(api, status, grace, told):
    api.head["spec"]["terminationGracePeriodSeconds"] = grace
    api.lose_node(api.head)
    code, lines = status("api")
    assert code == 1
    assert told in "\n".join(lines)


@pytest.mark.parametrize(("flags", "where"), [((), "Namespace 'ml' has no"), (("-A",), "No namespace has a")])
def test_finding_nothing_is_not_healthy(status, flags, where):
    assert status(*flags) == (2, [f"{where} RayCluster, RayService or RayJob. Check --namespace and --context."])


def test_a_problem_is_shown_whatever_the_outputs_encoding_is(api, monkeypatch):
    ended = {"reason": "Error", "exitCode": 1, "finishedAt": "10:00", "message": "ValueError: 模型 ❌"}
    api.worker["status"]["containerStatuses"][0] |= {"restartCount": 1, "lastState": {"terminated": ended}}
    monkeypatch.setattr("sys.stdout", piped := io.TextIOWrapper(io.BytesIO(), "cp1252"))
    main(["status", "api"])
    assert "模型 ❌" in piped.buffer.getvalue().decode()
