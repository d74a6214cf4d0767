"""`schedcheck check`: the checks of today on a history saved earlier."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from schedcheck.diagnosis.sources.dump import is_dump
from schedcheck.errors import InputError, one_line
from schedcheck.history.file import read
from schedcheck.history.records import Start
from schedcheck.report import terminal
from schedcheck.report.explanations import explained
from schedcheck.report.known import Known
from schedcheck.report.results import Result, exit_status
from schedcheck.session import user_checks


def main(arguments: argparse.Namespace) -> int:
    checks = user_checks.read(arguments.checks)
    known = Known.read(*arguments.known)
    results = []
    for path in arguments.histories:
        results.append(result := known.compare(_judged(path, checks)))
        print(f"{one_line(result.id)}: {result.verdict}")
        if details := terminal.describe(result):
            print(details)
        if result.verdict == "skipped":
            print(f"  {one_line(result.reasons[0])}")
    if all(result.verdict == "skipped" for result in results):
        print("nothing was judged: every scenario was skipped")
    return exit_status(results)


def _judged(path: Path, checks: Sequence[user_checks.Check]) -> Result:
    try:
        records = read(path)
    except InputError:
        if is_dump(path):
            cause = "this is a dump of a cluster, not a history; judge it with"
            raise InputError(f"{path}: {cause} `schedcheck diagnose {path}`") from None
        raise
    start = next(record for record in records if isinstance(record, Start))
    unjudged = Result(
        id=start.scenario,
        backend=start.backend,
        verdict="skipped",
        subject=start.subject,
        kubernetes=start.kubernetes,
    )
    return explained(unjudged.with_judgement(user_checks.judge_with(checks, records)), records)
