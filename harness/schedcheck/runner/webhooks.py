"""Leads a subject's admission webhooks to the process that serves them."""

import asyncio
import base64
import contextlib
from collections.abc import Sequence
from pathlib import Path

from schedcheck.clusters.cache import numbers
from schedcheck.objects import Obj
from schedcheck.runner.replica import Replica

_POLL = 0.05
_NOT_PLACED_BY_A_SCENARIO = {
    "name": "schedcheck-not-placed",
    "expression": "request.operation != 'CREATE' || request.kind.kind != 'Pod'"
    " || request.userInfo.username.startsWith('system:serviceaccount:')"
    " || !has(object.spec.nodeName)",
}


def pointed(configuration: Obj, port: int, ca_file: Path) -> Obj:
    """The configuration, with a port on loopback in place of each webhook's Service."""
    bundle = base64.b64encode(ca_file.read_bytes()).decode()
    hooks = []
    for hook in configuration["webhooks"]:
        url = f"https://127.0.0.1:{port}{hook['clientConfig']['service'].get('path') or ''}"
        hooks.append(hook | {"clientConfig": {"url": url, "caBundle": bundle}})
    return configuration | {"webhooks": hooks}


def sparing_placed_pods(configuration: Obj, version: str) -> Obj:
    """The configuration, with no webhook called for a pod that a scenario creates on a node.

    Such a pod stands for one that was admitted and bound long ago.
    """
    if numbers(version) < (1, 28):  # which is the first to have matchConditions on by default
        return configuration
    hooks = []
    for hook in configuration["webhooks"]:
        resources = [name for rule in hook.get("rules") or () for name in rule.get("resources", ())]
        conditions = [*(hook.get("matchConditions") or ()), _NOT_PLACED_BY_A_SCENARIO]
        sees_pods = not {"pods", "*", "*/*"}.isdisjoint(resources)
        hooks.append(hook | {"matchConditions": conditions} if sees_pods else hook)
    return configuration | {"webhooks": hooks}


class Service:
    """Passes each connection to a replica that is ready, for as long as it stays so."""

    def __init__(self, replicas: Sequence[Replica]) -> None:
        self._replicas = replicas
        self._tasks: set[asyncio.Task[None]] = set()

    async def open(self) -> int:
        self._server = await asyncio.start_server(self._accept, "127.0.0.1", 0)
        return int(self._server.sockets[0].getsockname()[1])

    async def close(self) -> None:
        self._server.close()
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        task = asyncio.create_task(self._carry(reader, writer))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def _carry(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with contextlib.suppress(OSError), contextlib.ExitStack() as stack:
            stack.callback(writer.transport.abort)
            if replica := next((each for each in self._replicas if each.ready), None):
                answers, calls = await asyncio.open_connection("127.0.0.1", replica.port)
                stack.callback(calls.transport.abort)
                pipes = [
                    asyncio.create_task(_pipe(*p)) for p in ((reader, calls), (answers, writer))
                ]
                for pipe in pipes:
                    stack.callback(pipe.cancel)
                while replica.ready and not any(pipe.done() for pipe in pipes):
                    await asyncio.wait(pipes, timeout=_POLL, return_when=asyncio.FIRST_COMPLETED)


async def _pipe(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with contextlib.suppress(OSError):
        while data := await reader.read(2**16):
            writer.write(data)
            await writer.drain()
