"""Gathers the results of a run, saves them as they come, and sums them up at its end."""

from pathlib import Path

import msgspec
import pytest

from schedcheck.report import page, results, terminal
from schedcheck.report.results import Result


class Outcomes:
    """Does nothing in a pytest-xdist worker."""

    def __init__(self, config: pytest.Config, out: Path) -> None:
        self._is_worker = hasattr(config, "workerinput")
        self._file = out / results.NAME
        self._page = out / page.NAME
        self.results: list[Result] = []

    def begin(self) -> None:
        """An earlier run's results must not pass for this one's."""
        self._save()
        if not self._is_worker:
            self._page.unlink(missing_ok=True)

    def receive(self, carried: str) -> None:
        self.results += _decoded(carried)
        self._save()

    @pytest.hookimpl(tryfirst=True)
    def pytest_report_teststatus(self, report: pytest.TestReport) -> tuple[str, str, str] | None:
        for result in _decoded(getattr(report, "schedcheck_results", "[]")):
            if result.verdict == "inconclusive":
                return "failed", "?", "BAD INPUT" if result.bad_input else "INCONCLUSIVE"
        return None

    def pytest_sessionfinish(self) -> None:
        if self.results and not self._is_worker:
            page.write(self.results, self._page)

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if self._is_worker or not self.results:
            return
        terminalreporter.section("schedcheck")
        for part in terminal.untidy, terminal.skips, terminal.scorecard:
            for line in part(self.results):
                terminalreporter.line(line)
        terminalreporter.line(f"report: {terminal.short(self._page)}")

    def _save(self) -> None:
        if not self._is_worker:
            self._file.parent.mkdir(parents=True, exist_ok=True)
            results.write(self.results, self._file)


def _decoded(carried: str) -> list[Result]:
    return msgspec.json.decode(carried, type=list[Result])
