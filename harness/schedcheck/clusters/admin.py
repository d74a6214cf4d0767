"""Reads and writes a cluster's objects, and keeps a journal so that writes can be undone."""

import builtins
import copy
import json
from dataclasses import dataclass, field
from typing import Any

import tenacity

from schedcheck.clusters.api import JSON, MERGE_PATCH, Api, ApiError, Resource
from schedcheck.clusters.endpoint import Endpoint
from schedcheck.objects import Obj
from schedcheck.privacy.redaction import PrivateValues
from schedcheck.processes.waiting import require

DELETE_NOW = {"gracePeriodSeconds": 0, "propagationPolicy": "Background"}
_STRICT = "?fieldValidation=Strict"  # a mistyped field is refused, from 1.25 on
_SET_BY_SERVER = {
    "resourceVersion",
    "uid",
    "creationTimestamp",
    "deletionTimestamp",
    "deletionGracePeriodSeconds",
    "generation",
    "managedFields",
    "selfLink",
}
_IMMORTAL = ("default", "kube-system")  # the apiserver refuses to delete these namespaces
_NOT_YET_KNOWN = ("no PriorityClass with name", "error looking up service account")


class UnknownKind(ApiError):
    def __init__(self, kind: str, api_version: str) -> None:
        super().__init__(404, f"this cluster has no kind {f'{api_version} {kind}'.strip()}")


@dataclass(frozen=True)
class Ref:
    resource: Resource = field(compare=False)
    kind: str
    namespace: str
    name: str

    def path(self, subresource: str = "") -> str:
        return self.resource.path(self.namespace, self.name, subresource)


def _cache_is_late(error: BaseException) -> bool:
    """Whether the error is only that the apiserver has yet to see a new class, account or CRD."""
    return isinstance(error, UnknownKind) or any(text in str(error) for text in _NOT_YET_KNOWN)


retry_until_known = tenacity.retry(
    retry=tenacity.retry_if_exception(_cache_is_late),
    stop=tenacity.stop_after_delay(5),
    wait=tenacity.wait_exponential(0.02, max=0.5),
    reraise=True,
)


def portable(manifest: Obj) -> Obj:
    """The manifest without server-set metadata, so that `kubectl get` output can be applied."""
    meta = {k: v for k, v in manifest["metadata"].items() if k not in _SET_BY_SERVER}
    return {**manifest, "metadata": meta}


def _without_foreign_uids(manifest: Obj) -> Obj:
    """Drops another cluster's UIDs, which would get a pod collected or a volume released."""
    if "uid" not in manifest["metadata"]:
        return manifest
    manifest = copy.deepcopy(manifest)
    manifest["metadata"].pop("ownerReferences", None)
    claim = (manifest.get("spec") or {}).get("claimRef")
    if isinstance(claim, dict):
        manifest["spec"]["claimRef"] = {k: v for k, v in claim.items() if k not in _SET_BY_SERVER}
    return manifest


