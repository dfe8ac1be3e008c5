"""The benchmarks take hours, so nothing else would notice that a change to the package has broken them."""

import subprocess
import sys
from pathlib import Path


def test_every_part_can_be_imported():
    command = [sys.executable, "-m", "benchmarks", "--help"]
    assert "race" in subprocess.check_output(command, cwd=Path(__file__).parents[1], text=True)
