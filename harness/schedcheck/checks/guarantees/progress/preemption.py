"""Where a subject that claims `preemption` has to make room for a pod."""

from collections.abc import Iterator

from schedcheck.history.state import ClusterState
from schedcheck.model.history import History
from schedcheck.objects import Obj
from schedcheck.objects.meta import deleting, key
from schedcheck.objects.pods import priority
from schedcheck.rules import nodes_to_clear


def nodes_owed(history: History, pod: Obj, cluster: ClusterState) -> Iterator[str]:
    """There are none while victims that may be this pod's are still stopping."""
    nodes = list(nodes_to_clear(pod, cluster))
    nominated = pod.get("status", {}).get("nominatedNodeName")
    stopping = (
        other
        for node in ([nominated] if nominated else nodes)
        for other in cluster.pods_on(node)
        if deleting(other) and priority(other) < priority(pod)
    )
    return iter(() if nodes and any(_was_evicted(history, p) for p in stopping) else nodes)


def _was_evicted(history: History, pod: Obj) -> bool:
    """Whether the subject asked for it to go, even if it was going already."""
    deletes = [c for c in history.calls_on("pods", key(pod)) if c.request.verb == "delete"]
    marks = [c for c in history.calls_on("pods/status", key(pod)) if c.write.disruption]
    return bool(deletes or marks or history.calls_on("pods/eviction", key(pod)))
