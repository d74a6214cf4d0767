"""The pytest plugin. It only adds options, until a project sets `schedcheck_paths` or a test
asks for the fixture."""

from typing import TYPE_CHECKING

import pytest

from schedcheck import options

if TYPE_CHECKING:
    from schedcheck.plugin.run import Run
    from schedcheck.plugin.runner import Runner

PREFIX = "schedcheck-"
RUN = "schedcheck-run"


def pytest_addoption(parser: pytest.Parser) -> None:
    options.declare(parser.getgroup("schedcheck", "scheduler scenarios").addoption, PREFIX)
    parser.addini("schedcheck_paths", "files and folders of scheduler scenarios", type="paths")


def pytest_configure(config: pytest.Config) -> None:
    config.pluginmanager.register(_Waker(config))
    if paths := config.getini("schedcheck_paths"):
        from schedcheck.plugin.collection import Collector

        config.pluginmanager.register(Collector(_run(config), paths))


@pytest.fixture
def schedcheck(request: pytest.FixtureRequest) -> "Runner":
    """Plays steps against the scheduler under test, and fails the test unless they pass."""
    from schedcheck.plugin.runner import Runner

    return Runner(_run(request.config), request.node)


def _run(config: pytest.Config) -> "Run":
    from schedcheck.plugin.run import Run

    if not config.pluginmanager.has_plugin(RUN):
        config.pluginmanager.register(Run(config), RUN)
    run: Run = config.pluginmanager.get_plugin(RUN)  # type: ignore[assignment]
    return run


class _Waker:
    """Under pytest-xdist, a report is the first that the controller hears of the fixture."""

    def __init__(self, config: pytest.Config) -> None:
        self._config = config

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if carried := getattr(report, "schedcheck_results", None):
            _run(self._config).outcomes.receive(carried)
