"""What a rule is."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, TypeAlias

from schedcheck.history.records import Obj
from schedcheck.history.state import ClusterState

Objection: TypeAlias = Callable[[Obj, Obj, ClusterState], str | None]
"""(pod, node, cluster) -> why not. The pod itself is never counted among the placed."""


@dataclass(frozen=True)
class Rule:
    name: str
    guarantee: Literal["legal-placement", "no-overcommit", "volume-locality"]
    reads: frozenset[str]  # the kinds it depends on
    refuse: Objection  # why the placement is surely illegal
    doubt: Objection | None = None  # why a correct scheduler may decline what is not refused
