"""Tells the user what a long step is waiting for."""

import contextlib
import threading
import time
from collections.abc import Callable, Iterator

FIRST_AFTER = 15.0  # longer than any wait that the default `progress` deadline ends
THEN_EVERY = 30.0


class Narrator:
    def __init__(self, say: Callable[[str], None], excuse: Callable[[], str]) -> None:
        """`excuse` gives what holds the subject up just now, or ""."""
        self._say = say
        self._excuse = excuse

    @contextlib.contextmanager
    def during(self, what: str, state: Callable[[], str] = str) -> Iterator[None]:
        """Says now and then that the block is still running. `state` gives how things stand."""
        began, over = time.monotonic(), threading.Event()

        def narrate() -> None:
            delay = FIRST_AFTER
            while not over.wait(delay):
                heading = f"{time.monotonic() - began:.0f}s {what}"
                self._say("; ".join(filter(None, (heading, state(), self._excuse()))))
                delay = THEN_EVERY

        thread = threading.Thread(target=narrate, name="narrator", daemon=True)
        thread.start()
        try:
            yield
        finally:
            over.set()
            thread.join()
