"""The devices on offer, numbered, and which nodes reach them."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from refsched.cache.columns import Mask, Memo
from refsched.cache.node_selection import matching
from refsched.cache.nodes import Nodes
from refsched.objects.devices import Attribute, Device, DeviceId, ResourceSlice, SliceSpec


class Offer(NamedTuple):
    """One device of a slice."""

    id: DeviceId
    slice: SliceSpec
    device: Device
    # The field, alpha in 1.34, that keeps it from being allocated, or "".
    unsupported: str

    @property
    def entries(self) -> int:
        """How many attributes and capacities the device has."""
        return len(self.device.attributes) + len(self.device.capacity)

    def attribute(self, qualified: str) -> Attribute | None:
        """A name with no domain is in the driver's."""
        value = self.device.attributes.get(qualified)
        return value or self.device.attributes.get(qualified.removeprefix(f"{self.id[0]}/"))


def offers_of(published: ResourceSlice) -> list[Offer]:
    spec = published.spec
    return [
        Offer(
            (spec.driver, spec.pool.name, device.name),
            spec,
            device,
            _unsupported(spec, device),
        )
        for device in spec.devices
    ]


def _unsupported(spec: SliceSpec, device: Device) -> str:
    fields = {
        "taints": any(taint.effect != "None" for taint in device.taints),
        "consumesCounters": device.consumes_counters,
        "bindingConditions": device.binding_conditions,
        "bindsToNode": device.binds_to_node,
        "allowMultipleAllocations": device.allow_multiple_allocations,
        "perDeviceNodeSelection": spec.per_device_node_selection,
    }
    return next((name for name, used in fields.items() if used), "")


class Inventory:
    """The newest generation of every pool. Good until a slice, a class or the nodes change."""

    def __init__(
        self, slices: Iterable[ResourceSlice], offers: Mapping[str, list[Offer]], nodes: Nodes
    ) -> None:
        self.epoch = nodes.epoch
        self.memo = Memo(256)
        self.offers: list[Offer] = []
        # Pools, as (driver, name), that lack a slice, and those that name a device twice.
        self.incomplete: set[tuple[str, str]] = set()
        self.invalid: set[tuple[str, str]] = set()
        # The numbers of the devices of one node by its row, and of others with the nodes in reach.
        self._local: defaultdict[int, list[int]] = defaultdict(list)
        self._wide: list[tuple[range, Mask]] = []
        self._nodes = nodes
        for pool, current in _newest(slices).items():
            listed = [offer.id for published in current for offer in offers[published.name]]
            if any(
                published.spec.pool.resource_slice_count != len(current) for published in current
            ):
                self.incomplete.add(pool)
            if len(set(listed)) < len(listed):
                self.invalid.add(pool)
            for published in current:
                self._add(published.spec, offers[published.name])
        self.numbers = {offer.id: number for number, offer in enumerate(self.offers)}
        self.free: Mask = np.ones(len(self.offers), np.bool_)

    def in_reach(self, row: int) -> list[int]:
        """The node's own devices come first, so that those which others can use are spared."""
        wide = [number for numbers, reach in self._wide if reach[row] for number in numbers]
        self._nodes.work.spend(1 + (len(self._wide) + len(wide)) // 16, "searching for devices")
        return self._local.get(row, []) + wide

    def reaching(self, numbers: Iterable[int]) -> set[int]:
        """The rows of the nodes that reach any of these devices."""
        numbers = set(numbers)
        own = {self._nodes.find(self.offers[number].slice.node_name) for number in numbers}
        rows = {row for row in own if row is not None}
        for devices, reach in self._wide if None in own else ():
            if not numbers.isdisjoint(devices):
                rows.update(np.flatnonzero(reach).tolist())
        return rows

    def _add(self, spec: SliceSpec, offers: list[Offer]) -> None:
        numbers = range(len(self.offers), len(self.offers) + len(offers))
        self.offers += offers
        if not spec.node_name:
            if spec.all_nodes or spec.node_selector or spec.per_device_node_selection:
                self._wide.append((numbers, matching(self._nodes, spec.node_selector)))
        elif (row := self._nodes.find(spec.node_name)) is not None:
            self._local[row] += numbers


def _newest(slices: Iterable[ResourceSlice]) -> dict[tuple[str, str], list[ResourceSlice]]:
    pools: dict[tuple[str, str], list[ResourceSlice]] = {}
    for published in sorted(
        slices, key=lambda published: (-published.spec.pool.generation, published.name)
    ):
        current = pools.setdefault((published.spec.driver, published.spec.pool.name), [])
        if not current or current[0].spec.pool.generation == published.spec.pool.generation:
            current.append(published)
    return pools
