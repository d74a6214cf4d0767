"""Label selectors in one hashable form, and an index to find those that match some labels."""

import re
from collections.abc import Hashable, Iterator, Mapping
from typing import Generic, TypeAlias, TypeVar

from refsched.objects.meta import LabelSelector, Requirement

# All the requirements must hold, so the empty selector matches everything.
Selector: TypeAlias = tuple[Requirement, ...]
Label: TypeAlias = tuple[str, str]

NOTHING: Selector = (Requirement(operator="In"),)

T = TypeVar("T", bound=Hashable)


def from_labels(labels: Mapping[str, str]) -> Selector:
    return tuple(Requirement(key, "In", (value,)) for key, value in sorted(labels.items()))


def from_api(selector: LabelSelector | None) -> Selector:
    """Converts a label selector. An absent one matches nothing."""
    if selector is None:
        return NOTHING
    return from_labels(selector.match_labels) + selector.match_expressions


def holds(requirement: Requirement, value: str | None) -> bool:
    """Whether a label's value (None if missing) meets it. A malformed requirement never holds."""
    match requirement.operator:
        case "In":
            return value in requirement.values
        case "NotIn":
            return value not in requirement.values
        case "Exists":
            return value is not None
        case "DoesNotExist":
            return value is None
        case "Gt" | "Lt" if value is not None and len(requirement.values) == 1:
            bound = requirement.values[0]
            if not (_is_int64(value) and _is_int64(bound)):
                return False
            low, high = (bound, value) if requirement.operator == "Gt" else (value, bound)
            return int(low) < int(high)
    return False


def _is_int64(text: str) -> bool:
    return bool(re.fullmatch(r"[+-]?[0-9]{1,63}", text)) and -(2**63) <= int(text) < 2**63


def matches(selector: Selector, labels: Mapping[str, str]) -> bool:
    return all(holds(requirement, labels.get(requirement.key)) for requirement in selector)


def cost_of(selector: Selector) -> int:
    """The most work that `matches` takes."""
    return 1 + sum(1 + len(requirement.values) // 32 for requirement in selector) // 2


def anchors(selector: Selector) -> Iterator[set[Label]]:
    """Sets of labels such that whatever matches the selector has one label from each."""
    for requirement in selector:
        if requirement.operator == "In":
            yield {(requirement.key, value) for value in requirement.values}


class SelectorIndex(Generic[T]):
    """Items filed under their selectors, so that a pod is not compared with every one."""

    def __init__(self) -> None:
        self._filed: dict[Label | None, dict[T, Selector]] = {}

    def __bool__(self) -> bool:
        return bool(self._filed)

    def add(self, item: T, selector: Selector) -> None:
        for label in self._places(selector):
            self._filed.setdefault(label, {})[item] = selector

    def remove(self, item: T, selector: Selector) -> None:
        for label in self._places(selector):
            del self._filed[label][item]
            if not self._filed[label]:
                del self._filed[label]

    def matching(self, labels: Mapping[str, str]) -> list[T]:
        if not self._filed:
            return []
        return [
            item
            for label in (None, *labels.items())
            for item, selector in self._filed.get(label, {}).items()
            if matches(selector, labels)
        ]

    @staticmethod
    def _places(selector: Selector) -> list[Label | None]:
        anchor = next(anchors(selector), None)
        return [None] if anchor is None else list(anchor)
