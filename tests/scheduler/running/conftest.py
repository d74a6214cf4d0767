"""Real refsched processes on the real control plane, under the roles that the project ships."""

import contextlib

import pytest

from tests.scheduler.running.rig import Rig


@pytest.fixture
def rig(cluster, tmp_path):
    """The lease is entered in the journal so that the next reset deletes it."""
    with contextlib.ExitStack() as stack:
        cluster.admin.journal[cluster.admin.ref("Lease", "refsched", "kube-system")] = None
        yield Rig(cluster, tmp_path, stack)
