"""Would the pod fit on one node if some pods left it, and its nominees arrived?"""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from refsched.cache.change import Change
from refsched.cache.cluster import Cluster
from refsched.cache.demand import Amounts
from refsched.cache.pod_info import PodInfo
from refsched.plugins.node_resources_fit import NodeResourcesFit, shortage
from refsched.plugins.plugin import Plugin, Refusal

_PODS_MOVED = Change.POD_LEFT | Change.POD_PLACED


class Finding(NamedTuple):
    plugin: Plugin
    refusal: Refusal

    def rules_out(self, row: int) -> bool:
        return self.refusal.nodes is None or bool(self.refusal.nodes[row])


class Trial:
    """For nodes that no refusal rules out for good.

    In general it moves the pods in the cache and filters again. When resources are all that
    ties the pod to other pods, which is the common case, it gets the same answer by arithmetic.
    """

    def __init__(
        self, info: PodInfo, cluster: Cluster, plugins: Sequence[Plugin], findings: list[Finding]
    ) -> None:
        self._info = info
        self._cluster = cluster
        self._plugins = plugins
        self._findings = findings

    def nominees(self, row: int) -> list[PodInfo]:
        """Those nominated to the node that the pod may not push aside."""
        nominated = self._cluster.pods.nominations.on.get(self._cluster.nodes.name(row), {})
        uid, priority = self._info.pod.uid, self._info.priority
        return [each for key, each in nominated.items() if key != uid and each.priority >= priority]

    def objections_with_nominees(self, row: int) -> list[tuple[Plugin, str]]:
        if not (nominees := self.nominees(row)):
            return []
        if fit := self._by_arithmetic(nominees):
            return [
                (fit, shortage(name)) for name, n in self._slack(row, nominees).items() if n < 0
            ]
        with self._cluster.residents.supposing(self._cluster.nodes.name(row), plus=nominees):
            return self._objections(row)

    def must_go(
        self, row: int, gone: list[PodInfo], optional: list[PodInfo]
    ) -> list[PodInfo] | None:
        """Which of `optional` must follow `gone` off the node; None if even all are not enough.

        Each is let back in turn, and stays if the pod still fits, so put the dearest first.
        """
        nominees = self.nominees(row)
        if self._by_arithmetic(nominees):
            return self._must_go_by_arithmetic(self._slack(row, nominees), gone, optional)
        residents, node = self._cluster.residents, self._cluster.nodes.name(row)
        with residents.supposing(node, without=gone):
            if not self._fits_without(row, optional, nominees):
                return None
            leaving = optional
            for each in optional:
                others = [other for other in leaving if other is not each]
                if self._fits_without(row, others, nominees):
                    leaving = others
            return leaving

    def _fits_without(self, row: int, leaving: list[PodInfo], nominees: list[PodInfo]) -> bool:
        residents, node = self._cluster.residents, self._cluster.nodes.name(row)
        with residents.supposing(node, without=leaving):
            if self._objections(row):
                return False
            with residents.supposing(node, plus=nominees):
                return not (nominees and self._objections(row))

    def _objections(self, row: int) -> list[tuple[Plugin, str]]:
        return [
            (plugin, refusal.reason)
            for plugin in self._sensitive
            for refusal in plugin.filter(self._info, self._cluster)
            if Finding(plugin, refusal).rules_out(row)
        ]

    @cached_property
    def _sensitive(self) -> list[Plugin]:
        """The plugins whose verdict can depend on where other pods are."""
        evictable = {plugin for plugin, refusal in self._findings if refusal.evictable}
        return [each for each in self._plugins if each.helped_by & _PODS_MOVED or each in evictable]

    @cached_property
    def _only_resources(self) -> Plugin | None:
        speaking = {plugin for plugin, _ in self._findings if plugin in self._sensitive}
        alone = speaking.pop() if len(speaking) == 1 else None
        return alone if type(alone) is NodeResourcesFit else None

    def _by_arithmetic(self, nominees: list[PodInfo]) -> Plugin | None:
        repelling = any(each.pod.spec.affinity.pod_anti_affinity.required for each in nominees)
        return None if repelling else self._only_resources

    def _slack(self, row: int, nominees: list[PodInfo]) -> Amounts:
        """What would be left of each resource that the pod needs, with it and the nominees in."""
        allocatable, requested = self._cluster.nodes.allocatable, self._cluster.residents.requested
        slack = {
            name: allocatable[name].item(row) - requested[name].item(row) - amount
            for name, amount in self._info.demand.requests.items()
        }
        for each in nominees:
            _credit(slack, each, -1)
        return slack

    @staticmethod
    def _must_go_by_arithmetic(
        slack: Amounts, gone: list[PodInfo], optional: list[PodInfo]
    ) -> list[PodInfo] | None:
        for each in (*gone, *optional):
            _credit(slack, each, +1)
        if min(slack.values()) < 0:
            return None
        leaving = []
        for each in optional:
            _credit(slack, each, -1)
            if min(slack.values()) < 0:
                _credit(slack, each, +1)
                leaving.append(each)
        return leaving


def _credit(slack: Amounts, info: PodInfo, sign: int) -> None:
    requests = info.demand.requests
    for name in slack:
        slack[name] += sign * requests.get(name, 0)
