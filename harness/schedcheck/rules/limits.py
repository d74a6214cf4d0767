"""What the rules do not model. A pod that uses any of it cannot be judged."""

from collections.abc import Iterator

from schedcheck.history.records import Obj
from schedcheck.history.state import ClusterState
from schedcheck.rules.affinity_terms import required
from schedcheck.rules.claims import existing_claims, volume_of
from schedcheck.rules.node_selection import required_affinity
from schedcheck.rules.selectors import describe, parsable

_MIGRATED_DISKS = frozenset(
    {
        "awsElasticBlockStore",
        "azureDisk",
        "azureFile",
        "cinder",
        "gcePersistentDisk",
        "portworxVolume",
        "vsphereVolume",
    }
)
_PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution"


def unmodelled(pod: Obj, cluster: ClusterState) -> str | None:
    """A feature that the pod uses and the rules know nothing of."""
    return next(_features(pod, cluster), None)


def _features(pod: Obj, cluster: ClusterState) -> Iterator[str]:
    spec = pod["spec"]
    if spec.get("resourceClaims"):
        yield "resource claims"
    if spec.get("workloadRef"):
        yield "gang scheduling (workloadRef)"
    for toleration in spec.get("tolerations", ()):
        if toleration.get("operator") in ("Gt", "Lt"):
            yield f"the toleration operator {toleration['operator']}"
    for selector in _selectors(pod):
        if not all(map(parsable, selector.get("matchExpressions", ()))):
            yield f"a selector that cannot be parsed ({describe(selector)})"
    for volume in spec.get("volumes", ()):
        yield from (f"an in-tree {kind} volume" for kind in volume.keys() & _MIGRATED_DISKS)
    for claim in existing_claims(pod, cluster):
        if volume := volume_of(claim, cluster):
            yield from (f"an in-tree {k} volume" for k in volume["spec"].keys() & _MIGRATED_DISKS)


def _selectors(pod: Obj) -> Iterator[Obj]:
    """Preferences too: a scheduler that cannot parse one may give up on the pod."""
    terms = list(pod["spec"].get("topologySpreadConstraints", ()))
    if affinity := pod["spec"].get("affinity"):
        yield from (required_affinity(pod) or {}).get("nodeSelectorTerms") or ()
        yield from (p["preference"] for p in affinity.get("nodeAffinity", {}).get(_PREFERRED, ()))
        for kind in ("podAffinity", "podAntiAffinity"):
            terms += required(pod, kind)
            terms += (p["podAffinityTerm"] for p in affinity.get(kind, {}).get(_PREFERRED, ()))
    for term in terms:
        yield from filter(None, (term.get("labelSelector"), term.get("namespaceSelector")))
