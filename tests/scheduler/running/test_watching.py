import asyncio
import contextlib
from dataclasses import replace

from refsched.api import credentials, reading, watching
from refsched.api.backoff import persist
from refsched.api.client import Client
from refsched.decide import Engine
from refsched.fencing.in_flight import InFlight
from refsched.objects import KINDS, Node
from refsched.placing.mirror import Mirror


class Relay:
    """Passes TCP through. Connections can be left open but dead, as by a forgetful NAT."""

    def __init__(self, port):
        self._port, self._writers, self._dead = port, [], []

    def go_silent(self):
        self._dead = list(self._writers)

    async def serve(self, reader, writer):
        far_reader, far_writer = await asyncio.open_connection("127.0.0.1", self._port)
        self._writers += [writer, far_writer]
        await asyncio.gather(self._copy(reader, far_writer), self._copy(far_reader, writer))

    async def _copy(self, reader, writer):
        with contextlib.closing(writer), contextlib.suppress(OSError):
            while data := await reader.read(65536):
                if writer not in self._dead:
                    writer.write(data)


def test_a_watch_that_falls_silent_is_replaced_and_misses_nothing(rig, monkeypatch):
    monkeypatch.setattr(watching, "STREAM_SECONDS", (2, 2))
    monkeypatch.setattr(reading, "PAGE", 2)
    found, kind = credentials.load(str(rig.kubeconfig)), KINDS["Node"]
    for name in ("n1", "n2", "n3"):
        rig.node(name)

    async def follow():
        relay = Relay(int(found.server.rpartition(":")[2]))
        server = await asyncio.start_server(relay.serve, "127.0.0.1")
        relayed = replace(found, server=f"https://127.0.0.1:{server.sockets[0].getsockname()[1]}")
        client, mirror = (
            Client(relayed, lambda: relayed),
            Mirror("refsched", Engine(), InFlight(["refsched"])),
        )
        with contextlib.closing(server):
            objects, version = await reading.list_kind(client, kind)
            await mirror.replace(kind, objects)
            mirror.set_broken("nodes", True)
            watch = asyncio.create_task(watching.Watch(client, kind, mirror, version).run())
            await mirror.whole()

            relay.go_silent()
            rig.admin.delete("Node", "n1")
            rig.node("n4")
            await mirror.change_of([(Node, "n4")])
            watch.cancel()
            await client.close()
        return set(mirror.engine.known(Node))

    assert asyncio.run(asyncio.wait_for(follow(), 60)) == {"n2", "n3", "n4"}


def test_a_list_that_hangs_is_given_up_without_waiting_as_for_a_slow_page(rig, monkeypatch):
    monkeypatch.setattr(reading, "PATIENCE", 2)
    monkeypatch.setattr(reading, "_SLOW_PAGE", 3600)
    found, kind = credentials.load(str(rig.kubeconfig)), KINDS["Node"]
    rig.node("n1")

    async def list_across_a_cut():
        relay = Relay(int(found.server.rpartition(":")[2]))
        server = await asyncio.start_server(relay.serve, "127.0.0.1")
        relayed = replace(found, server=f"https://127.0.0.1:{server.sockets[0].getsockname()[1]}")
        client = Client(relayed, lambda: relayed)
        with contextlib.closing(server):
            await persist("list", lambda: reading.list_kind(client, kind))
            relay.go_silent()
            rig.node("n2")
            listing = await persist("list", lambda: reading.list_kind(client, kind))
            await client.close()
        return [node.name for node in listing.objects]

    assert asyncio.run(asyncio.wait_for(list_across_a_cut(), 60)) == ["n1", "n2"]
