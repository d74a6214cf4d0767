"""What a pod's resource claims say, whatever the node."""

from collections.abc import Iterator

from refsched.cache.cluster import Cluster
from refsched.objects import DeviceClass, Pod, ResourceClaim

_MOST_CONSUMERS = 256


def claims_of(pod: Pod, cluster: Cluster) -> list[ResourceClaim]:
    """The pod's resource claims that exist."""
    return [claim for claim in map(cluster.devices.claims.get, pod.device_claim_keys) if claim]


def fault_of(pod: Pod, cluster: Cluster) -> str | None:
    """Why no node will do, if the cause lies in the claims."""
    if why := cluster.unavailable.get(ResourceClaim):
        return f"pod has resource claims, but {why}"
    return next(_faults(pod, cluster), None)


def _faults(pod: Pod, cluster: Cluster) -> Iterator[str]:
    made = {
        status.name: status.resource_claim_name for status in pod.status.resource_claim_statuses
    }
    for entry in pod.spec.resource_claims:
        if not (name := entry.resource_claim_name or made.get(entry.name)):
            if entry.name not in made:
                yield f'waiting for the resourceclaim of "{entry.name}" to be created'
            continue
        claim = cluster.devices.claims.get(f"{pod.namespace}/{name}")
        named = f'resourceclaim "{name}"'
        if claim is None:
            yield f"{named} not found"
        elif claim.unreadable:
            yield f"{named} cannot be read: {claim.unreadable}"
        elif claim.metadata.deletion_timestamp:
            yield f"{named} is being deleted"
        elif not entry.resource_claim_name and not _owns(pod, claim):
            yield f"{named} was not created for pod {pod.key} (pod is not owner)"
        elif len(cluster.devices.consumers(claim) - {pod.uid}) >= _MOST_CONSUMERS:
            yield f"{named} already has {_MOST_CONSUMERS} consumers"
        elif not claim.status.allocation:
            yield from (f"{named} {fault}" for fault in _spec_faults(claim, cluster))


def _owns(pod: Pod, claim: ResourceClaim) -> bool:
    owner = claim.metadata.controller
    return owner is not None and owner.uid == pod.uid


def _spec_faults(claim: ResourceClaim, cluster: Cluster) -> Iterator[str]:
    cluster.work.spend(2 + 4 * len(claim.spec.devices.requests), "reading its resource claims")
    unsupported = "has {}, which refsched does not support".format
    if not all(rule.match_attribute for rule in claim.spec.devices.constraints):
        yield unsupported("a constraint other than matchAttribute")
    for request in claim.spec.devices.requests:
        if not request.asks:
            yield unsupported("a request with neither exactly nor firstAvailable")
        for ask in request.asks:
            if ask.allocation_mode not in ("ExactCount", "All"):
                yield unsupported(f"allocationMode {ask.allocation_mode}")
            if ask.capacity is not None:
                yield unsupported("a request for capacity")
            if ask.derived_attributes:
                yield unsupported("derivedAttributes")
            its_class = cluster.known(DeviceClass).get(ask.device_class_name)
            if its_class is None or its_class.unreadable:
                state = "cannot be read" if its_class else "does not exist"
                yield f"asks for device class {ask.device_class_name}, which {state}"


def claims_to_give_up(pod: Pod, cluster: Cluster, *, pinned: bool) -> tuple[ResourceClaim, ...]:
    """The claims that are reserved for a pod that fits nowhere.

    If it is `pinned`, so that only its claims keep it off some node, also those that nobody uses.
    """

    def is_idle(claim: ResourceClaim) -> bool:
        if not claim.status.allocation or cluster.devices.consumers(claim):
            return False
        cluster.work.spend(len(cluster.known(Pod)), "looking for the users of its claims")
        placed = (other for other in cluster.known(Pod).values() if other.spec.node_name)
        return not any(claim.key in other.device_claim_keys for other in placed)

    claims = claims_of(pod, cluster)
    return tuple(c for c in claims if c.is_reserved_for(pod.uid) or (pinned and is_idle(c)))
