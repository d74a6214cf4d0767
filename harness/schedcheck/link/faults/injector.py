"""The faults in force: which requests each one catches, and when it fires and heals."""

from collections.abc import Callable
from typing import Literal

from schedcheck.history.records import Fault, Record, Request
from schedcheck.link.faults import wording
from schedcheck.link.faults.exchange import ActiveFault, Exchange
from schedcheck.link.faults.expiry import Expiries
from schedcheck.link.faults.match import Match
from schedcheck.scenario.faults import (
    CutWatch,
    ExpireWatch,
    FaultStep,
    Hold,
    Latency,
    Partition,
    StallWatch,
)


class Injector:
    def __init__(
        self,
        emit: Callable[[Record], None],
        now: Callable[[], float],
        reset_idle: Callable[[str | None], None],
    ) -> None:
        self.next_request = 1
        self.exchanges: dict[Exchange, None] = {}  # unfinished ones, oldest first
        self.expiries = Expiries()
        self._emit = emit
        self._now = now
        self._reset_idle = reset_idle
        self._faults: dict[int, ActiveFault] = {}
        self._in_force: list[ActiveFault] = []

    def start(
        self, number: int, step: FaultStep, match: Match, skip: int, times: int | None
    ) -> None:
        if number in self._faults and self._faults[number].in_force:
            raise ValueError(f"fault {number} is already in force")
        fault = ActiveFault(
            id=number,
            step=step,
            match=match,
            skip=skip,
            times=times,
            first_request=self.next_request,
        )
        self._faults[number] = fault
        self._in_force.append(fault)
        self._record(fault, "armed", wording.armed(step, match))
        if isinstance(step, Partition) and not skip:
            self._partition(fault)
        watches = [exchange for exchange in self.exchanges if _acts_on_watch(fault, exchange)]
        for exchange in watches:
            self._offer(fault, exchange)
        self._retire_if_spent(fault)

    def heal(self, number: int) -> list[Exchange]:
        """Ends a fault, and returns the requests that it was holding."""
        if (fault := self._faults.get(number)) is None:
            return []
        self._retire(fault)
        return list(fault.caught) if isinstance(fault.step, Hold) else []

    def offer(self, exchange: Exchange, *kinds: type, older: bool = False) -> None:
        """Lets faults of these kinds catch it; if `older`, only those that it arrived under."""
        for fault in tuple(self._in_force):
            in_time = not older or fault.first_request <= exchange.request.id
            if isinstance(fault.step, kinds) and in_time:
                self._offer(fault, exchange)
                self._retire_if_spent(fault)

    def offer_to_one(self, exchange: Exchange, *kinds: type) -> ActiveFault | None:
        """Lets at most one fault of these kinds catch it, and returns that."""
        for fault in self._in_force:
            if isinstance(fault.step, kinds) and self._offer(fault, exchange):
                self._retire_if_spent(fault)
                return fault
        return None

    def opened(self, watch: Exchange) -> None:
        watch.streaming = True
        for fault in tuple(self._in_force):
            if _acts_on_watch(fault, watch):
                self._offer(fault, watch)
                self._retire_if_spent(fault)

    def forget(self, exchange: Exchange) -> None:
        del self.exchanges[exchange]
        for fault in exchange.faults:
            fault.caught.pop(exchange, None)
            self._retire_if_spent(fault)

    def _offer(self, fault: ActiveFault, exchange: Exchange) -> bool:
        if fault.times == 0 or fault in exchange.counted_by:
            return False
        if not fault.match.covers(exchange.request, exchange.body):
            return False
        exchange.counted_by.add(fault)
        if fault.skip:
            fault.skip -= 1
            return False
        if fault.times is not None:
            fault.times -= 1
        self._catch(fault, exchange)
        return True

    def _catch(self, fault: ActiveFault, exchange: Exchange) -> None:
        if isinstance(fault.step, Hold):
            exchange.behind = next(reversed(fault.caught), None)
        exchange.faults.append(fault)
        fault.caught[exchange] = None
        if not isinstance(fault.step, Partition):
            self._fire(fault, exchange.request)
        elif not fault.fired:
            self._partition(fault)
        if fault.severs:
            exchange.client.reset()
        if isinstance(fault.step, ExpireWatch):
            self.expiries.add(exchange, fault)
        exchange.wake()

    def _partition(self, fault: ActiveFault) -> None:
        """Fires a partition. One with no count catches what is under way, too."""
        self._fire(fault, None)
        if fault.times is not None:
            return
        for exchange in self.exchanges:
            if exchange.admitted and exchange.client.alive and exchange not in fault.caught:
                exchange.counted_by.discard(fault)
                self._offer(fault, exchange)
        if fault.match.whole and fault.severs:
            self._reset_idle(fault.match.replica)

    def _fire(self, fault: ActiveFault, request: Request | None) -> None:
        fault.fired = True
        self._record(fault, "fired", wording.fired(fault.step, fault.match, request), request)

    def _retire_if_spent(self, fault: ActiveFault) -> None:
        if fault.instant:
            spent = fault.fired and not fault.times
        else:
            spent = fault.times == 0 and not fault.caught
        if spent:
            self._retire(fault)

    def _retire(self, fault: ActiveFault) -> None:
        if not fault.in_force:
            return
        fault.in_force = False
        self._in_force.remove(fault)
        if fault.fired and not fault.instant:
            self._record(fault, "healed", wording.healed(fault.step, fault.match))
        for exchange in fault.caught:
            exchange.wake()

    def _record(
        self,
        fault: ActiveFault,
        phase: Literal["armed", "fired", "healed"],
        text: str,
        request: Request | None = None,
    ) -> None:
        about = request or fault.match
        self._emit(
            Fault(
                t=self._now(),
                id=fault.id,
                kind=fault.step.kind,
                phase=phase,
                replica=about.replica,
                verb=about.verb,
                resource=about.resource,
                text=text,
            )
        )


def _acts_on_watch(fault: ActiveFault, exchange: Exchange) -> bool:
    """Whether the fault can catch a watch that is already under way."""
    if not exchange.client.alive or any(earlier.instant for earlier in exchange.faults):
        return False
    if isinstance(fault.step, ExpireWatch):
        return exchange.request.verb == "watch"
    if isinstance(fault.step, Latency):  # a count is of requests yet to come
        return exchange.streaming and not fault.skip and fault.times is None
    return exchange.streaming and isinstance(fault.step, StallWatch | CutWatch)
