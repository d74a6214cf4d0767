"""Applies a subject's manifests to a cluster."""

from collections.abc import Sequence
from weakref import WeakKeyDictionary

from schedcheck.clusters.admin import Admin, retry_until_known
from schedcheck.clusters.api import ApiError
from schedcheck.documents import Where
from schedcheck.objects import Obj

CRD = "CustomResourceDefinition"
_FIRST = (CRD, "Namespace")
_defined: WeakKeyDictionary[Admin, dict[str, Obj]] = WeakKeyDictionary()


def apply_all(admin: Admin, manifests: Sequence[tuple[Obj, Where]]) -> None:
    """Applies the manifests. One of a kind that the cluster lacks is an add-on's, and left out."""
    specs = (manifest.get("spec") or {} for manifest, _ in manifests if manifest["kind"] == CRD)
    own = [spec["names"].get("kind") for spec in specs if isinstance(spec.get("names"), dict)]
    for manifest, where in sorted(manifests, key=lambda each: each[0]["kind"] not in _FIRST):
        try:
            if (kind := manifest["kind"]) == CRD:
                _define(admin, manifest)
            elif kind in own or admin.api.resource(kind, manifest.get("apiVersion", "")):
                _apply(admin, manifest)
        except ApiError as error:
            raise refusal(error, where) from None


def refusal(error: ApiError, where: Where) -> Exception:
    """The error to raise for a manifest that was not applied."""
    return where.error(f"the apiserver refused this: {error}") if is_mistake(error) else error


def is_mistake(error: ApiError) -> bool:
    return 400 <= error.status < 500 and error.status not in (401, 429)


@retry_until_known
def _apply(admin: Admin, manifest: Obj) -> None:
    meta = manifest["metadata"]
    ref = admin.ref(manifest["kind"], "", meta["namespace"], manifest.get("apiVersion", ""))
    if ref.namespace:
        admin.ensure_namespace(ref.namespace)
    admin.apply(manifest | {"metadata": meta | {"namespace": ref.namespace}})


def _define(admin: Admin, manifest: Obj) -> None:
    """Applies a CRD once for as long as the cluster lives. No webhook converts its objects."""
    name, defined = manifest["metadata"].get("name", ""), _defined.setdefault(admin, {})
    if defined.get(name) != manifest:
        meta = manifest["metadata"] | {"namespace": ""}
        spec = {k: v for k, v in (manifest.get("spec") or {}).items() if k != "conversion"}
        admin.apply(manifest | {"metadata": meta, "spec": spec, "status": {}})
        admin.journal.pop(admin.ref(CRD, name), None)
        defined[name] = manifest
