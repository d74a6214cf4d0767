"""Finds a release of kind that can start a node image."""

import contextlib
import re
import shutil
import subprocess
from pathlib import Path

from schedcheck.clusters import binaries, releases
from schedcheck.clusters.cache import numbers
from schedcheck.errors import InputError


def find_kind(node_image: str) -> Path:
    """The one on PATH if it is new enough, or else a fetched one.

    The user's own image is taken to suit their own kind, unless it is newer than the default.
    """
    pins = releases.pins()
    default = minor = numbers(releases.DEFAULT)[:2]
    with contextlib.suppress(InputError):  # the user's image need not have a release in its name
        minor = numbers(releases.release_of(node_image))[:2]
    pin = next((pins[key] for key in pins if numbers(key) >= minor), [*pins.values()][-1])
    needed = numbers(pin.kind)
    any_will_do = node_image != pin.image and minor <= default
    if (on_path := shutil.which("kind")) and (any_will_do or _version(on_path) >= needed):
        return Path(on_path).absolute()
    return binaries.obtain("kind", "kubernetes-kind", lambda v: numbers(v) >= needed, pin.kind)


def _version(program: str) -> tuple[int, ...]:
    try:
        said = subprocess.run([program, "version"], capture_output=True, timeout=20).stdout
    except (OSError, subprocess.TimeoutExpired):
        return ()
    version = re.search(rb"\d+\.\d+\.\d+", said)
    return numbers(version[0].decode()) if version else ()
