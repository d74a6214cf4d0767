"""What a plugin is: one rule, applied to all nodes at once, with no I/O."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from refsched.cache.change import Change
from refsched.cache.cluster import Cluster
from refsched.cache.columns import Ints, Mask
from refsched.cache.pod_info import PodInfo

MAX_POINTS = 100
MOST_LISTED = 20
"""Reasons or names that one message gives."""


class Refusal(NamedTuple):
    """One reason, and the nodes that it rules out. Rows without a node may be either way."""

    reason: str
    # None when the fault lies with the pod, so that no node will do.
    nodes: Mask | None = None
    # Whether evicting pods from such a node might lift it.
    evictable: bool = False


class Score(NamedTuple):
    """Two columns, of which only the rows of feasible nodes are read."""

    # In the plugin's own measure, for `explain`.
    raw: Ints
    # From 0 to `MAX_POINTS`. A node's total is the sum of points times weight.
    points: Ints


class Plugin:
    """Override `filter`, `score` or both. The class's name is the plugin's."""

    weight = 1
    # What the raw score counts, for `explain`.
    measure = ""
    # The changes, besides a new node, after which a pod that this refused is tried again.
    helped_by = Change.ANY
    # Whether a node counts under each reason that applies to it, or only under the first.
    gives_every_reason = False

    @property
    def name(self) -> str:
        return type(self).__name__

    def filter(self, info: PodInfo, cluster: Cluster) -> Iterable[Refusal]:
        """Yields refusals. A plugin that yields none is not asked about nominees or victims."""
        return ()

    def score(self, info: PodInfo, cluster: Cluster, feasible: Mask) -> Score | None:
        """Scores every node, or returns None if the plugin has no view on this pod."""
        return None

    def detail(self, refusal: Refusal, info: PodInfo, cluster: Cluster, row: int) -> str:
        """More on why one node was refused, for `explain`."""
        return ""


def listed(items: list[str]) -> str:
    """Joins the items for a message, and only counts those beyond `MOST_LISTED`."""
    text = ", ".join(items[:MOST_LISTED])
    return f"{text} and {len(items) - MOST_LISTED} more" if len(items) > MOST_LISTED else text


def relative_to_best(raw: Ints, feasible: Mask) -> Ints:
    """Points in proportion to raw scores that are not negative; the highest gets them all."""
    highest = int(raw.max(where=feasible, initial=0))
    return raw * MAX_POINTS // highest if highest else np.zeros_like(raw)
