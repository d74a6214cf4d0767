"""Reading Kubernetes objects."""

import re
from fractions import Fraction
from functools import cache

_UNITS = {"": 1, "n": Fraction(1, 10**9), "u": Fraction(1, 10**6), "m": Fraction(1, 1000)}
_UNITS |= {unit: 1000**power for power, unit in enumerate("kMGTPE", 1)}
_UNITS |= {f"{unit}i": 1024**power for power, unit in enumerate("KMGTPE", 1)}


@cache
def milli(quantity):
    number, unit = re.fullmatch(r"(.*?[\d.])([a-zA-Z]*)", quantity).groups()
    return -(-Fraction(number) * _UNITS[unit] * 1000 // 1)


def dig(obj, dotted, default=None):
    for field in dotted.split("."):
        obj = (obj or {}).get(field)
    return default if obj is None else obj


def name(obj):
    return obj["metadata"]["name"]


def namespace(obj):
    return obj["metadata"].get("namespace", "")


def key(obj):
    return namespace(obj), name(obj)


def uid(obj):
    return obj["metadata"]["uid"]


def version(obj):
    return int(obj["metadata"]["resourceVersion"])


def labels(obj):
    return obj["metadata"].get("labels", {})


def annotations(obj):
    return obj["metadata"].get("annotations", {})


def deleting(obj):
    return "deletionTimestamp" in obj["metadata"]


def priority(pod):
    return pod["spec"].get("priority", 0)


def nominated(pod):
    return dig(pod, "status.nominatedNodeName")


def condition(pod, kind):
    return next((c for c in dig(pod, "status.conditions", []) if c["type"] == kind), {})


def sidecars(pod):
    return [c for c in dig(pod, "spec.initContainers", []) if c.get("restartPolicy") == "Always"]


def selects(selector, have):
    """A label selector. None selects nothing."""
    return (
        selector is not None
        and selector.get("matchLabels", {}).items() <= have.items()
        and all(_meets(need, have) for need in selector.get("matchExpressions", []))
    )


def selects_node(selector, node):
    """A node selector. None selects every node, and an empty term none."""
    return selector is None or any(
        any(term.values())
        and all(_meets(need, labels(node)) for need in term.get("matchExpressions", []))
        and all(_meets(need, {"metadata.name": name(node)}) for need in term.get("matchFields", []))
        for term in selector["nodeSelectorTerms"]
    )


def _meets(need, have):
    value, values = have.get(need["key"]), need.get("values", [])
    match need["operator"]:
        case "In" | "NotIn" as operator:
            return (value in values) == (operator == "In")
        case "Exists" | "DoesNotExist" as operator:
            return (value is not None) == (operator == "Exists")
    try:
        return (
            int(value) > int(values[0]) if need["operator"] == "Gt" else int(value) < int(values[0])
        )
    except (TypeError, ValueError):
        return False
