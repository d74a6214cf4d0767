"""Reads a user's YAML file whole: JSON-like values, and where each came from."""

import contextlib
import functools
import gc
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from schedcheck.documents.limits import MAX_BYTES
from schedcheck.documents.respelling import respell
from schedcheck.documents.text import read_chunks
from schedcheck.documents.where import Where
from schedcheck.documents.yaml_parser import YamlParser


def read_text(path: Path, limit: int = MAX_BYTES) -> str:
    return "".join(read_chunks(path, Where(path), limit))


def read_all(path: Path) -> list[tuple[Any, Where]]:
    """The file's documents, less the empty ones."""
    return _documents(read_text(path), path)


def read_one(path: Path) -> tuple[Any, Where]:
    documents = read_all(path)
    if not documents:
        raise Where(path).error("is empty")
    if len(documents) > 1:
        raise documents[1][1].error("a second YAML document begins here; the file may hold one")
    return documents[0]


def read_embedded(text: str, where: Where) -> list[tuple[Any, Where]]:
    """The documents in a text that a file holds. Lines are right if it is a `|` block."""
    text = text.encode(errors="replace").decode()  # a name from the command line may be any bytes
    return _documents("\n" * (where.line or 0) + text, where.path)


@contextlib.contextmanager
def no_garbage_collection() -> Iterator[None]:
    """Pauses the collector, which would take longer over a large file than loading does."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


@no_garbage_collection()
def _documents(text: str, path: Path) -> list[tuple[Any, Where]]:
    """Copies the parsed values, so that a caller who changes one changes no cache and no alias."""
    return [(msgspec.to_builtins(value), where) for value, where in _parsed(text, path)]


@functools.lru_cache(maxsize=512)
def _parsed(text: str, path: Path) -> list[tuple[Any, Where]]:
    """Parses the text, once: a scenario is read to find it, to validate it and to collect it."""
    parser = YamlParser([respell(text)], path)
    with parser.reporting_errors():
        documents = [parser.document() for _ in parser.documents()]
    return [(value, where) for value, where in documents if value is not None]
