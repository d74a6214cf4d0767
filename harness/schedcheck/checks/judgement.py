"""Runs every check on a history."""

from collections.abc import Callable, Sequence
from itertools import islice

from schedcheck.checks import api_errors, inconclusive
from schedcheck.checks.findings import ENOUGH, Check, Finding, Judgement
from schedcheck.checks.guarantees import (
    all_or_nothing,
    device_allocation,
    expectation,
    just_preemption,
    no_double_binding,
    no_harm,
    placement,
    priority_order,
    progress,
    rbac,
    single_leader,
    stays_alive,
    volume_locality,
)
from schedcheck.checks.notes import storage, unjudged, untidiness
from schedcheck.history.records import Record, Trouble
from schedcheck.model.history import History

GUARANTEES = {  # causes before their likely effects
    rbac.ID: rbac.GUARANTEE,
    stays_alive.ID: stays_alive.GUARANTEE,
    single_leader.ID: single_leader.GUARANTEE,
    no_double_binding.ID: no_double_binding.GUARANTEE,
    no_harm.ID: no_harm.GUARANTEE,
    **placement.GUARANTEES,
    volume_locality.ID: volume_locality.GUARANTEE,
    device_allocation.ID: device_allocation.GUARANTEE,
    all_or_nothing.ID: all_or_nothing.GUARANTEE,
    just_preemption.ID: just_preemption.GUARANTEE,
    priority_order.ID: priority_order.GUARANTEE,
    progress.ID: progress.GUARANTEE,
    expectation.ID: expectation.GUARANTEE,
}
TIMED = {name for name, guarantee in GUARANTEES.items() if guarantee.timed}

_IN_FULL = 3
_BY_NAME = 10


def judge(records: Sequence[Record], begins: Callable[[str], None] = lambda _: None) -> Judgement:
    """`begins` is told the id of each check as it starts."""
    history, errors = History(records), list[str]()
    violations: list[Finding] = []
    notes: list[Finding] = []
    starved = next((trouble.reason for trouble in history.all(Trouble) if trouble.starved), None)
    for name, guarantee in GUARANTEES.items():
        if guarantee.needs <= history.sources:
            begins(name)
            found = _run(name, guarantee.check, history, errors)
            if guarantee.timed:
                found = [api_errors.explained(history, each) for each in found]
            if found and starved and guarantee.timed:
                excused = f"{starved}, so this is not held against the subject"
                errors.append(f"{excused}: {found[0].message}")
            else:
                violations += found
            notes += _run(name, guarantee.notes, history, errors) if guarantee.notes else ()
    for check in (unjudged.notes, storage.capacity_sums, *untidiness.NOTES):
        notes += _run(check.__name__, check, history, errors)
    reasons = [*inconclusive.reasons(history, failed=bool(violations)), *errors]
    if reasons and not violations:
        reasons[0] += api_errors.at_end(history)
    missed = not violations and inconclusive.only_missed(history, reasons)
    return Judgement(violations, notes, reasons, missed)


def _run(name: str, check: Check, history: History, errors: list[str]) -> list[Finding]:
    """A check's findings. One that trips over an object makes the run inconclusive."""
    findings: list[Finding] = []
    try:
        findings.extend(islice(check(history), ENOUGH))
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        errors.append(f"{name} could not read this history: {type(error).__name__}: {error}")
    return _summarised(findings)


def _summarised(findings: list[Finding]) -> list[Finding]:
    """The first few in full, and one finding that names the rest."""
    rest = findings[_IN_FULL:]
    if len(rest) < 2:
        return findings
    names = list(dict.fromkeys(finding.about for finding in rest if finding.about))
    listed = ", ".join(names[:_BY_NAME]) + (", ..." if len(names) > _BY_NAME else "")
    count = f"at least {len(rest)}" if len(findings) == ENOUGH else str(len(rest))
    message = f"and {count} more: {listed}".removesuffix(": ")
    return [*findings[:_IN_FULL], Finding(rest[0].check, message, more=len(rest))]
