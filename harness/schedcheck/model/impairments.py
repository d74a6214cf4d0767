"""The intervals in which one process could not work, or could not see, through no fault of its own.

They stop two clocks. The grace, which bounds how stale a view may be, is only suspended, so it
can count every request that is a little slow. The progress deadline starts again from nothing,
so only a request that takes longer than the grace counts, or a busy machine would excuse all.
"""

import math
from bisect import bisect_right, insort
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from schedcheck.model.faults import FaultInterval

SLOW = 0.25
"""A request that takes longer suspends the grace."""

Cause: TypeAlias = Literal[
    "pause",  # stops both clocks
    "slow request",  # these two suspend the grace
    "faulted request",
    "watch gap",  # makes one resource stale, and stops progress if scheduling depends on it
    "fault",  # these four stop progress: a fault in force,
    "termination",  # the time from a SIGTERM to its end,
    "setback",  # a request that failed by a fault or outlasted the grace, an election, fencing,
    "start",  # and not having read the pods yet
]
SUSPEND_GRACE: tuple[Cause, ...] = ("pause", "slow request", "faulted request")
BY_FAULTS: tuple[Cause, ...] = ("pause", "faulted request", "watch gap", "fault", "setback")


@dataclass(eq=False, slots=True)
class Impairment:
    cause: Cause
    since: float
    last_hit: float  # when its cause last acted
    resource: str | None = None  # None: all
    faults: list[FaultInterval] = field(default_factory=list)  # it lasts as long as these
    allowance: float = 0.0  # how long the process may then take to recover
    recovered: float = math.inf  # when it was seen to

    @property
    def until(self) -> float:
        """When it ends, if nothing more happens."""
        healed = max([self.last_hit, *(fault.until for fault in self.faults)])
        return min(self.recovered, healed + self.allowance)


class Impairments:
    def __init__(self, grace: float) -> None:
        self._grace = grace
        self._by_cause: dict[Cause, list[Impairment]] = defaultdict(list)
        self._suspensions: list[Impairment] = []  # those that are over, by their end

    def of(self, cause: Cause) -> list[Impairment]:
        return self._by_cause[cause]

    def add(self, impairment: Impairment) -> Impairment:
        self._by_cause[impairment.cause].append(impairment)
        if impairment.last_hit < math.inf:
            self.end(impairment, impairment.last_hit)
        return impairment

    def end(self, impairment: Impairment, t: float) -> None:
        impairment.last_hit = t
        if impairment.cause in SUSPEND_GRACE:
            insort(
                self._suspensions,
                impairment,
                key=lambda suspension: (suspension.last_hit, suspension.since),
            )

    def during(self, since: float, until: float, *causes: Cause) -> list[Impairment]:
        of_causes = (impairment for cause in causes for impairment in self.of(cause))
        return [one for one in of_causes if one.since <= until and since <= one.until]

    def grace_before(self, t: float, causes: Collection[Cause] = SUSPEND_GRACE) -> float:
        """The moment that lies a grace of unimpaired time before `t`."""
        pauses = self.of("pause") if "pause" in causes else ()
        at = min([t, *(pause.since for pause in pauses if t < pause.until)])
        left = self._grace
        for position in reversed(range(bisect_right(self._suspensions, t, key=lambda s: s.until))):
            suspension = self._suspensions[position]
            if at - suspension.until > left:
                break
            if suspension.cause in causes:
                left -= max(0.0, at - suspension.until)
                at = min(at, suspension.since)
        return at - left
