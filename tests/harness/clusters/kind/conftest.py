"""One real kind cluster for the tests marked `kind`."""

import os

import pytest

from schedcheck.clusters.kind import engine
from schedcheck.clusters.kind.cluster import KindBackend


@pytest.fixture(scope="session")
def new_backend(tmp_path_factory):
    def make(**options):
        defaults = {
            "logs": tmp_path_factory.mktemp("logs"),
            "node_image": os.environ.get("SCHEDCHECK_NODE_IMAGE"),
            "pod_image": os.environ.get("SCHEDCHECK_POD_IMAGE"),
        }
        return KindBackend(engine.find(), **defaults | options)

    return make


@pytest.fixture(scope="module")
def _running_kind(new_backend):
    with new_backend() as cluster:
        yield cluster


@pytest.fixture
def kind(_running_kind):
    _running_kind.reset()
    return _running_kind
