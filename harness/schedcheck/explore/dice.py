"""Seeded chance."""

import random
from collections.abc import Sequence
from typing import TypeVar

T = TypeVar("T")


class Dice(random.Random):
    def __init__(self, seed: str) -> None:
        super().__init__(seed)
        self._decks: dict[tuple[str, int], list[int]] = {}

    def one(self, *options: T) -> T:
        return self.choice(options)

    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def deal(self, deck: str, options: Sequence[T]) -> T:
        """Every option comes up once before any comes up again: runs are too dear to repeat."""
        left = self._decks.setdefault((deck, len(options)), [])
        if not left:
            left += self.sample(range(len(options)), len(options))
        return options[left.pop()]
