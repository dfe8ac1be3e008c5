"""docs/lab.md names a live test for each behaviour that the simulator models."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_each_live_test_that_the_manual_names_exists():
    section = (ROOT / "docs/lab.md").read_text().partition("## What the live tests show")[2]
    _heading, _rule, *rows = re.findall(r"^\|.*\| (\S.*) \| (\S+) \|$", section, re.MULTILINE)
    assert rows
    for file, test in rows:
        assert f"def {test.strip('`')}(" in (ROOT / "tests/live" / file.strip("`")).read_text()
