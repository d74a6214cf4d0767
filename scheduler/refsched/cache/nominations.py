"""The room promised to preemptors, and the victims that are to make it."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from refsched.cache.columns import Ints, ResourceColumns, bump
from refsched.cache.nodes import Nodes
from refsched.cache.pod_info import PodInfo


class _Nomination(NamedTuple):
    node: str
    victims: frozenset[str]


class Nominations:
    """Each nominee's node and victims. Pods are known by UID."""

    def __init__(self, nodes: Nodes) -> None:
        self._nodes = nodes
        # What the nominees of each rank request, as of one epoch of the nodes.
        self._promised: dict[int, ResourceColumns] = {}
        self._epoch = -1
        self._of: dict[str, _Nomination] = {}
        # The nominees of each node that has any.
        self.on: dict[str, dict[str, PodInfo]] = {}
        # How many nominees have required anti-affinity, on each node that has any.
        self.repelling: dict[str, int] = {}

    def node_of(self, uid: str) -> str | None:
        return self._of[uid].node if uid in self._of else None

    def nominee(self, uid: str) -> PodInfo | None:
        return self.on[self._of[uid].node][uid] if uid in self._of else None

    def is_provisional(self, uid: str) -> bool:
        """Whether the pod has not earned its room, which is only kept from lower pods."""
        info = self.nominee(uid)
        return info is not None and info.rank < 2 * info.priority

    def ahead_of(self, info: PodInfo, node: str) -> list[PodInfo]:
        """The node's nominees that this pod may not push aside."""
        nominees = self.on.get(node, {}).items()
        return [
            nominee
            for uid, nominee in nominees
            if uid != info.pod.uid and nominee.rank >= info.rank
        ]

    def all_ahead_of(self, info: PodInfo) -> Iterator[tuple[PodInfo, int]]:
        """`ahead_of` for every node that exists, each nominee with its node's row."""
        for node in self.on:
            if (row := self._nodes.find(node)) is not None:
                for nominee in self.ahead_of(info, node):
                    yield nominee, row

    def victims_of(self, uid: str) -> frozenset[str]:
        return self._of[uid].victims if uid in self._of else frozenset()

    def victims_on(self, node: str) -> set[str]:
        return {victim for uid in self.on.get(node, ()) for victim in self._of[uid].victims}

    def promised(self, resource: str, rank: int) -> list[Ints]:
        """Columns that sum to what is promised to the nominees of at least this rank."""
        if self._epoch != self._nodes.epoch:
            self._epoch, self._promised = self._nodes.epoch, {}
            for node, nominees in self.on.items():
                for info in nominees.values():
                    self._account(info, node, +1)
        return [columns[resource] for theirs, columns in self._promised.items() if theirs >= rank]

    def put(self, info: PodInfo, node: str, victims: Iterable[str] = ()) -> bool:
        """Nominates, and returns whether that freed another node. On one node, victims add up."""
        uid = info.pod.uid
        moved = self.node_of(uid) not in (None, node)
        earlier = frozenset() if moved else self.victims_of(uid)
        self.remove(uid)
        self._of[uid] = _Nomination(node, earlier.union(victims))
        self.on.setdefault(node, {})[uid] = info
        bump(self.repelling, node, _repels(info))
        self._account(info, node, +1)
        return moved

    def remove(self, uid: str) -> None:
        if uid not in self._of:
            return
        node = self._of.pop(uid).node
        info = self.on[node].pop(uid)
        bump(self.repelling, node, -_repels(info))
        self._account(info, node, -1)
        if not self.on[node]:
            del self.on[node]

    def _account(self, info: PodInfo, node: str, sign: int) -> None:
        row = self._nodes.find(node)
        if row is not None and self._epoch == self._nodes.epoch:
            promised = self._promised.setdefault(info.rank, ResourceColumns(self._nodes.size))
            for resource, amount in info.demand.requests.items():
                promised.add(resource, row, sign * amount)
            if not promised.amounts:
                del self._promised[info.rank]


def _repels(info: PodInfo) -> int:
    return 1 if info.pod.spec.affinity.pod_anti_affinity.required else 0
