"""Finds devices on one node for all the unallocated claims of a pod."""

from collections.abc import Callable
from typing import NamedTuple

from refsched.cache.inventory import Inventory
from refsched.cache.work import Work
from refsched.objects.devices import Ask, Attribute, Constraint, Request

SEARCH_LIMIT = 10_000
"""Choices of subrequests and of values to match that are tried on one node."""
_MOST_RESULTS = 32  # that the API allows in one claim
_TASK = "searching for devices"

Needs = tuple[tuple[tuple[Request, ...], tuple[Constraint, ...]], ...]
"""The requests and constraints of each claim."""
Verdicts = Callable[[Ask], list[bool | str]]
"""For each device by number, whether the selectors accept it, or why one fails."""


class Choice(NamedTuple):
    """One way to serve a request."""

    claim: int
    request: Request
    ask: Ask
    wanted: int
    # The numbers of the devices that could serve it. In a solution, of those that do.
    devices: list[int]

    def is_among(self, names: tuple[str, ...]) -> bool:
        """Whether a constraint or a configuration that lists these requests applies."""
        return not names or self.request.name in names or self.request.name_of(self.ask) in names


class Failure(NamedTuple):
    claim: int
    request: str
    why: str
    # Whether the cause is other than a lack of free devices, and so belongs in the pod's event.
    unusual: bool = False


class _Abort(Exception):
    pass


