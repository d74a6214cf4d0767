"""Which nodes a selector picks, or a pod's tolerations allow, for all nodes at once."""

import numpy as np

from refsched.cache.columns import Mask
from refsched.cache.nodes import Nodes
from refsched.cache.selectors import Selector, from_labels, holds
from refsched.objects import Pod
from refsched.objects.affinity import Toleration
from refsched.objects.meta import NodeSelector, NodeSelectorTerm, Requirement
from refsched.objects.node import Taint

_SELECTING = "matching node selectors"


def with_labels(nodes: Nodes, selector: Selector) -> Mask:
    nodes.spend(2, _SELECTING)
    mask = nodes.present.copy()
    for requirement in selector:
        mask &= _meeting(nodes, requirement)
    return mask


def matching_term(nodes: Nodes, term: NodeSelectorTerm) -> Mask:
    """The nodes that meet the term. An empty term matches none."""
    if not term.match_expressions and not term.match_fields:
        return np.zeros(nodes.size, np.bool_)
    mask = with_labels(nodes, term.match_expressions)
    for field in term.match_fields:  # the API allows only metadata.name, with In or NotIn
        nodes.spend(4, _SELECTING)
        named = np.zeros(nodes.size, np.bool_)
        named[[nodes.rows[name] for name in field.values if name in nodes.rows]] = True
        mask &= named if field.operator == "In" else ~named
    return mask


def matching(nodes: Nodes, selector: NodeSelector | None) -> Mask:
    """The nodes that meet any one term. An absent selector matches all."""
    if selector is None:
        return nodes.present.copy()
    mask = np.zeros(nodes.size, np.bool_)
    for term in selector.node_selector_terms or ():
        mask |= matching_term(nodes, term)
    return mask


def selected_by(nodes: Nodes, pod: Pod) -> Mask:
    """The nodes that meet both the pod's node selector and its required node affinity."""
    labels = from_labels(pod.spec.node_selector or {})
    required = pod.spec.affinity.node_affinity.required
    key = ("selected", labels, required)
    return nodes.memo(key, lambda: with_labels(nodes, labels) & matching(nodes, required))


def tolerated(taint: Taint, tolerations: tuple[Toleration, ...]) -> bool:
    return any(
        toleration.effect in ("", taint.effect)
        and toleration.key in ("", taint.key)
        and _covers_value(toleration, taint.value)
        for toleration in tolerations
    )


def _covers_value(toleration: Toleration, value: str) -> bool:
    if toleration.operator in ("Gt", "Lt"):
        return holds(Requirement(toleration.key, toleration.operator, (toleration.value,)), value)
    return toleration.operator == "Exists" or toleration.value == value


def taint_sets(nodes: Nodes) -> dict[tuple[Taint, ...], list[int]]:
    """The rows of the tainted nodes, grouped by their taints."""

    def group() -> dict[tuple[Taint, ...], list[int]]:
        rows: dict[tuple[Taint, ...], list[int]] = {}
        for row, node in nodes:
            if node.spec.taints:
                rows.setdefault(node.spec.taints, []).append(row)
        return rows

    return nodes.memo("taint sets", group)


def spend_on_taints(nodes: Nodes, tolerations: tuple[Toleration, ...]) -> None:
    """Counts the work of comparing these tolerations with every set of taints."""
    taints = sum(map(len, taint_sets(nodes)))
    nodes.work.spend(taints * (1 + len(tolerations) // 8), "comparing its tolerations with taints")


def in_the_way(taints: tuple[Taint, ...], tolerations: tuple[Toleration, ...]) -> list[Taint]:
    hard = (taint for taint in taints if taint.effect != "PreferNoSchedule")
    return [taint for taint in hard if not tolerated(taint, tolerations)]


def barred_by_taint(nodes: Nodes, tolerations: tuple[Toleration, ...]) -> Mask | None:
    """The nodes that these tolerations do not open, or None if they open all."""

    def bar() -> Mask | None:
        spend_on_taints(nodes, tolerations)
        barred = np.zeros(nodes.size, np.bool_)
        for taints, rows in taint_sets(nodes).items():
            barred[rows] = bool(in_the_way(taints, tolerations))
        return barred if barred.any() else None

    return nodes.memo(("barred", tolerations), bar)


def _meeting(nodes: Nodes, requirement: Requirement) -> Mask:
    """Judges each value of the label once, however many nodes carry it."""
    domains = nodes.domains(requirement.key)
    nodes.work.spend(5 + nodes.size // 400 + len(requirement.values) // 16, _SELECTING)
    if requirement.operator in ("In", "NotIn"):
        verdicts = np.full(len(domains.numbers) + 1, requirement.operator == "NotIn")
        listed = [domains.numbers[v] for v in requirement.values if v in domains.numbers]
        verdicts[listed] = requirement.operator == "In"
    elif requirement.operator in ("Exists", "DoesNotExist"):
        return domains.labelled if requirement.operator == "Exists" else ~domains.labelled
    else:
        nodes.work.spend(3 * len(domains.numbers), _SELECTING)
        verdicts = np.array([holds(requirement, value) for value in (None, *domains.numbers)])
    return verdicts[domains.of_row]
