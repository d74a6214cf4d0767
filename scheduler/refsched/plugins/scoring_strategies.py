"""Scores by the use of any resources, with kube-scheduler's rounding."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from refsched.cache.cluster import Cluster
from refsched.cache.columns import Ints, wide_enough
from refsched.cache.pod_info import PodInfo
from refsched.plugins.plugin import MAX_POINTS

TYPES = LEAST, MOST, RATIO = "LeastAllocated", "MostAllocated", "RequestedToCapacityRatio"
_MEASURES = {LEAST: "% of {} left free", MOST: "% of {} in use", RATIO: "shape at the use of {}"}
_ALWAYS_COUNTED = ("cpu", "memory", "ephemeral-storage")


class Strategy:
    """The weighted mean of a node's points for each resource that it has."""

    def __init__(
        self, kind: str, weights: Sequence[tuple[str, int]], shape: Sequence[tuple[int, int]] = ()
    ) -> None:
        self._kind = kind
        self._weights = weights
        self._by_percent = np.array(list(_along(shape)), np.int64)
        self.measure = _MEASURES[kind].format(", ".join(name for name, _ in weights))

    def points(self, info: PodInfo, cluster: Cluster) -> Ints:
        total, weights = np.zeros((2, cluster.nodes.size), np.int64)
        for resource, weight in self._weights:
            if not counts(resource, info):
                continue
            used, allocatable = use_of(resource, info, cluster, nominal=True)
            share = allocatable - used if self._kind == LEAST else used
            points = (share * MAX_POINTS // np.maximum(allocatable, 1)).astype(np.int64)
            counted = allocatable > 0
            if self._kind == RATIO:
                points = self._by_percent[points]
                counted &= points > 0
            total += points * counted * weight
            weights += counted * weight
        weights = np.maximum(weights, 1)
        mean: Ints = (total + weights // 2 if self._kind == RATIO else total) // weights
        return mean


def counts(resource: str, info: PodInfo) -> bool:
    """Huge pages and extended resources count only for a pod that asks for them."""
    return resource in _ALWAYS_COUNTED or (resource != "pods" and resource in info.demand.requests)


def use_of(resource: str, info: PodInfo, cluster: Cluster, *, nominal: bool) -> tuple[Ints, Ints]:
    """What each node would have in use with the pod, up to what it has; and what it has."""
    placed, asked = cluster.residents.requested[resource], info.demand.requests
    if nominal and resource in info.demand.nominal_on_arrival:
        placed, asked = cluster.residents.nominal[resource], info.demand.nominal_on_arrival
    amount, allocatable = asked.get(resource, 0), cluster.nodes.allocatable[resource]
    return np.minimum(wide_enough(placed, amount) + amount, allocatable), allocatable


def _along(shape: Sequence[tuple[int, int]]) -> Iterator[int]:
    """The points at each percentage of use, on straight lines between scores from 0 to 10."""
    if shape:
        yield from [10 * shape[0][1]] * (shape[0][0] + 1)
        for (left, low), (right, high) in pairwise(shape):
            for step in range(1, right - left + 1):
                yield 10 * low + int(10 * (high - low) * step / (right - left))
        yield from [10 * shape[-1][1]] * (100 - shape[-1][0])
