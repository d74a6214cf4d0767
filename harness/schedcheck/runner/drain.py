"""Cordon and drain, as kubectl does them."""

from schedcheck.clusters.admin import Admin
from schedcheck.clusters.api import ApiError
from schedcheck.clusters.reset import SYSTEM_NAMESPACES
from schedcheck.objects import Obj
from schedcheck.processes.waiting import require


def cordon(admin: Admin, node: str, cordoned: bool) -> None:
    admin.patch("Node", node, {"spec": {"unschedulable": cordoned}})


def drain(admin: Admin, node: str) -> None:
    """Evicts the pods that are there now, as fast as their disruption budgets allow."""
    cordon(admin, node, True)
    found = {pod["metadata"]["uid"] for pod in admin.list("Pod") if _drainable(pod, node)}

    def emptied() -> bool:
        left = [pod["metadata"] for pod in admin.list("Pod") if pod["metadata"]["uid"] in found]
        for meta in left:
            _evict(admin, meta)
        return not left

    require(emptied, f"{node} to drain", within=60)


def _evict(admin: Admin, meta: Obj) -> None:
    ref = admin.ref("Pod", meta["name"], meta["namespace"])
    eviction = {
        "apiVersion": "policy/v1beta1",  # the one version that every release accepts here
        "kind": "Eviction",
        "metadata": {"name": ref.name, "namespace": ref.namespace},
        "deleteOptions": {"preconditions": {"uid": meta["uid"]}},
    }
    try:
        admin.api.send("POST", ref.path("eviction"), eviction)
    except ApiError as error:
        if error.status not in (404, 409, 429):  # gone, replaced, or held by a budget
            raise


def _drainable(pod: Obj, node: str) -> bool:
    meta = pod["metadata"]
    owners = {owner["kind"] for owner in meta.get("ownerReferences", ())}
    ours = meta["namespace"] not in SYSTEM_NAMESPACES and "DaemonSet" not in owners
    return ours and pod["spec"].get("nodeName") == node