class Search:
    """Picks a subrequest for each request in order of preference, then a value for each
    constraint. What is left is a bipartite matching, so counts cost no backtracking."""

    def __init__(
        self,
        needs: Needs,
        inventory: Inventory,
        verdicts: Verdicts,
        row: int,
        limit: int,
        work: Work,
    ) -> None:
        self.tries = 0
        self._limit = limit
        self._work = work
        self._inventory = inventory
        self._verdicts = verdicts
        self._in_reach = inventory.in_reach(row)
        self._requests = [
            (n, request) for n, (requests, _) in enumerate(needs) for request in requests
        ]
        self._constraints = [(n, rule) for n, (_, rules) in enumerate(needs) for rule in rules]
        work.spend(5 + (len(self._requests) + len(self._constraints)) // 8, _TASK)
        self._failure, self._depth = Failure(0, "", ""), -1

    def run(self) -> list[Choice] | Failure:
        """The failure is that of the furthest request that was reached."""
        try:
            solution = self._extend([], [])
        except _Abort as abort:
            return self._failure._replace(why=str(abort), unusual=True)
        return self._failure if solution is None else solution

    def _extend(self, chosen: list[Choice], solution: list[Choice]) -> list[Choice] | None:
        if len(chosen) == len(self._requests):
            return solution
        claim, request = self._requests[len(chosen)]
        for ask in request.asks:
            failure = Failure(claim, request.name_of(ask), "")
            try:
                choice = self._choice(claim, request, ask, failure)
                solved = self._solve([*chosen, choice]) if isinstance(choice, Choice) else None
            except _Abort:
                self._failure = failure
                raise
            if isinstance(choice, Failure):
                failure = choice
            elif solved is None:
                failure = failure._replace(why=self._conflict([*chosen, choice]))
            elif (complete := self._extend([*chosen, choice], solved)) is not None:
                return complete
            if len(chosen) > self._depth and failure.why:
                self._failure, self._depth = failure, len(chosen)
        return None

    def _choice(self, claim: int, request: Request, ask: Ask, failure: Failure) -> Choice | Failure:
        inventory, verdicts = self._inventory, self._verdicts(ask)
        self._work.spend(5 + len(self._in_reach) // 3, _TASK)
        wants_all = ask.allocation_mode == "All"
        matching, usable, obstacle = 0, [], ""
        for number in self._in_reach:
            if (verdict := verdicts[number]) is False:
                continue
            matching += verdict is True
            offer, free = inventory.offers[number], ask.admin_access or inventory.free[number]
            if verdict is not True:
                if free or wants_all:
                    raise _Abort(f"a selector fails: {verdict}")
            elif offer.unsupported:
                obstacle = f"a device has {offer.unsupported}, which refsched does not support"
            elif offer.id[:2] in inventory.invalid:
                obstacle = "a pool names a device twice"
            elif wants_all and offer.id[:2] in inventory.incomplete:
                obstacle = "a pool is not completely published"
            elif free:
                usable.append(number)
        wanted = max(matching, 1) if wants_all else ask.count
        if len(usable) >= wanted:
            return Choice(claim, request, ask, wanted, usable)
        reached = len(self._in_reach)
        counts = f"of {reached} devices in reach, {matching} match and {len(usable)} of those"
        why = f"needs {'all' if wants_all else wanted}; {counts} are free"
        return failure._replace(why=obstacle or why, unusual=bool(obstacle))

    def _solve(self, chosen: list[Choice]) -> list[Choice] | None:
        return None if _is_too_large(chosen) else self._constrain(chosen, 0)

    def _constrain(self, chosen: list[Choice], done: int) -> list[Choice] | None:
        """Tries each value for the next constraint, if the devices suffice without it."""
        self.tries += 1
        if self.tries > self._limit:
            raise _Abort("the search for devices reached its limit")
        if (solution := _match(chosen, self._work)) is None or done == len(self._constraints):
            return solution
        claim, rule = self._constraints[done]
        bound = [choice.claim == claim and choice.is_among(rule.requests) for choice in chosen]
        if not any(bound):
            return self._constrain(chosen, done + 1)
        offers, name = self._inventory.offers, rule.match_attribute
        values = dict.fromkeys(offers[n].attribute(name) for n in chosen[bound.index(True)].devices)
        for value in (candidate for candidate in values if candidate and candidate != Attribute()):
            self._work.spend(sum(len(choice.devices) for choice in chosen) // 3, _TASK)
            narrowed = list(chosen)
            for index, choice in enumerate(chosen):
                if bound[index]:
                    alike = [n for n in choice.devices if offers[n].attribute(name) == value]
                    narrowed[index] = choice._replace(devices=alike)
            if (solution := self._constrain(narrowed, done + 1)) is not None:
                return solution
        return None

    def _conflict(self, chosen: list[Choice]) -> str:
        if _is_too_large(chosen):
            return f"a claim can have at most {_MOST_RESULTS} devices"
        if _match(chosen, self._work) is None:
            return "the pod's other requests need the same devices"
        names = dict.fromkeys(rule.match_attribute for _, rule in self._constraints)
        return f"too few free devices have the same {' and '.join(names)}"


def _is_too_large(chosen: list[Choice]) -> bool:
    return (
        sum(choice.wanted for choice in chosen if choice.claim == chosen[-1].claim) > _MOST_RESULTS
    )


def _match(chosen: list[Choice], work: Work) -> list[Choice] | None:
    """Gives each choice its number of devices, and no device to two, by augmenting paths."""
    work.spend(2 + len(chosen) + sum(len(choice.devices) for choice in chosen) // 4, _TASK)
    if any(len(choice.devices) < choice.wanted for choice in chosen):
        return None
    owners: dict[int, int] = {}

    def gain(taker: int, visited: set[int]) -> bool:
        visited.add(taker)
        devices = chosen[taker].devices
        device = next((n for n in devices if n not in owners), None)
        if device is None:
            work.spend(1 + len(devices) // 8, _TASK)
            swaps = (n for n in devices if owners[n] not in visited and gain(owners[n], visited))
            device = next(swaps, None)
        if device is not None:
            owners[device] = taker
        return device is not None

    if not all(gain(taker, set()) for taker, c in enumerate(chosen) for _ in range(c.wanted)):
        return None
    return [
        choice._replace(devices=[n for n in choice.devices if owners.get(n) == taker])
        for taker, choice in enumerate(chosen)
    ]
