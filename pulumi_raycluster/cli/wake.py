"""`pulumi-raycluster wake NAME`: starts a cluster that has suspended itself, and waits for it."""

import argparse
from functools import lru_cache
from typing import Any

from ..errors import RolloutError
from ..kube.client import Api
from ..kube.clock import Clock
from ..kube.snapshot import take_snapshot
from ..loop.session import Session
from ..rollout.waking import wake
from .target import add_login_flags, choose_cluster, connect, note, require

WAKING_SECONDS = 1800


def add_command(commands: Any) -> None:
    parser = commands.add_parser("wake", help="start a cluster that is asleep, and wait until its pods have joined")
    parser.add_argument("name", help="the cluster's Kubernetes name")
    add_login_flags(parser)
    parser.add_argument("--timeout", type=float, default=WAKING_SECONDS, metavar="SECONDS", help="how long to wait")
    parser.set_defaults(run=run, generation=None)


def run(options: argparse.Namespace) -> int:
    api = connect(options)
    require(api, {"Deployment": ("list",)})
    if not wake_if_it_sleeps(api, choose_cluster(api, options)[1], options.timeout):
        raise RolloutError(f"{options.name} never falls asleep, as it has no `idle_suspend_seconds`.")
    print(f"{options.name} is awake.")
    return 0


def wake_if_it_sleeps(api: Api, cluster: str, seconds: float = WAKING_SECONDS) -> bool:
    """Returns whether it is a cluster that may sleep."""
    snapshot = take_snapshot(api, cluster)
    if not snapshot.may_sleep:
        return False
    if not snapshot.orders.sleep and not any(each["spec"]["replicas"] for each in snapshot.workloads.values()):
        raise RolloutError(f"{cluster} is suspended by its program.", "set `suspend` to False, and run `pulumi up`.")
    # The cache drops a line of progress that repeats the last.
    wake(Session(api, Clock(), lru_cache(maxsize=1)(note), note), cluster, seconds)
    return True
