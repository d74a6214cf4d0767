"""The scenario's own `expect` steps hold."""

from collections.abc import Iterator

from schedcheck.checks import evidence
from schedcheck.checks.findings import Evidence, Finding, Guarantee, Ref, in_order
from schedcheck.history.records import Expectation
from schedcheck.model.history import History

ID = "expectation"


def check(history: History) -> Iterator[Finding]:
    for expectation in history.all(Expectation):
        if not expectation.held:
            where = f"line {expectation.line}: " if expectation.line else ""
            instead = f": {expectation.message}" if expectation.message else ""
            lines = in_order(
                evidence.around(history, expectation.t),
                *(_milestones(history, pod, expectation.t) for pod in expectation.pods[:2]),
                [Evidence(expectation.t, "step", f"did not hold: {expectation.text}")],
            )
            pods = tuple(Ref("Pod", pod) for pod in expectation.pods)
            message = f"{where}{expectation.text}{instead}"
            yield Finding(ID, message, lines, about=expectation.text, objects=pods)


def _milestones(history: History, key: str, until: float) -> Iterator[Evidence]:
    if pod := history.timeline.pod(key, history.timeline.position(until)):
        milestones = (pod.created, pod.placed, pod.deleted)
        yield from (evidence.changed(edit) for edit in milestones if edit and edit.t <= until)
        yield from evidence.warnings(history, pod)
        attempts = history.calls_on("pods/binding", key, until)
        yield from (evidence.asked(history, call) for call in attempts[-2:])


GUARANTEE = Guarantee(
    id=ID,
    check=check,
    needs=set(),
    timed=True,
    title="It does not do what a scenario expects",
    remedy="Start from the step that did not hold.",
)
