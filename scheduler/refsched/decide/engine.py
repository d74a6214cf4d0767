"""The one door to the decision half of the scheduler."""

from collections.abc import Iterable, Mapping
from typing import TypeVar

from refsched.cache.change import Change
from refsched.cache.placement import Placement
from refsched.decide.outcome import Unschedulable
from refsched.objects import Object, Pod

T = TypeVar("T", bound=Object)


def asks_differently(old: Pod, new: Pod) -> bool:
    """Whether a waiting pod's own update could change its outcome. A status write cannot."""
    return old.spec != new.spec or old.metadata.labels != new.metadata.labels


class Engine:
    """Holds the cluster's state and decides on it. Synchronous, and for one thread.

    A pod takes room on a node in one of three ways:

        waiting --nominate--> nominated     counts against pods of equal or lower priority
        waiting --reserve---> reserved      counts as if bound; `release` undoes it
        any     --observe---> bound         until it is deleted or finishes

    Every method that alters the state returns what kind of `Change` that was, for requeueing.
    """

    def __init__(self, scheduler_name: str | None = None, *, seed: int | None = None) -> None:
        """Only the nominations of `scheduler_name`'s pods are honoured; None means everyone's."""
        raise NotImplementedError

    def observe(self, obj: Object) -> Change:
        """Take in an added or changed object. One with a new UID replaces its namesake."""
        raise NotImplementedError

    def forget(self, obj: Object) -> Change:
        """Take in a deletion. A pod's reservation and nomination go with it."""
        raise NotImplementedError

    def replace(self, kind: type[Object], objects: Iterable[Object]) -> Change:
        """Take in a whole list of one kind: whatever it lacks has been deleted."""
        raise NotImplementedError

    def known(self, kind: type[T]) -> Mapping[str, T]:
        """A live view of the objects of one kind as last observed, by `Object.key`."""
        raise NotImplementedError

    def decide(self, pod: Pod) -> Placement | Unschedulable:
        """Choose a node for a pod that is neither bound nor reserved. Changes nothing."""
        raise NotImplementedError

    def reserve(self, pod: Pod, placement: Placement) -> Change:
        """Hold the room and the volumes until `release`, or the pod is seen bound or deleted."""
        raise NotImplementedError

    def release(self, pod: Pod) -> Change:
        """Give up the pod's reservation, if it still has one."""
        raise NotImplementedError

    def resume(self, pod: Pod) -> Placement | None:
        """Reserve for a pod whose volumes an earlier leader began to bind, and return where.

        None, with nothing reserved, if no claim of the pod is tied down or no node suits it.
        """
        raise NotImplementedError

    def recheck(self, pod: Pod, node: str, fresh: Iterable[Object] = ()) -> str | None:
        """Why a reserved pod must not be bound to `node` after all, or None if it may.

        Every claim must be bound, to a volume that the node reaches, and every filter must still
        pass. `fresh` claims and volumes, just read from the apiserver, count for this call only.
        """
        raise NotImplementedError

    def nominate(self, pod: Pod, node: str, victims: Iterable[Pod] = ()) -> Change:
        """Hold room for a preemptor, and count its victims as going from now on.

        A `nominatedNodeName` that appears in, or vanishes from, an observed pod needs no call.
        """
        raise NotImplementedError

    def clear_nomination(self, pod: Pod) -> Change:
        """Drop the nomination. Call it too when an eviction fails, or the pod waits for ever."""
        raise NotImplementedError
