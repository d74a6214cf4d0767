"""The images that a kind cluster is made of."""

from schedcheck.clusters import releases
from schedcheck.errors import InputError

POD_IMAGE = "registry.k8s.io/e2e-test-images/busybox:1.36.1-1"


def node_image(wanted: str | None) -> str:
    """The pinned image for "1.34" or "1.34.3"; with None, the default release's."""
    for pin in releases.pins().values():
        if releases.matches(releases.release_of(pin.image), wanted or releases.DEFAULT):
            return pin.image
    known = ", ".join(releases.pinned())
    raise InputError(f"kind has node images for {known}; for {wanted}, give --node-image")
