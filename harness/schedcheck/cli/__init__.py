"""The `schedcheck` command. Exit status: 0 passed, 1 failed, 2 bad input, 3 inconclusive."""

import argparse
import importlib.metadata
import signal
import sys
from collections.abc import Sequence
from pathlib import Path

from schedcheck import options
from schedcheck.errors import InputError


def main(argv: Sequence[str] | None = None) -> int:
    arguments = _parser().parse_args(argv)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        if arguments.command == "check":
            from schedcheck.cli.check import check

            return check(arguments.histories)
        from schedcheck.cli.run import run

        return run(arguments)
    except InputError as error:
        print(f"schedcheck: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("schedcheck: interrupted", file=sys.stderr)
        return 3


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="schedcheck",
        description="Tests a Kubernetes scheduler on a real cluster, under faults.",
        epilog="Exit status: 0 all passed, 1 a failure, 2 bad usage or input, 3 inconclusive.",
    )
    version = importlib.metadata.version("schedcheck")
    parser.add_argument("--version", action="version", version=f"schedcheck {version}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    run = commands.add_parser("run", help="run scenarios against a scheduler", allow_abbrev=False)
    add = run.add_argument
    add("paths", nargs="*", metavar="PATH", type=Path, help="default: the shipped catalogue")
    add("-k", metavar="EXPR", help="only scenarios whose name, folder or tags match, as in pytest")
    add("-m", metavar="EXPR", help="only scenarios with these tags, as pytest's markers")
    add("-x", action="store_true", help="stop at the first scenario that does not pass")
    add("-n", metavar="N", type=int, help="run N scenarios at a time, each on its own cluster")
    add("--junitxml", metavar="FILE", help="also write a JUnit report")
    options.declare(add)

    check = commands.add_parser("check", help="judge saved histories again, with no cluster")
    check.add_argument("histories", nargs="+", metavar="HISTORY", type=Path)
    return parser
