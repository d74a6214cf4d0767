"""The terms of inter-pod affinity and anti-affinity.

`matchLabelKeys` and `mismatchLabelKeys` need no code: the apiserver folds them into
`labelSelector` when the pod is created, and later changes of its labels do not count.
"""

from typing import Literal

from schedcheck.history.records import Obj
from schedcheck.history.state import ClusterState
from schedcheck.rules.pods import labels, namespace
from schedcheck.rules.selectors import selects

READS = frozenset({"Namespace", "Node", "Pod"})


def required(pod: Obj, kind: Literal["podAffinity", "podAntiAffinity"]) -> list[Obj]:
    affinity = pod["spec"].get("affinity", {}).get(kind, {})
    return affinity.get("requiredDuringSchedulingIgnoredDuringExecution") or []


def matches(term: Obj, owner: Obj, other: Obj, cluster: ClusterState) -> bool:
    """Whether a term of the pod `owner` is about the pod `other`."""
    if not selects(term.get("labelSelector"), labels(other)):
        return False
    listed, selector = term.get("namespaces", ()), term.get("namespaceSelector")
    if not listed and selector is None:
        return namespace(other) == namespace(owner)
    home = cluster.get("Namespace", namespace(other))
    return namespace(other) in listed or selects(selector, labels(home) if home else {})
