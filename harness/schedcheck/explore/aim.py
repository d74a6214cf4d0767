"""Chooses the next pair of fault and request, and keeps count of those tried."""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from schedcheck.explore import baits
from schedcheck.explore.baits import Bait
from schedcheck.explore.dice import Dice
from schedcheck.explore.draft import Draft, lines
from schedcheck.explore.moves import MOVES, Move, Scene
from schedcheck.explore.pool import Scope
from schedcheck.explore.survey import Target
from schedcheck.scenario.steps import numbered

_STAKES = {
    "pods/binding": 0.0,
    "bindings": 0.0,
    "pods": 0.5,
    "nodes": 0.5,
    "persistentvolumes": 1.0,
    "leases": 1.5,
    "persistentvolumeclaims": 2.0,
    "pods/status": 2.0,
}
"""How many turns later than a bind a request comes up. Those that place pods go first."""
_SIDELINE = 4.0


class Pair(NamedTuple):
    move: Move
    target: Target


class Aim:
    """What it plans depends on the seed and on the kinds of request, and on no run's outcome."""

    def __init__(self, seed: int, scope: Scope, targets: Mapping[Target, type[Bait]]) -> None:
        self._seed, self._scope, self._targets = seed, scope, targets
        self._watched = {target.resource for target in targets if target.verb == "watch"}
        moves = [move for move in MOVES if scope.claims("leader-election") or not move.deposes]
        self.pairs = [Pair(move, t) for move in moves for t in targets if move.suits(t)]
        self._planned: Counter[Pair] = Counter()
        self._turns: Counter[Move] = Counter()
        self.fired: set[Pair] = set()

    def next(self) -> tuple[Pair, Draft]:
        pair = min(self.pairs, key=self._lateness)
        self._planned[pair] += 1
        self._turns[pair.move] += 1
        return pair, self._draft(pair)

    def _lateness(self, pair: Pair) -> tuple[int, float]:
        (move, target), luck = pair, self._dice(pair).random()
        stake = _STAKES.get(target.resource, _SIDELINE) + (target.verb == "list")
        return self._planned[pair], self._turns[move] + move.turn + stake + luck

    def _dice(self, pair: Pair) -> Dice:
        """A pair's luck is its own, so that one more kind of request changes no other's steps."""
        return Dice(f"{self._seed} {pair.move.name} {pair.target} {self._planned[pair]}")

    def _draft(self, pair: Pair) -> Draft:
        (move, target), scope, dice = pair, self._scope, self._dice(pair)
        kind = self._targets[target]
        if kind is Bait and target.verb != "watch" and dice.chance(0.3):
            kind = dice.choice([k for k in baits.within(scope) if k is not baits.Oversized])
        nodes = numbered("node", 2 if target.verb == "watch" else dice.one(1, 2, 2))
        bait = kind(dice, scope, nodes)
        elects = move.deposes or (target.resource == "leases" and scope.claims("leader-election"))
        steps = [*bait.setup(), *move.steps(Scene(target, bait, self._watched, elects))]
        return Draft(
            about=f"A fault around the request `{target}`: {move.name}.",
            lines=lines([{"nodes": nodes}, *steps]),
            replicas=2 if elects else 1,
            needs=scope.features & ({"resources", *kind.needs} - {"volumes"}),
        )
