"""The smoke test: one plain pod, so that a broken subject fails once, not in every scenario."""

import dataclasses
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from msgspec.structs import replace

from schedcheck.checks import inconclusive
from schedcheck.documents import Where
from schedcheck.history.records import Expectation, Record, Request
from schedcheck.report.results import Result
from schedcheck.scenario import steps
from schedcheck.scenario.model import Scenario, Step
from schedcheck.subjects.subject import Subject

_NOWHERE = Where(Path("first-pod"))

FIRST_POD = Scenario(
    id=inconclusive.FIRST_POD,
    about="One plain pod on one empty node is bound.",
    steps=(
        Step(steps.Nodes(names="node-1"), "nodes: node-1", _NOWHERE),
        Step(steps.Pods(name="first-pod"), "pods: first-pod", _NOWHERE),
        Step(steps.Expect(pods="first-pod", state="bound"), "expect: first-pod bound", _NOWHERE),
    ),
)

NOT_RUN = f"not run: the subject could not place one plain pod; see {FIRST_POD.id}"


def pod_was_bound(history: Iterable[Record]) -> bool:
    """Whether the smoke test passed. Any other violation is left for the scenarios to show."""
    return any(isinstance(record, Expectation) and record.held for record in history)


def watched(history: Iterable[Record]) -> set[str]:
    """The values of `resource` with which a fault would hit one of the subject's watches."""
    watches = (r for r in history if isinstance(r, Request) and r.verb == "watch")
    return {resource for watch in watches for resource in watch.aimed_at_as}


def with_likely_cause(result: Result, history: Sequence[Record], subject: Subject) -> Result:
    """Adds to the first violation why the subject may have left the pod alone, and its output."""
    why = likely_cause(history, subject.scheduler_name, subject.not_run)
    if not why or not result.violations or result.failed_checks - {"progress", "expectation"}:
        return result
    lines = [f"Likely cause: {why}."]
    log = Path(result.logs[0]).read_text(errors="replace") if result.logs else ""
    if log:
        lines += ["Its output ends:", *log.splitlines()[-15:]]
    first, *others = result.violations
    first = dataclasses.replace(first, advice="\n".join(lines)[:4000])
    return replace(result, violations=[first, *others])


def likely_cause(
    history: Iterable[Record], scheduler_name: str, not_run: Sequence[str] = ()
) -> str | None:
    """A guess at why a running subject never tried to bind the pod, from its requests."""
    requests = [record for record in history if isinstance(record, Request)]
    reads = [r for r in requests if r.resource == "pods" and r.verb in ("list", "watch")]
    if not reads or any(r.resource in ("pods/binding", "bindings") for r in requests):
        return None
    asked = {name for r in reads for name in re.findall(r"schedulerName==?([\w.-]+)", r.selector)}
    if asked and scheduler_name not in asked:
        return f"it asks for the pods of {min(asked)!r}; pass --scheduler-name {min(asked)}"
    if all(r.namespace not in ("", "default") for r in reads):
        return f"it reads only the namespace {reads[0].namespace}, and the pod is in default"
    if not_run:
        return (
            f"it read the pods and asked to bind none, and may need {' or '.join(not_run)}, which"
            " its manifests run and no entry under `processes` does"
        )
    return (
        f"it read the pods and asked to bind none. The pod's schedulerName is {scheduler_name!r}: "
        "if it answers to another, pass --scheduler-name. If it needs a label or an annotation "
        "on its pods, give them under `pods` in a subject file"
    )
