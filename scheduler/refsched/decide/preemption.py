"""Chooses whom to evict for a pod that fits nowhere.

Victims rank lower than the pod, and none could be spared. Lower pods that are already on their
way out count as gone, and cost nothing. A reserved pod is never a victim: its bind is in flight.
"""

import random
from collections import Counter
from collections.abc import Container
from typing import NamedTuple

import numpy as np

from refsched.cache.budgets import Budgets
from refsched.cache.cluster import Cluster
from refsched.cache.columns import Mask
from refsched.cache.pod_info import PodInfo
from refsched.decide.filtering import Filtering, histogram, unavailable
from refsched.decide.outcome import Preemption
from refsched.decide.trial import SEARCHING
from refsched.plugins.node_resources_fit import room_needed
from refsched.plugins.turned_off import PreemptionOff

NEVER = "not eligible due to preemptionPolicy=Never."
TURNED_OFF = "DefaultPreemption is turned off."
WAITING = "not eligible due to a terminating pod on the nominated node."
NOT_HELPFUL = "Preemption is not helpful for scheduling"
NO_VICTIMS = "No preemption victims found for incoming pod"

# A large cluster is not searched to the end.
_ENOUGH_CANDIDATES = 100
_NOT_STARTED = "9999"


class _Harm(NamedTuple):
    """What a plan costs, compared field by field."""

    budgets_broken: int
    # Priorities are shifted to be positive, so that no victim is better than any.
    top_priority: int
    priority_sum: int
    victims: int


class _Candidate(NamedTuple):
    row: int
    victims: list[PodInfo]
    harm: _Harm

    @property
    def started(self) -> str:
        """When the most important victim started: the later, the less work is lost."""
        return _importance(self.victims[0])[1] if self.victims else _NOT_STARTED


def preempt(
    filtering: Filtering, ties: random.Random, *, sharing: int = 1, last: Container[int] = ()
) -> Preemption | str:
    """Plans a preemption, or says why there is none.

    `sharing` is the number of pods that share the decision's work.
    The rows in `last` are tried after all others.
    """
    info, cluster = filtering.info, filtering.cluster
    if info.pod.spec.preemption_policy == "Never":
        return NEVER
    if any(isinstance(plugin, PreemptionOff) for plugin in filtering.plugins):
        return TURNED_OFF
    curable = filtering.passing([f for f in filtering.findings if not f.refusal.evictable])
    for resource, amount in room_needed(info, filtering.plugins).items():
        curable &= cluster.nodes.allocatable[resource] >= amount
    own = _own_row(filtering)
    if own is not None and curable[own] and _is_clearing(filtering, own):
        return WAITING
    rows = np.flatnonzero(curable & has_lower_pods(filtering)).tolist()
    there = _remembered_candidate(filtering, own) if own is not None and own in rows else None
    start = ties.randrange(len(rows) or 1)
    rows = rows[start:] + rows[:start]
    if last:
        rows.sort(key=last.__contains__)
    candidates = _candidates(filtering, rows, sharing)
    if there and all(there.harm.budgets_broken <= c.harm.budgets_broken for c in candidates):
        return _plan(filtering, there)  # moving would waste the evictions that it has made
    if candidates:
        least = min(candidate.harm for candidate in candidates)
        best = max(
            (candidate for candidate in candidates if candidate.harm == least),
            key=lambda c: c.started,
        )
        return _plan(filtering, best)
    tried = int(curable.sum())
    reasons = Counter({NO_VICTIMS: tried, NOT_HELPFUL: cluster.nodes.count - tried})
    return unavailable(cluster, histogram(reasons))


def has_lower_pods(filtering: Filtering) -> Mask:
    """The nodes with a pod of lower priority than ours."""
    residents = filtering.cluster.residents
    lowest = residents.stats["lowest priority"]
    return (residents.requested["pods"] > 0) & (lowest < filtering.info.priority)


def _own_row(filtering: Filtering) -> int | None:
    """The row of the node on which the pod has earned room, if any."""
    nominations, uid = filtering.cluster.pods.nominations, filtering.info.pod.uid
    node = None if nominations.is_provisional(uid) else nominations.node_of(uid)
    return filtering.cluster.nodes.find(node or "")


