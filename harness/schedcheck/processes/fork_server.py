"""A program that imports some modules once, and then forks a process for each request.

    fork_server.py SOCKET MODULE...

A request is a connection that brings a pipe for the output, and then a JSON list of the command's
words after `python -m`, and its environment. The answer is two lines: the id of the process, once
it leads a session of its own, and then its exit status.
"""

import gc
import importlib
import json
import os
import runpy
import signal
import socket
import sys
from pathlib import Path


def _next_command(path: str) -> list[str]:
    """Returns only in a new process, which is to run that command."""
    with socket.create_server(f"{path}~", family=socket.AF_UNIX) as server:
        Path(f"{path}~").rename(path)  # so that it appears only once it listens
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        while True:
            connection, _ = server.accept()
            if not os.fork():
                break
            connection.close()
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    with connection:
        _, (output,), _, _ = socket.recv_fds(connection, 1, 1)
        with connection.makefile("rb") as request:
            words, environment = json.load(request)
        if child := os.fork():
            try:
                os.close(output)
                connection.sendall(b"%d\n" % os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
            finally:
                os._exit(0)
        os.setsid()
        connection.sendall(b"%d\n" % os.getpid())
    os.dup2(output, 1)
    os.dup2(output, 2)
    os.close(output)
    os.environ.clear()
    os.environ.update(environment)
    return list(words)


def main() -> None:
    gc.disable()
    for module in sys.argv[2:]:
        importlib.import_module(module)
    gc.freeze()  # so that a collection in a child copies no page
    gc.enable()
    sys.argv = _next_command(sys.argv[1])
    runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)


if __name__ == "__main__":
    main()
