"""How many volumes each node may attach, and the attachments that it has."""

from collections.abc import Iterator
from contextlib import contextmanager

from refsched.cache.columns import Ints, Mask, Memo, dense
from refsched.cache.nodes import Nodes
from refsched.objects import CSINode, VolumeAttachment

UNLIMITED = 2**62


class Attachments:
    def __init__(self, nodes: Nodes, csi_nodes: dict[str, CSINode]) -> None:
        self._nodes = nodes
        self._csi_nodes = csi_nodes
        self._limits = Memo(16)
        self._counts = Memo(1)
        # By node name, then by their own name.
        self.on: dict[str, dict[str, VolumeAttachment]] = {}
        self._detached: set[str] = set()

    def volumes_on(self, node: str) -> set[str]:
        """The names of the volumes that are attached to the node."""
        attachments = self.on.get(node, {}).values()
        return {
            attachment.spec.source.persistent_volume_name for attachment in attachments
        } - self._detached

    @contextmanager
    def supposing_detached(self, volumes: set[str]) -> Iterator[None]:
        """Inside the block, `volumes_on` leaves these volumes out."""
        self._detached = volumes
        try:
            yield
        finally:
            self._detached = set()

    def limits(self, driver: str) -> Ints:
        return self._limits((driver, self._nodes.epoch), lambda: self._read_limits(driver))

    def installed(self, driver: str) -> Mask:
        """The nodes whose CSINode lists the driver."""

        def find() -> Mask:
            return dense(dict.fromkeys(dict(self._entries(driver)), 1), self._nodes.size) > 0

        return self._limits((driver, self._nodes.epoch, "installed"), find)

    def counts(self) -> Ints:
        """How many VolumeAttachments each node has, whatever their driver."""
        nodes = self._nodes

        def count() -> Ints:
            by_row = ((nodes.find(name), len(attached)) for name, attached in self.on.items())
            return dense({row: n for row, n in by_row if row is not None}, nodes.size)

        return self._counts(nodes.epoch, count)

    def limits_changed(self) -> None:
        self._limits.clear()

    def update(self, old: VolumeAttachment | None, new: VolumeAttachment | None) -> None:
        self._counts.clear()
        if old is not None:
            del self.on[old.spec.node_name][old.name]
            if not self.on[old.spec.node_name]:
                del self.on[old.spec.node_name]
        if new is not None:
            self.on.setdefault(new.spec.node_name, {})[new.name] = new

    def _read_limits(self, driver: str) -> Ints:
        limits = dense({}, self._nodes.size) + UNLIMITED
        for row, limit in self._entries(driver):
            limits[row] = UNLIMITED if limit is None else limit
        return limits

    def _entries(self, driver: str) -> Iterator[tuple[int, int | None]]:
        """The row of each node that has the driver, and its limit there."""
        self._nodes.work.spend(len(self._csi_nodes), "counting attached volumes")
        for name, csi_node in self._csi_nodes.items():
            row = self._nodes.find(name)
            for entry in csi_node.spec.drivers or ():
                if row is not None and entry.name == driver:
                    yield row, entry.allocatable.count
