"""`schedcheck run`: a thin front for pytest, shut off from the project it is started in."""

import argparse
import contextlib
import io
import os
import re
import shlex
import sys
from collections.abc import Generator, Iterator, Sequence
from pathlib import Path
from typing import Any

import pytest

from schedcheck import options, plugin
from schedcheck.cli import sharing
from schedcheck.cli.paths import roots, scenario_files
from schedcheck.cli.streams import unescaped
from schedcheck.documents import unknown
from schedcheck.errors import InputError, one_line
from schedcheck.options import Options
from schedcheck.plugin.collection import ScenarioItem
from schedcheck.plugin.outcomes import Outcomes, decoded
from schedcheck.plugin.run import ORDER
from schedcheck.processes.output_lock import claim
from schedcheck.report import results, terminal
from schedcheck.report.results import Result, Shard
from schedcheck.report.shards import Part
from schedcheck.report.times import Times
from schedcheck.scenario.load import load
from schedcheck.session.session import Session


def main(arguments: argparse.Namespace) -> int:
    part = None if arguments.shard is None else Part.parsed(arguments.shard)
    return run(arguments, options.parsed(arguments), part, arguments.times)[0]


def run(
    arguments: argparse.Namespace,
    given: Options,
    part: Part | None = None,
    times: Path | None = None,
) -> tuple[int, list[Result]]:
    """Runs the chosen scenarios under pytest, and returns the exit status and the results."""
    scenarios = [scenario for file in scenario_files(arguments.paths) for scenario in load(file)]
    if arguments.id is not None:
        ids = {one_line(scenario.id) for scenario in scenarios}
        if one_line(arguments.id) not in ids:
            raise InputError(unknown("scenario", arguments.id, ids))
    session = Session(given)  # bad options end here, in one line
    recorded = Times(times)
    claim(session.out)
    paths = roots(arguments.paths)
    flags = [*given.given(plugin.PREFIX), *_isolated(paths), *_selecting(arguments)]
    flags += map(str, map(_nameable, paths))
    os.environ.pop("PYTEST_ADDOPTS", None)
    # The options are complete, so the environment must not fill in their defaults again.
    for name in given._fields:
        os.environ.pop(f"SCHEDCHECK_{name.upper()}", None)
    if (selected := _selected(flags)) is None:
        return 2, []
    chosen = [item.scenario for item in selected.values()]
    seconds = sharing.weighed(chosen, recorded, given)
    if shard := part and sharing.shard_of(chosen, seconds, part, given):
        print(f"shard {shard.number}/{shard.of}: {len(shard.scenarios or ())} of", end=" ")
        print(terminal.counted(len(chosen), "scenario"), flush=True)
        seconds = {name: seconds[name] for name in shard.scenarios or ()}
        chosen = [each for each in chosen if each.id in seconds]
        session.remove_earlier_results()
        results.write([], session.out / results.NAME, shard)
        if not chosen:
            return results.exit_status([], strict=given.strict), []
    workers = arguments.n or (
        1 if arguments.x else sharing.workers_for(chosen, seconds, session, given)
    )
    order = list(seconds)
    if (workers := min(workers, len(chosen))) > 1:
        order = sharing.for_workers(seconds, workers)
        if not shard:
            session.remove_earlier_results()
    watcher = _Watcher(session, [selected[name].nodeid for name in order], shard)
    with (  # pytest's colours are control characters too; the plugin escapes what it prints
        contextlib.redirect_stdout(unescaped(sys.stdout)),
        contextlib.redirect_stderr(unescaped(sys.stderr)),
    ):
        status = pytest.main([*_running(arguments, workers), *flags], plugins=[watcher])
    if status == pytest.ExitCode.USAGE_ERROR or not watcher.outcomes:
        return 2, []
    if workers > 1 and any(map(terminal.found_its_port_taken, watcher.outcomes.results)):
        print(f"The subject ran {workers} times at once. If its port is fixed, pass -n 1.")
    return watcher.outcomes.exit_status or (3 if status else 0), watcher.outcomes.results


