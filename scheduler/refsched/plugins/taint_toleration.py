"""A pod must tolerate a node's hard taints, and avoids the soft ones that it does not."""

from collections.abc import Iterator

import numpy as np

from refsched.cache.change import Change
from refsched.cache.cluster import Cluster
from refsched.cache.columns import Ints, Mask
from refsched.cache.node_selection import (
    barred_by_taint,
    in_the_way,
    spend_on_taints,
    taint_sets,
    tolerated,
)
from refsched.cache.nodes import Nodes
from refsched.cache.pod_info import PodInfo
from refsched.objects.affinity import Toleration
from refsched.plugins.plugin import MAX_POINTS, Plugin, Refusal, Score, relative_to_best

# It names no taint: whoever can read a pod's events may not be allowed to read nodes.
UNTOLERATED = "node(s) had untolerated taint(s)"


class TaintToleration(Plugin):
    weight = 3
    measure = "soft taints not tolerated"
    helped_by = Change.NODE_TAINTS

    def filter(self, info: PodInfo, cluster: Cluster) -> Iterator[Refusal]:
        barred = barred_by_taint(cluster.nodes, info.pod.spec.tolerations)
        if barred is not None:
            yield Refusal(UNTOLERATED, barred)

    def detail(self, refusal: Refusal, info: PodInfo, cluster: Cluster, row: int) -> str:
        taints = in_the_way(cluster.nodes[row].spec.taints, info.pod.spec.tolerations)
        return ", ".join(f"{t.key}{'=' if t.value else ''}{t.value}:{t.effect}" for t in taints)

    def score(self, info: PodInfo, cluster: Cluster, feasible: Mask) -> Score:
        nodes, tolerations = cluster.nodes, info.pod.spec.tolerations
        counts = nodes.memo(("soft taints", tolerations), lambda: _soft_taints(nodes, tolerations))
        if counts is None:
            return nodes.memo("no soft taints", lambda: _full_marks(nodes))
        return Score(counts, MAX_POINTS - relative_to_best(counts, feasible))


def _soft_taints(nodes: Nodes, tolerations: tuple[Toleration, ...]) -> Ints | None:
    spend_on_taints(nodes, tolerations)
    counts = np.zeros(nodes.size, np.int64)
    for taints, rows in taint_sets(nodes).items():
        soft = (taint for taint in taints if taint.effect == "PreferNoSchedule")
        counts[rows] = sum(not tolerated(taint, tolerations) for taint in soft)
    return counts if counts.any() else None


def _full_marks(nodes: Nodes) -> Score:
    return Score(np.zeros(nodes.size, np.int64), np.full(nodes.size, MAX_POINTS))
