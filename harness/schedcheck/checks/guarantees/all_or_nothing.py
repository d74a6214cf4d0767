"""No member of a gang is bound unless the gang's minimum could be placed together then.

One bind that passes stands for the decision, and so for the binds of the members that existed by
then: room that is lost midway is not held against those. A gang that is left partly bound must be
completed if it still fits. If it does not, that is a note, unless nothing disturbed the subject
and it gave the room away itself.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import islice

from schedcheck.checks import evidence
from schedcheck.checks.findings import (
    ENOUGH,
    Finding,
    Guarantee,
    Note,
    Ref,
    as_note,
    finding,
    name,
)
from schedcheck.checks.lateness import left_waiting
from schedcheck.checks.writes import judge_writes
from schedcheck.history.commits import Commit
from schedcheck.history.records import Fault, Process
from schedcheck.history.state import ClusterState
from schedcheck.history.timeline import Edit, PodHistory
from schedcheck.model.history import History
from schedcheck.model.overdue import overdue
from schedcheck.model.relevance import matters
from schedcheck.model.views import UndecidedError, Views
from schedcheck.objects import Obj
from schedcheck.objects.meta import key, uid
from schedcheck.objects.pods import gates_of, node_of
from schedcheck.rules.gangs.fit import has_no_room
from schedcheck.rules.gangs.membership import gang_of, living, members, minimum, placed

ID = "all-or-nothing"


def check(history: History) -> Iterator[Finding]:
    """Gives at most one finding for each gang."""
    if history.start.gangs is None:
        return
    starts = _Starts(history)
    yield from judge_writes(history, history.binds, starts.judge, what="the gang of pod")
    if begun := starts.begun():
        yield from (_unfinished(history, begun) | _not_completed(history, begun)).values()


class _Starts:
    """Judges the binds that leave their gang short of its minimum."""

    def __init__(self, history: History) -> None:
        self._history = history
        self._binds: dict[str, list[Commit]] = defaultdict(list)
        self._decided: dict[str, int] = defaultdict(int)  # the position of its last judged bind
        self._reported: set[str] = set()

    def judge(self, bind: Commit, cluster: ClusterState, views: Views) -> Finding | None:
        pod, gang = bind.edit.object, gang_of(bind.edit.object, cluster)
        if not gang or gang in self._reported:
            return None
        if placed(pod, cluster) + 1 >= (minimum(pod, cluster) or 1):
            return None
        self._binds[gang].append(bind)
        if self._history.pod_of(bind).created.index < self._decided[gang]:
            return None
        self._decided[gang] = bind.edit.index
        self._reported.add(gang)  # also if the search gives up
        if not (violation := _too_soon(self._history, gang, bind, cluster, views)):
            self._reported.remove(gang)
        return violation

    def begun(self) -> dict[str, list[Commit]]:
        """By gang that was begun rightly, the binds that left it short."""
        return {gang: binds for gang, binds in self._binds.items() if gang not in self._reported}


def _unfinished(history: History, begun: dict[str, list[Commit]]) -> dict[str, Finding]:
    """Looks at each gang a grace after the last bind that left it short, and again at the end."""
    moments = set()
    for gang, binds in begun.items():
        soon = min(binds[-1].edit.t + history.start.grace, history.end)
        moments |= {(soon, gang), (history.end, gang)}
    findings: dict[str, Finding] = {}
    cursor = history.cursor()
    for t, gang in sorted(moments):
        left = _left_short(history, gang, begun[gang], cursor.seek(history.timeline.position(t)))
        if left and (t == history.end or not isinstance(left, Note)):
            findings.setdefault(gang, left)
    return findings


def _not_completed(history: History, begun: Collection[str]) -> dict[str, Finding]:
    """The violations of the partly bound gangs that have an overdue member."""
    if history.starved:
        return {}
    findings, cursor = {}, history.cursor()
    for late in islice(overdue(history), ENOUGH):
        cluster = cursor.seek(history.timeline.position(late.due))
        pod = cluster.get("Pod", late.pod.key)
        if pod and (gang := gang_of(pod, cluster)) and gang in begun:
            size, bound = minimum(pod, cluster) or 1, placed(pod, cluster)
            if 0 < bound < size:
                waited = left_waiting(history, late, ID, "not-completed")
                message = f"{_left_with(gang, bound, size)}: {waited.message}"
                findings[gang] = replace(waited, message=message)
    return findings


def _left_with(gang: str, bound: int, size: int) -> str:
    return f"gang {name(gang)} was left with {bound} of its {size} members bound"


def _too_soon(
    history: History, gang: str, bind: Commit, cluster: ClusterState, views: Views
) -> Finding | None:
    """The violation, if the gang was short of members or of room in every view of the process."""
    pod = bind.edit.object

    def could_be_placed() -> bool:
        size = minimum(pod, cluster)
        if not (cluster.get("Pod", bind.edit.key) and size):
            return False
        return not has_no_room(pod, size, _once_admitted(history, pod, cluster), views.spend)

    def may_miss(edit: Edit) -> bool:
        fellow = edit.kind == "Pod" and gang_of(edit.object, cluster) == gang
        comes_or_goes = edit.creates or edit.after is None
        return (matters(edit) or (fellow and comes_or_goes)) and not views.known(edit)

    if could_be_placed() or views.any(cluster, could_be_placed, may_miss=may_miss):
        return None
    size, present = minimum(pod, cluster) or 1, members(pod, cluster)
    rule, why = "no-room", "so many did not fit together"
    if len(present) < size:
        rule, why = "too-few", f"it had only {len(present)}"
    return finding(
        ID,
        [Ref("Pod", bind.edit.key), Ref("Node", bind.value)],
        f"pod {name(bind.edit.key)} was bound to {bind.value}, though its gang {name(gang)} needs"
        f" {size} members, and {why}",
        (
            evidence.changed(history.timeline.pods[uid(each)].created)
            for each in list(present)[: evidence.LINES]
        ),
        evidence.around(history, bind.edit.t),
        evidence.did(history, bind),
        rule=rule,
    )


def _once_admitted(history: History, pod: Obj, cluster: ClusterState) -> ClusterState:
    """The state without the members' gates that the subject itself goes on to lift.

    A subject that admits a gang can only lift those one pod at a time.
    """
    admitted = []
    for member in members(pod, cluster):
        if gates := member["spec"].get("schedulingGates"):
            for edit in history.timeline.pods[uid(member)].edits:
                if edit.before and edit in history.authors:
                    lifted = gates_of(edit.before) - gates_of(edit.object)
                    gates = [gate for gate in gates if gate["name"] not in lifted]
            admitted.append(member | {"spec": member["spec"] | {"schedulingGates": gates}})
    return cluster.suppose(put=admitted) if admitted else cluster


def _left_short(
    history: History, gang: str, binds: list[Commit], cluster: ClusterState
) -> Finding | None:
    """A violation or a note, if the gang has never been complete and is partly bound here."""
    pod = binds[-1].edit.object
    bound = [each for each in living(pod, cluster) if node_of(each)]
    size = minimum(pod, cluster) or 1
    waiting = len(living(pod, cluster)) > len(bound)
    if (
        not (bound and waiting)
        or placed(pod, cluster) >= size
        or _lost_one(history, binds, cluster)
    ):
        return None
    message = _left_with(gang, len(bound), size)
    takers = _takers(history, binds, size, cluster)
    if takers:
        message += f", as the room for the rest was given to {name(takers[-1].edit.key)}"
    shown = (*binds[-evidence.LINES :], *takers[-evidence.LINES :])
    left = finding(
        ID,
        [Ref("Pod", key(each)) for each in bound[:3]],
        message,
        evidence.around(history, history.end),
        *(evidence.did(history, each) for each in shown),
        rule="room-given-away" if takers else "partly-bound",
    )
    return left if takers else as_note(left)


def _lost_one(history: History, binds: list[Commit], cluster: ClusterState) -> bool:
    """Whether a member that was bound has gone since, so that the gang may have been complete."""
    pod, since = binds[0].edit.object, binds[0].edit.index
    here = {uid(member) for member in members(pod, cluster)}
    return any(
        member.placed.index >= since and uid(member.placed.object) not in here
        for member in history.derived(_by_gang)[gang_of(pod, cluster)]
        if member.placed and member.deleted
    )


def _by_gang(history: History) -> dict[str | None, list[PodHistory]]:
    by_gang = defaultdict(list)
    for pod in history.timeline.pods.values():
        by_gang[gang_of(pod.edits[-1].object, history.replay.cluster)].append(pod)
    return by_gang


def _takers(
    history: History, binds: list[Commit], size: int, cluster: ClusterState
) -> list[Commit]:
    """The subject's binds of other pods, if only they took the gang's room, and unprovoked."""
    pod, first = binds[0].edit.object, binds[0]
    fellows = {uid(member): key(member) for member in members(pod, cluster)}
    tries = (
        call for member in fellows.values() for call in history.calls_on("pods/binding", member)
    )
    faulted = any(fault.phase == "fired" for fault in history.all(Fault))
    exited = any(process.event == "exited" for process in history.all(Process))
    if faulted or exited or not all(call.succeeded for call in tries):
        return []
    others = [
        bind
        for bind in history.binds
        if bind.edit.index > first.edit.index and uid(bind.edit.object) not in fellows
        if (there := cluster.get("Pod", bind.edit.key)) and node_of(there)
    ]
    without, views = cluster.suppose(gone=[b.edit.object for b in others]), Views.of(history, first)
    try:
        full = [has_no_room(pod, size, state, views.spend) for state in (cluster, without)]
    except UndecidedError:
        return []
    return others if full == [True, False] else []


GUARANTEE = Guarantee(
    id=ID,
    check=check,
    title="It binds part of a gang",
    remedy="Find room for the gang's minimum before its first bind, and keep that room until the"
    " last. Count the members that are bound already, and go on to bind the rest.",
    feature="gangs",
)
