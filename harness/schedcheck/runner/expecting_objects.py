"""The `expect` step, for objects of a `kind`. A history holds few kinds, so they are polled."""

import json
import math
from fnmatch import fnmatchcase

from schedcheck.history.records import Expectation
from schedcheck.objects import Obj, patterns
from schedcheck.objects.meta import name
from schedcheck.privacy.fields import hidden
from schedcheck.runner.context import RunContext
from schedcheck.runner.waits import Waits
from schedcheck.scenario.model import Step
from schedcheck.scenario.steps import Expect
from schedcheck.scenario.values import seconds

_NAMED = 5
_LONGEST_VALUE = 200
_READ_EVERY = 0.2


class ExpectingObjects:
    def __init__(self, expect: Expect, context: RunContext, waits: Waits) -> None:
        self._expect = expect
        self._admin = context.cluster.admin
        self._recorder = context.recorder
        self._waits = waits
        self._objects: list[Obj] = []
        self._read_at = -math.inf

    def run(self, step: Step) -> bool:
        """Records the result. False if it never held, so that later steps are moot."""
        expect, waits = self._expect, self._waits
        self._read()
        with waits.polling(self._read_if_due):
            if expect.within is None:
                waits.patiently(self._holds)
            else:
                waits.until(self._holds, seconds(expect.within))
        if not self._holds():
            self._read()
        elif expect.count is not None and (expect.count == 0 or self._others()):
            waits.settle()  # the count can still be overshot
            self._read()
        held, now = self._holds(), self._recorder.now()
        message = "" if held else self.state()
        self._recorder.emit(
            Expectation(
                t=now,
                text=step.text,
                held=held,
                message=message,
                line=step.where.line,
                left_waiting=() if held else None,
            )
        )
        return held

    def state(self) -> str:
        """Says how the objects differ from what is expected."""
        expect, others = self._expect, self._others()
        if not self._objects:
            return f"there is no {expect.kind} {expect.name}"
        states = [self._state_of(obj) for obj in others[:_NAMED]]
        if len(others) > _NAMED:
            states.append(f"and {len(others) - _NAMED} more")
        if expect.count is not None:
            states.insert(0, f"the count is {len(self._objects) - len(others)}")
        return ", ".join(states)

    def _state_of(self, obj: Obj) -> str:
        state = (
            "is there" if self._expect.state == "gone" else difference(obj, self._expect.pattern)
        )
        return f"{name(obj)} {state}"

    def _read_if_due(self) -> None:
        if self._recorder.now() > self._read_at + _READ_EVERY:
            self._read()

    def _read(self) -> None:
        expect = self._expect
        listed = self._admin.list(expect.kind or "", expect.namespace)
        self._objects = [obj for obj in listed if fnmatchcase(name(obj), expect.name or "")]
        self._read_at = self._recorder.now()

    def _others(self) -> list[Obj]:
        if self._expect.state == "gone":
            return self._objects
        return [obj for obj in self._objects if any(patterns.unmet(obj, self._expect.pattern))]

    def _holds(self) -> bool:
        if self._expect.state == "gone":
            return not self._objects
        if self._expect.count is None:
            return bool(self._objects) and not self._others()
        return len(self._objects) - len(self._others()) == self._expect.count


def difference(obj: Obj, pattern: Obj) -> str:
    """Words the first field that is not as the pattern has it, with no private value."""
    path = next(patterns.unmet(obj, pattern))
    values = list(patterns.values_at(hidden(obj), path))
    if not values:
        return f"has no {path}"
    text = json.dumps(values[0] if len(values) == 1 else values, ensure_ascii=False)
    return f"has {path}: {text[:_LONGEST_VALUE]}{'…' if len(text) > _LONGEST_VALUE else ''}"
