"""The plain fields of a pod."""

from schedcheck.objects import Obj
from schedcheck.objects.meta import deleting


def node_of(pod: Obj | None) -> str | None:
    return (pod["spec"].get("nodeName") or None) if pod else None


def finished(pod: Obj) -> bool:
    return pod.get("status", {}).get("phase") in ("Succeeded", "Failed")


def priority(pod: Obj) -> int:
    return int(pod["spec"].get("priority", 0))


def is_sidecar(init_container: Obj) -> bool:
    return init_container.get("restartPolicy") == "Always"


def waiting(pod: Obj, scheduler_name: str) -> bool:
    """Whether it is up to this scheduler to place the pod now."""
    spec = pod["spec"]
    return spec.get("schedulerName", "default-scheduler") == scheduler_name and not (
        spec.get("nodeName") or spec.get("schedulingGates") or deleting(pod) or finished(pod)
    )


def placed_on(pod: Obj, node: str) -> Obj:
    """The pod as it would be once bound."""
    return {**pod, "spec": {**pod["spec"], "nodeName": node}}
