"""Label selectors and node selectors."""

import re
from collections.abc import Iterable, Mapping

from schedcheck.objects import Obj
from schedcheck.rules.quantity import INT64_MAX

_INTEGER = re.compile(r"[+-]?[0-9]{1,63}")
_LABEL_VALUE = re.compile(r"([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?")


def holds(requirement: Obj, labels: Mapping[str, str]) -> bool:
    value, values = labels.get(requirement["key"]), requirement.get("values") or []
    match requirement["operator"]:
        case "In":
            return value in values
        case "NotIn":
            return value not in values
        case "Exists":
            return value is not None
        case "DoesNotExist":
            return value is None
        case "Gt" | "Lt" as operator if parsable(requirement) and _is_int64(value or ""):
            difference = int(value or "") - int(values[0])
            return difference > 0 if operator == "Gt" else difference < 0
    return False


def parsable(requirement: Obj) -> bool:
    """Apiservers accept some requirements that clients cannot turn into a selector."""
    values = requirement.get("values") or []
    if requirement["operator"] in ("Gt", "Lt") and not (len(values) == 1 and _is_int64(values[0])):
        return False
    return all(_LABEL_VALUE.fullmatch(value) for value in values)


def all_parsable(selectors: Iterable[Obj | None]) -> bool:
    """Whether clients can read these label selectors, or terms of a node selector."""
    return all(parsable(each) for s in selectors if s for each in s.get("matchExpressions", ()))


def _is_int64(text: str) -> bool:
    return bool(_INTEGER.fullmatch(text)) and -INT64_MAX - 1 <= int(text) <= INT64_MAX


def selects(selector: Obj | None, labels: Mapping[str, str]) -> bool:
    """Whether a selector matches. A missing one selects nothing, and an empty one everything."""
    if selector is None:
        return False
    for label, value in selector.get("matchLabels", {}).items():
        if labels.get(label) != value:
            return False
    return all(holds(each, labels) for each in selector.get("matchExpressions", ()))


def selects_node(selector: Obj, labels: Mapping[str, str], name: str | None) -> bool:
    """Whether any term matches. An empty or unparsable one cannot. No `name`: skip matchFields."""
    for term in selector.get("nodeSelectorTerms") or ():
        by_label, by_field = term.get("matchExpressions", ()), term.get("matchFields", ())
        if (
            (by_label or by_field)
            and all(holds(each, labels) and parsable(each) for each in by_label)
            and (name is None or all(holds(each, {"metadata.name": name}) for each in by_field))
        ):
            return True
    return False


def describe(selector: Obj | None) -> str:
    """A label selector, or one term of a node selector, in kubectl's notation."""
    if selector is None:
        return "no selector"
    parts = [f"{label}={value}" for label, value in selector.get("matchLabels", {}).items()]
    for each in (*selector.get("matchExpressions", ()), *selector.get("matchFields", ())):
        values = f" ({', '.join(each['values'])})" if each.get("values") else ""
        parts.append(f"{each['key']} {each['operator']}{values}")
    return ", ".join(parts) or "{}"


def describe_terms(selector: Obj) -> str:
    return " or ".join(map(describe, selector.get("nodeSelectorTerms") or ())) or "{}"
