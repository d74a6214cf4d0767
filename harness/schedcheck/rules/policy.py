"""What a subject's own policy keeps it from. Like a doubt, it excuses a wait and fails no bind."""

from schedcheck.history.policy import NO_POLICY
from schedcheck.history.state import ClusterState
from schedcheck.objects import Obj
from schedcheck.objects.kinds import VETO
from schedcheck.objects.meta import annotations, key, labels, marked, name, uid
from schedcheck.rules.pod_groups import in_gang
from schedcheck.rules.pods import neighbours
from schedcheck.rules.quotas import over_quota
from schedcheck.rules.selectors import describe_terms, selects_node


def declines(pod: Obj, node: Obj, cluster: ClusterState) -> str | None:
    """The first reason why the subject keeps the pod off the node."""
    veto = cluster.get(VETO, key(pod))
    ours = veto and veto["spec"]["pod"] in ("", uid(pod))
    if veto and ours and (who := veto["spec"]["nodes"].get(name(node))):
        return f"{who} refuses {name(node)}"
    return refuses(pod, node, cluster) or over_quota(pod, cluster)


def refuses(pod: Obj, node: Obj, cluster: ClusterState) -> str | None:
    """The reasons that follow from the node and its pods alone."""
    if (policy := cluster.subject.policy) is NO_POLICY:
        return None
    marks = policy.nodes
    for wanted, has in ((marks.labels, labels(node)), (marks.annotations, annotations(node))):
        if lacks := [f"{mark}={value}" for mark, value in wanted.items() if has.get(mark) != value]:
            return f"it keeps to nodes with {lacks[0]}"
    if policy.node_affinity and not selects_node(policy.node_affinity, labels(node), name(node)):
        return f"it keeps to nodes with {describe_terms(policy.node_affinity)}"
    most = policy.pods_per_node
    if most and sum(not _is_the_nodes(other) for other in neighbours(pod, node, cluster)) >= most:
        return f"it puts no more than {most} on a node"
    return None


def protects(victim: Obj, cluster: ClusterState) -> str | None:
    """Why the subject may not evict the pod."""
    subject = cluster.subject
    scheduler = victim["spec"].get("schedulerName", "default-scheduler")
    if subject.policy.victims == "own" and scheduler != subject.name:
        return f"it evicts only its own pods, and this one is {scheduler}'s"
    for mark, value in subject.policy.victim_marks.items():
        if marked(victim, mark) != value:
            return f"it evicts only pods with {mark}={value}"
    return None


def may_spare(victim: Obj, cluster: ClusterState) -> bool:
    """Whether it need not evict the pod. A scheduler of gangs may leave any gang whole."""
    return bool(protects(victim, cluster)) or in_gang(victim, cluster)


def _is_the_nodes(pod: Obj) -> bool:
    owners = pod["metadata"].get("ownerReferences", ())
    return any(owner.get("kind") in ("DaemonSet", "Node") for owner in owners)
