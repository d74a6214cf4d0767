"""`schedcheck validate`: every mistake that can be found without a cluster."""

import argparse
import gc
import sys
from pathlib import Path

from schedcheck.cli.paths import scenario_files
from schedcheck.documents import read_all, read_one
from schedcheck.documents.reading import no_garbage_collection
from schedcheck.errors import InputError
from schedcheck.report.known import Known
from schedcheck.scenario.load import load
from schedcheck.subjects.described import from_file, holds_manifests


@no_garbage_collection()
def main(arguments: argparse.Namespace) -> int:
    files = scenario_files(arguments.paths)
    mistakes = 0
    for file in files:
        try:
            _read(file)
        except InputError as error:
            print(error, file=sys.stderr)
            mistakes += 1
    print(f"{len(files) - mistakes} of {len(files)} files are valid")
    gc.freeze()  # or Python would search every parsed file for garbage as it exits
    return 2 if mistakes else 0


def _read(file: Path) -> object:
    if holds_manifests(read_all(file)):
        return from_file(file, None)
    document, _ = read_one(file)
    keys = set(document) if isinstance(document, dict) else set()
    if keys & {"command", "image", "processes", "manifests", "from"}:
        return from_file(file, None)
    return Known.read(file) if "known" in keys else load(file)
