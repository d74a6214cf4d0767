"""Victims rank lower, none could be spared, their removal is enough, and budgets are kept.

An eviction is judged at the decision, not by what became of it. It stands if some waiting pod
justifies it (see `grounds`) in some state that the process may have seen (see `eviction_views`).
The process gets no grace for its own evictions: one pod does not justify two sets of victims.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field

from schedcheck.checks import story
from schedcheck.checks.eviction_views import missable, views
from schedcheck.checks.evictions import Evictions
from schedcheck.checks.findings import ENOUGH, Finding, in_order
from schedcheck.checks.grounds import Case, Flaw
from schedcheck.checks.windows import Windows
from schedcheck.history.commits import Commit
from schedcheck.history.records import Obj
from schedcheck.history.state import RESOURCES, ClusterState, key
from schedcheck.history.timeline import Cursor, PodLife, node_of, uid
from schedcheck.history.whole import STREAM_LAG, History
from schedcheck.rules import claims_of, unmodelled, waiting
from schedcheck.rules.openings import promises
from schedcheck.rules.pods import finished, placed_on, priority

ID = "just-preemption"

_BUDGET = 3000
"""How many states and sets of victims are tried before an eviction is left unjudged."""


class _UndecidedError(Exception):
    pass


@dataclass
class _Docket:
    violations: list[Finding] = field(default_factory=list)
    undecided: list[Finding] = field(default_factory=list)
    evicted_for: dict[tuple[str, str], list[Commit]] = field(  # by process and preemptor's UID
        default_factory=lambda: defaultdict(list)
    )


def check(history: History) -> Iterator[Finding]:
    yield from history.derived(_docket).violations


def notes(history: History) -> Iterator[Finding]:
    yield from history.derived(_docket).undecided


def _docket(history: History) -> _Docket:
    docket, cursor = _Docket(), history.cursor()
    for commit in history.derived(Evictions).commits:
        if len(docket.violations) >= ENOUGH:
            break
        if commit.edit.t > history.horizon or finished(commit.edit.before or commit.edit.object):
            continue
        try:
            if violation := _Hearing(history, commit, docket).hear(cursor):
                docket.violations.append(violation)
        except _UndecidedError as why:
            victim = story.name(commit.edit.key)
            message = f"the eviction of {victim} was not judged: {why}"
            docket.undecided.append(Finding("not-judged", message, about=victim))
    return docket


class _Hearing:
    """The search for a state and a waiting pod that justify one eviction."""

    def __init__(self, history: History, commit: Commit, docket: _Docket) -> None:
        self._history, self._commit, self._docket = history, commit, docket
        self._evictions, self._windows = history.derived(Evictions), history.derived(Windows)
        self._sweep = self._evictions.sweep_of[commit.call]
        self._nominees = self._evictions.nominees(self._sweep)
        self._rank = priority(commit.edit.object)
        self._spent = 0

    def hear(self, cursor: Cursor) -> Finding | None:
        timeline, commit = self._history.timeline, self._commit
        if self._sweep.node is None and claims_of(commit.edit.object):
            raise _UndecidedError("it may have held room while it waited for its volumes")
        last = min(timeline.position(commit.call.t + STREAM_LAG), commit.edit.index)
        changes, cluster = missable(timeline, commit.edit, last, self._opening), cursor.seek(last)
        seen = (*cluster.indexed("unbound"), *(edit.before for edit in changes["Pod"]))
        claimants = {key(pod) for pod in seen if pod and self._may_evict(pod)}
        flaws: list[tuple[Flaw, Obj]] = []  # in the freshest state that has any
        with closing(views(timeline, cluster, last, list(changes.values()))) as states:
            for state in states if claimants else ():
                self._spend()
                found = []
                for case in self._cases(state):
                    if flaw := case.flaw():
                        found.append((flaw, case.preemptor))
                        continue
                    if {key(case.preemptor)} in (claimants, self._nominees):
                        self._evicted_for(case.preemptor).append(commit)
                    return None
                flaws = flaws or found
        return self._finding(flaws)

    def _opening(self, kind: str) -> float:
        return self._windows.opening(self._sweep.process, self._sweep.began, RESOURCES[kind])

    def _may_evict(self, pod: Obj) -> bool:
        return (
            waiting(pod, self._history.start.scheduler_name)
            and priority(pod) > self._rank
            and pod["spec"].get("preemptionPolicy") != "Never"
        )

    def _evicted_for(self, pod: Obj) -> list[Commit]:
        return self._docket.evicted_for[self._sweep.process, uid(pod)]

    def _cases(self, cluster: ClusterState) -> Iterator[Case]:
        history, sweep, now = self._history, self._sweep, self._commit.call.t
        taken = self._evictions.room_taken(cluster, self._opening("Pod"), now)
        unbound = [p for p in _present(sweep.victims.values(), cluster) if not node_of(p)]
        if unbound and sweep.node:  # victims whose binds were still on their way
            cluster = cluster.suppose(put=[placed_on(pod, sweep.node) for pod in unbound])
        lives = [v for s in (sweep, *self._evictions.alongside(sweep)) for v in s.victims.values()]
        fellows = [pod for pod in _present(lives, cluster) if node_of(pod)]
        victim = next((pod for pod in fellows if uid(pod) == uid(self._commit.edit.object)), None)
        if victim is None:
            return
        candidates = filter(self._may_evict, cluster.indexed("unbound"))
        for pod in sorted(candidates, key=lambda pod: key(pod) not in self._nominees):
            if feature := unmodelled(pod, cluster):
                raise _UndecidedError(f"pod {story.name(key(pod))} uses {feature}")
            self._spend()
            standing = [c for c in self._evicted_for(pod) if self._evictions.stands(c, pod, now)]
            others = {uid(p): p for p in (*promises(pod, cluster), *taken)}
            yield Case(
                cluster=cluster,
                preemptor=pod,
                victim=victim,
                earlier=_present(map(history.pod_of, standing), cluster),
                fellows=fellows,
                promised=[p for u, p in others.items() if u != uid(pod) and u not in sweep.victims],
                cut_short=self._evictions.cut_short(sweep, pod),
                spend=self._spend,
            )

    def _spend(self) -> None:
        self._spent += 1
        if self._spent > _BUDGET:
            raise _UndecidedError("too much changed while it was decided")

    def _finding(self, flaws: list[tuple[Flaw, Obj]]) -> Finding:
        history, commit, node = self._history, self._commit, self._sweep.node
        why = "no pod that outranks it and may preempt was waiting" if node else "it held no room"
        related = [c for c in self._evictions.commits if c.call in self._sweep.calls]
        created = []
        if flaws:
            flaw, pod = max(flaws, key=lambda f: (key(f[1]) in self._nominees, f[0].stage))
            why = flaw.why
            related += self._evicted_for(pod)
            created = [story.changed(history.timeline.pods[uid(pod)].created)]
        evidence = in_order(
            created,
            story.around(history, commit.edit.t),
            *(story.did(history, each) for each in (*related[-story.LINES :], commit)),
        )
        name, where = story.name(commit.edit.key), f" from {node}" if node else ""
        message = f"pod {name} (priority {self._rank}) was evicted{where}: {why}"
        return Finding(ID, message, evidence, about=name)


def _present(lives: Iterable[PodLife], cluster: ClusterState) -> list[Obj]:
    found = ((life, cluster.get("Pod", life.key)) for life in lives)
    return [pod for life, pod in found if pod and uid(pod) == life.uid]
