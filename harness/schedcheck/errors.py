"""The two ways a run ends without a judgement, and how each becomes a message with no traceback."""

import contextlib
import re
import traceback
from collections.abc import Iterator
from pathlib import Path

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029]")
_COMMAND_AT_START = re.compile(r"(?<![^\r\n])([^\S\r\n]*)::")
_COMMAND_ANYWHERE = re.compile(r"##(?=(vso|teamcity)?\[)")


class InputError(Exception):
    """The user's file or option is wrong. The message names where, and why."""


class HarnessError(Exception):
    """The harness or its cluster could not do its part, so the run proves nothing."""


def cause(error: Exception) -> str:
    """Any exception as a message. One that nobody foresaw comes with the place that raised it."""
    if isinstance(error, InputError | HarnessError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    places = (f" at {f.filename}:{f.lineno}" for f in traceback.extract_tb(error.__traceback__, -1))
    return f"the harness broke{''.join(places)}: {error!r}"


@contextlib.contextmanager
def writing(path: Path | str) -> Iterator[None]:
    """Turns a failure to write into a HarnessError that names the file."""
    try:
        yield
    except OSError as error:
        raise HarnessError(f"cannot write {path}: {error.strerror}") from None


def printable(text: str) -> str:
    """Makes text unable to drive a terminal or a CI runner. Tabs and newlines stay."""
    return without_ci_commands(_CONTROL.sub(lambda match: repr(match[0])[1:-1], text))


def one_line(text: str) -> str:
    return printable(text.replace("\n", r"\n").replace("\t", r"\t"))


def without_ci_commands(text: str) -> str:
    """Breaks up what a CI runner would obey if it were in a job's output.

    GitHub takes `::error::` after any blanks at a line's start. It and others take `##[error]`,
    `##vso[` or `##teamcity[` anywhere. The escapes are those of JSON, which keeps its meaning.
    """
    text = _COMMAND_AT_START.sub(r"\1\\u003a:", text)
    return _COMMAND_ANYWHERE.sub(r"#\\u0023", text)
