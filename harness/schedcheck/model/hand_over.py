"""When another process may have decided the write that a process sends.

A decider hands its decision over by an object or a call that the history need not show. Any
process of another component that reads the nodes may be one.

    decider's view   decision     hand-over     binder's first write
          |---- grace ----|------- grace -------------|

The hand-over can outlast a fault, a restart and an election on either side, and be tried again
after a back-off. After any of those, all that is known is that the pod existed.
"""

import math
from collections import defaultdict
from itertools import permutations

from schedcheck.history.calls import Call
from schedcheck.model.history import History
from schedcheck.model.impairments import BY_FAULTS
from schedcheck.model.process import ProcessState


class HandOver:
    def __init__(self, history: History) -> None:
        self._history, self._processes = history, history.replay.processes
        readers = {call.process for call in history.calls if call.request.resource == "nodes"}
        self.deciders: dict[str, list[str]] = defaultdict(list)  # by the process that writes
        for name in self._processes:
            others = (reader for reader in readers if history.replay.works_with(name, reader))
            self.deciders[name] += sorted(others)

    def earliest(self, call: Call, began: float) -> float:
        """When the decision may have left its decider, for an attempt that `began` at a time."""
        if not self.deciders[call.process]:
            return began
        writer = self._processes[call.process]
        parties = self._parties(call.process)
        pods = self._history.timeline.of("Pod", call.key)
        existed = min(began, pods[0].t) if pods else 0.0
        lately = max(existed, began - self._history.start.progress_deadline)
        if self._tried_before(call) or any(_disturbed(each, lately, began) for each in parties):
            return existed
        handed = writer.impairments.grace_before(began)
        slow = (
            w.since for p in parties for w in p.impairments.during(handed, began, "slow request")
        )
        return max(existed, min(handed, min(slow, default=math.inf)))

    def may_be_lost(self, bind: Call, until: float) -> bool:
        """Whether a fault may have kept the decider from learning, by a time, that a bind took."""
        since = self.earliest(bind, bind.t)
        disturbed = (_disturbed(each, since, until) for each in self._parties(bind.process))
        return bool(self.deciders[bind.process]) and any(disturbed)

    def is_forgotten(self, bind: Call, committed: float) -> bool:
        """Whether a decider that does not elect was restarted while its decision was under way."""
        names, lease_of = self.deciders[bind.process], self._history.replay.lease_of
        deciders = [self._processes[name] for name in names if not lease_of(name).name]
        since = self.earliest(bind, bind.t)
        return any(
            old.replica == new.replica and since <= old.ended <= new.started <= committed
            for old, new in permutations(deciders, 2)
        )

    def _parties(self, writer: str) -> list[ProcessState]:
        return [self._processes[name] for name in (writer, *self.deciders[writer])]

    def _tried_before(self, call: Call) -> bool:
        earlier = self._history.calls_on("pods/binding", call.key, call.t) if call.is_bind else ()
        return any(other is not call and other.write.node == call.write.node for other in earlier)


def _disturbed(process: ProcessState, since: float, until: float) -> bool:
    alive = process.started <= until and since <= process.ended
    return alive and bool(process.impairments.during(since, until, *BY_FAULTS, "start"))
