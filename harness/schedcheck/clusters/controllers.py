"""Which of kube-controller-manager's controllers the `local` backend runs."""

from typing import Literal, TypeAlias

from schedcheck.clusters.settings import Switches
from schedcheck.objects import Obj

NodeEvent: TypeAlias = Literal["unhealthy", "no-execute", "deleted"]
"""What a scenario does to a node that a controller would answer."""

_SINCE = {
    "persistentvolume-binder": 0,
    "pv-protection": 0,
    "pvc-protection": 0,
    "ephemeral-volume": 19,
    "deployment": 0,
    "replicaset": 0,
    "replicationcontroller": 0,
    "statefulset": 0,
    "daemonset": 0,
    "job": 0,
    "cronjob": 0,
    "ttl-after-finished": 0,
    "disruption": 0,
    "resourcequota": 0,
    "garbagecollector": 0,
    "namespace": 0,
    "clusterrole-aggregation": 0,
    "taint-eviction-controller": 29,
    "resource-claim-controller": 29,
    "volumeattributesclass-protection-controller": 32,
    "device-taint-eviction-controller": 33,
}
"""The first minor that knows each name. A controller whose feature gate is off stays idle."""

CONDITION_TAINTS = {
    ("Ready", "False"): "node.kubernetes.io/not-ready",
    ("Ready", "Unknown"): "node.kubernetes.io/unreachable",
    ("MemoryPressure", "True"): "node.kubernetes.io/memory-pressure",
    ("DiskPressure", "True"): "node.kubernetes.io/disk-pressure",
    ("PIDPressure", "True"): "node.kubernetes.io/pid-pressure",
    ("NetworkUnavailable", "True"): "node.kubernetes.io/network-unavailable",
}


def permanent(minor: int) -> list[str]:
    return [name for name, since in _SINCE.items() if minor >= since]


def on_demand(events: frozenset[NodeEvent], minor: int, gates: Switches) -> list[str]:
    """The controllers that run for one scenario only.

    The node controller would take away taints that other scenarios set by hand. It and the pod
    collector also remember nodes by name, and the next scenario uses the same names.
    """
    evicts_too = minor < 29 or not gates.get("SeparateTaintEvictionController", True)
    wanted = {
        "nodelifecycle": "unhealthy" in events or ("no-execute" in events and evicts_too),
        "podgc": "deleted" in events,
    }
    return [name for name, is_wanted in wanted.items() if is_wanted]


def taints_due(node: Obj) -> set[str]:
    """The keys of the NoSchedule taints that the node controller gives it for its conditions."""
    status = node.get("status")
    conditions = status.get("conditions") if isinstance(status, dict) else None
    states = set()
    for condition in conditions if isinstance(conditions, list) else ():
        if isinstance(condition, dict):
            states.add((str(condition.get("type")), str(condition.get("status"))))
    return {CONDITION_TAINTS[state] for state in states & CONDITION_TAINTS.keys()}


def taints_follow_conditions(node: Obj) -> bool:
    taints = node["spec"].get("taints", ())
    keys = {taint["key"] for taint in taints if taint["effect"] == "NoSchedule"}
    return keys & {*CONDITION_TAINTS.values()} == taints_due(node)
