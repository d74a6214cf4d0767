"""A claim's opaque parameters are immutable byte for byte."""

import pytest

from schedcheck.clusters.api import ApiError
from schedcheck.objects.resource_claims import CLAIM, FINALIZER

API = "resource.k8s.io/v1"
OPAQUE = {"driver": "gpu.example.com", "parameters": {"z": "<\N{ROCKET}>", "a": [1.5, "yes"]}}


def claim(**more):
    spec = {"devices": {"config": [{"opaque": OPAQUE}]}, **more}
    metadata = {"name": "c", "finalizers": [FINALIZER]}
    return {"apiVersion": API, "kind": CLAIM, "metadata": metadata, "spec": spec}


def test_a_claim_that_was_applied_can_be_patched(cluster):
    cluster.admin.apply(claim())
    patched = cluster.admin.patch(CLAIM, "c", {"metadata": {"finalizers": None}})
    assert patched["spec"]["devices"]["config"] == [{"opaque": OPAQUE}]


def test_an_unknown_field_of_a_claim_is_refused(cluster):
    with pytest.raises(ApiError, match="unknown field"):
        cluster.admin.apply(claim(device={}))


def test_a_reset_removes_a_claim_that_cannot_be_patched(cluster):
    admin = cluster.admin
    admin.apply({"apiVersion": API, "kind": "DeviceClass", "metadata": {"name": "gpu"}})
    admin.api.call("POST", admin.ref(CLAIM, "c").resource.path("default"), claim())
    cluster.reset()
    assert admin.list(CLAIM) == []
