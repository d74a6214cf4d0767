"""The pytest plugin. It only adds options, until a project sets `schedcheck_paths` or a test
asks for the fixture."""

import contextlib
import os
from typing import TYPE_CHECKING, Any

import pytest

from schedcheck import options
from schedcheck.errors import InputError, printable

if TYPE_CHECKING:
    from schedcheck.plugin.run import Run
    from schedcheck.plugin.runner import Runner

PREFIX = "schedcheck-"
RUN = "schedcheck-run"
FIXTURE = "schedcheck"
STDERR = pytest.StashKey[int]()  # the terminal's, which workers share with their controller

# The attributes of test reports by which a worker's news reaches the controlling process.
SELECTED = "schedcheck_selected"  # a blank result for each selected test, in its first report
RESULTS = "schedcheck_results"
FIRST_POD = "schedcheck_first_pod"  # the result of the first plain pod, if it failed
FALLBACK = "schedcheck_fallback"  # why kind was given up


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("schedcheck", "scheduler scenarios").addoption
    options.declare(add, PREFIX)
    add(f"--{PREFIX}id", metavar="ID", help="of the scenarios in files, only the one with this id")
    parser.addini("schedcheck_paths", "files and folders of scheduler scenarios", type="paths")


def pytest_configure(config: pytest.Config) -> None:
    try:  # the command line alone, since it may override `addopts`
        options.refuse_repeats(map(str, config.invocation_params.args), PREFIX)
    except InputError as error:
        raise pytest.UsageError(printable(str(error))) from None
    options.run_id = getattr(config, "workerinput", {}).get(RUN, options.run_id)
    with contextlib.suppress(OSError):  # later, pytest's capture will have taken its place
        config.stash[STDERR] = descriptor = os.dup(2)
        config.add_cleanup(lambda: os.close(descriptor))
    config.pluginmanager.register(_Controller(config))
    if config.option.schedcheck_strict or config.option.schedcheck_pause_on_failure:
        _run(config)
    if paths := config.getini("schedcheck_paths"):
        from schedcheck.plugin.collection import Collector

        run = _run(config)
        config.pluginmanager.register(Collector(run, paths))
        if run.outcomes and getattr(config.option, "dist", "no") != "no":
            from schedcheck.plugin.workers import Workers

            auto = run.options.backend == "auto"
            config.pluginmanager.register(Workers(config, run.outcomes, auto=auto))


@pytest.fixture
def schedcheck(request: pytest.FixtureRequest) -> "Runner":
    """Plays steps against the scheduler under test, and fails the test unless they pass."""
    from schedcheck.plugin.runner import Runner

    return Runner(_run(request.config), request.node)


@pytest.hookimpl(trylast=True)
def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    """Makes a test of each repeat, since a `with` block cannot be run again from inside."""
    if FIXTURE not in metafunc.fixturenames:
        return
    with contextlib.suppress(InputError):  # the run reports that
        suffixes = options.parsed(metafunc.config.option).suffixes
        if len(suffixes) > 1:
            metafunc.parametrize(FIXTURE, suffixes, indirect=True)


def _run(config: pytest.Config) -> "Run":
    from schedcheck.plugin.run import Run

    if not config.pluginmanager.has_plugin(RUN):
        config.pluginmanager.register(Run(config), RUN)
    run: Run = config.pluginmanager.get_plugin(RUN)  # type: ignore[assignment]
    return run


class _Controller:
    """Starts the run at the first sign of the fixture's use, and hands it the test reports."""

    def __init__(self, config: pytest.Config) -> None:
        self._config = config

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput[RUN] = options.run_id

    @pytest.hookimpl(trylast=True)
    def pytest_collection_finish(self, session: pytest.Session) -> None:
        option = self._config.option
        is_broken = session.testsfailed and not option.continue_on_collection_errors
        if is_broken or option.collectonly or getattr(option, "setuponly", False):
            return
        if self._has_run or any(map(uses_fixture, session.items)):
            _run(self._config).select(session.items)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if self._has_run or hasattr(report, SELECTED) or hasattr(report, RESULTS):
            _run(self._config).receive(report)

    @property
    def _has_run(self) -> bool:
        return self._config.pluginmanager.has_plugin(RUN)


def uses_fixture(item: pytest.Item) -> bool:
    return FIXTURE in getattr(item, "fixturenames", ())


def repeat_of(item: pytest.Item) -> str:
    """Which repeat of a test this is, such as "#2". Empty if the test was not multiplied."""
    callspec = getattr(item, "callspec", None)
    return str(callspec.params.get(FIXTURE, "")) if callspec else ""
