"""Loopback ports for children to listen on."""

import asyncio
import contextlib
import errno
import random
import socket
import sys
from collections.abc import Iterator

from schedcheck.errors import HarnessError


@contextlib.contextmanager
def reserved_port() -> Iterator[int]:
    """A port below the range that the kernel hands out, so that it stays free over a restart.

    Other runs keep off it because its UDP twin is held for as long as the block lasts.
    """
    for port in random.SystemRandom().sample(range(20000, 32000), 200):
        with socket.socket(type=socket.SOCK_DGRAM) as twin:
            try:
                twin.bind(("127.0.0.1", port))
                socket.create_server(("127.0.0.1", port)).close()
            except OSError:
                continue
            yield port
            return
    raise HarnessError("found no free port on loopback")


@contextlib.contextmanager
def closed_port(port: int) -> Iterator[None]:
    """Keeps a port from a program that would listen there on every interface, and can do without.

    Any number of runs can hold it together. If something else listens there, that keeps it too.
    """
    with socket.socket() as holder:
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1)
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            if sys.platform == "linux":
                holder.bind(("127.0.0.1", port))
                holder.listen()
            else:  # BSD lets a wider address share a port. This one takes no connection
                holder.bind(("", port))
        except OSError as error:
            if error.errno != errno.EADDRINUSE:
                raise
        yield


async def accepts(host: str, port: int) -> bool:
    """Whether something listens there."""
    try:
        _, writer = await asyncio.wait_for(asyncio.open_connection(host, port), 1)
    except OSError:
        return False
    writer.close()
    return True
