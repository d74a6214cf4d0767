"""The table of nodes.

A row belongs to a node's name, and outlives the node for as long as pods are still assigned
to that name: a node that is deleted and created again gets its pods back. Rows without a
node are not `present`, have no labels, and must never be chosen.
"""

from collections.abc import Iterator
from typing import NamedTuple, TypeVar

import numpy as np

from refsched.cache.change import Change
from refsched.cache.columns import Columns, Floats, Ints, Mask, Memo, ResourceColumns, grown
from refsched.cache.work import Work
from refsched.objects import Node
from refsched.objects.quantity import amount

Table = TypeVar("Table", Columns, ResourceColumns)


class Domains(NamedTuple):
    """The nodes grouped by the value of one label."""

    # For each value, its number. They start at 1.
    numbers: dict[str, int]
    # For each row, the number of its value, or 0 if it lacks the label.
    of_row: Ints
    labelled: Mask

    def totals(self, per_node: Ints | Mask) -> Ints:
        """The sum over each domain, by number. Entry 0, for no domain, is 0."""
        sums = np.bincount(self.of_row, per_node, len(self.numbers) + 1).astype(np.int64)
        sums[0] = 0
        return sums

    def around(self, per_node: Ints | Mask) -> Ints:
        """For each node, the sum over the nodes of its domain."""
        return self.totals(per_node)[self.of_row]


class Divisors(NamedTuple):
    """Allocatable cpu and memory, ready to divide by: floats unless huge, and at least 1."""

    of: dict[str, Floats]
    # Where a node has some of each.
    has_both: Mask


class Nodes:
    def __init__(self) -> None:
        self.size = 0
        self.count = 0
        self.rows: dict[str, int] = {}
        self.objects: list[Node | None] = []
        self.present: Mask = np.zeros(0, np.bool_)
        self.allocatable = ResourceColumns()
        self.work = Work()
        # For whatever depends only on which nodes there are, their labels, taints and cordons.
        self.memo = Memo()
        self._divisors: Divisors | None = None
        # Goes up whenever the memo is cleared.
        self.epoch = 0
        self._spare: list[int] = []
        self._tables: list[Columns | ResourceColumns] = [self.allocatable]

    def __iter__(self) -> Iterator[tuple[int, Node]]:
        return ((row, node) for row, node in enumerate(self.objects) if node is not None)

    def __getitem__(self, row: int) -> Node:
        node = self.objects[row]
        assert node is not None
        return node

    def name(self, row: int) -> str:
        return self[row].name

    def find(self, name: str) -> int | None:
        """The row of a node that exists."""
        row = self.rows.get(name)
        return row if row is not None and self.objects[row] is not None else None

    def new_columns(self, kind: type[Table]) -> Table:
        """Columns that grow with the table."""
        columns = kind(self.size)
        self._tables.append(columns)
        return columns

    def row_for(self, name: str) -> int:
        if name not in self.rows:
            if not self._spare:
                self._grow()
            self.rows[name] = self._spare.pop()
        return self.rows[name]

    def vacate(self, name: str) -> None:
        """Frees the row of a name that no pod is assigned to, unless the node exists."""
        if self.find(name) is None:
            self._spare.append(self.rows.pop(name))

    def put(self, name: str, node: Node | None) -> Change:
        row = self.row_for(name)
        old, self.objects[row] = self.objects[row], node
        change = _difference(old, node)
        if change:
            self.present[row] = node is not None
            self.count += (node is not None) - (old is not None)
            self._count_allocatable(row, old, -1)
            self._count_allocatable(row, node, +1)
        if change & ~Change.NODE_ALLOCATABLE:
            self._invalidate()
        return change

    def spend(self, passes: int, task: str) -> None:
        """Counts the work of this many NumPy operations on a whole column."""
        self.work.spend(passes * (1 + self.size // 1000), task)

    def labelled(self, key: str) -> dict[str, list[int]]:
        """For each value of the label, the rows that carry it."""
        return self.memo(("labelled", key), lambda: self._labelled(key))

    def label_keys(self) -> set[str]:
        """The keys of the labels that some node carries."""
        return self.memo("label keys", self._label_keys)

    def domains(self, key: str) -> Domains:
        if key not in self.label_keys():
            key = ""  # all keys that no node carries share one result
        return self.memo(("domains", key), lambda: self._domains(key))

    def divisors(self) -> Divisors:
        if self._divisors is None:
            columns = {name: self.allocatable[name] for name in ("cpu", "memory")}
            floats = {n: np.maximum(c, 1 if c.dtype == object else 1.0) for n, c in columns.items()}
            self._divisors = Divisors(floats, (columns["cpu"] > 0) & (columns["memory"] > 0))
        return self._divisors

    def _label_keys(self) -> set[str]:
        return set().union(*(node.metadata.labels for _, node in self))

    def _labelled(self, key: str) -> dict[str, list[int]]:
        rows: dict[str, list[int]] = {}
        for row, node in self:
            if (value := node.metadata.labels.get(key)) is not None:
                rows.setdefault(value, []).append(row)
        return rows

    def _domains(self, key: str) -> Domains:
        self.work.spend(5 + self.count // 3, "grouping the nodes by their labels")
        numbers: dict[str, int] = {}
        of_row = np.zeros(self.size, np.int64)
        for row, node in self:
            if (value := node.metadata.labels.get(key)) is not None:
                of_row[row] = numbers.setdefault(value, len(numbers) + 1)
        return Domains(numbers, of_row, of_row > 0)

    def _count_allocatable(self, row: int, node: Node | None, sign: int) -> None:
        self._divisors = None
        for resource, quantity in node.status.allocatable.items() if node else ():
            self.allocatable.add(resource, row, sign * amount(resource, quantity))

    def _grow(self) -> None:
        old, self.size = self.size, grown(self.size)
        self.objects += [None] * (self.size - old)
        self.present = np.pad(self.present, (0, self.size - old))
        self._spare += reversed(range(old, self.size))
        for table in self._tables:
            table.grow(self.size)
        self._invalidate()

    def _invalidate(self) -> None:
        self.memo.clear()
        self._divisors = None
        self.epoch += 1


def _difference(old: Node | None, new: Node | None) -> Change:
    if old is None or new is None:
        return Change.NODE_REMOVED if new is None else Change.NODE_ADDED
    change = Change.NONE
    if old.status.allocatable != new.status.allocatable:
        change |= Change.NODE_ALLOCATABLE
    same_features = old.status.declared_features == new.status.declared_features
    if old.metadata.labels != new.metadata.labels or not same_features:
        change |= Change.NODE_LABELS
    if old.spec != new.spec:
        change |= Change.NODE_TAINTS
    return change
