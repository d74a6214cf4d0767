"""A node has room for what the pod asks for, and for one more pod."""

from collections import defaultdict

from schedcheck.history.records import Obj
from schedcheck.history.state import ClusterState
from schedcheck.rules.pod_requests import requests, whole
from schedcheck.rules.pods import finished, identity, name
from schedcheck.rules.quantity import parse_quantity, show
from schedcheck.rules.rule import Rule


def refuse(pod: Obj, node: Obj, cluster: ClusterState) -> str | None:
    """Only what the pod asks for counts: a node short of cpu still takes a pod that needs none."""
    totals, holders = cluster.node_memo(_usage, name(node))
    own = holders.get(identity(pod))
    others = len(holders) - (own is not None)
    if others >= (most := _allocatable(node, "pods")):
        return f"{name(node)} allows {most} pods and already has {others}"
    for resource, asked in requests(pod, cluster.version).items():
        taken = totals.get(resource, 0) - (own.get(resource, 0) if own else 0)
        if taken + asked > (most := _allocatable(node, resource)):
            return (
                f"the pod asks for {show(resource, asked)} {resource}, but other pods hold "
                f"{show(resource, taken)} of the {show(resource, most)} that {name(node)} has"
            )
    return None


def _allocatable(node: Obj, resource: str) -> int:
    amount = node.get("status", {}).get("allocatable", {}).get(resource, 0)
    return whole(resource, parse_quantity(amount))


def _usage(node: str, cluster: ClusterState) -> tuple[dict[str, int], dict[str, dict[str, int]]]:
    """What is taken on a node: in all, and by each pod."""
    holders = {
        identity(pod): requests(pod, cluster.version)
        for pod in cluster.pods_on(node)
        if not finished(pod)
    }
    totals: dict[str, int] = defaultdict(int)
    for amounts in holders.values():
        for resource, amount in amounts.items():
            totals[resource] += amount
    return totals, holders


RULE = Rule("resources", "no-overcommit", frozenset({"Node", "Pod"}), refuse)
