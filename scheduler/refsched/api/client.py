"""One request to the apiserver. It is never repeated here: only the caller knows if it may be."""

import asyncio
import contextlib
import itertools
import logging
import time
from collections.abc import AsyncGenerator, Callable, Mapping
from http import HTTPStatus

import aiohttp
import msgspec

from refsched.api.backoff import delay
from refsched.api.credentials import BadCredentials, Credentials
from refsched.api.errors import ApiError, Refused, Unanswered

log = logging.getLogger(__name__)

JSON, PROTOBUF = "application/json", "application/vnd.kubernetes.protobuf"
PATIENCE = 8.0
"""Seconds after which a request counts as unanswered."""
LONGEST_RETRY_AFTER = 60.0
UNCHECKED = {"fieldValidation": "Ignore"}
"""A query that spares the apiserver its search for misspelt fields in a frequent write."""
_LONGEST_RELOAD_DELAY = 30.0
_TOO_LARGE = ("etcdserver: request is too large", "trying to send message larger than max")
"""An object outgrows etcd. That comes as a 500, or a 409 for a bind, but nothing has landed."""
_BROKEN = (aiohttp.ClientError, OSError)  # TimeoutError is an OSError


class _Details(msgspec.Struct):
    kind: str = ""


class Status(msgspec.Struct):
    code: int = 0
    message: str = ""
    details: _Details | None = None


class Client:
    def __init__(self, credentials: Credentials, reload: Callable[[], Credentials]) -> None:
        self.on_forbidden: Callable[[str], None] = lambda resource: None
        self._credentials = credentials
        self._reload = reload
        self._unauthorized = asyncio.Event()
        # Callers bound their own requests, so that the lease never queues behind binds.
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0),
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=aiohttp.ClientTimeout(),
            read_bufsize=2**20,
        )

    async def close(self) -> None:
        await self._session.close()

    async def request(
        self,
        method: str,
        path: str,
        body: object = None,
        *,
        query: Mapping[str, str] | None = None,
        patience: float = PATIENCE,
        accept: str = JSON,
    ) -> bytes:
        """Returns the reply's body. A PATCH is a strategic merge patch, and bytes are protobuf."""
        try:
            async with (
                asyncio.timeout(patience),
                await self._open(method, path, body, query, accept) as response,
            ):
                return await response.read()
        except _BROKEN as error:
            raise Unanswered(_cause(error)) from error

    async def stream(
        self, path: str, query: Mapping[str, str], *, patience: float
    ) -> AsyncGenerator[list[bytes], None]:
        """Yields an empty batch once the server accepts, then whole lines as they arrive."""
        try:
            async with asyncio.timeout(PATIENCE):
                response = await self._open("GET", path, None, query, JSON)
            async with response:
                yield []
                deadline, rest = asyncio.get_running_loop().time() + patience, b""
                while True:
                    async with asyncio.timeout_at(deadline):
                        chunk = await response.content.readany()
                    if not chunk:
                        return
                    *lines, rest = (rest + chunk).split(b"\n")
                    yield lines
        except _BROKEN as error:
            raise Unanswered(_cause(error)) from error

    async def keep_credentials_fresh(self) -> None:
        """Reads them again when they are due, and after a 401. Until that works, the old stay."""
        while True:
            with contextlib.suppress(TimeoutError):
                due_in = self._credentials.reload_at - time.time()
                await asyncio.wait_for(self._unauthorized.wait(), due_in)
            for attempt in itertools.count(1):
                try:
                    self._credentials = await asyncio.to_thread(self._reload)
                    break
                except BadCredentials as error:
                    log.warning("keeping the credentials read earlier: %s", error)
                await asyncio.sleep(delay(attempt, _LONGEST_RELOAD_DELAY))
            await asyncio.sleep(1)
            self._unauthorized.clear()

    async def _open(
        self, method: str, path: str, body: object, query: Mapping[str, str] | None, accept: str
    ) -> aiohttp.ClientResponse:
        credentials = self._credentials
        # Compressing a list costs both ends more time than it saves inside a cluster.
        headers = {"Accept": accept, "Accept-Encoding": "identity", "User-Agent": "refsched"}
        if credentials.authorization:
            headers["Authorization"] = credentials.authorization
        if isinstance(body, bytes):
            headers["Content-Type"] = PROTOBUF
        elif body is not None:
            dialect = "strategic-merge-patch+json" if method == "PATCH" else "json"
            headers["Content-Type"] = f"application/{dialect}"
        response = await self._session.request(
            method,
            credentials.server + path,
            params=query,
            data=body if body is None or isinstance(body, bytes) else msgspec.json.encode(body),
            headers=[*headers.items(), *credentials.impersonation],
            allow_redirects=False,
            ssl=credentials.tls,
            server_hostname=credentials.server_name,
            proxy=credentials.proxy,
        )
        if response.status < HTTPStatus.MULTIPLE_CHOICES:
            return response
        async with response:
            raise self._failure(response, _status(await response.read()))

    def _failure(self, response: aiohttp.ClientResponse, status: Status) -> ApiError:
        header = response.headers.get("Retry-After", "")
        wait = min(float(header), LONGEST_RETRY_AFTER) if header.isdecimal() else 0.0
        if any(words in status.message for words in _TOO_LARGE):
            return Refused(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, status.message)
        looks_outdated = response.status in (HTTPStatus.CONFLICT, HTTPStatus.NOT_FOUND)
        if looks_outdated and status.message.startswith("admission webhook "):
            return Refused(HTTPStatus.UNPROCESSABLE_ENTITY, status.message)
        if response.status >= HTTPStatus.INTERNAL_SERVER_ERROR:
            return Unanswered(f"{response.status}: {status.message}", retry_after=wait)
        if response.status == HTTPStatus.UNAUTHORIZED:
            self._unauthorized.set()
        if response.status == HTTPStatus.FORBIDDEN:
            self.on_forbidden(status.details.kind if status.details else "")
        return Refused(response.status, status.message, retry_after=wait)


def _cause(error: Exception) -> str:
    if isinstance(error, aiohttp.ClientPayloadError):
        return "the connection broke in mid-reply"
    return str(error) or "no answer in time"


def _status(body: bytes) -> Status:
    try:
        return msgspec.json.decode(body, type=Status)
    except msgspec.DecodeError:
        return Status(message=body[:200].decode(errors="replace").strip())
