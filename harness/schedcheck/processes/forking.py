"""Starts a Python program again and again, without paying for its imports each time."""

import atexit
import contextlib
import functools
import json
import os
import select
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Mapping, Sequence
from pathlib import Path

from schedcheck.processes import fork_server
from schedcheck.processes.child import Child
from schedcheck.processes.leftovers import private_folder
from schedcheck.processes.waiting import require

PYTHON = (sys.executable, "-P", "-m")
"""How a command must begin for it to be forked."""


class Forked:
    """A process of the fork server's, with as much of Popen's interface as a Child needs."""

    def __init__(self, server: Path, command: Sequence[str], env: Mapping[str, str]) -> None:
        reading, writing = os.pipe()
        with (
            contextlib.ExitStack() as on_failure,
            os.fdopen(writing, "wb"),
            socket.socket(socket.AF_UNIX) as connection,  # it stays open as long as the answers do
        ):
            self.stdout = on_failure.enter_context(os.fdopen(reading, "rb"))
            connection.connect(str(server))
            socket.send_fds(connection, [b"."], [writing])
            connection.sendall(json.dumps([command[len(PYTHON) :], env]).encode())
            connection.shutdown(socket.SHUT_WR)
            self._answers = on_failure.enter_context(connection.makefile("rb", buffering=0))
            if not (pid := self._answers.readline()):
                raise ConnectionResetError("the fork server has ended")
            on_failure.pop_all()
        self.pid = int(pid)
        self._status: int | None = None
        self._lock = threading.Lock()
        self._ending = select.poll()
        self._ending.register(self._answers, select.POLLIN)

    def poll(self, timeout: float | None = 0) -> int | None:
        if self._lock.acquire(blocking=timeout != 0):  # else another thread is waiting
            try:
                if self._status is None and self._ending.poll(timeout and 1000 * timeout):
                    with self._answers:
                        self._status = int(self._answers.readline() or -signal.SIGKILL)
            finally:
                self._lock.release()
        return self._status

    def wait(self, timeout: float | None = None) -> int:
        if (status := self.poll(timeout)) is None:
            raise subprocess.TimeoutExpired(str(self.pid), timeout or 0)
        return status

    def terminate(self) -> None:
        if self.poll() is None:
            os.kill(self.pid, signal.SIGTERM)


def server_for(
    command: Sequence[str], env: Mapping[str, str], preload: Sequence[str]
) -> Path | None:
    """The socket of a server that has imported `preload`. None if the command cannot be forked.

    Only Linux lets a Python that has imported such libraries fork safely. If the imports fail,
    the program's own start will say why.
    """
    if sys.platform != "linux" or not preload or tuple(command[: len(PYTHON)]) != PYTHON:
        return None
    interpreters = frozenset(each for each in env.items() if each[0].startswith("PYTHON"))
    server, path = _server(tuple(preload), interpreters)
    return path if server.poll() is None else None


@functools.cache
def _server(preload: tuple[str, ...], variables: frozenset[tuple[str, str]]) -> tuple[Child, Path]:
    """Starts a server that lasts as long as this process."""
    stack = contextlib.ExitStack()
    path = stack.enter_context(private_folder()) / "socket"
    atexit.register(stack.close)  # after the reaper's own, so that this runs before it
    command = [sys.executable, "-P", fork_server.__file__, str(path), *preload]
    env = {**os.environ, **dict(variables), "OPENBLAS_NUM_THREADS": "1"}  # no thread is forked
    server = stack.enter_context(Child(command, log=path.with_name("log"), env=env))
    require(lambda: path.exists() or server.poll() is not None, f"{preload[-1]} to be imported")
    return server, path
