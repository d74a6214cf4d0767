"""What refsched needs for gangs, which it marks as scheduler-plugins does."""

from pathlib import Path

from schedcheck.documents import Where
from schedcheck.history.records import Gangs
from schedcheck.objects import Obj
from schedcheck.subjects import descriptions
from schedcheck.subjects.roles import Grant

_OPEN: Obj = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
_SPEC = _OPEN | {"properties": {"minMember": {"type": "integer", "minimum": 1}}}


def gangs() -> Gangs:
    return descriptions.shipped()["scheduler-plugins"].gangs


def setup() -> list[tuple[Obj, Where]]:
    """The PodGroup's CRD, with only the fields that matter here."""
    group, version = _api_version()
    schema = {"openAPIV3Schema": _OPEN | {"properties": {"spec": _SPEC}}}
    definition = {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"podgroups.{group}"},
        "spec": {
            "group": group,
            "scope": "Namespaced",
            "names": {"kind": "PodGroup", "plural": "podgroups"},
            "versions": [{"name": version, "served": True, "storage": True, "schema": schema}],
        },
    }
    return [(definition, Where(Path("reference")))]


def grant() -> Grant:
    group, _ = _api_version()
    rule = {"apiGroups": [group], "resources": ["podgroups"], "verbs": ["list", "watch"]}
    return Grant(namespace="", kind="ClusterRole", role="podgroups", rules=[rule])


def _api_version() -> list[str]:
    return str((gangs().group or {})["apiVersion"]).split("/")
