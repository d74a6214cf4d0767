"""The plain fields of a PersistentVolume and of its claim."""

from schedcheck.objects import Obj

SELECTED_NODE = "volume.kubernetes.io/selected-node"


def claim_of(volume: Obj) -> str | None:
    """The "namespace/name" of the claim that a volume is reserved for."""
    ref = volume.get("spec", {}).get("claimRef") or {}
    return f"{ref.get('namespace', '')}/{ref['name']}" if ref.get("name") else None


def volume_of(claim: Obj) -> str | None:
    return claim.get("spec", {}).get("volumeName") or None


def selected_node(claim: Obj) -> str | None:
    return (claim["metadata"].get("annotations") or {}).get(SELECTED_NODE) or None
