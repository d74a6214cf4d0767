"""A child's output: its beginning and its end are kept, and secrets are not."""

from collections.abc import Sequence
from pathlib import Path
from typing import IO

HEAD_BYTES = 8 * 2**20
TAIL_BYTES = 64 * 2**10
_LINE_BYTES = 64 * 2**10


class Log:
    def __init__(self, path: Path, secrets: Sequence[str] = (), limit: int = HEAD_BYTES) -> None:
        self._path = path
        self._secrets = [secret.encode() for secret in secrets]
        self._limit = limit
        self._tail = bytearray()

    def drain(self, output: IO[bytes]) -> None:
        """Copies until the last writer has closed the pipe."""
        total = kept = 0
        with output, self._path.open("ab", buffering=0) as file:
            while line := output.readline(_LINE_BYTES):
                for secret in self._secrets:
                    line = line.replace(secret, b"[token]")
                if total < self._limit:
                    file.write(line)
                    kept += len(line)
                total += len(line)
                self._tail += line
                del self._tail[:-TAIL_BYTES]
            if total > kept:
                end = self._tail[-(total - kept) :]
                if left_out := total - kept - len(end):
                    file.write(f"\n[{left_out} bytes left out]\n".encode())
                file.write(end)

    def tail(self, lines: int) -> str:
        text = bytes(self._tail).decode(errors="replace")
        return "\n".join(line[:500] for line in text.splitlines()[-lines:])
