"""One replica's port."""

import asyncio
import contextlib
import resource
import socket
import ssl
from collections.abc import Callable

from schedcheck.link.http.downstream import Downstream, Message

_FILES_WANTED = 65536
_HANDSHAKE_TIMEOUT = 3600.0  # a paused replica may stop in the middle of one
_ACCEPTS_PER_TURN = 16  # handshakes are slow: let open connections be served in between
_RETRY_ACCEPT = 0.05


class Listener:
    """Accepts a replica's connections on one port.

    It does so by hand: an asyncio server could not end a connection that is in its handshake.
    """

    def __init__(
        self, replica: str, tls: ssl.SSLContext | None, serve: Callable[[Downstream, Message], None]
    ) -> None:
        _allow_many_files()
        self.replica = self.process = replica
        self._tls = tls
        self._serve = serve
        self._loop = asyncio.get_running_loop()
        self._clients: dict[Downstream, socket.socket] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._retry: asyncio.TimerHandle | None = None
        self._socket = socket.create_server(("127.0.0.1", 0), backlog=4096)
        self._socket.setblocking(False)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self._socket.getsockname()[1]}"
        self._listen()

    def reset_idle(self) -> None:
        for client in self._clients:
            if client.alive and not client.busy:
                client.reset()

    def stop(self) -> None:
        """Takes no more connections, and ends those it has."""
        if self._retry:
            self._retry.cancel()
        self._loop.remove_reader(self._socket.fileno())
        self._socket.close()
        for client, raw in self._clients.items():
            if not client.alive:
                with contextlib.suppress(OSError):
                    raw.shutdown(socket.SHUT_RDWR)  # makes a handshake fail
            client.reset()

    async def stopped(self) -> None:
        if self._tasks:
            await asyncio.wait(self._tasks)

    def _listen(self) -> None:
        self._loop.add_reader(self._socket.fileno(), self._accept)

    def _accept(self) -> None:
        for _ in range(_ACCEPTS_PER_TURN):
            try:
                raw, _address = self._socket.accept()
            except (BlockingIOError, ConnectionError):
                return
            except OSError:  # out of files: the rest wait in the kernel's backlog
                self._loop.remove_reader(self._socket.fileno())
                self._retry = self._loop.call_later(_RETRY_ACCEPT, self._listen)
                return
            client = Downstream(self.replica, self.process, self._serve)
            self._clients[client] = raw
            task = self._loop.create_task(self._keep(client, raw))
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)

    async def _keep(self, client: Downstream, raw: socket.socket) -> None:
        try:
            raw.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            await self._loop.connect_accepted_socket(
                lambda: client,
                raw,
                ssl=self._tls,
                ssl_handshake_timeout=_HANDSHAKE_TIMEOUT if self._tls else None,
            )
            if self._socket.fileno() < 0:
                client.reset()
            await client.lost
        except OSError:  # it left, or does not speak TLS, or does not trust the certificate
            pass
        finally:
            del self._clients[client]


def _allow_many_files() -> None:
    """Raises the limit on open files: a scheduler has a connection for each bind in flight."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _FILES_WANTED if hard == resource.RLIM_INFINITY else min(hard, _FILES_WANTED)
    if soft != resource.RLIM_INFINITY and soft < wanted:
        with contextlib.suppress(OSError, ValueError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
