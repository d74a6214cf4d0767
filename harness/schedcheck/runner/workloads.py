"""Waits for controllers to make the pods of a scenario's workloads."""

from schedcheck.objects import Obj
from schedcheck.objects.meta import deleting, uid
from schedcheck.processes.waiting import eventually
from schedcheck.runner.context import RunContext
from schedcheck.scenario.coherence import WORKLOADS

_SECONDS = 10.0


def await_controllers(context: RunContext) -> None:
    """Waits until each workload has a pod, or an event that says why not.

    Otherwise a scenario that ends with a Deployment could be over before its pods exist.
    """
    admin, cluster = context.cluster.admin, context.recorder.replay.cluster
    written = [ref for ref in admin.journal if ref.kind in WORKLOADS]
    places = {(ref.kind, ref.namespace) for ref in written}
    places |= {("ReplicaSet", ref.namespace) for ref in written if ref.kind == "Deployment"}

    def answered() -> set[str]:
        """The UIDs of the workloads that own a pod, or have failed to create one."""
        uids: set[str] = set()
        for pod in context.recorder.activity.pods.values():
            uids.update(owner["uid"] for owner in pod["metadata"].get("ownerReferences", ()))
        for event in cluster.all("Event"):
            if event.get("reason") == "FailedCreate":
                uids.add(event["involvedObject"].get("uid"))
        return uids

    def all_answered() -> bool:
        workloads = [workload for place in places for workload in admin.list(*place)]
        expected = {uid(workload) for workload in workloads if _is_about_to_create(workload)}
        return expected <= context.recorder.look(answered)

    if written:
        eventually(all_answered, within=_SECONDS, every=0.1)


def _is_about_to_create(workload: Obj) -> bool:
    """Whether its controller has pods to make. A Deployment hands that on to its ReplicaSet."""
    spec, status = workload["spec"], workload.get("status", {})
    unseen = status.get("observedGeneration", 0) < workload["metadata"].get("generation", 0)
    if deleting(workload):
        return False
    match workload["kind"]:
        case "CronJob":
            return False
        case "Deployment":
            return bool(unseen)
        case "DaemonSet":
            return bool(unseen or status.get("desiredNumberScheduled"))
        case "Job":
            return bool(spec.get("parallelism") and not spec.get("suspend"))
    return bool(spec.get("replicas"))
