"""The search for a state and a waiting pod that justify one eviction."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import islice, takewhile
from typing import NamedTuple, TypeAlias

from schedcheck.checks.findings import name
from schedcheck.checks.guarantees.just_preemption.batches import Evictions
from schedcheck.checks.guarantees.just_preemption.justification import (
    Case,
    Flaw,
    Shortfall,
    beyond_help,
)
from schedcheck.checks.guarantees.just_preemption.other_reasons import gang_reason, is_declared
from schedcheck.history.commits import Commit
from schedcheck.history.groupings import Grouping
from schedcheck.history.state import ClusterState
from schedcheck.history.timeline import Cursor, Edit, PodHistory
from schedcheck.model.history import STREAM_LAG, History
from schedcheck.model.relevance import matters
from schedcheck.model.views import UndecidedError, Views
from schedcheck.objects import Obj
from schedcheck.objects.meta import key, uid
from schedcheck.objects.pods import node_of, placed_on, priority, waiting
from schedcheck.rules import claims_of, may_contend, policy, unmodelled, unmodelled_eviction
from schedcheck.rules.openings import promises

Attributions: TypeAlias = dict[tuple[str, str], list[Commit]]
"""By process and preemptor's UID, the evictions that surely were for that preemptor."""


class Unjust(NamedTuple):
    rule: str
    why: str
    preemptor: Obj | None = None  # the pod that it was most likely for


