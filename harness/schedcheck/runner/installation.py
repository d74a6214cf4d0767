"""Puts what a subject needs into the cluster, and has the reset remove what the subject made."""

import datetime
from collections import defaultdict
from collections.abc import Iterable, Sequence
from weakref import WeakKeyDictionary

from schedcheck.clusters.admin import Admin, Ref, retry_until_known
from schedcheck.clusters.api import ApiError
from schedcheck.documents import Where
from schedcheck.history.calls import Call
from schedcheck.objects import Obj
from schedcheck.subjects.subject import Subject

CRD = "CustomResourceDefinition"
_FIRST = (CRD, "Namespace")
_NOT_STORED = ("bindings", "events")  # an Event is left to the reset
_defined: WeakKeyDictionary[Admin, dict[str, Obj]] = WeakKeyDictionary()


def install(admin: Admin, subject: Subject, leases: Iterable[str]) -> None:
    """Applies its manifests. One of a kind that the cluster lacks is an add-on's, and left out."""
    manifests = [*subject.manifests, *(each for each in subject.setup if each[0]["kind"] == CRD)]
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
    for lease in leases:
        admin.ensure_namespace(lease.partition("/")[0])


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


def note_what_it_made(admin: Admin, calls: Sequence[Call], since: datetime.datetime) -> None:
    """Enters what the subject created into the journal, which the next reset undoes."""
    names: dict[tuple[str, str], set[str]] = defaultdict(set)
    for call in calls:
        request = call.request
        created = call.status == 201 or (request.verb == "create" and call.unknown)
        if created and "/" not in request.resource and request.resource not in _NOT_STORED:
            names[request.group, request.resource].add(request.name)
    for (group, plural), asked in names.items():
        if resource := admin.api.resource_called(group, plural):
            for meta in (each["metadata"] for each in _listed(admin, resource.path())):
                named = meta["name"] in asked or ("" in asked and "generateName" in meta)
                born = datetime.datetime.fromisoformat(meta["creationTimestamp"])
                if named and born >= since.replace(microsecond=0):
                    ref = Ref(resource, resource.kind, meta.get("namespace", ""), meta["name"])
                    admin.journal.setdefault(ref, None)


def _listed(admin: Admin, path: str) -> list[Obj]:
    """The objects at a path. A review, such as a TokenReview, is created and cannot be listed."""
    try:
        return list(admin.api.call("GET", path)["items"] or ())
    except ApiError as error:
        if error.status not in (404, 405):
            raise
        return []