def _is_clearing(filtering: Filtering, row: int) -> bool:
    """Whether what is already leaving the node will make room enough."""
    going, _ = lower_pods(filtering.info, filtering.cluster, row)
    return filtering.trial.must_go(row, going, []) is not None


def _candidates(filtering: Filtering, rows: list[int], sharing: int) -> list[_Candidate]:
    """Tries the nodes in order, until there are enough and one breaks no budget.

    With any candidate in hand it also stops when work runs low: sooner if one breaks no budget.
    """
    work = filtering.cluster.work
    share, began = work.left / sharing, work.used
    candidates: list[_Candidate] = []
    one_is_clean = False
    for row in rows:
        if candidate := _remembered_candidate(filtering, row):
            candidates.append(candidate)
            one_is_clean |= candidate.harm.budgets_broken == 0
        if one_is_clean and len(candidates) >= _ENOUGH_CANDIDATES:
            break
        if candidates and work.used - began > share * (0.25 if one_is_clean else 0.75):
            break
    return candidates


def _remembered_candidate(filtering: Filtering, row: int) -> _Candidate | None:
    """`_candidate`, cached: preemptors come in batches that ask alike, each changing one node."""
    if (fingerprint := filtering.trial.fingerprint(row)) is None:
        return _candidate(filtering, row)
    cluster = filtering.cluster
    chosen = cluster.pods.nominations.victims_on(cluster.nodes.name(row))
    state = (cluster.residents.stats["version"].item(row), cluster.budgets.epoch, *chosen)
    key = (filtering.info.priority, fingerprint, state)
    return cluster.residents.memo(key, lambda: _candidate(filtering, row))


def _candidate(filtering: Filtering, row: int) -> _Candidate | None:
    going, staying = lower_pods(filtering.info, filtering.cluster, row)
    budgets = filtering.cluster.budgets
    staying.sort(key=_importance)
    guarded = _over_budget(staying, budgets)
    costliest_first = sorted(staying, key=lambda pod: pod not in guarded) if guarded else staying
    victims = filtering.trial.must_go(row, going, costliest_first)
    if victims is None:
        return None
    victims = sorted(victims, key=_importance)
    broken = len(_over_budget(victims, budgets)) if guarded else 0
    ranks = [victim.priority + 2**31 + 1 for victim in victims]
    return _Candidate(row, victims, _Harm(broken, max(ranks, default=0), sum(ranks), len(ranks)))


def lower_pods(info: PodInfo, cluster: Cluster, row: int) -> tuple[list[PodInfo], list[PodInfo]]:
    """The bound pods on the node that rank below ours: those going anyway, and the rest."""
    chosen = cluster.pods.nominations.victims_on(cluster.nodes.name(row))
    going: list[PodInfo] = []
    staying: list[PodInfo] = []
    cluster.work.spend(5 + cluster.residents.requested["pods"].item(row) // 2, SEARCHING)
    for resident in cluster.residents.on(row):
        if resident.priority < info.priority and resident.pod.spec.node_name:
            if resident.pod.terminating or resident.pod.uid in chosen:
                going.append(resident)
            else:
                staying.append(resident)
    return going, staying


def _over_budget(pods: list[PodInfo], budgets: Budgets) -> set[PodInfo]:
    """The pods whose eviction would overdraw a budget, were all evicted in this order."""
    drawn: dict[str, int] = {}
    over = set()
    for resident in pods:
        for key in budgets.guarding_counted(resident.pod):
            drawn[key] = drawn.get(key, 0) + 1
            if drawn[key] > budgets.left(key):
                over.add(resident)
    return over


def _importance(info: PodInfo) -> tuple[int, str, str]:
    """Sorts the most important first: by priority, then by how long it has run."""
    return (-info.priority, info.pod.status.start_time or _NOT_STARTED, info.pod.metadata.uid)


def _plan(filtering: Filtering, best: _Candidate) -> Preemption:
    node = filtering.cluster.nodes.name(best.row)
    nominees = filtering.cluster.pods.nominations.on.get(node, {}).values()
    displaced = tuple(
        nominee.pod for nominee in nominees if nominee.priority < filtering.info.priority
    )
    return Preemption(node, tuple(victim.pod for victim in best.victims), displaced)
