import pytest

from schedcheck.clusters import binaries
from schedcheck.clusters.local import LocalCluster
from tests.scheduler.running.rig import ALONE

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def cluster():
    with LocalCluster(binaries.fetch("1.18"), bare=True) as old:
        yield old


def test_election_is_refused_where_binds_cannot_be_fenced_but_one_replica_works(rig):
    elected = rig.start()
    assert elected.wait(60) == 2
    assert elected.says("leader election is unsafe on Kubernetes 1.18")

    rig.node("n1")
    rig.pod("web")
    alone = rig.start(ALONE, "--listen=0")
    assert rig.bound("web") == "n1"
    rig.until(lambda: alone.get("/readyz")[0] == 200)
