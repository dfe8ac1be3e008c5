"""`pulumi-raycluster logs NAME` for a job: the log of one run, which outlives its cluster."""

import argparse

from ..agent.blanking import BlankedStream
from ..errors import RolloutError
from ..kube.client import Api
from ..rollout.health.components import FoundComponent
from ..rollout.runs.logs import RunLogs
from ..rollout.runs.record import Runs
from ..spec.owned import RUNNER_CONTAINER
from .manifest import write
from .target import note, require


def print_run(api: Api, job: FoundComponent, options: argparse.Namespace) -> int:
    require(api, {"Pod/log": ("get",)})
    runs = Runs(api, job.name, job.identity.owner)
    names = [run["name"] for run in runs.read()["runs"]]
    if not names or options.run_name not in (None, *names):
        asked = f"no run {options.run_name!r}" if options.run_name else "not run yet"
        raise RolloutError(f"{job.name} has {asked}." + (f" It has: {', '.join(names)}." if names else ""))
    name, logs = options.run_name or names[-1], RunLogs(runs)
    pods = [] if options.saved else runs.runner_pods(name)
    if options.follow and pods and pods[-1].alive:
        stream = BlankedStream(logs.secrets)
        for piece in api.follow_log(pods[-1].name, RUNNER_CONTAINER, options.tail):
            write(stream.feed(piece))
        write(stream.feed(b"", last=True))
        return 0
    # A replacement copies the log from its start, and the pods after a failure only repeat the verdict.
    text = max((logs.of_pod(pod, options.tail) for pod in pods), key=len, default="")
    saved = "\n".join(logs.saved(name).splitlines()[-options.tail :]) if options.tail else ""
    if len(saved) > len(text):
        if not options.saved:
            note(f"The runner of {name} is gone, so this is only the end of its log.")
        text = saved
    write(f"{text}\n" if text else "")
    return 0
