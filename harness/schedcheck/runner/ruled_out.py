"""Tells when the subject's policy rules out what a step waits for, so that nobody is to blame."""

from collections.abc import Sequence

from schedcheck import rules
from schedcheck.history.state import ClusterState
from schedcheck.objects import Obj
from schedcheck.objects.meta import deleting, name
from schedcheck.objects.pods import placed_on, priority, waiting
from schedcheck.rules import policy
from schedcheck.rules.feasibility import refusal
from schedcheck.rules.filters import resources
from schedcheck.rules.pod_groups import in_gang, living
from schedcheck.rules.pods import neighbours
from schedcheck.scenario.steps import Expect

RULED_OUT = "the subject's policy rules out"


def for_expectation(
    expect: Expect, odd: Sequence[Obj], short: int, cluster: ClusterState, *, preempts: bool
) -> str | None:
    """The reason, if the policy explains why `short` more pods are not as expected.

    `short` is negative if too many are, and `odd` are the pods that could be at fault.
    """
    if short < 0 or expect.state == "pending":
        reasons = [_needs_ignoring(pod, cluster) for pod in odd]
    elif expect.state in ("gone", "terminating"):
        return for_any_pod(cluster, preempts=preempts)
    else:
        reasons = [_kept_off(pod, expect.node_names, cluster, preempts) for pod in odd]
    found = list(filter(None, reasons))
    return found[0] if found and len(found) >= abs(short) else None


def for_any_pod(cluster: ClusterState, *, preempts: bool) -> str | None:
    """The reason, if only the policy keeps some pod waiting."""
    reasons = (_kept_off(pod, [], cluster, preempts) for pod in cluster.indexed("unbound"))
    return next(filter(None, reasons), None)


def _kept_off(pod: Obj, wanted: list[str], cluster: ClusterState, preempts: bool) -> str | None:
    """Why it can have none of the wanted nodes, or of all, though the API's rules allow one."""
    nodes = [node for node in cluster.all("Node") if not wanted or name(node) in wanted]
    if pod["spec"].get("nodeName"):
        elsewhere = wanted and pod["spec"]["nodeName"] not in wanted
        reasons = [policy.declines(pod, node, cluster) for node in nodes] if elsewhere else []
    elif not waiting(pod, cluster.subject.name):
        return None
    else:
        reasons = _reasons(pod, nodes, cluster, preempts)
        if not all(reasons) and in_gang(pod, cluster):
            reasons = [_gang_kept_off(pod, cluster)]
    return f"{name(pod)} cannot be placed as wanted: {reasons[0]}" if _all(reasons) else None


def _reasons(pod: Obj, nodes: list[Obj], cluster: ClusterState, preempts: bool) -> list[str | None]:
    """For each node that the pod could have, what the policy has against it."""
    reasons: list[str | None] = []
    for node in nodes:
        others = list(neighbours(pod, node, cluster))
        lower = [p for p in others if deleting(p) or (preempts and priority(p) < priority(pod))]
        if refusal(pod, node, cluster.suppose(gone=lower)):
            continue
        spared = {name(p): why for p in lower if (why := policy.protects(p, cluster))}
        after = cluster.suppose(gone=[p for p in lower if deleting(p) or name(p) not in spared])
        in_the_way = spared and refusal(pod, node, after)
        reasons.append(min(spared.values()) if in_the_way else policy.declines(pod, node, after))
    return reasons


def _gang_kept_off(pod: Obj, cluster: ClusterState) -> str | None:
    """The reason for the first member that has no place once the earlier ones have theirs."""
    for member in living(pod, cluster) if rules.waits_for_gang(pod, cluster) else ():
        if not member["spec"].get("nodeName"):
            if (node := next(rules.open_nodes(member, cluster), None)) is None:
                reasons = _reasons(member, list(cluster.all("Node")), cluster, preempts=False)
                return reasons[0] if _all(reasons) else None
            cluster = cluster.suppose(put=[placed_on(member, node)])
    return None


def _needs_ignoring(pod: Obj, cluster: ClusterState) -> str | None:
    node = cluster.get("Node", pod["spec"].get("nodeName", ""))
    ignores = cluster.subject.policy.ignores
    lacking = next(filter(ignores, resources.short_of(pod, node, cluster)), None) if node else None
    return lacking and f"{name(pod)} was bound, as it ignores {lacking}"


def _all(reasons: list[str | None]) -> bool:
    return bool(reasons) and all(reasons)
