"""`schedcheck list`: what each scenario is about, and what it needs."""

import argparse
import shutil
import textwrap
from collections.abc import Sequence
from itertools import groupby

from schedcheck.cli.paths import scenario_files
from schedcheck.errors import one_line
from schedcheck.scenario import needs
from schedcheck.scenario.load import load
from schedcheck.scenario.model import Scenario

_LONGEST_ABOUT = 4000


def main(arguments: argparse.Namespace) -> int:
    width = min(shutil.get_terminal_size().columns, 100)
    for folder, files in groupby(scenario_files(arguments.paths), key=lambda file: file.parent):
        print(f"{folder.name}/")
        for file in files:
            _show(load(file), width)
    return 0


def _show(variants: Sequence[Scenario], width: int) -> None:
    """Prints the ids of one file's scenarios, then what they are about."""
    needed: set[str] = set()
    for scenario in variants:
        print(f"  {one_line(scenario.id)}")
        needed |= needs.features(scenario)
    text = variants[0].about[:_LONGEST_ABOUT]
    if tags := variants[0].tags:
        text += f" (tags: {', '.join(tags)})"
    if needed:
        text += f" (needs: {', '.join(sorted(needed))})"
    print(textwrap.indent(textwrap.fill(text, max(width - 6, 20)), " " * 6))
