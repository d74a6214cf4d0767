"""A bound volume that is labelled with zones or regions keeps its pod inside them."""

from collections.abc import Iterator

from refsched.cache.change import Change
from refsched.cache.cluster import Cluster
from refsched.cache.pod_info import PodInfo
from refsched.cache.reach import Reach, in_zones
from refsched.plugins.plugin import Plugin, Refusal

WRONG_ZONE = "node(s) had no available volume zone"


class VolumeZone(Plugin):
    helped_by = Change.STORAGE | Change.NODE_LABELS

    def filter(self, info: PodInfo, cluster: Cluster) -> Iterator[Refusal]:
        for key in info.claims:
            claim = cluster.storage.claims.get(key)
            volume = cluster.storage.volumes.get(claim.spec.volume_name) if claim else None
            if volume is not None and (zones := Reach.of(volume).zones):
                yield Refusal(WRONG_ZONE, ~in_zones(cluster.nodes, zones))
