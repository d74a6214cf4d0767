"""Single packages from conda-forge."""

import asyncio
import contextlib
import os
import shutil
import sys
import tempfile
import time
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from schedcheck.clusters import cache
from schedcheck.errors import InputError

if TYPE_CHECKING:
    from rattler import RepoDataRecord

_INDEX_LIFE = 7 * 24 * 3600
_INDEX_TIMEOUT = 120
_REFRESH_TIMEOUT = 20
_answers: "dict[str, list[RepoDataRecord]]" = {}


def releases(package: str, *, refresh: bool = False) -> list[str]:
    """The releases of a package for this platform, oldest first. The list is kept for a week.

    Offline, or with a cache that cannot be written, it is what is installed.
    """
    index, at_hand = cache.folder() / f"{package}.json", cache.installed(package)
    if not os.access(index.parent, os.W_OK):
        return at_hand
    with cache.writing(Path(f"{index}.lock")):
        if not refresh and (kept := _kept(index)) is not None:
            return kept
        try:
            records = _query(package, _REFRESH_TIMEOUT if at_hand else _INDEX_TIMEOUT)
        except InputError:
            if not at_hand:
                raise
            return at_hand
        offered = filter(cache.is_release, (str(record.version) for record in records))
        versions = sorted({*offered, *at_hand}, key=cache.numbers)
        index.with_suffix(".new").write_bytes(msgspec.json.encode(versions))
        index.with_suffix(".new").replace(index)
        return versions


def program(package: str, version: str, name: str) -> Path:
    return cache.program(package, version, name, lambda into: _download(package, version, into))


def _kept(index: Path) -> list[str] | None:
    """The versions in a saved index; None if it is missing, old or damaged."""
    with contextlib.suppress(OSError, ValueError, msgspec.DecodeError):
        if time.time() - index.stat().st_mtime < _INDEX_LIFE:
            versions = msgspec.json.decode(index.read_bytes(), type=list[str])
            return versions if all(map(cache.is_release, versions)) else None
    return None


def _query(package: str, timeout: float) -> "list[RepoDataRecord]":
    if package not in _answers:
        print(f"schedcheck: looking up {package} on conda-forge", file=sys.stderr, flush=True)
        _answers[package] = _ask_and_repair(package, timeout)
    return _answers[package]


def _ask_and_repair(package: str, timeout: float) -> "list[RepoDataRecord]":
    """Queries the channel. rattler trusts its copy of the index, so a miss is asked without it."""
    copy = cache.folder() / "repodata"
    if not copy.exists():
        return _ask(package, copy, timeout)
    with contextlib.suppress(InputError):
        if records := _ask(package, copy, timeout):
            return records
    with tempfile.TemporaryDirectory() as empty:
        if records := _ask(package, Path(empty), timeout):
            shutil.rmtree(copy, ignore_errors=True)
        return records


def _ask(package: str, copy: Path, timeout: float) -> "list[RepoDataRecord]":
    import rattler  # slow to load, and a warm cache never needs it

    async def query() -> "list[RepoDataRecord]":
        gateway = rattler.Gateway(cache_dir=copy)
        work = gateway.query(["conda-forge"], [rattler.Subdir.current()], [package], False)
        return [record for records in await asyncio.wait_for(work, timeout) for record in records]

    try:
        return asyncio.run(query())
    except Exception as error:  # rattler's errors share no narrower base
        raise InputError(f"cannot reach conda-forge for {package}: {_cause(error)}") from None


def _download(package: str, version: str, into: Path) -> None:
    """Installs a package without its dependencies, which Go programs do not need."""
    import rattler

    builds = [build for build in _query(package, _INDEX_TIMEOUT) if str(build.version) == version]
    if not builds:
        raise InputError(f"conda-forge has no {package} {version} for this platform")
    record = max(builds, key=lambda build: build.build_number)
    size = (record.size or 0) / 2**20
    print(f"schedcheck: fetching {package} {version} ({size:.0f} MiB)", file=sys.stderr, flush=True)
    try:
        asyncio.run(rattler.install([record], into, into.with_name("cache"), show_progress=True))
    except Exception as error:
        where = f"{package} {version} into {cache.folder()}"
        raise InputError(f"cannot fetch {where}: {_cause(error)}") from None


def _cause(error: Exception) -> str:
    return " ".join(str(error).split()) or type(error).__name__
