"""Builds JSON-like values from libyaml's events, so that a limit is met before the work is done.

Scalars are typed as in YAML 1.1, except that keys and dates stay text. A repeated key is refused.
"""

import contextlib
import functools
import math
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from schedcheck.documents.limits import (
    ALIAS_FACTOR,
    MAX_DEPTH,
    MAX_OBJECT,
    MAX_VALUES,
    MAX_WRITTEN_OUT,
    TOO_DEEP,
    too_large,
)
from schedcheck.documents.where import Lines, Where
from schedcheck.errors import InputError

_TAG = "tag:yaml.org,2002:"
_TYPED_TAGS = {_TAG + name for name in ("null", "bool", "int", "float")}
_TEXT_TAGS = {None, "!", *(_TAG + name for name in ("str", "timestamp", "binary", "value"))}
_LONGEST_NUMBER = 1000
_LONGEST_INTEGER = 30  # kubectl does not quote text such as 0x and forty digits
_SCALARS: Any = yaml.SafeLoader("")
_PLAINER = {  # what libyaml says, and what we say instead
    "found character that cannot start any token": "not valid YAML: a tab, @, ` or % is misplaced",
    "exceeded maximum nesting depth": TOO_DEEP,
}


class _Anchor(NamedTuple):
    """An anchored value, and what each alias of it adds to the file."""

    value: Any
    text: str | None  # as written, if it is a scalar
    lines: "Lines | None"
    values: int
    characters: int
    height: int


