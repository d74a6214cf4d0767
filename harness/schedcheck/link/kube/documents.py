"""Turns a body in any of the API's encodings into the object, or part of one, that it spells."""

import zlib
from typing import Any

import msgspec
import yaml

from schedcheck.link.kube import protobuf
from schedcheck.objects import Obj

_GZIP = b"\x1f\x8b"
_LARGEST = 4 << 20  # over the apiserver's own limit on a request
_PRECONDITIONS = ("/metadata/uid", "/metadata/resourceVersion")


def read(body: bytes, content_type: str) -> Obj | None:
    """Decodes a body, or gives None. In a patch, a field that is removed has the value None."""
    try:
        document = _decode(inflate(body), content_type)
    except (ValueError, RecursionError, msgspec.DecodeError, yaml.YAMLError):
        return None
    if isinstance(document, list) and "json-patch" in content_type:
        return _as_merge_patch(document)
    return document if isinstance(document, dict) else None


def inflate(body: bytes) -> bytes:
    if not body.startswith(_GZIP):
        return body
    try:
        return zlib.decompressobj(wbits=31).decompress(body, _LARGEST)
    except zlib.error:
        return body


def _decode(body: bytes, content_type: str) -> Any:
    if body.startswith(protobuf.MAGIC):
        return protobuf.decode(body)
    try:
        return msgspec.json.decode(body)
    except msgspec.DecodeError:
        if "yaml" not in content_type:
            raise
    return yaml.safe_load(body)


def _as_merge_patch(operations: list[Any]) -> Obj:
    """Turns a JSON patch into a merge patch. Positions in a list become keys, such as "0"."""
    merged: Obj = {}
    for operation in operations:
        match operation:
            case {"op": "test", "path": path} if path not in _PRECONDITIONS:
                pass
            case {"op": "move" | "copy", "path": str(path)}:  # the value is not in the patch
                _put(merged, path, {})
            case {"path": str(path)}:
                _put(merged, path, operation.get("value"))
    return merged


def _put(document: Obj, pointer: str, value: Any) -> None:
    keys = [key.replace("~1", "/").replace("~0", "~") for key in pointer.split("/")[1:]]
    if not keys:
        document.update(value if isinstance(value, dict) else {})
        return
    for key in keys[:-1]:
        inner = document.get(key)
        if isinstance(inner, list):
            document[key] = {str(index): item for index, item in enumerate(inner)}
        elif not isinstance(inner, dict):
            document[key] = {}
        document = document[key]
    document[f"-{len(document)}" if keys[-1] == "-" else keys[-1]] = value
