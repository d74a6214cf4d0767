"""Looks for nodes for several pods at once, by trying them out in the cache."""

import random
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from typing import Self

import numpy as np
from msgspec.structs import replace

from refsched.cache.change import Change
from refsched.cache.cluster import Cluster
from refsched.cache.columns import bump_within
from refsched.cache.placement import Placement
from refsched.cache.pod_info import PodInfo
from refsched.decide.decision import kept_for_nominees, placement_on
from refsched.decide.filtering import Filtering
from refsched.decide.outcome import Preemption
from refsched.decide.preemption import lower_pods, preempt
from refsched.decide.scoring import Scoring
from refsched.plugins.node_resources_fit import room_needed
from refsched.plugins.plugin import Plugin

SEARCH_LIMIT = 1000
"""Runs of the filters, beyond four for each member, after which a gang counts as not fitting."""
_ARRANGING = "arranging its members"


class GangSearch:
    """A context in which members are put on nodes. Leaving it restores the cache."""

    def __init__(
        self,
        members: list[PodInfo],
        needed: int,
        cluster: Cluster,
        plugins: Sequence[Plugin],
        ties: random.Random,
    ) -> None:
        self._members = sorted(members, key=_hardest_first)
        self._needed = needed
        self._cluster = cluster
        self._plugins = plugins
        self._ties = ties
        self._tries_left = SEARCH_LIMIT + 4 * len(members)
        self._undo = ExitStack()
        # Of the members' nominations, which are lifted so that no member counts twice.
        self._nominated: dict[str, str] = {}
        self._chosen_victims: set[str] = set()
        # The pods that are supposed gone, with their nodes.
        self._gone: dict[str, tuple[PodInfo, str]] = {}
        self.placed: dict[str, tuple[PodInfo, Placement]] = {}
        # The UIDs of the placed members, on each row that has any.
        self._on_row: dict[int, dict[str, int]] = {}
        # The most members that have fitted together, and why the first that did not was refused.
        self.most = 0
        self.obstacle = ""
        self.helped_by = Change.NONE

    def __enter__(self) -> Self:
        nominations = self._cluster.pods.nominations
        for member in self._members:
            uid = member.pod.uid
            if (nominee := nominations.nominee(uid)) and (node := nominations.node_of(uid)):
                self._nominated[uid] = node
                victims = nominations.victims_of(uid)
                self._chosen_victims |= victims
                self._undo.callback(nominations.put, nominee, node, victims)
                nominations.remove(uid)
        return self

    def __exit__(self, *_: object) -> None:
        self._take_all_back()
        for info, node in self._gone.values():
            self._cluster.residents.add(info, node)
        self._undo.close()

    def place(self) -> bool:
        """Whether enough members fit as things are. If so, `placed` says where."""
        if self._one_by_one():
            return True
        if not self._total_room_suffices():
            return False
        with self._cluster.work.at_most_half():  # the rest is for the search with evictions
            return self._rearrange()
        return False

    def _rearrange(self) -> bool:
        """Tries other arrangements, if the members differ or depend on each other's nodes."""
        if self._depend_on_each_other():
            return self._from_other_starts() or self._backtrack()
        shapes = [self._shape(member) for member in self._members]
        return any(shape != shapes[0] for shape in shapes) and self._backtrack()

    def preempt(self) -> dict[str, Preemption] | None:
        """A node and victims for each of enough members, by UID, if evictions let that many fit."""
        self._take_all_back()
        cluster, victims = self._cluster, {}
        top = self._members[0].priority
        if not (cluster.residents.stats["lowest priority"][cluster.nodes.present] < top).any():
            return None
        for info in self._members:
            if (row := cluster.nodes.find(self._nominated.get(info.pod.uid, ""))) is not None:
                going, staying = lower_pods(info, cluster, row)
                self._suppose_gone(
                    going + [p for p in staying if p.pod.uid in self._chosen_victims]
                )
        for tried, info in enumerate(self._members):
            if len(self.placed) + len(self._members) - tried < self._needed:
                return None
            if len(self.placed) < self._needed and not self._put_on_best(info):
                victims[info.pod.uid] = self._put_by_evicting(info)
        if len(self.placed) < self._needed:
            return None
        return {
            uid: self._plan(info, placement.node, victims.get(uid, []))
            for uid, (info, placement) in list(self.placed.items())
        }

    def _one_by_one(self) -> bool:
        """Puts each member on its best node, and goes round again for those that need another."""
        left = [member for member in self._members if member.pod.uid not in self.placed]
        while len(self.placed) < self._needed:
            refused = []
            for info in left:
                if len(self.placed) < self._needed and not self._put_on_best(info):
                    refused.append(info)
            if len(refused) == len(left):
                return False
            left = refused
        return True

    def _from_other_starts(self) -> bool:
        """Starts on each node that no failed attempt has used: the first pod picks the domain."""
        first, used = self._members[0], {placement.node for _, placement in self.placed.values()}
        self._take_all_back()
        for row in self._feasible(first):
            if self._tries_left > SEARCH_LIMIT // 2 and self._cluster.nodes.name(row) not in used:
                self._put(first, row)
                if self._one_by_one():
                    return True
                used |= {placement.node for _, placement in self.placed.values()}
                self._take_all_back()
        return False

    def _backtrack(self) -> bool:
        """Searches depth first, until the tries are used up."""
        self._take_all_back()
        stack = [self._moves(self._members)]
        while stack and self._tries_left > 0:
            if (left := next(stack[-1], None)) is None:
                stack.pop()
            elif len(self.placed) == self._needed:
                return True
            elif len(self.placed) + len(left) >= self._needed:
                stack.append(self._moves(left))
        return False

    def _moves(self, left: list[PodInfo]) -> Iterator[list[PodInfo]]:
        """Tries the first member that fits on each of its nodes, then on none. Yields the rest."""
        for info in left:
            if rows := self._feasible(info):
                others = [member for member in left if member is not info]
                for row in rows:
                    self._put(info, row)
                    yield others
                    self._take_back(info.pod.uid)
                yield others
                return
            if len(self.placed) + len(left) == self._needed and not _needs_company(info):
                return

    def _total_room_suffices(self) -> bool:
        """False if the whole cluster has too little left, however the members are arranged."""
        nodes, requested = self._cluster.nodes, self._cluster.residents.requested
        for name in room_needed(self._members[0], self._plugins):
            self._cluster.work.spend(nodes.count // 20 + len(self._members) // 2, _ARRANGING)
            free = np.maximum(nodes.allocatable[name] - requested[name], 0)[nodes.present].tolist()
            free += [info.demand.requests.get(name, 0) for info, _ in self.placed.values()]
            asked = sorted(member.demand.requests.get(name, 0) for member in self._members)
            if sum(asked[: self._needed]) > sum(free):
                return False
        return True

    def _depend_on_each_other(self) -> bool:
        """Whether one member's node matters to another, beyond the room that it takes."""
        claims = Counter(
            key for member in self._members for key in member.claims + member.device_claims
        )
        return max(claims.values(), default=0) > 1 or any(
            _needs_company(member) or member.pod.spec.affinity.pod_anti_affinity.required
            for member in self._members
        )

    def _shape(self, info: PodInfo) -> object:
        """Equal for members that can stand in for each other."""
        claims = map(self._cluster.storage.claims.get, info.claims)
        devices = map(self._cluster.devices.claims.get, info.device_claims)
        return (
            replace(info.pod.spec, volumes=(), resource_claims=()),
            [claim and claim.spec for claim in claims],
            [claim and (claim.spec, claim.status.allocation) for claim in devices],
        )

    def _filter(self, info: PodInfo) -> Filtering:
        self._tries_left -= 1
        filtering = Filtering(info, self._cluster, self._plugins)
        if info.pod.unreadable:
            filtering.feasible = np.zeros_like(filtering.feasible)
        if not filtering.feasible.any():
            self.helped_by |= filtering.helped_by()
            if not self.obstacle:
                why = info.pod.unreadable or filtering.reasons()
                self.obstacle = f"; then, for {info.pod.name}: {why}"
        return filtering

    def _feasible(self, info: PodInfo) -> list[int]:
        with kept_for_nominees(info, self._cluster):
            return np.flatnonzero(self._filter(info).feasible).tolist()

    def _put_on_best(self, info: PodInfo) -> bool:
        with kept_for_nominees(info, self._cluster):
            filtering = self._filter(info)
            if not filtering.feasible.any():
                return False
            row = self._cluster.nodes.find(self._nominated.get(info.pod.uid, ""))
            if row is None or not filtering.feasible[row]:
                row = Scoring(filtering, self._plugins).best(self._ties)
        self._put(info, row)
        return True

    def _put(self, info: PodInfo, row: int) -> None:
        with kept_for_nominees(info, self._cluster):
            placement = placement_on(info, self._cluster, row)
        self._cluster.work.spend(40 + info.bulk // 10, _ARRANGING)
        self._cluster.pods.occupy(info, placement)
        self.placed[info.pod.uid] = info, placement
        bump_within(self._on_row, row, info.pod.uid, +1)
        self.most = max(self.most, len(self.placed))

    def _take_back(self, uid: str) -> None:
        _, placement = self.placed.pop(uid)
        bump_within(self._on_row, self._cluster.nodes.rows[placement.node], uid, -1)
        self._cluster.pods.vacate(uid, placement)

    def _take_all_back(self) -> None:
        for uid in list(self.placed):
            self._take_back(uid)

    def _put_by_evicting(self, info: PodInfo) -> list[PodInfo]:
        """Puts the member where preemption would, if anywhere, and returns its victims."""
        cluster = self._cluster
        with kept_for_nominees(info, cluster):
            plan = preempt(self._filter(info), self._ties, sharing=self._needed, last=self._on_row)
        if isinstance(plan, str) or info.pod.unreadable:
            return []
        if any(victim.group_key == info.pod.group_key for victim in plan.victims):
            return []
        row = cluster.nodes.rows[plan.node]
        going, staying = lower_pods(info, cluster, row)
        uids = [victim.uid for victim in plan.victims]
        victims = sorted(
            (resident for resident in staying if resident.pod.uid in uids),
            key=lambda v: uids.index(v.pod.uid),
        )
        self._suppose_gone(going + victims)
        for victim in plan.victims:
            cluster.budgets.spend(victim)
        self._undo.callback(cluster.budgets.refund, uids)
        self._put(info, row)
        return victims

    def _suppose_gone(self, pods: list[PodInfo]) -> None:
        for info in pods:
            uid = info.pod.uid
            if home := self._cluster.residents.get(uid):
                self._gone[uid] = home
                self._cluster.residents.remove(uid)

    def _plan(self, info: PodInfo, node: str, victims: list[PodInfo]) -> Preemption:
        needed = tuple(resident.pod for resident in victims if not self._spare(resident, node))
        nominees = self._cluster.pods.nominations.on.get(node, {}).values()
        return Preemption(
            node, needed, tuple(p.pod for p in nominees if p.priority < info.priority)
        )

    def _spare(self, victim: PodInfo, node: str) -> bool:
        """Lets a victim stay if those of later members have freed enough without it."""
        residents = self._cluster.residents
        with residents.supposing(node, plus=[victim]):
            here = self._on_row[self._cluster.nodes.rows[node]]
            if not all(self._still_fits(*self.placed[uid]) for uid in here):
                return False
        residents.add(*self._gone.pop(victim.pod.uid))
        return True

    def _still_fits(self, info: PodInfo, placement: Placement) -> bool:
        self._cluster.pods.vacate(info.pod.uid, placement)
        try:
            return self._cluster.nodes.rows[placement.node] in self._feasible(info)
        finally:
            self._cluster.pods.occupy(info, placement)


def _needs_company(info: PodInfo) -> bool:
    """Whether placing another pod can open a node to this one."""
    spec = info.pod.spec
    return bool(spec.affinity.pod_affinity.required or spec.topology_spread_constraints)


def _hardest_first(info: PodInfo) -> tuple[int, list[int], str]:
    """By priority, then by devices, cpu and memory."""
    requests = info.demand.requests
    extended = len(info.device_claims) + sum(n for name, n in requests.items() if "/" in name)
    size = [-extended, -requests.get("cpu", 0), -requests.get("memory", 0)]
    return -info.priority, size, info.pod.name
