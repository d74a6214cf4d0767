"""The indexes of nodes from which rules build their `narrow`."""

from collections.abc import Callable, Iterable, Set

from schedcheck.history.groupings import Frozen, Grouping, Groups
from schedcheck.history.state import ClusterState
from schedcheck.objects import Obj
from schedcheck.objects.meta import name
from schedcheck.objects.pods import finished, priority
from schedcheck.rules.budgets import exhausted
from schedcheck.rules.label_index import Needs, tagged
from schedcheck.rules.pods import by_label
from schedcheck.rules.rule import Evictable, NodeSets, Objection


def nowhere(pod: Obj, cluster: ClusterState, evictable: Evictable | None) -> NodeSets:
    """The narrowing of a rule that objects to all nodes if to one."""
    yield set()


def nodes_allowing(
    refuse: Objection,
    spec: Obj,
    cluster: ClusterState,
    evictable: Evictable | None = None,
    wanted: Needs | None = None,
) -> Set[str]:
    """The nodes that do not refuse a pod with only this spec. Pods alike share the index."""
    by_answer = nodes_by(cluster, evictable, _allows, refuse, Frozen(spec), wanted=wanted)
    return by_answer.get(True, {}).keys()


def nodes_by(
    cluster: ClusterState,
    evictable: Evictable | None,
    by: Callable[..., Iterable[object]],
    *args: object,
    wanted: Needs | None = None,
) -> Groups:
    """Nodes in the groups that `by(node, cluster, *args)` names once their victims are gone."""
    within = tagged("Node", wanted or [])
    return cluster.groups(Grouping("Node", _after_evictions, (evictable, by, *args), within))


def in_domains(label: str, values: Iterable[str | None], cluster: ClusterState) -> Set[str]:
    """The nodes that have one of these values of a label."""
    nodes = cluster.groups(by_label(label))
    return set().union(*(nodes.get(value, ()) for value in values))


def victims_on(node: Obj, cluster: ClusterState, evictable: Evictable | None) -> list[Obj]:
    if evictable is None:
        return []
    victims = []
    for pod in cluster.pods_on(name(node)):
        low = priority(pod) <= evictable.priority and not finished(pod)
        if low and not (evictable.in_budget and exhausted(pod, cluster)):
            victims.append(pod)
    return victims


def without_victims(node: Obj, cluster: ClusterState, evictable: Evictable | None) -> ClusterState:
    victims = victims_on(node, cluster, evictable)
    return cluster.suppose(gone=victims) if victims else cluster


def _after_evictions(
    node: Obj,
    cluster: ClusterState,
    evictable: Evictable | None,
    by: Callable[..., Iterable[object]],
    *args: object,
) -> Iterable[object]:
    return by(node, without_victims(node, cluster, evictable), *args)


def _allows(node: Obj, cluster: ClusterState, refuse: Objection, spec: Obj) -> list[bool]:
    pod = {"metadata": {"name": ""}, "spec": spec}
    return [] if refuse(pod, node, cluster) else [True]
