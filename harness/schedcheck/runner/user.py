"""What the runner may do for the person at the terminal while a scenario is under way."""

from collections.abc import Callable
from typing import NamedTuple

from schedcheck.history.records import Record


class User(NamedTuple):
    say: Callable[[str], None]  # prints at once, from any thread
    failure: Callable[[list[Record]], str | None] | None = None
    """Given a history so far, describes its failure if the user wants to pause at that."""


NOBODY = User(say=lambda _: None)
