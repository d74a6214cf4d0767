"""Real control planes for the project's own tests. Each starts once, when first asked for."""

import pytest

from schedcheck.clusters import binaries
from schedcheck.clusters.local import LocalCluster

VERSION = "1.34"


@pytest.fixture(scope="session")
def _running_cluster():
    with LocalCluster(binaries.fetch(VERSION)) as cluster:
        yield cluster


@pytest.fixture(scope="session")
def _running_bare_cluster():
    with LocalCluster(binaries.fetch(VERSION), bare=True) as cluster:
        yield cluster


@pytest.fixture
def cluster(_running_cluster):
    _running_cluster.reset()
    return _running_cluster


@pytest.fixture
def bare_cluster(_running_bare_cluster):
    """With no controllers and no simulated kubelets: objects stay as they were written."""
    _running_bare_cluster.reset()
    return _running_bare_cluster
