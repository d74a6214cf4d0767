"""The gangs in a state, known by the marks of the common gang schedulers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from schedcheck.diagnosis.findings import Finding, Note, refs, some
from schedcheck.diagnosis.snapshot import Snapshot, bound_at, created
from schedcheck.history.state import ClusterState
from schedcheck.objects import Obj
from schedcheck.objects.meta import annotations, deleting, labels, namespace
from schedcheck.objects.pods import finished
from schedcheck.rules.gangs import first_fit


class Marks(NamedTuple):
    """The labels or annotations that hold a gang's name and its minimum."""

    name: str
    size: str | None = None  # None: it is the minMember of the PodGroup of that name


MOST_TRIED = 100  # members of one gang, since each costs as much as all before it
USUAL_MARKS = (
    Marks("scheduling.x-k8s.io/pod-group"),
    Marks("scheduling.k8s.io/group-name"),
    Marks("scheduling.volcano.sh/group-name"),
    Marks("pod-group.scheduling.sigs.k8s.io"),
    Marks("pod-group-name"),
    Marks(
        "pod-group.scheduling.sigs.k8s.io/name", "pod-group.scheduling.sigs.k8s.io/min-available"
    ),
    Marks("gang.scheduling.koordinator.sh/name", "gang.scheduling.koordinator.sh/min-available"),
)


@dataclass(eq=False)
class Gang:
    key: str
    minimum: int | None  # None: it is not known
    placed: list[Obj] = field(default_factory=list)  # those that have finished too
    waiting: list[Obj] = field(default_factory=list)
    fits: bool | None = False  # whether enough waiting members fit together; None: not known


def gangs_in(snapshot: Snapshot, marks: Sequence[Marks]) -> list[Gang]:
    """Those with a member that waits."""
    found: dict[str, Gang] = {}
    members: list[tuple[str, Obj]] = []
    for pod in snapshot.cluster.all("Pod"):
        carried = annotations(pod) | labels(pod)
        if mark := next((each for each in marks if carried.get(each.name)), None):
            members.append((called := f"{namespace(pod)}/{carried[mark.name]}", pod))
            if not (pod["spec"].get("nodeName") or deleting(pod) or finished(pod)):
                size = carried.get(mark.size or "", "")
                if called not in found:
                    found[called] = Gang(called, _minimum(called, size, snapshot))
                found[called].waiting.append(pod)
    for called, pod in members:
        if called in found and pod["spec"].get("nodeName"):
            found[called].placed.append(pod)
    for gang in found.values():
        gang.fits = _fits(gang, snapshot.cluster)
    return list(found.values())


def findings(gangs: Sequence[Gang], snapshot: Snapshot, patience: float) -> Iterator[Finding]:
    """A gang may be in the middle of its binds, or have lost a member after it was whole."""
    for gang in gangs:
        holding = [pod for pod in gang.placed if not (finished(pod) or deleting(pod))]
        if not holding or len(gang.placed) >= (gang.minimum or 0):
            continue
        last_bind = max(bound_at(pod) or 0 for pod in gang.placed) or None
        if gang.fits is not False and snapshot.age(last_bind) < patience:
            continue
        replaced = last_bind and all((created(p) or 0) > last_bind + patience for p in gang.waiting)
        yield (Note if replaced else Finding)(
            check="all-or-nothing",
            rule="partly-bound",
            message=f"gang {gang.key} needs {gang.minimum} pods and has {len(gang.placed)} bound: "
            f"{some(holding, 'pod')} placed, {some(gang.waiting, 'pod')} waiting"
            + (", perhaps to replace members that it lost" if replaced else ""),
            advice="Make room for the rest, or delete the bound members: they hold room and "
            "cannot work. A scheduler must find a place for the whole gang before its first bind.",
            objects=refs(*holding, *gang.waiting),
        )


def _minimum(called: str, marked: str, snapshot: Snapshot) -> int | None:
    if marked.isascii() and marked.isdecimal() and len(marked) < 10:
        return int(marked)
    snapshot.has("PodGroup", f"the size of gang {called}")
    group = snapshot.cluster.get("PodGroup", called)
    return group.get("spec", {}).get("minMember", 1) if group else None


def _fits(gang: Gang, cluster: ClusterState) -> bool | None:
    if gang.minimum is None or len(gang.placed) + len(gang.waiting) < gang.minimum:
        return False
    missing = gang.minimum - len(gang.placed)
    fits = missing <= 0 or bool(first_fit(gang.waiting, min(missing, MOST_TRIED), cluster))
    return None if fits and missing > MOST_TRIED else fits