def _selected(flags: Sequence[str]) -> dict[str, ScenarioItem] | None:
    """By id, the scenarios that pytest would run. None if it refuses the flags, and says why."""
    selection = _Selection()
    with contextlib.redirect_stdout(io.StringIO()):
        status = pytest.main(["--collect-only", *flags], plugins=[selection])
    if status == pytest.ExitCode.NO_TESTS_COLLECTED:
        raise InputError("no scenario is selected")
    if selection.errors:
        raise InputError(selection.errors[0])
    if status == pytest.ExitCode.INTERRUPTED:
        raise KeyboardInterrupt
    return None if status else selection.items


class _Selection:
    def __init__(self) -> None:
        self.items: dict[str, ScenarioItem] = {}
        self.errors: list[str] = []

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self.errors.append(report.longreprtext)

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        self.items = {i.scenario.id: i for i in session.items if isinstance(i, ScenarioItem)}


class _Watcher:
    def __init__(self, session: Session, order: list[str], shard: Shard | None) -> None:
        self._session, self._order, self._shard = session, order, shard
        self.outcomes: Outcomes | None = None

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput[ORDER] = self._order

    def pytest_configure(self, config: pytest.Config) -> None:
        """Makes progress lines name a scenario from its own root, not from the current folder."""
        config.cwd_relative_nodeid = lambda nodeid: nodeid  # type: ignore[method-assign]

    @pytest.hookimpl(tryfirst=True)
    def pytest_keyboard_interrupt(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        """Leaves the cause of an abandoned run to the command, which says it once."""
        if self.outcomes and self.outcomes.fatal:
            raise self.outcomes.fatal

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_terminal_summary(
        self, terminalreporter: pytest.TerminalReporter
    ) -> Generator[None, None, None]:
        """Has pytest print only a few failures in full, in the order of their causes."""
        stats = terminalreporter.stats
        if not (self.outcomes and (failed := stats.get("failed"))):
            return (yield)
        own = {r.id: f for f in failed for r in decoded(getattr(f, "schedcheck_results", "[]"))}
        others = [report for report in failed if not hasattr(report, "schedcheck_results")]
        shown = terminal.worth_showing(self.outcomes.results)
        stats["failed"] = [*(own[name] for name in shown if name in own), *others]
        try:
            return (yield)
        finally:
            stats["failed"] = failed

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionstart(self, session: pytest.Session) -> None:
        if run := session.config.pluginmanager.get_plugin(plugin.RUN):
            run.session, self.outcomes = self._session, run.outcomes
            run.order, run.outcomes.shard = self._order, self._shard


def _nameable(path: Path) -> Path:
    """The path, or the nearest folder above it that pytest does not take for a test's id."""
    return next(each for each in (path, *path.parents) if not re.search(r"\[|::", str(each)))


def _isolated(paths: Sequence[Path]) -> list[str]:
    """Flags that shut the user's project out. With rootdir set, `-k` matches no folder above."""
    root = os.path.commonpath(
        [path if path.is_dir() else path.parent for path in map(_nameable, paths)]
    )
    return [
        f"--config-file={os.devnull}",
        f"--rootdir={root}",
        f"--confcutdir={root}",
        "--noconftest",
        "--disable-plugin-autoload",
        *("-p", "schedcheck.plugin", "-p", "no:cacheprovider", "-p", "no:doctest"),
        *("-p", "no:unraisableexception"),  # it collects garbage five times at the end
        *("-o", f"schedcheck_paths={shlex.join(map(str, paths))}"),
        *("-o", "python_files=", "-o", "norecursedirs=.*"),
        *("--assert=plain", "--capture=sys", "--verbose", "--no-header", "-rN"),
    ]


def _selecting(arguments: argparse.Namespace) -> Iterator[str]:
    if arguments.k:
        yield from ("-k", arguments.k)
    if arguments.m:
        yield from ("-m", arguments.m)
    if arguments.id is not None:
        yield f"--{plugin.PREFIX}id={one_line(arguments.id)}"


def _running(arguments: argparse.Namespace, workers: int) -> Iterator[str]:
    if arguments.x:
        yield "-x"
    if workers > 1:
        yield from ("-p", "xdist.plugin", f"--numprocesses={workers}")
        yield from ("--dist=load", "--maxschedchunk=1")
    if arguments.junitxml:
        yield f"--junitxml={arguments.junitxml}"
