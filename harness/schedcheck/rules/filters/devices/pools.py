"""The devices that drivers publish, which nodes reach them, and which claims hold them."""

import functools
import json
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from schedcheck.history.groupings import Grouping
from schedcheck.history.state import ClusterState
from schedcheck.objects import Obj
from schedcheck.objects.meta import labels, name
from schedcheck.objects.resource_claims import CLAIM, SLICE, device_id, results
from schedcheck.rules.selectors import selects_node

PoolId: TypeAlias = tuple[str, str]  # the driver, and the pool's name
Defect: TypeAlias = Literal["incomplete", "invalid"]

_PLAIN_FIELDS = frozenset({"name", "basic", "attributes", "capacity"})
_SCALARS = frozenset({"string", "int", "bool", "version"})


@dataclass(frozen=True, eq=False, slots=True)
class Device:
    id: str
    pool: PoolId
    reach: Obj  # what holds its `nodeName`, `nodeSelector` or `allNodes`
    attributes: dict[str, tuple[str, Any]]  # by full name, the type and the value
    facts: str  # what a selector sees
    alpha: str | None  # a field of it whose effect is not modelled
    shareable: bool

    def reaches(self, node: Obj) -> bool:
        if selector := self.reach.get("nodeSelector"):
            return selects_node(selector, labels(node), name(node))
        return bool(self.reach.get("allNodes")) or self.reach.get("nodeName") == name(node)


def pool_of(resource_slice: Obj) -> PoolId:
    return resource_slice["spec"]["driver"], resource_slice["spec"]["pool"]["name"]


def slices(pool: PoolId, cluster: ClusterState) -> Collection[Obj]:
    """A pool's slices of every generation."""
    return cluster.find(_BY_POOL, pool)


def newest(pool: PoolId, cluster: ClusterState) -> list[Obj]:
    """The slices that count: those of the pool's highest generation, whichever nodes they name."""
    parts = slices(pool, cluster)
    highest = max(map(generation, parts), default=0)
    return [part for part in parts if generation(part) == highest]


def generation(resource_slice: Obj) -> int:
    return int(resource_slice["spec"]["pool"].get("generation", 0))


def defect(pool: PoolId, cluster: ClusterState) -> Defect | None:
    parts = newest(pool, cluster)
    counts = {part["spec"]["pool"].get("resourceSliceCount", 1) for part in parts}
    if len(parts) < min(counts, default=0):
        return "incomplete"
    names = Counter(device.id for part in parts for device in devices_in(part))
    return "invalid" if counts != {len(parts)} or max(names.values(), default=1) > 1 else None


def slices_for(node: Obj, cluster: ClusterState) -> Iterator[Obj]:
    """The slices that count and that may have devices for a node."""
    yield from cluster.find(_CURRENT, name(node))
    for each in cluster.find(_CURRENT, None):
        selector = each["spec"].get("nodeSelector")
        if not selector or selects_node(selector, labels(node), name(node)):
            yield each


def devices_for(node: Obj, cluster: ClusterState) -> list[Device]:
    offered = (device for part in slices_for(node, cluster) for device in devices_in(part))
    return [device for device in offered if device.reaches(node)]


def holders(device: str, cluster: ClusterState) -> Collection[Obj]:
    """The claims to which a device is allocated, other than for admin access."""
    return cluster.find(_HOLDERS, device)


def any_alpha(cluster: ClusterState) -> bool:
    return cluster.has(_ALPHA, True)


def devices_in(resource_slice: Obj) -> list[Device]:
    return _parsed(_ByIdentity(resource_slice))


class _ByIdentity:
    """Lets an object, which is never edited, be the key of a cache."""

    def __init__(self, obj: Obj) -> None:
        self.obj = obj

    def __hash__(self) -> int:
        return id(self.obj)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _ByIdentity) and self.obj is other.obj


@functools.lru_cache(maxsize=16384)
def _parsed(resource_slice: _ByIdentity) -> list[Device]:
    spec, pool = resource_slice.obj["spec"], pool_of(resource_slice.obj)
    # In v1beta1 all but a device's name is under `basic`.
    return [_device(each | each.get("basic", {}), pool, spec) for each in spec.get("devices") or ()]


def _device(device: Obj, pool: PoolId, spec: Obj) -> Device:
    def full(short: str) -> str:
        return short if "/" in short else f"{pool[0]}/{short}"

    attributes = {full(k): next(iter(v.items())) for k, v in device.get("attributes", {}).items()}
    capacity = {full(k): ("quantity", v["value"]) for k, v in device.get("capacity", {}).items()}
    shareable = bool(device.get("allowMultipleAllocations"))
    facts = {"driver": pool[0], "attributes": attributes, "capacity": capacity}
    alpha = [field for field, value in device.items() if value and field not in _PLAIN_FIELDS]
    if any(kind not in _SCALARS for kind, _ in attributes.values()):
        alpha.append("list attributes")
    return Device(
        id="/".join((*pool, device["name"])),
        pool=pool,
        reach=device if spec.get("perDeviceNodeSelection") else spec,
        attributes=attributes,
        facts=json.dumps(facts | {"allowMultipleAllocations": shareable}),
        alpha=min(alpha, default=None),
        shareable=shareable,
    )


def _node_if_newest(resource_slice: Obj, cluster: ClusterState) -> Iterator[str | None]:
    if generation(resource_slice) == generation(newest(pool_of(resource_slice), cluster)[0]):
        yield resource_slice["spec"].get("nodeName") or None


def _held(claim: Obj, cluster: ClusterState) -> list[str]:
    return [device_id(result) for result in results(claim) if not result.get("adminAccess")]


_BY_POOL = Grouping(SLICE, lambda each, _: [pool_of(each)])
_CURRENT = Grouping(SLICE, _node_if_newest)
_ALPHA = Grouping(SLICE, lambda each, _: [any(device.alpha for device in devices_in(each))])
_HOLDERS = Grouping(CLAIM, _held)