class EvictionSearch:
    def __init__(self, history: History, commit: Commit, attributions: Attributions) -> None:
        self._history, self._commit, self._attributions = history, commit, attributions
        self._evictions = history.derived(Evictions)
        self._batch = self._evictions.batch_of[commit.call, uid(commit.edit.object)]
        self._unknown = ""  # why an unmodelled feature may justify it
        self._nominees = self._evictions.nominees(self._batch)
        batches = (self._batch, *self._evictions.alongside(self._batch))
        self._fellows = [victim for batch in batches for victim in batch.victims.values()]
        self._last = min(history.timeline.position(commit.call.t + STREAM_LAG), commit.edit.index)
        self._views = Views(history, self._batch.process, self._batch.began, self._last)

    def run(self, cursor: Cursor) -> Unjust | None:
        if self._batch.node is None:
            if claims_of(self._commit.edit.object):
                raise UndecidedError("it may have held room while it waited for its volumes")
            return Unjust("no-room", "it held no room")
        kinds = [kind for kind in self._views.kinds if kind not in ("Pod", "Lease", "Event")]
        missed, cluster = [self._missed(kind) for kind in (*kinds, "Pod")], cursor.seek(self._last)
        versions = [self._commit.edit.object, *self._views.versions("Pod", self._commit.edit.key)]
        if all(reasons := [policy.protects(each, cluster) for each in versions]):
            return Unjust("policy", str(reasons[0]))
        seen = (*islice(self._preemptors(cluster), 2), *(edit.before for edit in missed[-1]))
        claimants = {key(pod) for pod in seen if pod and self._may_evict(pod)}
        flaws: list[tuple[Obj, Flaw]] = []

        def justified() -> bool:
            for pod, flaw in self._try_view(cluster):
                if flaw is None:
                    if {key(pod)} in (claimants, self._nominees):
                        self._evicted_for(pod).append(self._commit)
                    return True
                flaws.append((pod, flaw))
            return False

        if claimants and self._views.any(cluster, missed, justified):
            return None
        if why := self._unknown or unmodelled_eviction(self._commit.edit.object, cluster):
            raise UndecidedError(why)
        if cluster.subject.policy.evicts_for and self._in_some_view(is_declared, cluster, missed):
            return None
        if cluster.subject.gangs and (gang := self._in_some_view(gang_reason, cluster, missed)):
            raise UndecidedError(str(gang))
        return self._likeliest(flaws)

    def _in_some_view(
        self,
        reason: Callable[[Obj, ClusterState], object],
        cluster: ClusterState,
        missed: list[list[Edit]],
    ) -> object:
        """The first reason that is found for the placed victim."""
        found: list[object] = [None]

        def holds() -> object:
            victims = filter(node_of, _present([self._history.pod_of(self._commit)], cluster))
            found[0] = next((reason(victim, cluster) for victim in victims), None)
            return found[0]

        self._views.any(cluster, missed, holds)
        return found[0]

    def _missed(self, kind: str) -> list[Edit]:
        """The changes that can bear on the choice. No view is older than the victim or its node."""
        nodes = self._history.timeline.of("Node", node_of(self._commit.edit.object) or "")
        floors = (self._history.pod_of(self._commit).created, *nodes[:1])
        return [
            edit
            for edit in takewhile(lambda edit: edit not in floors, self._views.missed(kind))
            if edit.creates or edit.after is None or kind == "PodDisruptionBudget" or matters(edit)
        ]

    def _likeliest(self, flaws: list[tuple[Obj, Flaw]]) -> Unjust:
        """Of the flaws that are about equally telling, the one in the freshest state."""
        if not flaws:
            return Unjust("no-preemptor", "no pod that outranks it and may preempt was waiting")
        pod, flaw = max(
            flaws,
            key=lambda f: (key(f[0]) in self._nominees, min(f[1].shortfall, Shortfall.NEEDLESS)),
        )
        return Unjust(flaw.shortfall.name.lower().replace("_", "-"), flaw.why, pod)

    def _try_view(self, cluster: ClusterState) -> Iterator[tuple[Obj, Flaw | None]]:
        """Tries each reading of the batch's victims that are not yet bound in this view.

        Their binds may have been on their way. Or the batch joins two decisions, and they were
        still waiting at this one: one of them may be the very pod that it was for.
        """
        own, victims = uid(self._commit.edit.object), self._batch.victims
        unbound = {uid(pod): pod for pod in _present(victims.values(), cluster) if not node_of(pod)}
        outranking = frozenset(each for each, pod in unbound.items() if self._may_evict(pod))
        for later in dict.fromkeys([frozenset(), outranking, frozenset(unbound) - {own}]):
            put = [
                placed_on(p, str(self._batch.node)) for u, p in unbound.items() if u not in later
            ]
            yield from self._try_each(
                cluster.suppose(put=put) if put else cluster, {*victims} - later
            )

    def _try_each(
        self, cluster: ClusterState, victims: set[str]
    ) -> Iterator[tuple[Obj, Flaw | None]]:
        history, batch, now = self._history, self._batch, self._commit.call.t
        fellows = [pod for pod in _present(self._fellows, cluster) if node_of(pod)]
        victim = next((pod for pod in fellows if uid(pod) == uid(self._commit.edit.object)), None)
        if victim is None:
            return
        taken = cache(lambda: self._evictions.room_taken(cluster, self._views.oldest("Pod"), now))
        for pod in self._preemptors(cluster):
            if flaw := beyond_help(pod, victim, cluster):
                yield pod, flaw
                continue
            if may_contend(pod, victim, cluster):
                feature = unmodelled(pod, cluster) or "what is not modelled"
                self._unknown = f"pod {name(key(pod))} may contend with it for {feature}"
            self._views.spend()
            standing = [c for c in self._evicted_for(pod) if self._evictions.stands(c, pod, now)]
            others = {uid(other): other for other in (*promises(pod, cluster), *taken())}
            case = Case(
                cluster=cluster,
                preemptor=pod,
                victim=victim,
                earlier=_present(map(history.pod_of, standing), cluster),
                fellows=fellows,
                promised=[p for u, p in others.items() if u != uid(pod) and u not in victims],
                cut_short=self._evictions.cut_short(batch, pod),
                spend=self._views.spend,
            )
            yield pod, case.flaw()

    def _preemptors(self, cluster: ClusterState) -> Iterator[Obj]:
        """The pods that may evict the victim: the batch's nominees first, then by priority."""
        nominees = (cluster.get("Pod", each) for each in sorted(self._nominees))
        yield from (pod for pod in nominees if pod and self._may_evict(pod))
        queue = cluster.groups(Grouping("Pod", _rank, (self._history.start.scheduler_name,)))
        for rank in sorted(queue, reverse=True):
            if rank > priority(self._commit.edit.object):
                yield from (pod for each, pod in queue[rank].items() if each not in self._nominees)

    def _may_evict(self, pod: Obj) -> bool:
        return (
            waiting(pod, self._history.start.scheduler_name)
            and priority(pod) > priority(self._commit.edit.object)
            and pod["spec"].get("preemptionPolicy") != "Never"
        )

    def _evicted_for(self, pod: Obj) -> list[Commit]:
        return self._attributions[self._batch.process, uid(pod)]


def _rank(pod: Obj, cluster: ClusterState, scheduler_name: str) -> list[int]:
    """The pod's priority, if it waits and may preempt."""
    may = waiting(pod, scheduler_name) and pod["spec"].get("preemptionPolicy") != "Never"
    return [priority(pod)] if may else []


def _present(pods: Iterable[PodHistory], cluster: ClusterState) -> list[Obj]:
    found = ((pod, cluster.get("Pod", pod.key)) for pod in pods)
    return [version for pod, version in found if version and uid(version) == pod.uid]
