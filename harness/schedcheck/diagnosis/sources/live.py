"""Reads a snapshot from a cluster, with GET requests alone, through the kubeconfig given."""

import email.utils
import json
from collections.abc import Collection, Iterator
from pathlib import Path
from urllib.parse import urlencode

import urllib3
from kubernetes.client import Configuration, rest
from kubernetes.config.kube_config import KubeConfigLoader

from schedcheck.diagnosis.kinds import KINDS
from schedcheck.diagnosis.snapshot import Snapshot
from schedcheck.documents import Where, read_one
from schedcheck.objects import Obj

PAGE = 500
_TIMEOUT = urllib3.Timeout(connect=10, read=70)
_SELECTORS = {"Event": {"fieldSelector": "reason=FailedScheduling"}}


class _NotListed(Exception):
    """The kind is forbidden (403), or not served (404)."""


def read(kubeconfig: Path, context: str | None, kinds: Collection[str]) -> Snapshot:
    client, snapshot = _Client(kubeconfig, context), Snapshot()
    try:
        version = client.get("/version")["gitVersion"]
    except (_NotListed, KeyError):
        raise client.where.error(f"{client.host} does not say what version it is") from None
    began = client.now
    for kind in kinds:
        _list(client, kind, snapshot)
    if {"Pod", "Node"} <= snapshot.forbidden:
        raise client.where.error("its user may list neither pods nor nodes")
    snapshot.set_version(version)
    snapshot.now = began or snapshot.now  # nothing grows older while a large cluster is read
    return snapshot


def _list(client: "_Client", kind: str, snapshot: Snapshot) -> None:
    for version in KINDS[kind].api_versions:
        path = f"/{'apis' if '/' in version else 'api'}/{version}/{KINDS[kind].plural}"
        try:
            for item in client.items(path, _SELECTORS.get(kind, {})):
                snapshot.add(kind, item, Where(Path(path)))
        except _NotListed as refusal:
            if refusal.args[0] == 403:
                snapshot.forbidden.add(kind)
        else:
            snapshot.forbidden.discard(kind)
            if kind != "PodGroup":  # whose versions are those of different schedulers
                break
    if kind not in snapshot.forbidden:
        snapshot.known.add(kind)


class _Client:
    def __init__(self, kubeconfig: Path, context: str | None) -> None:
        self.where, self.now = Where(kubeconfig), 0.0
        document, _ = read_one(kubeconfig)
        self._settings = Configuration(host="")
        self._settings.host = ""
        try:
            base = str(kubeconfig.absolute().parent)
            KubeConfigLoader(document, context, config_base_path=base).load_and_set(self._settings)
            self._pool = rest.RESTClientObject(self._settings).pool_manager
        except Exception as error:  # the loader raises whatever a malformed file leads to
            raise self.where.error(f"is not a usable kubeconfig: {error}") from None
        self.host = self._settings.host
        if not self.host:
            raise self.where.error("names no server")

    def items(self, path: str, query: dict[str, str]) -> Iterator[Obj]:
        query = query | {"limit": str(PAGE)}
        while True:
            page = self.get(f"{path}?{urlencode(query)}")
            yield from page.get("items") or ()
            query["continue"] = page.get("metadata", {}).get("continue")
            if not query["continue"]:
                return

    def get(self, path: str) -> Obj:
        headers = {"Accept": "application/json"}
        for header in self._settings.auth_settings().values():
            if header["value"]:
                headers[header["key"]] = header["value"]
        retries = urllib3.Retry(
            3, redirect=False, backoff_factor=0.2, status_forcelist=[429], raise_on_status=False
        )
        try:
            reply = self._pool.request(
                "GET",
                self.host + path,
                headers=headers,
                timeout=_TIMEOUT,
                retries=retries,
                redirect=False,
            )
            if reply.status in (403, 404):
                raise _NotListed(reply.status)
            if reply.status != 200:
                asked = path.partition("?")[0]
                raise self.where.error(f"{self.host}{asked} answered {reply.status} {reply.reason}")
            if date := reply.headers.get("Date"):
                self.now = email.utils.parsedate_to_datetime(date).timestamp()
            return dict(json.loads(reply.data))
        except (urllib3.exceptions.HTTPError, ValueError, TypeError) as error:
            cause = getattr(error, "reason", error)
            raise self.where.error(f"cannot read from {self.host}: {cause}") from None
