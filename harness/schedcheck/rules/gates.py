"""A pod with scheduling gates goes nowhere."""

from schedcheck.history.state import ClusterState
from schedcheck.objects import Obj
from schedcheck.rules.rule import Rule


def refuse(pod: Obj, node: Obj, cluster: ClusterState) -> str | None:
    if gates := pod["spec"].get("schedulingGates"):
        return f"the pod is gated by {', '.join(gate['name'] for gate in gates)}"
    return None


RULE = Rule("gates", "legal-placement", frozenset({"Pod"}), refuse)
