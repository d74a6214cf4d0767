"""The subject does not crash."""

from collections.abc import Iterator

from schedcheck.checks import evidence
from schedcheck.checks.findings import Evidence, Finding, Guarantee, as_note, in_order
from schedcheck.history.records import Process, Step
from schedcheck.model.exits import crashes
from schedcheck.model.history import History

ID = "stays-alive"


def check(history: History) -> Iterator[Finding]:
    yield from _violations(history)
    yield from map(as_note, _notes(history))


def _violations(history: History) -> Iterator[Finding]:
    """Makes one violation of a replica's exits, with the log of the first."""
    by_replica: dict[str, list[Process]] = {}
    for crash in crashes(history):
        by_replica.setdefault(crash.replica, []).append(crash)
    for first, *later in by_replica.values():
        who = evidence.actor(history, first.process)
        message = f"{who} {evidence.exit_status(first)}"
        if later:
            times = "time" if len(later) == 1 else "times"
            message += f", and {len(later)} more {times} after restarts"
        steps = [Evidence(s.t, "step", s.text) for s in history.all(Step) if s.t <= first.t]
        calls = [call for call in history.calls if call.process == first.process]
        lines = in_order(
            steps[-1:],
            (evidence.asked(history, call) for call in calls[-2:]),
            evidence.around(history, first.t),
        )
        yield Finding(ID, message, lines, first.log, about=who)


def _notes(history: History) -> Iterator[Finding]:
    """Processes that outlived their grace period after SIGTERM."""
    sigterms = {r.process: r for r in history.all(Process) if r.event == "terminating"}
    for record in history.all(Process):
        sigterm = sigterms.get(record.process)
        if sigterm and record.event == "killed" and record.t >= sigterm.t + sigterm.grace:
            who = evidence.actor(history, record.process)
            message = f"{who} was still running {sigterm.grace:g}s after SIGTERM, and was killed"
            lines = Evidence(sigterm.t, who, "was sent SIGTERM"), Evidence(record.t, who, "killed")
            yield Finding(ID, message, lines, about=who, rule="ignores-sigterm")


GUARANTEE = Guarantee(
    id=ID,
    check=check,
    needs={"requests", "processes"},
    title="It exits",
    remedy="Start from the error that is shown. A dropped connection is no reason to exit: go on,"
    " and when a watch ends, list and watch again.",
)
