"""A pod with scheduling gates waits until they are all removed."""

from collections.abc import Iterator

from refsched.cache.change import Change
from refsched.cache.cluster import Cluster
from refsched.cache.pod_info import PodInfo
from refsched.plugins.plugin import Plugin, Refusal


class SchedulingGates(Plugin):
    helped_by = Change.NONE

    def filter(self, info: PodInfo, cluster: Cluster) -> Iterator[Refusal]:
        if gates := info.pod.spec.scheduling_gates:
            yield Refusal(f"waiting for scheduling gates: [{' '.join(g.name for g in gates)}]")
