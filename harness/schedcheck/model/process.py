"""One process of the subject. This is where records become impairments."""

import math

from schedcheck.history.calls import Call
from schedcheck.history.records import EXTENDERS, Fault, Outcome, Process, Request, Start, Watch
from schedcheck.history.replicas import aims_at, component, letter
from schedcheck.model.dependencies import Dependencies
from schedcheck.model.faults import FaultInterval, Faults, family
from schedcheck.model.impairments import SLOW, Impairment, Impairments
from schedcheck.model.stale_reads import StaleReads
from schedcheck.model.watch_gaps import WatchGaps

_FENCED = ("pods", "pods/status", "persistentvolumes", "persistentvolumeclaims")


class ProcessState:
    """Turns one process's records into impairments.

    A process has started once it has read the pods. One of several need not be a `pod_reader`,
    and has then started once it is answered or listens.
    """

    def __init__(
        self,
        replica: str,
        started: float,
        start: Start,
        faults: Faults,
        dependencies: Dependencies,
        *,
        pod_reader: bool,
        earlier: bool = False,
    ) -> None:
        self.replica, self.component = replica, component(replica)
        self.earlier = earlier  # whether it runs the subject that an upgrade replaces
        self._pod_reader = pod_reader
        self.started = started
        self.ended = math.inf
        self.identity: str | None = None  # under which it took the lease
        self.impairments = Impairments(start.grace)
        self.gaps = WatchGaps(self.impairments, start.recovery_deadline)
        self.stale = StaleReads(faults, self.impairments, self.gaps)
        self._start, self._faults, self._dependencies = start, faults, dependencies
        self._starting = self._begin_starting(started)
        self._families: set[str] = set()  # of the resources that it has asked for
        self._felt: set[FaultInterval] = set()
        self._watches: dict[int, Request] = {}
        self._elected = 0.0
        self._touched: set[tuple[str, str, str]] | None = None  # from election to first bind
        self._feel_faults()

    def excused_until(self, *, crash_looping: bool) -> float:
        """When it is next expected to schedule, if nothing more happens."""
        of = self.impairments.of
        excuses = [*of("pause")[-1:], *of("setback")[-1:], *of("fault"), *of("termination")]
        # Until its first list arrives, an informer of any kind holds up the start.
        excuses += (
            gap
            for (resource, _), gap in self.gaps.open.items()
            if self._depends_on(resource) or resource not in self.gaps.first_seen
        )
        excuses += [] if crash_looping else [self._starting]
        return max((excuse.until for excuse in excuses), default=0.0)

    def on_process(self, record: Process) -> None:
        for pause in self.impairments.of("pause")[-1:]:
            if pause.last_hit == math.inf and record.event != "terminating":
                self.impairments.end(pause, record.t)
        if record.event == "paused":
            self.impairments.add(Impairment("pause", record.t, math.inf))
        elif record.event == "terminating":
            self.impairments.add(
                Impairment("termination", record.t, record.t, allowance=record.grace)
            )
        elif record.event in ("exited", "terminated", "killed", "stopped"):
            for termination in self.impairments.of("termination"):
                termination.recovered = record.t
            self.ended, self._starting = record.t, self._begin_starting(record.t)

    def on_fault(self, fault: Fault) -> None:
        self._feel_faults()
        interval = self._faults.intervals[fault.id]
        hit = aims_at(fault.replica, self.replica) and fault.resource != "events"
        if hit and interval.behaviour.verbs and interval.behaviour.impairs == "senders":
            self._feel(interval)  # a link says whom it hit as it fires

    def on_rerouted(self, request: Request) -> None:
        self.stale.on_rerouted(request)
        self._feel_faults()

    def on_cut_or_heal(self, t: float) -> None:
        self.stale.on_cut_or_heal(t)
        self._note_started()

    def on_election(self, t: float) -> None:
        self._elected, self._touched = t, set()
        self._set_back(t)

    def on_sign_of_life(self, t: float) -> None:
        if not self._pod_reader and self.ended == math.inf:
            self._starting.recovered = min(self._starting.recovered, t)

    def on_request(self, request: Request) -> None:
        if family(request.resource) not in self._families:
            self._families.add(family(request.resource))
            self._feel_faults()
        if request.verb == "watch":
            self._watches[request.id] = request
            self._dependencies.on_request(request)

    def on_watch(self, watch: Watch) -> None:
        if request := self._watches.get(watch.request):
            self.stale.on_watch(request, watch, self._faults.breaking(request, watch.fault))
            self._note_started()

    def on_outcome(self, request: Request, outcome: Outcome) -> None:
        call = Call(request, outcome)
        self._note_wait(call, outcome)
        if call.served:
            self.on_sign_of_life(call.done)
        injected = call.faulted and not call.served
        faults = [] if call.served else self._faults.breaking(request, outcome.fault)
        if call.status or not call.faulted:  # else the link answered, not the apiserver
            faults += self._faults.causing(
                call.status or 500, self.replica, request.resource, call.t, call.done
            )
        stale = self.stale.on_outcome(call)
        if request.verb in ("list", "watch"):
            if injected or faults:
                self.gaps.begin(request, call.t, call.done if injected else 0, faults)
            elif call.served and request.verb == "list" and not stale:
                self.gaps.end(request, call.done)
                self._note_started()
        elif (injected or faults) and request.resource != "events":
            self._set_back(call.done)
            for fault in faults:
                if fault.behaviour.impairs == "senders":
                    self._feel(fault)
        to_apiserver = not request.resource.startswith(EXTENDERS)
        slow = (
            to_apiserver and request.verb != "watch" and _server_time(outcome) > self._start.grace
        )
        if (call.served and self._is_fencing(request)) or slow:
            self._set_back(call.done)

    def _note_wait(self, call: Call, outcome: Outcome) -> None:
        """Adds the time that it waited for a slow or faulted request."""
        took, request = call.done - call.t, call.request
        if fault := self._faults.intervals.get(outcome.fault or 0):
            fault.delay = max(fault.delay, took)
        # A failed renewal holds up nothing: it is the very signal to stop.
        blocks = request.verb != "watch" and (request.resource != "leases" or call.succeeded)
        if blocks and call.faulted:
            self.impairments.add(Impairment("faulted request", call.t, call.done))
        elif blocks and took > SLOW:
            self.impairments.add(Impairment("slow request", call.t, call.done))

    def _begin_starting(self, t: float) -> Impairment:
        """From its start, and from its end, it or its replacement has to read the pods."""
        start, needed = self._start, self._pod_reader or letter(self.replica)
        # A companion may never give a sign of life, and must not excuse a whole scenario.
        allowance = start.recovery_deadline if needed else start.progress_deadline
        return self.impairments.add(Impairment("start", t, t, allowance=allowance))

    def _depends_on(self, resource: str) -> bool:
        return self._dependencies.include(resource, several_processes=bool(self.component))

    def _note_started(self) -> None:
        read = self.gaps.first_seen.get("pods", math.inf)
        if self._pod_reader and self.ended == math.inf:
            self._starting.recovered = read
        elif not self._pod_reader and read < math.inf:  # it was still starting, after all
            self._pod_reader = True
            self._set_back(read)

    def _set_back(self, t: float) -> None:
        self.impairments.add(Impairment("setback", t, t))
        if self.ended == math.inf:
            self._starting.last_hit = t

    def _feel_faults(self) -> None:
        for cut in self.stale.waits_on():
            self._feel(cut)
        for interval in self._faults.intervals.values():
            aim = family(interval.fault.resource or "")
            used = not aim or (aim != "events" and aim in self._families)
            if (
                used
                and interval.behaviour.impairs == "users"
                and interval.covers(self.replica, aim)
            ):
                self._feel(interval)

    def _feel(self, fault: FaultInterval) -> None:
        if fault not in self._felt:
            self._felt.add(fault)
            self.impairments.add(Impairment("fault", fault.since, fault.since, faults=[fault]))

    def _is_fencing(self, request: Request) -> bool:
        """Whether this is a new leader's first write to an object, before its first bind.

        That is how a scheduler can make its predecessor's writes in flight fail.
        """
        if request.is_bind:
            self._touched = None
        target = (request.resource, request.namespace, request.name)
        on_claim = family(request.resource) == "resourceclaims" and self._depends_on(
            "resourceclaims"
        )
        touch = request.verb in ("update", "patch") and (request.resource in _FENCED or on_claim)
        if self._touched is None or not touch or target in self._touched:
            return False
        self._touched.add(target)
        return request.t < self._elected + self._start.recovery_deadline


def _server_time(outcome: Outcome) -> float:
    """How long the apiserver took. An overloaded one is not the subject's fault."""
    if outcome.forwarded is None or (outcome.answered is None and outcome.fault is not None):
        return 0.0
    return (outcome.answered or outcome.t) - outcome.forwarded
