"""The cluster's objects at one moment."""

from collections import defaultdict
from collections.abc import Collection

from schedcheck.history.records import Change, Obj

RESOURCES = {
    "Namespace": "namespaces",
    "Node": "nodes",
    "Pod": "pods",
    "PersistentVolume": "persistentvolumes",
    "PersistentVolumeClaim": "persistentvolumeclaims",
    "StorageClass": "storageclasses",
    "CSINode": "csinodes",
    "CSIDriver": "csidrivers",
    "CSIStorageCapacity": "csistoragecapacities",
    "VolumeAttachment": "volumeattachments",
    "PodDisruptionBudget": "poddisruptionbudgets",
    "Lease": "leases",
    "Event": "events",
}
"""The kinds that the observer records, and their names in requests."""


def key(obj: Obj) -> str:
    """An object's "namespace/name", or its bare name if it has no namespace."""
    meta = obj["metadata"]
    return f"{meta['namespace']}/{meta['name']}" if meta.get("namespace") else str(meta["name"])


class ClusterState:
    """Objects by kind and key. They are shared with the history: replace them, never edit them."""

    def __init__(self, kubernetes: str) -> None:
        major, minor = kubernetes.split(".")[:2]
        self.version = (int(major), int(minor))
        self._objects: dict[str, dict[str, Obj]] = defaultdict(dict)
        self._placed: dict[str, dict[str, Obj]] = defaultdict(dict)

    def get(self, kind: str, name: str, namespace: str = "") -> Obj | None:
        return self._objects[kind].get(f"{namespace}/{name}" if namespace else name)

    def all(self, kind: str) -> Collection[Obj]:
        return self._objects[kind].values()

    def pods_on(self, node: str) -> Collection[Obj]:
        """Every pod whose nodeName is `node`, finished ones too, whether or not the node exists."""
        return self._placed[node].values()

    def put(self, kind: str, obj: Obj) -> None:
        self.remove(kind, obj)
        self._objects[kind][key(obj)] = obj
        if kind == "Pod" and (node := obj["spec"].get("nodeName")):
            self._placed[node][key(obj)] = obj

    def remove(self, kind: str, obj: Obj) -> None:
        old = self._objects[kind].pop(key(obj), None)
        if old and kind == "Pod" and (node := old["spec"].get("nodeName")):
            del self._placed[node][key(old)]

    def apply(self, change: Change) -> None:
        if change.event == "deleted":
            self.remove(change.kind, change.object)
        else:
            self.put(change.kind, change.object)
