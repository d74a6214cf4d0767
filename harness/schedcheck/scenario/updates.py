"""Turns a second `apply` of an object into a patch that removes dropped fields, like kubectl."""

from schedcheck.objects import Obj


def as_update(earlier: Obj, manifest: Obj) -> Obj:
    """The merge patch from `earlier` to `manifest`. An omitted status or non-Node spec stays."""
    staying = ["apiVersion", "status"]
    if manifest["kind"] != "Node":
        staying.append("spec")
    compared = dict(earlier)
    for key in staying:
        if key not in manifest:
            compared.pop(key, None)
    return _patch(compared, manifest)


def _patch(earlier: Obj, now: Obj) -> Obj:
    """Diffs two mappings. A dropped spec, labels or annotations keeps keys that others added."""
    patch = dict(now)
    for key, was in earlier.items():
        if isinstance(was, dict) and isinstance(now.get(key), dict):
            patch[key] = _patch(was, now[key])
        elif key not in now and key not in ("name", "namespace"):
            shared = isinstance(was, dict) and key in ("spec", "labels", "annotations")
            patch[key] = _patch(was, {}) if shared else None
    return patch
