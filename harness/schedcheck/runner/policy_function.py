"""Asks a subject's policy function about the waiting pods, and records what it says."""

import copy

from schedcheck.history.records import Declined
from schedcheck.objects.meta import key, name, uid
from schedcheck.objects.pods import finished, waiting
from schedcheck.runner.recorder import Recorder
from schedcheck.subjects.policy import Allows


class PolicyFunction:
    def __init__(self, allows: Allows | None, recorder: Recorder) -> None:
        self._allows, self._recorder = allows, recorder
        self._asked_as_of, self._done = 0, 0.0
        self._declined: dict[str, tuple[str, ...]] = {}

    def ask(self, *, every: float = 0) -> None:
        """Asks if a pod or a node has changed, at most so often. The function is given copies."""
        recorder = self._recorder
        cluster, version = recorder.replay.cluster, recorder.activity.versions
        if not self._allows or version == self._asked_as_of or recorder.now() < self._done + every:
            return
        self._asked_as_of = version
        pods, nodes = recorder.look(lambda: [list(cluster.all(kind)) for kind in ("Pod", "Node")])
        pods, nodes = copy.deepcopy((pods, nodes))
        placed = [pod for pod in pods if pod["spec"].get("nodeName") and not finished(pod)]
        for pod in pods:
            if waiting(pod, cluster.subject.name):
                declined = tuple(sorted(name(n) for n in nodes if not self._allows(pod, n, placed)))
                if declined != self._declined.get(uid(pod), ()):
                    self._declined[uid(pod)] = declined
                    recorder.emit(
                        Declined(t=recorder.now(), pod=key(pod), uid=uid(pod), nodes=declined)
                    )
        self._done = recorder.now()
