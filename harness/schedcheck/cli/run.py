"""`schedcheck run`: a thin front for pytest, shut off from the project it is started in."""

import argparse
import os
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path

import pytest

from schedcheck import options, plugin, shipped
from schedcheck.campaign import Campaign
from schedcheck.errors import InputError
from schedcheck.plugin.run import Run
from schedcheck.report.results import exit_status
from schedcheck.scenario.load import SUFFIXES, is_scenario, load


def run(arguments: argparse.Namespace) -> int:
    given = options.parsed(arguments)
    paths = [Path(os.path.abspath(path)) for path in arguments.paths] or [shipped.folder("suites")]  # noqa: PTH100
    files = list(dict.fromkeys(file for path in paths for file in _scenario_files(path)))
    scenarios = [scenario for file in files for scenario in load(file)]
    campaign = Campaign(given)  # bad options end here, in one line
    if arguments.n:  # and so does what the workers would each find out
        campaign.prepare(scenarios)
        print(campaign.backends.header())
    flags = [*_isolated(paths), *given.given(plugin.PREFIX), *_passed_on(arguments)]
    os.environ.pop("PYTEST_ADDOPTS", None)
    watcher = _Watcher()
    status = pytest.main([*flags, *map(str, paths)], plugins=[watcher])
    if status == pytest.ExitCode.NO_TESTS_COLLECTED:
        raise InputError("no scenario is selected")
    if status == pytest.ExitCode.USAGE_ERROR or watcher.run is None:
        return 2
    unfinished = status not in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED)
    verdict = exit_status(watcher.run.results)
    return verdict or (3 if unfinished or status else 0)


class _Watcher:
    """Keeps hold of the run, for its results."""

    def __init__(self) -> None:
        self.run: Run | None = None

    def pytest_sessionstart(self, session: pytest.Session) -> None:
        self.run = session.config.pluginmanager.get_plugin(plugin.NAME)


def _scenario_files(path: Path) -> list[Path]:
    if not path.exists():
        raise InputError(f"{path}: there is no such file or folder")
    if not path.is_dir():
        if path.suffix.lower() not in SUFFIXES:
            raise InputError(f"{path}: a scenario file's name ends in .yaml or .yml")
        return [path]
    found = list(_walk(path))
    if not found:
        raise InputError(f"{path}: this folder holds no scenario (a YAML file with `steps`)")
    return found


def _walk(folder: Path) -> Iterator[Path]:
    for entry in sorted(folder.iterdir()):
        if not entry.is_dir():
            yield from filter(is_scenario, [entry])
        elif not (entry.name.startswith(".") or (entry / "pyvenv.cfg").exists()):
            yield from _walk(entry)


def _isolated(paths: Sequence[Path]) -> list[str]:
    """rootdir is set so that `-k` does not match the names of the folders above."""
    root = os.path.commonpath([path if path.is_dir() else path.parent for path in paths])
    return [
        f"--config-file={os.devnull}",
        f"--rootdir={root}",
        f"--confcutdir={root}",
        "--noconftest",
        "--disable-plugin-autoload",
        *("-p", "schedcheck.plugin", "-p", "no:cacheprovider", "-p", "no:doctest"),
        *("-o", f"schedcheck_paths={shlex.join(map(str, paths))}"),
        *("-o", "python_files=", "-o", "norecursedirs=.*"),
        *("--assert=plain", "--verbose", "--no-header", "-rfEs", "--no-fold-skipped"),
    ]


def _passed_on(arguments: argparse.Namespace) -> Iterator[str]:
    if arguments.k:
        yield from ("-k", arguments.k)
    if arguments.m:
        yield from ("-m", arguments.m)
    if arguments.x:
        yield "-x"
    if arguments.n:
        yield from ("-p", "xdist.plugin", f"--numprocesses={arguments.n}", "--dist=worksteal")
    if arguments.junitxml:
        yield f"--junitxml={arguments.junitxml}"
