"""Notes on the pods that the checks had to leave out."""

from collections.abc import Iterator

from schedcheck.checks.findings import (
    NOT_JUDGED,
    Finding,
    Ref,
    finding,
    name,
    not_judged,
    partly_judged,
)
from schedcheck.checks.guarantees import placement
from schedcheck.checks.guarantees.progress.features import needed_by
from schedcheck.checks.guarantees.progress.waits import waits
from schedcheck.model.history import History
from schedcheck.objects import Obj
from schedcheck.rules import claims_of, unmodelled
from schedcheck.rules.filters import devices, resources


def notes(history: History) -> Iterator[Finding]:
    yield from placement.found(NOT_JUDGED, history)
    cursor = history.cursor()
    for pod, _, until in sorted(history.derived(waits), key=lambda wait: wait.until):
        if pod.placed:
            continue
        last = pod.edits[-1].object
        if claims_of(last) or "resourceClaims" in last["spec"]:  # else no state bears on it
            cursor.seek(history.timeline.position(until))
        unclaimed = [feature for feature in needed_by(pod) if feature not in history.start.features]
        if what := unmodelled(last, cursor.cluster):
            if not _is_too_large(history, last):
                yield partly_judged(pod.key, what)
        elif unclaimed:
            message = (
                f"pod {name(pod.key)} may wait: the subject does not claim {', '.join(unclaimed)}"
            )
            yield finding(NOT_JUDGED, [Ref("Pod", pod.key)], message, rule="unclaimed")
        elif why := devices.undecided(last, cursor.cluster):
            yield not_judged(pod.key, why)


def _is_too_large(history: History, pod: Obj) -> bool:
    """Whether no node could have held the pod even when empty, so that it surely had to wait."""
    empty = history.cursor().cluster
    lacking = (resources.lacking(pod, node, empty) for node in history.derived(_nodes))
    return all(resource in ("cpu", "memory") for resource in lacking)  # others may be devices


def _nodes(history: History) -> list[Obj]:
    return [edit.object for edit in history.timeline.edits if edit.kind == "Node"]
