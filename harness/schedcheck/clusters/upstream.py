"""Programs from their makers' own releases, checked against the checksums published there.

With SCHEDCHECK_MIRROR set, https://HOST/PATH is fetched from MIRROR/HOST/PATH.
"""

import hashlib
import http.client
import io
import os
import platform
import shutil
import sys
import tarfile
import urllib.request
import zipfile
from pathlib import Path
from typing import NamedTuple

from schedcheck.clusters import cache
from schedcheck.errors import InputError

MIRROR = "SCHEDCHECK_MIRROR"
_SILENCE = 30
_GO_NAMES = {"x86_64": "amd64", "aarch64": "arm64"}
_ANYWHERE = ("linux/amd64", "linux/arm64", "darwin/amd64", "darwin/arm64")
_SERVERS = ("linux/amd64", "linux/arm64", "linux/ppc64le", "linux/s390x")
_PLATFORMS = {"kind": _ANYWHERE, "etcd": (*_ANYWHERE, *_SERVERS)}


class _Asset(NamedTuple):
    folder: str  # HOST/PATH
    file: str
    checksums: str
    member: str | None = None  # where the program is, if the file is an archive


def this_platform() -> str:
    """The system and machine, as Go writes them: "linux/arm64"."""
    return f"{platform.system().lower()}/{_GO_NAMES.get(platform.machine(), platform.machine())}"


def is_built(name: str) -> bool:
    """Whether its makers release that program for this platform."""
    return this_platform() in _PLATFORMS.get(name, _SERVERS)


def program(name: str, version: str) -> Path:
    """The path of kind, etcd or one of Kubernetes' servers, fetched if need be."""
    return cache.program(f"upstream-{name}", version, name, lambda to: _fetch(name, version, to))


def installed(*names: str) -> list[str]:
    return cache.installed(*(f"upstream-{name}" for name in names))


def _asset(name: str, version: str) -> _Asset:
    system, machine = this_platform().split("/")
    if name == "kind":
        file = f"kind-{system}-{machine}"
        folder = f"github.com/kubernetes-sigs/kind/releases/download/v{version}"
        return _Asset(folder, file, f"{file}.sha256sum")
    if name == "etcd":
        stem = f"etcd-v{version}-{system}-{machine}"
        file = f"{stem}.tar.gz" if system == "linux" else f"{stem}.zip"
        folder = f"github.com/etcd-io/etcd/releases/download/v{version}"
        return _Asset(folder, file, "SHA256SUMS", f"{stem}/etcd")
    return _Asset(f"dl.k8s.io/release/v{version}/bin/{system}/{machine}", name, f"{name}.sha256")


def _fetch(name: str, version: str, into: Path) -> None:
    asset = _asset(name, version)
    print(f"schedcheck: fetching {name} {version} from {_origin(asset)}", file=sys.stderr)
    wanted = _checksum(_download(asset, asset.checksums, into.parent), asset)
    file = _download(asset, asset.file, into.parent)
    with file.open("rb") as stream:
        if hashlib.file_digest(stream, "sha256").hexdigest() != wanted:
            raise InputError(f"{_origin(asset)}/{asset.file} does not match its checksum")
    (into / "bin").mkdir(parents=True)
    if asset.member:
        _extract(file, asset.member, into / "bin" / name)
    else:
        file.rename(into / "bin" / name)
    (into / "bin" / name).chmod(0o755)


def _origin(asset: _Asset) -> str:
    """Where an asset comes from, for messages. A mirror's address may hold a secret."""
    return f"${MIRROR}/{asset.folder}" if os.environ.get(MIRROR) else f"https://{asset.folder}"


def _download(asset: _Asset, file: str, folder: Path) -> Path:
    mirror = os.environ.get(MIRROR)
    url = f"{mirror.rstrip('/') if mirror else 'https:/'}/{asset.folder}/{file}"
    try:
        with urllib.request.urlopen(url, timeout=_SILENCE) as got, (folder / file).open("wb") as to:
            shutil.copyfileobj(got, to)
    except (ValueError, http.client.InvalidURL):
        raise InputError(f"{MIRROR} must be an http, https or file URL with no password") from None
    except (OSError, http.client.HTTPException) as error:
        hint = "" if mirror else f"; {MIRROR} can name a mirror"
        what = f"{_origin(asset)}/{file} into {cache.folder()}"
        raise InputError(f"cannot fetch {what}: {error}{hint}") from None
    return folder / file


def _checksum(listing: Path, asset: _Asset) -> str:
    """The asset's digest in a listing.

    Each line is a digest, and then the file's name unless the listing is about one file.
    """
    for digest, *name in filter(None, map(bytes.split, listing.read_bytes().splitlines())):
        if len(digest) == 64 and name in ([], [asset.file.encode()]):
            return digest.decode(errors="replace")
    raise InputError(f"{_origin(asset)}/{asset.checksums} has no checksum for {asset.file}")


def _extract(archive: Path, member: str, target: Path) -> None:
    try:
        if archive.suffix == ".zip":
            with zipfile.ZipFile(archive) as zipped:
                target.write_bytes(zipped.read(member))
        else:
            with tarfile.open(archive) as tar:
                target.write_bytes((tar.extractfile(member) or io.BytesIO()).read())
    except (KeyError, tarfile.TarError, zipfile.BadZipFile):
        raise InputError(f"{archive.name} is not an archive that holds {member}") from None
