"""Lets a `delete` step end a pod while a fault keeps the subject from removing its finalizer."""

import json

from schedcheck.clusters.admin import Ref
from schedcheck.clusters.api import ApiError
from schedcheck.objects import Obj
from schedcheck.runner.context import RunContext


def free_from_faulted_subject(context: RunContext, pod: Ref) -> None:
    """Removes the finalizers that admission gave the pod, as an administrator would have to.

    A subject that has no excuse is left to remove them itself.
    """
    admin, recorder = context.cluster.admin, context.recorder
    if not recorder.look(lambda: recorder.replay.behind(recorder.now())):
        return
    if not (stored := admin.read(pod)):
        return
    meta = stored["metadata"]
    finalizers = meta.get("finalizers", [])
    kept = [name for name in finalizers if _has_manager(meta, name)]
    if kept != finalizers:
        admin.begin_deleting(pod)
        change = {"metadata": {"finalizers": kept, "uid": meta["uid"]}}
        try:
            admin.patch("Pod", meta["name"], change, namespace=meta["namespace"])
        except ApiError as error:
            if error.status not in (404, 409):  # the subject was quicker
                raise


def _has_manager(meta: Obj, finalizer: str) -> bool:
    """Whether some client wrote the finalizer. What admission adds has no manager."""
    for entry in meta.get("managedFields", ()):
        owned = entry.get("fieldsV1", {}).get("f:metadata", {}).get("f:finalizers", {})
        if f"v:{json.dumps(finalizer)}" in owned:
            return True
    return False