class YamlParser:
    """Reads a whole `document` with its lines, or a dump piece by piece. Aliases are shared."""

    def __init__(self, chunks: Iterable[str], path: Path) -> None:
        self._path = path
        self._input = _Input(chunks)
        self._loader: Any = yaml.CSafeLoader(self._input)
        self._next_event: Callable[[], Any] = self._loader.get_event
        self._anchors: dict[str, _Anchor] = {}
        self._values = self._characters = 0  # so far, with aliases written out
        self._aliased_values = self._aliased_characters = 0
        self._deepest = 0
        self._max_values = self._max_characters = self._max_index = math.inf

    @contextlib.contextmanager
    def reporting_errors(self) -> Iterator[None]:
        """Turns libyaml's errors into messages with the file and line."""
        try:
            yield
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else None
            cause = _PLAINER.get(str(error.problem), f"not valid YAML: {error.problem}")
            if error.context_mark and error.context_mark.line + 1 != line:
                cause += f", {error.context} that begins on line {error.context_mark.line + 1}"
            raise Where(self._path, line).error(cause) from None
        except yaml.reader.ReaderError as error:
            where = Where(self._path, self._input.line_of(chr(error.character)))
            raise where.error(f"not valid YAML: {error.reason} (U+{error.character:04X})") from None

    def documents(self) -> Iterator[None]:
        """Stops before each document, for the caller to read it."""
        self._next_event()
        while type(self._next_event()) is yaml.DocumentStartEvent:
            yield None
            self._next_event()

    def document(self) -> tuple[Any, Where]:
        """Reads the next value with the line of each part, within the limits on a whole file."""
        self._max_values, self._max_characters = MAX_VALUES, MAX_WRITTEN_OUT
        event = self._next_event()
        lines = self._lines_for(event)
        return self._build(event, 0, lines), Where(self._path, event.start_mark.line + 1, lines)

    def value(self) -> Any:
        """Reads the next value, within the limit on one object of a dump."""
        event = self._next_event()
        self._max_index = event.start_mark.index + MAX_OBJECT
        return self._build(event, 0, None)

    def here(self) -> Where:
        return Where(self._path, self._loader.peek_event().start_mark.line + 1)

    def keys(self) -> Iterator[str] | None:
        """Enters the mapping that comes next, if one does. Read a value after each key."""
        if not self._enter(yaml.MappingStartEvent):
            return None
        return (self._key(self._next_event()) for _ in self._until(yaml.MappingEndEvent))

    def elements(self) -> Iterator[None] | None:
        """Enters the list that comes next, if one does, and stops before each element."""
        return self._until(yaml.SequenceEndEvent) if self._enter(yaml.SequenceStartEvent) else None

    def _enter(self, start: type) -> bool:
        """Passes the start of a collection, unless an alias may need the whole of it."""
        if not self._loader.check_event(start) or self._loader.peek_event().anchor:
            return False
        self._next_event()
        return True

    def _until(self, end: type) -> Iterator[None]:
        while type(self._loader.peek_event()) is not end:
            yield None
        self._next_event()

    def _build(self, event: Any, depth: int, lines: "Lines | None") -> Any:
        """Builds the value that begins with `event`, and fills in `lines` if it is given."""
        if not event.anchor:
            return self._written(event, depth, lines)
        if type(event) is yaml.AliasEvent:
            return self._alias(event, depth)
        values, characters, deepest = self._values, self._characters, self._deepest
        self._deepest = depth
        value = self._written(event, depth, lines)
        self._anchors[event.anchor] = _Anchor(
            value=value,
            text=getattr(event, "value", None),
            lines=lines,
            values=self._values - values,
            characters=self._characters - characters,
            height=self._deepest - depth,
        )
        self._deepest = max(self._deepest, deepest)
        return value

    def _written(self, event: Any, depth: int, lines: "Lines | None") -> Any:
        is_scalar = type(event) is yaml.ScalarEvent
        self._count(event, 1, len(event.value) if is_scalar else 0, depth)
        if is_scalar:
            try:
                return _plain(event.value) if event.implicit[0] else _tagged(event.tag, event.value)
            except ValueError as error:
                raise self._error(event, str(error)) from None
        if type(event) is yaml.MappingStartEvent:
            return self._mapping(depth + 1, lines)
        return self._list(depth + 1, lines)

    def _list(self, depth: int, lines: "Lines | None") -> list[Any]:
        items: list[Any] = []
        inner = None
        while type(event := self._next_event()) is not yaml.SequenceEndEvent:
            if lines is not None:
                inner = self._lines_for(event)
                lines[len(items)] = event.start_mark.line + 1, inner
            items.append(self._build(event, depth, inner))
        return items

    def _mapping(self, depth: int, lines: "Lines | None") -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        sources: list[dict[str, Any]] = []
        inner = None
        while type(key_event := self._next_event()) is not yaml.MappingEndEvent:
            key, event = self._key(key_event), self._next_event()
            if lines is not None:
                inner = self._lines_for(event)
                lines[key] = key_event.start_mark.line + 1, inner
            if key == "<<" and not getattr(key_event, "style", None):
                where = Where(self._path, key_event.start_mark.line + 1)
                sources += merge_sources(self._build(event, depth, inner), where)
            elif key in mapping:
                raise self._error(key_event, given_twice(key))
            else:
                mapping[key] = self._build(event, depth, inner)
        return merge(mapping, sources) if sources else mapping

    def _key(self, event: Any) -> str:
        key: str | None = None
        if type(event) is yaml.ScalarEvent:
            key = event.value
            if event.anchor:
                self._build(event, 0, None)
        elif type(event) is yaml.AliasEvent:
            key = self._anchor(event).text
        if key is None:
            raise self._error(event, "a key must be a plain word; quote text that has {braces}")
        self._characters += len(key)  # checked when its value is counted
        return key

    def _alias(self, event: Any, depth: int) -> Any:
        anchor = self._anchor(event)
        self._count(event, anchor.values, anchor.characters, depth + anchor.height)
        self._aliased_values += anchor.values
        self._aliased_characters += anchor.characters
        aliased = self._aliased_values + self._aliased_characters // 100
        if aliased > MAX_VALUES + ALIAS_FACTOR * (self._values - self._aliased_values):
            limit = f"{MAX_VALUES} values and {ALIAS_FACTOR} for each that is written"
            raise self._error(event, f"its aliases stand for more than the limit of {limit}")
        return anchor.value

    def _anchor(self, alias: Any) -> _Anchor:
        if alias.anchor not in self._anchors:
            raise self._error(alias, f"not valid YAML: *{alias.anchor} follows no complete anchor")
        return self._anchors[alias.anchor]

    def _lines_for(self, event: Any) -> "Lines | None":
        if type(event) is yaml.AliasEvent:
            return self._anchor(event).lines
        return None if type(event) is yaml.ScalarEvent else {}

    def _count(self, event: Any, values: int, characters: int, depth: int) -> None:
        """Adds to the totals, and refuses the file once it is past a limit."""
        self._values += values
        self._characters += characters
        if depth > self._deepest:
            self._deepest = depth
            if depth > MAX_DEPTH:
                raise self._error(event, TOO_DEEP)
        if self._values > self._max_values:
            raise self._error(event, f"holds more than {MAX_VALUES} values, aliases written out")
        if self._characters > self._max_characters:
            raise self._error(event, f"{too_large(MAX_WRITTEN_OUT)}, aliases written out")
        if event.end_mark.index > self._max_index:
            raise self._error(event, f"one object {too_large(MAX_OBJECT)}")

    def _error(self, event: Any, cause: str) -> InputError:
        return Where(self._path, event.start_mark.line + 1).error(cause)


