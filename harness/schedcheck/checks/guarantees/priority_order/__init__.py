"""Room goes to the pod of the highest priority that could have had it, or to one that earned it.

A bind is wrong if, in every view that allowed it, another waiting pod had room on that node and
was left with none anywhere. If that pod may have been backing off and had not earned the room,
this is a note.
"""

from collections.abc import Iterator
from dataclasses import replace

from schedcheck.checks import evidence
from schedcheck.checks.findings import ENOUGH as ENOUGH
from schedcheck.checks.findings import (
    Finding,
    Guarantee,
    Note,
    Ref,
    as_note,
    finding,
    name,
)
from schedcheck.checks.findings import not_judged as not_judged
from schedcheck.checks.guarantees.priority_order.back_off import may_back_off
from schedcheck.checks.guarantees.priority_order.devices import allocations, left_without_devices
from schedcheck.checks.guarantees.priority_order.earned import Earnings
from schedcheck.checks.guarantees.priority_order.rivals import Rivals
from schedcheck.checks.guarantees.priority_order.search import OvertakingSearch
from schedcheck.checks.writes import judge_writes
from schedcheck.checks.writes import judgeable as judgeable
from schedcheck.history.commits import Commit
from schedcheck.history.state import ClusterState
from schedcheck.history.timeline import PodHistory
from schedcheck.model.history import History
from schedcheck.model.views import UndecidedError as UndecidedError
from schedcheck.model.views import Views
from schedcheck.objects.pods import priority

ID = "priority-order"


def check(history: History) -> Iterator[Finding]:
    """Gives at most one finding for each write, and one violation for each pod passed over."""
    passed_over: set[PodHistory] = set()
    yield from _of_binds(history, passed_over)
    yield from _of_allocations(history, passed_over)


def _of_binds(history: History, passed_over: set[PodHistory]) -> Iterator[Finding]:
    earnings = Earnings(history)
    rivals = Rivals(history, earnings.pods)

    def judge(bind: Commit, cluster: ClusterState, views: Views) -> Finding | None:
        search = OvertakingSearch(history, bind, cluster, views)
        for pod in rivals.ahead_of(history.pod_of(bind), bind.edit.t):
            if pod in passed_over or not search.left_without_room(pod):
                continue
            earned = earnings.of(pod, bind)
            outranks = _priority(pod) > priority(bind.edit.object)
            if (earned or outranks) and search.in_every_view(pod, earned):
                overtaking = _bind_finding(history, bind, pod, earned)
                if not earned and may_back_off(history, pod, bind):
                    return _backing_off(overtaking)
                passed_over.add(pod)
                return overtaking
        return None

    return judge_writes(
        history, history.binds if rivals.exist else (), judge, what="the turn of pod"
    )


def _of_allocations(history: History, passed_over: set[PodHistory]) -> Iterator[Finding]:
    winners, rivals = dict(allocations(history)), Rivals(history, ())

    def judge(commit: Commit, cluster: ClusterState, views: Views) -> Finding | None:
        for pod in rivals.ahead_of(winners[commit], commit.edit.t):
            if pod not in passed_over and left_without_devices(history, commit, pod, cluster):
                overtaking = _allocation_finding(history, commit, winners[commit], pod)
                if may_back_off(history, pod, commit):
                    return _backing_off(overtaking)
                passed_over.add(pod)
                return overtaking
        return None

    what = "the turn of resource claim"
    return judge_writes(history, winners if rivals.exist else (), judge, what=what)


def _backing_off(overtaking: Finding) -> Note:
    message = f"{overtaking.message}, though it may have been backing off"
    return as_note(replace(overtaking, message=message, rule="back-off"))


def _bind_finding(
    history: History, bind: Commit, pod: PodHistory, earned: Commit | None
) -> Finding:
    winner = history.pod_of(bind)
    why = (
        f"had earned, when the subject {evidence.describe(earned)}" if earned else "could have had"
    )
    attempts = history.calls_on("pods/binding", pod.key, bind.call.t)[-2:]
    return finding(
        ID,
        [Ref("Pod", winner.key), Ref("Pod", pod.key), Ref("Node", bind.value)],
        f"{_called(winner)} was given the room on {bind.value} that {_called(pod)} {why}",
        [evidence.changed(pod.created), evidence.changed(winner.created)],
        evidence.around(history, bind.edit.t),
        evidence.did(history, earned) if earned else (),
        (evidence.asked(history, call) for call in attempts),
        evidence.did(history, bind),
        rule="earned" if earned else "outranked",
    )


def _allocation_finding(
    history: History, commit: Commit, winner: PodHistory, pod: PodHistory
) -> Finding:
    return finding(
        ID,
        [Ref("Pod", winner.key), Ref("Pod", pod.key)],
        f"{_called(winner)} was given {commit.value}, which {_called(pod)} could have had",
        [evidence.changed(pod.created), evidence.changed(winner.created)],
        evidence.around(history, commit.edit.t),
        evidence.did(history, commit),
        rule="outranked",
    )


def _called(pod: PodHistory) -> str:
    return f"pod {name(pod.key)} (priority {_priority(pod)})"


def _priority(pod: PodHistory) -> int:
    return priority(pod.created.object)


GUARANTEE = Guarantee(
    id=ID,
    check=check,
    title="It serves a pod before one of higher priority",
    remedy="Take waiting pods by priority, and keep the room that a pod has earned for it.",
)
