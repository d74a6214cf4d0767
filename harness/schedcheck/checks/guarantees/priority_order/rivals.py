"""For each bind or allocation, the waiting pods that may have had a better right to its room."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator

from schedcheck.checks.guarantees.progress.waits import waits
from schedcheck.history.commits import Commit
from schedcheck.history.timeline import PodHistory
from schedcheck.model.history import History
from schedcheck.objects.pods import priority
from schedcheck.objects.resource_claims import CLAIM, resource_claim_keys
from schedcheck.rules import pods

_Alike = dict[bytes, dict[PodHistory, None]]


def rivals(
    history: History, earners: Collection[PodHistory], writes: Iterable[tuple[Commit, PodHistory]]
) -> Iterator[tuple[Commit, list[PodHistory]]]:
    """Those that outrank its pod, or equal it and may have earned room, the highest first.

    Of pods that are alike only the oldest is given, so a long queue costs no more than a short one.
    """
    spans = history.derived(waits)
    if not earners and len({priority(wait.pod.created.object) for wait in spans}) < 2:
        return
    events = [(w.since, True, w.pod) for w in spans] + [(w.until, False, w.pod) for w in spans]
    events.sort(key=lambda event: (event[0], not event[1]), reverse=True)
    queues: dict[tuple[int, bool], _Alike] = defaultdict(lambda: defaultdict(dict))
    for bind, own in writes:
        while events and events[-1][0] < bind.edit.t:
            _, arrives, pod = events.pop()
            queue = queues[priority(pod.created.object), pod in earners]
            shape = pod.uid.encode() if pod in earners else _shape(history, pod)
            queue[shape][pod] = None
            if not arrives:
                del queue[shape][pod]
                if not queue[shape]:
                    del queue[shape]
        rank = (priority(own.created.object), False)
        ahead = (queues[each] for each in sorted(queues, reverse=True) if each > rank)
        oldest = [next(iter(alike)) for queue in ahead for alike in queue.values()]
        if found := [pod for pod in oldest if pod is not own]:
            yield bind, found


def _shape(history: History, pod: PodHistory) -> bytes:
    last = pod.edits[-1].object
    return pods.shape(last, [_wanted(history, each) for each in resource_claim_keys(last)])


def _wanted(history: History, claim: str) -> object:
    """What a resource claim asks for, which pods with claims of their own can have in common."""
    return [edit.object.get("spec") for edit in history.timeline.of(CLAIM, claim)[:1]]
