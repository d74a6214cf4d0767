"""The pytest plugin. Until a project sets `schedcheck_paths`, it adds options and nothing else."""

import pytest

from schedcheck import options

PREFIX = "schedcheck-"
NAME = "schedcheck-run"


def pytest_addoption(parser: pytest.Parser) -> None:
    options.declare(parser.getgroup("schedcheck", "scheduler scenarios").addoption, PREFIX)
    parser.addini("schedcheck_paths", "files and folders of scheduler scenarios", type="paths")


def pytest_configure(config: pytest.Config) -> None:
    paths = config.getini("schedcheck_paths")
    if paths and not config.pluginmanager.has_plugin(NAME):
        from schedcheck.plugin.run import Run

        config.pluginmanager.register(Run(config, paths), NAME)
