"""Reads JSON values piece by piece, so that a dump is never in memory as a whole."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from schedcheck.documents.limits import MAX_OBJECT, TOO_DEEP, too_large
from schedcheck.documents.text import CHUNK_BYTES
from schedcheck.documents.where import Where
from schedcheck.documents.yaml_parser import given_twice
from schedcheck.errors import InputError

_SPACE = re.compile(r"[\s\ufeff]*")  # files that were joined keep their byte order marks
_LONGEST_WORD = len("-Infinity")


class JsonParser:
    """Has the methods with which `YamlParser` reads a dump. The `json` module builds the values."""

    def __init__(self, chunks: Iterator[str], path: Path) -> None:
        self._chunks, self._path = chunks, path
        self._buffer, self._ended = "", False
        self._position = 0
        self._line, self._lines_counted_to = 1, 0
        self._decode = json.JSONDecoder(object_pairs_hook=self._mapping).raw_decode

    def documents(self) -> Iterator[None]:
        """Stops before each value of the file. A `---` may stand between them."""
        while self._peek():
            if not self._take("---"):
                yield None

    def value(self) -> Any:
        self._peek()
        try:
            value, end = self._decode(self._buffer, self._position)
        except json.JSONDecodeError as error:
            raise self._invalid(error) from None
        except RecursionError:
            raise self._error(TOO_DEEP) from None
        except ValueError:
            raise self._error("a number is too long") from None
        if end - self._position > MAX_OBJECT:
            raise self._error(f"one object {too_large(MAX_OBJECT)}")
        self._position = end
        return value

    def here(self) -> Where:
        self._peek()
        return Where(self._path, self._count_lines())

    def keys(self) -> Iterator[str] | None:
        return (self._key() for _ in self._until("}")) if self._take("{") else None

    def elements(self) -> Iterator[None] | None:
        return self._until("]") if self._take("[") else None

    def _mapping(self, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        mapping = dict(pairs)
        if len(mapping) < len(pairs):
            [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
            raise self._error(f"{given_twice(key)} in the object that begins here")
        return mapping

    def _key(self) -> str:
        if self._peek() == '"':
            key: str = self.value()
            if self._take(":"):
                return key
        raise self._expected("a key and a colon")

    def _until(self, closing: str) -> Iterator[None]:
        if self._take(closing):
            return
        yield None
        while self._take(","):
            yield None
        if not self._take(closing):
            raise self._expected(f"a comma or {closing}")

    def _take(self, mark: str) -> bool:
        """Passes `mark` if it comes next."""
        self._peek()
        if not self._buffer.startswith(mark, self._position):
            return False
        self._position += len(mark)
        return True

    def _peek(self) -> str:
        """Passes spaces, buffers room for a whole object, and returns the next character."""
        while True:
            self._position = _SPACE.match(self._buffer, self._position).end()  # type: ignore[union-attr]
            if self._ended or len(self._buffer) - self._position > MAX_OBJECT:
                return self._buffer[self._position : self._position + 1]
            self._count_lines()
            more = list(islice(self._chunks, 1 + 2 * MAX_OBJECT // CHUNK_BYTES))
            self._buffer, self._ended = "".join([self._buffer[self._position :], *more]), not more
            self._position = self._lines_counted_to = 0

    def _count_lines(self) -> int:
        self._line += self._buffer.count("\n", self._lines_counted_to, self._position)
        self._lines_counted_to = self._position
        return self._line

    def _invalid(self, error: json.JSONDecodeError) -> InputError:
        at_end = error.pos > len(self._buffer) - _LONGEST_WORD
        unended = at_end or error.msg.startswith("Unterminated")
        if unended and not self._ended:
            return self._error(f"one object {too_large(MAX_OBJECT)}")
        self._position = error.pos
        return self._error(f"not valid JSON: {'it is cut short' if unended else error.msg}")

    def _expected(self, what: str) -> InputError:
        cause = f"expected {what}" if self._peek() else "it is cut short"
        return self._error(f"not valid JSON: {cause}")

    def _error(self, cause: str) -> InputError:
        return Where(self._path, self._count_lines()).error(cause)
