"""Which gang a pod is in, and how many members that needs, by the subject's own way to say so."""

from collections.abc import Collection

from schedcheck.history.groupings import Grouping
from schedcheck.history.state import ClusterState
from schedcheck.objects import Obj
from schedcheck.objects.meta import deleting, field_of, marked, namespace
from schedcheck.objects.pods import finished


def gang_of(pod: Obj, cluster: ClusterState) -> str | None:
    """The gang's "namespace/name"."""
    gangs = cluster.subject.gangs
    name = gangs and marked(pod, gangs.name)
    return f"{namespace(pod)}/{name}" if name else None


def group_of(pod: Obj, cluster: ClusterState) -> Obj | None:
    """The object that stands for its gang, such as a PodGroup."""
    gangs, gang = cluster.subject.gangs, gang_of(pod, cluster)
    return cluster.get(gangs.group["kind"], gang) if gangs and gangs.group and gang else None


def members(pod: Obj, cluster: ClusterState) -> Collection[Obj]:
    """All the pods of its gang, also those that are stopping or finished."""
    return cluster.find(Grouping("Pod", _membership), gang_of(pod, cluster))


def living(pod: Obj, cluster: ClusterState) -> list[Obj]:
    return [each for each in members(pod, cluster) if not (finished(each) or deleting(each))]


def minimum(pod: Obj, cluster: ClusterState) -> int | None:
    """How many members its gang needs: 1 if it has none, and None while its group is missing."""
    gangs = cluster.subject.gangs
    if not (gangs and gang_of(pod, cluster)):
        return 1
    size = marked(pod, gangs.size) if gangs.size else ""
    if gangs.size_field and not size:
        if (group := group_of(pod, cluster)) is None:
            return None
        size = str(field_of(group, gangs.size_field) or 1)
    if size.isascii() and size.isdecimal() and len(size) < 10:
        return max(1, int(size))
    return max(1, len(living(pod, cluster)))


def in_gang(pod: Obj, cluster: ClusterState) -> bool:
    """Whether it may depend on other pods. Some schedulers give every pod a gang of its own."""
    gangs = cluster.subject.gangs
    may_grow = gangs and not (gangs.size or gangs.group) and gang_of(pod, cluster)
    return bool(may_grow) or minimum(pod, cluster) != 1


def _membership(pod: Obj, cluster: ClusterState) -> list[str]:
    return [gang] if (gang := gang_of(pod, cluster)) else []
