"""Gathers the results of a run, saves them as they come, and sums them up at its end.

Every selected scenario has a result from the start: an inconclusive one, until its own arrives.
However the run ends, its files therefore never show the passes alone.
"""

import contextlib
from collections.abc import Generator, Iterator, Mapping
from pathlib import Path
from typing import NoReturn

import msgspec
import pytest

from schedcheck.errors import InputError, cause, one_line, printable
from schedcheck.plugin import RESULTS, SELECTED, junit
from schedcheck.plugin.saving import Saving
from schedcheck.processes.output_lock import claim
from schedcheck.report import results, terminal
from schedcheck.report.results import Result, Shard
from schedcheck.session import signals


class Outcomes:
    """Saves and sums up results. A pytest-xdist worker has none: it sends them on."""

    def __init__(self, config: pytest.Config, out: Path, *, strict: bool) -> None:
        self._config = config
        self._strict = strict
        self._saving = Saving(out)
        self._finished: list[Result] = []
        self._awaited: dict[str, Result] = {}  # by node id
        self._workers: dict[str, object] = {}  # that which began each test, by node id
        self._why_unfinished = "the run was killed, or is still going on"
        self._unjudged = 0  # the failed tests that are no failure of the subject
        self._has_selection = self._any_test_passed = False
        self.has_begun = False
        self.interrupted = False
        self.shard: Shard | None = None
        self.fatal: Exception | None = None

    @property
    def results(self) -> list[Result]:
        awaited = self._awaited.values()
        return self._finished + [result.cut_short(self._why_unfinished) for result in awaited]

    @property
    def exit_status(self) -> int:
        """The status with which `schedcheck run` exits."""
        if self._saving.unwritten:
            return 3
        return results.exit_status(self.results, strict=self._strict) if self._owes_verdict else 0

    @property
    def _owes_verdict(self) -> bool:
        """Whether the run must prove something. The user may leave the scenarios out of it."""
        if self._config.option.collectonly:
            return False
        only_skips = self._has_selection and not self._any_test_passed
        return bool(self._finished or self._awaited or self._strict or only_skips)

    def begin(self) -> None:
        """Replaces an earlier run's files, which must not pass for this one's."""
        if self.has_begun:
            return
        try:
            claim(self._saving.out)
        except InputError as error:
            self.abandon(error)
        self.has_begun = True
        handlers = contextlib.ExitStack()
        handlers.enter_context(signals.interrupting())
        self._config.add_cleanup(handlers.close)
        self._saving.remove_earlier_page()
        if file := junit.path(self._config):
            with self._saving.noting_failure(file):
                junit.remove_earlier(file)
        self._save()

    def expect(self, selected: Mapping[str, Result]) -> None:
        """Takes a blank result for each selected test, by node id. Only the first call counts."""
        if not self._has_selection:
            self.begin()
            self._has_selection = True
            self._awaited = dict(selected)
            self._saving.remove_earlier_histories(result.id for result in selected.values())
            self._save()

    def abandon(self, error: Exception) -> NoReturn:
        """Ends a run that cannot begin."""
        self.fatal = error
        pytest.exit(printable(cause(error)), 2 if isinstance(error, InputError) else 3)

    def receive(self, report: pytest.TestReport) -> None:
        if (selected := getattr(report, SELECTED, None)) and not self._has_selection:
            self.expect(msgspec.json.decode(selected, type=dict[str, Result]))
        self._any_test_passed |= report.when == "call" and report.passed
        if arrived := carried_by(report):
            self.begin()
            self._awaited.pop(report.nodeid, None)
            self._finished += arrived
            self._unjudged += sum(r.bad_input or r.verdict == "inconclusive" for r in arrived)
            self._save()
        elif report.nodeid in self._awaited:
            self._receive_without_result(report)

    def _receive_without_result(self, report: pytest.TestReport) -> None:
        """Makes a failed test inconclusive. One that passes, or that its user skips, owes none."""
        if report.failed:
            blank = self._awaited.pop(report.nodeid)
            self._finished.append(blank.cut_short("its test failed"))
            self._save()
        elif report.when == "teardown":
            del self._awaited[report.nodeid]
        else:
            self._workers[report.nodeid] = getattr(report, "node", None)

    @pytest.hookimpl(optionalhook=True)
    def pytest_handlecrashitem(self, crashitem: str, report: pytest.TestReport) -> None:
        if blank := self._awaited.get(crashitem):
            vars(report)[RESULTS] = encoded([blank.cut_short("its worker was killed, or crashed")])

    @pytest.hookimpl(tryfirst=True)
    def pytest_report_teststatus(self, report: pytest.TestReport) -> tuple[str, str, str] | None:
        for result in carried_by(report):
            if result.verdict == "inconclusive":
                return "failed", "?", "BAD INPUT" if result.bad_input else "INCONCLUSIVE"
        return None

    def pytest_keyboard_interrupt(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        self.interrupted = excinfo.type is KeyboardInterrupt  # -x raises a subclass

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> Generator[None, None, None]:
        self._why_unfinished = self._why_ended(session)
        if self.has_begun:
            self._saving.write_results(self.results, self.shard, last=True)
        if self.results:
            self._saving.write_page(self.results)
        file = junit.path(self._config)
        with self._saving.noting_failure(file) if file else contextlib.nullcontext():
            self._complete_junit()
            yield
        only_unjudged_failed = session.testsfailed <= self._unjudged
        if session.exitstatus in (0, 1) and (self._saving.unwritten or only_unjudged_failed):
            session.exitstatus = self.exit_status or session.exitstatus

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if not self.fatal and (lines := list(self._summary())):
            terminalreporter.section("schedcheck")
            for line in lines:
                terminalreporter.line(one_line(line))

    def _summary(self) -> Iterator[str]:
        whole = self.results
        if whole:
            yield from terminal.overview(whole)
            if self._saving.page not in self._saving.unwritten:
                yield f"report: {terminal.short(self._saving.page)}"
        if self._owes_verdict and (gap := results.not_judged(whole, strict=self._strict)):
            yield gap
        yield from terminal.summary_of_causes(whole)
        yield from self._saving.unwritten.values()
        workers = getattr(self._config.option, "numprocesses", None) or 1
        if workers > 1 and any(map(terminal.found_its_port_taken, whole)):
            yield f"The subject ran {workers} times at once. If its port is fixed, pass -n 1."

    def _why_ended(self, session: pytest.Session) -> str:
        if self.fatal:
            return cause(self.fatal)
        if self.interrupted:
            return "the run was interrupted"
        if session.shouldfail:
            return "the run stopped at an earlier scenario that did not pass"
        return "the run ended early"

    def _complete_junit(self) -> None:
        for nodeid, blank in self._awaited.items():
            (reason,) = blank.cut_short(self._why_unfinished).reasons
            worker = self._workers.get(nodeid)
            junit.add_failure(self._config, nodeid, f"INCONCLUSIVE: {reason}", worker)
        if self._awaited:
            with contextlib.suppress(OSError):  # pytest tries again, and that failure is noted
                junit.write_now(self._config)

    def _save(self) -> None:
        self._saving.write_results(self.results, self.shard, last=False)


def encoded(value: object) -> str:
    return msgspec.json.encode(value).decode()


def decoded(carried: str) -> list[Result]:
    return msgspec.json.decode(carried, type=list[Result])


def carried_by(report: pytest.TestReport) -> list[Result]:
    return decoded(getattr(report, RESULTS, "[]"))
