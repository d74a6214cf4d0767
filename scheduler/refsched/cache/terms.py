"""Inter-pod affinity terms, and an index of those that placed pods hold against newcomers."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from refsched.cache.columns import bump
from refsched.cache.selectors import Selector, SelectorIndex, from_api, matches
from refsched.cache.tallies import PodSet
from refsched.objects import Namespace, Pod
from refsched.objects.affinity import PodTerm


class Term(NamedTuple):
    topology_key: str
    selector: Selector
    namespaces: frozenset[str]
    namespace_selector: Selector | None

    @classmethod
    def of(cls, term: PodTerm, owner: Pod) -> "Term":
        by_label = None if term.namespace_selector is None else from_api(term.namespace_selector)
        names = term.namespaces or ((owner.namespace,) if by_label is None else ())
        return cls(term.topology_key, from_api(term.label_selector), frozenset(names), by_label)

    def covers(self, name: str, namespaces: Mapping[str, Namespace]) -> bool:
        if name in self.namespaces or self.namespace_selector is None:
            return name in self.namespaces
        labels = namespaces[name].metadata.labels if name in namespaces else {}
        return matches(self.namespace_selector, labels)

    def pods(self, namespaces: Mapping[str, Namespace]) -> PodSet:
        if self.namespace_selector is None:
            return PodSet(self.namespaces, self.selector)
        if not self.namespace_selector:
            return PodSet(None, self.selector)
        chosen = (name for name in namespaces if self.covers(name, namespaces))
        return PodSet(self.namespaces.union(chosen), self.selector)


def preferences(pod: Pod) -> Iterator[tuple[Term, int]]:
    """The pod's preferred terms with their weights, negative for anti-affinity."""
    affinity = pod.spec.affinity
    for sign, wishes in ((+1, affinity.pod_affinity), (-1, affinity.pod_anti_affinity)):
        for each in wishes.preferred:
            yield Term.of(each.pod_affinity_term, pod), sign * each.weight


class HeldTerms:
    """For each distinct term, the total weight with which the pods of each row hold it."""

    def __init__(self) -> None:
        self._weights: dict[Term, dict[int, int]] = {}
        self._index: SelectorIndex[Term] = SelectorIndex()

    def adjust(self, term: Term, row: int, weight: int) -> None:
        if term not in self._weights:
            self._weights[term] = {}
            self._index.add(term, term.selector)
        bump(self._weights[term], row, weight)
        if not self._weights[term]:
            del self._weights[term]
            self._index.remove(term, term.selector)

    def about(
        self, pod: Pod, namespaces: Mapping[str, Namespace]
    ) -> list[tuple[Term, dict[int, int]]]:
        """The terms that select this pod, each with its weight by row."""
        terms = self._index.matching(pod.metadata.labels)
        return [(t, self._weights[t]) for t in terms if t.covers(pod.namespace, namespaces)]
