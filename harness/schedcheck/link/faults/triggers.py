"""Actions that wait for a request."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from schedcheck.history.records import Request
from schedcheck.link.faults.exchange import Exchange
from schedcheck.link.faults.match import Match

Action = Callable[[Request], Awaitable[None]]


@dataclass(eq=False)
class _Trigger:
    match: Match
    action: Action
    skip: int
    over: asyncio.Event = field(default_factory=asyncio.Event)


class Triggers:
    def __init__(self) -> None:
        self._waiting: dict[_Trigger, None] = {}
        self._acting: set[_Trigger] = set()

    def add(self, match: Match, action: Action, skip: int) -> Callable[[], None]:
        trigger = _Trigger(match, action, skip)
        self._waiting[trigger] = None
        return lambda: self._waiting.pop(trigger, None)

    async def set_off(
        self, exchange: Exchange, perform: Callable[[Action, Request], Awaitable[None]]
    ) -> None:
        """Runs the triggers that a request sets off.

        While a trigger acts, later requests that it covers wait too, or they would escape it.
        """
        request, body = exchange.request, exchange.body
        ahead = [trigger for trigger in self._acting if trigger.match.covers(request, body)]
        due = self._due(exchange)
        self._acting.update(due)
        try:
            for trigger in ahead:
                await trigger.over.wait()
            for trigger in due:
                await perform(trigger.action, request)
        finally:
            for trigger in due:
                self._acting.remove(trigger)
                trigger.over.set()

    def _due(self, exchange: Exchange) -> list[_Trigger]:
        """Counts the request. What it sets off is spent at once, so no other request can."""
        due = []
        for trigger in list(self._waiting):
            if not trigger.match.covers(exchange.request, exchange.body):
                continue
            if trigger.skip:
                trigger.skip -= 1
            else:
                del self._waiting[trigger]
                due.append(trigger)
        return due
