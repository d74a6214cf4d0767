"""The `schedcheck` command. Exit status: 0 passed, 1 failed, 2 bad input, 3 inconclusive.

Each subcommand is a module here with a `main(arguments) -> int`, loaded only when it is used.
"""

import importlib
import io
import os
import signal
import sys
from collections.abc import Sequence

from schedcheck.cli.arguments import parser
from schedcheck.errors import HarnessError, InputError


def main(argv: Sequence[str] | None = None) -> int:
    arguments = parser().parse_args(argv)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if isinstance(sys.stdout, io.TextIOWrapper):  # the locale may lack a letter of the user's text
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        return int(importlib.import_module(f"schedcheck.cli.{arguments.module}").main(arguments))
    except (InputError, HarnessError) as error:
        print(f"schedcheck: {error}", file=sys.stderr)
        return 2 if isinstance(error, InputError) else 3
    except KeyboardInterrupt:
        print("schedcheck: interrupted", file=sys.stderr)
        return 3
    except BrokenPipeError:  # as in `schedcheck list | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 3
