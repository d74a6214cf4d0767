"""The plugin at work: collects scenarios, runs them, and gathers their results.

Under pytest-xdist each worker has a campaign, and so clusters, of its own. Results reach the
controlling process inside the test reports, and only that process writes results.json.
"""

import dataclasses
from collections.abc import Generator, Sequence
from pathlib import Path

import msgspec
import pytest

from schedcheck import options, shipped
from schedcheck.campaign import Campaign, file_name
from schedcheck.errors import InputError
from schedcheck.plugin.items import RESULT, RUNNER, ScenarioFile, ScenarioItem
from schedcheck.report import results, terminal
from schedcheck.report.results import Result
from schedcheck.runner.stage import log_path
from schedcheck.scenario.faults import REPLICAS
from schedcheck.scenario.load import SUFFIXES, is_scenario

_CARRIED = "schedcheck_result"


class Run:
    def __init__(self, config: pytest.Config, paths: Sequence[Path]) -> None:
        self._config = config
        self._paths = [path.resolve() for path in paths]
        self._campaign: Campaign | None = None
        self.results: list[Result] = []
        self.refusal: str | None = None  # what is wrong with the options
        config.stash[RUNNER] = self._run
        config.addinivalue_line("markers", "schedcheck: a scheduler scenario")
        try:
            self._options = options.parsed(config.option)
        except InputError as error:
            raise pytest.UsageError(str(error)) from None

    def pytest_collect_file(self, file_path: Path, parent: pytest.Collector) -> ScenarioFile | None:
        if not any(file_path.resolve().is_relative_to(path) for path in self._paths):
            return None
        named = parent.session.isinitpath(file_path) and file_path.suffix.lower() in SUFFIXES
        if named or is_scenario(file_path):
            return ScenarioFile.from_parent(parent, path=file_path)
        return None

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        """Ids name files in one folder, so namesakes get their own folder's name, or a number."""
        taken: set[str] = set()
        for item in _scenario_items(items):
            own = item.scenario.id
            longer = f"{item.path.parent.name}/{own}"
            candidates = (own, longer, *(f"{longer}-{n}" for n in range(2, len(taken) + 2)))
            name = next(each for each in candidates if file_name(each).lower() not in taken)
            taken.add(file_name(name).lower())
            item.scenario = dataclasses.replace(item.scenario, id=name)

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_finish(self, session: pytest.Session) -> None:
        scenarios = [item.scenario for item in _scenario_items(session.items)]
        if not scenarios or self._config.option.collectonly or session.testsfailed:
            return
        try:
            self._campaign = Campaign(self._options)
            self._campaign.prepare(scenarios)
        except InputError as error:
            self.refusal = str(error)
            if not self._is_worker():
                raise pytest.UsageError(self.refusal) from None
        if not self._is_worker():
            self._save()

    def pytest_report_collectionfinish(self) -> list[str]:
        return [self._campaign.backends.header()] if self._campaign else []

    def _run(self, item: ScenarioItem) -> None:
        if self._campaign is None or self.refusal:
            pytest.fail(self.refusal or "a scenario file could not be loaded", pytrace=False)
        result = msgspec.structs.replace(self._campaign.run(item.scenario), file=item.file)
        item.stash[RESULT] = result
        if result.verdict == "skipped":
            raise pytest.skip.Exception(result.reasons[0], _use_item_location=True)
        if result.verdict != "pass":
            pytest.fail(self._describe(item, result), pytrace=False)

    def _describe(self, item: ScenarioItem, result: Result) -> str:
        history = Path(result.history or "none")
        logs = [log for replica in REPLICAS if (log := log_path(history, replica)).exists()]
        if item.path.is_relative_to(shipped.folder("suites")):
            selection = ["-k", item.name]
        else:
            selection = [terminal.short(item.path), *(["-k", item.name] * ("[" in item.name))]
        minor = self._options.k8s or result.kubernetes or None
        again = self._options._replace(k8s=minor).command(*selection)
        return terminal.describe(result, logs=logs, again=again)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if isinstance(item, ScenarioItem) and call.when == "call":
            result = item.stash.get(RESULT, None) or self._broken(item, call)
            setattr(report, _CARRIED, msgspec.json.encode(result).decode())
        return report

    def _broken(self, item: ScenarioItem, call: pytest.CallInfo[None]) -> Result:
        reason = self.refusal or f"the harness broke: {call.excinfo and call.excinfo.exconly()}"
        return Result(
            id=item.scenario.id,
            backend=self._options.backend,
            verdict="inconclusive",
            reasons=[reason],
            bad_input=bool(self.refusal),
        )

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if (result := _carried(report)) and not self._is_worker():
            self.results.append(result)
            self._save()

    @pytest.hookimpl(tryfirst=True)
    def pytest_report_teststatus(self, report: pytest.TestReport) -> tuple[str, str, str] | None:
        if (result := _carried(report)) and result.verdict == "inconclusive":
            return "failed", "?", "BAD INPUT" if result.bad_input else "INCONCLUSIVE"
        return None

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if not self.results:
            return
        terminalreporter.section("schedcheck")
        for result in self.results:
            if result.verdict == "pass" and result.notes:
                terminalreporter.line("\n".join([result.id, *terminal.notes(result)]))
        terminalreporter.line(f"{terminal.tally(self.results)}: {terminal.short(self._file())}")

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self) -> None:
        """xdist gives a worker only seconds after this, and a kind cluster can take longer."""
        if self._is_worker():
            self.pytest_unconfigure()

    def pytest_unconfigure(self) -> None:
        if self._campaign:
            self._campaign.close()

    def _file(self) -> Path:
        return self._config.invocation_params.dir / self._options.out / "results.json"

    def _save(self) -> None:
        self._file().parent.mkdir(parents=True, exist_ok=True)
        results.write(self.results, self._file())

    def _is_worker(self) -> bool:
        return hasattr(self._config, "workerinput")


def _scenario_items(items: Sequence[pytest.Item]) -> list[ScenarioItem]:
    return [item for item in items if isinstance(item, ScenarioItem)]


def _carried(report: pytest.TestReport) -> Result | None:
    text = getattr(report, _CARRIED, None)
    return msgspec.json.decode(text, type=Result) if text else None
