"""`pulumi-raycluster run NAME -- ARGUMENTS`, and `run_job`, which is the same for Python."""

import argparse
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from ..errors import Forbidden, RolloutError
from ..kube.clock import Clock
from ..rollout.runs.on_request import RequestedRun, RunResult
from .manifest import write
from .target import NOT_RUN, add_login_flags, connect, note


def add_command(commands: Any) -> None:
    parser = commands.add_parser(
        "run",
        usage="%(prog)s NAME [options] [-- ARGUMENT...]",
        help="start a run of a RayJob, print its log, and exit with its result",
        epilog=f"The exit code is the entrypoint's own, 1 if the run failed otherwise, and {NOT_RUN} if it could not "
        "be started or followed. SIGTERM and Ctrl-C cancel the run.",
    )
    parser.add_argument("name", help="the job's Kubernetes name")
    add_login_flags(parser)
    parser.add_argument("--id", help="the same id joins that run, or reports its result; by default, a new one")
    parser.add_argument("--retry-failed", action="store_true", help="repeat the run of that id if it did not succeed")
    parser.set_defaults(run=run, error_code=NOT_RUN, command=[])


def run(options: argparse.Namespace) -> int:
    login = {key: getattr(options, key) for key in ("namespace", "context", "kubeconfig")}
    result = run_job(
        options.name, options.command, id=options.id, retry_failed=options.retry_failed, log=write, **login
    )
    return result.exit_code


def run_job(
    name: str,
    arguments: Sequence[str] = (),
    *,
    id: str | None = None,
    retry_failed: bool = False,
    namespace: str | None = None,
    context: str | None = None,
    kubeconfig: str | None = None,
    log: Callable[[str], object] | None = None,
) -> RunResult:
    """Starts a run of a RayJob with those arguments after its entrypoint, and returns its result once it has ended.

    The same `id` joins that run, or returns its result. `log` gets the log in pieces, which by default are printed.
    SIGTERM, Ctrl-C or an exception from a signal handler cancels the run. RolloutError means that it could not be
    started or followed.
    """
    api = connect(argparse.Namespace(namespace=namespace, context=context, kubeconfig=kubeconfig))
    try:
        requested = RequestedRun(api, Clock(), name, id, arguments, log or _print, note)
        with _exiting_on_sigterm():
            try:
                return requested.follow(retry_failed=retry_failed)
            except (RolloutError, OSError):
                raise  # The run goes on, and the same id joins it.
            except BaseException:
                requested.cancel()
                raise
    except Forbidden as error:
        step = f"bind the Role '{name}-run' to this account. A job with `on_demand=True` has it."
        raise RolloutError(error.cause, step) from None


def _print(text: str) -> None:
    print(text, end="", flush=True)


@contextmanager
def _exiting_on_sigterm() -> Iterator[None]:
    """A caller's own handler stays."""
    is_ours = threading.current_thread() is threading.main_thread() and not callable(signal.getsignal(signal.SIGTERM))
    earlier = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number)) if is_ours else None
    try:
        yield
    finally:
        if is_ours:
            signal.signal(signal.SIGTERM, earlier)
