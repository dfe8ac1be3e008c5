"""What the preview says that an edit costs. At these prices an H100 costs 2,920 a month, and a T4 365."""

import pytest

from pulumi_raycluster.plan.summary import Summary
from pulumi_raycluster.rollout.kinds import PLANNERS
from pulumi_raycluster.spec.placeholders import UNKNOWN
from tests.plan.test_planner import picks, plan
from tests.specs import IMAGE, cluster, edited, job, kind_of, service

PRICES = {"gpu": {"H100": 4, "T4": 0.5}}
H100, T4 = ({"gpu": 1, "gpu_type": name, "cpu": 1} for name in ("H100", "T4"))
SERVICE = service(H100, prices=PRICES)


def summary(*specs):
    """Of the last edit, when every earlier one has passed."""
    gate = wanted = None
    for data in specs:
        wanted = plan(wanted, data)
        gate = {**wanted, **PLANNERS[kind_of(data)].at_gate(gate, wanted)}
    return Summary.restored(gate["summary"])


def costs(*specs):
    found = summary(*specs)
    return found.cost, found.most_monthly


def fixed(replicas=1, worker=H100, **fields):
    return cluster({**worker, "replicas": replicas}, **{"prices": PRICES, **fields})


def scaled(least, most, worker=H100, **fields):
    bounds = {"min_replicas": least, "max_replicas": most}
    return cluster({**worker, **bounds}, **{"autoscaling": True, "head": {"cpu": 1}, "prices": PRICES, **fields})


def on_nodes(name):
    return {"gpu": 1, "cpu": 1, "pod_template": {"spec": {"nodeSelector": {"nvidia.com/gpu.product": name}}}}


def rolled(data, **fields):
    return edited(data, "cluster.image", "example/ray:2") | fields


def test_gpus_are_counted_by_type_with_no_prices():
    found = summary(cluster(workers={"big": {**H100, "gpu": 8}, "small": on_nodes("Tesla-T4"), "any": {"gpu": 2}}))
    assert found.needs.startswith("2 GPUs, 8 H100 GPUs, 1 T4 GPU")
    assert found.cost == ""


def test_cpus_memory_and_the_head_are_priced_and_sidecars_are_not():
    sizes = {"cpu": 2, "memory": "10Gi"}
    data = service({**sizes, "replicas": 3}, cluster={"head": sizes}, prices={"cpu": 0.05, "memory": 0.01})
    assert costs(data) == ("costs 584 a month", 584)


@pytest.mark.parametrize(
    ("data", "words", "most"),
    [
        (fixed(2), "costs 5,840 a month", 5840),
        (fixed(2, {**H100, "hosts": 4}), "costs 23,360 a month", 23360),
        (fixed(suspend=True), "costs 0 a month", 0),
        (fixed(idle_suspend_seconds=60), "costs up to 2,920 a month", 2920),
        (scaled(1, 3), "costs 2,920 to 8,760 a month", 8760),
        (scaled(1, 3, queue="team"), "costs 2,920 to 8,760 a month", 8760),
        (scaled(1, 3, {**H100, "hosts": 2}), "costs 5,840 to 17,520 a month", 17520),
        (scaled(1, 3, {**H100, "suspend": True}), "costs 0 a month", 0),
        (scaled(1, None), "costs 2,920 or more a month", None),
        (scaled(0, None), "costs any amount a month", None),
        (scaled(1, None, {"cpu": 1}), "costs 0 a month", 0),
        (fixed(1, on_nodes("NVIDIA-L4")), "costs 0 a month; that leaves out L4 GPUs, which have no price", None),
        (fixed(1, {"gpu": 1}), "costs 0 a month; that leaves out GPUs of unknown type, which have no price", None),
    ],
)
def test_what_a_new_cluster_costs(data, words, most):
    assert costs(data) == (words, most)


@pytest.mark.parametrize(
    ("before", "after", "words", "most"),
    [
        (fixed(1), fixed(3), "costs 5,840 more a month, 8,760 in all", 5840),
        (fixed(3), fixed(1), "costs 5,840 less a month, 2,920 in all", -5840),
        (fixed(1, on_nodes("T4")), fixed(1, on_nodes("H100")), "costs 2,555 more a month, 2,920 in all", 2555),
        (fixed(), fixed(image="example/ray:2"), "", 0),
        (fixed(), fixed(suspend=True), "costs 2,920 less a month, 0 in all", -2920),
        (fixed(suspend=True), fixed(), "costs 2,920 more a month, 2,920 in all", 2920),
        (fixed(), fixed(idle_suspend_seconds=60), "costs up to 2,920 less a month, up to 2,920 in all", 0),
        (scaled(1, 2), scaled(1, 3), "costs up to 2,920 more a month, 2,920 to 8,760 in all", 2920),
        (scaled(1, 2), scaled(2, 4), "costs 2,920 to 5,840 more a month, 5,840 to 11,680 in all", 5840),
        (scaled(1, 2), scaled(0, 3), "costs up to 8,760 a month, instead of 2,920 to 5,840", 2920),
        (scaled(1, 2), scaled(1, None), "costs 2,920 or more a month, instead of 2,920 to 5,840", None),
        (scaled(1, None), scaled(1, 2), "costs 2,920 to 5,840 a month, instead of 2,920 or more", 0),
        (scaled(1, None), scaled(2, None), "costs 2,920 more a month, 5,840 or more in all", 2920),
        (scaled(1, None), scaled(1, None, image="example/ray:2"), "", 0),
        (scaled(0, None, on_nodes("T4")), scaled(0, None, on_nodes("H100")), "still costs any amount a month", None),
    ],
)
def test_what_an_edit_changes_in_a_month(before, after, words, most):
    assert costs(before, after) == (words, most)


