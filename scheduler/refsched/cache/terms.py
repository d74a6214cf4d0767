"""Inter-pod affinity terms, and an index of those that placed pods hold against newcomers."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from refsched.cache.columns import Memo, bump, bump_within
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
        for stated in wishes.preferred:
            yield Term.of(stated.pod_affinity_term, pod), sign * stated.weight


class HeldTerms:
    """For each distinct term, the total weight with which the pods of each row hold it."""

    def __init__(self) -> None:
        # Terms that differ only in their topology key are filed, and matched, as one.
        self._weights: dict[Term, dict[str, dict[int, int]]] = {}
        self._index: SelectorIndex[Term] = SelectorIndex()
        # How many of the filed terms look at each label key.
        self._keys: dict[str, int] = {}
        self._matching = Memo(64)

    def adjust(self, term: Term, row: int, weight: int) -> None:
        key, term = term.topology_key, term._replace(topology_key="")
        if term not in self._weights:
            self._weights[term] = {}
            self._index.add(term, term.selector)
            self._count_keys(term, +1)
        bump_within(self._weights[term], key, row, weight)
        if not self._weights[term]:
            del self._weights[term]
            self._index.remove(term, term.selector)
            self._count_keys(term, -1)

    def about(self, pod: Pod, namespaces: Mapping[str, Namespace]) -> dict[str, dict[int, int]]:
        """The total weight of the terms that select this pod, by topology key and then by row."""
        if not self._weights:
            return {}
        labels = {key: value for key, value in pod.metadata.labels.items() if key in self._keys}
        terms = self._matching(frozenset(labels.items()), lambda: self._index.matching(labels))
        totals: dict[str, dict[int, int]] = {}
        for term in terms:
            if term.covers(pod.namespace, namespaces):
                for key, weights in self._weights[term].items():
                    totals[key] = _added(totals[key], weights) if key in totals else dict(weights)
        return totals

    def _count_keys(self, term: Term, sign: int) -> None:
        self._matching.clear()
        for requirement in term.selector:
            bump(self._keys, requirement.key, sign)


def _added(totals: dict[int, int], weights: dict[int, int]) -> dict[int, int]:
    for row, weight in weights.items():
        totals[row] = totals.get(row, 0) + weight
    return totals
