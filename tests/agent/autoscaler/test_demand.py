"""The fields are those of Ray's `ClusterResourceState`."""

from collections import Counter
from types import SimpleNamespace as Message

import pytest

from pulumi_raycluster.agent.autoscaler import demand
from pulumi_raycluster.agent.ray_names import COMBINE_REQUESTS, GROUP_RESOURCES

IN, NOT_IN = 1, 2
GROUPS = [
    {"groupName": "cpu", "labels": {}, "offers": {"CPU": 16}},
    {"groupName": "t4", "labels": {"gpu": "t4"}, "offers": {"CPU": 4, "GPU": 1}},
    {"groupName": "h100", "labels": {"gpu": "h100"}, "offers": {"CPU": 4, "GPU": 8}},
]


def request(bundle, *selectors):
    def selector(constraints):
        return Message(label_constraints=[Message(label_key="gpu", operator=a, label_values=b) for a, b in constraints])

    return Message(resources_bundle=bundle, label_selectors=list(map(selector, selectors)))


def takers(pending=(), standing=(), gangs=()):
    state = Message(
        pending_resource_requests=[Message(request=each) for each in pending],
        cluster_resource_constraints=[Message(resource_requests=[Message(request=each) for each in standing])],
        pending_gang_resource_requests=gangs,
    )
    return demand.takers(state, GROUPS)


@pytest.fixture(autouse=True)
def ray(monkeypatch):
    def pack(requests):
        return [request(sum((Counter(each.resources_bundle) for each in requests), Counter()))]

    names = {GROUP_RESOURCES: lambda spec, _is_head: spec["offers"], COMBINE_REQUESTS: pack}
    monkeypatch.setattr(demand, "resolve", names.get)


@pytest.mark.parametrize(
    ("asked", "groups"),
    [
        (request({"CPU": 4}), "cpu t4 h100"),
        (request({"CPU": 5}), "cpu"),
        (request({"CPU": 1, "GPU": 0.5}), "t4 h100"),
        (request({"GPU": 2}), "h100"),
        (request({"TPU": 1}), ""),
        (request({"GPU": 1, "node:__internal_implicit_resource_app:Model": 0.5}), "t4 h100"),
        (request({"CPU": 1}, [(IN, ["t4"])]), "t4"),
        (request({"CPU": 1}, [(NOT_IN, ["t4"])]), "cpu h100"),
        (request({"CPU": 1}, [(IN, ["t4", "h100"]), (NOT_IN, ["t4"])]), "h100"),
        (request({"CPU": 1}, [(IN, ["t4"])], [(IN, ["h100"])]), "t4 h100"),
    ],
)
def test_a_group_can_take_what_fits_its_resources_and_labels(asked, groups):
    assert takers(pending=[asked]) == takers(standing=[asked]) == [set(groups.split())]


def test_a_placement_group_counts_as_ray_packs_it_in_either_of_its_forms():
    bundles = [request({"GPU": 1})] * 2
    older = Message(requests=bundles, bundle_selectors=[])
    newer = Message(requests=[], bundle_selectors=[Message(resource_requests=bundles)])
    assert takers(gangs=[older, newer]) == [{"h100"}, {"h100"}]
