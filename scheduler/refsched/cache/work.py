"""Counts the work of deciding, so that no pod can keep the scheduler to itself.

A unit is about a microsecond. It is counted, never timed, so a verdict does not depend on the
machine or its load. Code whose cost grows with what users write calls `spend` before it does that
work. `spend` raises, so nothing may call it while the cache is half changed.
"""

import math
from collections.abc import Iterator
from contextlib import contextmanager


class TooCostly(Exception):
    """The decision has reached its limit of work. The text is a reason for the pod's owner."""

    def __init__(self, task: str) -> None:
        super().__init__(f"the limit of work for one decision was reached while {task}")


class Postponed(Exception):
    """The decision needs more than its turn allows. That is no verdict: decide again later."""


class Work:
    """The running total. Outside `limited` and `allowing`, any amount may be spent."""

    def __init__(self) -> None:
        self.used = 0
        self._limit = math.inf
        self._allowance = math.inf

    @property
    def left(self) -> float:
        """What may still be spent before `TooCostly`."""
        return self._limit - self.used

    def spend(self, units: int, task: str) -> None:
        """Counts work that is about to be done. `task` completes "while ..." in a refusal."""
        if self.used + units > self._limit:
            raise TooCostly(task)
        self.used += units
        if self.used > self._allowance:
            raise Postponed

    @contextmanager
    def limited(self, units: float) -> Iterator[None]:
        """Inside the block, spending more than this, or than an outer limit, raises `TooCostly`."""
        outer = self._limit
        self._limit = min(outer, self.used + units)
        try:
            yield
        finally:
            self._limit = outer

    @contextmanager
    def allowing(self, units: float) -> Iterator[None]:
        """Inside the block, spending more than this raises `Postponed`."""
        self._allowance = self.used + units
        try:
            yield
        finally:
            self._allowance = math.inf

    @contextmanager
    def at_most_half(self) -> Iterator[None]:
        """Runs a block that can be done without, and ends it once it has used half of `left`."""
        try:
            with self.limited(self.left / 2):
                yield
        except TooCostly:
            pass
