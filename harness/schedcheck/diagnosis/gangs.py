"""The gangs in a state, known by the marks of the schedulers whose descriptions ship."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from schedcheck.diagnosis.findings import Finding, Note, refs, some
from schedcheck.diagnosis.snapshot import Snapshot, bound_at, created
from schedcheck.history.records import SIZE, Gangs
from schedcheck.objects import Obj
from schedcheck.objects.meta import deleting
from schedcheck.objects.pods import finished, node_of
from schedcheck.rules.gangs.fit import fits
from schedcheck.rules.gangs.membership import gang_of, members, minimum
from schedcheck.subjects import descriptions


def marked_by(name: str, size: str | None = None) -> Gangs:
    """Gangs whose name and size are in these labels or annotations.

    Where a pod does not give the size, it is the minMember of the PodGroup of that name.
    """
    return Gangs(name=name, size=size, group={"kind": "PodGroup", "spec": {"minMember": SIZE}})


def shipped_marks() -> Iterator[Gangs]:
    """The marks of each scheduler whose description ships."""
    for description in descriptions.shipped().values():
        for gangs in description.gang_marks():
            yield marked_by(gangs.name, gangs.size)


@dataclass(eq=False)
class Gang:
    key: str
    minimum: int | None  # None: it is not known
    placed: list[Obj] = field(default_factory=list)  # those that have finished too
    waiting: list[Obj] = field(default_factory=list)
    fits: bool | None = False  # whether enough waiting members fit together; None: not known


def gangs_in(snapshot: Snapshot) -> list[Gang]:
    """The gangs that have a waiting member."""
    cluster = snapshot.cluster
    gangs: dict[str, Gang] = {}
    for pod in cluster.indexed("unbound"):
        if deleting(pod) or finished(pod) or not (called := gang_of(pod, cluster)):
            continue
        if called not in gangs:
            if (size := minimum(pod, cluster)) is None:
                snapshot.has("PodGroup", f"the size of gang {called}")
            gangs[called] = Gang(called, size, list(filter(node_of, members(pod, cluster))))
        gangs[called].waiting.append(pod)
    for gang in gangs.values():
        if gang.minimum is not None:
            with cluster.scheduling(gang.waiting[0]):
                gang.fits = fits(gang.waiting, gang.minimum - len(gang.placed), cluster)
    return list(gangs.values())


def findings(gangs: Sequence[Gang], snapshot: Snapshot, patience: float) -> Iterator[Finding]:
    """Finds the partly bound gangs. One may be amid its binds, or have lost a member since."""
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
