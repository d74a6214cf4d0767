"""The lease's terms, placed among the cluster's changes so that no clock orders them."""

from bisect import bisect_left, bisect_right
from collections import defaultdict

from schedcheck.history.calls import Call
from schedcheck.history.lease import Lease, Term, holder_of
from schedcheck.history.timeline import Edit
from schedcheck.model.history import History


def of_each_lease(history: History) -> list["LeaseTerms"]:
    return [LeaseTerms(history, lease) for lease in history.replay.every_lease if lease.name]


class LeaseTerms:
    def __init__(self, history: History, followed: Lease) -> None:
        self.lease = followed
        lease = followed.name or ""
        self.all = followed.terms
        self.duration = history.lease_duration(lease)
        self._history = history
        self._edits = history.timeline.of("Lease", lease)
        self._own: dict[str | None, list[int]] = defaultdict(list)
        self._renewals: dict[str, list[float]] = defaultdict(list)
        self._releases: dict[str, list[float]] = defaultdict(list)
        self.positions: list[float] = []  # of each term's beginning, among the edits
        for number, term in enumerate(self.all):
            self._own[term.process].append(number)
            self.positions.append(max([self._position(term), *self.positions[-1:]]))
        for call in history.calls_on("leases", lease):
            if call.succeeded and call.write.holder:
                self._renewals[call.process].append(call.done)
            elif call.succeeded and (call.write.holder == "" or call.request.verb == "delete"):
                self._releases[call.process].append(call.done)

    def holder(self, edit: Edit) -> str | None:
        """Who held the lease when a change was committed."""
        number = bisect_right(self.positions, edit.index)
        return self.all[number - 1].process if number else None

    def term_of(self, call: Call) -> int | None:
        """The number of the last term that the caller had begun when it sent this."""
        own = self._own[call.process]
        count = bisect_right(own, call.t, key=lambda number: self.all[number].sent)
        return own[count - 1] if count else None

    def next_term(self, call: Call) -> Term | None:
        later = (self.all[number] for number in self._own[call.process])
        return next((term for term in later if term.sent > call.t), None)

    def expiry(self, process: str, t: float) -> float:
        """Until when the renewals that it had made by `t` let a process think that it leads.

        One that has given the lease up knows better.
        """
        renewals = [done for done in self._renewals[process] if done <= t]
        renewed = max(renewals, default=0.0)
        releases = [done for done in self._releases[process] if renewed <= done]
        return min([renewed + self.duration, *releases])

    def _position(self, term: Term) -> float:
        first = bisect_left(self._edits, term.sent, key=lambda edit: edit.seen)
        for position in range(first, len(self._edits)):
            edit = self._edits[position]
            version = (edit.before or {}).get("metadata", {}).get("resourceVersion")
            if holder_of(edit.after) == term.identity and (
                not version or term.replaces in (None, "", version)
            ):
                return edit.index
        return self._history.timeline.position(term.since) - 0.5
