"""The folder in which fetched programs are kept, as PACKAGE/VERSION/bin/PROGRAM."""

import contextlib
import json
import os
import re
import shutil
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import filelock
import platformdirs

from schedcheck.errors import InputError

_SIZES = "sizes.json"


def folder() -> Path:
    path = Path(os.environ.get("SCHEDCHECK_CACHE") or platformdirs.user_cache_dir("schedcheck"))
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise _unusable(path, error) from None
    return path.resolve()


def numbers(version: str) -> tuple[int, ...]:
    return tuple(int(part) for part in version.split("."))


def is_release(version: str) -> bool:
    return re.fullmatch(r"\d+\.\d+\.\d+", version) is not None


def installed(*packages: str) -> list[str]:
    """The versions of these packages that are in the cache, oldest first."""
    versions = {path.name for package in packages for path in (folder() / package).glob("[0-9]*")}
    return sorted(filter(is_release, versions), key=numbers)


@contextlib.contextmanager
def writing(lock: Path) -> Iterator[None]:
    """Holds a lock in the cache, and turns a full or read-only cache into an InputError."""
    try:
        lock.parent.mkdir(exist_ok=True)
        with filelock.FileLock(lock):
            yield
    except OSError as error:
        raise _unusable(folder(), error) from None


def program(package: str, version: str, name: str, download: Callable[[Path], None]) -> Path:
    """The program's path. If it is missing or damaged, `download` makes its package's folder.

    That folder appears whole or not at all. Nothing is written while the program is sound.
    """
    target = folder() / package / version
    path = target / "bin" / name
    if _is_sound(path):
        return path
    try:
        with writing(target.parent / "install.lock"):
            if not _is_sound(path):
                _install(target, download)
    except InputError as error:
        if target.exists():
            raise InputError(f"{path} in the cache is damaged, and {error}") from None
        raise
    return path


def _install(target: Path, download: Callable[[Path], None]) -> None:
    for abandoned in target.parent.glob("partial-*"):
        shutil.rmtree(abandoned, ignore_errors=True)
    with tempfile.TemporaryDirectory(dir=target.parent, prefix="partial-") as scratch:
        download(new := Path(scratch, "new"))
        sizes = {path.name: path.stat().st_size for path in (new / "bin").iterdir()}
        (new / _SIZES).write_text(json.dumps(sizes))
        if target.exists():
            target.rename(Path(scratch, "damaged"))
        new.rename(target)


def _is_sound(path: Path) -> bool:
    """Whether it can be run, and is as long as when it was fetched."""
    try:
        return os.access(path, os.X_OK) and path.stat().st_size == _recorded_size(path)
    except (OSError, ValueError, LookupError, TypeError):  # the record is what is damaged
        return False


def _recorded_size(path: Path) -> object:
    """The size that a program had when fetched. A cache of 0.1.0 has only conda's record."""
    root = path.parent.parent
    if (root / _SIZES).exists():
        return json.loads((root / _SIZES).read_bytes())[path.name]
    (record,) = root.glob("conda-meta/*.json")
    files = json.loads(record.read_bytes())["paths_data"]["paths"]
    return {file["_path"]: file for file in files}[f"bin/{path.name}"]["size_in_bytes"]


def _unusable(path: Path, error: OSError) -> InputError:
    return InputError(f"cannot use {path} as a cache ({error.strerror}); set SCHEDCHECK_CACHE")
