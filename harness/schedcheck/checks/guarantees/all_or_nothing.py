"""No member of a gang is bound unless the gang's minimum could be placed together then.

One bind that passes stands for the decision, and so for the binds of the members that existed by
then: room that is lost midway is not held against those. A gang that is left partly bound must be
completed if it still fits. If it does not, that is a note, unless nothing disturbed the subject
and it gave the room away itself.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from schedcheck.checks import evidence
from schedcheck.checks.findings import ENOUGH, Finding, Guarantee, Ref, finding, name, not_judged
from schedcheck.checks.guarantees import progress
from schedcheck.history.commits import Commit
from schedcheck.history.records import Fault, Process, Trouble
from schedcheck.history.state import ClusterState
from schedcheck.history.timeline import Edit, PodHistory
from schedcheck.model.history import History
from schedcheck.model.relevance import matters
from schedcheck.model.views import UndecidedError, Views
from schedcheck.objects.meta import key, uid
from schedcheck.objects.pods import node_of
from schedcheck.rules.gangs import has_no_room
from schedcheck.rules.pod_groups import gang_of, living, members, minimum, placed

ID = "all-or-nothing"
_PARTLY_BOUND = "partly-bound"


def check(history: History) -> Iterator[Finding]:
    return (each for each in history.derived(_findings) if not _is_note(each))


def notes(history: History) -> Iterator[Finding]:
    return filter(_is_note, history.derived(_findings))


def _is_note(found: Finding) -> bool:
    return found.check != ID or found.rule == _PARTLY_BOUND


def _findings(history: History) -> list[Finding]:
    """At most one for each gang."""
    if history.start.gangs is None:
        return []
    found: dict[str, Finding] = {}
    binds: dict[str, list[Commit]] = defaultdict(list)  # those that left their gang short
    decided: dict[str, int] = defaultdict(int)  # the position of its last bind that was judged
    cursor = history.cursor()
    for bind in history.binds:
        if bind.edit.t > history.horizon or len(found) >= ENOUGH:
            break
        pod, cluster = bind.edit.object, cursor.seek(bind.edit.index)
        gang = gang_of(pod, cluster)
        if not gang or gang in found or placed(pod, cluster) + 1 >= (minimum(pod, cluster) or 1):
            continue
        binds[gang].append(bind)
        if history.pod_of(bind).created.index >= decided[gang]:
            decided[gang] = bind.edit.index
            try:
                if wrong := _too_soon(history, gang, bind, cluster):
                    found[gang] = wrong
            except UndecidedError as why:
                found[gang] = not_judged(bind.edit.key, str(why), "the gang of pod")
    begun = {gang: some for gang, some in binds.items() if gang not in found}
    return list((found | _unfinished(history, begun)).values())


def _unfinished(history: History, begun: dict[str, list[Commit]]) -> dict[str, Finding]:
    """Looks at each gang a grace after the last bind that left it short, and again at the end."""
    found: dict[str, Finding] = {}
    cursor, grace = history.cursor(), history.start.grace
    moments = {(min(b[-1].edit.t + grace, history.end), gang) for gang, b in begun.items()}
    for t, gang in sorted(moments | {(history.end, gang) for gang in begun}):
        left = _left_short(history, gang, begun[gang], cursor.seek(history.timeline.position(t)))
        if left and (left.rule != _PARTLY_BOUND or t == history.end):
            found.setdefault(gang, left)
    starved = any(trouble.starved for trouble in history.all(Trouble))
    for late in islice(progress.check(history), ENOUGH) if begun and not starved else ():
        due = max(line.t for line in late.evidence if line.actor == "deadline")
        cluster = cursor.seek(history.timeline.position(due))
        pod = cluster.get("Pod", late.objects[0].key)
        if pod and (gang := gang_of(pod, cluster) or "") in begun:
            size, bound = minimum(pod, cluster) or 1, placed(pod, cluster)
            if 0 < bound < size:
                message = f"{_left_with(gang, bound, size)}: {late.message}"
                found[gang] = replace(late, check=ID, rule="not-completed", message=message)
    return found


def _left_with(gang: str, bound: int, size: int) -> str:
    return f"gang {name(gang)} was left with {bound} of its {size} members bound"


def _too_soon(history: History, gang: str, bind: Commit, cluster: ClusterState) -> Finding | None:
    """The violation, if the gang was short of members or of room in every view of the process."""
    pod, views = bind.edit.object, Views.of(history, bind)

    def could_be_placed() -> bool:
        size = minimum(pod, cluster)
        known = cluster.get("Pod", bind.edit.key) and size
        return bool(known) and not has_no_room(pod, size or 1, cluster, views.spend)

    def may_miss(edit: Edit) -> bool:
        fellow = edit.kind == "Pod" and gang_of(edit.object, cluster) == gang
        comes_or_goes = edit.creates or edit.after is None
        return (matters(edit) or (fellow and comes_or_goes)) and not views.known(edit)

    if could_be_placed():
        return None
    missed = [list(filter(may_miss, views.missed(kind))) for kind in views.kinds]
    if views.any(cluster, missed, could_be_placed):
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
    return finding(
        ID,
        [Ref("Pod", key(each)) for each in bound[:3]],
        message,
        evidence.around(history, history.end),
        *(evidence.did(history, each) for each in shown),
        rule="room-given-away" if takers else _PARTLY_BOUND,
    )


def _lost_one(history: History, binds: list[Commit], cluster: ClusterState) -> bool:
    """Whether a member that was bound has gone since, so that the gang may have been complete."""
    pod, since = binds[0].edit.object, binds[0].edit.index
    here = {uid(each) for each in members(pod, cluster)}
    return any(
        each.placed.index >= since and uid(each.placed.object) not in here
        for each in history.derived(_by_gang)[gang_of(pod, cluster)]
        if each.placed and each.deleted
    )


def _by_gang(history: History) -> dict[str | None, list[PodHistory]]:
    found = defaultdict(list)
    for pod in history.timeline.pods.values():
        found[gang_of(pod.edits[-1].object, history.replay.cluster)].append(pod)
    return found


def _takers(
    history: History, binds: list[Commit], size: int, cluster: ClusterState
) -> list[Commit]:
    """The subject's binds of other pods, if only they took the gang's room, and unprovoked."""
    pod, first = binds[0].edit.object, binds[0]
    fellows = {uid(each): key(each) for each in members(pod, cluster)}
    tries = (call for each in fellows.values() for call in history.calls_on("pods/binding", each))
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


GUARANTEE = Guarantee(check, {"requests", "changes"}, notes)
