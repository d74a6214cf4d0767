"""A cordoned node takes only the pods that tolerate its cordon."""

from collections.abc import Iterator

import numpy as np

from refsched.cache.change import Change
from refsched.cache.cluster import Cluster
from refsched.cache.columns import Mask
from refsched.cache.node_selection import tolerated
from refsched.cache.nodes import Nodes
from refsched.cache.pod_info import PodInfo
from refsched.objects.node import Taint
from refsched.plugins.plugin import Plugin, Refusal

CORDONED = "node(s) were unschedulable"

_CORDON = Taint(key="node.kubernetes.io/unschedulable", effect="NoSchedule")


class NodeUnschedulable(Plugin):
    helped_by = Change.NODE_TAINTS

    def filter(self, info: PodInfo, cluster: Cluster) -> Iterator[Refusal]:
        cordoned = cluster.nodes.memo("cordoned", lambda: _cordoned(cluster.nodes))
        if cordoned is not None and not tolerated(_CORDON, info.pod.spec.tolerations):
            yield Refusal(CORDONED, cordoned)


def _cordoned(nodes: Nodes) -> Mask | None:
    mask = np.array([bool(node and node.spec.unschedulable) for node in nodes.objects], np.bool_)
    return mask if mask.any() else None
