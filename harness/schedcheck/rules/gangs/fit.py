"""Whether the members of a gang fit together.

As with one pod, two questions have different answers: whether a gang surely has room, which is
when it is owed its binds, and whether it surely has none, which is when a bind is wrong.
"""

from bisect import bisect_right
from collections.abc import Callable
from itertools import accumulate, filterfalse

from schedcheck.history.state import ClusterState
from schedcheck.objects import Obj
from schedcheck.objects.meta import name, uid
from schedcheck.objects.pods import node_of, placed_on, waiting
from schedcheck.rules.feasibility import RULES
from schedcheck.rules.filters import devices, resources, volume_supply
from schedcheck.rules.gangs.membership import living, members, minimum, placed
from schedcheck.rules.openings import open_nodes
from schedcheck.rules.pod_requests import requests
from schedcheck.rules.pods import shape

MOST_TRIED = 100  # members that `fits` tries, since each costs as much as all before it
_ONLY_NARROW = [rule for rule in RULES if not rule.order_matters]


def waits_for_gang(pod: Obj, cluster: ClusterState) -> bool:
    """Whether the pod may be left waiting, because too few of its gang exist or would fit."""
    if (size := minimum(pod, cluster)) in (None, 1):
        return size is None
    owed = cluster.memo(_owed, next(iter(members(pod, cluster)), pod))
    return owed is not None and uid(pod) not in owed


def _owed(pod: Obj, cluster: ClusterState) -> set[str] | None:
    """The members that surely can complete the gang, if any can. None if it is complete."""
    gang = living(pod, cluster)
    missing = (minimum(pod, cluster) or 1) - sum(bool(node_of(member)) for member in gang)
    if missing <= 0:
        return None
    unplaced = sorted((pod for pod in gang if waiting(pod, cluster.subject.name)), key=name)
    if len(unplaced) < missing:
        return set()
    largest = sorted(unplaced, key=lambda pod: -requests(pod, cluster.version).get("cpu", 0))
    chosen = _first_fit(largest, missing, cluster)
    return chosen if chosen or largest == unplaced else _first_fit(unplaced, missing, cluster)


def fits(pods: list[Obj], count: int, cluster: ClusterState) -> bool | None:
    """Whether so many of the pods fit one after another. None if that is too many to try."""
    if count <= 0:
        return True
    if len(pods) < count or not _first_fit(pods, min(count, MOST_TRIED), cluster):
        return False
    return True if count <= MOST_TRIED else None


def first_left_out(pod: Obj, cluster: ClusterState) -> tuple[Obj, ClusterState] | None:
    """The first member with no place once the earlier ones have theirs, and the state by then."""
    for member in living(pod, cluster):
        if not node_of(member):
            if (after := _with_placed(member, cluster)) is None:
                return member, cluster
            cluster = after
    return None


def _first_fit(pods: list[Obj], count: int, cluster: ClusterState) -> set[str]:
    """The UIDs of so many of the pods that fit one after another, or none.

    A supposed pod takes no volume from the next, so only one that needs any is counted.
    """
    chosen, has_supplied = set(), False
    for pod in pods:
        needs_volume = bool(volume_supply.unbound(pod, cluster))
        if not (needs_volume and has_supplied) and (after := _with_placed(pod, cluster)):
            cluster, has_supplied = after, has_supplied or needs_volume
            chosen.add(uid(pod))
            if len(chosen) == count:
                return chosen
    return set()


def _with_placed(pod: Obj, cluster: ClusterState) -> ClusterState | None:
    """The state with the pod on the first node that is open to it, if there is one."""
    node = next(open_nodes(pod, cluster), None)
    return cluster.suppose(put=[placed_on(pod, node)]) if node else None


def has_no_room(pod: Obj, size: int, cluster: ClusterState, spend: Callable[[], None]) -> bool:
    """Whether no choice of members and nodes brings its gang up to `size`.

    `spend` is called each time that the search has to turn back.
    """
    missing, alike = size - placed(pod, cluster), dict[bytes, list[Obj]]()
    for member in members(pod, cluster):
        if not member["spec"].get("nodeName"):
            alike.setdefault(shape(member, devices.likeness(member, cluster)), []).append(member)
    nodes = list(cluster.all("Node"))
    asks = [requests(member, cluster.version) for pods in alike.values() for member in pods]
    if sum(_most_by_size(asks, node, cluster) for node in nodes) < missing or (
        sum(_most(pods, nodes, cluster) for pods in alike.values()) < missing
    ):
        return True
    queue = [(member, number) for pods in alike.values() for number, member in enumerate(pods)]
    # An entry: the state, the next member, the first node left to it, and how many are missing.
    # Members that are alike take nodes in order, so no placement is tried twice.
    stack = [(cluster, 0, 0, missing)]
    while stack:
        state, position, first, missing = stack.pop()
        if missing <= 0:
            return False
        if len(queue) - position < missing:
            spend()
            continue
        member, follows = queue[position][0], position + 1 < len(queue) and queue[position + 1][1]
        chosen = next(
            (n for n in range(first, len(nodes)) if _may_take(member, nodes[n], state)), None
        )
        if chosen is None:
            stack.append((state, position + 1, len(nodes) if follows else 0, missing))
        else:
            after = state.suppose(put=[placed_on(member, name(nodes[chosen]))])
            stack.append((state, position, chosen + 1, missing))
            stack.append((after, position + 1, chosen if follows else 0, missing - 1))
    return True


def _most_by_size(asks: list[dict[str, int]], node: Obj, cluster: ClusterState) -> int:
    """At most so many fit on the node: as many of the smallest as cpu and memory have room for."""
    most = len(asks)
    for resource in filterfalse(cluster.subject.policy.ignores, ("cpu", "memory")):
        sums = list(accumulate(sorted(each.get(resource, 0) for each in asks)))
        most = min(most, bisect_right(sums, max(0, *resources.room(node, cluster, resource))))
    return most


def _most(pods: list[Obj], nodes: list[Obj], cluster: ClusterState) -> int:
    """At most so many of some pods that are alike fit: what each node takes alone, in sum."""
    count = 0
    for node in nodes:
        state = cluster
        while count < len(pods) and _may_take(pods[count], node, state):
            state = state.suppose(put=[placed_on(pods[count], name(node))])
            count += 1
    return count


def _may_take(pod: Obj, node: Obj, cluster: ClusterState) -> bool:
    return not any(rule.refuse(pod, node, cluster) for rule in _ONLY_NARROW)
