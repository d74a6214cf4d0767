"""Which rule keeps a waiting pod off each node, at far less than the cost of trying each."""

import heapq
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from schedcheck.diagnosis.findings import Refusal
from schedcheck.diagnosis.snapshot import Snapshot
from schedcheck.history.groupings import Grouping
from schedcheck.history.state import ClusterState
from schedcheck.objects import Obj
from schedcheck.objects.meta import deleting, key, name
from schedcheck.objects.nodes import ready
from schedcheck.objects.resource_claims import CLAIM, CLASS, SLICE
from schedcheck.rules import RULES
from schedcheck.rules.affinity_terms import required
from schedcheck.rules.filters import claims
from schedcheck.rules.filters.attach_limits import drivers_of
from schedcheck.rules.openings import is_open, promises

_NO_PROVISIONER = ("", "kubernetes.io/no-provisioner")


class Fit(NamedTuple):
    node: str | None  # one that is surely open, if the lacking kinds hold no surprise
    refusals: list[Refusal]  # of all the nodes, if there is none
    lacking: list[str]  # the kinds without which some rules were left out


class _Obstacle(NamedTuple):
    """What can keep a pod off a node that no rule objects to."""

    why: str
    cure: str


_OBSTACLES = {
    "not-ready": _Obstacle("the node is not Ready, or is being deleted", "Repair the node."),
    "promised": _Obstacle(
        "its room is kept for a pod that is nominated, or whose volume is being made",
        "Wait for the pod that the room is kept for.",
    ),
}


def cure(called: str) -> str:
    """What an operator can do about a refusal."""
    return next((rule.cure for rule in RULES if rule.name == called), None) or (
        _OBSTACLES[called].cure if called in _OBSTACLES else ""
    )


def fit(pod: Obj, snapshot: Snapshot, named: int) -> Fit:
    """Names up to `named` nodes for each rule."""
    cluster = snapshot.cluster
    lacks = [(k, rules) for k, rules in _reads(pod, cluster) if not _has(k, pod, snapshot)]
    left_out = {rule for _, rules in lacks for rule in rules}
    rules = [rule for rule in RULES if rule.name not in left_out]
    lacking = list(dict.fromkeys(kind for kind, _ in lacks))
    left, refused = set(cluster.keys("Node")), defaultdict[str, set[str]](set)
    promised = [] if lacking else promises(pod, cluster)
    for node in cluster.all("Node"):
        if name(node) not in left:
            continue
        rule = next((rule for rule in rules if rule.objection(pod, node, cluster)), None)
        called = rule.name if rule else _other_obstacle(pod, node, cluster, promised)
        if called is None:
            return Fit(name(node), [], lacking)
        kept = left
        for each in rule.narrow(pod, cluster, None) if rule and called not in refused else ():
            kept = kept & each
        refused[called] |= {name(node)} if kept is left else left - kept | {name(node)}
        left = kept
        left.discard(name(node))
        if not left:
            break
    found = [
        Refusal(rule, len(nodes), _reasons(rule, heapq.nsmallest(named, nodes), pod, cluster))
        for rule, nodes in refused.items()
    ]
    return Fit(None, sorted(found, key=lambda each: -each.count), lacking)


def _other_obstacle(pod: Obj, node: Obj, cluster: ClusterState, promised: list[Obj]) -> str | None:
    if deleting(node) or not ready(node):
        return "not-ready"
    return "promised" if promised and not is_open(pod, node, cluster, promised) else None


def _reasons(called: str, nodes: list[str], pod: Obj, cluster: ClusterState) -> dict[str, str]:
    rule = next((rule for rule in RULES if rule.name == called), None)
    otherwise = _OBSTACLES[called].why if rule is None else "a scheduler may decline it"
    return {
        node: (rule and rule.objection(pod, cluster.get("Node", node) or {}, cluster)) or otherwise
        for node in nodes
    }


def _has(kind: str, pod: Obj, snapshot: Snapshot) -> bool:
    return snapshot.has(kind, f"where pod {key(pod)} fits")


def _reads(pod: Obj, cluster: ClusterState) -> Iterator[tuple[str, tuple[str, ...]]]:
    """The kinds that bear on this pod, each with the rules that would be wrong without it."""
    yield "Node", ()
    if claims.claims_of(pod):
        yield "PersistentVolumeClaim", ("claims",)
    for claim in claims.existing_claims(pod, cluster):
        if claim["spec"].get("volumeName"):
            yield "PersistentVolume", ("volume-reach",)
        elif claims.class_name(claim):
            yield "StorageClass", ("claims",)
        if not claim["spec"].get("volumeName") and claims.waits_for_consumer(claim, cluster):
            yield "PersistentVolume", ("volume-supply",)
            provisioner = claims.class_of(claim, cluster).get("provisioner", "")
            if provisioner not in _NO_PROVISIONER:
                yield "CSIDriver", ()
            if (cluster.get("CSIDriver", provisioner) or {}).get("spec", {}).get("storageCapacity"):
                yield "CSIStorageCapacity", ("volume-supply",)
    for driver in drivers_of(pod, cluster) - {*_NO_PROVISIONER}:
        yield "CSINode", ("attach-limits",)
        if cluster.has(Grouping("CSINode", _limited_drivers), driver):
            yield "VolumeAttachment", ()
    if pod["spec"].get("resourceClaims"):
        yield from ((kind, ("devices",)) for kind in (CLAIM, SLICE, CLASS))
    terms = (*required(pod, "podAffinity"), *required(pod, "podAntiAffinity"))
    if any(term.get("namespaceSelector") for term in terms) or cluster.has(_BY_NAMESPACES, True):
        yield "Namespace", ("pod-affinity", "pod-anti-affinity")


def _limited_drivers(csi_node: Obj, cluster: ClusterState) -> list[str]:
    drivers = csi_node.get("spec", {}).get("drivers", ())
    return [each["name"] for each in drivers if "count" in each.get("allocatable", {})]


def _shuns_by_namespace(pod: Obj, cluster: ClusterState) -> list[bool]:
    terms = required(pod, "podAntiAffinity") if pod["spec"].get("nodeName") else ()
    return [True for term in terms if term.get("namespaceSelector")]


_BY_NAMESPACES = Grouping("Pod", _shuns_by_namespace)
