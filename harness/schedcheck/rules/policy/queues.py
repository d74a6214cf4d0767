"""The quotas of a subject's policy: how much the pods of one queue may hold together."""

from collections.abc import Iterator

from schedcheck.history.groupings import Grouping
from schedcheck.history.policy import IN_GROUP, Quota
from schedcheck.history.state import ClusterState
from schedcheck.objects import Obj
from schedcheck.objects.meta import field_of, marked, namespace, uid
from schedcheck.objects.pods import finished
from schedcheck.rules.gangs.membership import group_of
from schedcheck.rules.pod_requests import request_range, whole
from schedcheck.rules.quantity import parse_quantity, show


def over_quota(pod: Obj, cluster: ClusterState) -> str | None:
    """Why its queue has no room for the pod, be that placed or not."""
    for quota in cluster.subject.policy.quotas:
        queue = _queue(pod, cluster, quota.by)
        if not queue or quota.queue not in (None, queue):
            continue
        held = cluster.find(Grouping("Pod", _holding, (quota.by,)), queue)
        pods = [pod, *(other for other in held if uid(other) != uid(pod))]
        for resource, most in _limits(quota, queue, pod, cluster):
            if _asked(pod, resource, cluster) and (
                sum(_asked(each, resource, cluster) for each in pods) > most
            ):
                return f"the queue {queue} may hold only {show(resource, most)} {resource}"
    return None


def queues(pod: Obj, cluster: ClusterState) -> list[str]:
    """The pod's queue under each quota."""
    return [_queue(pod, cluster, quota.by) for quota in cluster.subject.policy.quotas]


def _queue(pod: Obj, cluster: ClusterState, by: str) -> str:
    if by.startswith(IN_GROUP):
        return str(field_of(group_of(pod, cluster), by.removeprefix(IN_GROUP)) or "")
    return namespace(pod) if by == "namespace" else marked(pod, by)


def _holding(pod: Obj, cluster: ClusterState, by: str) -> list[str]:
    return [_queue(pod, cluster, by)] if pod["spec"].get("nodeName") and not finished(pod) else []


def _asked(pod: Obj, resource: str, cluster: ClusterState) -> int:
    return 1 if resource == "pods" else request_range(pod, cluster.version)[1].get(resource, 0)


def _limits(quota: Quota, queue: str, pod: Obj, cluster: ClusterState) -> Iterator[tuple[str, int]]:
    limits: object = quota.limits
    if source := quota.limits_from:
        holder = cluster.get(source.kind, queue, namespace(pod)) or cluster.get(source.kind, queue)
        limits = field_of(holder, source.field)
    for resource, amount in limits.items() if isinstance(limits, dict) else ():
        try:
            yield resource, whole(resource, parse_quantity(str(amount)))
        except ValueError:  # nothing validates a custom resource's field
            continue
