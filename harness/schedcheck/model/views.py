"""The states that a process may have seen when it decided on a write.

It has one cache per kind, each stale on its own, so any moment of one kind's window may meet any
moment of another's.
"""

import math
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing

from schedcheck.history.calls import Call
from schedcheck.history.commits import Commit
from schedcheck.history.state import ClusterState
from schedcheck.history.timeline import Edit
from schedcheck.model.hand_over import HandOver
from schedcheck.model.history import History
from schedcheck.model.staleness import Windows
from schedcheck.objects import Obj

_BUDGET = 3000
"""How many states a search tries before its write is left unjudged."""


class UndecidedError(Exception):
    """The write cannot be judged. The message says why."""


class Views:
    """Of one attempt, which `began` at a time. Its windows close at the position `last`."""

    def __init__(self, history: History, process: str, began: float, last: int) -> None:
        self._history, self._timeline = history, history.timeline
        self._process, self._began, self._last = process, began, last
        self._spent = 0

    @classmethod
    def of(cls, history: History, commit: Commit) -> "Views":
        pod = commit.edit.object if commit.act == "bind" else None
        began = history.derived(Windows).began(commit.call, pod)
        return cls(history, commit.call.process, began, commit.edit.index)

    @property
    def kinds(self) -> list[str]:
        """All that a decision can rest on."""
        return list(self._history.kinds)

    def oldest(self, kind: str) -> float:
        """The time at which the window of a kind opens."""
        resource = self._history.kinds[kind].plural
        return self._history.derived(Windows).opening(self._process, self._began, resource)

    def opening(self, kind: str) -> int:
        """The position at which it opens."""
        return min(self._timeline.position(self.oldest(kind)), self._last)

    def versions(self, kind: str, key: str) -> list[Obj]:
        return self._timeline.versions(kind, key, self.opening(kind), self._last)

    def missed(self, kind: str) -> Iterator[Edit]:
        """The changes to a kind that the process may not have seen, the latest first."""
        edits = self._timeline.edits[self.opening(kind) : self._last]
        return (edit for edit in reversed(edits) if edit.kind == kind)

    def known(self, edit: Edit) -> bool:
        """Whether to miss this would hide a bind by the process, by a fellow elected replica, or by
        an earlier process of its replica before this one started."""
        pod = self._timeline.pod(edit.key, self._last) if edit.kind == "Pod" else None
        own = self._history.commit_of.get(pod.placed) if pod and pod.placed else None
        if not pod or not own or (pod.deleted and pod.deleted.index < self._last):
            return False
        if not self.is_own(own.call, own.edit) or not edit.index <= own.edit.index < self._last:
            return False
        return not self._history.derived(HandOver).is_forgotten(own.call, own.edit.t)

    def is_own(self, call: Call, edit: Edit) -> bool:
        """Whether a fellow made it, or an earlier process of the replica before this one began."""
        return self.is_fellow(call) or self._is_predecessors(call, edit)

    def is_fellow(self, call: Call) -> bool:
        """Whether the process sent it, or a replica that an election lets act in its place.

        Replicas with no lease of their own act for a decider, whose election then counts.
        """
        replay, deciders = self._history.replay, self._history.derived(HandOver).deciders
        elects = any(replay.lease_of(p).name for p in (self._process, *deciders[self._process]))
        elected = elects and replay.lease_of(self._process) is replay.lease_of(call.process)
        return elected or call.process == self._process

    def any(
        self, cluster: ClusterState, missed: Sequence[list[Edit]], holds: Callable[[], object]
    ) -> bool:
        """Whether `holds()` for some view, with `cluster` rewound to each from the freshest on.

        `missed` has a list of changes for each kind. The cluster is restored afterwards.
        """
        with closing(self._rewind(cluster, missed)) as views:
            return any(holds() for _ in views)

    def spend(self) -> None:
        """Counts one costly step of the search."""
        self._spent += 1
        if self._spent > _BUDGET:
            raise UndecidedError("too much changed while it was decided")

    def _is_predecessors(self, call: Call, edit: Edit) -> bool:
        process, outcome = self._history.replay.processes[self._process], call.outcome
        committed = min(edit.t, (outcome and outcome.answered) or math.inf)
        return call.request.replica == process.replica and committed <= process.started

    def _rewind(
        self, cluster: ClusterState, missed: Sequence[list[Edit]]
    ) -> Generator[None, None, None]:
        if not missed:
            self.spend()
            yield
            return
        yield from self._rewind(cluster, missed[1:])
        undone = []
        try:
            for edit in missed[0]:
                undone.append(edit)
                edit.undo(cluster)
                yield from self._rewind(cluster, missed[1:])
        finally:
            for edit in undone:
                self._timeline.latest(edit, self._last).redo(cluster)
