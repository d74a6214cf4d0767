"""Every change to the cluster in the order of commit, and a cursor that moves along them."""

import math
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from schedcheck.history.records import Change
from schedcheck.history.state import ClusterState
from schedcheck.objects import Obj
from schedcheck.objects.kinds import Kind, custom
from schedcheck.objects.meta import key, uid
from schedcheck.objects.pods import node_of


@dataclass(eq=False, slots=True)
class Edit:
    """One change of one object. It had been committed by `t`, which never runs backwards."""

    index: int
    t: float
    seen: float  # when the observer saw it, which may be later
    kind: str
    kind_info: Kind
    key: str
    before: Obj | None
    after: Obj | None
    object: Obj  # `after`, or the last version of what was deleted

    @property
    def creates(self) -> bool:
        return self.before is None or uid(self.before) != uid(self.object)

    @property
    def begins_deletion(self) -> bool:
        ending = self.after is None or self.object["metadata"].get("deletionTimestamp")
        was_ending = self.before and self.before["metadata"].get("deletionTimestamp")
        return bool(ending) and not (self.creates or was_ending)

    def redo(self, cluster: ClusterState) -> None:
        self._set(cluster, self.after)

    def undo(self, cluster: ClusterState) -> None:
        self._set(cluster, self.before)

    def _set(self, cluster: ClusterState, version: Obj | None) -> None:
        if version is None:
            cluster.remove(self.kind, self.object)
        else:
            cluster.put(self.kind, version)


@dataclass(eq=False, slots=True)
class PodHistory:
    """One pod, as opposed to a later one of the same name."""

    uid: str
    key: str
    edits: list[Edit] = field(default_factory=list)
    placed: Edit | None = None  # the first version with a nodeName
    deleted: Edit | None = None

    @property
    def created(self) -> Edit:
        return self.edits[0]


def changed_fields(edit: Edit) -> list[str]:
    """What an edit changed, two levels deep: "spec.taints"."""
    before, after, paths = edit.before or {}, edit.object, []
    for part in sorted({*before, *after} - {"apiVersion", "kind"}):
        old, new = before.get(part), after.get(part)
        if part in ("metadata", "spec", "status"):
            old, new = old or {}, new or {}
            fields = sorted({*old, *new} - {"resourceVersion", "managedFields", "generation"})
            paths += [f"{part}.{field}" for field in fields if old.get(field) != new.get(field)]
        elif old != new:
            paths.append(part)
    return paths


def last_before(edits: Sequence[Edit], index: int) -> Edit | None:
    position = bisect_left(edits, index, key=lambda edit: edit.index)
    return edits[position - 1] if position else None


class Timeline:
    def __init__(self, changes: Iterable[Change], kinds: Mapping[str, Kind]) -> None:
        self._kinds = kinds
        self.edits: list[Edit] = []
        self.pods: dict[str, PodHistory] = {}  # by UID
        self._of: dict[tuple[str, str], list[Edit]] = defaultdict(list)
        self._events: dict[str, list[Edit]] = defaultdict(list)  # by their pod's UID, or its key
        for change in sorted(changes, key=lambda change: (change.rv, change.event == "deleted")):
            self._add(change)
        latest = math.inf
        for edit in reversed(self.edits):
            latest = edit.t = min(latest, edit.seen)

    def of(self, kind: str, name: str) -> Sequence[Edit]:
        """The edits of every object that has had this kind and key."""
        return self._of.get((kind, name), ())

    def events_about(self, pod: PodHistory) -> list[Edit]:
        return self._events.get(pod.uid) or self._events.get(pod.key, [])

    def pod(self, name: str, position: int) -> PodHistory | None:
        """The latest pod to have had this key within the first `position` edits."""
        edit = last_before(self.of("Pod", name), position)
        return self.pods[uid(edit.object)] if edit else None

    def position(self, t: float) -> int:
        """How many edits are known to have been committed by `t`."""
        return bisect_right(self.edits, t, key=lambda edit: edit.t)

    def version(self, kind: str, name: str, position: int) -> Obj | None:
        """An object as it was after the first `position` edits."""
        edit = last_before(self.of(kind, name), position)
        return edit.after if edit else None

    def latest(self, edit: Edit, position: int) -> Edit:
        """The last edit of the same key, from this one up to a position."""
        return last_before(self.of(edit.kind, edit.key), position) or edit

    def versions(self, kind: str, name: str, first: int, last: int) -> list[Obj]:
        """Each version that an object had between two positions, the latest first."""
        edits = self.of(kind, name)
        low, high = (bisect_left(edits, end, key=lambda edit: edit.index) for end in (first, last))
        return [edit.after for edit in reversed(edits[max(0, low - 1) : high]) if edit.after]

    def _add(self, change: Change) -> None:
        obj, name = change.object, key(change.object)
        earlier = self._of[change.kind, name]
        before = earlier[-1].after if earlier else None
        after = None if change.event == "deleted" else obj
        kind = self._kinds.get(change.kind) or custom(change.kind)
        edit = Edit(len(self.edits), change.t, change.t, kind.name, kind, name, before, after, obj)
        self.edits.append(edit)
        earlier.append(edit)
        if change.kind == "Pod":
            self._follow_pod(edit)
        elif change.kind == "Event" and after:
            about = after.get("involvedObject") or {}
            if about.get("kind") == "Pod" and about.get("name"):
                self._events[uid({"metadata": about})].append(edit)

    def _follow_pod(self, edit: Edit) -> None:
        if edit.before and edit.creates:
            self.pods[uid(edit.before)].deleted = edit
        pod = self.pods.setdefault(uid(edit.object), PodHistory(uid(edit.object), edit.key))
        pod.edits.append(edit)
        if pod.placed is None and node_of(edit.object):
            pod.placed = edit
        if edit.after is None:
            pod.deleted = edit


class Cursor:
    """`cluster` is the state after the first `position` edits. A move costs its length."""

    def __init__(self, timeline: Timeline, cluster: ClusterState) -> None:
        self.cluster = cluster
        self.position = 0
        self._edits = timeline.edits

    def seek(self, position: int) -> ClusterState:
        for edit in self._edits[self.position : position]:
            edit.redo(self.cluster)
        for edit in reversed(self._edits[position : self.position]):
            edit.undo(self.cluster)
        self.position = position
        return self.cluster
