"""The spread constraints in force for a pod: its own, or else the system's defaults."""

from collections.abc import Sequence
from typing import NamedTuple

from refsched.cache.cluster import Cluster
from refsched.cache.columns import Mask
from refsched.cache.node_selection import barred_by_taint, selected_by
from refsched.cache.nodes import Nodes
from refsched.cache.selectors import Selector, from_api, from_labels
from refsched.cache.tallies import PodSet
from refsched.objects import Pod, ReplicaSet, ReplicationController, Service, StatefulSet
from refsched.objects.affinity import SpreadConstraint

HOSTNAME = "kubernetes.io/hostname"

_DEFAULTS = (
    SpreadConstraint(max_skew=3, topology_key=HOSTNAME),
    SpreadConstraint(max_skew=5, topology_key="topology.kubernetes.io/zone"),
)


class Spread(NamedTuple):
    rule: SpreadConstraint
    pods: PodSet

    def eligible(self, pod: Pod, nodes: Nodes) -> Mask:
        """The nodes whose pods count, under the constraint's two policies."""
        honours_affinity = self.rule.node_affinity_policy == "Honor"
        mask = selected_by(nodes, pod) if honours_affinity else nodes.present
        if self.rule.node_taints_policy == "Honor":
            barred = barred_by_taint(nodes, pod.spec.tolerations)
            return mask if barred is None else mask & ~barred
        return mask


def stated(pod: Pod, when_unsatisfiable: str) -> list[Spread]:
    labels = pod.metadata.labels
    spreads = []
    for rule in pod.spec.topology_spread_constraints:
        if rule.when_unsatisfiable == when_unsatisfiable:
            own = from_labels({key: labels[key] for key in rule.match_label_keys if key in labels})
            spreads.append(Spread(rule, _peers(pod, from_api(rule.label_selector) + own)))
    return spreads


def defaults(
    pod: Pod, cluster: Cluster, rules: Sequence[SpreadConstraint] = _DEFAULTS
) -> list[Spread]:
    """The constraints, over the pods that share its services and its controller."""
    selector = _of_services(pod, cluster) + _of_controller(pod, cluster)
    return [Spread(rule, _peers(pod, selector)) for rule in rules] if selector else []


def with_every_key(spreads: list[Spread], nodes: Nodes) -> Mask:
    mask = nodes.present
    for spread in spreads:
        mask = mask & nodes.domains(spread.rule.topology_key).labelled
    return mask


def _peers(pod: Pod, selector: Selector) -> PodSet:
    return PodSet(frozenset([pod.namespace]), selector, counts_terminating=False)


def _of_services(pod: Pod, cluster: Cluster) -> Selector:
    labels: dict[str, str] = {}
    for namespace, name in cluster.services.matching(pod.metadata.labels):
        if namespace == pod.namespace:
            labels |= cluster.known(Service)[f"{namespace}/{name}"].spec.selector or {}
    return from_labels(labels) if labels else ()


def _of_controller(pod: Pod, cluster: Cluster) -> Selector:
    if (owner := pod.metadata.controller) is None:
        return ()
    key = f"{pod.namespace}/{owner.name}"
    workload: ReplicaSet | StatefulSet | None = None
    match owner.api_version, owner.kind:
        case "v1", "ReplicationController":
            controller = cluster.known(ReplicationController).get(key)
            return from_labels(controller.spec.selector or {}) if controller else ()
        case "apps/v1", "ReplicaSet":
            workload = cluster.known(ReplicaSet).get(key)
        case "apps/v1", "StatefulSet":
            workload = cluster.known(StatefulSet).get(key)
    return from_api(workload.spec.selector) if workload and workload.spec.selector else ()
