"""Scenario files and scenarios as pytest sees them."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import pytest

from schedcheck.errors import InputError
from schedcheck.report.results import Result
from schedcheck.scenario.load import load
from schedcheck.scenario.model import Scenario

RESULT = pytest.StashKey[Result]()
RUNNER = pytest.StashKey[Callable[["ScenarioItem"], None]]()

# As markers, these would change how pytest runs the scenario.
_PYTESTS_OWN = {"skip", "skipif", "xfail", "parametrize", "usefixtures", "filterwarnings"}


class ScenarioFile(pytest.File):
    def collect(self) -> Iterator["ScenarioItem"]:
        try:
            scenarios = load(self.path)
        except InputError as error:
            raise self.CollectError(str(error)) from None
        for scenario in scenarios:
            yield ScenarioItem.from_parent(self, name=scenario.id, scenario=scenario)


class ScenarioItem(pytest.Item):
    def __init__(self, *, scenario: Scenario, **node: Any) -> None:
        super().__init__(**node)
        self.scenario = scenario
        self.extra_keyword_matches.update(scenario.tags)
        for tag in {"schedcheck", *scenario.tags} - _PYTESTS_OWN:
            self.config.addinivalue_line("markers", f"{tag}: a tag of scheduler scenarios")
            self.add_marker(tag)

    def runtest(self) -> None:
        self.config.stash[RUNNER](self)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name

    @property
    def file(self) -> str:
        return os.path.relpath(self.path, self.config.rootpath)
