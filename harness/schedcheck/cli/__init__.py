"""The `schedcheck` command. Exit status: 0 passed, 1 failed, 2 bad input, 3 inconclusive.

Each subcommand is a module here with a `main(arguments) -> int`, loaded only when it is used.
"""

import contextlib
import importlib
import io
import os
import sys
from collections.abc import Sequence
from typing import TextIO

from schedcheck.cli.arguments import parser
from schedcheck.cli.streams import Escaping
from schedcheck.errors import InputError, cause
from schedcheck.session import signals


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):  # the locale may lack a letter of the user's text
        sys.stdout.reconfigure(errors="backslashreplace")
    with (
        signals.interrupting(),
        contextlib.redirect_stdout(Escaping(sys.stdout)),
        contextlib.redirect_stderr(Escaping(sys.stderr)),
    ):
        return _status(argv)


def _status(argv: Sequence[str] | None) -> int:
    try:
        arguments = parser().parse_args(argv)
        return int(importlib.import_module(f"schedcheck.cli.{arguments.module}").main(arguments))
    except KeyboardInterrupt:
        _complain("interrupted")
        return 3
    except BrokenPipeError:  # as in `schedcheck list | head`
        _discard(sys.stdout)
        return 3
    except Exception as error:  # left to Python, it would be exit 1: the scheduler's failure
        _complain(cause(error))
        return 2 if isinstance(error, InputError) else 3


def _complain(message: str) -> None:
    try:
        print(f"schedcheck: {message}", file=sys.stderr, flush=True)
    except OSError:  # the terminal has been closed
        _discard(sys.stdout)
        _discard(sys.stderr)


def _discard(stream: TextIO) -> None:
    """Sends a broken stream to /dev/null, or Python's last flush would change the exit status."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
