"""A second `apply` of an object, which like kubectl's removes what only the first one set."""

from schedcheck.history.records import Obj


def as_update(earlier: Obj, manifest: Obj) -> Obj:
    """A merge patch. An omitted `status` stays; so does a `spec`, which only a Node can lack."""
    kept = {"apiVersion", "status"} | (set() if manifest["kind"] == "Node" else {"spec"})
    return _patch({k: v for k, v in earlier.items() if k in manifest or k not in kept}, manifest)


def _patch(earlier: Obj, now: Obj) -> Obj:
    """A mapping that is gone loses its keys one by one, as others may have added theirs."""
    patch = dict(now)
    for key, was in earlier.items():
        if isinstance(was, dict) and isinstance(now.get(key), dict):
            patch[key] = _patch(was, now[key])
        elif key not in now and key not in ("name", "namespace"):
            shared = isinstance(was, dict) and key in ("spec", "labels", "annotations")
            patch[key] = _patch(was, {}) if shared else None
    return patch
