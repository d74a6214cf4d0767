"""The files that sum a run up: results.json and the report."""

import contextlib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from schedcheck.errors import HarnessError, writing
from schedcheck.report import page, results
from schedcheck.report.results import Result, Shard
from schedcheck.session.playing import history_path

_NEXT_RESULT_BYTES = 16 * 2**10


class Saving:
    """Writes the files. One that cannot be written is noted, and the others are still tried."""

    def __init__(self, out: Path) -> None:
        self.out = out
        self.page = out / page.NAME
        self.unwritten: dict[Path, str] = {}  # why
        self._reserve = out / ".reserve"

    def remove_earlier_page(self) -> None:
        with self.noting_failure(self.page):
            self.page.unlink(missing_ok=True)

    def remove_earlier_histories(self, scenario_ids: Iterable[str]) -> None:
        """Deletes them, or a scenario that never runs would keep an earlier run's history."""
        for scenario_id in scenario_ids:
            with contextlib.suppress(OSError):  # the scenario will say so when it writes there
                history_path(self.out, scenario_id).unlink()

    def write_results(self, so_far: Sequence[Result], shard: Shard | None, *, last: bool) -> None:
        """Writes results.json, and sets room aside for the next time, in case the disk fills."""
        file = self.out / results.NAME
        with self.noting_failure(file):
            self._reserve.unlink(missing_ok=True)
            results.write(so_far, file, shard)
            if not last:
                with contextlib.suppress(OSError):
                    self._reserve.write_bytes(bytes(file.stat().st_size + _NEXT_RESULT_BYTES))

    def write_page(self, whole: Sequence[Result]) -> None:
        with self.noting_failure(self.page):
            page.write(whole, self.page)

    @contextlib.contextmanager
    def noting_failure(self, path: Path) -> Iterator[None]:
        self.unwritten.pop(path, None)
        try:
            with writing(path):
                yield
        except HarnessError as error:
            self.unwritten[path] = str(error)
