"""The scenario files that a command's PATH arguments stand for."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from schedcheck.documents import shipped
from schedcheck.errors import InputError
from schedcheck.scenario.load import SUFFIXES, is_scenario


def roots(paths: Sequence[Path]) -> list[Path]:
    """The paths made absolute, with links left as pytest leaves them; or else the catalogue."""
    absolute = [Path(os.path.normpath(path.absolute())) for path in paths]
    return absolute or [shipped.folder("suites")]


def scenario_files(paths: Sequence[Path]) -> list[Path]:
    files = []
    for path in roots(paths):
        files += _files(path)
    return list(dict.fromkeys(files))


def _files(path: Path) -> list[Path]:
    if not path.exists():
        raise InputError(f"{path}: there is no such file or folder")
    if not path.is_dir():
        if path.suffix.lower() not in SUFFIXES:
            raise InputError(f"{path}: a scenario file's name ends in .yaml or .yml")
        return [path]
    files = list(_walk(path))
    if not files:
        raise InputError(f"{path}: this folder holds no scenario (a YAML file with `steps`)")
    return files


def _walk(folder: Path) -> Iterator[Path]:
    for entry in sorted(folder.iterdir()):
        if not entry.is_dir():
            if is_scenario(entry):
                yield entry
        elif not (entry.name.startswith(".") or (entry / "pyvenv.cfg").exists()):
            yield from _walk(entry)
