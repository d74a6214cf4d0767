"""Brings a cluster back to how it started, and verifies that it did."""

import contextlib
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from itertools import compress

from schedcheck.clusters.admin import DELETE_NOW, Admin, Ref, portable
from schedcheck.clusters.api import MERGE_PATCH, ApiError
from schedcheck.errors import HarnessError
from schedcheck.objects import Obj
from schedcheck.processes.waiting import eventually

SYSTEM_NAMESPACES = frozenset(
    {"kube-system", "kube-public", "kube-node-lease", "local-path-storage"}
)
_OWNERS = (
    "CronJob",
    "Deployment",
    "StatefulSet",
    "DaemonSet",
    "Job",
    "ReplicaSet",
    "ReplicationController",
)
_PURGE = ("Pod", "PersistentVolumeClaim", "PersistentVolume", "VolumeAttachment", "Lease", "Event")
"""Kinds that a controller or the subject may have made, and so are not in the journal."""


def reset(admin: Admin, *, spare: Collection[str] = ()) -> None:
    """Undoes the admin's journal, except for kinds in `spare`, and deletes what others created."""
    journal = {ref: was for ref, was in admin.journal.items() if ref.kind not in spare}
    has_owners = any(ref.kind in _OWNERS for ref in journal)
    kinds: tuple[str, ...] = (*_OWNERS, "ControllerRevision", *_PURGE) if has_owners else _PURGE
    if any(ref.resource.api_version.startswith("resource.k8s.io/") for ref in journal):
        kinds = (*kinds, "ResourceClaim")  # from templates, or for extended resources
    made = [ref for ref, was in journal.items() if was is None]
    left: list[Ref] = []

    def kinds_are_gone() -> bool:
        left.clear()
        for kind in kinds:
            leftovers = _leftovers(admin, kind, made)
            _remove(admin, leftovers)
            if kind != "Event":  # a controller may always add one
                left.extend(leftovers)
        return not left

    def made_are_gone() -> bool:
        others = [ref for ref in made if ref.kind not in kinds]
        # What has a finalizer cannot be freed of it once its namespace is gone.
        left[:] = _remove(admin, [ref for ref in others if ref.namespace])
        if not left:
            left[:] = _remove(admin, [ref for ref in others if not ref.namespace])
        return not left

    _remove(admin, [ref for ref in made if ref.kind.endswith("WebhookConfiguration")])
    if not (eventually(kinds_are_gone, within=60) and eventually(made_are_gone, within=60)):
        names = ", ".join(f"{ref.kind} {ref.name}" for ref in left[:10])
        raise HarnessError(f"the cluster could not be reset; still there: {names}")
    for ref, was in journal.items():
        if was is not None and not _is_purged(ref, kinds):
            _restore(admin, ref, was)
    admin.journal.clear()


def _is_purged(ref: Ref, kinds: Collection[str]) -> bool:
    return ref.kind in kinds and ref.namespace not in SYSTEM_NAMESPACES


def _leftovers(admin: Admin, kind: str, made: Collection[Ref]) -> list[Ref]:
    metas = (obj["metadata"] for obj in admin.list(kind))
    refs = (admin.ref(kind, meta["name"], meta.get("namespace", "")) for meta in metas)
    return [ref for ref in refs if _is_purged(ref, [kind]) or ref in made]


def _remove(admin: Admin, refs: list[Ref]) -> list[Ref]:
    """Deletes the objects, and returns those that may not be gone yet."""
    if refs and refs[0].kind == "Event":
        for namespace in {ref.namespace for ref in refs} - SYSTEM_NAMESPACES:
            with contextlib.suppress(ApiError):
                admin.api.call("DELETE", refs[0].resource.path(namespace))
        return []
    with ThreadPoolExecutor(8) as pool:
        lingering = list(pool.map(lambda ref: _force_delete(admin, ref), refs))
    return list(compress(refs, lingering))


def _force_delete(admin: Admin, ref: Ref) -> bool:
    """Deletes an object, skipping its slow finalizers. Returns whether it may linger."""
    try:
        left = admin.api.call("DELETE", ref.path(), DELETE_NOW)
        if ref.kind == "Namespace":
            admin.api.call("PUT", ref.path("finalize"), {**left, "spec": {"finalizers": []}})
        if left["metadata"].get("finalizers") and ref.kind != "CustomResourceDefinition":
            admin.api.call("PATCH", ref.path(), {"metadata": {"finalizers": None}}, MERGE_PATCH)
    except ApiError as error:
        if (ref.kind, error.status) == ("ResourceClaim", 422):
            return True  # a patch would respell its parameters; the claim controller frees it
        if error.status not in (404, 409):
            raise
        return error.status == 409
    return "deletionTimestamp" in left["metadata"]


def _restore(admin: Admin, ref: Ref, was: Obj) -> None:
    if admin.read(ref) is None:
        admin.api.call("POST", ref.resource.path(ref.namespace), portable(was))
    else:
        admin.api.call("PUT", ref.path(), portable(was))
