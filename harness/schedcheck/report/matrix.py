"""Several runs as one Markdown table: `python -m schedcheck.report.matrix RESULTS_JSON...`."""

import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from schedcheck.errors import InputError
from schedcheck.report.markdown import table
from schedcheck.report.results import Result, exit_status, read_whole

_ABSENT = "-"


@dataclass(frozen=True)
class Column:
    title: str
    results: dict[str, Result]


def read(path: Path) -> Column:
    stored = read_whole(path)
    if not stored.scenarios:
        raise InputError(f"{path}: no scenario was run")
    backends = sorted({result.backend for result in stored.scenarios} - {""})
    versions = sorted({result.kubernetes for result in stored.scenarios} - {""})
    title = f"{'+'.join(backends)} {'+'.join(versions) or path.parent.name}"
    return Column(title, {result.id: result for result in stored.scenarios})


def _rows(columns: Sequence[Column]) -> Iterator[list[str]]:
    yield ["scenario", *(column.title for column in columns)]
    for name in sorted({name for column in columns for name in column.results}):
        yield [name, *(_cell(column.results.get(name)) for column in columns)]
    counts = [Counter(r.verdict for r in column.results.values()) for column in columns]
    for verdict in ("pass", "fail", "inconclusive", "skipped"):
        yield [f"total {verdict}", *(str(count[verdict]) for count in counts)]
    seconds = (sum(result.seconds for result in column.results.values()) for column in columns)
    yield ["total seconds", *(f"{total:.0f}" for total in seconds)]


def _cell(result: Result | None) -> str:
    if result is None:
        return _ABSENT
    if result.verdict == "fail":
        return f"FAIL {', '.join(sorted({finding.check for finding in result.violations}))}"
    return "INCONCLUSIVE" if result.verdict == "inconclusive" else result.verdict


def main(paths: Sequence[str]) -> int:
    """Prints the table. A run that left no results is named, and the others are still shown."""
    columns, complaints = [], []
    for path in paths:
        try:
            columns.append(read(Path(path)))
        except InputError as error:
            complaints.append(str(error))
    if columns:
        print(table(_rows(columns)))
    if complaints or not paths:
        print(*complaints or ["give the results.json of each run"], sep="\n", file=sys.stderr)
        return 2
    statuses = {exit_status(column.results.values()) for column in columns}
    return next((status for status in (2, 1, 3) if status in statuses), 0)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
