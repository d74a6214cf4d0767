"""Turns the bytes of a user's file into text."""

import codecs
import itertools
import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from schedcheck.documents.limits import too_large
from schedcheck.documents.where import Where

CHUNK_BYTES = 2**16


def read_chunks(source: Path | int, where: Where, limit: int) -> Iterator[str]:
    """Yields the text of a file or descriptor that holds up to `limit` bytes of UTF-8, 16 or 32."""
    line = 1
    try:
        with open(source, "rb") as file:  # noqa: PTH123 - a descriptor is no Path
            blocks = _blocks(file, where, limit)
            first = next(blocks, b"")
            encoding = json.detect_encoding(first)
            for chunk in codecs.iterdecode(itertools.chain([first], blocks), encoding):
                line += chunk.count("\n")
                yield chunk
    except OSError as error:
        raise where.error(f"cannot be read: {error.strerror}") from None
    except UnicodeDecodeError as error:
        line += error.object[: error.start].decode(error.encoding).count("\n")
        cause = f"not {error.encoding.upper()} text: {error.reason}; save the file as UTF-8"
        raise Where(where.path, line).error(cause) from None


def _blocks(file: BinaryIO, where: Where, limit: int) -> Iterator[bytes]:
    """Yields the file's bytes. They are counted too, since a pipe states no size."""
    stated, count = os.fstat(file.fileno()).st_size, 0
    while block := file.read(CHUNK_BYTES):
        count += len(block)
        if max(stated, count) > limit:
            raise where.error(too_large(limit))
        yield block
