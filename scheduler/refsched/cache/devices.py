"""Which devices are taken: by a claim's allocation, or by a hold for one that is to be written."""

from collections.abc import Hashable, Iterable

from refsched.cache.change import Change
from refsched.cache.columns import bump
from refsched.cache.inventory import Inventory, Offer, offers_of
from refsched.cache.nodes import Nodes
from refsched.cache.placement import Grant
from refsched.objects.devices import Allocation, DeviceId, ResourceClaim, ResourceSlice


class Devices:
    def __init__(
        self, nodes: Nodes, slices: dict[str, ResourceSlice], claims: dict[str, ResourceClaim]
    ) -> None:
        self.claims = claims
        self._nodes = nodes
        self._slices = slices
        self._offers: dict[str, list[Offer]] = {}
        # How many devices the slices list.
        self.count = 0
        self._inventory: Inventory | None = None
        self._takers: dict[DeviceId, int] = {}
        # Those of the takers that are a claim's status, and no mere hold.
        self.allocated: dict[DeviceId, int] = {}
        # By the claim's UID, then by holder. None if the holder only needs a reservation.
        self._holds: dict[str, dict[Hashable, Allocation | None]] = {}

    @property
    def inventory(self) -> Inventory:
        if self._inventory is None or self._inventory.epoch != self._nodes.epoch:
            self._inventory = Inventory(self._slices.values(), self._offers, self._nodes)
            numbers = self._inventory.numbers
            self._inventory.free[[numbers[id] for id in self._takers if id in numbers]] = False
        return self._inventory

    def allocation_of(self, claim: ResourceClaim) -> Allocation | None:
        """What the claim has, or is about to get."""
        held = self._holds.get(claim.uid, {}).values()
        return claim.status.allocation or next(filter(None, held), None)

    def consumers(self, claim: ResourceClaim) -> set[Hashable]:
        """The UIDs of those that the claim is reserved for, or is about to be."""
        holders = (holder for holder in self._holds.get(claim.uid, ()) if isinstance(holder, str))
        return {*holders, *(consumer.uid for consumer in claim.status.reserved_for)}

    def forget_results(self) -> None:
        if self._inventory:
            self._inventory.memo.clear()

    def class_seen(self) -> Change:
        self._inventory = None
        return Change.DEVICES

    def slice_seen(self, name: str, old: ResourceSlice | None, new: ResourceSlice | None) -> Change:
        if old and new and old.spec == new.spec:
            return Change.NONE
        self._inventory = None
        self.count -= len(self._offers.pop(name, ()))
        if new:
            self._offers[name] = offers_of(new)
            self.count += len(self._offers[name])
        return Change.DEVICES

    def claim_seen(self, old: ResourceClaim | None, new: ResourceClaim | None) -> Change:
        before, after = (claim.status.allocation if claim else None for claim in (old, new))
        for allocation, sign in (before, -1), (after, +1):
            self._count(allocation, sign)
            for result in allocation.devices.results if allocation else ():
                if not result.admin_access:
                    bump(self.allocated, result.id, sign)
        if not old or not new or len(new.status.reserved_for) < len(old.status.reserved_for):
            return Change.DEVICES
        expected = before is None and after in self._holds.get(new.uid, {}).values()
        return Change.NONE if before == after or expected else Change.DEVICES

    def hold(self, holder: Hashable, grants: Iterable[Grant]) -> None:
        """The holder is a pod's UID, or any other object for a write in flight."""
        for claim, allocation in grants:
            self._holds.setdefault(claim.uid, {})[holder] = allocation
            self._count(allocation, +1)

    def release(self, holder: Hashable, grants: Iterable[Grant]) -> Change:
        """Undoes `hold`. That is news unless each claim is seen with what was held for it."""
        change = Change.NONE
        for claim, allocation in grants:
            del self._holds[claim.uid][holder]
            if not self._holds[claim.uid]:
                del self._holds[claim.uid]
            self._count(allocation, -1)
            now = self.claims.get(claim.key)
            if allocation and not (now and now.status.allocation == allocation):
                change = Change.DEVICES
        return change

    def _count(self, allocation: Allocation | None, sign: int) -> None:
        for result in allocation.devices.results if allocation else ():
            if not result.admin_access:
                bump(self._takers, id := result.id, sign)
                if self._inventory and (number := self._inventory.numbers.get(id)) is not None:
                    self._inventory.free[number] = id not in self._takers
