"""When the pods that end by themselves will do so."""

from schedcheck.clusters.run_time import ending
from schedcheck.history.records import Change
from schedcheck.objects.meta import deleting, uid
from schedcheck.objects.pods import finished, node_of

_KUBELET_LAG = 5.0  # a real one reports an end so much later


class Endings:
    def __init__(self) -> None:
        self._due: dict[str, dict[str, float]] = {}  # by UID, and by what would end the pod
        self.count = 0  # of those that have ended

    def feed(self, change: Change) -> None:
        pod = change.object
        if change.event == "deleted" or finished(pod) or not node_of(pod):
            self.count += self._due.pop(uid(pod), None) is not None
            return
        if end := ending(pod):
            due, phase = self._due.setdefault(uid(pod), {}), pod.get("status", {}).get("phase")
            if phase == "Running":
                due.pop("Pending", None)  # it was taken to start at once
            due.setdefault(str(phase), change.t + end.seconds)
        if deleting(pod):
            grace = pod["metadata"].get("deletionGracePeriodSeconds", 0)
            self._due.setdefault(uid(pod), {}).setdefault(f"grace {grace}", change.t + grace)

    def one_is_due(self, now: float, by: float) -> bool:
        """Whether a pod that has not ended yet will have by that time."""
        return any(now - _KUBELET_LAG < min(due.values()) <= by for due in self._due.values())
