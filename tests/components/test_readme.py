import re
from pathlib import Path

import pytest

from tests.plan.plans import describe_service
from tests.specs import edited, parsed

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize(
    ("page", "field", "value"),
    [
        ("README.md", "cluster.image", "rayproject/ray:2.61.0-gpu"),
        ("docs/getting-started.md", "cluster.env.VERSION", "2"),
        ("docs/production.md", "cluster.image", "example/chat:2"),
        ("docs/stepwise.md", "cluster.image", "example/chat:2"),
    ],
)
def test_a_pages_program_is_valid_and_its_preview_line_is_the_real_one(monkeypatch, page, field, value):
    text, given = (ROOT / page).read_text(), {}

    class Recorder:
        url = external_url = ""

        def __init__(self, name, opts=None, **arguments):
            given.update({"namespace": "default", **arguments}, name=name)

    monkeypatch.setattr("pulumi_raycluster.RayService", Recorder)
    monkeypatch.setattr("pulumi_kubernetes.Provider", lambda *_, **__: None)
    monkeypatch.setattr("pulumi.export", lambda *_: None)
    monkeypatch.setenv("PULUMI_CONFIG", '{"project:image": "example/chat:1"}')
    exec(re.search(r"```python\n(.*?)```", text, re.DOTALL)[1], {"RayService": Recorder})
    before, after = (parsed(each).dump() for each in (given, edited(given, field, value)))
    assert f"{given['name']}: {describe_service(before, after, 1, 2, returns=False)}" in text.splitlines()
