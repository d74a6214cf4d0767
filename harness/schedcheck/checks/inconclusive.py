"""Reasons why a run with no violation still proves nothing."""

from collections.abc import Iterator

from schedcheck.checks import evidence, nothing_to_place
from schedcheck.history.records import Process, Request, Trouble
from schedcheck.history.replicas import called
from schedcheck.model.exits import got_going
from schedcheck.model.history import History

FIRST_POD = "first-pod"
"""The id of the scenario that is tried before all others. It is never skipped."""
READ_FOR_ANY_POD = ("pods", "nodes")
"""The resources of which that scenario shows whether the subject watches them."""


def reasons(history: History, *, failed: bool) -> Iterator[str]:
    troubles = history.all(Trouble)
    for trouble in troubles:
        unjudged = f"; nothing after {trouble.t:.2f}s was judged" if trouble.gap else ""
        if not (trouble.starved or (failed and trouble.hopeless)):
            yield trouble.reason + unjudged
    yield from _never_started(history)
    if "changes" not in history.sources and any(c.is_bind and c.succeeded for c in history.calls):
        yield "the history holds no changes to the cluster, so no placement was judged"
    elif not failed:
        took_all_steps = history.complete and all(trouble.starved for trouble in troubles)
        yield from nothing_to_place.reasons(history, took_all_steps=took_all_steps)
    if history.complete:
        for fault in history.replay.faults.never_fired():
            yield f"a fault never fired: {fault.text or fault.kind}"
    elif not any(trouble.gap or trouble.bad_input for trouble in troubles):
        yield f"the history was cut short at {history.end:.2f}s"


def only_missed(history: History, reasons: list[str]) -> bool:
    """Whether the reasons are faults that never fired, and steps that were left out for that."""
    unfired = history.replay.faults.never_fired() if history.complete else []
    early = sum(trouble.early for trouble in history.all(Trouble))
    return bool(unfired) and len(reasons) == len(unfired) + early


def skips(history: History) -> list[str]:
    """Why the scenario does not apply to this subject, if nothing else went wrong."""
    if not history.complete or history.start.scenario == FIRST_POD:
        return []
    troubles = [t for t in history.all(Trouble) if not (t.early or t.starved)]
    if all(trouble.ruled_out or trouble.skipped for trouble in troubles):
        return [trouble.reason for trouble in troubles] or _unwatched(history)
    return []


def _unwatched(history: History) -> list[str]:
    """A reason for each kind that it did not watch, if that is why faults never fired."""
    requests, resources = history.all(Request), set()
    for fault in history.replay.faults.never_fired():
        on_watches = fault.kind.endswith("-watch")
        if not (requests and on_watches and fault.resource) or fault.resource in READ_FOR_ANY_POD:
            return []
        earlier = (request for request in requests if request.t <= fault.t)
        if any((r.verb, r.resource) == ("watch", fault.resource) for r in earlier):
            return []
        resources.add(fault.resource)
    return [f"the subject does not watch {resource}" for resource in sorted(resources)]


def has_bad_input(history: History) -> bool:
    """Whether a step could not be carried out as written."""
    return any(trouble.bad_input for trouble in history.all(Trouble))


def _never_started(history: History) -> Iterator[str]:
    working = got_going(history)
    exits: dict[str, Process] = {}
    for record in history.all(Process):
        if record.event == "exited" and record.replica not in working:
            exits.setdefault(record.replica, record)
    for record in exits.values():
        log = f":\n{record.log.rstrip()}" if record.log.strip() else ""
        status = evidence.exit_status(record)
        yield f"{called(record.replica)} {status} before its first request{log}"
    if not history.calls and not exits and not has_bad_input(history):
        yield "the subject never made a request"
