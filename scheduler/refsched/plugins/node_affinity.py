"""A node must match the pod's selector and required affinity, and gains by each preferred term."""

from collections.abc import Iterator

import numpy as np

from refsched.cache.change import Change
from refsched.cache.cluster import Cluster
from refsched.cache.columns import Ints, Mask
from refsched.cache.node_selection import matching_term, selected_by
from refsched.cache.nodes import Nodes
from refsched.cache.pod_info import PodInfo
from refsched.objects.affinity import PreferredNodeTerm
from refsched.plugins.plugin import Plugin, Refusal, Score, relative_to_best

MISMATCH = "node(s) didn't match Pod's node affinity/selector"


class NodeAffinity(Plugin):
    weight = 2
    measure = "weight of the matching preferred terms"
    helped_by = Change.NODE_LABELS

    def filter(self, info: PodInfo, cluster: Cluster) -> Iterator[Refusal]:
        spec = info.pod.spec
        if spec.node_selector or spec.affinity.node_affinity.required is not None:
            yield Refusal(MISMATCH, ~selected_by(cluster.nodes, info.pod))

    def score(self, info: PodInfo, cluster: Cluster, feasible: Mask) -> Score | None:
        nodes, terms = cluster.nodes, info.pod.spec.affinity.node_affinity.preferred
        if not terms:
            return None
        weights = nodes.memo(("preferred", terms), lambda: _weights(nodes, terms))
        return Score(weights, relative_to_best(weights, feasible))


def _weights(nodes: Nodes, terms: tuple[PreferredNodeTerm, ...]) -> Ints:
    weights = np.zeros(nodes.size, np.int64)
    for term in terms:
        weights += term.weight * matching_term(nodes, term.preference)
    return weights
