"""Each required affinity term finds a pod in the node's topology domain.

The API lets each term be met by a different pod. kube-scheduler counts only pods that match
all the terms at once. Both readings are accepted, and neither is demanded.
"""

from typing import NamedTuple

from schedcheck.history.records import Obj
from schedcheck.history.state import ClusterState
from schedcheck.rules.affinity_terms import READS, matches, required
from schedcheck.rules.pods import everyone_else, labels, name
from schedcheck.rules.rule import Rule
from schedcheck.rules.selectors import describe


class _Domains(NamedTuple):
    """For each term, the values of its topology key where a pod runs that matches..."""

    term: list[set[str]]  # ...that term
    every_term: list[set[str]]  # ...all the terms
    may_found_group: bool  # the pod matches its own terms, and no pod in any domain does


def refuse(pod: Obj, node: Obj, cluster: ClusterState) -> str | None:
    for index, term in enumerate(required(pod, "podAffinity")):
        label = term["topologyKey"]
        if label not in labels(node):
            return f"{name(node)} has no label {label}, which the pod's affinity needs"
        found = cluster.memo(_domains, pod)
        if labels(node)[label] not in found.term[index] and not found.may_found_group:
            return (
                f"the pod's affinity needs a pod with {describe(term.get('labelSelector'))} "
                f"in {label}={labels(node)[label]}, and there is none"
            )
    return None


def doubt(pod: Obj, node: Obj, cluster: ClusterState) -> str | None:
    for index, term in enumerate(required(pod, "podAffinity")):
        found, value = cluster.memo(_domains, pod), labels(node).get(term["topologyKey"])
        if not found.may_found_group and value not in found.every_term[index]:
            return "no one pod matches all the affinity terms"
        if found.term[index] and value not in found.term[index]:
            return "the pod is the first to match all its affinity terms, but not each of them"
    return None


def _domains(pod: Obj, cluster: ClusterState) -> _Domains:
    terms = required(pod, "podAffinity")
    one: list[set[str]] = [set() for _ in terms]
    every: list[set[str]] = [set() for _ in terms]
    for other, node in everyone_else(pod, cluster):
        matched = [matches(term, pod, other, cluster) for term in terms]
        for index, term in enumerate(terms):
            if matched[index] and (value := labels(node).get(term["topologyKey"])) is not None:
                one[index].add(value)
                if all(matched):
                    every[index].add(value)
    first = not any(every) and all(matches(term, pod, pod, cluster) for term in terms)
    return _Domains(one, every, first)


RULE = Rule("pod-affinity", "legal-placement", READS, refuse, doubt)
