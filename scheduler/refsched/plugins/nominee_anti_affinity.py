"""A pod keeps out of a nominee's domain if either repels the other, or it would take its room.

kube-scheduler has no such plugin. It looks at a nominee only on the nominee's own node, and there
only for a pod that some required inter-pod term already concerns.
"""

from collections.abc import Iterator

import numpy as np

from refsched.cache.cluster import Cluster
from refsched.cache.pod_info import PodInfo
from refsched.cache.selectors import matches
from refsched.cache.terms import Term
from refsched.objects import Pod
from refsched.plugins.inter_pod_affinity import InterPodAffinity
from refsched.plugins.plugin import Plugin, Refusal

REPELLED = "node(s) didn't satisfy anti-affinity rules with a nominated pod"


class NomineeAntiAffinity(Plugin):
    helped_by = InterPodAffinity.helped_by

    def filter(self, info: PodInfo, cluster: Cluster) -> Iterator[Refusal]:
        nominations, nodes, pod = cluster.pods.nominations, cluster.nodes, info.pod
        repels = pod.spec.affinity.pod_anti_affinity.required
        if not (suspects := nominations.on if repels else nominations.repelling):
            return
        refused = np.zeros(nodes.size, np.bool_)
        for node in suspects:
            row = nodes.find(node)
            for nominee in nominations.ahead_of(info, node) if row is not None else ():
                if repels:  # the nominee's terms are not this pod's doing, and are not counted
                    work = 5 * len(repels) + info.bulk // 200
                    cluster.work.spend(work, "comparing its anti-affinity with nominated pods")
                keys = {*_keys(nominee.pod, pod, cluster), *_keys(pod, nominee.pod, cluster)}
                for key in keys & nodes.label_keys():
                    domains = nodes.domains(key)
                    refused |= domains.labelled & (domains.of_row == domains.of_row[row])
        if refused.any():
            yield Refusal(REPELLED, refused)


def _keys(owner: Pod, other: Pod, cluster: Cluster) -> Iterator[str]:
    """The topology keys of the owner's required anti-affinity terms that select the other pod."""
    for stated in owner.spec.affinity.pod_anti_affinity.required:
        term = Term.of(stated, owner)
        if term.covers(other.namespace, cluster.namespaces) and matches(
            term.selector, other.metadata.labels
        ):
            yield term.topology_key