class _Input:
    """Hands text to libyaml, which checks the characters of a chunk before it asks for the next."""

    def __init__(self, chunks: Iterable[str]) -> None:
        self._chunks, self._chunk, self._line = iter(chunks), "", 1

    def read(self, size: int = -1, /) -> str:
        self._line += self._chunk.count("\n")
        self._chunk = next(self._chunks, "")
        return self._chunk

    def line_of(self, character: str) -> int:
        return self._line + self._chunk.partition(character)[0].count("\n")


def merge_sources(value: Any, where: Where) -> list[dict[str, Any]]:
    """The mappings that the value of a `<<` key names."""
    sources = value if isinstance(value, list) else [value]
    if not all(isinstance(source, dict) for source in sources):
        raise where.error("<< takes a mapping, or a list of them")
    return sources


def merge(own: dict[str, Any], sources: list[dict[str, Any]]) -> dict[str, Any]:
    """Joins mappings. An earlier source wins over a later one, and own keys over all."""
    merged: dict[str, Any] = {}
    for source in reversed(sources):
        merged |= source
    return merged | own


def given_twice(key: str) -> str:
    return f"the key {key[:100]!r} is given twice"


def _plain(text: str) -> Any:
    """The value of a scalar with no quotes and no tag."""
    return text if len(text) > _LONGEST_NUMBER else _resolved(text)


@functools.lru_cache(maxsize=2**14)
def _resolved(text: str) -> Any:
    tag = _SCALARS.resolve(yaml.ScalarNode, text, (True, False))
    if tag not in _TYPED_TAGS:
        return text
    if tag == f"{_TAG}int" and (len(text) > _LONGEST_INTEGER or _has_no_digits(text)):
        return text
    return _tagged(tag, text)


def _has_no_digits(integer: str) -> bool:
    return integer.strip("+-_") in ("0x", "0b")


def _tagged(tag: str | None, text: str) -> Any:
    """The value of a scalar of a known type. Raises ValueError with the cause if it has none."""
    if tag in _TEXT_TAGS:
        return text
    if tag not in _TYPED_TAGS:
        raise ValueError(f"the tag {tag} is not supported")
    try:
        if len(text) > _LONGEST_NUMBER:
            raise ValueError
        value = _SCALARS.yaml_constructors[tag](_SCALARS, yaml.ScalarNode(tag, text))
    except (ValueError, KeyError, IndexError, OverflowError):
        raise ValueError(f"{text[:40]!r} is not a usable {tag.removeprefix(_TAG)}") from None
    if isinstance(value, float) and not math.isfinite(value):
        raise ValueError(f"{text} is not a finite number")
    return value
