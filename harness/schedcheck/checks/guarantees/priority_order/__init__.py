"""Room goes to the pod of the highest priority that could have had it, or to one that earned it.

A bind is wrong if, in every view that allowed it, another waiting pod had room on that node and
was left with none anywhere. If that pod may have been backing off and had not earned the room,
this is a note.
"""

from collections.abc import Iterator

from schedcheck.checks import evidence
from schedcheck.checks.findings import ENOUGH, Finding, Guarantee, Ref, finding, name, not_judged
from schedcheck.checks.guarantees.priority_order.back_off import may_back_off
from schedcheck.checks.guarantees.priority_order.devices import allocations, left_without_devices
from schedcheck.checks.guarantees.priority_order.earned import Earnings
from schedcheck.checks.guarantees.priority_order.rivals import rivals
from schedcheck.checks.guarantees.priority_order.search import OvertakingSearch
from schedcheck.history.commits import Commit
from schedcheck.history.timeline import PodHistory
from schedcheck.model.history import History
from schedcheck.model.views import UndecidedError
from schedcheck.objects.pods import priority

ID = "priority-order"
_BACK_OFF = "back-off"


def check(history: History) -> Iterator[Finding]:
    return (each for each in history.derived(_findings) if not _is_note(each))


def notes(history: History) -> Iterator[Finding]:
    return filter(_is_note, history.derived(_findings))


def _is_note(found: Finding) -> bool:
    return found.check != ID or found.rule == _BACK_OFF


def _findings(history: History) -> list[Finding]:
    """At most one for each bind, and one for each pod that was passed over."""
    found: list[Finding] = []
    cursor, earnings, robbed = history.cursor(), Earnings(history), set[PodHistory]()
    binds = ((bind, history.pod_of(bind)) for bind in history.binds)
    for bind, waiting in rivals(history, earnings.pods, binds):
        if bind.edit.t > history.horizon or len(robbed) >= ENOUGH:
            break
        search = OvertakingSearch(history, bind, cursor.seek(bind.edit.index))
        try:
            for pod in filter(search.left_without_room, (p for p in waiting if p not in robbed)):
                earned = earnings.of(pod, bind)
                outranks = _priority(pod) > priority(bind.edit.object)
                if (earned or outranks) and search.in_every_view(pod, earned):
                    backs_off = not earned and may_back_off(history, pod, bind)
                    found.append(_finding(history, bind, pod, earned, backs_off=backs_off))
                    robbed.update([] if backs_off else [pod])
                    break
        except UndecidedError as why:
            found.append(not_judged(bind.edit.key, str(why), "the turn of pod"))
    return [*found, *_of_allocations(history, robbed)]


def _of_allocations(history: History, robbed: set[PodHistory]) -> Iterator[Finding]:
    cursor, winners = history.cursor(), dict(allocations(history))
    for commit, waiting in rivals(history, (), winners.items()):
        if commit.edit.t > history.horizon or len(robbed) >= ENOUGH:
            return
        cluster, winner = cursor.seek(commit.edit.index), winners[commit]
        losers = (pod for pod in waiting if pod not in robbed)
        try:
            pod = next(
                (p for p in losers if left_without_devices(history, commit, p, cluster)), None
            )
        except UndecidedError as why:
            yield not_judged(winner.key, str(why), "the turn of pod")
            continue
        if pod:
            backs_off = may_back_off(history, pod, commit)
            robbed.update([] if backs_off else [pod])
            yield finding(
                ID,
                [Ref("Pod", winner.key), Ref("Pod", pod.key)],
                f"pod {name(winner.key)} (priority {_priority(winner)}) was given {commit.value}, "
                f"which pod {name(pod.key)} (priority {_priority(pod)}) could have had"
                + ", though it may have been backing off"
                * backs_off,
                (evidence.changed(each.created) for each in (pod, winner)),
                evidence.around(history, commit.edit.t),
                evidence.did(history, commit),
                rule=_BACK_OFF if backs_off else "outranked",
            )


def _priority(pod: PodHistory) -> int:
    return priority(pod.created.object)


def _finding(
    history: History, bind: Commit, pod: PodHistory, earned: Commit | None, *, backs_off: bool
) -> Finding:
    winner = f"pod {name(bind.edit.key)} (priority {priority(bind.edit.object)})"
    loser = f"pod {name(pod.key)} (priority {_priority(pod)})"
    why = "could have had, though it may have been backing off" if backs_off else "could have had"
    if earned:
        why = f"had earned, when the subject {evidence.describe(earned)}"
    attempts = history.calls_on("pods/binding", pod.key, bind.call.t)[-2:]
    return finding(
        ID,
        [Ref("Pod", bind.edit.key), Ref("Pod", pod.key), Ref("Node", bind.value)],
        f"{winner} was given the room on {bind.value} that {loser} {why}",
        (evidence.changed(each.created) for each in (pod, history.pod_of(bind))),
        evidence.around(history, bind.edit.t),
        evidence.did(history, earned) if earned else (),
        (evidence.asked(history, call) for call in attempts),
        evidence.did(history, bind),
        rule="earned" if earned else _BACK_OFF if backs_off else "outranked",
    )


GUARANTEE = Guarantee(check, {"requests", "changes"}, notes)
