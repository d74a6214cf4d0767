"""Every permission that refsched uses, and how to say that some are missing."""

import json
from collections.abc import Iterable

from refsched.api.access import Need, reading
from refsched.objects import watched_kinds
from refsched.settings import LeaseSettings

_FENCED = ("pods", "persistentvolumes", "persistentvolumeclaims")


def needs(minor: int, lease: LeaseSettings | None) -> list[Need]:
    found = reading(*watched_kinds(minor))
    found += [Need("get", resource) for resource in _FENCED]
    found += [Need("patch", resource) for resource in ("pods/status", *_FENCED[1:])]
    found += [Need("create", "pods/binding"), Need("delete", "pods"), Need("create", "events")]
    if lease:
        create = Need("create", "leases", "coordination.k8s.io", lease.namespace)
        found += [create, *(create._replace(verb=v, name=lease.name) for v in ("get", "update"))]
    return found


def describe(missing: Iterable[Need]) -> list[str]:
    """One line for each rule to add."""
    verbs: dict[Need, list[str]] = {}
    for need in missing:
        verbs.setdefault(need._replace(verb=""), []).append(need.verb)
    return [_line(target, each) for target, each in verbs.items()]


def _line(target: Need, verbs: list[str]) -> str:
    rule = {"apiGroups": [target.group], "resources": [target.resource], "verbs": verbs}
    if target.name:
        rule["resourceNames"] = [target.name]
    role = f"a Role in {target.namespace}" if target.namespace else "a ClusterRole"
    return (
        f"missing permission to {' and '.join(verbs)} {target.resource}; "
        f"add this rule to {role} that is bound to refsched's account: {json.dumps(rule)}"
    )
