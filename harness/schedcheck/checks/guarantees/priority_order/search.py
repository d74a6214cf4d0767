"""The search for a view of the process in which its bind took room from nobody."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import combinations

from schedcheck.history.commits import Commit
from schedcheck.history.state import ClusterState
from schedcheck.history.timeline import Edit, PodHistory
from schedcheck.model.claimed import usable
from schedcheck.model.evictions import Evictions
from schedcheck.model.history import History
from schedcheck.model.impairments import SLOW
from schedcheck.model.relevance import matters
from schedcheck.model.staleness import Windows
from schedcheck.model.views import Views
from schedcheck.objects import Obj
from schedcheck.objects.meta import uid
from schedcheck.objects.pods import node_of, placed_on, waiting
from schedcheck.rules import unmodelled, waits_for_gang
from schedcheck.rules.feasibility import exclusion, refusal
from schedcheck.rules.gangs.membership import in_gang
from schedcheck.rules.openings import is_open, leaving, promises

_MOST_LATER = 6  # with more, all are counted, as their subsets are too many to try


class OvertakingSearch:
    """`cluster` is the state just before the commit."""

    def __init__(self, history: History, bind: Commit, cluster: ClusterState, views: Views) -> None:
        self._history, self._bind, self._cluster, self._views = history, bind, cluster, views
        self._winner = bind.edit.object

    def left_without_room(self, pod: PodHistory, taken: tuple[Obj, ...] = ()) -> bool:
        """Whether the bind is legal, and leaves a pod that had room on its node with none.

        Room that stopping pods are about to free counts. `taken` are pods on their way to nodes.
        """
        start, cluster = self._history.start, self._cluster
        rival, node = cluster.get("Pod", pod.key), cluster.get("Node", self._bind.value)
        if not (node and rival and uid(rival) == pod.uid and waiting(rival, start.scheduler_name)):
            return False
        others = [
            o
            for o in (*promises(rival, cluster), *taken)
            if uid(o) not in self._rival_and_winner(pod)
        ]
        nominated = rival.get("status", {}).get("nominatedNodeName") == self._bind.value
        before = cluster.suppose(gone=leaving(rival, node, cluster)) if nominated else cluster
        if not (usable(pod, node, start) and is_open(rival, node, before, others)):
            return False
        after = cluster.suppose(put=[self._winner])
        nodes = (node, *cluster.all("Node"))
        for other in nodes:
            soon = after.suppose(gone=leaving(rival, other, after))
            if not exclusion(rival, other, soon):
                return False
        # A gang's members may have been given their room long before their binds.
        gang = in_gang(self._winner, cluster) or waits_for_gang(rival, cluster)
        return not (gang or unmodelled(rival, cluster) or refusal(self._winner, node, cluster))

    def in_every_view(self, pod: PodHistory, earned: Commit | None) -> bool:
        """Whether that was so in every view which allowed the bind."""
        history, views, call = self._history, self._views, self._bind.call
        attempts = history.calls_on("pods/binding", pod.key, call.done)
        if any(each.done > call.t for each in attempts) or not self._was_known(pod):
            return False
        takings = list(self._takings(pod))

        def excused() -> bool:
            node = self._cluster.get("Node", self._bind.value)
            winner = self._cluster.get("Pod", self._bind.edit.key) or self._winner
            allowed = node and not refusal(placed_on(winner, ""), node, self._cluster)
            return bool(allowed) and not all(self.left_without_room(pod, t) for t in takings)

        return not views.any(self._cluster, excused, may_miss=partial(self._may_miss, pod, earned))

    def _takings(self, pod: PodHistory) -> Iterator[tuple[Obj, ...]]:
        """Each set of pods that the process may have had on their way to nodes.

        Those that it asked for only afterwards count if they left room for the pod that it bound.
        """
        cluster, call, here = self._cluster, self._bind.call, self._bind.value
        evictions, oldest = self._history.derived(Evictions), self._views.oldest("Pod")
        taken = evictions.room_taken(cluster, oldest, call.t)
        before = evictions.room_taken(cluster, oldest, call.t - self._history.start.grace)
        settled = {*map(uid, before), *self._rival_and_winner(pod)}
        later = [other for other in taken if node_of(other) == here and uid(other) not in settled]
        rest, node = [other for other in taken if other not in later], cluster.get("Node", here)

        def leave_room(some: Iterable[Obj]) -> bool:
            return not (node and refusal(self._winner, node, cluster.suppose(put=list(some))))

        if len(later) > _MOST_LATER or leave_room(later):
            yield tuple(taken)
            return
        subsets = (some for size in range(1, len(later)) for some in combinations(later, size))
        yield from ((*rest, *some) for some in ((), *filter(leave_room, subsets)))

    def _may_miss(self, pod: PodHistory, earned: Commit | None, edit: Edit) -> bool:
        """Whether a view may lack a change. No view lacks its binds, or its evictions."""
        own = earned and earned.call.process == self._bind.call.process
        if own and earned and earned.act == "evict" and edit.index <= earned.edit.index:
            return False
        return (edit is pod.created or matters(edit)) and not self._views.known(edit)

    def _was_known(self, pod: PodHistory) -> bool:
        """Whether the pod was there before the run of binds that this one is part of.

        A client that limits its own rate sends binds long after it has decided them.
        """
        began = self._history.derived(_runs_of_binds).get(self._bind, self._bind.call.t)
        windows = self._history.derived(Windows)
        return pod.created.t <= windows.opening(self._bind.call.process, began, "pods")

    def _rival_and_winner(self, pod: PodHistory) -> tuple[str, str]:
        return pod.uid, uid(self._winner)


def _runs_of_binds(history: History) -> dict[Commit, float]:
    """For each bind, when its process began to bind with no gap."""
    runs: dict[str, tuple[float, float]] = {}
    began = {}
    for bind in sorted(history.binds, key=lambda bind: bind.call.t):
        call = bind.call
        first, last = runs.get(call.process, (call.t, call.t))
        began[bind] = first if call.t - last <= SLOW else call.t
        runs[call.process] = (began[bind], call.t)
    return began
