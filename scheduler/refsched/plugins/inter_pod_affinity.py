"""Pods attract and repel each other, across the nodes that share a topology label's value."""

from collections.abc import Iterator

import numpy as np

from refsched.cache.change import Change
from refsched.cache.cluster import Cluster
from refsched.cache.columns import Ints, Mask, dense
from refsched.cache.pod_info import PodInfo
from refsched.cache.selectors import cost_of
from refsched.cache.tallies import PodSet
from refsched.cache.terms import HeldTerms, Term, preferences
from refsched.objects import Pod
from refsched.plugins.plugin import MAX_POINTS, Plugin, Refusal, Score

NOT_NEAR = "node(s) didn't match pod affinity rules"
TOO_NEAR = "node(s) didn't match pod anti-affinity rules"
REPELLED = "node(s) didn't satisfy existing pods anti-affinity rules"


class InterPodAffinity(Plugin):
    weight = 2
    measure = "weight attracting less repelling"
    helped_by = (
        Change.POD_PLACED
        | Change.POD_LEFT
        | Change.NODE_LABELS
        | Change.NODE_REMOVED
        | Change.NAMESPACE_LABELS
    )
    # A configuration may set these. The first is the pull of a placed pod's required affinity.
    hard_weight = 1
    only_for_preferring_pods = False

    def filter(self, info: PodInfo, cluster: Cluster) -> Iterator[Refusal]:
        pod, affinity = info.pod, info.pod.spec.affinity
        if required := affinity.pod_affinity.required:
            yield Refusal(NOT_NEAR, ~_near_all([Term.of(t, pod) for t in required], pod, cluster))
        for stated in affinity.pod_anti_affinity.required:
            yield Refusal(
                TOO_NEAR, _selected_near(Term.of(stated, pod), cluster) > 0, evictable=True
            )
        repelled = _held_near(cluster.residents.repelling, pod, cluster)
        if repelled is not None and repelled.any():
            yield Refusal(REPELLED, repelled > 0, evictable=True)

    def score(self, info: PodInfo, cluster: Cluster, feasible: Mask) -> Score | None:
        own = list(preferences(info.pod))
        if self.only_for_preferring_pods and not own:
            return None
        required = _held_near(cluster.residents.requiring, info.pod, cluster)
        preferred = _held_near(cluster.residents.preferring, info.pod, cluster)
        if not own and required is None and preferred is None:
            return None
        raw = np.zeros(cluster.nodes.size, np.int64)
        for term, weight in own:
            raw += weight * _selected_near(term, cluster)
        if required is not None:
            raw += self.hard_weight * required
        if preferred is not None:
            raw += preferred
        lowest, highest = raw[feasible].min(), raw[feasible].max()
        share = (raw - lowest) / max(highest - lowest, 1)
        return Score(raw, (MAX_POINTS * share).astype(np.int64))


def _selected_near(term: Term, cluster: Cluster) -> Ints:
    counts = cluster.residents.tallies.count(_pods_of(term, cluster))
    return cluster.nodes.domains(term.topology_key).around(counts)


def _pods_of(term: Term, cluster: Cluster) -> PodSet:
    """The pods that one of the pod's own terms selects. Counts the work of applying the term."""
    work = 15 + cluster.nodes.size // 150
    if term.namespace_selector:
        work += len(cluster.namespaces) * cost_of(term.namespace_selector)
    cluster.work.spend(work, "applying its pod affinity terms")
    return term.pods(cluster.namespaces)


def _held_near(held: HeldTerms, pod: Pod, cluster: Cluster) -> Ints | None:
    """For each node, the weight of placed pods' terms about this pod. None if there are none.

    The terms are not this pod's doing, so they do not count as its work.
    """
    if not (by_key := held.about(pod, cluster.namespaces)):
        return None
    nodes = cluster.nodes
    total = np.zeros(nodes.size, np.int64)
    for key in by_key.keys() & nodes.label_keys():
        total += nodes.domains(key).around(dense(by_key[key], nodes.size))
    return total


def _near_all(terms: list[Term], pod: Pod, cluster: Cluster) -> Mask:
    """The nodes near, by every term, a pod that meets all of the terms."""
    wanted = _intersection([_pods_of(term, cluster) for term in terms])
    counts = cluster.residents.tallies.count(wanted)
    domains = [cluster.nodes.domains(key) for key in {term.topology_key for term in terms}]
    near_all, labelled = np.ones((2, cluster.nodes.size), np.bool_)
    near_any = False
    for by_key in domains:
        near = by_key.around(counts) > 0
        near_any |= bool(near.any())
        near_all &= near
        labelled &= by_key.labelled
    is_first_of_its_group = not near_any and wanted.holds(pod)
    allowed: Mask = labelled if is_first_of_its_group else near_all
    return allowed


def _intersection(sets: list[PodSet]) -> PodSet:
    scopes = [pod_set.namespaces for pod_set in sets if pod_set.namespaces is not None]
    selector = tuple(requirement for pod_set in sets for requirement in pod_set.selector)
    return PodSet(frozenset.intersection(*scopes) if scopes else None, selector)
