import pytest

from schedcheck.link.kube import documents
from schedcheck.objects.patterns import unmet
from schedcheck.privacy.fields import hidden_step
from schedcheck.runner.expecting_objects import difference

OBJECT = {
    "metadata": {"labels": {"example.com/queue": "red"}, "finalizers": ["a", "b"]},
    "spec": {"suspend": False, "cpu": "1", "nodeName": "", "replicas": 0},
    "status": {"conditions": [{"type": "A", "status": "True"}, {"type": "B", "status": "False"}]},
}


@pytest.mark.parametrize(
    ("pattern", "holds"),
    [
        ({"metadata.labels.example.com/queue": "red"}, True),
        ({"metadata": {"labels": {"example.com/queue": "blue"}}}, False),
        ({"metadata.finalizers": ["b"]}, True),
        ({"metadata.finalizers": ["b", "c"]}, False),
        ({"metadata.finalizers": []}, False),
        ({"spec.suspend": False, "spec.cpu": 1, "spec.replicas": 0}, True),
        ({"spec.suspend": True}, False),
        ({"spec.suspend": {}}, True),
        ({"spec.replicas": None}, False),
        ({"spec.nodeName": {}}, False),
        ({"spec.nodeName": None, "spec.gates": [], "other": {"inner": None}}, True),
        ({"other": {"inner": 1}}, False),
        ({"status.conditions": [{"type": "A", "status": True}]}, True),
        ({"status.conditions": [{"type": "B", "status": "True"}]}, False),
        ({"status.conditions": {"type": "B", "status": "True"}}, False),
        ({"status.conditions.type": "B"}, True),
    ],
)
def test_an_object_has_a_pattern_or_does_not(pattern, holds):
    assert (not list(unmet(OBJECT, pattern))) == holds


def test_a_patch_writes_only_the_fields_that_it_names():
    operations = b"""[{"op": "remove", "path": "/spec/gates"},
        {"op": "add", "path": "/status/conditions/-", "value": {"type": "A"}}]"""
    patch = documents.read(operations, "application/json-patch+json")
    written = {"spec.gates": None, "status.conditions": [{"type": "A"}]}
    assert not list(unmet(patch, written, in_request=True))
    others = {"spec.gates": {}, "status.admission": None, "other": {"inner": None}}
    assert list(unmet(patch, others, in_request=True)) == list(others)


def test_a_private_value_is_shown_neither_as_wanted_nor_as_seen():
    fields = {"data.password": "wanted", "type": "Opaque"}
    assert hidden_step({"fields": fields})["fields"] == fields | {"data.password": "[hidden]"}
    assert difference({"data": {"password": "seen"}}, fields) == 'has data.password: "[hidden]"'
