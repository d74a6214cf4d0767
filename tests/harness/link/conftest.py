import pytest

from tests.harness.link.rig import Rig


@pytest.fixture
def rig(bare_cluster):
    rig = Rig(bare_cluster)
    yield rig
    rig.close()
