"""What the runner may do for the person at the terminal while a scenario is under way."""

from collections.abc import Callable
from typing import NamedTuple


class User(NamedTuple):
    say: Callable[[str], None]  # prints a line at once, from any thread


NOBODY = User(say=lambda _: None)
