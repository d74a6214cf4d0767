"""The PodGroup by which refsched knows gangs. The CRD has only the fields that matter here."""

from pathlib import Path

from schedcheck.documents import Where
from schedcheck.history.records import SIZE, Gangs
from schedcheck.objects import Obj
from schedcheck.subjects.roles import Grant

_GROUP, _VERSION = "scheduling.x-k8s.io", "v1alpha1"
_OPEN: Obj = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
_SPEC = _OPEN | {"properties": {"minMember": {"type": "integer", "minimum": 1}}}
_CRD: Obj = {
    "apiVersion": "apiextensions.k8s.io/v1",
    "kind": "CustomResourceDefinition",
    "metadata": {"name": f"podgroups.{_GROUP}"},
    "spec": {
        "group": _GROUP,
        "scope": "Namespaced",
        "names": {"kind": "PodGroup", "plural": "podgroups"},
        "versions": [
            {
                "name": _VERSION,
                "served": True,
                "storage": True,
                "schema": {"openAPIV3Schema": _OPEN | {"properties": {"spec": _SPEC}}},
            }
        ],
    },
}

SETUP = ((_CRD, Where(Path("reference"))),)
GANGS = Gangs(
    name=f"{_GROUP}/pod-group",
    group={"apiVersion": f"{_GROUP}/{_VERSION}", "kind": "PodGroup", "spec": {"minMember": SIZE}},
)
GRANT = Grant(
    namespace="",
    kind="ClusterRole",
    role="podgroups",
    rules=[{"apiGroups": [_GROUP], "resources": ["podgroups"], "verbs": ["list", "watch"]}],
)
