"""The plain fields of a node."""

from schedcheck.objects import Obj


def ready(node: Obj) -> bool:
    """A node that says nothing of its readiness is taken to be ready."""
    conditions = node.get("status", {}).get("conditions") or ()
    return all(each["status"] == "True" for each in conditions if each["type"] == "Ready")
