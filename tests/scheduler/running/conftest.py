"""Real refsched processes on the real control plane, under the roles that the project ships."""

import contextlib
import functools

import pytest

from tests.scheduler.running import earlier
from tests.scheduler.running.rig import Rig
from tests.scheduler.running.webhook import Webhook


@pytest.fixture
def rig(cluster, tmp_path):
    """The lease is entered in the journal so that the next reset deletes it."""
    with contextlib.ExitStack() as stack:
        cluster.admin.journal[cluster.admin.ref("Lease", "refsched", "kube-system")] = None
        yield Rig(cluster, tmp_path, stack)


@pytest.fixture
def webhook(rig):
    with Webhook(rig) as running:
        yield running


@pytest.fixture(scope="session")
def source_of(tmp_path_factory):
    """Gives the source root of refsched at an earlier commit."""
    return functools.cache(
        lambda commit: earlier.extract(commit, tmp_path_factory.mktemp("source"))
    )
