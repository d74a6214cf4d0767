"""Reads the output of `kubectl get -o yaml` or `-o json`, or manifests written by hand."""

import difflib
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

import msgspec

from refsched import documents
from refsched.documents import BadInput, Place
from refsched.objects import KINDS, Kind, Object

MAX_BYTES = 512 * 2**20

_SUFFIXES = (".yaml", ".yml", ".json")
_BY_LOWER_CASE = {name.lower(): kind for name, kind in KINDS.items()}
_OTHER_CORE_KINDS = {
    *("binding", "componentstatus", "configmap", "endpoints", "event", "limitrange"),
    *("podtemplate", "resourcequota", "secret", "serviceaccount"),
}


def read(paths: Iterable[str]) -> list[Object]:
    """Reads the kinds that scheduling uses from files and folders. `-` is standard input."""
    objects: list[Object] = []
    for path in paths:
        for file in _files(path):
            for document, place in documents.read(file, MAX_BYTES):
                try:
                    objects += _objects(document, place)
                except RecursionError:
                    raise BadInput(f"{place.file}: {documents.TOO_DEEP}") from None
    return objects


def _files(path: str) -> list[str]:
    if path == "-" or not Path(path).is_dir():
        return [path]
    named = (file for file in Path(path).rglob("[!.]*") if file.suffix.lower() in _SUFFIXES)
    files = sorted(str(file) for file in named if file.is_file())
    if not files:
        raise BadInput(f"{path}: holds no {', '.join(_SUFFIXES)} file")
    return files


def _objects(document: Any, place: Place, name: str = "", version: Any = None) -> Iterator[Object]:
    """Yields a document's objects. Items of a typed list default to its `name` and `version`."""
    if isinstance(document, list):
        for number, item in enumerate(document):
            yield from _objects(item, place / number, name, version)
        return
    if not isinstance(document, dict):
        raise place.error("expected Kubernetes objects, as from `kubectl get -o yaml`")
    name, version = document.get("kind") or name, document.get("apiVersion") or version
    name = name.strip() if isinstance(name, str) else ""
    if not name:
        cut = "; was the list cut short?" if "items" in document else ""
        raise place.error(f"this object has no kind{cut}")
    if name.lower() == "list" or (name.lower().endswith("list") and "items" in document):
        items = document.get("items", "")
        if not isinstance(items, list | None):
            raise place.error(f"this {name} has no list of `items`")
        item_kind = name[: -len("list")]
        yield from _objects(items or [], place / "items", item_kind, version if item_kind else None)
        return
    group = None if version is None else str(version).strip().rpartition("/")[0]
    try:
        kind = _kind(name, group)
    except ValueError as error:
        raise (place / "kind").error(str(error)) from None
    if kind:
        yield _object(document, kind, place)


@lru_cache(maxsize=256)
def _kind(name: str, group: str | None) -> Kind | None:
    """Finds a kind, or None if scheduling does not use it. Raises ValueError for a mistake."""
    lower = name[:100].lower()
    if group and "." in group and group not in {known.group for known in KINDS.values()}:
        return None  # a custom resource may call itself Node or Service too
    if kind := _BY_LOWER_CASE.get(lower):
        if group in (None, kind.group):
            return kind
        version = f"{kind.group}/{kind.version}".lstrip("/")
        raise ValueError(f"a {kind.name} has the apiVersion {version}")
    if lower in ("status", "table") and group in (None, ""):
        raise ValueError(f"this is an apiserver's {name}, and not the objects")
    in_group = [key for key, known in _BY_LOWER_CASE.items() if group in (None, known.group)]
    near = difflib.get_close_matches(lower, in_group, n=1, cutoff=0.8)
    if lower not in _OTHER_CORE_KINDS and (near or group == ""):
        hint = f"; did you mean {_BY_LOWER_CASE[near[0]].name}?" if near else " in v1"
        raise ValueError(f"unknown kind {name[:100]!r}{hint}")
    return None


def _object(manifest: dict[str, Any], kind: Kind, place: Place) -> Object:
    """Converts a manifest, with the namespace and UID that an apiserver would give it."""
    obj = kind.convert(manifest)
    if obj.unreadable or not obj.name:
        problem = obj.unreadable or "it has no metadata.name"
        called = f"{kind.name} {obj.name}".strip()
        raise place.within(problem).error(f"{called}: {problem}")
    namespace = (obj.namespace or "default") if kind.namespaced else ""
    uid = obj.uid or f"{namespace}/{obj.name}"
    meta = msgspec.structs.replace(obj.metadata, namespace=namespace, uid=uid)
    return msgspec.structs.replace(obj, metadata=meta)
