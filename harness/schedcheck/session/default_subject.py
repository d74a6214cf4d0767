"""Finds the subject file that `init` left beside the scenarios, and names the chosen subject."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from schedcheck.documents import read_all
from schedcheck.errors import InputError, one_line
from schedcheck.options import REFERENCE, Options
from schedcheck.scenario.load import is_scenario

FILE = "subject.yaml"
SCENARIOS = "scenarios"


def with_subject(options: Options, scenarios: Iterable[Path] = ()) -> Options:
    """The options with the subject file that lies at hand, unless they name a subject."""
    if options.scheduler:
        return options
    return options._replace(scheduler=subject_file(scenarios) or "")


def subject_file(scenarios: Iterable[Path] = ()) -> str | None:
    """The subject file that goes with these files and folders, or else the current folder's."""
    folders = {path if path.is_dir() else path.parent for path in map(Path.absolute, scenarios)}
    files = {next(_files_for(folder), None) for folder in folders}
    names = sorted({os.path.relpath(file.resolve()): file for file in files if file}.items())
    if len(names) > 1:
        raise InputError(
            f"these scenarios lie beside several subject files, {names[0][0]} and {names[1][0]};"
            " choose one with --scheduler"
        )
    file = names[0][1] if names else next(_files_for(Path.cwd()), None)
    return os.path.relpath(file) if file else None


def heading(options: Options) -> str:
    """The line that begins and ends a command's output."""
    shown = options.quotable()
    subject = shown.scheduler or f"{REFERENCE} (refsched, as there is no --scheduler and no {FILE})"
    if shown.upgrade_from:
        subject += f"; scenarios with `upgrade` start on {shown.upgrade_from}"
    return one_line(f"subject: {subject}")


def _files_for(folder: Path) -> Iterator[Path]:
    """The subject file in a folder, then that beside a `scenarios` folder which holds it."""
    above = [path.parent for path in (folder, *folder.parents) if path.name == SCENARIOS]
    for home in (folder, *above[:1]):
        file = home / FILE
        if os.path.lexists(file) and not _holds_a_scenario(file):
            yield file


def _holds_a_scenario(file: Path) -> bool:
    """Whether it is a scenario. One that cannot be read is reported as a subject file."""
    try:
        read_all(file)
    except InputError:
        return False
    return is_scenario(file)
