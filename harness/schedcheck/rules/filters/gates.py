"""A pod with scheduling gates goes nowhere."""

from schedcheck.history.state import ClusterState
from schedcheck.objects import Obj
from schedcheck.rules.narrowing import nowhere
from schedcheck.rules.rule import Rule


def refuse(pod: Obj, node: Obj, cluster: ClusterState) -> str | None:
    if gates := pod["spec"].get("schedulingGates"):
        return f"the pod is gated by {', '.join(gate['name'] for gate in gates)}"
    return None


RULE = Rule(
    name="gates",
    guarantee="legal-placement",
    reads={"Pod"},
    refuse=refuse,
    order=10,
    feature="gates",
    remedy="Leave a pod alone while it has scheduling gates.",
    cure="Whatever set the gate has to lift it.",
    narrow=nowhere,
)
