"""The permissions that refsched uses, and how to say that some are missing."""

import json
from collections.abc import Iterable

from refsched.api.access import Need, reading
from refsched.objects import watched_kinds

_FENCED = ("pods", "persistentvolumes", "persistentvolumeclaims")


def needs(minor: int) -> list[Need]:
    """The permissions that scheduling takes. An election adds its own."""
    needed = reading(*watched_kinds(minor))
    needed += [Need("get", resource) for resource in _FENCED]
    needed += [Need("patch", resource) for resource in ("pods/status", *_FENCED[1:])]
    needed += [Need("create", "pods/binding"), Need("delete", "pods"), Need("create", "events")]
    return needed


def describe(missing: Iterable[Need]) -> list[str]:
    """One line for each rule to add."""
    verbs_by_target: dict[Need, list[str]] = {}
    for need in missing:
        verbs_by_target.setdefault(need._replace(verb=""), []).append(need.verb)
    return [_line(target, verbs) for target, verbs in verbs_by_target.items()]


def _line(target: Need, verbs: list[str]) -> str:
    rule = {"apiGroups": [target.group], "resources": [target.resource], "verbs": verbs}
    if target.name:
        rule["resourceNames"] = [target.name]
    role = f"a Role in {target.namespace}" if target.namespace else "a ClusterRole"
    return (
        f"missing permission to {' and '.join(verbs)} {target.resource}; "
        f"add this rule to {role} that is bound to refsched's account: {json.dumps(rule)}"
    )
