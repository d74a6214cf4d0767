"""Notes on the pods that the checks had to leave out."""

from collections.abc import Iterator

from schedcheck.checks import story
from schedcheck.checks.features import needed_by
from schedcheck.checks.findings import Finding
from schedcheck.checks.placements import rulings
from schedcheck.checks.waits import waits
from schedcheck.history.whole import History
from schedcheck.rules import unmodelled

ID = "not-judged"


def notes(history: History) -> Iterator[Finding]:
    cursor, timeline = history.cursor(), history.timeline
    for wait in sorted(history.derived(waits), key=lambda wait: wait.until):
        pod, name = wait.pod, story.name(wait.pod.key)
        unclaimed = [feature for feature in needed_by(pod) if feature not in history.start.features]
        if what := unmodelled(pod.edits[-1].object, cursor.seek(timeline.position(wait.until))):
            yield Finding(ID, f"pod {name} was not judged: it uses {what}", about=name)
        elif unclaimed and not pod.placed:
            message = f"pod {name} may wait: the subject does not claim {', '.join(unclaimed)}"
            yield Finding(ID, message, about=name)
    yield from history.derived(rulings).undecided
