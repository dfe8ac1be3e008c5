import argparse
import sys
from contextlib import redirect_stdout
from pathlib import Path

from . import (
    cold_starts,
    disruptions,
    fleet,
    folders,
    idle,
    jobs,
    llm,
    long_jobs,
    preview,
    processes,
    race,
    recording,
    recovery,
    rollouts,
    scale,
    sidecars,
)
from .figures import chart, table

PARTS = {
    "race": race,
    "processes": processes,
    "idle": idle,
    "jobs": jobs,
    "long-jobs": long_jobs,
    "recovery": recovery,
    "disruptions": disruptions,
    "rollouts": rollouts,
    "llm": llm,
    "cold-starts": cold_starts,
    "preview": preview,
    "folders": folders,
    "scale": scale,
    "fleet": fleet,
    "sidecars": sidecars,
}

parser = argparse.ArgumentParser(prog="scripts/benchmark")
parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; by default all")
parser.add_argument("--rounds", type=int, default=3)
parser.add_argument("--chart", type=Path, help="write the race as an SVG chart to this file")
parser.add_argument("--record", type=Path, help="measure nothing, and write a picture of a rollout to this file")
options = parser.parse_args()
if unknown := set(options.parts) - PARTS.keys():
    parser.error(f"there is no part {', '.join(sorted(unknown))}")

if options.record:
    options.record.write_text(recording.picture(recording.record()))
    sys.exit()

for name in options.parts or PARTS:
    # Progress goes to standard error, and the tables alone to standard output.
    with redirect_stdout(sys.stderr):
        figures = PARTS[name].measure(options.rounds)
    print(table(figures), flush=True)
    if name == "race" and options.chart:
        options.chart.write_text(chart([each for each in figures if each.unit == "s" and each.target]))
