"""One real kind cluster for the tests marked `kind`."""

import os

import pytest

from schedcheck.campaign import Campaign
from schedcheck.options import Options


@pytest.fixture(scope="session")
def own_images():
    names = ("node_image", "pod_image")
    return {name: os.environ.get(f"SCHEDCHECK_{name.upper()}") for name in names}


@pytest.fixture(scope="session")
def campaign(tmp_path_factory, own_images):
    """refsched on kind."""
    campaign = Campaign(Options(backend="kind", out=tmp_path_factory.mktemp("out"), **own_images))
    yield campaign
    campaign.close()


@pytest.fixture
def kind(campaign):
    return campaign.backends.fresh("kind")
