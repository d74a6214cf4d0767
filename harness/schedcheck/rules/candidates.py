"""Narrows down the nodes that may be open to a pod, so that a search need not try them all.

Each rule has a filter here that keeps at least the nodes to which the rule has no objection. It is
used only once the rule has objected to a node. With a `rank`, it also keeps each node that evicting
its pods of that priority and below may open.
"""

from collections.abc import Callable, Iterable, Iterator, Set
from functools import partial
from typing import TypeAlias

from schedcheck.history.groupings import Frozen, Grouping, Groups
from schedcheck.history.state import ClusterState
from schedcheck.objects import Obj
from schedcheck.objects.meta import annotations, name
from schedcheck.objects.pods import finished, priority
from schedcheck.objects.volumes import SELECTED_NODE
from schedcheck.rules import (
    attach_limits,
    devices,
    node_selection,
    pod_affinity,
    pod_anti_affinity,
    resources,
    single_pod_claims,
    topology_spread,
    volume_supply,
)
from schedcheck.rules.budgets import exhausted
from schedcheck.rules.claims import existing_claims, volume_of
from schedcheck.rules.feasibility import RULES
from schedcheck.rules.label_index import Needs, node_needs, tagged, tags
from schedcheck.rules.pod_requests import requests
from schedcheck.rules.pods import by_label
from schedcheck.rules.rule import Rule
from schedcheck.rules.volume_reach import node_affinity
from schedcheck.rules.volume_sources import reservations, wish

_Rank: TypeAlias = tuple[int, bool] | None
"""The highest priority that may be evicted, and whether pods that a budget guards may not."""
_Sets: TypeAlias = Iterator[Set[str]]
"""Sets of nodes, each of which has all that may be open."""

_FEW = 4
_RULES = {rule.name: rule for rule in RULES}


def candidate_nodes(pod: Obj, cluster: ClusterState) -> Iterable[Obj]:
    """Every node that no rule refuses or doubts, and perhaps more."""
    return _narrowed(pod, cluster, None, cluster.keys("Node"))


def preemption_nodes(pod: Obj, cluster: ClusterState, *, in_budget: bool = False) -> Iterable[Obj]:
    """Every node that evicting its lower pods would open, and perhaps more."""
    lower = [p for p in cluster.groups(Grouping("Pod", _priority)) if p < priority(pod)]
    if not lower:
        return ()
    rank = (max(lower), in_budget)
    nodes = cluster.groups(Grouping("Node", _has_victims, (rank,))).get(True, {})
    return _narrowed(pod, cluster, rank, nodes.keys())


def kept_by(rule: Rule, pod: Obj, cluster: ClusterState) -> _Sets:
    """For a rule that has objected to a node: it objects to every node outside any of these."""
    return _FILTERS[rule.name](pod, cluster, None)


def _narrowed(pod: Obj, cluster: ClusterState, rank: _Rank, left: Set[str]) -> Iterator[Obj]:
    unused = [] if pod["spec"].get("nodeName") else list(RULES)
    ordered: Iterable[str] = left
    while len(left) > _FEW:
        first = cluster.get("Node", next(iter(ordered))) or {}
        state = _evicted(first, cluster, rank)
        rule = next((rule for rule in unused if _objects(rule, pod, first, state)), None)
        if rule is None:
            break
        unused.remove(rule)
        for kept in _FILTERS[rule.name](pod, cluster, rank):
            if len(left := left & kept) <= _FEW:
                break
        ordered = sorted(left)
    return (cluster.get("Node", each) or {} for each in ordered)


def _objects(rule: Rule, pod: Obj, node: Obj, cluster: ClusterState) -> bool:
    return bool(rule.refuse(pod, node, cluster) or (rule.doubt and rule.doubt(pod, node, cluster)))


# Evictions


def _priority(pod: Obj, cluster: ClusterState) -> list[int]:
    return [priority(pod)] if pod["spec"].get("nodeName") and not finished(pod) else []


def _victims(node: Obj, cluster: ClusterState, rank: _Rank) -> list[Obj]:
    if rank is None:
        return []
    lower = (pod for pod in cluster.pods_on(name(node)) if priority(pod) <= rank[0])
    return [pod for pod in lower if not (finished(pod) or (rank[1] and exhausted(pod, cluster)))]


def _has_victims(node: Obj, cluster: ClusterState, rank: _Rank) -> list[bool]:
    return [bool(_victims(node, cluster, rank))]


def _evicted(node: Obj, cluster: ClusterState, rank: _Rank) -> ClusterState:
    victims = _victims(node, cluster, rank)
    return cluster.suppose(gone=victims) if victims else cluster


def _after_evictions(
    node: Obj,
    cluster: ClusterState,
    rank: _Rank,
    by: Callable[..., Iterable[object]],
    *args: object,
) -> Iterable[object]:
    return by(node, _evicted(node, cluster, rank), *args)


def _nodes_by(cluster: ClusterState, *args: object, wanted: Needs | None = None) -> Groups:
    """`args` are those of `_after_evictions`."""
    return cluster.groups(Grouping("Node", _after_evictions, args, tagged("Node", wanted or [])))


# The filters


def _nowhere(pod: Obj, cluster: ClusterState, rank: _Rank) -> _Sets:
    """For a rule that objects to all nodes if to one."""
    yield set()


