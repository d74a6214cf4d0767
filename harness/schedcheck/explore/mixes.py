"""Fault-free scenarios: pools with two aspects each, filled, changed, filled again and changed.

The last change stands alone. A pod that it should wake is then woken by nothing else.
"""

import re
import string
from collections.abc import Callable, Iterable, Iterator, Sequence

from schedcheck.explore.aspects import ASPECTS
from schedcheck.explore.aspects.aspect import Aspect
from schedcheck.explore.dice import Dice
from schedcheck.explore.draft import SETTLE, START, Draft, Line, Step, lines
from schedcheck.explore.pool import Numbers, Pool, Scope, merged

_POOLS = 6
_GROUPS = 2  # for each aspect, in each wave


def mixes(seed: int, scope: Scope) -> Iterator[Draft]:
    """Endless, and a function of its arguments alone."""
    dice = Dice(f"mixes {seed}")
    pairs = _pairs(dice, [kind for kind in ASPECTS if kind.within(scope)])
    apart = scope.claims("node-selection") and not scope.real_nodes
    while True:
        numbers = Numbers()
        labels = string.ascii_lowercase[:_POOLS] if apart else [""]
        parts = {x: _Part(Pool(dice, scope, numbers, x), next(pairs)) for x in labels}
        yield _mix(dice, scope, parts)


def _pairs(dice: Dice, kinds: Sequence[type[Aspect]]) -> Iterator[list[type[Aspect]]]:
    """Every aspect has its turn before any has another. One that is left over goes alone."""
    while True:
        left = dice.sample(kinds, len(kinds))
        while left:
            first = left.pop()
            second = [kind for kind in left if not first.family or kind.family != first.family][:1]
            left = [kind for kind in left if kind not in second]
            yield [first, *second]


class _Part:
    def __init__(self, pool: Pool, kinds: Sequence[type[Aspect]]) -> None:
        self.pool = pool
        self.aspects = [kind(pool) for kind in kinds]

    def setup(self) -> list[Step]:
        for _ in range(max(aspect.nodes for aspect in self.aspects)):
            self.pool.add_node()
        steps = [step for aspect in self.aspects for step in aspect.setup()]
        return [*map(self.pool.registration, self.pool.nodes), *steps]

    def wave(self) -> Iterator[Step]:
        dice = self.pool.dice
        for aspect in dice.sample(self.aspects * _GROUPS, len(self.aspects) * _GROUPS):
            keys = {"count": dice.one(2, 3)} | aspect.trait()
            for other in self.aspects:
                if other is not aspect and dice.chance(0.2) and "name" not in (it := other.trait()):
                    keys = merged(it, keys)
            yield self.pool.group(aspect.word, keys)

    def churn(self) -> Iterator[Step]:
        for aspect in self.aspects:
            yield from aspect.change()
        if self.pool.dice.chance(0.4):
            yield from self._replace_a_pod()

    def free_room(self) -> list[Step]:
        return [self.pool.deletion(pod) for pod in self.pool.pods[:2]]

    def _replace_a_pod(self) -> Iterator[Step]:
        for pod in [pod for pod in self.pool.pods if "node" not in pod][:1]:
            yield self.pool.deletion(pod)
            yield self.pool.group("", pod)


def _mix(dice: Dice, scope: Scope, parts: dict[str, _Part]) -> Draft:
    def of_all(phase: Callable[[_Part], Iterable[Step]]) -> list[Line]:
        return [Line(step, x) for x, part in parts.items() for step in phase(part)]

    setup, first = of_all(_Part.setup), of_all(_Part.wave)
    opening = [*first, Line(START)] if dice.chance(0.3) else [Line(START), *first]
    middle = [Line(SETTLE), *of_all(_Part.churn), Line(SETTLE), *of_all(_Part.wave), Line(SETTLE)]
    last = of_all(_Part.free_room) if dice.chance(0.25) else _last_change(dice, parts)
    aspects = [aspect for part in parts.values() for aspect in part.aspects]
    names = dict.fromkeys(re.sub(r"\B(?=[A-Z])", " ", type(one).__name__) for one in aspects)
    return Draft(
        about=f"No fault: {', '.join(names).lower()}.",
        lines=[*setup, *opening, *middle, *last],
        replicas=2 if scope.claims("leader-election") and dice.chance(0.15) else 1,
        needs=frozenset(f for one in aspects for f in one.needs) & {"resources", "preemption"},
        since=max(aspect.since for aspect in aspects),
    )


def _last_change(dice: Dice, parts: dict[str, _Part]) -> list[Line]:
    aspects = [(label, aspect) for label, part in parts.items() for aspect in part.aspects]
    for label, aspect in dice.sample(aspects, len(aspects)):
        if steps := list(aspect.change()):
            return lines(steps, label)
    return []
