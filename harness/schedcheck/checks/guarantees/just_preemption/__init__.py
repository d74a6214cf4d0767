"""Victims rank lower, none could be spared, their removal is enough, and budgets are kept.

An eviction is judged at the decision, not by what became of it. It stands if some waiting pod
justifies it (see `justification`) in some view of the process (see `search`).
The process gets no grace for its own evictions: one pod does not justify two sets of victims.
"""

from collections import defaultdict
from collections.abc import Iterator

from schedcheck.checks import evidence
from schedcheck.checks.findings import (
    ENOUGH,
    NOT_JUDGED,
    Finding,
    Guarantee,
    Ref,
    finding,
    name,
    not_judged,
)
from schedcheck.checks.guarantees.just_preemption.batches import Evictions
from schedcheck.checks.guarantees.just_preemption.search import (
    Attributions,
    EvictionSearch,
    Unjust,
)
from schedcheck.checks.guarantees.just_preemption.victim_status import overwritten
from schedcheck.history.commits import Commit, aims
from schedcheck.history.timeline import PodHistory
from schedcheck.model.history import History
from schedcheck.model.views import UndecidedError
from schedcheck.objects.meta import uid
from schedcheck.objects.pods import finished, priority

ID = "just-preemption"


def check(history: History) -> Iterator[Finding]:
    yield from (each for each in history.derived(findings) if each.check == ID)
    for call, edit, changes in overwritten(history):
        who = evidence.actor(history, call.process)
        message = f"in marking pod {name(edit.key)} as a victim, {who} changed its {changes}"
        lines = [evidence.asked(history, call), evidence.changed(edit)]
        yield finding(ID, [Ref("Pod", edit.key)], message, lines, rule="victim-status")


def notes(history: History) -> Iterator[Finding]:
    return (each for each in history.derived(findings) if each.check == NOT_JUDGED)


def findings(history: History) -> list[Finding]:
    """The unjust evictions, and notes on those that could not be judged."""
    return history.derived(_judged)[0]


def attributions(history: History) -> Attributions:
    return history.derived(_judged)[1]


def _judged(history: History) -> tuple[list[Finding], Attributions]:
    unjust: list[Finding] = []
    undecided, cursor = [], history.cursor()
    attributed: Attributions = defaultdict(list)
    ended: set[PodHistory] = set()
    for commit in history.derived(Evictions).commits:
        if len(unjust) >= ENOUGH:
            break
        pod, over = history.pod_of(commit), finished(commit.edit.before or commit.edit.object)
        if commit.edit.t > history.horizon or over or pod in ended:
            continue
        ended.add(pod)
        try:
            if flaw := EvictionSearch(history, commit, attributed).run(cursor):
                unjust.append(_finding(history, commit, flaw, attributed))
        except UndecidedError as why:
            undecided.append(not_judged(commit.edit.key, str(why), "the eviction of"))
    return unjust + undecided, attributed


def _other_route(commit: Commit) -> str | None:
    """How the pod was ended, if not by a plain delete or eviction."""
    if commit.call.request.verb == "deletecollection":
        return "deleted with its collection"
    if ("evict", "") not in aims(commit.call):
        phase = commit.edit.object.get("status", {}).get("phase")
        return f"set to {phase}" if commit.edit.after else "stripped of its finalizers"
    return None if commit.edit.begins_deletion else "deleted by force"


def _finding(history: History, commit: Commit, unjust: Unjust, attributed: Attributions) -> Finding:
    evictions = history.derived(Evictions)
    batch = evictions.batch_of[commit.call, uid(commit.edit.object)]
    related = [other for other in evictions.commits if other.call in batch.calls]
    preemptors = [history.timeline.pods[uid(unjust.preemptor)]] if unjust.preemptor else []
    related += (each for pod in preemptors for each in attributed[batch.process, pod.uid])
    victim = f"pod {name(commit.edit.key)} (priority {priority(commit.edit.object)})"
    where = f" from {batch.node}" if batch.node else ""
    route = _other_route(commit)
    how = f"{route}, which was no just preemption" if route else f"evicted{where}"
    return finding(
        "no-harm" if route else ID,
        [Ref("Pod", pod.key) for pod in (history.pod_of(commit), *preemptors)],
        f"{victim} was {how}: {unjust.why}",
        (evidence.changed(pod.created) for pod in preemptors),
        evidence.around(history, commit.edit.t),
        *(evidence.did(history, each) for each in (*related[-evidence.LINES :], commit)),
        rule="ends-pod" if route else unjust.rule,
    )


GUARANTEE = Guarantee(check, {"requests", "changes"}, notes)
