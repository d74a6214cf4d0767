"""Checks a value against a type, and words a mismatch for the file's author."""

import difflib
import re
from collections.abc import Iterable
from typing import Any, TypeVar

import msgspec
from msgspec import inspect

from schedcheck.documents.where import Where

T = TypeVar("T")

_LONGEST_WORD = 200
_MOST_CHOICES = 40
_PLAIN = {
    "str": "text",
    "int": "a whole number",
    "float": "a number",
    "bool": "true or false",
    "array": "a list",
    "object": "a mapping",
    "null": "nothing",
}


class Words(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, rename="kebab"):
    """A mapping in a user's file. A ValueError from `__post_init__` is reported at its line."""


def unknown(what: str, word: str, valid: Iterable[str]) -> str:
    """The message for a word that is not among `valid`, with the nearest one or else a list."""
    choices = sorted(valid)
    if len(word) > _LONGEST_WORD:
        word = f"{word[:_LONGEST_WORD]}…"
    nearest = difflib.get_close_matches(word, choices, n=1)
    if not nearest:
        nearest = [choice for choice in choices if choice.lower() == word.lower()]
    if nearest:
        return f"unknown {what} {word!r}; did you mean {nearest[0]!r}?"
    if len(choices) > _MOST_CHOICES:
        choices = [*choices[:_MOST_CHOICES], "…"]
    return f"unknown {what} {word!r}; choose from {', '.join(choices)}"


def convert(value: Any, kind: type[T], where: Where) -> T:
    try:
        return msgspec.convert(value, kind)
    except msgspec.ValidationError as error:
        problem, _, trail = str(error).partition(" - at `$")
    info, name = inspect.type_info(kind), ""
    for field, index in re.findall(r"\.([\w-]+)|\[(\d+)\]", trail):
        where /= field or int(index)
        info, name = _part(info, field), field or name
    if match := re.fullmatch(r"Object contains unknown field `(.*)`", problem, re.DOTALL):
        raise (where / match[1]).error(unknown("key", match[1], _words(info)))
    if match := re.fullmatch(r"Invalid enum value '?(.*?)'?", problem, re.DOTALL):
        raise where.error(unknown(name or "value", match[1], _words(info)))
    if match := re.fullmatch(r"Object missing required field `(.*)`", problem):
        raise where.error(f"the key {match[1]!r} is missing")
    if problem.startswith("Expected"):
        problem = re.sub(r"`([a-z |]+)`", _in_plain_words, f"e{problem[1:]}")
    raise where.error(f"{name}: {problem}" if name else problem)


def _in_plain_words(types: re.Match[str]) -> str:
    names = [name for name in types[1].split(" | ") if name != "null"] or ["null"]
    return " or ".join(_PLAIN.get(name, name) for name in names)


def _options(info: inspect.Type) -> Iterable[inspect.Type]:
    return info.types if isinstance(info, inspect.UnionType) else [info]


def _part(info: inspect.Type, field: str) -> inspect.Type:
    """The type of a struct's field or, if `field` is empty, of a list's items."""
    for option in _options(info):
        if isinstance(option, inspect.StructType):
            for member in option.fields:
                if member.encode_name == field:
                    return member.type
        if isinstance(option, inspect.CollectionType) and not field:
            return option.item_type
    return inspect.AnyType()


def _words(info: inspect.Type) -> Iterable[str]:
    """The keys or the literal values that a type allows."""
    for option in _options(info):
        if isinstance(option, inspect.StructType):
            yield from (field.encode_name for field in option.fields)
        if isinstance(option, inspect.LiteralType):
            yield from map(str, option.values)
