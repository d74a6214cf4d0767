"""Standard output and error, such that no text of a user's can drive a terminal or a CI runner."""

import io
import re
from typing import TextIO

from schedcheck.errors import printable

_PYTESTS_OWN = re.compile(r"(\x1b\[[\d;]*m|\r)")


class Escaping(io.TextIOBase):
    def __init__(self, stream: TextIO) -> None:
        self.stream = stream

    def write(self, text: str) -> int:
        self.stream.write(printable(text))
        return len(text)

    def flush(self) -> None:
        if not self.stream.closed:
            self.stream.flush()

    def fileno(self) -> int:
        return self.stream.fileno()


class _Colouring(Escaping):
    def write(self, text: str) -> int:
        parts = _PYTESTS_OWN.split(text)
        parts[::2] = map(printable, parts[::2])
        self.stream.write("".join(parts))
        return len(text)

    def isatty(self) -> bool:
        return self.stream.isatty()


def for_pytest(stream: TextIO) -> TextIO | Escaping:
    """The stream for pytest: it lets colours and carriage returns through, and escapes the rest."""
    return _Colouring(stream.stream) if isinstance(stream, Escaping) else stream
