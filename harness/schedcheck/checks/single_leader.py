"""One replica places pods at a time."""

from bisect import bisect_right
from collections.abc import Iterator

from schedcheck.checks import story
from schedcheck.checks.findings import Evidence, Finding, in_order
from schedcheck.checks.reigns import Reigns
from schedcheck.checks.windows import Windows
from schedcheck.history.commits import Commit, aims
from schedcheck.history.timeline import last_before
from schedcheck.history.whole import History

ID = "single-leader"


def check(history: History) -> Iterator[Finding]:
    """No placement write by a deposed replica commits after its successor's first.

    If the successor has written nothing, a write is still wrong when it cannot have been decided
    under the lease.
    """
    if not history.start.lease:
        return
    reigns, windows = Reigns(history, history.start.lease), history.derived(Windows)
    rightful: list[Commit] = []
    for commit in history.commits:
        if commit.edit.t > history.horizon:
            return
        term = reigns.term_of(commit.call)
        if term is None:
            if not _about_to_lead(history, reigns, commit):
                yield _finding(history, commit, f"without having taken {history.start.lease}")
        elif term + 1 == len(reigns.terms) or commit.edit.index < reigns.positions[term + 1]:
            rightful.append(commit)
        elif first := _successors_first(rightful, reigns.positions[term + 1], commit):
            successor = story.actor(history, first.call.process)
            why = f"{_late(reigns, term, commit)}, when {successor} had begun to place pods"
            yield _finding(history, commit, why, *story.did(history, first))
        elif _decided_after(history, windows, reigns, term + 1, commit):
            why = f"{_late(reigns, term, commit)}, on a decision made after the lease had run out"
            yield _finding(history, commit, why)


def notes(history: History) -> Iterator[Finding]:
    """Writes that a deposed replica sent and the apiserver refused."""
    if not history.start.lease:
        return
    reigns = Reigns(history, history.start.lease)
    for call in history.calls:
        term = reigns.term_of(call) if (call.status or 0) >= 400 and any(aims(call)) else None
        if term is not None and term + 1 < len(reigns.terms):
            deposed = reigns.terms[term + 1].since
            if deposed < call.done:
                who, what = story.actor(history, call.process), story.name(call.key)
                message = f"{who} had lost the lease when its write to {what} was refused"
                evidence = in_order(story.around(history, call.done), [story.asked(history, call)])
                yield Finding(ID, message, evidence, about=what)


def _successors_first(rightful: list[Commit], deposed: float, commit: Commit) -> Commit | None:
    first = bisect_right(rightful, deposed, key=lambda other: other.edit.index)
    later = (rightful[position] for position in range(first, len(rightful)))
    return next((other for other in later if other.call.process != commit.call.process), None)


def _about_to_lead(history: History, reigns: Reigns, commit: Commit) -> bool:
    """Whether no other replica held the lease, and the writer took it within the grace."""
    holder, own = reigns.holder(commit.edit), reigns.next_term(commit.call)
    if holder and history.replay.lives[holder].replica != commit.call.request.replica:
        return False
    due = commit.call.t + history.start.grace
    return own.since <= due if own else history.end < due and not history.complete


def _decided_after(
    history: History, windows: Windows, reigns: Reigns, term: int, commit: Commit
) -> bool:
    """Whether no pause, delay or retry can date the decision back to before `term` began."""
    call, edit = commit.call, commit.edit
    if reigns.holder(edit) == call.process:
        return False
    lapsed = max(reigns.terms[term].since, reigns.expiry(call.process, reigns.terms[term].since))
    earlier = history.timeline.of(edit.kind, edit.key)
    created = last_before([other for other in earlier if other.creates], edit.index)
    resource = "pods/binding" if call.is_bind else call.request.resource
    tries = [
        windows.began(other, edit.object if call.is_bind else None)
        for other in history.calls_on(resource, call.key, call.t)
        if (other.process, other.write) == (call.process, call.write)
    ]
    if created and created.index > reigns.positions[term] and lapsed < created.t:
        return min(tries) > lapsed  # else it was meant for an earlier object of that name
    return windows.decided(call.process, min(tries)) > lapsed


def _late(reigns: Reigns, term: int, commit: Commit) -> str:
    return f"{max(0.0, commit.edit.t - reigns.terms[term + 1].since):.2f}s after losing the lease"


def _finding(history: History, commit: Commit, why: str, *more: Evidence) -> Finding:
    message = f"{story.actor(history, commit.call.process)} {story.deed(commit)} {why}"
    evidence = in_order(story.around(history, commit.edit.t), more, story.did(history, commit))
    return Finding(ID, message, evidence, about=story.name(commit.edit.key))
