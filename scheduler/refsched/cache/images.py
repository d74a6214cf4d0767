"""Which nodes hold which container images."""

from refsched.cache.columns import Memo
from refsched.objects import Node


class Images:
    def __init__(self) -> None:
        # For each image name, its size on each row that has it.
        self.sizes: dict[str, dict[int, int]] = {}
        # Cleared whenever an image or a node comes or goes.
        self.memo = Memo()

    def update(self, row: int, old: Node | None, new: Node | None) -> None:
        if old is not None and new is not None and old.status.images == new.status.images:
            return
        self.memo.clear()
        for name in _held(old):
            del self.sizes[name][row]
            if not self.sizes[name]:
                del self.sizes[name]
        for name, size in _held(new).items():
            self.sizes.setdefault(name, {})[row] = size


def _held(node: Node | None) -> dict[str, int]:
    images = node.status.images if node else ()
    return {name: image.size_bytes for image in images for name in image.names or ()}
