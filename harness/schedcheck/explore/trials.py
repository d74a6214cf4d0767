"""Has the workers run drafts, and keeps the files of only those runs that are still wanted."""

import shutil
from collections.abc import Callable, Collection
from pathlib import Path

from schedcheck.errors import InputError
from schedcheck.explore.budget import Budget
from schedcheck.explore.draft import Draft
from schedcheck.explore.workers import Workers
from schedcheck.history.file import read
from schedcheck.history.records import Record, Step
from schedcheck.report.results import Result


class Trials:
    def __init__(self, workers: Workers, out: Path, budget: Budget) -> None:
        self._workers, self._out, self._budget = workers, out, budget
        self._under_way: dict[str, Callable[[Result], None]] = {}
        self._on_disk: set[str] = set()
        self.stuck = False  # whether a subject or a cluster could not start

    def save(self, draft: Draft, name: str) -> None:
        """Saves a generated scenario under tried/, so that it can be run again."""
        path = self._out / "tried" / f"{name}.yaml"
        try:
            path.parent.mkdir(exist_ok=True)
            path.write_text(draft.text(), encoding="utf-8")
        except OSError as error:
            raise InputError(f"--out: cannot write {path}: {error.strerror}") from None

    def begin(self, draft: Draft, name: str, then: Callable[[Result], None]) -> None:
        self._under_way[name] = then
        self._workers.begin(draft, name)

    def finish_some(self) -> None:
        """Waits for a run to end, and hands its result on."""
        with self._budget.interruptible():
            self._workers.wait()
        for name, played in self._workers.take():
            self._on_disk.add(name)
            self.stuck |= played.stuck
            self._under_way.pop(name)(played.result)

    def drop_the_rest(self) -> None:
        self._workers.close()
        self._on_disk.update(self._under_way)
        self._under_way.clear()
        if not self.stuck:
            self._on_disk.update(path.stem for path in self._out.glob("first-pod-*.jsonl"))

    def keep_only(self, results: Collection[Result]) -> None:
        """Deletes the histories and logs of all other runs, which would soon fill a disk."""
        for name in self._on_disk - {result.id for result in results}:
            for path in self._out.glob(f"{name}.*"):
                if path.is_dir():
                    shutil.rmtree(path)
                else:
                    path.unlink()
            self._on_disk.remove(name)


def records(result: Result) -> list[Record]:
    return read(Path(result.history)) if result.history else []


def steps_by(result: Result, t: float) -> int:
    """Counts the steps that had begun by a moment."""
    return sum(isinstance(record, Step) and record.t <= t for record in records(result))
