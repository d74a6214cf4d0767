"""Keeps the wanted fields of a value, and checks their types.

A shape is `str`, `int`, `bool`, a function, `[shape]`, `{"*": shape}` for a mapping with any keys,
or a mapping of fields, of which those that end in "!" are required. A null counts as left out.
"""

import datetime
import sys
from collections.abc import Callable
from typing import Any, TypeAlias

from schedcheck.rules import parse_quantity

Reader: TypeAlias = Callable[[Any], Any]
_LONGEST_QUANTITY = 100
_WORDS = {str: "text; quote it", int: "a whole number", bool: "true or false"}


class Misshapen(Exception):
    def __init__(self, cause: str, *trail: str) -> None:
        self.cause, self.trail = cause, list(trail)

    def __str__(self) -> str:
        return f"{'.'.join(reversed(self.trail))} {self.cause}".strip()


def quantity(value: Any) -> str:
    text = str(value) if type(value) in (str, int, float) else ""
    try:
        if len(text) > _LONGEST_QUANTITY:
            raise ValueError
        parse_quantity(text)
    except ValueError:
        raise Misshapen(f"must be a quantity such as 500m or 2Gi, not {text[:40]!r}") from None
    return sys.intern(text)


def time(value: Any) -> float:
    """Reads a time, as seconds since 1970."""
    try:
        moment = datetime.datetime.fromisoformat(value)
        return moment.replace(tzinfo=moment.tzinfo or datetime.UTC).timestamp()
    except (TypeError, ValueError):
        raise Misshapen("must be a time such as 2025-01-31T12:00:00Z") from None


def short_text(value: Any) -> str:
    """Reads a text, and keeps as much of it as could be a name."""
    if type(value) is not str:
        raise Misshapen(f"must be {_WORDS[str]}")
    return value[:253]


def one_of(*words: str) -> Reader:
    def read(value: Any) -> str:
        if value not in words:
            raise Misshapen(f"must be one of {', '.join(filter(None, words))}")
        return sys.intern(value)

    return read


def reader(shape: Any) -> Reader:
    """Makes the function that reads a value of this shape, or raises `Misshapen`."""
    if isinstance(shape, list):
        return _list(reader(shape[0]))
    if isinstance(shape, dict):
        return _map(reader(shape["*"])) if "*" in shape else _fields(shape)
    return _scalar(shape) if shape in _WORDS else shape


def _scalar(kind: type) -> Reader:
    def read(value: Any) -> Any:
        if type(value) is not kind:
            raise Misshapen(f"must be {_WORDS[kind]}")
        return value

    return read


def _list(read_item: Reader) -> Reader:
    def read(value: Any) -> list[Any]:
        if type(value) is not list:
            raise Misshapen("must be a list")
        return [read_item(item) for item in value]

    return read


def _map(read_part: Reader) -> Reader:
    def read(value: Any) -> dict[str, Any]:
        if type(value) is not dict:
            raise Misshapen("must be a mapping")
        kept = {}
        try:
            for key, part in value.items():
                if part is not None:
                    kept[sys.intern(key)] = read_part(part)
        except Misshapen as error:
            error.trail.append(key)
            raise
        return kept

    return read


def _fields(shape: dict[str, Any]) -> Reader:
    fields: dict[str, tuple[str, Reader]] = {}  # with the name, so that all objects share one copy
    for key, part_shape in shape.items():
        name = key.rstrip("!")
        fields[name] = name, reader(part_shape)
    required = [key[:-1] for key in shape if key.endswith("!")]
    spellings = {key.lower(): key for key in fields}

    def read(value: Any) -> dict[str, Any]:
        if type(value) is not dict:
            raise Misshapen("must be a mapping")
        kept = {}
        try:
            for key, part in value.items():
                if field := fields.get(key):
                    name, read_part = field
                    if part is not None:
                        kept[name] = read_part(part)
                elif meant := spellings.get(key.strip().lower()):
                    raise Misshapen(f"must be spelt {meant}")
        except Misshapen as error:
            error.trail.append(key)
            raise
        for key in required:
            if key not in kept:
                raise Misshapen("is missing", key)
        return kept

    return read
