"""Actions that wait for a request."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from schedcheck.history.records import Request
from schedcheck.link.match import Match

Action = Callable[[Request], Awaitable[None]]


@dataclass(eq=False)
class _Trigger:
    match: Match
    action: Action
    skip: int


class Triggers:
    def __init__(self) -> None:
        self._waiting: dict[_Trigger, None] = {}

    def add(self, match: Match, action: Action, skip: int) -> Callable[[], None]:
        trigger = _Trigger(match, action, skip)
        self._waiting[trigger] = None
        return lambda: self._waiting.pop(trigger, None)

    def due(self, request: Request) -> list[Action]:
        """Counts the request. What it sets off is spent at once, so no other request can."""
        actions = []
        for trigger in [each for each in self._waiting if each.match.covers(request)]:
            if trigger.skip:
                trigger.skip -= 1
            else:
                del self._waiting[trigger]
                actions.append(trigger.action)
        return actions
