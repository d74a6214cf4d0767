"""A pod that fits somewhere throughout the deadline is bound within it. If the subject claims
`preemption`, a pod that would fit after a just one has its victims evicted within the deadline too.
"""

import heapq
from bisect import bisect_left
from collections.abc import Iterator
from functools import partial
from itertools import chain

from schedcheck.checks import evidence
from schedcheck.checks.findings import Evidence, Finding, Guarantee, Ref, finding, name
from schedcheck.checks.guarantees.progress.features import usable
from schedcheck.checks.guarantees.progress.preemption import nodes_owed
from schedcheck.checks.guarantees.progress.waits import Wait, eviction_times, unexcused
from schedcheck.history.policy import NO_POLICY
from schedcheck.history.timeline import Edit, PodHistory
from schedcheck.model.history import History
from schedcheck.model.relevance import matters
from schedcheck.objects.meta import annotations
from schedcheck.rules import open_after_release, open_nodes, waits_for_gang

ID = "progress"


def check(history: History) -> Iterator[Finding]:
    stuck: set[PodHistory] = set()
    yield from _Search(history, preempting=False).overdue(stuck)
    if "preemption" in history.start.features:
        yield from _Search(history, preempting=True).overdue(stuck)


class _Search:
    """Finds the pods that were owed a bind, or else those that were owed evictions."""

    def __init__(self, history: History, *, preempting: bool) -> None:
        self._history, self._preempting = history, preempting
        self._deadline, self._cursor = history.start.progress_deadline, history.cursor()

    def overdue(self, stuck: set[PodHistory]) -> Iterator[Finding]:
        """Looks back from when each wait falls due, for a moment at which the pod had no place.

        The clock restarts after that moment, so a pod that never fits costs one look per deadline.
        """
        history = self._history
        restarts = eviction_times(history) if self._preempting else []
        waits = list(unexcused(history, self._deadline, restarts))
        turns = list(filter(self._is_turn, history.timeline.edits)) if waits else []
        due = sorted((wait.since, number, -1) for number, wait in enumerate(waits))
        while due:
            since, number, opened_by = heapq.heappop(due)
            wait = waits[number]._replace(since=since)
            if wait.pod in stuck or wait.until - since <= self._deadline:
                continue
            turn = self._turn_after_last_misfit(turns, wait)
            if turn is None:
                stuck.add(wait.pod)
                yield self._finding(wait, turns[opened_by] if opened_by >= 0 else None)
            elif turn < len(turns):
                heapq.heappush(due, (turns[turn].t, number, turn))

    def _is_turn(self, edit: Edit) -> bool:
        """Whether a change can give a pod a place or take it away.

        Any pod may complete a gang, and an annotation may decide a gang, a queue or a victim.
        """
        start = self._history.start
        before, after = (each and annotations(each) for each in (edit.before, edit.after))
        marks = edit.kind in ("Pod", "Node") and (edit.creates or before != after)
        budget = self._preempting and edit.kind == "PodDisruptionBudget"
        return matters(edit) or budget or (marks and bool(start.gangs or start.policy != NO_POLICY))

    def _turn_after_last_misfit(self, turns: list[Edit], wait: Wait) -> int | None:
        """The number of the first turn after the last moment with no place; None if none had."""
        first, last = map(
            self._history.timeline.position, (wait.since, wait.since + self._deadline)
        )
        low, high = (bisect_left(turns, end, key=lambda edit: edit.index) for end in (first, last))
        for turn in range(high, low - 1, -1):
            if not any(self._places(wait.pod, last if turn == high else turns[turn].index)):
                return turn
        return None

    def _places(self, pod: PodHistory, position: int) -> Iterator[str]:
        history, cluster = self._history, self._cursor.seek(position)
        version = cluster.get("Pod", pod.key)
        if not version or waits_for_gang(version, cluster):
            return
        find = partial(nodes_owed, history) if self._preempting else open_nodes
        elsewhere = [] if self._preempting else open_after_release(version, cluster)
        for node in chain(elsewhere, find(version, cluster)):
            if usable(pod, cluster.get("Node", node) or {}, history.start):
                yield node

    def _finding(self, wait: Wait, opened_by: Edit | None) -> Finding:
        history, pod, due = self._history, wait.pod, wait.since + self._deadline
        nodes = sorted(self._places(pod, history.timeline.position(due)))
        where = ", ".join(nodes[:3]) + (f" and {len(nodes) - 3} more" if len(nodes) > 3 else "")
        fits = "could evict its way onto" if self._preempting else "fits on"
        called, edits = name(pod.key), (pod.created, opened_by, pod.placed, pod.deleted)
        attempts = history.calls_on("pods/binding", pod.key, due)[-2:]
        return finding(
            ID,
            [Ref("Pod", pod.key), *(Ref("Node", node) for node in nodes[:3])],
            f"pod {called} was left waiting for over {self._deadline:g}s, though it {fits} {where}",
            (evidence.changed(edit) for edit in edits if edit),
            evidence.around(history, due),
            (evidence.asked(history, call) for call in attempts),
            evidence.warnings(history, pod),
            [
                Evidence(
                    wait.since, "deadline", f"{called} has a place, and the subject no excuse"
                ),
                Evidence(
                    due, "deadline", f"that has been so ever since, and {called} is not bound"
                ),
            ],
            rule="preemption" if self._preempting else "",
        )


GUARANTEE = Guarantee(check, {"requests", "changes"}, timed=True)
