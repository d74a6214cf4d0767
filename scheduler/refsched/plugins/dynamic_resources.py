"""Resource claims are not supported, so a pod that needs one waits and is told why."""

from collections.abc import Iterator

from refsched.cache.change import Change
from refsched.cache.cluster import Cluster
from refsched.cache.pod_info import PodInfo
from refsched.plugins.plugin import Plugin, Refusal

UNSUPPORTED = "pod has resource claims, which refsched does not support"


class DynamicResources(Plugin):
    helped_by = Change.NONE

    def filter(self, info: PodInfo, cluster: Cluster) -> Iterator[Refusal]:
        if info.pod.spec.resource_claims:
            yield Refusal(UNSUPPORTED)
