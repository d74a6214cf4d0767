"""What a rule is."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal, TypeAlias

from schedcheck.history.state import ClusterState
from schedcheck.objects import Obj
from schedcheck.objects.meta import key

Objection: TypeAlias = Callable[[Obj, Obj, ClusterState], str | None]
"""(pod, node, cluster) -> why not. The pod itself is never counted among the placed."""
Conflicts: TypeAlias = Iterator[tuple[Obj, str]]
"""The placed pods that each keep a pod off a node, with the reason."""


@dataclass(frozen=True)
class Rule:
    name: str  # stable: findings and docs use it
    guarantee: Literal["legal-placement", "no-overcommit", "volume-locality", "device-allocation"]
    reads: frozenset[str]  # the kinds it depends on
    refuse: Objection  # why the placement is surely illegal
    doubt: Objection | None = None  # why a correct scheduler may decline what is not refused
    conflicts: Callable[[Obj, Obj, ClusterState], Conflicts] = lambda *_: iter(())

    def blockers(self, pod: Obj, node: Obj, cluster: ClusterState) -> list[str]:
        """The keys of the placed pods that each cause the refusal, the one it names first."""
        return list(dict.fromkeys(key(other) for other, _ in self.conflicts(pod, node, cluster)))


def conflict_rule(
    name: str, reads: frozenset[str], conflicts: Callable[[Obj, Obj, ClusterState], Conflicts]
) -> Rule:
    """A rule that refuses a node for the first of its conflicts."""

    def refuse(pod: Obj, node: Obj, cluster: ClusterState) -> str | None:
        return next((why for _, why in conflicts(pod, node, cluster)), None)

    return Rule(name, "legal-placement", reads, refuse, conflicts=conflicts)
