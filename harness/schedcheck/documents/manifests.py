"""Kubernetes manifests in the shapes that people keep them in."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from schedcheck.documents.reading import read_all
from schedcheck.documents.where import Where


def manifests_in(
    value: Any, where: Where, read: Callable[[Path], list[tuple[Any, Where]]] = read_all
) -> Iterator[tuple[dict[str, Any], Where]]:
    """Yields the manifests of a mapping, a `List`, a file beside `where`, or a list of these."""
    if isinstance(value, str):
        path = where.path.parent / value
        if "\n" in value.strip():
            raise where.error("this is text, not a manifest; remove the `|` before it")
        if not os.path.isfile(path):  # noqa: PTH113 - Path.is_file raises on a name too long
            raise where.error(f"there is no file {path}")
        documents = read(path)
        if not documents:
            raise where.error(f"{path} is empty")
        for document, place in documents:
            yield from _unpack(document, place)
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from manifests_in(item, where / index, read)
    else:
        yield from _unpack(value, where)


def _unpack(value: Any, where: Where) -> Iterator[tuple[dict[str, Any], Where]]:
    if isinstance(value, list):
        for index, item in enumerate(value):
            yield from _unpack(item, where / index)
    elif not isinstance(value, dict) or not isinstance(value.get("kind"), str):
        raise where.error("expected a manifest: a mapping with `kind` and `metadata`")
    elif value["kind"].endswith("List") and "items" in value:
        yield from _unpack(value["items"] or [], where / "items")
    else:
        _check_outline(value, where)
        yield value, where


def _check_outline(manifest: dict[str, Any], where: Where) -> None:
    """Checks the fields that the harness itself reads; the rest is the apiserver's to refuse."""
    meta = manifest.get("metadata")
    if not isinstance(meta, dict) or not (meta.get("name") or meta.get("generateName")):
        raise (where / "metadata").error(f"this {manifest['kind']} has no metadata.name")
    for key in ("name", "generateName", "namespace"):
        if not isinstance(meta.get(key, ""), str):
            raise (where / "metadata" / key).error(f"metadata.{key} must be text; quote it")
    for key in ("labels", "annotations"):
        if not isinstance(meta.get(key) or {}, dict):
            raise (where / "metadata" / key).error(f"metadata.{key} must be a mapping")
    if not isinstance(manifest.get("apiVersion", ""), str):
        raise (where / "apiVersion").error("apiVersion must be text, such as v1")
    for key in ("spec", "status"):
        if not isinstance(manifest.get(key) or {}, dict):
            raise (where / key).error(f"{key} must be a mapping")
