"""Tells when an `expect` has failed for want of a controller, and not by the subject's doing."""

from collections.abc import Sequence

from schedcheck.clusters.run_time import RUNS_FOR
from schedcheck.history.state import ClusterState
from schedcheck.objects import Obj
from schedcheck.objects.nodes import ready
from schedcheck.scenario.steps import Expect


def why_not_owed(
    expect: Expect, odd: Sequence[Obj], made: int, cluster: ClusterState, scheduler_name: str
) -> str | None:
    """`odd` are the pods that are not as expected, and `made` is how many ever matched."""
    if not odd and expect.count is not None and made < expect.count:
        return (
            f"only {made} such pods were made, and nothing that the backend runs made the rest "
            "(it has no autoscaler or operator, and a simulated pod finishes only if it says when)"
        )
    reasons = [_of_pod(expect, pod, cluster, scheduler_name) for pod in odd]
    if expect.state == "succeeded":  # the others may wait for the room of one that does not end
        return next(filter(None, reasons), None)
    return reasons[0] if reasons and all(reasons) else None


def why_none_made(cluster: ClusterState) -> str | None:
    """What kept a controller from creating pods, if anything did."""
    for event in cluster.all("Event"):
        if event.get("reason") == "FailedCreate":
            return f"no such pod was made: {event.get('message', '')}"
    return None


def _of_pod(expect: Expect, pod: Obj, cluster: ClusterState, scheduler_name: str) -> str | None:
    meta, spec = pod["metadata"], pod["spec"]
    name, node_name = meta["name"], spec.get("nodeName")
    if cluster.get("Pod", name, meta["namespace"]) is None or expect.state in ("pending", "gated"):
        return None
    if not node_name:
        others = spec.get("schedulerName") != scheduler_name
        return f"{name} waits for {spec.get('schedulerName')}, which is not run" if others else None
    if expect.state == "succeeded" and expect.nodes is None:
        return (
            f"{name} has its node, and the rest is up to its containers; on a simulated node they"
            f" end only by `runs-for`, the annotation {RUNS_FOR}, or a script that sleeps and exits"
        )
    if expect.state not in ("gone", "terminating") and not meta.get("ownerReferences"):
        return None
    if (node := cluster.get("Node", node_name)) is None:
        return f"{name} is on a node that is gone, and the pod collector takes a minute to act"
    if not ready(node):
        return (
            f"{name} is on a node that is not ready; the controllers evict it when its toleration "
            "ends (after 300s unless it has its own), and never while all nodes are down"
        )
    return None