class Admin:
    """The cluster admin's operations on objects. The namespace is `default` unless given."""

    def __init__(self, endpoint: Endpoint, written: PrivateValues | None = None) -> None:
        self.api = Api(endpoint, written)
        self.journal: dict[Ref, Obj | None] = {}
        """Each object written to, as it was before the first write; None if it did not exist."""

    def ref(self, kind: str, name: str, namespace: str = "", api_version: str = "") -> Ref:
        resource = self.api.resource(kind, api_version)
        if resource is None:
            raise UnknownKind(kind, api_version)
        return Ref(resource, kind, (namespace or "default") if resource.namespaced else "", name)

    def get(self, kind: str, name: str, namespace: str = "") -> Obj | None:
        return self.read(self.ref(kind, name, namespace))

    def read(self, ref: Ref) -> Obj | None:
        try:
            return self.api.call("GET", ref.path())
        except ApiError as error:
            if error.status == 404:
                return None
            raise

    def list(self, kind: str, namespace: str = "") -> builtins.list[Obj]:
        """The objects of a kind, in every namespace unless one is given."""
        resource = self.ref(kind, "").resource
        items = self.api.call("GET", resource.path(namespace))["items"] or []
        return [{"apiVersion": resource.api_version, "kind": kind, **item} for item in items]

    @retry_until_known
    def apply(self, manifest: Obj) -> Obj:
        """Creates the object or merges into it, its status included."""
        manifest = portable(_without_foreign_uids(manifest))
        meta = manifest["metadata"]
        where = (meta.get("name", ""), meta.get("namespace", ""), manifest.get("apiVersion", ""))
        ref = self.ref(manifest["kind"], *where)
        manifest["apiVersion"] = ref.resource.api_version
        try:
            path = ref.resource.path(ref.namespace) + _STRICT
            stored = self.api.call("POST", path, *_body(manifest))
        except ApiError as error:
            if not self._exists(ref, error):
                raise
            stored = self._merge(ref, manifest)
        else:
            ref = Ref(ref.resource, ref.kind, ref.namespace, stored["metadata"]["name"])
            self.journal.setdefault(ref, None)
            if ref.kind == "CustomResourceDefinition":
                require(lambda: self._serves(stored), f"{ref.name} to be served")
                return stored
            if ref.kind == "Node":  # the one kind that is created with its status
                return stored
        if manifest.get("status") and ref.resource.has_status:
            return self._merge(ref, {"status": manifest["status"]}, "status")
        return stored

    def ensure_namespace(self, name: str) -> None:
        if name not in _IMMORTAL and self.get("Namespace", name) is None:
            self.apply({"kind": "Namespace", "metadata": {"name": name}})

    def patch(
        self, kind: str, name: str, merge: Obj, *, namespace: str = "", subresource: str = ""
    ) -> Obj:
        return self._merge(self.ref(kind, name, namespace), merge, subresource)

    def delete(self, kind: str, name: str, namespace: str = "", *, within: float = 30) -> None:
        """Deletes with no grace period, if it exists, and waits until it is gone."""
        ref = self.ref(kind, name, namespace)
        if (stored := self.read(ref)) is None:
            return
        self.journal.setdefault(ref, stored)
        self.begin_deleting(ref)
        uid = stored["metadata"]["uid"]

        def gone() -> bool:  # a controller may make another of the same name at once
            now = self.read(ref)
            return now is None or now["metadata"]["uid"] != uid

        held_by = ", ".join(stored["metadata"].get("finalizers", ())) or "none"
        require(gone, f"{kind} {name} to go (finalizers: {held_by})", within=within)

    def begin_deleting(self, ref: Ref, *, grace: int = 0) -> None:
        try:
            self.api.call("DELETE", ref.path(), DELETE_NOW | {"gracePeriodSeconds": grace})
        except ApiError as error:
            if error.status not in (404, 409):  # 409: a namespace that is already going
                raise

    def token_for(self, namespace: str, service_account: str) -> str:
        path = self.ref("ServiceAccount", service_account, namespace).path("token")
        request = {
            "apiVersion": "authentication.k8s.io/v1",
            "kind": "TokenRequest",
            "spec": {"expirationSeconds": 24 * 3600},
        }
        return str(self.api.call("POST", path, request)["status"]["token"])

    def _serves(self, definition: Obj) -> bool:
        spec = definition["spec"]
        versions = [version["name"] for version in spec["versions"] if version["served"]]
        try:
            for version in versions:
                self.api.send("GET", f"/apis/{spec['group']}/{version}/{spec['names']['plural']}")
        except ApiError:
            return False
        return True

    def _exists(self, ref: Ref, refusal: ApiError) -> bool:
        """Whether a creation was refused since the object exists. A partial one gets 403 or 422."""
        if refusal.status == 409:
            return True
        return refusal.status in (403, 422) and bool(ref.name) and self.read(ref) is not None

    def _merge(self, ref: Ref, patch: Any, subresource: str = "") -> Obj:
        if ref not in self.journal and (before := self.read(ref)):
            self.journal[ref] = before
        return self.api.call("PATCH", ref.path(subresource) + _STRICT, patch, MERGE_PATCH)


def _body(manifest: Obj) -> tuple[Obj | bytes, str]:
    """A manifest as it is sent, with its media type.

    A claim's opaque parameters are immutable as bytes, and every patch spells them compact and
    sorted. Sent as YAML they are stored that way, as they are from kubectl.
    """
    if manifest["kind"] in ("ResourceClaim", "ResourceClaimTemplate"):
        return json.dumps(manifest, ensure_ascii=False).encode(), "application/yaml"
    return manifest, JSON
