"""The values in an object that may hold a secret, and that no check reads.

They are told by the name and shape of their field, at any depth, so that a pod's template in a
workload or a custom resource, and a part of one in a patch, are treated as the pod is.
"""

import re
from collections.abc import Callable, Container
from dataclasses import dataclass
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


def _plain_stand_in(name: str, value: str) -> str:
    return HIDDEN


def hidden(obj: Any, stand_in: StandIn = _plain_stand_in, marks: Container[str] = ()) -> Any:
    """A copy of an object or a patch, with a stand-in for each private value.

    Keys, names and the lengths of lists stay. So do the annotations in `marks`.
    """
    hiding = _Hiding(stand_in, marks)
    if not isinstance(obj, dict):
        return hiding.within(obj, "")
    copy = {}
    for field, part in obj.items():
        hide = hiding.all_of if field in _AT_THE_TOP else hiding.within
        copy[field] = hide(part, field)
    return copy


def hidden_step(keys: Any) -> Any:
    """A step's keys, fit to be shown. A patch of a Secret or a ConfigMap shows no value at all."""
    match keys:
        case {"kind": str(kind), "merge": merge} if kind.lower().startswith(
            ("secret", "configmap")
        ):
            return {**keys, "merge": _Hiding(_plain_stand_in, ()).all_of(merge, "")}
        case {"merge": merge}:
            return {**keys, "merge": hidden(merge)}
        case {"fields": dict(fields)}:
            shown = {path: _hidden_at(str(path), value) for path, value in fields.items()}
            return {**hidden(keys), "fields": shown}
    return hidden(keys)


def _hidden_at(path: str, value: Any) -> Any:
    """A value, or a stand-in if any of it would be private at this dotted path of an object."""
    nested = value
    for field in reversed(path.split(".")):
        nested = {field: nested}
    return value if hidden(nested) == nested else HIDDEN


@dataclass(frozen=True)
class _Hiding:
    stand_in: StandIn
    marks: Container[str]

    def all_of(self, value: Any, name: str) -> Any:
        if isinstance(value, dict):
            return {key: self.all_of(part, str(key)) for key, part in value.items()}
        if isinstance(value, list):
            return [self.all_of(part, name) for part in value]
        return value if value in (None, "") else self.stand_in(name, str(value))

    def within(self, value: Any, field: str) -> Any:
        if isinstance(value, list):
            if field in _LISTS:
                return self.all_of(value, field)
            if field in _NAMED_VALUES:
                return [self._named_value(entry) for entry in value]
            return [self.within(part, "") for part in value]
        if not isinstance(value, dict):
            return value
        if field in _MAPS:
            return self.all_of(value, field)
        if field == "annotations":
            return {key: self._annotation(str(key), text) for key, text in value.items()}
        copy = {key: self.within(part, key) for key, part in value.items()}
        if field in _ONE_FIELD and _ONE_FIELD[field] in copy:
            copy[_ONE_FIELD[field]] = self.all_of(copy[_ONE_FIELD[field]], "")
        return copy

    def _named_value(self, entry: Any) -> Any:
        if not isinstance(entry, dict):
            return self.all_of(entry, "")
        if "value" not in entry:
            return entry
        return entry | {"value": self.all_of(entry["value"], str(entry.get("name")))}

    def _annotation(self, key: str, text: Any) -> Any:
        if key not in self.marks and _is_private_annotation(key, str(text)):
            return self.all_of(text, key)
        return text


def _is_private_annotation(key: str, text: str) -> bool:
    """Whether it holds a copy of an object, as `kubectl apply` leaves one, or else a secret."""
    if _COPY_OF_OBJECT.search(key) or _MANIFEST.search(text):
        return True
    return looks_secret(key.rpartition("/")[2]) or any(secrets_in(text))
