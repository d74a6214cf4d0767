"""The search for a state and a waiting pod that justify one eviction."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import islice
from typing import NamedTuple, TypeAlias

from schedcheck.checks.evictions.justification import (
    Case,
    Flaw,
    Shortfall,
    not_enough,
)
from schedcheck.checks.findings import name
from schedcheck.history.commits import Commit
from schedcheck.history.groupings import Grouping
from schedcheck.history.state import ClusterState
from schedcheck.history.timeline import Edit, PodHistory
from schedcheck.model.evictions import Evictions
from schedcheck.model.history import History
from schedcheck.model.relevance import matters
from schedcheck.model.views import UndecidedError, Views
from schedcheck.objects import Obj
from schedcheck.objects.meta import key, uid
from schedcheck.objects.pods import may_preempt, node_of, placed_on, priority, waiting
from schedcheck.rules import claims_of, may_contend, unmodelled, unmodelled_eviction
from schedcheck.rules.obstruction import beyond_help
from schedcheck.rules.openings import promises
from schedcheck.rules.policy.evictions import declared_reason, gang_reason, outranks
from schedcheck.rules.policy.protected import protects

Attributions: TypeAlias = dict[tuple[str, str], list[Commit]]
"""By process and preemptor's UID, the evictions that surely were for that preemptor."""


class Unjust(NamedTuple):
    rule: str
    why: str
    preemptor: Obj | None = None  # the pod that it was most likely for


class EvictionSearch:
    def __init__(
        self, history: History, commit: Commit, views: Views, attributions: Attributions
    ) -> None:
        self._history, self._commit, self._attributions = history, commit, attributions
        self._evictions = history.derived(Evictions)
        self._batch = self._evictions.batch(commit)
        self._unknown = ""  # why an unmodelled feature may justify it
        self._nominees = self._evictions.nominees(self._batch)
        batches = (self._batch, *self._evictions.alongside(self._batch))
        self._fellows = [victim for batch in batches for victim in batch.victims.values()]
        self._views, self._victim = views, history.pod_of(commit)
        others = (name for name in history.kinds if name not in ("Pod", "Lease", "Event"))
        self._kinds = (*others, "Pod")
        # No view is older than the victim or its node.
        nodes = history.timeline.of("Node", node_of(commit.edit.object) or "")
        births = (self._victim.created, *nodes[:1])
        self._oldest = {edit.kind: edit.index for edit in births if edit.index < views.last}

    def run(self, cluster: ClusterState) -> Unjust | None:
        """Why the eviction was unjust, if it was. `cluster` is the state at the decision."""
        evicted = self._commit.edit.object
        if self._batch.node is None:
            if claims_of(evicted):
                raise UndecidedError("it may have held room while it waited for its volumes")
            return Unjust("no-room", "it held no room")
        versions = [evicted, *self._views.versions("Pod", self._victim.key)]
        if all(reasons := [protects(version, cluster) for version in versions]):
            return Unjust("policy", str(reasons[0]))
        missed = filter(self._may_miss, self._views.missed("Pod"))
        seen = (*islice(self._preemptors(cluster), 2), *(edit.before for edit in missed))
        claimants = {key(pod) for pod in seen if pod and outranks(pod, evicted, cluster)}
        flaws: list[tuple[Obj, Flaw]] = []

        def justified() -> bool:
            for pod, flaw in self._try_view(cluster):
                if flaw is None:
                    if {key(pod)} in (claimants, self._nominees):
                        self._evicted_for(pod).append(self._commit)
                    return True
                flaws.append((pod, flaw))
            return False

        if claimants and self._in_some_view(justified, cluster):
            return None
        if why := self._unknown or unmodelled_eviction(evicted, cluster):
            raise UndecidedError(why)
        if cluster.subject.policy.evicts_for and self._first_reason(declared_reason, cluster):
            return None
        if cluster.subject.gangs and (why := self._first_reason(gang_reason, cluster)):
            raise UndecidedError(why)
        return self._likeliest(flaws)

    def _in_some_view(self, holds: Callable[[], object], cluster: ClusterState) -> bool:
        return self._views.any(cluster, holds, kinds=self._kinds, may_miss=self._may_miss)

    def _first_reason(
        self, reason: Callable[[Obj, ClusterState], str | None], cluster: ClusterState
    ) -> str | None:
        """The first reason to evict that is given in a view in which the victim is placed."""
        why = None

        def holds() -> object:
            nonlocal why
            for victim in filter(node_of, _present([self._victim], cluster)):
                why = reason(victim, cluster)
            return why

        self._in_some_view(holds, cluster)
        return why

    def _may_miss(self, edit: Edit) -> bool:
        """Whether a change can bear on the choice of victims."""
        if edit.index <= self._oldest.get(edit.kind, -1):
            return False
        comes_or_goes = edit.creates or edit.after is None
        return comes_or_goes or edit.kind == "PodDisruptionBudget" or matters(edit)

    def _likeliest(self, flaws: list[tuple[Obj, Flaw]]) -> Unjust:
        """The flaw to report: of those that are about equally telling, the freshest."""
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
        outranking = frozenset(
            each
            for each, pod in unbound.items()
            if outranks(pod, self._commit.edit.object, cluster)
        )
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
            if why := beyond_help(pod, victim, cluster):
                yield pod, not_enough(pod, why)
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
        yield from (
            pod for pod in nominees if pod and outranks(pod, self._commit.edit.object, cluster)
        )
        queue = cluster.groups(Grouping("Pod", _rank, (self._history.start.scheduler_name,)))
        for rank in sorted(queue, reverse=True):
            if rank > priority(self._commit.edit.object):
                yield from (pod for each, pod in queue[rank].items() if each not in self._nominees)

    def _evicted_for(self, pod: Obj) -> list[Commit]:
        return self._attributions[self._batch.process, uid(pod)]


def _rank(pod: Obj, cluster: ClusterState, scheduler_name: str) -> list[int]:
    """The pod's priority, if it waits and may preempt."""
    may = waiting(pod, scheduler_name) and may_preempt(pod)
    return [priority(pod)] if may else []


def _present(pods: Iterable[PodHistory], cluster: ClusterState) -> list[Obj]:
    """The pods as they are in a state, less those that it lacks."""
    present = []
    for pod in pods:
        version = cluster.get("Pod", pod.key)
        if version and uid(version) == pod.uid:
            present.append(version)
    return present
