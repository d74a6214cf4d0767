"""Fencing rule 2: the first list of a term, which no earlier write can make untrue."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Iterator
from typing import TypeVar

from refsched.api.backoff import OnError, go_on, persist
from refsched.api.client import Client
from refsched.api.errors import Withheld
from refsched.api.reading import Listing, list_kind, read
from refsched.api.writing import PREEMPTED
from refsched.fencing.in_flight import InFlight, Target
from refsched.fencing.touch import ANNOTATION, could_take_devices, outdate
from refsched.objects import Kind, Object, PersistentVolume, PersistentVolumeClaim, Pod
from refsched.objects.devices import DELETE_PROTECTION, ResourceClaim

log = logging.getLogger(__name__)
T = TypeVar("T")

_TOUCHES_IN_FLIGHT = 32


async def fenced_list(
    client: Client,
    kind: Kind,
    in_flight: InFlight,
    names: frozenset[str],
    on_error: OnError = go_on,
) -> Listing:
    """Lists a kind so that every earlier leader's write is in the result, or can never land.

    Targets that no touch can change stay on `in_flight`. Raises Withheld if one of
    them could take devices.
    """
    unchanged: list[Object] = []

    async def fence(obj: Object) -> None:
        now = await outdate(client, obj, may_give_up=True)
        if now is not None and now.version == obj.version:
            unchanged.append(now)

    async def fence_if_current(target: Target) -> None:
        key, _, version = target.rpartition("@")
        now = await persist(f"fence {key}", lambda: read(client, kind, key))
        if now is not None and now.version == version:
            await fence(now)

    async def listed() -> Listing:
        return await persist(f"list {kind.plural}", lambda: list_kind(client, kind), on_error)

    await _for_each(fence_if_current, iter(in_flight.inherited(kind)))
    _withhold_devices_for(unchanged)
    listing = await listed()
    names |= in_flight.earlier_names()
    targets = []
    if in_flight.is_unknown(kind):
        targets = [obj for obj in listing.objects if could_be_hit(obj, names)]
    if targets:
        log.info("fencing %d %s: there is no list of those in flight", len(targets), kind.plural)
        shared = iter(targets)
        del listing, targets  # or two versions of every object would be in memory at once
        await _for_each(fence, shared)
        listing = await listed()
    in_flight.fenced(kind, but=unchanged)
    _withhold_devices_for(unchanged)
    return listing


def could_be_hit(obj: Object, names: frozenset[str]) -> bool:
    """Whether a leader would ever send a placement write for this version of the object."""
    match obj:
        case Pod():
            return awaits_placement(obj, names) or _is_marked(obj)
        case PersistentVolume():
            return obj.spec.claim_ref is None
        case PersistentVolumeClaim():
            return not obj.bound
        case ResourceClaim():
            # Admission may have dropped the annotation that marks an allocated claim.
            return bool(obj.status.allocation) or is_marked_claim(obj)
    return False


def is_marked_claim(claim: ResourceClaim) -> bool:
    """Whether the claim is marked: if unallocated, by the finalizer that it needs anyway."""
    if claim.status.allocation:
        return ANNOTATION in claim.metadata.annotations
    return DELETE_PROTECTION in claim.metadata.finalizers


def awaits_placement(pod: Pod, names: frozenset[str]) -> bool:
    spec = pod.spec
    if spec.node_name or spec.scheduler_name not in names:
        return False
    return not (spec.scheduling_gates or pod.terminating or pod.finished)


def _is_marked(pod: Pod) -> bool:
    mark = pod.condition("DisruptionTarget")
    return mark is not None and mark.reason == PREEMPTED and not pod.terminating


def _withhold_devices_for(unchanged: list[Object]) -> None:
    for obj in unchanged:
        if could_take_devices(obj):
            raise Withheld(
                f"an earlier leader may yet allocate to resourceclaim {obj.key}, which refsched "
                "cannot change. Change or delete that claim"
            )


async def _for_each(act: Callable[[T], Awaitable[object]], shared: Iterator[T]) -> None:
    async def work() -> None:
        for item in shared:
            await act(item)

    await asyncio.gather(*(work() for _ in range(_TOUCHES_IN_FLIGHT)))
