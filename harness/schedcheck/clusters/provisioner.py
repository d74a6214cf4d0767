"""The simulated provisioner: a volume that only the claim's selected node can reach."""

from schedcheck.objects import Obj

_SELECTED_NODE = "volume.kubernetes.io/selected-node"
_HOSTNAME = "kubernetes.io/hostname"


def volume_for(claim: Obj, classes: dict[str, Obj], nodes: dict[str, Obj]) -> Obj | None:
    """The volume to create for a claim, if it is waiting for one. Any provisioner name will do."""
    meta, spec = claim["metadata"], claim["spec"]
    storage_class = classes.get(spec.get("storageClassName", ""))
    if not storage_class or spec.get("volumeName") or "deletionTimestamp" in meta:
        return None
    annotations = meta.get("annotations", {})
    # The volume controller sets this once it has found no existing volume for the claim.
    if not any(name.endswith("/storage-provisioner") for name in annotations):
        return None
    node = nodes.get(annotations.get(_SELECTED_NODE, ""))
    if node is None and storage_class.get("volumeBindingMode") == "WaitForFirstConsumer":
        return None
    return {
        "apiVersion": "v1",
        "kind": "PersistentVolume",
        "metadata": {"name": f"pvc-{meta['uid']}"},
        "spec": {
            "capacity": {"storage": spec["resources"]["requests"]["storage"]},
            "accessModes": spec["accessModes"],
            "volumeMode": spec.get("volumeMode", "Filesystem"),
            "storageClassName": spec["storageClassName"],
            "claimRef": {field: meta[field] for field in ("namespace", "name", "uid")},
            **_source(storage_class["provisioner"], meta["uid"]),
            **({"nodeAffinity": _only_on(node)} if node else {}),
        },
    }


def _source(provisioner: str, handle: str) -> Obj:
    if "/" in provisioner:  # not a CSI driver's name
        return {"hostPath": {"path": f"/var/local/schedcheck/{handle}"}}
    return {"csi": {"driver": provisioner, "volumeHandle": handle}}


def _only_on(node: Obj) -> Obj:
    meta = node["metadata"]
    hostname = meta.get("labels", {}).get(_HOSTNAME, meta["name"])
    term = {"matchExpressions": [{"key": _HOSTNAME, "operator": "In", "values": [hostname]}]}
    return {"required": {"nodeSelectorTerms": [term]}}
