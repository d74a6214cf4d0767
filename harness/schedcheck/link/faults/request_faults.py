"""The faults that a request meets on its way to the apiserver, and its reply on the way back."""

import time

from schedcheck.link.faults.exchange import Exchange
from schedcheck.link.faults.injector import Injector
from schedcheck.scenario.faults import ExpireWatch, HangReply, Hold, Latency, Partition
from schedcheck.scenario.values import seconds


async def admit(exchange: Exchange, injector: Injector) -> bool:
    """Waits for as long as faults keep it back. False if it is to go no further.

    A write that has left its client is on the network: it arrives even if the client dies.
    """
    exchange.admitted = True
    if exchange.request.verb == "watch" and not exchange.caught_by(ExpireWatch):
        injector.offer_to_one(exchange, ExpireWatch)
    # A trigger may both hold a request and cut off its sender; the request got out first.
    injector.offer(exchange, Partition, older=True)
    if not await passes_partitions(exchange):
        return False
    held = injector.offer_to_one(exchange, Hold)
    injector.offer(exchange, Partition)
    if held:
        return await _released(exchange)
    if not await passes_partitions(exchange):
        return False
    injector.offer(exchange, Latency)
    await _delay(exchange)
    return await passes_partitions(exchange)


async def passes_partitions(exchange: Exchange) -> bool:
    if exchange.severed_by:
        return False
    if exchange.frozen:
        return await exchange.until(lambda: not exchange.frozen)
    return exchange.is_write or exchange.client.alive


async def hang(exchange: Exchange) -> None:
    """Keeps the client waiting for a reply that is to be lost, for as long as a fault says."""
    began = time.monotonic()
    while (faults := exchange.under(HangReply)) and exchange.client.alive:
        step = faults[0].step
        assert isinstance(step, HangReply)
        if step.duration is None:
            await exchange.wait()
        elif (left := began + seconds(step.duration) - time.monotonic()) > 0:
            await exchange.wait(left)
        else:
            return


async def _released(exchange: Exchange) -> bool:
    if not await exchange.until(lambda: not exchange.under(Hold), always=exchange.is_write):
        return False
    earlier = exchange.behind
    while earlier:
        await earlier.delivered.wait()
        earlier = earlier.behind if earlier.forwarded is None else None
    return True


async def _delay(exchange: Exchange) -> None:
    began = time.monotonic()
    while (left := began + exchange.latency - time.monotonic()) > 0 and not exchange.severed_by:
        await exchange.wait(left)
