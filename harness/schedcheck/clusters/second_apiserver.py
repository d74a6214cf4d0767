"""A second apiserver on the same etcd, which it reaches through a relay that can be frozen.

Cut off, it goes on serving watches and `resourceVersion=0` reads from its cache. All else hangs.
"""

import contextlib
import dataclasses
from collections.abc import Callable
from functools import partial

from schedcheck.clusters.api import Api, ApiError
from schedcheck.clusters.endpoint import Endpoint
from schedcheck.objects import Obj
from schedcheck.objects.kinds import RESOURCES
from schedcheck.processes import Child
from schedcheck.processes.waiting import require

_ACCESS = ("ServiceAccount", "Role", "RoleBinding", "ClusterRole", "ClusterRoleBinding")
_CACHED = (*(kind for kind in RESOURCES if kind != "Event"), *_ACCESS)


class SecondApiserver:
    """Cuts the second apiserver off, and reconnects it. `check` raises if a part has died."""

    def __init__(self, first: Endpoint, port: int, relay: Child, check: Callable[[], None]) -> None:
        self.url = f"https://127.0.0.1:{port}"
        self._endpoints = first, dataclasses.replace(first, url=self.url)
        self._relay, self._check = relay, check

    def cut_off(self) -> None:
        """Freezes its way to etcd, once its cache holds all that was written before the call."""
        self.catch_up()
        self._relay.pause()

    def reconnect(self) -> None:
        """Returns once its cache holds all that it missed."""
        self._relay.resume()
        self.catch_up()

    def catch_up(self) -> None:
        with contextlib.ExitStack() as stack:
            apis = (stack.enter_context(contextlib.closing(Api(at))) for at in self._endpoints)
            first, second = apis
            for resource in filter(None, map(first.resource, _CACHED)):
                has_them = partial(self._has_caught_up, first, second, resource.path())
                require(has_them, f"the second apiserver to have the {resource.plural}", within=180)

    def _has_caught_up(self, first: Api, second: Api, path: str) -> bool:
        """Whether the second's cache of a resource is as fresh as the store.

        A cache's version moves only with its own kind, so an equal content counts too.
        """
        self._check()
        try:
            second.send("GET", "/readyz")
            stored, cached = (
                first.call("GET", path),
                second.call("GET", f"{path}?resourceVersion=0"),
            )
        except ApiError:
            return False
        return _version(cached) >= _version(stored) or _versions(cached) == _versions(stored)


def _version(obj: Obj) -> int:
    return int(obj["metadata"]["resourceVersion"])


def _versions(listing: Obj) -> set[int]:
    return set(map(_version, listing["items"] or ()))
