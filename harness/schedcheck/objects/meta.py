"""The fields that objects of every kind have."""

import json
from typing import Any

from schedcheck.objects import Obj


def key(obj: Obj) -> str:
    """An object's "namespace/name", or its bare name if it has no namespace."""
    meta = obj["metadata"]
    return f"{meta['namespace']}/{meta['name']}" if meta.get("namespace") else str(meta["name"])


def name(obj: Obj) -> str:
    return str(obj["metadata"]["name"])


def namespace(obj: Obj) -> str:
    return str(obj["metadata"].get("namespace", ""))


def labels(obj: Obj) -> dict[str, str]:
    return obj["metadata"].get("labels") or {}


def annotations(obj: Obj) -> dict[str, str]:
    return obj["metadata"].get("annotations") or {}


def marked(obj: Obj, mark: str) -> str:
    """The value of a label, or else of an annotation."""
    return labels(obj).get(mark) or annotations(obj).get(mark, "")


def uid(obj: Obj) -> str:
    """The UID; or the key, for a manifest that has not been through an apiserver."""
    return obj["metadata"].get("uid") or key(obj)


def deleting(obj: Obj) -> bool:
    return bool(obj["metadata"].get("deletionTimestamp"))


def admission_finalizers(obj: Obj) -> list[str]:
    """The finalizers that admission added. Unlike a client's, they have no manager."""
    meta = obj["metadata"]
    if not meta.get("managedFields"):
        return []
    managed: set[str] = set()
    for entry in meta["managedFields"]:
        managed.update(entry.get("fieldsV1", {}).get("f:metadata", {}).get("f:finalizers", {}))
    return [name for name in meta.get("finalizers") or () if f"v:{json.dumps(name)}" not in managed]


def field_of(obj: object, path: str) -> Any:
    """The value at a dotted path, or None."""
    for name in path.split("."):
        obj = obj.get(name) if isinstance(obj, dict) else None
    return obj