def test_gpus_with_no_price_are_named_only_when_their_number_changes():
    one, two = (fixed(count, on_nodes("L4")) for count in (1, 2))
    words = "still costs 0 a month; that leaves out L4 GPUs, which have no price"
    assert [costs(one, two), costs(two, one)] == [(words, None), (words, 0)]
    assert costs(one, one | {"image": "example/ray:2"}) == ("", 0)


def test_with_no_prices_only_growth_has_no_known_cost():
    one, two = (fixed(count, prices=None) for count in (1, 2))
    assert [costs(one, two), costs(two, one), costs(one, one | {"image": "a/b:2"})] == [("", None), ("", 0), ("", 0)]


def test_naming_a_groups_gpus_needs_and_costs_nothing():
    found = summary(fixed(1, {"gpu": 1, "cpu": 1}), fixed(1))
    assert (str(found), found.most_monthly) == ("in place, because workers.cpu.gpu_type changed; no pod restarts", 0)


@pytest.mark.parametrize("data", [fixed(), SERVICE, job(H100, prices=PRICES)], ids=kind_of)
@pytest.mark.parametrize("earlier", [None, {"gpu": 1}])
def test_a_new_price_restarts_nothing_runs_no_job_and_changes_no_cost(data, earlier):
    before = data | {"prices": earlier}
    found = summary(before, data)
    assert (found.outcome, found.downtime, found.most_monthly) in [
        (it, False, 0) for it in ("in place", "runs nothing now")
    ]
    assert (picks(before, data), "month" in found.cost) == ([1, 1], False)


def test_a_job_costs_by_the_hour_and_has_no_monthly_amount():
    found = summary(job({**H100, "replicas": 2}, prices=PRICES))
    assert (found.cost, found.most_monthly, found.open_ended) == ("costs 8.00 for each hour of a run", 0, "the runs")
    bounds = {"min_replicas": 1, "max_replicas": 3}
    grows = job({**H100, **bounds}, cluster={"autoscaling": True, "head": {"cpu": 1}}, prices=PRICES)
    assert summary(grows).cost == "costs 4.00 to 12.00 for each hour of a run"


@pytest.mark.parametrize(
    "fields", [{"suspend": True}, {"cluster": None, "existing_cluster": {"name": "batch", "image": IMAGE}}]
)
def test_a_job_that_starts_no_pod_costs_nothing(fields):
    found = summary(job(H100, prices=PRICES) | fields)
    assert (found.cost, found.open_ended) == ("", "")


def test_a_standby_costs_once_at_the_old_size():
    after = edited(rolled(SERVICE, keep_previous_seconds=7200), "cluster.workers.cpu.replicas", 2)
    found = summary(SERVICE, after)
    assert found.cost == "costs 2,920 more a month, 5,840 in all; the standby costs 8.00 once"
    assert (found.most_monthly, found.one_off) == (2920, 8)


def test_an_autoscaled_standby_may_have_grown():
    bounds = {"min_replicas": 1, "max_replicas": 3}
    before = service({**H100, **bounds}, cluster={"autoscaling": True, "head": {"cpu": 1}}, prices=PRICES)
    found = summary(before, rolled(before, keep_previous_seconds=3600))
    assert (found.cost, found.one_off) == ("the standby costs 4.00 to 12.00 once", 12)


def test_an_edit_in_place_or_after_a_suspension_leaves_no_standby_to_pay_for():
    kept = SERVICE | {"keep_previous_seconds": 3600}
    assert (summary(SERVICE, kept).one_off, summary(kept | {"suspend": True}, rolled(kept)).one_off) == (0, 0)


def test_a_hold_costs_by_the_day_and_its_promotion_counts_from_what_served():
    larger = edited(rolled(SERVICE, keep_previous_seconds=3600), "cluster.workers.cpu.replicas", 2)
    held, promoted = (larger | {"canary": {"promote": promote}} for promote in (False, True))
    found = summary(SERVICE, held)
    assert found.cost == "the hold costs 192 a day; once promoted, it costs 2,920 more a month, 5,840 in all"
    assert (found.open_ended, found.one_off) == ("the hold", 0)
    found = summary(SERVICE, held, promoted)
    assert (found.cost, found.open_ended) == ("costs 2,920 more a month, 5,840 in all; the standby costs 4.00 once", "")


@pytest.mark.parametrize(
    "path",
    [
        *("prices", "prices.gpu", "prices.gpu.H100", "suspend", "workers.cpu.replicas", "workers.cpu.gpu"),
        *("workers.cpu.gpu_type", "workers.cpu.memory", "workers.cpu.pod_template.spec.nodeSelector.accelerator"),
    ],
)
@pytest.mark.parametrize("earlier", [[], [fixed()]], ids=["new", "edit"])
def test_a_cost_that_rests_on_an_unknown_value_is_not_guessed(earlier, path):
    words = f"its cost cannot be told, as {path} is not known yet"
    assert costs(*earlier, edited(fixed(), path, UNKNOWN)) == (words, None)


@pytest.mark.parametrize("path", ["namespace", "image", "env.gpu", "workers.cpu.pod_template.spec.nodeSelector.pool"])
def test_any_other_unknown_value_leaves_the_cost_known(path):
    assert costs(edited(fixed(), path, UNKNOWN)) == ("costs 2,920 a month", 2920)
