"""The values in an object that may hold a secret, and that no check reads.

They are told by the name and shape of their field, at any depth, so that a pod's template in a
workload or a custom resource, and a part of one in a patch, are treated as the pod is.
"""

import re
from collections.abc import Callable, Container
from typing import Any, TypeAlias

from schedcheck.privacy.names import looks_secret, secrets_in

HIDDEN = "[hidden]"

StandIn: TypeAlias = Callable[[str, str], str]
"""Gives the text to put in a private value's place, from the value's name and the value."""

_AT_THE_TOP = {"data", "stringData", "binaryData", "parameters"}  # the last is a StorageClass's
_LISTS = {"command", "args", "mountOptions"}
_NAMED_VALUES = {"env", "httpHeaders"}  # lists of {name, value}
_MAPS = {"volumeAttributes", "options"}
_ONE_FIELD = {"httpGet": "path", "terminated": "message", "gitRepo": "repository"}
_COPY_OF_OBJECT = re.compile(r"(last-)?applied(-\w+)?$|/original$")
_MANIFEST = re.compile(r"""\b(apiVersion|containers|env)\\?["']?:""")


def hidden(obj: Any, stand_in: StandIn = lambda *_: HIDDEN, marks: Container[str] = ()) -> Any:
    """A copy of an object or a patch, with a stand-in for each private value.

    Keys, names and the lengths of lists stay. So do the annotations in `marks`.
    """

    def everything(value: Any, name: str) -> Any:
        if isinstance(value, dict):
            return {key: everything(part, str(key)) for key, part in value.items()}
        if isinstance(value, list):
            return [everything(part, name) for part in value]
        return value if value in (None, "") else stand_in(name, str(value))

    def named_value(entry: Any) -> Any:
        if not isinstance(entry, dict):
            return everything(entry, "")
        if "value" not in entry:
            return entry
        return entry | {"value": everything(entry["value"], str(entry.get("name")))}

    def annotation(key: str, text: Any) -> Any:
        if key not in marks and _is_private_annotation(key, str(text)):
            return everything(text, key)
        return text

    def walk(value: Any, field: str) -> Any:
        if isinstance(value, list):
            if field in _LISTS:
                return everything(value, field)
            if field in _NAMED_VALUES:
                return [named_value(entry) for entry in value]
            return [walk(part, "") for part in value]
        if not isinstance(value, dict):
            return value
        if field in _MAPS:
            return everything(value, field)
        if field == "annotations":
            return {key: annotation(str(key), text) for key, text in value.items()}
        copy = {key: walk(part, key) for key, part in value.items()}
        if (private := _ONE_FIELD.get(field)) in copy:
            copy[private] = everything(copy[private], "")
        return copy

    if not isinstance(obj, dict):
        return walk(obj, "")
    return {
        field: everything(part, field) if field in _AT_THE_TOP else walk(part, field)
        for field, part in obj.items()
    }


def _is_private_annotation(key: str, text: str) -> bool:
    """Whether it holds a copy of an object, as `kubectl apply` leaves one, or else a secret."""
    if _COPY_OF_OBJECT.search(key) or _MANIFEST.search(text):
        return True
    return looks_secret(key.rpartition("/")[2]) or any(secrets_in(text))
