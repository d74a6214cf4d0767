"""Loads users' Python files, and turns what their code raises into errors at its own line."""

import contextlib
import runpy
import traceback
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from schedcheck.documents import Where


def load(path: Path) -> dict[str, Any]:
    """Runs a file, and returns the names that it defines."""
    if not path.is_file():
        raise Where(path).error("there is no such file")
    with errors_in(path):
        return runpy.run_path(str(path))


@contextlib.contextmanager
def errors_in(path: Path) -> Iterator[None]:
    """Turns whatever the file's code raises into an InputError, even `sys.exit(0)`."""
    try:
        yield
    except KeyboardInterrupt:
        raise
    except BaseException as error:
        if isinstance(error, SyntaxError) and error.filename == str(path):
            raise Where(path, line=error.lineno).error(error.msg) from None
        raise Where(path, line=line_of(error, path)).error(named(error)) from None


def line_of(error: BaseException, path: Path) -> int | None:
    """The innermost line of the file that the exception passed through."""
    frames = traceback.extract_tb(error.__traceback__)
    lines = [frame.lineno for frame in frames if Path(frame.filename) == path]
    return lines[-1] if lines else None


def named(error: BaseException) -> str:
    """The exception with its type, which pytest's own leave out of their `repr`."""
    kind, text = type(error).__name__, repr(error)
    return text if text.startswith(f"{kind}(") else f"{kind}({str(error)!r})"
