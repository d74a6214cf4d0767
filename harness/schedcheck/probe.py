"""One plain pod, tried first, so that a subject that cannot work fails once and not in every
scenario."""

from collections.abc import Collection, Iterable
from pathlib import Path

from schedcheck.documents import Where
from schedcheck.history.records import Expectation, Record, Request
from schedcheck.scenario import faults, steps
from schedcheck.scenario.model import Scenario, Step

_NOWHERE = Where(Path("first-pod"))

PROBE = Scenario(
    id="first-pod",
    about="One plain pod on one empty node is bound.",
    steps=(
        Step(steps.Nodes(names="node-1"), "nodes: node-1", _NOWHERE),
        Step(steps.Pods(name="first-pod"), "pods: first-pod", _NOWHERE),
        Step(steps.Expect(pods="first-pod", state="bound"), "expect: first-pod bound", _NOWHERE),
    ),
)


def pod_was_bound(history: Iterable[Record]) -> bool:
    """Any other flaw is left for the scenarios to show."""
    return any(isinstance(record, Expectation) and record.held for record in history)


def watched(history: Iterable[Record]) -> set[str]:
    return {r.resource for r in history if isinstance(r, Request) and r.verb == "watch"}


def unwatched(scenario: Scenario, resources: Collection[str]) -> str | None:
    """A scheduler may poll, and then a fault on its watches could never fire."""
    for fault in scenario.actions(faults.OnWatches):
        if not (fault.resource in resources if fault.resource else resources):
            return f"the subject does not watch {fault.resource or 'anything'}"
    return None
