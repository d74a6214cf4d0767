"""The state of a run, folded from its records as they come."""

import math
from collections import Counter
from dataclasses import dataclass, field

from schedcheck.history.faults import Faults, Spell, family
from schedcheck.history.lease import Lease, succeeded
from schedcheck.history.records import (
    Change,
    Fault,
    Outcome,
    Process,
    Record,
    Request,
    Start,
    Watch,
)
from schedcheck.history.sight import Sight
from schedcheck.history.state import RESOURCES, ClusterState

CRASH_LOOP = 3
"""After so many exits in a row with no fault, starting up is no longer an excuse."""

_DECISIVE = frozenset(RESOURCES.values()) - {"leases", "events"}
_SERVER_FAULTS = ("revoke", "restart-apiserver")


@dataclass
class Life:
    """One process of the subject."""

    replica: str
    started: float
    ended: float = math.inf
    paused: bool = False
    hit: float = 0.0  # when a fault last cost it a request
    identity: str | None = None  # under which it took the lease
    elected: float = 0.0
    open: dict[int, Request] = field(default_factory=dict)  # requests with no outcome yet
    holds: set[int] = field(default_factory=set)  # the faults that held a request of its
    sight: Sight = field(default_factory=Sight)


class Replay:
    """Knows the cluster, the leader, and whether the subject has an excuse for not scheduling."""

    def __init__(self, start: Start) -> None:
        self.start = start
        self.cluster = ClusterState(start.kubernetes)
        self.faults = Faults()
        self.lease = Lease(start.lease)
        self.lives: dict[str, Life] = {}
        self._current: dict[str, Life] = {}  # by replica
        self._exits: Counter[str] = Counter()  # by replica, since the last fault
        self._watches: dict[int, Request] = {}
        self._now = self._cleared = start.t
        self._excused_until = math.inf

    @property
    def leader(self) -> str | None:
        """The process whose lease write last succeeded, alive or not; None once released."""
        return self.lease.holder

    @property
    def leader_replica(self) -> str | None:
        return self.lives[self.leader].replica if self.leader else None

    @property
    def faulted(self) -> bool:
        """Whether the present excuse lasts until a fault is healed, so that waiting is no use."""
        return bool(self.lives) and self._excused_until == math.inf

    def behind(self, now: float) -> bool:
        """Whether the process that should be scheduling is excused from it."""
        return now < self._excused_until

    @property
    def clear_since(self) -> float:
        """When the latest excuse ended. Meaningful only while the subject is not `behind`."""
        return max(self._cleared, self._now if self.faulted else self._excused_until)

    def feed(self, record: Record) -> None:
        self._now = max(self._now, record.t)
        self._cleared = max(self._cleared, min(self._excused_until, self._now))
        match record:
            case Change():
                self.cluster.apply(record)
                return
            case Fault():
                self._fault(record)
            case Process():
                self._process(record)
            case Request():
                self._request(record)
            case Outcome():
                self._outcome(record)
            case Watch() if request := self._watches.get(record.request):
                spells = self._blamed(request, record.fault, "partition", "restart-apiserver")
                self.lives[request.process].sight.follow(request, record, spells)
        self._excused_until = self._excuse()

    def _fault(self, fault: Fault) -> None:
        self.faults.feed(fault)
        if fault.phase != "armed":
            self._exits.clear()
        if fault.kind == "hold" and fault.phase == "fired" and fault.resource != "events":
            for life in self._current.values():
                if fault.replica in (None, life.replica):
                    life.holds.add(fault.id)

    def _life(self, record: Process | Request) -> Life:
        if record.process not in self.lives:
            self.lives[record.process] = Life(record.replica, record.t)
            self._current[record.replica] = self.lives[record.process]
        return self.lives[record.process]

    def _process(self, record: Process) -> None:
        life = self._life(record)
        life.paused = record.event == "paused"
        if record.event in ("exited", "killed", "stopped"):
            life.ended = record.t
        if record.event == "exited":
            self._exits[record.replica] += 1

    def _request(self, request: Request) -> None:
        life = self._life(request)
        life.open[request.id] = request
        life.sight.asked.add(family(request.resource))
        if request.verb == "watch":
            self._watches[request.id] = request

    def _outcome(self, outcome: Outcome) -> None:
        lives = (life for life in reversed(self.lives.values()) if outcome.request in life.open)
        if not (life := next(lives, None)):
            return
        request = life.open.pop(outcome.request)
        self._elect(life, request, outcome)
        served = succeeded(outcome) and outcome.told == outcome.status
        spells = [] if served else self._blamed(request, outcome.fault, "partition")
        spells += self._server_faults(request, outcome)
        injected = outcome.fault is not None and not served
        if request.verb in ("list", "watch"):
            if injected or spells:
                life.sight.lose(request, request.t, outcome.t if injected else 0, spells)
            elif served and request.verb == "list":
                life.sight.regain(request, outcome.t)
        elif (injected or spells) and request.resource != "events":
            life.hit = outcome.t

    def _elect(self, life: Life, request: Request, outcome: Outcome) -> None:
        before = self.leader
        self.lease.feed(request, outcome)
        if self.leader not in (None, before) and request.write:
            # Replicas that share one identity pass the lease to and fro, and none takes over.
            shared = before and self.lives[before].identity == life.identity
            if not shared or life.identity is None:
                life.elected = outcome.t
            life.identity = request.write.holder

    def _blamed(self, request: Request, fault: int | None, *kinds: str) -> list[Spell]:
        return [
            spell
            for spell in self.faults.spells.values()
            if spell.fault.id == fault
            or (
                spell.fault.kind in kinds
                and spell.until == math.inf
                and spell.covers(request.replica, request.resource)
            )
        ]

    def _server_faults(self, request: Request, outcome: Outcome) -> list[Spell]:
        """The revocations and restarts that explain an error which no link injected."""
        status = outcome.status or 500
        if outcome.forwarded is None or (status < 500 and status not in (401, 403, 410, 429)):
            return []
        return [
            spell
            for spell in self.faults.of(*_SERVER_FAULTS)
            if request.t < spell.until + self.start.recovery_deadline
            and (spell.fault.kind != "revoke" or status == 403)
            and spell.covers(request.replica, request.resource)
        ]

    def _excuse(self) -> float:
        """When the excuses that the subject has now run out, if nothing more happens."""
        if not self._current:
            return math.inf
        if not self.start.lease:
            return max(self._excuse_of(life) for life in self._current.values())
        leader = self.lives[self.leader] if self.leader else None
        if leader and leader.ended == math.inf:
            return self._excuse_of(leader)
        if max(self._exits.values(), default=0) >= CRASH_LOOP:
            return 0.0
        released = self.lease.terms[-1].since if self.lease.terms else 0.0
        first = min(life.started for life in self.lives.values())
        hindered = [s.until for s in self.faults.spells.values() if s.fault.resource != "events"]
        vacant = max(first, leader.ended if leader else released, *hindered)
        return vacant + self.start.recovery_deadline

    def _excuse_of(self, life: Life) -> float:
        deadline = self.start.recovery_deadline
        if life.paused:
            return math.inf
        ends = [life.hit, life.elected, *(self.faults.spells[hold].until for hold in life.holds)]
        ends += [s.until for s in self.faults.of("partition", "latency") if _hinders(s, life)]
        for loss in life.sight.lost.values():
            # Until a first list arrives, informers of any kind hold up the start.
            if loss.resource in _DECISIVE or loss.resource not in life.sight.first_seen:
                ends.append(loss.until(deadline))
        if self._exits[life.replica] < CRASH_LOOP:
            if life.ended < math.inf:
                ends.append(life.ended + deadline)
            elif "pods" not in life.sight.first_seen:
                ends.append(max(life.started, life.elected, life.hit) + deadline)
        return max(ends)


def _hinders(spell: Spell, life: Life) -> bool:
    aim = family(spell.fault.resource or "")
    return (
        spell.fault.replica in (None, life.replica)
        and aim != "events"
        and (not aim or aim in life.sight.asked)
    )
