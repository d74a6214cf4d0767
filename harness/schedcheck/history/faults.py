"""When each fault was in force."""

import math
from dataclasses import dataclass

from schedcheck.history.records import Fault, Outcome, Request

_STANDING = ("partition", "latency", "hold", "stall-watch", "pause", "revoke", "restart-apiserver")
"""Faults that last until they are healed. The others are over with the request that they hit."""

_PER_REQUEST = ("latency", "hold", "stall-watch", "reject", "lose-reply")
"""These fire with the name of one request. What they aim at is in the record that arms them."""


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

    def feed(self, fault: Fault) -> None:
        spell = self.spells.get(fault.id)
        if fault.phase == "armed":
            self.armed[fault.id] = fault
        elif spell and fault.phase == "healed":
            spell.until = min(spell.until, fault.t)
        elif spell:
            spell.until = max(spell.until, fault.t)
        elif fault.phase == "fired":
            aim = self.armed.get(fault.id, fault) if fault.kind in _PER_REQUEST else fault
            until = math.inf if fault.kind in _STANDING else fault.t
            self.spells[fault.id] = Spell(aim, fault.t, until)

    def of(self, *kinds: str) -> list[Spell]:
        return [spell for spell in self.spells.values() if spell.fault.kind in kinds]

    def blamed(self, request: Request, fault: int | None, *kinds: str) -> list[Spell]:
        """The fault that a link named, and those of these kinds that are in force on a request."""
        return [
            spell
            for spell in self.spells.values()
            if spell.fault.id == fault
            or (
                spell.fault.kind in kinds
                and spell.until == math.inf
                and spell.covers(request.replica, request.resource)
            )
        ]

    def at_server(self, request: Request, outcome: Outcome, aftermath: float) -> list[Spell]:
        """The revocations and restarts that explain an error which no link injected."""
        status = outcome.status or 500
        injected = outcome.fault is not None and outcome.status is None
        if injected or (status < 500 and status not in (401, 403, 410, 429)):
            return []
        return [
            spell
            for spell in self.of("revoke", "restart-apiserver")
            if request.t < spell.until + aftermath
            and (spell.fault.kind != "revoke" or status == 403)
            and spell.covers(request.replica, request.resource)
        ]

    def never_fired(self) -> list[Fault]:
        return [fault for fault in self.armed.values() if fault.id not in self.spells]
