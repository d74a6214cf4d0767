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
from schedcheck.rules.policy.nodes import declines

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
    "policy": _Obstacle("the scheduler declines it", "Meet the scheduler's policy, or change it."),
    "promised": _Obstacle(
        "its room is kept for a pod that is nominated, or whose volume is being made",
        "Wait for the pod that the room is kept for.",
    ),
}
_RULES = {rule.name: rule for rule in RULES}


def fit(pod: Obj, snapshot: Snapshot, named: int) -> Fit:
    """Finds an open node, or else what closes each. Names up to `named` nodes for each cause."""
    cluster = snapshot.cluster
    lacking: dict[str, None] = {}
    rules = dict(_RULES)
    for kind, readers in _reads(pod, cluster):
        if not _has(kind, pod, snapshot):
            lacking[kind] = None
            rules = {called: rule for called, rule in rules.items() if called not in readers}
    left, refused = set(cluster.keys("Node")), defaultdict[str, set[str]](set)
    promised = [] if lacking else promises(pod, cluster)
    for node in cluster.all("Node"):
        if name(node) not in left:
            continue
        rule = next((rule for rule in rules.values() if rule.objection(pod, node, cluster)), None)
        called = rule.name if rule else _other_obstacle(pod, node, cluster, promised)
        if called is None:
            return Fit(name(node), [], list(lacking))
        closed = {name(node)}
        if rule and called not in refused:
            for kept in rule.narrow(pod, cluster, None):
                closed |= left - kept
        refused[called] |= closed
        left -= closed
        if not left:
            break
    refusals = []
    for called, nodes in refused.items():
        first = heapq.nsmallest(named, nodes)
        reasons = {node: _reason(called, pod, node, cluster) for node in first}
        refusals.append(Refusal(called, len(nodes), reasons))
    return Fit(None, sorted(refusals, key=lambda refusal: -refusal.count), list(lacking))


def cure(called: str) -> str:
    """What an operator can do about a refusal."""
    return (_RULES.get(called) or _OBSTACLES[called]).cure


def _other_obstacle(pod: Obj, node: Obj, cluster: ClusterState, promised: list[Obj]) -> str | None:
    if deleting(node) or not ready(node):
        return "not-ready"
    if declines(pod, node, cluster):
        return "policy"
    return "promised" if promised and not is_open(pod, node, cluster, promised) else None


def _reason(called: str, pod: Obj, node_name: str, cluster: ClusterState) -> str:
    node = cluster.get("Node", node_name) or {}
    if rule := _RULES.get(called):
        return rule.objection(pod, node, cluster) or "a scheduler may decline it"
    why = _OBSTACLES[called].why
    return f"{why}: {declines(pod, node, cluster)}" if called == "policy" else why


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
