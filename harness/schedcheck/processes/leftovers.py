"""Tells the reaper what to clean up should this process die."""

import atexit
import contextlib
import json
import os
import secrets
import shutil
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path

from schedcheck.processes import reaper

_lock = threading.Lock()
_reaper: subprocess.Popen[bytes] | None = None


def tell_reaper(*order: object) -> None:
    global _reaper
    with _lock:
        if _reaper is None:
            _reaper = subprocess.Popen(
                [sys.executable, "-P", reaper.__file__],
                # If this process is itself a Child, its reaper must outlive it to do its work.
                env={name: value for name, value in os.environ.items() if name != reaper.MARK},
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                bufsize=0,
                start_new_session=True,
            )
            atexit.register(_reaper.communicate)
        assert _reaper.stdin is not None
        if not _reaper.stdin.closed:
            _reaper.stdin.write(json.dumps(order).encode() + b"\n")


@contextlib.contextmanager
def _ordered(kind: str, value: object) -> Iterator[None]:
    name = secrets.token_hex(8)
    tell_reaper(name, kind, value)
    try:
        yield
    finally:
        tell_reaper(name)


def at_death(command: Sequence[str]) -> contextlib.AbstractContextManager[None]:
    """Has `command` run if this process dies inside the block."""
    return _ordered("command", list(command))


@contextlib.contextmanager
def private_folder() -> Iterator[Path]:
    """A folder that only this user can read, for keys, tokens and sockets."""
    folder = tempfile.mkdtemp(prefix="schedcheck-")
    with _ordered("folder", folder):
        try:
            yield Path(folder)
        finally:
            shutil.rmtree(folder, ignore_errors=True)
