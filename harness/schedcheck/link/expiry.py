"""The 410s that are owed to watches which a fault has expired."""

from schedcheck.link.effects import ExpireWatch
from schedcheck.link.exchange import Exchange, Rule

_Feed = tuple[str, ...]  # what a watch and the attempt to resume it have in common


class Expiries:
    def __init__(self) -> None:
        self._owed: dict[_Feed, list[Rule]] = {}

    def add(self, watch: Exchange, rule: Rule) -> None:
        self._owed.setdefault(_feed(watch), []).append(rule)

    def collect(self, watch: Exchange) -> bool:
        """Whether this attempt to watch gets a 410. One that starts afresh is let off."""
        owed = self._owed.get(_feed(watch))
        if not owed:
            return False
        if watch.target.resumes:
            watch.rules.append(owed.pop(0))
            return True
        if not watch.caught_by(ExpireWatch):  # else it is about to be ended, and its successor pays
            owed.pop(0)
        return False


def _feed(watch: Exchange) -> _Feed:
    request = watch.request
    where = (request.group, request.resource, request.namespace, request.name)
    return (request.process, *where, request.selector)