def _alike(rule: str, fields: list[str], pod: Obj, cluster: ClusterState, rank: _Rank) -> _Sets:
    """For a rule that reads one node and a few of the pod's fields: pods alike share an index."""
    spec = Frozen({field: pod["spec"][field] for field in fields if field in pod["spec"]})
    if "affinity" in spec:
        spec["affinity"] = {"nodeAffinity": spec["affinity"].get("nodeAffinity", {})}
    for field in spec.keys() & {"containers", "initContainers"}:
        spec[field] = [
            {k: c[k] for k in c.keys() & {"ports", "restartPolicy"}} for c in spec[field]
        ]
    if "volumes" in spec:
        spec["volumes"] = [each for each in spec["volumes"] if each.keys() & {"iscsi", "rbd"}]
    wanted = node_selection.node_tags({"spec": spec})
    rank = rank if "Pod" in _RULES[rule].reads else None
    yield _nodes_by(cluster, rank, _allows, rule, spec, wanted=wanted).get(True, {}).keys()


def _allows(node: Obj, cluster: ClusterState, rule: str, spec: Obj) -> list[bool]:
    pod = {"metadata": {"name": ""}, "spec": spec}
    return [] if _RULES[rule].refuse(pod, node, cluster) else [True]


def _resources(pod: Obj, cluster: ClusterState, rank: _Rank) -> _Sets:
    for resource, asked in {**requests(pod, cluster.version), "pods": 1}.items():
        if cluster.subject.policy.ignores(resource):
            continue
        by_room = _nodes_by(cluster, rank, resources.room, resource)
        yield set().union(*(nodes for room, nodes in by_room.items() if room >= asked))


def _volume_reach(pod: Obj, cluster: ClusterState, rank: _Rank) -> _Sets:
    for claim in existing_claims(pod, cluster):
        if claim["spec"].get("volumeName"):
            volume = volume_of(claim, cluster)
            yield from near(volume, cluster) if volume else [set()]


def near(volume: Obj, cluster: ClusterState) -> _Sets:
    """Every node that reaches the volume is in each of these."""
    by_tag = cluster.groups(Grouping("Node", tags))
    for wanted in node_needs(node_affinity(volume), by_name=True):
        yield set().union(*(by_tag.get(tag, ()) for tag in wanted))


def _volume_supply(pod: Obj, cluster: ClusterState, rank: _Rank) -> _Sets:
    for claim in volume_supply.unbound(pod, cluster):
        if reservations(claim, cluster):
            yield set()
        elif SELECTED_NODE in annotations(claim):
            yield {annotations(claim)[SELECTED_NODE]}
        else:
            yield _nodes_by(cluster, None, volume_supply.serves, wish(claim)).get(True, {}).keys()


def _single_pod_claims(pod: Obj, cluster: ClusterState, rank: _Rank) -> _Sets:
    for other, _ in single_pod_claims.RULE.conflicts(pod, {}, cluster):
        yield {other["spec"]["nodeName"]} if rank else set()


def _attach_limits(pod: Obj, cluster: ClusterState, rank: _Rank) -> _Sets:
    for driver in sorted(attach_limits.drivers_of(pod, cluster)):
        if wanted := set(attach_limits.volumes(pod, driver, cluster)):
            found = _nodes_by(cluster, rank, attach_limits.slots, driver, len(wanted))
            yield set().union(*(found.get(each, ()) for each in (True, *wanted)))


def _in_domains(label: str, values: Iterable[str | None], cluster: ClusterState) -> Set[str]:
    nodes = cluster.groups(by_label(label))
    return set().union(*(nodes.get(value, ()) for value in values))


def _pod_affinity(pod: Obj, cluster: ClusterState, rank: _Rank) -> _Sets:
    """Nobody is expected to evict a pod's own group so that it can found the group anew."""
    for label, values in pod_affinity.allowed_domains(pod, cluster):
        yield _in_domains(label, values, cluster)


def _pod_anti_affinity(pod: Obj, cluster: ClusterState, rank: _Rank) -> _Sets:
    for label in pod_anti_affinity.topology_keys(pod, cluster):
        for found, _ in pod_anti_affinity.barred(pod, label, cluster):
            kept = _in_domains(
                label, cluster.groups(by_label(label)).keys() - found.keys(), cluster
            )
            yield kept | _clearable(found, rank) if rank else kept


def _clearable(found: Groups, rank: tuple[int, bool]) -> set[str]:
    """Only the node of a domain's first pod can be rid of them all, and only if that one can go."""
    firsts = [next(iter(pods.values()))["spec"] for pods in found.values()]
    return {spec["nodeName"] for spec in firsts if spec.get("priority", 0) <= rank[0]}


def _topology_spread(pod: Obj, cluster: ClusterState, rank: _Rank) -> _Sets:
    for label, values, counted in topology_spread.allowed_domains(pod, cluster):
        kept = _in_domains(label, values, cluster)
        if rank:
            pods = (each for group in counted.values() for each in group.values())
            kept |= {each["spec"]["nodeName"] for each in pods if priority(each) <= rank[0]}
        yield kept


_FILTERS: dict[str, Callable[[Obj, ClusterState, _Rank], _Sets]] = {
    "gates": _nowhere,
    "cordon": partial(_alike, "cordon", ["tolerations"]),
    "taints": partial(_alike, "taints", ["tolerations"]),
    "node-selection": partial(_alike, "node-selection", ["nodeSelector", "affinity"]),
    "resources": _resources,
    "host-ports": partial(_alike, "host-ports", ["containers", "initContainers"]),
    "claims": _nowhere,
    "volume-reach": _volume_reach,
    "volume-supply": _volume_supply,
    "read-write-once-pod": _single_pod_claims,
    "inline-disks": partial(_alike, "inline-disks", ["volumes"]),
    "attach-limits": _attach_limits,
    "devices": lambda pod, cluster, _: devices.nodes_with_devices(pod, cluster),
    "pod-affinity": _pod_affinity,
    "pod-anti-affinity": _pod_anti_affinity,
    "topology-spread": _topology_spread,
}
