"""The Kubernetes releases that schedcheck pins: the default, and one for each recent minor."""

import re

import msgspec

from schedcheck.clusters.cache import numbers
from schedcheck.documents import shipped
from schedcheck.errors import InputError

DEFAULT = "1.34.3"


class Pin(msgspec.Struct, frozen=True):
    image: str  # kind's node image
    kind: str  # the release of kind that built it; an older one may not start it
    tried: bool  # whether the catalogue has run on this minor, so that it gates the matrix


def pins() -> dict[str, Pin]:
    """The pin of each minor, oldest first. These minors are also the version matrix."""
    file = shipped.folder("kind-configs") / "node-images.json"
    return msgspec.json.decode(file.read_bytes(), type=dict[str, Pin])


def pinned() -> list[str]:
    return [release_of(pin.image) for pin in pins().values()]


def parse_version(text: str) -> tuple[int, ...]:
    if not re.fullmatch(r"v?[0-9]{1,4}\.[0-9]{1,4}(\.[0-9]{1,4})?", text):
        raise InputError(f"{text!r} is not a Kubernetes version; write it as 1.34 or 1.34.3")
    return numbers(text.removeprefix("v"))


def release_of(text: str) -> str:
    """The "1.34.3" in an image's name or in an apiserver's version."""
    release = re.search(r"v(\d+\.\d+\.\d+)", text)
    if not release:
        raise InputError(f"{text} names no Kubernetes release")
    return release[1]


def matches(release: str, wanted: str | None) -> bool:
    prefix = parse_version(wanted) if wanted else ()
    return numbers(release)[: len(prefix)] == prefix
