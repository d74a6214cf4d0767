"""How a pod's unbound claims would get their volumes, worked out for every node at once."""

import math
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import numpy as np

from refsched.cache.cluster import Cluster
from refsched.cache.columns import Ints, Mask
from refsched.cache.free_volumes import MATCHING, NO_VOLUME, request_of, size_of
from refsched.cache.node_selection import with_labels
from refsched.cache.nodes import Nodes
from refsched.cache.placement import Placement, VolumeMatch
from refsched.cache.pod_info import PodInfo
from refsched.cache.reach import Reach
from refsched.cache.selectors import from_api
from refsched.objects import (
    CSIDriver,
    CSIStorageCapacity,
    PersistentVolume,
    PersistentVolumeClaim,
    StorageClass,
)
from refsched.objects.meta import Requirement
from refsched.objects.quantity import amount

_NO_PROVISIONER = ("", "kubernetes.io/no-provisioner")


def waits_for_consumer(claim: PersistentVolumeClaim, cluster: Cluster) -> bool:
    its_class = cluster.known(StorageClass).get(claim.class_name)
    return its_class is not None and its_class.volume_binding_mode == "WaitForFirstConsumer"


@contextmanager
def nominees_volumes_held(info: PodInfo, cluster: Cluster) -> Iterator[None]:
    """Inside the block, the free volumes that nominees ahead of the pod need are not on offer."""
    nominations, storage = cluster.pods.nominations, cluster.storage
    if not (nominations.on and _needs_a_plan(info, cluster)):
        yield
        return
    with ExitStack() as holds:
        with cluster.work.at_most_half():  # costly nominees must not get this pod refused
            for nominee, row in nominations.all_ahead_of(info):
                if _needs_a_plan(nominee, cluster):
                    placement = VolumePlan.of(nominee, cluster).on(row)
                    storage.hold(nominee.pod.uid, placement)
                    holds.callback(storage.release, nominee.pod.uid, placement, landed=False)
        yield


def _needs_a_plan(info: PodInfo, cluster: Cluster) -> bool:
    """Whether some of the pod's claims are unbound, and all of those wait for a consumer."""
    unbound = [c for c in map(cluster.storage.claims.get, info.claims) if not (c and c.bound)]
    return bool(unbound) and all(c and waits_for_consumer(c, cluster) for c in unbound)


class VolumePlan:
    """Gives each claim what it was promised, else the smallest free volume, else a new one.

    Good only until the cluster next changes. The claims must exist and wait for a consumer.
    """

    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._promised: list[VolumeMatch] = []
        # For each other claim, the slot of its free volume on each node.
        self._offers: list[tuple[PersistentVolumeClaim, Ints]] = []
        self.lacks_volume: Mask = np.zeros(cluster.nodes.size, np.bool_)
        self.lacks_space: Mask = np.zeros(cluster.nodes.size, np.bool_)

    @classmethod
    def of(cls, info: PodInfo, cluster: Cluster) -> "VolumePlan":
        plan = cls(cluster)
        claims = (cluster.storage.claims[key] for key in info.claims)
        for claim in sorted((claim for claim in claims if not claim.bound), key=request_of):
            plan._add(claim)
        for name in {claim.class_name for claim, _ in plan._offers}:
            plan._check_space(cluster.known(StorageClass)[name])
        return plan

    def on(self, row: int) -> Placement:
        free = self._cluster.storage.free
        offers = [(claim, int(slots[row])) for claim, slots in self._offers]
        matches = [VolumeMatch(claim, free[slot]) for claim, slot in offers if slot != NO_VOLUME]
        provisions = tuple(claim for claim, slot in offers if slot == NO_VOLUME)
        return Placement(self._cluster.nodes.name(row), (*self._promised, *matches), provisions)

    def _add(self, claim: PersistentVolumeClaim) -> None:
        nodes, storage = self._cluster.nodes, self._cluster.storage
        nodes.spend(10, MATCHING)
        if volume := next((v for v in storage.promised(claim) if _will_bind(v, claim)), None):
            # The volume controller binds these two whatever we do, so nothing else is an option.
            self._promised.append(VolumeMatch(claim, volume))
            self.lacks_volume |= ~Reach.of(volume).nodes(nodes)
            return
        if selected := storage.selected_node(claim):
            slots = np.full(nodes.size, NO_VOLUME)
            self.lacks_volume |= np.arange(nodes.size) != nodes.rows.get(selected, -1)
        else:
            slots = storage.free.smallest(claim, [taken for _, taken in self._offers])
        self._offers.append((claim, slots))
        its_class = self._cluster.known(StorageClass)[claim.class_name]
        self.lacks_volume |= (slots == NO_VOLUME) & ~_provisions_on(its_class, nodes)

    def _check_space(self, its_class: StorageClass) -> None:
        """Rules out nodes whose published capacity cannot hold all new volumes of the class."""
        cluster = self._cluster
        driver = cluster.known(CSIDriver).get(its_class.provisioner)
        if driver is None or not driver.spec.storage_capacity:
            return
        cluster.work.spend(len(cluster.known(CSIStorageCapacity)) // 8, MATCHING)
        pools: defaultdict[int, list[CSIStorageCapacity]] = defaultdict(list)
        for pool in cluster.known(CSIStorageCapacity).values():
            if pool.storage_class_name == its_class.name:
                served = with_labels(cluster.nodes, from_api(pool.node_topology))
                rows = np.flatnonzero(served).tolist()
                cluster.work.spend(len(rows) // 8, MATCHING)
                for row in rows:
                    pools[row].append(pool)
        offers = [
            (c, slots) for c, slots in reversed(self._offers) if c.class_name == its_class.name
        ]
        for row, _ in cluster.nodes:
            cluster.work.spend((1 + len(offers)) * (1 + len(pools[row])), MATCHING)
            new = [claim for claim, slots in offers if slots[row] == NO_VOLUME]
            self.lacks_space[row] |= not _all_fit(new, pools[row])


def _will_bind(volume: PersistentVolume, claim: PersistentVolumeClaim) -> bool:
    return (
        size_of(volume) >= request_of(claim)
        and volume.spec.volume_mode == claim.spec.volume_mode
        and volume.spec.volume_attributes_class_name == claim.spec.volume_attributes_class_name
    )


def _provisions_on(its_class: StorageClass, nodes: Nodes) -> Mask:
    allowed = np.zeros(nodes.size, np.bool_)
    if its_class.provisioner in _NO_PROVISIONER:
        return allowed
    for term in its_class.allowed_topologies:
        if labels := term.match_label_expressions:
            allowed |= with_labels(
                nodes, tuple(Requirement(e.key, "In", e.values or ()) for e in labels)
            )
    return allowed if its_class.allowed_topologies else nodes.present


def _all_fit(largest_first: list[PersistentVolumeClaim], pools: list[CSIStorageCapacity]) -> bool:
    """Whether the claims fit together, each taken from the fullest pool that can still make it."""
    left = [math.inf if p.capacity is None else amount("storage", p.capacity) for p in pools]
    for claim in largest_first:
        size = request_of(claim)
        # One that is being provisioned may be out of the published capacity already.
        taken = 0 if claim.selected_node else size
        able = [i for i, pool in enumerate(pools) if _can_make(pool, size) and left[i] >= taken]
        if not able:
            return False
        if left[fullest := min(able, key=left.__getitem__)] != math.inf:
            left[fullest] -= taken
    return True


def _can_make(pool: CSIStorageCapacity, size: int) -> bool:
    largest = pool.capacity if pool.maximum_volume_size is None else pool.maximum_volume_size
    return largest is not None and amount("storage", largest) >= size
