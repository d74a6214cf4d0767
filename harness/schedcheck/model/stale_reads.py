"""What one process got from the second apiserver while that was cut off from etcd.

Each such read opens a watch gap that names the cut. A watch that is open there counts as stalled,
and catches up at the heal, which is recorded only once that apiserver has.
"""

import math

from msgspec.structs import replace

from schedcheck.history.calls import Call
from schedcheck.history.records import Outcome, Request, Watch
from schedcheck.model.faults import FaultInterval, Faults
from schedcheck.model.impairments import Impairment, Impairments
from schedcheck.model.watch_gaps import WatchGaps


class StaleReads:
    def __init__(self, faults: Faults, impairments: Impairments, gaps: WatchGaps) -> None:
        self._faults, self._impairments, self._gaps = faults, impairments, gaps
        self._open: dict[int, Request] = {}  # at the second apiserver
        self._latest: dict[int, Watch] = {}  # the link's last word on each of those watches

    def on_rerouted(self, request: Request) -> None:
        self._open[request.id] = request

    def waits_on(self) -> list[FaultInterval]:
        """The cut, if one is in force and keeps a request or a watch of the process waiting."""
        waiting = any(request.resource != "events" for request in self._open.values())
        return self._cuts() if waiting else []

    def on_cut_or_heal(self, t: float) -> None:
        for number, watch in list(self._latest.items()):
            self.on_watch(self._open[number], replace(watch, t=t), [])

    def on_watch(self, request: Request, watch: Watch, by: list[FaultInterval]) -> None:
        """Passes on the new state of any watch. `by` are the link's faults that are to blame."""
        if watch.state == "closed":
            self._open.pop(request.id, None)
            self._latest.pop(request.id, None)
        elif request.id in self._open:
            self._latest[request.id] = watch
            if cuts := self._cuts():
                watch, by = replace(watch, state="stalled"), by + cuts
        self._gaps.follow(request, watch, by)

    def with_blame(self, request: Request, outcome: Outcome) -> Outcome:
        """Names the cut in the outcome of a write that it kept, as a link names its own hold."""
        kept = request.id in self._open and request.verb not in ("get", "list", "watch")
        cuts = self._cuts(request.t) if kept and outcome.fault is None else []
        return replace(outcome, fault=cuts[0].fault.id) if cuts else outcome

    def on_outcome(self, call: Call) -> bool:
        """Whether it was a read that may have been answered from the frozen cache."""
        request = call.request
        if request.id not in self._open or (request.verb == "watch" and call.served):
            return False
        del self._open[request.id]
        cuts = self._cuts((call.outcome and call.outcome.answered) or call.t)
        if not cuts or not call.served or request.verb not in ("get", "list"):
            return False
        if request.verb == "list":
            self._gaps.begin(request, call.t, call.done, cuts)
        else:
            self._impairments.add(
                Impairment("watch gap", call.t, call.done, request.resource, cuts)
            )
        return True

    def _cuts(self, since: float = math.inf) -> list[FaultInterval]:
        """The cuts that are in force, or have been since a time."""
        intervals = self._faults.intervals.values()
        return [
            interval
            for interval in intervals
            if interval.behaviour.freezes and interval.until >= since
        ]
