"""No device stays taken for a pod that is gone.

The claim controller frees a claim as it removes the last reservation. So one that is allocated
and not reserved is the subject's to free, within the progress deadline.
"""

import math
from collections.abc import Iterator
from itertools import pairwise

from schedcheck.checks import evidence
from schedcheck.checks.findings import (
    Evidence,
    Finding,
    Ref,
    finding,
    name,
    not_judged,
)
from schedcheck.checks.guarantees.device_allocation.allocating import ID
from schedcheck.history.commits import Commit
from schedcheck.history.timeline import Edit, PodHistory
from schedcheck.model.device_claims import users
from schedcheck.model.history import History
from schedcheck.objects.pods import finished
from schedcheck.objects.resource_claims import CLAIM, allocation, consumers, results


def check(history: History) -> Iterator[Finding]:
    deadline = history.start.progress_deadline
    clear = [(since, until) for since, until in history.clear.items() if until - since > deadline]
    if "devices" not in history.start.features or not clear:
        return
    for commit in history.writes("allocate"):
        if (overdue := _overdue(history, commit, clear)) is None:
            continue
        if history.starved:
            yield not_judged(Ref(CLAIM, commit.edit.key), "resource claim", history.starved)
        else:
            yield _finding(history, commit, *overdue)


def _overdue(
    history: History, commit: Commit, clear: list[tuple[float, float]]
) -> tuple[float, PodHistory] | None:
    """From when the allocation went unused for a whole deadline, and its last pod."""
    if all(result.get("adminAccess") for result in results(commit.edit.object)):
        return None
    for since, until, pod in _unused(history, commit):
        for clear_since, clear_until in clear:
            began = max(since, clear_since)
            if min(until, clear_until) - began > history.start.progress_deadline:
                return began, pod
    return None


def _unused(history: History, commit: Commit) -> Iterator[tuple[float, float, PodHistory]]:
    """From when until when it was allocated with no reservation and no pod, and its last pod."""
    for since, until in _unreserved(history, commit.edit):
        owners = commit.edit.object["metadata"].get("ownerReferences", ())
        pods = [*history.derived(users).get(commit.edit.key, ())]
        pods += filter(None, (history.timeline.pods.get(each["uid"]) for each in owners))
        lives = [(pod.created.t, end.t if (end := _end(pod)) else math.inf) for pod in pods]
        for pod, (_, ended) in zip(pods, lives, strict=True):
            began = max(since, ended)
            later = (max(born, began) for born, died in lives if died > began)
            if commit.edit.t - history.start.recovery_deadline < ended < until:
                yield began, min([until, *later]), pod


def _unreserved(history: History, allocated: Edit) -> Iterator[tuple[float, float]]:
    edits = [e for e in history.timeline.of(CLAIM, allocated.key) if e.index >= allocated.index]
    since = None
    for edit, following in pairwise([*edits, None]):
        if edit is None or allocation(edit.after) is None:
            return
        since = None if consumers(edit.after) else edit.t if since is None else since
        if since is not None:
            yield since, following.t if following else history.end


def _end(pod: PodHistory) -> Edit | None:
    return next((edit for edit in pod.edits if finished(edit.object)), pod.deleted)


def _finding(history: History, commit: Commit, since: float, pod: PodHistory) -> Finding:
    called, deadline = name(commit.edit.key), history.start.progress_deadline
    later = [e for e in history.timeline.of(CLAIM, commit.edit.key) if commit.edit.t < e.t <= since]
    return finding(
        ID,
        [Ref(CLAIM, commit.edit.key), Ref("Pod", pod.key)],
        f"resource claim {called} kept {commit.value} for over {deadline:g}s "
        f"after pod {name(pod.key)} was gone",
        evidence.did(history, commit),
        (evidence.changed(edit) for edit in (*later[-2:], _end(pod)) if edit),
        evidence.around(history, since + deadline),
        [Evidence(since + deadline, "deadline", f"{called} is allocated, and nothing uses it")],
        rule="abandoned",
    )
