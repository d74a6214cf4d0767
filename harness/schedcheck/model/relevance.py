"""Which changes can alter where a pod may go. Most of a history's cannot."""

from schedcheck.history.timeline import Edit
from schedcheck.objects import Obj
from schedcheck.objects.kinds import RESOURCES
from schedcheck.objects.meta import uid
from schedcheck.objects.nodes import ready
from schedcheck.objects.pods import node_of
from schedcheck.rules import claims_of


def matters(edit: Edit) -> bool:
    return differs(edit.kind, edit.before, edit.after)


def differs(kind: str, before: Obj | None, after: Obj | None) -> bool:
    """Whether two versions of an object can give a rule different answers."""
    if kind in ("Lease", "Event", "PodDisruptionBudget"):
        return False
    if before is None or after is None or uid(before) != uid(after):
        return kind != "Pod" or _bears_on_others(before) or _bears_on_others(after)
    if kind == "Pod":
        return _pod_facts(before) != _pod_facts(after)
    if kind not in RESOURCES:  # its scheduler keeps writing the status of a group or a queue
        return before.get("spec") != after.get("spec")
    return kind != "Node" or _node_facts(before) != _node_facts(after)


def _bears_on_others(pod: Obj | None) -> bool:
    if pod is None:
        return False
    return bool(node_of(pod) or pod.get("status", {}).get("nominatedNodeName") or claims_of(pod))


def held_resources(pod: Obj) -> list[object]:
    """What a pod's status says that it holds."""
    status = pod.get("status", {})
    containers = (*status.get("containerStatuses", ()), *status.get("initContainerStatuses", ()))
    fields = ("resources", "allocatedResources", "nodeAllocatableResourceClaimStatuses")
    return [part[field] for part in (status, *containers) for field in fields if part.get(field)]


def _pod_facts(pod: Obj) -> tuple[object, ...]:
    meta, status = pod["metadata"], pod.get("status", {})
    return (
        meta.get("labels"),
        pod["spec"],
        bool(meta.get("deletionTimestamp")),
        status.get("phase") in ("Succeeded", "Failed"),
        status.get("nominatedNodeName"),
        held_resources(pod),
        status.get("resourceClaimStatuses"),
        [c.get("reason") for c in status.get("conditions", ()) if c["type"] == "PodResizePending"],
    )


def _node_facts(node: Obj) -> tuple[object, ...]:
    offers = [node.get("status", {}).get(field) for field in ("allocatable", "declaredFeatures")]
    return node["metadata"].get("labels"), node.get("spec"), offers, ready(node)
