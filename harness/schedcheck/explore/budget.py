"""Ends a search when its time is up, or on Ctrl-C, but never while it is saving something."""

import contextlib
import math
import signal
import time
from collections.abc import Iterator
from typing import Self

_SIGNALS = (signal.SIGALRM, signal.SIGINT, signal.SIGTERM)


class SearchEnded(KeyboardInterrupt):
    """Ends the search, unwinding the current run just as Ctrl-C would."""


class Budget:
    """A time limit. Its `with` block starts the clock and handles the signals."""

    def __init__(self, seconds: float | None) -> None:
        """With None, only a signal ends it."""
        self._seconds = seconds
        self._ended_by: int | None = None
        self._may_raise = False

    def __enter__(self) -> Self:
        self._began = time.monotonic()
        numbers = list(_SIGNALS)
        if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as under nohup
            numbers.append(signal.SIGHUP)
        self._handlers = {number: signal.signal(number, self._end) for number in numbers}
        signal.setitimer(signal.ITIMER_REAL, self._seconds or 0)
        return self

    def __exit__(self, *_: object) -> None:
        signal.setitimer(signal.ITIMER_REAL, 0)
        for number, handler in self._handlers.items():
            signal.signal(number, handler)

    @property
    def used(self) -> float:
        return time.monotonic() - self._began

    @property
    def left(self) -> float:
        return (self._seconds or math.inf) - self.used

    @property
    def is_spent(self) -> bool:
        return self._ended_by == signal.SIGALRM

    @contextlib.contextmanager
    def interruptible(self) -> Iterator[None]:
        """Lets SearchEnded be raised in the block, and raises it again if it was swallowed."""
        self._may_raise = True
        try:
            self._raise_if_ended()
            yield
        finally:
            self._may_raise = False
        self._raise_if_ended()

    def _raise_if_ended(self) -> None:
        if self._ended_by is not None:
            raise SearchEnded

    def _end(self, number: int, _: object) -> None:
        self._ended_by = self._ended_by or number
        if self._may_raise:
            self._may_raise = False
            raise SearchEnded
