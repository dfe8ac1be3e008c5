import math
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pulumi_raycluster.plan.ladder import Ladder, Need
from pulumi_raycluster.plan.steps import Move
from pulumi_raycluster.spec.stepwise import Stepwise


def rounds(old, new, **options):
    old, new = (each if isinstance(each, Ladder) else Ladder(each) for each in (old, new))
    found = Move.within(Stepwise(**options), new, old).rounds({}, old.whole)
    return found and [(*each.rising.values(), str(each.share), *each.falling.values()) for each in found]


def test_one_spare_worker_moves_a_quarter_at_a_time():
    assert rounds({"gpu": 4}, {"gpu": 4}) == [(1, "1/4", 3), (2, "1/2", 2), (3, "3/4", 1), (4, "1", 1)]


def test_with_no_surge_the_old_generation_shrinks_first_and_to_nothing():
    found = rounds({"gpu": 3}, {"gpu": 3}, max_surge=0, max_unavailable=1)
    assert found == [(0, "0", 2), (1, "1/2", 1), (2, "1", 0), (3, "1", 0)]


def test_a_renamed_group_takes_no_more_than_the_surge():
    assert rounds({"a100": 2}, {"h100": 2}) == [(1, "1/2", 1), (2, "1", 1)]


def test_an_added_group_starts_whole():
    assert rounds({"cpu": 1}, {"cpu": 1, "gpu": 4}) == [(1, 4, "1", 1)]


def test_the_only_worker_cannot_move_without_a_surge_unless_its_group_has_its_own():
    sizes, options = {"cpu": 1, "gpu": 2}, {"max_surge": 0, "max_unavailable": 1}
    assert rounds(sizes, sizes, **options) is None
    assert rounds(sizes, sizes, groups={"cpu": {"max_surge": 1}}, **options)[-1][:2] == (1, 2)


@pytest.mark.parametrize(("text", "limits"), [("25%", (3, 2)), ("1%", (1, 0)), ("100%", (10, 10)), (2.0, (2, 2))])
def test_a_surge_rounds_up_and_unavailable_workers_round_down(text, limits):
    assert Stepwise(max_surge=text, max_unavailable=text).limits("gpu", 10) == limits


def ladder(workers, *deployments, hosts=1):
    """Each deployment is its replicas, and the pods that one takes."""
    needs = tuple(Need("gpu", "GPU", count, Fraction(pods)) for count, pods in deployments)
    return Ladder({"gpu": workers}, needs, {"gpu": hosts})


def test_a_replica_that_spans_workers_moves_whole():
    model = ladder(6, (3, 2))
    assert rounds(model, model) == [(2, "1/3", 4), (4, "2/3", 2), (6, "1", 2)]
    assert rounds(model, model, max_surge=3) == rounds(model, model)
    assert rounds(model, model, max_surge=1) is None


def test_no_more_workers_are_of_no_use_than_may_be_unavailable():
    model = ladder(6, (3, 2))
    assert rounds(model, model, max_surge=0, max_unavailable=1) is None
    assert rounds(model, model, max_surge=0, max_unavailable=3)[0] == (0, "0", 4)


def test_both_generations_keep_a_lone_prefill_replica():
    model = ladder(4, (1, 1), (3, 1))
    assert rounds(model, model) == [(2, "1/3", 3), (3, "2/3", 2), (4, "1", 2)]


def test_the_limits_of_a_multi_host_group_count_its_replicas():
    slices = ladder(8, hosts=4)
    assert (
        rounds(slices, slices, max_surge=1) == rounds(slices, slices, max_surge="50%") == [(4, "1/2", 4), (8, "1", 4)]
    )


@pytest.mark.parametrize(
    "model",
    [
        ladder(5, (4, 1)),
        ladder(5, (20, "1/4")),
        ladder(5, (5, 1), (5, "1/4")),
        Ladder({"gpu": 5}, (Need("gpu", "GPU", 5, Fraction(1)), Need("gpu", "CPU", 2, Fraction(1, 8)))),
    ],
    ids=["a spare worker", "shared workers", "bundles that fit closely", "an ingress"],
)
def test_replicas_that_fit_a_worker_move_one_worker_at_a_time(model):
    assert rounds(model, model) == rounds(model.whole, model.whole)


DEPLOYMENTS = st.lists(st.tuples(st.integers(1, 5), st.integers(1, 3)), min_size=1, max_size=3)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(DEPLOYMENTS, DEPLOYMENTS)
def test_the_default_surge_is_the_least_that_leaves_a_way_forward_and_back(before, after):
    old, new = (ladder(sum(count * pods for count, pods in each), *each) for each in (before, after))
    move = Move.within(Stepwise(), new, old)
    surge, _ = move.limits["gpu"]
    assert surge == 1 or not rounds(old, new, max_surge=surge - 1)
    for each in move.rounds({}, old.whole):
        assert move.lowest_capacity([each]) == 1
        assert Move(old, new, move.limits).rounds(each.falling, each.rising)
        capacity = new.capacity_of(each.rising)
        assert sum(math.ceil(count * capacity) * pods for count, pods in after) <= each.rising["gpu"]


SIZES = st.fixed_dictionaries({"cpu": st.integers(1, 9), "gpu": st.integers(1, 9)})


@settings(derandomize=True, max_examples=300, deadline=None)
@given(SIZES, SIZES, st.integers(1, 3), st.integers(0, 2))
def test_with_a_surge_there_is_a_way_forward_and_from_every_step_a_way_back(old, new, surge, unavailable):
    def follow(move, rising, falling):
        found = move.rounds(rising, falling)
        for each in found:
            assert all(each.rising[name] + falling[name] <= max(old[name], new[name]) + surge for name in old)
            falling = each.falling
            if not unavailable:
                assert each.share <= move.rising.capacity_of(each.rising)
                assert 1 - each.share <= move.falling.capacity_of(falling)
            assert move.lowest_capacity([each]) > 0
        assert (found[-1].rising, found[-1].share) == (move.rising.whole, Fraction(1))
        return found

    limits = dict.fromkeys(old, (surge, unavailable))
    for each in follow(Move(Ladder(new), Ladder(old), limits), dict.fromkeys(new, 0), old):
        follow(Move(Ladder(old), Ladder(new), limits), each.falling, each.rising)
