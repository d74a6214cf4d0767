"""Single packages from conda-forge, unpacked once into the user's cache folder."""

import asyncio
import json
import os
import re
import shutil
import sys
import tempfile
import time
from pathlib import Path
from typing import TYPE_CHECKING

import filelock
import platformdirs

from schedcheck.errors import InputError

if TYPE_CHECKING:
    from rattler import RepoDataRecord

_INDEX_LIFE = 7 * 24 * 3600
_INDEX_TIMEOUT = 120
_REFRESH_TIMEOUT = 20
_answers: "dict[str, list[RepoDataRecord]]" = {}


def cache_folder() -> Path:
    folder = Path(os.environ.get("SCHEDCHECK_CACHE") or platformdirs.user_cache_dir("schedcheck"))
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"cannot use {folder} as a cache ({error.strerror}); set SCHEDCHECK_CACHE"
        ) from None
    return folder.resolve()


def numbers(version: str) -> tuple[int, ...]:
    return tuple(int(part) for part in version.split("."))


def installed(package: str) -> list[str]:
    """Oldest first."""
    found = (path.name for path in (cache_folder() / package).glob("[0-9]*"))
    return sorted(filter(_is_release, found), key=numbers)


def releases(package: str, *, refresh: bool = False) -> list[str]:
    """Oldest first. The list is kept for a week; offline, it is what is installed."""
    index = cache_folder() / f"{package}.json"
    with filelock.FileLock(f"{index}.lock"):
        if index.exists() and not refresh and time.time() - index.stat().st_mtime < _INDEX_LIFE:
            return list(json.loads(index.read_text()))
        at_hand = installed(package)
        try:
            records = _query(package, _REFRESH_TIMEOUT if at_hand else _INDEX_TIMEOUT)
        except InputError:
            if not at_hand:
                raise
            return at_hand
        offered = filter(_is_release, (str(record.version) for record in records))
        versions = sorted({*offered, *at_hand}, key=numbers)
        index.with_suffix(".new").write_text(json.dumps(versions))
        index.with_suffix(".new").replace(index)
        return versions


def install(package: str, version: str) -> Path:
    """The folder of the package's programs. It appears whole or not at all."""
    target = cache_folder() / package / version
    if not target.exists():
        target.parent.mkdir(exist_ok=True)
        with filelock.FileLock(target.parent / "install.lock"):
            if not target.exists():
                _download(package, version, target)
    return target / "bin"


def _is_release(version: str) -> bool:
    return re.fullmatch(r"\d+\.\d+\.\d+", version) is not None


def _query(package: str, timeout: float) -> "list[RepoDataRecord]":
    if package not in _answers:
        _answers[package] = _ask(package, timeout)
    return _answers[package]


def _ask(package: str, timeout: float) -> "list[RepoDataRecord]":
    import rattler  # slow to load, and a warm cache never needs it

    async def query() -> "list[RepoDataRecord]":
        gateway = rattler.Gateway(cache_dir=cache_folder() / "repodata")
        work = gateway.query(["conda-forge"], [rattler.Subdir.current()], [package], False)
        return [record for found in await asyncio.wait_for(work, timeout) for record in found]

    print(f"schedcheck: looking up {package} on conda-forge", file=sys.stderr, flush=True)
    try:
        return asyncio.run(query())
    except Exception as error:  # rattler's errors share no narrower base
        raise InputError(f"cannot reach conda-forge for {package}: {_cause(error)}") from None


def _download(package: str, version: str, target: Path) -> None:
    """These are Go programs, so the package's dependencies are not needed."""
    import rattler

    builds = [each for each in _query(package, _INDEX_TIMEOUT) if str(each.version) == version]
    if not builds:
        raise InputError(f"conda-forge has no {package} {version} for this platform")
    record = max(builds, key=lambda build: build.build_number)
    size = (record.size or 0) / 2**20
    print(f"schedcheck: fetching {package} {version} ({size:.0f} MiB)", file=sys.stderr, flush=True)
    for abandoned in target.parent.glob("partial-*"):
        shutil.rmtree(abandoned, ignore_errors=True)
    with tempfile.TemporaryDirectory(dir=target.parent, prefix="partial-") as scratch:
        prefix = Path(scratch, "prefix")
        try:
            asyncio.run(
                rattler.install([record], prefix, Path(scratch, "cache"), show_progress=True)
            )
        except Exception as error:
            raise InputError(f"cannot fetch {package} {version}: {_cause(error)}") from None
        prefix.rename(target)


def _cause(error: Exception) -> str:
    return " ".join(str(error).split()) or type(error).__name__
