"""`schedcheck known`: writes or updates a file of known failures from a run."""

import argparse

from schedcheck.report import known, results


def main(arguments: argparse.Namespace) -> int:
    found = [result for path in arguments.results for result in results.read(path)]
    changes = known.update(arguments.file, found)
    print("\n".join(changes) or "nothing has changed")
    print(f"run with --known {arguments.file} to fail only on news")
    return 0
