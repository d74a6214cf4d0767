"""Lends real nodes to scenarios.

A node that no scenario has asked for is *parked*: cordoned, tainted, and without its hostname
label, so that it is no domain for pods to spread over. The control-plane node always is.
"""

from schedcheck.clusters.admin import Admin
from schedcheck.clusters.kind.containers import WORKERS
from schedcheck.errors import HarnessError
from schedcheck.objects import Obj
from schedcheck.processes.waiting import require

_HOSTNAME = "kubernetes.io/hostname"
_PARKED = [
    {"key": key, "effect": "NoSchedule"}
    for key in ("schedcheck/unused", "node.kubernetes.io/unschedulable")
]


def _is_ready(node: Obj) -> bool:
    conditions = {entry["type"]: entry["status"] for entry in node["status"].get("conditions", ())}
    taints = {taint["key"] for taint in node["spec"].get("taints", ())}
    return conditions.get("Ready") == "True" and "node.kubernetes.io/not-ready" not in taints


class Nodes:
    def __init__(self, admin: Admin) -> None:
        self._admin = admin
        self.wait_until_ready()
        self._as_joined = {node["metadata"]["name"]: node for node in admin.list("Node")}
        if missing := set(WORKERS) - self._as_joined.keys():
            raise HarnessError(f"kind made no node named {', '.join(sorted(missing))}")
        self._lent: set[str] = set()

    def wait_until_ready(self) -> None:
        require(lambda: all(map(_is_ready, self._admin.list("Node"))), "kind's nodes", within=300)

    def lend(self, manifest: Obj) -> None:
        """Gives a node to the scenario. A second manifest for it is merged into the first."""
        meta, spec = manifest["metadata"], manifest.get("spec") or {}
        name = meta.get("name")
        if name not in WORKERS:
            raise HarnessError(f"kind has the nodes {', '.join(WORKERS)}, and no {name}")
        marks = {part: meta.get(part) or {} for part in ("labels", "annotations")}
        if name not in self._lent:
            marks["labels"] = {_HOSTNAME: name, **marks["labels"]}
            spec = {"unschedulable": None, "taints": None, **spec}
        self._admin.patch("Node", name, {"metadata": marks, "spec": spec})
        self._lent.add(name)

    def park_all(self) -> None:
        """Parks every node, and leaves none in the journal: its status is the kubelet's."""
        for node in self._admin.list("Node"):
            if (name := node["metadata"]["name"]) in self._as_joined:
                self._admin.patch("Node", name, self._parking(node))
                del self._admin.journal[self._admin.ref("Node", name)]
        self._lent.clear()

    def check(self) -> None:
        ready = {node["metadata"]["name"] for node in self._admin.list("Node") if _is_ready(node)}
        if down := self._as_joined.keys() - ready:
            raise HarnessError(f"kind's node {', '.join(sorted(down))} is gone or not ready")

    def _parking(self, node: Obj) -> Obj:
        joined = self._as_joined[node["metadata"]["name"]]["metadata"]
        marks = {
            part: dict.fromkeys(node["metadata"].get(part, ())) | joined.get(part, {})
            for part in ("labels", "annotations")
        }
        marks["labels"][_HOSTNAME] = None
        return {"metadata": marks, "spec": {"unschedulable": True, "taints": _PARKED}}
