"""How many evictions go beyond a PodDisruptionBudget.

Schedulers differ on which pods a budget covers and on which of them use it up, so there are two
counts: what an eviction surely costs, and what any scheduler may think that it costs.
"""

from collections.abc import Collection, Iterator

from schedcheck.history.records import Obj
from schedcheck.history.state import ClusterState
from schedcheck.rules.pods import labels, name, namespace, priority
from schedcheck.rules.selectors import selects


def overdrawn(victims: Collection[Obj], cluster: ClusterState) -> tuple[int, str]:
    """At least so many of the victims go beyond a budget, and the budget that is hit hardest."""
    counts = [
        (sum(bool(labels(pod)) for pod in covered) - _allowed(budget), name(budget))
        for budget, covered in _coverage(victims, cluster)
        if budget["spec"]["selector"]
    ]
    return max([(0, ""), *(count for count in counts if count[0] > 0)])


def at_risk(candidates: Collection[Obj], cluster: ClusterState) -> list[Obj]:
    """Those for which a budget may have run out, if it is spent on the higher ranks first."""
    risky = {
        id(pod)
        for budget, covered in _coverage(candidates, cluster)
        for pod in covered
        if sum(priority(other) >= priority(pod) for other in covered) > _allowed(budget)
    }
    return [pod for pod in candidates if id(pod) in risky]


def _allowed(budget: Obj) -> int:
    return int(budget.get("status", {}).get("disruptionsAllowed", 0))


def _coverage(pods: Collection[Obj], cluster: ClusterState) -> Iterator[tuple[Obj, list[Obj]]]:
    """Each budget with the pods it selects, less those whose eviction it has already granted."""
    for budget in cluster.all("PodDisruptionBudget"):
        selector = budget.get("spec", {}).get("selector")
        granted = budget.get("status", {}).get("disruptedPods", {})
        covered = [
            pod
            for pod in pods
            if namespace(pod) == namespace(budget)
            and name(pod) not in granted
            and selects(selector, labels(pod))
        ]
        if covered:
            yield budget, covered
