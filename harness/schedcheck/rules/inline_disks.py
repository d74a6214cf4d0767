"""Two pods on a node mount the same iSCSI target or Ceph image only if both just read it."""

from collections.abc import Iterator

from schedcheck.history.records import Obj
from schedcheck.history.state import ClusterState, key
from schedcheck.rules.pods import name, neighbours
from schedcheck.rules.rule import Rule


def refuse(pod: Obj, node: Obj, cluster: ClusterState) -> str | None:
    for disk, writes in _disks(pod):
        for other in neighbours(pod, node, cluster):
            if any(disk == theirs and (writes or too) for theirs, too in _disks(other)):
                return (
                    f"pod {key(other)} on {name(node)} also mounts {disk}, and one of them writes"
                )
    return None


def _disks(pod: Obj) -> Iterator[tuple[str, bool]]:
    for volume in pod["spec"].get("volumes", ()):
        if iscsi := volume.get("iscsi"):
            yield f"the iSCSI target {iscsi['iqn']}", not iscsi.get("readOnly")
        elif rbd := volume.get("rbd"):
            image = f"the Ceph image {rbd.get('pool', 'rbd')}/{rbd['image']}"
            yield from ((f"{image} at {each}", not rbd.get("readOnly")) for each in rbd["monitors"])


RULE = Rule("inline-disks", "legal-placement", frozenset({"Pod"}), refuse)
