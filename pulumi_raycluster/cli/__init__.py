"""The `pulumi-raycluster` command."""

import argparse
import os
import sys
from collections.abc import Sequence

from ..errors import Forbidden, RolloutError
from ..kuberay.source import ManifestError
from . import convert, dashboard, logs, render, run, status, submit, summary, wake


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="pulumi-raycluster", description="Tools for Ray on Kubernetes with Pulumi.")
    parser.set_defaults(error_code=2)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for command in (status, logs, dashboard, run, submit, wake, summary, convert, render):
        command.add_command(commands)
    words = list(sys.argv[1:] if arguments is None else arguments)
    ends = words.index("--") if words[:1] == ["run"] and "--" in words else len(words)
    options = parser.parse_args(words[:ends])
    if options.run in (run.run, submit.run) and "--" in words:
        # argparse also drops a "--" inside the command.
        parsed, options.command = options.command, words[words.index("--") + 1 :]
        if options.run is submit.run and _without_dashes(parsed) != _without_dashes(options.command):
            parser.error("only the whole command may follow the first --; write: submit NAME [options] -- COMMAND...")
    try:
        return int(options.run(options))
    except ManifestError as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    except Forbidden as error:
        print(f"error: {Forbidden(error.cause, 'ask for the Role in docs/on-call-role.yaml.')}", file=sys.stderr)
        return int(options.error_code)
    except RolloutError as error:
        print(f"error: {error}", file=sys.stderr)
        return int(options.error_code)
    except BrokenPipeError:
        # The reader, such as `head`, has seen enough. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except KeyboardInterrupt:
        return 130


def _without_dashes(words: list[str]) -> list[str]:
    return [word for word in words if word != "--"]
