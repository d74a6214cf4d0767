"""When each fault was in force, and which errors it explains."""

import math
from dataclasses import dataclass

from schedcheck.history.faults import FAULTS, Behaviour
from schedcheck.history.records import Fault, Request
from schedcheck.history.replicas import aims_at

AUTHORIZER_LAG = 5.0
"""The apiserver may refuse for so long after it starts, or after a role is granted."""


@dataclass(eq=False)
class FaultInterval:
    """A fault that fired, from then until it was over."""

    fault: Fault
    since: float
    until: float
    delay: float = 0.0  # the longest that it has kept a request

    @property
    def behaviour(self) -> Behaviour:
        return FAULTS[self.fault.kind]

    def covers(self, replica: str, resource: str) -> bool:
        """Whether it acts on this resource of this replica, or on one of its family."""
        aim = family(self.fault.resource or resource)
        hit = aims_at(self.fault.replica, replica) or not self.behaviour.spares_companions
        return hit and aim == family(resource)


def family(resource: str) -> str:
    """A resource less its subresource: "pods" for "pods/status", and for either way to bind."""
    return "pods" if resource == "bindings" else resource.split("/")[0]


class Faults:
    def __init__(self, recovery_deadline: float) -> None:
        self.intervals: dict[int, FaultInterval] = {}
        self._armed: dict[int, Fault] = {}
        self._healed: set[int] = set()
        self._recovery_deadline = recovery_deadline

    def feed(self, fault: Fault) -> None:
        interval, behaviour = self.intervals.get(fault.id), FAULTS[fault.kind]
        if fault.phase == "healed":
            self._healed.add(fault.id)
        if fault.phase == "armed":
            self._armed[fault.id] = fault
        elif interval:
            interval.until = (min if fault.phase == "healed" else max)(interval.until, fault.t)
        elif fault.phase == "fired":
            # A link fires with the name of one request, and says what it aims at when it arms.
            aim = self._armed.get(fault.id, fault) if behaviour.verbs else fault
            until = math.inf if behaviour.lasts == "until healed" else fault.t
            self.intervals[fault.id] = FaultInterval(aim, fault.t, until)

    def in_force(self) -> list[FaultInterval]:
        return [interval for interval in self.intervals.values() if interval.until == math.inf]

    def keeps_firing(self, longer_than: float) -> bool:
        """Whether a fault that hits single requests has done so for so long, and is not spent."""
        return any(
            interval.behaviour.lasts == "a request"
            and interval.until - interval.since > longer_than
            for number, interval in self.intervals.items()
            if number not in self._healed
        )

    def breaking(self, request: Request, named: int | None) -> list[FaultInterval]:
        """The faults to blame for a failed request: the one its link named, and any disconnect."""
        return [interval for interval in self.intervals.values() if interval.fault.id == named] + [
            interval
            for interval in self.in_force()
            if interval.behaviour.disconnects and interval.covers(request.replica, request.resource)
        ]

    def causing(
        self, status: int, replica: str, resource: str, sent: float, done: float
    ) -> list[FaultInterval]:
        """The faults that explain an error from the apiserver itself.

        Other errors than 403 reach a client only once it has backed off and tried again.
        """
        aftermath = AUTHORIZER_LAG if status == 403 else self._recovery_deadline
        return [
            interval
            for interval in self.intervals.values()
            if status in interval.behaviour.errors and interval.covers(replica, resource)
            if interval.since <= done and sent <= interval.until + aftermath
        ]

    def never_fired(self) -> list[Fault]:
        return [fault for fault in self._armed.values() if fault.id not in self.intervals]
