import re
from pathlib import Path

import pulumi
import pytest

from pulumi_raycluster.plan.record import store
from pulumi_raycluster.plan.summary import Summary
from pulumi_raycluster.rollout.kinds import PLANNERS
from tests.plan.plans import describe_service
from tests.specs import edited, parsed

ROOT = Path(__file__).parents[2]


def previewed_program(monkeypatch, page):
    """Returns the page's lines, and the arguments of the service in the last sample before its last preview line."""
    text, given = (ROOT / page).read_text(), {}

    class Recorder:
        url = external_url = preview_url = ""

        def __init__(self, name, opts=None, **arguments):
            given.update({"namespace": "default", **arguments}, name=name)

    monkeypatch.setattr("pulumi_raycluster.RayService", Recorder)
    monkeypatch.setattr("pulumi_kubernetes.Provider", lambda *_, **__: None)
    monkeypatch.setattr("pulumi.export", lambda *_: None)
    monkeypatch.setenv("PULUMI_CONFIG", '{"project:image": "example/chat:1"}')
    above = re.match(r".*\n(api|chat|hello): ", text, re.DOTALL)[0]
    exec(re.findall(r"```python\n(.*?)```", above, re.DOTALL)[-1], {"RayService": Recorder, "pulumi": pulumi})
    return text.splitlines(), given


@pytest.mark.parametrize(
    ("page", "field", "value"),
    [
        ("README.md", "cluster.image", "example/chat:2"),
        ("docs/getting-started.md", "cluster.env.VERSION", "2"),
        ("docs/production.md", "cluster.image", "example/chat:2"),
        ("docs/rollouts.md", "cluster.image", "example/chat:2"),
    ],
)
def test_a_pages_program_is_valid_and_its_preview_line_is_the_real_one(monkeypatch, page, field, value):
    lines, given = previewed_program(monkeypatch, page)
    before, after = (parsed(each).dump() for each in (given, edited(given, field, value)))
    assert f"{given['name']}: {describe_service(before, after, 1, 2, returns=False)}" in lines


@pytest.mark.parametrize(
    ("page", "field", "value"),
    [
        ("docs/checks.md", "cluster.image", "example/chat:2"),
        ("docs/pulumi.md", "cluster.workers.gpu.replicas", 3),
    ],
)
def test_the_preview_line_of_a_hold_or_a_cost_is_the_real_one(monkeypatch, page, field, value):
    lines, given = previewed_program(monkeypatch, page)
    planner, plan, gate = PLANNERS["RayService"], None, None
    for each in (given, edited(given, field, value)):
        plan = planner.decide(plan, store(parsed(each).dump()), {})
        gate = plan | planner.at_gate(gate, plan)
    assert f"api: {Summary.restored(gate['summary'])}" in lines
