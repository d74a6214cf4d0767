"""The class of each backend. Its fields say what the backend can do, with no cluster running."""

from schedcheck.clusters.kind.cluster import KindBackend
from schedcheck.clusters.local import LocalCluster
from schedcheck.clusters.protocol import Cluster

BACKENDS: dict[str, type[Cluster]] = {
    LocalCluster.backend: LocalCluster,
    KindBackend.backend: KindBackend,
}
