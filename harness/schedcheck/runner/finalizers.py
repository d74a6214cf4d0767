"""Lets a `delete` step end a pod while a fault keeps the subject from removing its finalizer."""

from schedcheck.clusters.admin import Ref
from schedcheck.clusters.api import ApiError
from schedcheck.objects.meta import admission_finalizers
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
    if added := admission_finalizers(stored):
        meta = stored["metadata"]
        kept = [name for name in meta["finalizers"] if name not in added]
        admin.begin_deleting(pod)
        change = {"metadata": {"finalizers": kept, "uid": meta["uid"]}}
        try:
            admin.patch("Pod", meta["name"], change, namespace=meta["namespace"])
        except ApiError as error:
            if error.status not in (404, 409):  # the subject was quicker
                raise
