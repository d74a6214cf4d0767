"""Shares the scheduler's time between costly decisions and the rest.

A costly decision earns a debt of time. While the debt is large, a pod's turn allows only ordinary
work, and a pod that needs more is postponed. Postponed pods get their turns as the debt is paid,
the least costly first, and each is allowed eight times the work of its last try.

Time decides only when a pod is decided. The verdict rests on the work that is counted.
"""

import contextlib
import math
import time
from collections.abc import Callable, Iterator

from refsched.decide import Postponed
from refsched.objects import Pod
from refsched.placing.mirror import Mirror
from refsched.placing.queue import Ticket

_GROWTH = 8
_CREDIT = 2.0  # seconds of debt that postpone nobody
# Seconds of debt for each second spent: such decisions get 2/3 and 1/4 of the time.
_DEBT_IF_PLACED, _DEBT_IF_REFUSED = 0.5, 3.0
_WAIT_PER_LEVEL = 10.0  # seconds for which less costly pods that come later may go first


def level_of(work: int, ordinary: int) -> int:
    """The lowest level whose turn allows this much work. Level 0 allows ordinary work."""
    level = 0
    while work > allowance(level, ordinary):
        level += 1
    return level


def allowance(level: int, ordinary: int) -> int:
    """The work that a turn at this level allows."""
    return ordinary * int(_GROWTH**level)


class Pacing:
    def __init__(self, mirror: Mirror, clock: Callable[[], float] = time.monotonic) -> None:
        self._mirror = mirror
        self._clock = clock
        self._paid_at = -math.inf
        # By UID, each with the time by which they are ordered.
        self._postponed: dict[str, tuple[float, Ticket]] = {}

    @property
    def next_turn(self) -> float | None:
        """When `take` will give out a pod, if any is postponed."""
        return self._paid_at - _CREDIT if self._postponed else None

    def _is_rationing(self, now: float) -> bool:
        """Whether an ordinary turn allows only ordinary work."""
        return bool(self._postponed) or now < self._paid_at - _CREDIT

    def _charge(self, began: float, ended: float, *, placed: bool) -> None:
        """Takes note of a costly decision."""
        debt = (ended - began) * (_DEBT_IF_PLACED if placed else _DEBT_IF_REFUSED)
        self._paid_at = max(self._paid_at, began) + (ended - began) + debt

    @contextlib.contextmanager
    def turn(self, ticket: Ticket, *, was_postponed: bool = False) -> Iterator[list[Pod]]:
        """Limits a decision to what its turn allows, and takes note if it is costly.

        Raises Postponed if it needs more. The block lists the pods that it finds a node for.
        """
        work, ordinary = self._mirror.engine.work, self._mirror.engine.ordinary_work()
        began, used, allowed = self._clock(), work.used, math.inf
        if was_postponed:
            allowed = allowance(ticket.level, ordinary)
        elif self._is_rationing(began):
            if ticket.level:
                raise Postponed
            allowed = ordinary
        placed: list[Pod] = []
        try:
            with work.allowing(allowed):
                yield placed
        finally:
            spent = work.used - used
            if (level := level_of(spent, ordinary)) or ticket.level:
                for member in self._mirror.decided_with(ticket):
                    member.level = level
            if allowed > ordinary and spent > self._mirror.engine.ordinary_work(len(placed)):
                self._charge(began, self._clock(), placed=bool(placed))

    def postpone(self, ticket: Ticket) -> None:
        """Keeps a pod for `take`. One that is postponed already keeps its place."""
        due = self._clock() + _WAIT_PER_LEVEL * ticket.level
        self._postponed.setdefault(ticket.pod.uid, (due, ticket))

    def forget(self, ticket: Ticket) -> None:
        self._postponed.pop(ticket.pod.uid, None)

    def take(self) -> Ticket | None:
        if not self._postponed or self._clock() < self._paid_at - _CREDIT:
            return None
        _, ticket = min(self._postponed.values(), key=lambda entry: entry[0])
        self.forget(ticket)
        return ticket
