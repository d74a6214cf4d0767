"""One plain pod, tried first, so that a subject that cannot work fails once and not in every
scenario."""

from collections.abc import Iterable
from pathlib import Path

from schedcheck.documents import Where
from schedcheck.history.records import Expectation, Record
from schedcheck.scenario import steps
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
