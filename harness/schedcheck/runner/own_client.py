"""The `kubernetes` client that a Python test gets: an admin's, whose writes a reset undoes."""

import json
from collections.abc import Callable
from typing import Any
from urllib.parse import urlencode

from kubernetes import client

from schedcheck.clusters.admin import Ref
from schedcheck.clusters.api import ApiError
from schedcheck.clusters.protocol import Cluster
from schedcheck.link.kube.target import Target, parse
from schedcheck.objects import Obj

_CHANGES = ("create", "update", "patch", "delete", "deletecollection")


class OwnClient(client.ApiClient):  # type: ignore[misc]
    """A client that, until it expires, tells `wrote` of each write that succeeded."""

    def __init__(self, cluster: Cluster, wrote: Callable[[Target, Any], None]) -> None:
        endpoint = cluster.endpoint
        config = client.Configuration(host=endpoint.url)
        config.ssl_ca_cert = str(endpoint.ca_file)
        config.proxy = None
        super().__init__(config, "Authorization", f"Bearer {endpoint.token}")
        self._url = endpoint.url
        self._admin = cluster.admin
        self._wrote = wrote
        self.is_expired = False

    def call_api(
        self,
        method: str,
        url: str,
        header_params: Any = None,
        body: Any = None,
        *args: Any,
        **keys: Any,
    ) -> Any:
        if self.is_expired:
            raise RuntimeError("this client's scenario is over; use it inside the `with` block")
        target = parse(method, url.removeprefix(self._url))
        writes = target.verb in _CHANGES and "dryRun" not in target.query
        if target.verb in _CHANGES:
            self._admin.api.written.add(body, is_secret=target.resource == "secrets")
        if writes:
            self._remember(target)
        reply = super().call_api(method, url, header_params, body, *args, **keys)
        if writes and reply.status < 300:
            if not target.name and target.verb == "create":
                target.name = _name_in(body) or _name_in(json.loads(reply.read()))
                if ref := self._ref(target, target.name):
                    self._admin.journal.setdefault(ref, None)
            self._wrote(target, body)
        return reply

    def _remember(self, target: Target) -> None:
        """Enters into the journal, as they are now, the objects that a request may change."""
        journal = self._admin.journal
        if target.verb == "deletecollection":
            for obj in self._selected(target):
                if ref := self._ref(target, obj["metadata"]["name"]):
                    kind = {"apiVersion": ref.resource.api_version, "kind": ref.kind}
                    journal.setdefault(ref, kind | obj)
        elif (ref := self._ref(target, target.name)) and ref not in journal:
            stored = self._admin.read(ref)
            if stored or target.verb != "delete":  # a patch or an update may create it
                journal[ref] = stored

    def _selected(self, target: Target) -> list[Obj]:
        resource = self._admin.api.resource_called(target.group, target.resource)
        query = urlencode({k: v for k, v in target.query.items() if k.endswith("Selector")})
        try:
            path = resource and f"{resource.path(target.namespace)}?{query}"
            return list(self._admin.api.call("GET", path)["items"] or ()) if path else []
        except ApiError:  # the request itself will be refused, with the cause
            return []

    def _ref(self, target: Target, name: str) -> Ref | None:
        plural = target.resource.partition("/")[0]
        resource = self._admin.api.resource_called(target.group, plural)
        if not (name and resource) or plural == "bindings" or plural.endswith("reviews"):
            return None  # nothing is stored
        return Ref(resource, resource.kind, target.namespace if resource.namespaced else "", name)


def _name_in(body: Any) -> str:
    return str((body.get("metadata") or {}).get("name") or "") if isinstance(body, dict) else ""
