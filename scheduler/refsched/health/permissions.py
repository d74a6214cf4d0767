"""Asking the apiserver what refsched may do: at the start, after a 403, and until it is granted."""

import asyncio
import logging

from refsched.api.access import Need, is_allowed, unlisted
from refsched.api.backoff import persist
from refsched.api.client import Client
from refsched.health.needs import describe

log = logging.getLogger(__name__)

_ASK_AGAIN_AFTER = 1.0


class Permissions:
    """Reports missing permissions. A request that was refused retries by itself."""

    def __init__(self, client: Client, needs: list[Need]) -> None:
        self.problems = ["permissions are not checked yet"]
        self._client = client
        self._needs = needs
        self._doubted: set[Need] = set()
        self._in_doubt = asyncio.Event()

    def recheck(self, resource: str) -> None:
        """Asks again about a resource after a 403, or about all if it is unknown."""
        named = [need for need in self._needs if need.resource.partition("/")[0] == resource]
        self._doubted.update(named or self._needs)
        self._in_doubt.set()

    async def run(self) -> None:
        missing: list[Need] = []
        doubted = await persist("check permissions", lambda: unlisted(self._client, self._needs))
        self._doubted.update(doubted)
        while True:
            asked, self._doubted = {*self._doubted, *missing}, set()
            self._in_doubt.clear()
            before, missing = missing, []
            for need in self._needs:
                if need in asked and not await self._has(need):
                    missing.append(need)
            self.problems = describe(missing)
            if missing != before:
                self._report()
            await asyncio.sleep(_ASK_AGAIN_AFTER)
            if not missing:
                await self._in_doubt.wait()

    def _report(self) -> None:
        for problem in self.problems:
            log.error("%s", problem)
        if not self.problems:
            log.info("all permissions are granted now")

    async def _has(self, need: Need) -> bool:
        return await persist("check permissions", lambda: is_allowed(self._client, need))
