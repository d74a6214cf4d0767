"""All the rules together."""

from schedcheck.history.state import ClusterState
from schedcheck.objects import Obj
from schedcheck.objects.meta import name
from schedcheck.rules import (
    attach_limits,
    claims,
    cordon,
    devices,
    gates,
    host_ports,
    inline_disks,
    node_selection,
    pod_affinity,
    pod_anti_affinity,
    policy,
    resources,
    single_pod_claims,
    taints,
    topology_spread,
    volume_reach,
    volume_supply,
)
from schedcheck.rules.rule import Rule

RULES: tuple[Rule, ...] = (
    gates.RULE,
    cordon.RULE,
    taints.RULE,
    node_selection.RULE,
    resources.RULE,
    host_ports.RULE,
    claims.RULE,
    volume_reach.RULE,
    volume_supply.RULE,
    single_pod_claims.RULE,
    inline_disks.RULE,
    attach_limits.RULE,
    devices.RULE,
    pod_affinity.RULE,
    pod_anti_affinity.RULE,
    topology_spread.RULE,
)


def refusal(pod: Obj, node: Obj, cluster: ClusterState) -> str | None:
    """The first reason why the pod surely may not be on the node."""
    for rule in RULES:
        if why := rule.refuse(pod, node, cluster):
            return why
    return None


def objection(pod: Obj, node: Obj, cluster: ClusterState) -> str | None:
    """The first reason why the subject must or may decline the node, its own policy included."""
    if why := refusal(pod, node, cluster):
        return why
    for rule in RULES:
        if rule.doubt and (why := rule.doubt(pod, node, cluster)):
            return why
    return policy.declines(pod, node, cluster)


def feasible_nodes(pod: Obj, cluster: ClusterState) -> list[str]:
    """The nodes that no rule refuses."""
    return [name(node) for node in cluster.all("Node") if not refusal(pod, node, cluster)]
