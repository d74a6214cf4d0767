"""Loads and runs users' own checks: plain functions of a history."""

import dataclasses
import inspect
import sys
import threading
import traceback
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias

from schedcheck.checks import Finding, Judgement, judge
from schedcheck.documents import Where, python
from schedcheck.errors import printable
from schedcheck.history.records import Record

Check: TypeAlias = Callable[[Sequence[Record]], Iterable[str] | bool | None]
"""Gives a message for each violation, or False. `check_no_spot` has the id `no-spot`."""

_PREFIX = "check_"
_PROGRESS_EVERY = 5.0


def read(path: Path | None) -> list[Check]:
    if path is None:
        return []
    names = python.load(path).items()
    checks = [value for name, value in names if name.startswith(_PREFIX) and callable(value)]
    if not checks:
        raise Where(path).error(f"defines no function named {_PREFIX}*")
    return checks


def judge_with(checks: Sequence[Check], history: Sequence[Record]) -> Judgement:
    """Runs the guarantees, then the user's checks. One that does not finish proves nothing."""
    with _reporting_progress(history) as begins:
        judgement = judge(history, begins)
    violations: list[Finding] = []
    reasons: list[str] = []
    for check in checks:
        name = getattr(check, "__name__", "own").removeprefix(_PREFIX).replace("_", "-")
        try:
            for message in _messages(check, list(history)):
                violations.append(Finding(name, str(message)))
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            place = _place(error, check)
            if _is_failure(error):
                violations.append(Finding(name, str(error) or f"failed at {place}"))
            else:
                reasons.append(f"the check {name} raised {python.named(error)} at {place}")
    return dataclasses.replace(
        judgement,
        violations=judgement.violations + violations,
        inconclusive=judgement.inconclusive + reasons,
        fault_missed=judgement.fault_missed and not (violations or reasons),
    )


def _messages(check: Check, history: list[Record]) -> Iterator[object]:
    answer: object = check(history)
    if inspect.isgenerator(answer):
        answer = yield from answer  # what it returns counts too
    if answer is False:
        yield "the check returned False"
    elif isinstance(answer, str):
        if answer:
            yield answer
    elif isinstance(answer, Iterable):
        yield from answer
    elif answer is not None and answer is not True:
        if inspect.iscoroutine(answer):
            answer.close()
        raise TypeError(f"it must give messages, True or False, not {type(answer).__name__}")


def _is_failure(error: BaseException) -> bool:
    """Whether it comes from `assert`, `pytest.fail` or `pytest.raises`."""
    import pytest  # it takes a while, and `schedcheck check` has no other use for it

    failed = isinstance(error, AssertionError | pytest.fail.Exception)
    return failed and not isinstance(error, pytest.xfail.Exception)


def _place(error: BaseException, check: Check) -> str:
    """The line of the check's own file at which the exception arose."""
    if code := getattr(check, "__code__", None):
        line = python.line_of(error, Path(code.co_filename)) or code.co_firstlineno
        return f"{code.co_filename}:{line}"
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return f"{frame.filename}:{frame.lineno}"


@contextmanager
def _reporting_progress(history: Sequence[Record]) -> Iterator[Callable[[str], None]]:
    """Says every few seconds which check is at work. Yields a function to be told of each."""
    stages, done = ["reading"], threading.Event()

    def report() -> None:
        while not done.wait(_PROGRESS_EVERY):
            line = f"judging {len(history):,} records: {stages[-1]}"
            print(printable(line), file=sys.__stderr__, flush=True)  # past pytest's --capture=sys

    threading.Thread(target=report, daemon=True).start()
    try:
        yield stages.append
    finally:
        done.set()
