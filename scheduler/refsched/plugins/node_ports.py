"""No two pods on a node may listen on the same host port."""

from collections.abc import Iterator

import numpy as np

from refsched.cache.change import Change
from refsched.cache.cluster import Cluster
from refsched.cache.pod_info import ANY_ADDRESS, PodInfo
from refsched.plugins.plugin import Plugin, Refusal

IN_USE = "node(s) didn't have free ports for the requested pod ports"


class NodePorts(Plugin):
    helped_by = Change.POD_LEFT

    def filter(self, info: PodInfo, cluster: Cluster) -> Iterator[Refusal]:
        if not info.ports:
            return
        in_use = np.zeros(cluster.nodes.size, np.bool_)
        for protocol, port, wanted in info.ports:
            users = cluster.residents.ports.get((protocol, port), ())
            cluster.work.spend(2 + len(users) // 8, "comparing host ports")
            clashes = [
                row for row, held in users if held == wanted or ANY_ADDRESS in (held, wanted)
            ]
            in_use[clashes] = True
        yield Refusal(IN_USE, in_use, evictable=True)
