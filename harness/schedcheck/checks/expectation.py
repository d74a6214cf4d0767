"""The scenario's own `expect` steps hold."""

from collections.abc import Iterator

from schedcheck.checks import story
from schedcheck.checks.findings import Evidence, Finding, in_order
from schedcheck.history.records import Expectation
from schedcheck.history.whole import History

ID = "expectation"


def check(history: History) -> Iterator[Finding]:
    for expectation in history.all(Expectation):
        if not expectation.held:
            where = f"line {expectation.line}: " if expectation.line else ""
            found = f": {expectation.message}" if expectation.message else ""
            evidence = in_order(
                story.around(history, expectation.t),
                *(_life_of(history, pod, expectation.t) for pod in expectation.pods[:2]),
                [Evidence(expectation.t, "step", f"did not hold: {expectation.text}")],
            )
            yield Finding(ID, f"{where}{expectation.text}{found}", evidence, about=expectation.text)


def _life_of(history: History, key: str, until: float) -> Iterator[Evidence]:
    if pod := history.timeline.pod(key, history.timeline.position(until)):
        milestones = (pod.created, pod.placed, pod.deleted)
        yield from (story.changed(edit) for edit in milestones if edit and edit.t <= until)
        yield from story.warnings(history, pod)
        attempts = history.calls_on("pods/binding", key, until)
        yield from (story.asked(history, call) for call in attempts[-2:])
