"""A group of pods must, or should, be spread evenly over the values of a topology label."""

import math
from collections.abc import Iterator

import numpy as np

from refsched.cache.change import Change
from refsched.cache.cluster import Cluster
from refsched.cache.columns import Floats, Ints, Mask
from refsched.cache.pod_info import PodInfo
from refsched.cache.selectors import matches
from refsched.objects import Pod
from refsched.objects.affinity import SpreadConstraint
from refsched.plugins.plugin import MAX_POINTS, Plugin, Refusal, Score
from refsched.plugins.spread_constraints import HOSTNAME, Spread, defaults, stated, with_every_key

SKEWED = "node(s) didn't match pod topology spread constraints"
UNLABELLED = f"{SKEWED} (missing required label)"


class PodTopologySpread(Plugin):
    weight = 2
    measure = "crowding by its peers"
    helped_by = (
        Change.POD_PLACED
        | Change.POD_LEFT
        | Change.NODE_LABELS
        | Change.NODE_TAINTS
        | Change.NODE_REMOVED
    )
    listed_defaults: tuple[SpreadConstraint, ...] | None = None  # in place of the system's

    def _in_force(self, pod: Pod, cluster: Cluster, when: str) -> list[Spread]:
        if pod.spec.topology_spread_constraints or not self.listed_defaults:
            return stated(pod, when)
        rules = [rule for rule in self.listed_defaults if rule.when_unsatisfiable == when]
        return defaults(pod, cluster, rules)

    def filter(self, info: PodInfo, cluster: Cluster) -> Iterator[Refusal]:
        pod, nodes = info.pod, cluster.nodes
        spreads = self._in_force(pod, cluster, "DoNotSchedule")
        labelled = with_every_key(spreads, nodes)
        for spread in spreads:
            _spend_on_constraint(info, cluster)
            domains = nodes.domains(spread.rule.topology_key)
            eligible = labelled & spread.eligible(pod, nodes)
            totals = domains.totals(cluster.residents.tallies.count(spread.pods) * eligible)
            counted = totals[domains.of_row[eligible]]
            too_few = np.count_nonzero(domains.totals(eligible)) < max(spread.rule.min_domains, 1)
            fewest = 0 if too_few else counted.min()
            skew = totals + matches(spread.pods.selector, info.labels) - fewest
            skewed = (skew > spread.rule.max_skew)[domains.of_row]
            yield Refusal(UNLABELLED, ~domains.labelled)
            yield Refusal(SKEWED, skewed, evictable=True)

    def score(self, info: PodInfo, cluster: Cluster, feasible: Mask) -> Score | None:
        pod, nodes = info.pod, cluster.nodes
        if pod.spec.topology_spread_constraints or self.listed_defaults is not None:
            spreads = self._in_force(pod, cluster, "ScheduleAnyway")
            labelled = with_every_key(spreads, nodes)
        else:  # the system's defaults also serve clusters that have no zones
            spreads, labelled = defaults(pod, cluster), nodes.present
        if not spreads:
            return None
        ranked = feasible & labelled
        crowding = np.zeros(nodes.size)
        for spread in spreads:
            _spend_on_constraint(info, cluster)
            crowding += _crowding(spread, pod, labelled, ranked, cluster)
        raw: Ints = np.floor(crowding + 0.5).astype(np.int64) * labelled
        most = int(raw.max(where=ranked, initial=0))
        least = int(raw.min(where=ranked, initial=most))
        points = MAX_POINTS * (most + least - raw) // most if most else MAX_POINTS
        return Score(raw, points * ranked)


def _spend_on_constraint(info: PodInfo, cluster: Cluster) -> None:
    """Counts one constraint's work, which includes a look at the pod's affinity and tolerations."""
    work = 25 + cluster.nodes.size // 60 + info.bulk // 200
    cluster.work.spend(work, "applying its spread constraints")


def _crowding(spread: Spread, pod: Pod, labelled: Mask, ranked: Mask, cluster: Cluster) -> Floats:
    """Peers in the node's domain. Each weighs more where there are more domains to choose from."""
    key = spread.rule.topology_key
    domains = cluster.nodes.domains(key)
    peers = cluster.residents.tallies.count(spread.pods)
    if key == HOSTNAME:
        choices = np.count_nonzero(ranked)
    else:
        choices = np.count_nonzero(np.bincount(domains.of_row[ranked]))
        peers = domains.around(peers * (labelled & spread.eligible(pod, cluster.nodes)))
    return (peers * math.log(choices + 2) + (spread.rule.max_skew - 1)) * domains.labelled
