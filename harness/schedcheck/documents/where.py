"""Places in users' files, for error messages."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeAlias

from schedcheck.errors import InputError

Lines: TypeAlias = "dict[str | int, tuple[int, Lines | None]]"
"""For each key of a mapping or index of a list: its line, and the lines of its own parts."""


@dataclass(frozen=True)
class Where:
    """A place in a file. `where / key` is the place of a part, or the nearest one above it."""

    path: Path
    line: int | None = None
    parts: "Lines | None" = field(default=None, compare=False, repr=False)

    def __truediv__(self, key: str | int) -> "Where":
        if self.parts and key in self.parts:
            return Where(self.path, *self.parts[key])
        return self

    def error(self, cause: str) -> InputError:
        here = Path.cwd()
        path = self.path.relative_to(here) if self.path.is_relative_to(here) else self.path
        return InputError(f"{path}:{self.line}: {cause}" if self.line else f"{path}: {cause}")
