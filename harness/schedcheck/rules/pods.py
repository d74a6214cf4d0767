"""Plain facts about pods, and which pods take up room."""

from collections.abc import Iterator

from schedcheck.history.records import Obj
from schedcheck.history.state import ClusterState, key


def name(obj: Obj) -> str:
    return str(obj["metadata"]["name"])


def namespace(obj: Obj) -> str:
    return str(obj["metadata"].get("namespace", ""))


def labels(obj: Obj) -> dict[str, str]:
    return obj["metadata"].get("labels") or {}


def annotations(obj: Obj) -> dict[str, str]:
    return obj["metadata"].get("annotations") or {}


def identity(obj: Obj) -> str:
    """The UID; or the key, for a manifest that has not been through an apiserver."""
    return obj["metadata"].get("uid") or key(obj)


def deleting(obj: Obj) -> bool:
    return bool(obj["metadata"].get("deletionTimestamp"))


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


def neighbours(pod: Obj, node: Obj, cluster: ClusterState) -> Iterator[Obj]:
    """The other pods that take up room on a node. Terminating ones do; finished ones do not."""
    own = identity(pod)
    return (p for p in cluster.pods_on(name(node)) if not finished(p) and identity(p) != own)


def everyone_else(pod: Obj, cluster: ClusterState) -> Iterator[tuple[Obj, Obj]]:
    """The neighbours on every node that exists, each with its node."""
    for node in cluster.all("Node"):
        for other in neighbours(pod, node, cluster):
            yield other, node
