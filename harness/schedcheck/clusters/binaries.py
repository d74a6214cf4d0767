"""The programs of one Kubernetes release: from conda-forge, or else from their makers."""

import os
import re
import subprocess
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from schedcheck.clusters import cache, conda, releases, upstream
from schedcheck.clusters.cache import numbers
from schedcheck.errors import InputError

OLDEST = (1, 18)
CONTROL_PLANE = ("kube-apiserver", "kube-controller-manager", "etcd")
_SERVER = "kubernetes-server"
_SERVERS = ("kube-apiserver", "kube-controller-manager", "kube-scheduler")
_CONDA_ETCD, _LAST_MINOR_ON_IT = "3.4.16", 34
_UPSTREAM_ETCD = "3.5.24"


class Unavailable(InputError):
    """No source has the program for this platform, as opposed to a download that failed."""


@dataclass(frozen=True)
class Binaries:
    version: str
    own: Path | None = None  # the user's folder

    @property
    def minor(self) -> int:
        return numbers(self.version)[1]

    def path(self, program: str) -> Path:
        """The path of a program, which is fetched if it is not in the cache."""
        if self.own:
            if not os.access(self.own / program, os.X_OK):
                raise InputError(f"{self.own} has no program named {program}")
            return self.own / program
        if program != "etcd":
            return obtain(program, _SERVER, self.version.__eq__, self.version)
        suits = {_UPSTREAM_ETCD}
        if self.minor <= _LAST_MINOR_ON_IT:
            suits.add(_CONDA_ETCD)
        return obtain("etcd", "etcd", suits.__contains__, _UPSTREAM_ETCD)


def fetch(wanted: str | None = None, programs: Sequence[str] = CONTROL_PLANE) -> Binaries:
    """Fetches a release. `wanted` is as "1.34" or "1.34.3", or None for the default."""
    release = Binaries(_resolve(wanted or releases.DEFAULT))
    for program in programs:
        release.path(program)
    return release


def nearest(version: str, programs: Sequence[str] = CONTROL_PLANE) -> Binaries:
    """Fetches the release that a kind cluster runs, or any patch of the same minor."""
    minor = version.rpartition(".")[0]
    try:
        return fetch(version if version in at_hand() else minor, programs)
    except Unavailable:
        return fetch(version, programs)


def at_hand() -> list[str]:
    """The releases of which something is in the cache, oldest first."""
    return sorted({*cache.installed(_SERVER), *upstream.installed(*_SERVERS)}, key=numbers)


def obtain(program: str, package: str, suits: Callable[[str], bool], pinned: str) -> Path:
    """A version that suits, from the cache or conda-forge; or else the makers' `pinned` one."""
    if cached := list(filter(suits, cache.installed(package))):
        return conda.program(package, cached[-1], program)
    if pinned not in upstream.installed(program):
        if offered := _offered(package, suits):
            return conda.program(package, offered[-1], program)
        if not upstream.is_built(program):
            raise Unavailable(f"{program} {pinned} is not to be had for {upstream.this_platform()}")
    return upstream.program(program, pinned)


def in_folder(folder: Path) -> Binaries:
    """The user's own etcd, kube-apiserver and kube-controller-manager."""
    unversioned = Binaries("", folder.resolve())
    for program in ("etcd", "kube-controller-manager"):
        unversioned.path(program)
    apiserver = unversioned.path("kube-apiserver")
    try:
        said = subprocess.run([apiserver, "--version"], capture_output=True, text=True, timeout=60)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise InputError(f"cannot run {apiserver}: {error}") from None
    if not (release := re.search(r"v(1\.\d+\.\d+)", said.stdout)):
        raise InputError(f"{apiserver} --version names no release: {said.stdout.strip()!r}")
    return Binaries(release[1], unversioned.own)


def _resolve(wanted: str) -> str:
    """The release that `wanted` means.

    A minor means its pinned patch if that is in the cache, and else conda-forge's newest.
    """
    parts = releases.parse_version(wanted)

    def suits(version: str) -> bool:
        return numbers(version) >= OLDEST and releases.matches(version, wanted)

    named = [".".join(map(str, parts))] if len(parts) == 3 else releases.pinned()
    exact = next(filter(suits, named), None)
    if exact and exact in at_hand():
        return exact
    if offered := _offered(_SERVER, suits):
        return offered[-1]
    is_built = upstream.is_built("kube-apiserver")
    if exact and is_built:
        return exact
    known = set(_offered(_SERVER, lambda version: numbers(version) >= OLDEST))
    if is_built:
        known.update(releases.pinned())
    others = "Give any other from 1.18 on in full, or" if is_built else "For any other, give"
    raise Unavailable(
        f"Kubernetes {wanted} is not to be had for {upstream.this_platform()}. "
        f"Releases for --k8s: {', '.join(sorted(known, key=numbers)) or 'none'}. "
        f"{others} a folder of programs with --binaries"
    )


def _offered(package: str, suits: Callable[[str], bool]) -> list[str]:
    """What conda-forge has. With a mirror to turn to, it need not be in reach."""
    try:
        kept = list(filter(suits, conda.releases(package)))
        return kept or list(filter(suits, conda.releases(package, refresh=True)))
    except InputError:
        if os.environ.get(upstream.MIRROR):
            return []
        raise
