"""Each claim must have a volume that the node reaches, or be able to get one there."""

from collections.abc import Iterator

from refsched.cache.change import Change
from refsched.cache.cluster import Cluster
from refsched.cache.node_selection import matching
from refsched.cache.pod_info import PodInfo
from refsched.objects import PersistentVolumeClaim, Pod
from refsched.plugins.plugin import Plugin, Refusal
from refsched.plugins.volume_plan import VolumePlan, waits_for_consumer

UNBOUND = "pod has unbound immediate PersistentVolumeClaims"
OUT_OF_REACH = "node(s) didn't match PersistentVolume's node affinity"
NO_VOLUME = "node(s) didn't find available persistent volumes to bind"
NO_SPACE = "node(s) did not have enough free storage"


class VolumeBinding(Plugin):
    helped_by = Change.STORAGE | Change.NODE_LABELS
    gives_every_reason = True

    def filter(self, info: PodInfo, cluster: Cluster) -> Iterator[Refusal]:
        if not info.claims:
            return
        if fault := next(_faults(info.pod, cluster), None):
            yield Refusal(fault)
            return
        claims = [cluster.storage.claims[key] for key in info.claims]
        for volume in (cluster.storage.volumes[c.spec.volume_name] for c in claims if c.bound):
            reached = matching(cluster.nodes, volume.spec.node_affinity.required)
            yield Refusal(OUT_OF_REACH, ~reached)
        if not all(claim.bound for claim in claims):
            plan = VolumePlan.of(info, cluster)
            yield Refusal(NO_VOLUME, plan.lacks_volume)
            yield Refusal(NO_SPACE, plan.lacks_space & ~plan.lacks_volume)


def _faults(pod: Pod, cluster: Cluster) -> Iterator[str]:
    """What is wrong with the pod's claims, whatever the node."""
    for volume in pod.spec.volumes:
        if not (name := volume.claim_name(pod.name)):
            continue
        claim = cluster.storage.claims.get(f"{pod.namespace}/{name}")
        named = f'persistentvolumeclaim "{name}"'
        if claim is None and volume.ephemeral is not None:
            yield f"waiting for ephemeral volume controller to create the {named}"
        elif claim is None:
            yield f"{named} not found"
        elif claim.unreadable:
            yield f"{named} cannot be read: {claim.unreadable}"
        elif claim.status.phase == "Lost":
            yield f'{named} bound to non-existent persistentvolume "{claim.spec.volume_name}"'
        elif claim.metadata.deletion_timestamp:
            yield f"{named} is being deleted"
        elif volume.ephemeral is not None and not _owns(pod, claim):
            yield f"PVC {claim.key} was not created for pod {pod.key} (pod is not owner)"
        elif not claim.bound and (claim.spec.volume_name or not waits_for_consumer(claim, cluster)):
            yield UNBOUND
        elif claim.bound and claim.spec.volume_name not in cluster.storage.volumes:
            yield f'persistentvolume "{claim.spec.volume_name}" not found'


def _owns(pod: Pod, claim: PersistentVolumeClaim) -> bool:
    owner = claim.metadata.controller
    return owner is not None and owner.uid == pod.uid
