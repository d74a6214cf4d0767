"""The terms of inter-pod affinity and anti-affinity, and the domains in which they find pods.

`matchLabelKeys` and `mismatchLabelKeys` need no code: the apiserver folds them into
`labelSelector` when the pod is created, and later changes of its labels do not count.
"""

from collections.abc import Iterator
from typing import Literal

from schedcheck.history.groupings import Frozen, Grouping, Groups
from schedcheck.history.state import ClusterState
from schedcheck.objects import Obj
from schedcheck.objects.meta import labels, namespace
from schedcheck.rules.label_index import NAMESPACE, Needs, needs, tagged
from schedcheck.rules.pods import domain_of
from schedcheck.rules.selectors import selects

READS = frozenset({"Namespace", "Node", "Pod"})


def required(pod: Obj, kind: Literal["podAffinity", "podAntiAffinity"]) -> list[Frozen]:
    """The pod's required terms. One that names no namespace is given the pod's own."""
    affinity = pod["spec"].get("affinity", {}).get(kind, {})
    return [
        Frozen(term)
        if term.get("namespaces") or term.get("namespaceSelector") is not None
        else Frozen(term, namespaces=[namespace(pod)])
        for term in affinity.get("requiredDuringSchedulingIgnoredDuringExecution") or ()
    ]


def matches(term: Obj, other: Obj, cluster: ClusterState) -> bool:
    """Whether one of the `required` terms is about a pod."""
    if not selects(term.get("labelSelector"), labels(other)):
        return False
    if namespace(other) in term.get("namespaces", ()):
        return True
    home = cluster.get("Namespace", namespace(other))
    return selects(term.get("namespaceSelector"), labels(home) if home else {})


def term_needs(term: Obj) -> Needs:
    of_labels, listed = needs(term.get("labelSelector")), term.get("namespaces")
    if term.get("namespaceSelector") is None:
        return [*of_labels, [(NAMESPACE, each) for each in listed or ()]]
    return of_labels if listed else of_labels + needs(term["namespaceSelector"], NAMESPACE)


def domains(label: str, terms: list[Frozen], cluster: ClusterState) -> Groups:
    """The placed pods that match all the terms, by their node's value of a label."""
    within = tagged("Pod", [each for term in terms for each in term_needs(term)])
    return cluster.groups(Grouping("Pod", _domain, (label, *terms), within))


def _domain(pod: Obj, cluster: ClusterState, label: str, *terms: Obj) -> Iterator[str]:
    if all(matches(term, pod, cluster) for term in terms):
        yield from domain_of(pod, cluster, label)
