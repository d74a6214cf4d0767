"""`schedcheck known`: writes or updates a file of known failures from a run."""

import argparse

from schedcheck.report import known, results
from schedcheck.report.results import Result
from schedcheck.report.terminal import counted


def main(arguments: argparse.Namespace) -> int:
    saved: list[Result] = []
    for path in arguments.results:
        saved += results.read(path)
    if not any(result.verdict in ("pass", "fail") or result.violations for result in saved):
        print(f"no scenario was judged in these results, so {arguments.file} is left as it is")
        return 3
    changes = known.update(arguments.file, saved, known.Known.read(*arguments.known).entries)
    print("\n".join(changes) or "nothing has changed")
    if unfinished := sum(result.unfinished for result in saved):
        print(f"the run did not finish {counted(unfinished, 'scenario')}, so more may fail")
        return 3
    print(f"run with --known {arguments.file} to fail only on news")
    return 0
