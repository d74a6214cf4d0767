"""The kinds."""

DEVICE_RESOURCES = {
    "DeviceClass": "deviceclasses",
    "ResourceSlice": "resourceslices",
    "ResourceClaim": "resourceclaims",
}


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
    **DEVICE_RESOURCES,
    "Lease": "leases",
    "Event": "events",
}
"""The kinds that the observer records, and their names in requests."""


VETO = "Veto"
"""No kind of the API: the nodes that are denied to the pod of the same key. See `model.vetoes`."""
