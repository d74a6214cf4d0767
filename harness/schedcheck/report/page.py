"""report.html: the whole run in one file that needs nothing else."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import jinja2

from schedcheck.errors import InputError, writing
from schedcheck.history.file import read
from schedcheck.report.causes import Cause, causes, skipping
from schedcheck.report.results import Result
from schedcheck.report.terminal import COLUMNS, column_of, counted
from schedcheck.report.timeline import Timeline

NAME = "report.html"
_LOG_BYTES = 32 * 2**10
_WORST_FIRST = ("fail", "inconclusive", "known", "pass", "skipped")


def write(results: Sequence[Result], path: Path) -> None:
    pages = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    scores: dict[str, Counter[str]] = defaultdict(Counter)  # by theme
    for result in results:
        scores[result.theme][column_of(result)] += 1
    run_causes = causes(results)
    numbers: dict[str, list[int]] = defaultdict(list)  # of each result's causes
    for number, cause in enumerate(run_causes, 1):
        for result in cause.results:
            numbers[result.id].append(number)
    stream = pages.get_template(NAME).stream(
        rows=_rows(results, run_causes),
        causes=run_causes,
        causes_of=numbers,
        skipping=skipping(run_causes),
        counted=counted,
        scores=dict(sorted(scores.items())),
        totals=Counter(map(column_of, results)),
        subjects=sorted({result.subject for result in results} - {""}),
        clusters=sorted({f"{r.backend} {r.kubernetes}" for r in results if r.kubernetes}),
        columns=COLUMNS,
        column_of=column_of,
        anchor=anchor,
        timeline=_timeline,
        logs=_logs,
    )
    with writing(path):
        try:
            stream.dump(str(path), encoding="utf-8", errors="replace")
        except OSError:
            path.unlink(missing_ok=True)  # half a page would pass for a whole one
            raise


def _rows(
    results: Sequence[Result], run_causes: Sequence[Cause]
) -> Iterator[tuple[str, Result, str]]:
    """Lists each result once, with its heading and a message.

    A result goes under the first cause whose smallest scenario it is, else under its first cause.
    """
    home: dict[str, Cause] = {}
    for cause in run_causes:
        home.setdefault(cause.smallest.id, cause)
    for cause in run_causes:
        for result in cause.results:
            home.setdefault(result.id, cause)
    for number, cause in enumerate(run_causes, 1):
        for result, finding in cause.failures:
            if home[result.id] is cause:
                yield f"{number}. {cause.title}", result, finding.message
    for result in sorted(results, key=lambda r: (_WORST_FIRST.index(column_of(r)), r.theme, r.id)):
        if result.id not in home:
            messages = [*(finding.message for finding in result.violations), *result.reasons, ""]
            yield "Other scenarios", result, messages[0]


def anchor(result: Result) -> str:
    return re.sub(r"[^\w.-]+", "-", result.id).strip("-")


def _timeline(result: Result) -> Timeline | None:
    try:
        return Timeline(read(result.history), result.violations) if result.history else None
    except InputError:  # the history has been moved or cut away meanwhile
        return None


def _logs(result: Result) -> dict[str, str]:
    """The end of each replica's log, by file name."""
    ends = {}
    for path in map(Path, result.logs):
        if path.is_file():
            text = path.read_bytes()
            cut = "…" if len(text) > _LOG_BYTES else ""
            ends[path.name] = cut + text[-_LOG_BYTES:].decode(errors="replace")
    return ends
