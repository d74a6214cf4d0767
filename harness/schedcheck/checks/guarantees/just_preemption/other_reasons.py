"""Evictions that are no preemption for one pod: for a quota, to consolidate, or for a gang."""

from schedcheck.checks.guarantees.just_preemption.justification import beyond_help
from schedcheck.history.state import ClusterState
from schedcheck.objects import Obj
from schedcheck.objects.meta import name
from schedcheck.objects.pods import placed_on, priority, waiting
from schedcheck.rules import open_nodes, waits_for_gang
from schedcheck.rules.budgets import overdrawn
from schedcheck.rules.feasibility import refusal
from schedcheck.rules.pod_groups import in_gang, living, minimum
from schedcheck.rules.quotas import over_quota, queues


def is_declared(victim: Obj, cluster: ClusterState) -> bool:
    """Whether one of the reasons in its policy's `evicts-for` holds."""
    reasons = cluster.subject.policy.evicts_for
    return ("quota" in reasons and _for_quota(victim, cluster)) or (
        "consolidation" in reasons and _can_move(victim, cluster)
    )


def gang_reason(victim: Obj, cluster: ClusterState) -> str | None:
    """Why the eviction may be for a gang's sake. Such decisions are not modelled."""
    if in_gang(victim, cluster):
        return "it is in a gang, which may be evicted as a whole"
    for pod in _waiting(cluster) if cluster.subject.gangs else ():
        size = minimum(pod, cluster) or 1
        may_evict = pod["spec"].get("preemptionPolicy") != "Never"
        if (
            1 < size <= len(living(pod, cluster))
            and may_evict
            and priority(pod) > priority(victim)
            and waits_for_gang(pod, cluster)
        ):
            return "a gang of higher priority was waiting for room"
    return None


def _for_quota(victim: Obj, cluster: ClusterState) -> bool:
    """Its queue holds too much; or a pod with no place may be owed its share, or its room."""
    if over_quota(victim, cluster):
        return True
    for pod in _waiting(cluster):
        if queues(pod, cluster) == queues(victim, cluster):
            if priority(pod) > priority(victim) and over_quota(pod, cluster):
                return True
        elif not (over_quota(pod, cluster) or beyond_help(pod, victim, cluster)) and (
            waits_for_gang(pod, cluster) or not any(open_nodes(pod, cluster))
        ):
            return True
    return False


def _can_move(victim: Obj, cluster: ClusterState) -> bool:
    """Another node would take its successor, and no budget is broken."""
    after, successor = cluster.suppose(gone=[victim]), placed_on(victim, "")
    others = (node for node in cluster.all("Node") if name(node) != victim["spec"]["nodeName"])
    within_budget = not overdrawn([victim], cluster)[0]
    return within_budget and any(not refusal(successor, node, after) for node in others)


def _waiting(cluster: ClusterState) -> list[Obj]:
    return [pod for pod in cluster.indexed("unbound") if waiting(pod, cluster.subject.name)]
