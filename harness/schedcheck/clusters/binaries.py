"""The programs of one Kubernetes release."""

import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

from schedcheck.clusters import conda
from schedcheck.errors import InputError

OLDEST = (1, 18)
SERVER = "kubernetes-server"


@dataclass(frozen=True)
class Binaries:
    version: str
    folders: tuple[Path, ...]

    @property
    def minor(self) -> int:
        return conda.numbers(self.version)[1]

    def path(self, program: str) -> Path:
        for folder in self.folders:
            if os.access(folder / program, os.X_OK):
                return folder / program
        raise InputError(f"{self.folders[0]} has no program named {program}")


def resolve(wanted: str | None) -> str:
    """The newest release that matches "1.34" or "1.34.3"; with None, the newest of all."""
    prefix = parse_version(wanted) if wanted else ()
    if len(prefix) == 3 and (exact := ".".join(map(str, prefix))) in conda.installed(SERVER):
        return exact
    for refresh in (False, True):
        known = [v for v in conda.releases(SERVER, refresh=refresh) if conda.numbers(v) >= OLDEST]
        if matching := [v for v in known if conda.numbers(v)[: len(prefix)] == prefix]:
            return matching[-1]
    choice = ", ".join(known) or "none on this platform; give a folder of binaries with --binaries"
    raise InputError(f"Kubernetes {wanted or ''} is not to be had. Releases at hand: {choice}")


def parse_version(text: str) -> tuple[int, ...]:
    if not re.fullmatch(r"v?[0-9]{1,4}\.[0-9]{1,4}(\.[0-9]{1,4})?", text):
        raise InputError(f"{text!r} is not a Kubernetes version; write it as 1.34 or 1.34.3")
    return conda.numbers(text.removeprefix("v"))


def fetch(wanted: str | None = None) -> Binaries:
    version = resolve(wanted)
    etcd = (conda.installed("etcd") or conda.releases("etcd"))[-1:]
    if not etcd:
        raise InputError("conda-forge has no etcd for this platform; use --binaries")
    return Binaries(version, (conda.install(SERVER, version), conda.install("etcd", etcd[0])))


def in_folder(folder: Path) -> Binaries:
    """The user's own etcd, kube-apiserver and kube-controller-manager."""
    unversioned = Binaries("", (folder.resolve(),))
    for program in ("etcd", "kube-controller-manager"):
        unversioned.path(program)
    apiserver = unversioned.path("kube-apiserver")
    try:
        said = subprocess.run([apiserver, "--version"], capture_output=True, text=True, timeout=60)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise InputError(f"cannot run {apiserver}: {error}") from None
    if not (found := re.search(r"v(1\.\d+\.\d+)", said.stdout)):
        raise InputError(f"{apiserver} --version names no release: {said.stdout.strip()!r}")
    return Binaries(found[1], unversioned.folders)
