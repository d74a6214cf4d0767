"""A cordoned node takes only pods that tolerate it."""

from schedcheck.history.state import ClusterState
from schedcheck.objects import Obj
from schedcheck.objects.meta import name
from schedcheck.rules.rule import Rule
from schedcheck.rules.taints import tolerates

_TAINT = {"key": "node.kubernetes.io/unschedulable", "effect": "NoSchedule"}


def refuse(pod: Obj, node: Obj, cluster: ClusterState) -> str | None:
    if node.get("spec", {}).get("unschedulable") and not tolerates(pod, _TAINT):
        return f"{name(node)} is cordoned (spec.unschedulable)"
    return None


RULE = Rule("cordon", "legal-placement", frozenset({"Node"}), refuse)
