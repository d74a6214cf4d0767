"""The admin's client. Every request that the harness makes as the cluster's admin goes through it.

`Api` blocks, and uses the `kubernetes` client. `AsyncApi` is for an event loop, where watches and
thousands of writes share one thread. Both raise ApiError.

Objects stay plain JSON: the client's typed models take over a second to load, and drop the
fields of releases newer than the client.
"""

import contextlib
import json
import re
from collections.abc import AsyncIterator, Iterable, Mapping
from dataclasses import dataclass
from itertools import chain
from typing import Any
from urllib.parse import quote

import aiohttp
import msgspec
import tenacity
import urllib3
from aiohttp import ClientResponse

from schedcheck.clusters.endpoint import Endpoint
from schedcheck.errors import HarnessError
from schedcheck.objects import Obj
from schedcheck.privacy.redaction import PrivateValues, Redactor, without_echoes

JSON = "application/json"
MERGE_PATCH = "application/merge-patch+json"
_OF_SECRETS = re.compile(r"/api/v1/namespaces/[^/]+/secrets\b")


class ApiError(HarnessError):
    """A request that failed. Status 0 means that the apiserver did not answer."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status

    @property
    def webhook_is_down(self) -> bool:
        return "failed calling webhook" in str(self)


@dataclass(frozen=True, kw_only=True)
class Resource:
    api_version: str
    kind: str
    plural: str
    namespaced: bool
    has_status: bool

    def path(self, namespace: str = "", name: str = "", subresource: str = "") -> str:
        scope = ["namespaces", namespace] if self.namespaced and namespace else []
        parts = [*scope, self.plural, name, subresource]
        return "/".join([_root(self.api_version), *(quote(p, safe=":") for p in parts if p)])


def _root(api_version: str) -> str:
    return "/api/v1" if api_version == "v1" else f"/apis/{quote(api_version)}"


def _is_transient(error: BaseException) -> bool:
    return isinstance(error, ApiError) and (
        error.status in (0, 429, 503, 504) or error.webhook_is_down
    )


class Api:
    """The blocking client. `written` gathers the private values of all that is sent through it."""

    def __init__(self, endpoint: Endpoint, written: PrivateValues | None = None) -> None:
        from kubernetes import client  # takes a second, best spent while the apiserver boots

        self._network_errors = (urllib3.exceptions.HTTPError, client.ApiException)
        config = client.Configuration(host=endpoint.url)
        config.ssl_ca_cert = str(endpoint.ca_file)
        config.proxy = None
        config.retries = False
        config.connection_pool_maxsize = 16
        self._client = client.ApiClient(config)
        self._endpoint = endpoint
        self._served: dict[str, list[Resource]] = {}
        self.written = written or PrivateValues()

    def close(self) -> None:
        self._client.close()

    def send(self, method: str, path: str, body: Any = None, content_type: str = JSON) -> bytes:
        """Sends a request once, and returns the body of the reply."""
        self.written.add(body, is_secret=bool(_OF_SECRETS.match(path)))
        token = f"Bearer {self._endpoint.token}"
        headers = {"Authorization": token, "Content-Type": content_type, "Accept": JSON}
        try:
            reply = self._client.call_api(
                method, self._endpoint.url + path, headers, body, _request_timeout=60
            )
            data: bytes = reply.read()
        except self._network_errors as error:
            raise _no_answer(method, path, error) from None
        if reply.status >= 400:
            raise ApiError(reply.status, Redactor(written=self.written).text(_reason(data)))
        return data

    @tenacity.retry(
        retry=tenacity.retry_if_exception(_is_transient),
        stop=tenacity.stop_after_delay(30),
        wait=tenacity.wait_exponential(0.05, max=1),
        reraise=True,
    )
    def call(self, method: str, path: str, body: Any = None, content_type: str = JSON) -> Obj:
        """Returns the JSON reply, retrying while the apiserver or a webhook is unavailable."""
        return dict(json.loads(self.send(method, path, body, content_type)))

    def resource(self, kind: str, api_version: str = "") -> Resource | None:
        """Discovers the resource of a kind: in its preferred version, if `api_version` is empty."""
        if resource := self._known(kind, api_version):
            return resource
        for version in [api_version] if api_version else self.api_versions():
            self._discover(version)
            if resource := self._known(kind, api_version):
                return resource
        return None

    def forget_resources(self) -> None:
        """Drops what was discovered, for when the apiserver has come to serve other groups."""
        self._served.clear()

    def resources(self) -> list[Resource]:
        for api_version in self.api_versions():
            self._discover(api_version)
        return [resource for served in self._served.values() for resource in served]

    def resource_called(self, group: str, plural: str) -> Resource | None:
        """The resource that a request names, in any version."""

        def among(resources: Iterable[Resource]) -> Resource | None:
            named = (r for r in resources if r.plural == plural)
            return next((r for r in named if r.api_version.rpartition("/")[0] == group), None)

        return among(chain(*self._served.values())) or among(self.resources())

    def _known(self, kind: str, api_version: str) -> Resource | None:
        for version, served in list(self._served.items()):
            for resource in served:
                if resource.kind == kind and api_version in ("", version):
                    return resource
        return None

    def api_versions(self) -> list[str]:
        """The served versions, preferred first, without the old `extensions` group."""
        groups = [g for g in self.call("GET", "/apis")["groups"] if g["name"] != "extensions"]
        versions = ["v1"]
        for group in groups:
            versions += [version["groupVersion"] for version in group["versions"]]
        return versions

    def _discover(self, api_version: str) -> None:
        try:
            entries = self.call("GET", _root(api_version))["resources"]
        except ApiError as error:
            if error.status != 404:
                raise
            entries = []
        names = {entry["name"] for entry in entries}
        self._served[api_version] = [
            Resource(
                api_version=api_version,
                kind=entry["kind"],
                plural=entry["name"],
                namespaced=entry["namespaced"],
                has_status=f"{entry['name']}/status" in names,
            )
            for entry in entries
            if "/" not in entry["name"]
        ]


class AsyncApi:
    """The client for one event loop, on which it must also be created. It retries nothing."""

    def __init__(self, endpoint: Endpoint) -> None:
        self._session = aiohttp.ClientSession(
            endpoint.url,
            headers={"Authorization": f"Bearer {endpoint.token}", "Accept-Encoding": "identity"},
            connector=aiohttp.TCPConnector(ssl=endpoint.client_tls()),
            timeout=aiohttp.ClientTimeout(total=None, sock_connect=10),
            read_bufsize=2**21,  # a watch event is one line, and an object may be 1.5 MiB
        )

    async def aclose(self) -> None:
        await self._session.close()

    async def send(self, method: str, path: str, body: Obj, content_type: str = JSON) -> None:
        data, headers = msgspec.json.encode(body), {"Content-Type": content_type}
        async with self._request(method, path, data=data, headers=headers) as reply:
            await reply.read()

    async def get(self, path: str, query: Mapping[str, str]) -> Obj:
        async with self._request("GET", path, params=query) as reply:
            return dict(msgspec.json.decode(await reply.read()))

    async def watch(self, path: str, query: Mapping[str, str]) -> AsyncIterator[Obj]:
        """Yields events until the stream ends. An ERROR event is raised."""
        async with self._request("GET", path, params={**query, "watch": "true"}) as reply:
            async for line in reply.content:
                if not line.endswith(b"\n"):
                    return
                event = msgspec.json.decode(line)
                if event["type"] == "ERROR":
                    raise ApiError(event["object"].get("code", 0), line.decode())
                yield event

    @contextlib.asynccontextmanager
    async def _request(self, method: str, path: str, **keys: Any) -> AsyncIterator[ClientResponse]:
        try:
            async with self._session.request(method, path, **keys) as reply:
                if not reply.ok:
                    raise ApiError(reply.status, _reason(await reply.read()))
                yield reply
        except (aiohttp.ClientError, OSError) as error:
            raise _no_answer(method, path, error) from None


def _no_answer(method: str, path: str, error: Exception) -> ApiError:
    return ApiError(0, f"the apiserver did not answer {method} {path}: {error}")


def _reason(body: bytes) -> str:
    try:
        return without_echoes(str(json.loads(body)["message"]))
    except (ValueError, KeyError, TypeError):
        return body.decode(errors="replace").strip()
