"""Which requests go to the second apiserver."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from schedcheck.history.records import Fault, Record, Request, Rerouted
from schedcheck.history.replicas import called
from schedcheck.link.faults.match import Match
from schedcheck.link.http.upstream import Upstream


@dataclass(eq=False)
class _Route:
    id: int
    match: Match
    upstream: Upstream
    fired: bool = False

    def covers(self, request: Request) -> bool:
        """Whether the route takes a request.

        Reading a lease is a part of renewing it, so it goes where the writes do.
        """
        electing = request.resource == "leases" and self.match.verb and not self.match.resource
        return self.match.covers(request) and not electing


class Routes:
    """Says which apiserver each request goes to. A new route leaves open watches alone."""

    def __init__(
        self, first: Upstream, emit: Callable[[Record], None], now: Callable[[], float]
    ) -> None:
        self._first, self._emit, self._now = first, emit, now
        self._routes: dict[int, _Route] = {}

    def add(self, number: int, match: Match, upstream: Upstream) -> None:
        self._routes[number] = route = _Route(number, match, upstream)
        self._record(route, "armed", "will send {} to the second apiserver")

    def remove(self, number: int) -> None:
        if (route := self._routes.pop(number, None)) and route.fired:
            self._record(route, "healed", "sent {} to the first apiserver again")

    def choose(self, request: Request) -> Upstream:
        """The apiserver for a request that is about to be sent."""
        routes = [route for route in self._routes.values() if route.covers(request)]
        for route in routes:
            if not route.fired:
                route.fired = True
                self._record(route, "fired", "sent {} to the second apiserver")
        if not routes:
            return self._first
        self._emit(Rerouted(t=self._now(), request=request.id))
        return routes[0].upstream

    def _record(self, route: _Route, phase: Literal["armed", "fired", "healed"], text: str) -> None:
        match = route.match
        what = f"{called(match.replica)}'s {'reads' if match.verb else 'requests'}"
        self._emit(
            Fault(
                t=self._now(),
                id=route.id,
                kind="reroute",
                phase=phase,
                replica=match.replica,
                verb=match.verb,
                resource=match.resource,
                text=text.format(f"{what} of {match.resource}" if match.resource else what),
            )
        )
