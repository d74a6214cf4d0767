"""Claims and volumes, as they will be once the writes of every reservation have landed.

A volume is free, held (a reservation will point it at a claim) or taken (it points at one).
A hold outlives the pod's bind until the volume is next seen: watches do not keep step.
"""

from typing import TypeVar

from refsched.cache.free_volumes import FreeVolumes
from refsched.cache.nodes import Nodes
from refsched.cache.placement import Placement
from refsched.objects import PersistentVolume, PersistentVolumeClaim

# Stands in for the UID of a pod that has been bound.
_LANDED = ""

T = TypeVar("T")


class Storage:
    def __init__(
        self,
        nodes: Nodes,
        volumes: dict[str, PersistentVolume],
        claims: dict[str, PersistentVolumeClaim],
    ) -> None:
        self.volumes = volumes
        self.claims = claims
        self.free = FreeVolumes(nodes)
        # By volume name or claim key, then by the UID of the pod that holds it.
        self._held_for: dict[str, dict[str, PersistentVolumeClaim]] = {}
        self._selected: dict[str, dict[str, str]] = {}
        # The claim that each volume points at or is held for, and the reverse.
        self._promised_to: dict[str, str] = {}
        self._promised: dict[str, set[str]] = {}

    def promised(self, claim: PersistentVolumeClaim) -> list[PersistentVolume]:
        """The volumes that point at the claim or are held for it."""
        volumes = (self.volumes[name] for name in sorted(self._promised.get(claim.key, ())))
        return [v for v in volumes if v.spec.claim_ref is None or v.spec.claim_ref.names(claim)]

    def selected_node(self, claim: PersistentVolumeClaim) -> str:
        """The node that the claim is being provisioned for, or is about to be."""
        return claim.selected_node or next(iter(self._selected.get(claim.key, {}).values()), "")

    def volume_seen(self, name: str) -> None:
        _drop(self._held_for, name, _LANDED)
        self._file(name)

    def hold(self, uid: str, placement: Placement) -> None:
        for claim, volume in placement.matches:
            self._held_for.setdefault(volume.name, {})[uid] = claim
            self._file(volume.name)
        for claim in placement.provisions:
            self._selected.setdefault(claim.key, {})[uid] = placement.node

    def release(self, uid: str, placement: Placement, *, landed: bool) -> None:
        for claim, volume in placement.matches:
            cached = self.volumes.get(volume.name)
            if landed and cached is not None and cached.version == volume.version:
                self._held_for[volume.name][_LANDED] = claim
            _drop(self._held_for, volume.name, uid)
            self._file(volume.name)
        for claim in placement.provisions:
            _drop(self._selected, claim.key, uid)

    def _file(self, name: str) -> None:
        self.free.discard(name)
        if (key := self._promised_to.pop(name, None)) is not None:
            self._promised[key].remove(name)
            if not self._promised[key]:
                del self._promised[key]
        volume = self.volumes.get(name)
        if volume is None or volume.metadata.deletion_timestamp:
            return
        holder = volume.spec.claim_ref or next(iter(self._held_for.get(name, {}).values()), None)
        if holder is not None:
            key = self._promised_to[name] = f"{holder.namespace}/{holder.name}"
            self._promised.setdefault(key, set()).add(name)
        elif volume.status.phase == "Available":
            self.free.add(volume)


def _drop(holds: dict[str, dict[str, T]], key: str, uid: str) -> None:
    if key in holds:
        holds[key].pop(uid, None)
        if not holds[key]:
            del holds[key]
