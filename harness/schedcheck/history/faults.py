"""When each fault was in force."""

import math
from dataclasses import dataclass

from schedcheck.history.records import Fault

STANDING = frozenset(
    {"partition", "latency", "stall-watch", "pause", "revoke", "restart-apiserver"}
)
"""Faults that last until they are healed. The others act on one request or stream at a time."""


@dataclass
class Spell:
    """A fault that fired, from then until it was over."""

    fault: Fault
    since: float
    until: float

    def aims_at(self, resource: str) -> bool:
        """Whether it acts on this resource, or on one that stands or falls with it."""
        aim = self.fault.resource
        return aim is None or family(aim) == family(resource)

    def covers(self, replica: str, resource: str) -> bool:
        return self.fault.replica in (None, replica) and self.aims_at(resource)


def family(resource: str) -> str:
    """ "pods" for "pods/status", and for either way to bind."""
    return "pods" if resource == "bindings" else resource.split("/")[0]


class Faults:
    def __init__(self) -> None:
        self.spells: dict[int, Spell] = {}
        self.armed: dict[int, Fault] = {}
        self.unhealed: set[int] = set()

    def feed(self, fault: Fault) -> None:
        spell = self.spells.get(fault.id)
        if fault.phase == "armed":
            self.armed[fault.id] = fault
            self.unhealed.add(fault.id)
        elif fault.phase == "healed":
            self.unhealed.discard(fault.id)
            if spell and fault.kind in STANDING:
                spell.until = fault.t
        elif spell:
            spell.until = max(spell.until, fault.t)
        else:
            until = math.inf if fault.kind in STANDING else fault.t
            self.spells[fault.id] = Spell(fault, self._began(fault), until)
            self.unhealed.add(fault.id)

    def _began(self, fault: Fault) -> float:
        """A revocation or restart bites from when it is armed, whenever its firing is noticed."""
        early = fault.kind in ("revoke", "restart-apiserver")
        return self.armed.get(fault.id, fault).t if early else fault.t

    def of(self, *kinds: str) -> list[Spell]:
        return [spell for spell in self.spells.values() if spell.fault.kind in kinds]

    def never_fired(self) -> list[Fault]:
        return [fault for fault in self.armed.values() if fault.id not in self.spells]
