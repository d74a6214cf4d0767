import re

import pytest

from schedcheck.clusters.kind import images
from schedcheck.errors import InputError


def test_each_minor_has_an_image_of_that_minor_pinned_by_digest():
    assert images.table()
    for minor, image in images.table().items():
        assert re.fullmatch(rf"kindest/node:v{re.escape(minor)}\.\d+@sha256:[0-9a-f]{{64}}", image)


def test_the_default_is_the_newest():
    newest = max(images.table(), key=lambda minor: int(minor.split(".")[1]))
    assert images.node_image(None) == images.table()[newest]


@pytest.mark.parametrize("wanted", ["1.32", "v1.32", "1.32.11"])
def test_a_minor_or_its_pinned_patch_finds_the_image(wanted):
    assert images.node_image(wanted) == images.table()["1.32"]


@pytest.mark.parametrize("wanted", ["1.3", "1.18", "1.32.1"])
def test_another_release_is_never_run_in_place_of_the_one_asked_for(wanted):
    with pytest.raises(InputError, match=f"for {wanted}, give --node-image"):
        images.node_image(wanted)
