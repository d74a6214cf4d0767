"""Each resource claim must have devices that the node reaches, or be able to get them there."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from refsched.cache.change import Change
from refsched.cache.cluster import Cluster
from refsched.cache.columns import Mask
from refsched.cache.node_selection import matching
from refsched.cache.pod_info import PodInfo
from refsched.plugins.devices.claims import fault_of
from refsched.plugins.devices.plan import DevicePlan
from refsched.plugins.devices.search import Failure
from refsched.plugins.plugin import Plugin, Refusal, listed

OUT_OF_REACH = "resourceclaim not available on the node"
NO_DEVICES = "cannot allocate all claims"
_DEVICE_CLASS = "deviceclass.resource.kubernetes.io/"


class DynamicResources(Plugin):
    helped_by = Change.DEVICES | Change.NODE_LABELS

    def filter(self, info: PodInfo, cluster: Cluster) -> Iterator[Refusal]:
        if info.pod.spec.resource_claims:
            yield from _refusals(info, cluster)
        for resource in info.demand.requests:
            if resource.startswith(_DEVICE_CLASS):
                yield Refusal(
                    f"pod requests {resource} through DRA, which refsched does not support"
                )

    def detail(self, refusal: Refusal, info: PodInfo, cluster: Cluster, row: int) -> str:
        if refusal.nodes is None:
            return ""
        plan = DevicePlan(info, cluster)
        if refusal.reason == OUT_OF_REACH:
            reach = (
                (c, matching(cluster.nodes, allocation.node_selector))
                for c, allocation in plan.allocated
            )
            names = ", ".join(f'"{claim.name}"' for claim, nodes in reach if not nodes[row])
            return f"allocated elsewhere: {names}"
        if not isinstance(result := plan.search(row), Failure):
            return ""
        which = f'request "{result.request}" of claim "{plan.unallocated[result.claim].name}"'
        return which if result.unusual else f"{which}: {result.why}"


def _refusals(info: PodInfo, cluster: Cluster) -> Iterator[Refusal]:
    if fault := fault_of(info.pod, cluster):
        yield Refusal(fault)
        return
    plan = DevicePlan(info, cluster)
    for _, allocation in plan.allocated:
        yield Refusal(OUT_OF_REACH, ~matching(cluster.nodes, allocation.node_selector))
    if not plan.unallocated:
        return
    survey = plan.survey()
    short = survey.failed.copy()
    unusual: defaultdict[str, Mask] = defaultdict(lambda: np.zeros_like(short))
    for row, failure in survey.unusual.items():
        short[row], unusual[failure.why][row] = False, True
    yield Refusal(NO_DEVICES, short)
    for why, nodes in unusual.items():
        yield Refusal(f"{NO_DEVICES} ({why})", nodes)


def note_on_devices(info: PodInfo, cluster: Cluster) -> str:
    """A sentence on the extended resources that no node offers, which DRA might, or ""."""
    extended = (
        name for name in info.demand.requests if "/" in name and "kubernetes.io/" not in name
    )
    absent = listed([name for name in extended if name not in cluster.nodes.allocatable.amounts])
    return absent and f" No node offers {absent}, and refsched does not allocate it through DRA."
