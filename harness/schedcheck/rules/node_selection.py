"""The node matches the pod's nodeSelector and its required node affinity."""

from schedcheck.history.records import Obj
from schedcheck.history.state import ClusterState
from schedcheck.rules.pods import labels, name
from schedcheck.rules.rule import Rule
from schedcheck.rules.selectors import describe_terms, selects_node


def refuse(pod: Obj, node: Obj, cluster: ClusterState) -> str | None:
    for label, wanted in pod["spec"].get("nodeSelector", {}).items():
        if (found := labels(node).get(label)) != wanted:
            has = "no such label" if found is None else f"{label}={found}"
            return f"the pod's nodeSelector needs {label}={wanted}, but {name(node)} has {has}"
    affinity = required_affinity(pod)
    if affinity is not None and not selects_node(affinity, labels(node), name(node)):
        return f"{name(node)} does not match the pod's node affinity: {describe_terms(affinity)}"
    return None


def required_affinity(pod: Obj) -> Obj | None:
    affinity = pod["spec"].get("affinity", {}).get("nodeAffinity", {})
    required: Obj | None = affinity.get("requiredDuringSchedulingIgnoredDuringExecution")
    return required


RULE = Rule("node-selection", "legal-placement", frozenset({"Node"}), refuse)
