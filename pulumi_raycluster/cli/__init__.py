"""The `pulumi-raycluster` command."""

import argparse
import sys
from collections.abc import Sequence

from ..rollout.errors import RolloutError
from . import status


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="pulumi-raycluster", description="Tools for Ray on Kubernetes with Pulumi.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    status.add_command(commands)
    options = parser.parse_args(arguments)
    try:
        return int(options.run(options))
    except RolloutError as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
