"""How many volumes each node may attach, and the attachments that it has."""

from refsched.cache.columns import Ints, Memo, dense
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

    def limits(self, driver: str) -> Ints:
        return self._limits((driver, self._nodes.epoch), lambda: self._read_limits(driver))

    def counts(self) -> Ints:
        """How many VolumeAttachments each node has, whatever their driver."""
        nodes = self._nodes

        def count() -> Ints:
            found = ((nodes.find(name), len(each)) for name, each in self.on.items())
            return dense({row: n for row, n in found if row is not None}, nodes.size)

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
        for name, csi_node in self._csi_nodes.items():
            row = self._nodes.find(name)
            for each in csi_node.spec.drivers or ():
                if row is not None and each.name == driver and each.allocatable.count is not None:
                    limits[row] = each.allocatable.count
        return limits
