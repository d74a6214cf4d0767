"""The room promised to preemptors, and the victims that are to make it."""

from collections.abc import Iterable
from typing import NamedTuple

from refsched.cache.pod_info import PodInfo


class _Nomination(NamedTuple):
    node: str
    victims: frozenset[str]


class Nominations:
    """Pods are known by UID."""

    def __init__(self) -> None:
        self._of: dict[str, _Nomination] = {}
        # The nominees of each node that has any.
        self.on: dict[str, dict[str, PodInfo]] = {}

    def node_of(self, uid: str) -> str | None:
        return self._of[uid].node if uid in self._of else None

    def victims_of(self, uid: str) -> frozenset[str]:
        return self._of[uid].victims if uid in self._of else frozenset()

    def victims_on(self, node: str) -> set[str]:
        return {victim for uid in self.on.get(node, ()) for victim in self._of[uid].victims}

    def put(self, info: PodInfo, node: str, victims: Iterable[str] = ()) -> bool:
        """Returns whether that freed room on another node. On the same node, victims add up."""
        uid = info.pod.uid
        moved = self.node_of(uid) != node and self.remove(uid)
        self._of[uid] = _Nomination(node, self.victims_of(uid).union(victims))
        self.on.setdefault(node, {})[uid] = info
        return moved

    def remove(self, uid: str) -> bool:
        """Returns whether the pod was nominated."""
        if uid not in self._of:
            return False
        node = self._of.pop(uid).node
        del self.on[node][uid]
        if not self.on[node]:
            del self.on[node]
        return True
