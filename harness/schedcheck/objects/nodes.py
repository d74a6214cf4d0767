"""The plain fields of a node."""

from schedcheck.objects import Obj


def ready(node: Obj) -> bool:
    """Whether the node is Ready. One that says nothing of its readiness is taken to be."""
    conditions = node.get("status", {}).get("conditions") or ()
    return all(
        each.get("status", "True") == "True" for each in conditions if each["type"] == "Ready"
    )


def scheduling_facts(node: Obj) -> tuple[object, ...]:
    """The parts of a node that can change which pods may go there."""
    offers = [node.get("status", {}).get(field) for field in ("allocatable", "declaredFeatures")]
    return node["metadata"].get("labels"), node.get("spec"), offers, ready(node)
