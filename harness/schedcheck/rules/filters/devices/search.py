"""Can some claims be allocated together on one node?

The search chooses an option for each request, and a value for each attribute that must match.
What is then left is a bipartite matching, so alike devices are never tried in different orders.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Mapping
from itertools import product
from typing import NamedTuple

from schedcheck.history.state import ClusterState
from schedcheck.objects import Obj
from schedcheck.objects.meta import name
from schedcheck.rules.filters.devices.pools import (
    Device,
    defect,
    devices_for,
    holders,
    pool_of,
    slices_for,
)
from schedcheck.rules.filters.devices.requests import Option, matched, requests, selects

BOUND = 2000
"""How many choices of options and of attribute values are tried for one pod on one node."""

_MOST_DEVICES = 32  # in one claim's allocation


class BeyondBound(Exception):
    pass


class _Demand(NamedTuple):
    claim: str
    option: Option
    needs: int
    candidates: list[Device]


class Search:
    """If `sure`, it counts only on what every correct scheduler would use; else on what any may.

    `taken` says whether a device is in use, by default because a claim holds it.
    """

    def __init__(
        self,
        node: Obj,
        cluster: ClusterState,
        *,
        sure: bool,
        taken: Callable[[str], object] | None = None,
    ) -> None:
        self._node, self._cluster, self._sure = name(node), cluster, sure
        self._taken = taken or (lambda device: holders(device, cluster))
        self._devices = devices_for(node, cluster)
        pools = {pool_of(each) for each in slices_for(node, cluster)}
        self._defects = {pool: fault for pool in sorted(pools) if (fault := defect(pool, cluster))}
        self._steps = 0

    def shortfall(self, claims: Mapping[str, Obj]) -> str | None:
        """Why they cannot be, given what each one wants, by its name. Raises BeyondBound."""
        for pool, fault in self._defects.items():
            if self._sure and fault == "invalid":
                return f"pool {'/'.join(pool)} is invalid"
        choices = []
        for claim, wanted in claims.items():
            for some in requests(wanted).values():
                tried = [self._demand(claim, option) for option in some]
                choices.append([each for each in tried if isinstance(each, _Demand)])
                if not choices[-1]:
                    return f"request {some[-1].name} of claim {claim} {tried[-1]}"
        rules = [(claim, *each) for claim, wanted in claims.items() for each in matched(wanted)]
        for demands in product(*choices):
            self._step()
            if _within_limit(demands) and self._satisfiable(list(demands), rules):
                return None
        which = ", ".join(claims)
        return f"no set of the free devices on {self._node} satisfies all the requests of {which}"

    def _demand(self, claim: str, option: Option) -> _Demand | str:
        if (expressions := option.expressions(self._cluster)) is None:
            return f"names the DeviceClass {option.device_class}, which does not exist"
        answers = [(device, selects(expressions, device)[0]) for device in self._devices]
        possible = [device for device, answer in answers if answer in ("yes", "unknown")]
        certain = [d for d, answer in answers if answer == "yes" and not (d.alpha or option.alpha)]
        if option.needs is None:
            for pool, fault in self._defects.items():
                if self._sure or (fault == "incomplete" and any(d.pool == pool for d in certain)):
                    return f"asks for all devices, and pool {'/'.join(pool)} is {fault}"
            if self._sure and len(possible) > len(certain):
                return "asks for all devices, and not all of them are modelled"
            needs, usable = len({d.id for d in certain}) or 1, certain or possible
        elif self._sure:
            needs, usable = option.needs, [d for d in certain if d.pool not in self._defects]
        else:
            needs, usable = option.needs, possible
        free = [d for d in usable if option.admin or d.shareable or not self._taken(d.id)]
        if len(free) < needs:
            has = f"{len(free)} free of {len(usable)} that match"
            return f"needs {needs} device{'s' * (needs > 1)}, and {self._node} has {has}"
        return _Demand(claim, option, needs, free)

    def _satisfiable(self, demands: list[_Demand], rules: list[tuple[str, str, set[str]]]) -> bool:
        if any(len(demand.candidates) < demand.needs for demand in demands):
            return False
        if not rules:
            return self._assignable(demands)
        (claim, attribute, across), *rest = rules
        bound = [demand.claim == claim and demand.option.name in across for demand in demands]
        if not any(bound):
            return self._satisfiable(demands, rest)
        devices = (d for each, b in zip(demands, bound, strict=True) if b for d in each.candidates)
        values = {repr(d.attributes.get(attribute)): d.attributes.get(attribute) for d in devices}
        for value in values.values():
            self._step()
            narrowed = [
                demand._replace(candidates=list(_having(demand, attribute, value))) if b else demand
                for demand, b in zip(demands, bound, strict=True)
            ]
            if self._satisfiable(narrowed, rest):
                return True
        return False

    def _assignable(self, demands: list[_Demand]) -> bool:
        """Whether each demand can have devices of its own, by augmenting paths."""
        units = [[self._unit(demand, device) for device in demand.candidates] for demand in demands]
        owner: dict[Hashable, int] = {}

        def grow(number: int, seen: set[int]) -> bool:
            seen.add(number)
            for unit in sorted(units[number], key=owner.__contains__):
                if unit not in owner or (owner[unit] not in seen and grow(owner[unit], seen)):
                    owner[unit] = number
                    return True
            return False

        return all(grow(n, set()) for n, demand in enumerate(demands) for _ in range(demand.needs))

    def _unit(self, demand: _Demand, device: Device) -> Hashable:
        """What two demands cannot both have."""
        if device.shareable:
            return device.id, demand.claim, demand.option.name
        return (device.id, demand.claim) if demand.option.admin and not self._sure else device.id

    def _step(self) -> None:
        self._steps += 1
        if self._steps > BOUND:
            raise BeyondBound(f"its devices on {self._node} were not settled in {BOUND:,} steps")


def _having(demand: _Demand, attribute: str, value: object) -> Iterator[Device]:
    """Under alpha features an attribute may be a list, or be derived, and so may match anything."""
    for device in demand.candidates:
        same = value is not None and device.attributes.get(attribute) == value
        if same or device.alpha or demand.option.alpha:
            yield device


def _within_limit(demands: tuple[_Demand, ...]) -> bool:
    totals: Counter[str] = Counter()
    for demand in demands:
        totals[demand.claim] += demand.needs
    return max(totals.values(), default=0) <= _MOST_DEVICES
