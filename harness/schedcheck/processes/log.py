"""A child's output: its beginning and its end are kept, and secrets are not."""

from collections.abc import Iterator
from pathlib import Path
from typing import IO

from schedcheck.privacy.redaction import Redactor
from schedcheck.processes.crashes import CrashReport

HEAD_BYTES = 8 * 2**20
TAIL_BYTES = 64 * 2**10
_LINE_BYTES = 64 * 2**10


class Log:
    def __init__(
        self, path: Path, redactor: Redactor | None = None, limit: int = HEAD_BYTES
    ) -> None:
        self._path = path
        self._redactor = redactor or Redactor()
        self._limit = limit
        self._tail = bytearray()
        self.crash = CrashReport()
        self.failure: str | None = None  # why the file is not whole

    def drain(self, output: IO[bytes]) -> None:
        """Copies until the last writer has closed the pipe. A full disk does not harm the child."""
        with output:
            lines = self._redacted(output)
            try:
                self._copy(lines)
            except OSError as error:
                self.failure = f"cannot write {self._path}: {error.strerror}"
            for _ in lines:
                pass

    def tail(self, lines: int) -> str:
        text = bytes(self._tail).decode(errors="replace")
        return "\n".join(line[:500] for line in text.splitlines()[-lines:])

    def _copy(self, lines: Iterator[bytes]) -> None:
        total = kept = 0
        with self._path.open("ab") as file:
            for line in lines:
                if total < self._limit:
                    file.write(line)
                    file.flush()
                    kept += len(line)
                total += len(line)
            if total > kept:
                end = self._tail[-(total - kept) :]
                if left_out := total - kept - len(end):
                    file.write(f"\n[{left_out} bytes left out]\n".encode())
                file.write(end)

    def _redacted(self, output: IO[bytes]) -> Iterator[bytes]:
        """Yields each line, a long one in parts. A part's end waits, as it may begin a secret."""
        held = b""
        while (read := output.readline(_LINE_BYTES)) or held:
            line = self._redactor.blank(held + read)
            cut = len(line)
            if read and not read.endswith(b"\n"):
                cut = max(cut - self._redactor.longest, 0)
            line, held = line[:cut], line[cut:]
            self.crash.feed(line)
            self._tail += line
            del self._tail[:-TAIL_BYTES]
            yield line
