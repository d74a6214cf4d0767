"""`schedcheck check`: the checks of today on a history saved earlier."""

from collections.abc import Sequence
from pathlib import Path

from schedcheck.checks import judge
from schedcheck.history.file import read
from schedcheck.history.records import Start
from schedcheck.report import terminal
from schedcheck.report.results import Result, exit_status


def check(paths: Sequence[Path]) -> int:
    results = []
    for path in paths:
        results.append(result := _judged(path))
        print(f"{result.id}: {result.verdict}")
        if details := terminal.describe(result):
            print(details)
    return exit_status(results)


def _judged(path: Path) -> Result:
    records = read(path)
    start = next(record for record in records if isinstance(record, Start))
    judgement = judge(records)
    return Result(
        id=start.scenario,
        backend=start.backend,
        verdict=judgement.verdict,
        violations=judgement.violations,
        notes=judgement.notes,
        reasons=judgement.doubts,
    )
