"""For each bind or allocation, the waiting pods that may have had a better right to its room."""

from collections import defaultdict
from collections.abc import Collection

from schedcheck.history.timeline import PodHistory
from schedcheck.model.history import History
from schedcheck.model.waits import waits
from schedcheck.objects.pods import priority
from schedcheck.objects.resource_claims import CLAIM, resource_claim_keys
from schedcheck.rules import pods

_Alike = dict[bytes, dict[PodHistory, None]]


class Rivals:
    """The queue of waiting pods, to be asked in order of time. `earners` may have earned room."""

    def __init__(self, history: History, earners: Collection[PodHistory]) -> None:
        self._history, self._earners = history, earners
        spans = history.derived(waits)
        self.exist = bool(earners) or len({priority(wait.pod.created.object) for wait in spans}) > 1
        # (time, whether the pod arrives, pod), the next one last
        self._events = [(wait.since, True, wait.pod) for wait in spans]
        self._events += [(wait.until, False, wait.pod) for wait in spans]
        self._events.sort(key=lambda event: (event[0], not event[1]), reverse=True)
        self._queues: dict[tuple[int, bool], _Alike] = defaultdict(lambda: defaultdict(dict))

    def ahead_of(self, own: PodHistory, t: float) -> list[PodHistory]:
        """The pods that outrank this one, or equal it and may have earned room, the highest first.

        Of pods that are alike only the oldest is given, so a long queue costs no more.
        """
        self._advance(t)
        own_rank, oldest = (priority(own.created.object), False), []
        for rank in sorted(self._queues, reverse=True):
            if rank > own_rank:
                oldest += [next(iter(alike)) for alike in self._queues[rank].values()]
        return [pod for pod in oldest if pod is not own]

    def _advance(self, t: float) -> None:
        while self._events and self._events[-1][0] < t:
            _, arrives, pod = self._events.pop()
            has_earned = pod in self._earners
            queue = self._queues[priority(pod.created.object), has_earned]
            shape = pod.uid.encode() if has_earned else _shape(self._history, pod)
            queue[shape][pod] = None
            if not arrives:
                del queue[shape][pod]
                if not queue[shape]:
                    del queue[shape]


def _shape(history: History, pod: PodHistory) -> bytes:
    last = pod.edits[-1].object
    return pods.shape(last, [_wanted(history, each) for each in resource_claim_keys(last)])


def _wanted(history: History, claim: str) -> object:
    """What a resource claim asks for, which pods with claims of their own can have in common."""
    return [edit.object.get("spec") for edit in history.timeline.of(CLAIM, claim)[:1]]
