"""A node attaches only so many volumes of each CSI driver, as its CSINode says.

A driver can also ask that its pods keep off the nodes where it is not installed.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from refsched.cache.attachments import UNLIMITED
from refsched.cache.change import Change
from refsched.cache.cluster import Cluster
from refsched.cache.disks import MIGRATED, disks_in, disks_of
from refsched.cache.pod_info import PodInfo
from refsched.objects import CSIDriver, PersistentVolume, StorageClass
from refsched.plugins.plugin import Plugin, Refusal

OVER_LIMIT = "node(s) exceed max volume count"
NO_DRIVER = "node(s) did not have the CSI driver {} installed"


class _Attachable(NamedTuple):
    driver: str
    handle: str


class NodeVolumeLimits(Plugin):
    helped_by = Change.POD_LEFT | Change.STORAGE

    def filter(self, info: PodInfo, cluster: Cluster) -> Iterator[Refusal]:
        if not info.pod.spec.volumes:
            return
        wanted = _mounted_by(info, cluster)
        for driver in {volume.driver for volume in wanted}:
            settings = cluster.known(CSIDriver).get(driver)
            if settings and settings.spec.prevent_pod_scheduling_if_missing:
                yield Refusal(NO_DRIVER.format(driver), ~cluster.attachments.installed(driver))
            limits = cluster.attachments.limits(driver)
            if limits.min() == UNLIMITED:
                continue
            # Count exactly only where a cheap overestimate passes the limit.
            at_most = cluster.residents.stats["volumes"] + cluster.attachments.counts()
            over = at_most + len(wanted) > limits
            for row in np.flatnonzero(over).tolist():
                over[row] = _exceeds(int(limits[row]), driver, wanted, row, cluster)
            yield Refusal(OVER_LIMIT, over, evictable=True)


def _exceeds(limit: int, driver: str, wanted: set[_Attachable], row: int, cluster: Cluster) -> bool:
    """A volume that a pod on the node already mounts is free. A mere attachment may be leaving."""
    volumes = len(wanted) // 8 + 3 * int(cluster.residents.stats["volumes"][row])
    cluster.work.spend(5 + volumes, "counting attached volumes")
    mounted = {
        volume for info in cluster.residents.on(row) for volume in _mounted_by(info, cluster)
    }
    new = sum(volume.driver == driver for volume in wanted - mounted)
    attached = sum(volume.driver == driver for volume in mounted | _attached_to(row, cluster))
    return new > 0 and attached + new > limit


def _mounted_by(info: PodInfo, cluster: Cluster) -> set[_Attachable]:
    volumes = {_Attachable(disk.driver, disk.id) for disk in disks_of(info.pod) if disk.driver}
    for key in info.claims:
        if (claim := cluster.storage.claims.get(key)) is None:
            continue
        if volume := cluster.storage.volumes.get(claim.spec.volume_name):
            volumes.update(_behind(volume))
        elif its_class := cluster.known(StorageClass).get(claim.class_name):
            driver = MIGRATED.get(its_class.provisioner, its_class.provisioner)
            volumes.add(_Attachable(driver, f"to be made for {key}"))
    return volumes


def _attached_to(row: int, cluster: Cluster) -> set[_Attachable]:
    names = cluster.attachments.volumes_on(cluster.nodes.name(row))
    volumes = filter(None, map(cluster.storage.volumes.get, names))
    return {attachable for volume in volumes for attachable in _behind(volume)}


def _behind(volume: PersistentVolume) -> list[_Attachable]:
    if csi := volume.spec.csi:
        return [_Attachable(csi.driver, csi.volume_handle)]
    return [_Attachable(disk.driver, disk.id) for disk in disks_in(volume.spec) if disk.driver]
