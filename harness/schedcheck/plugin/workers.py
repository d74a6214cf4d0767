"""Shares scenarios among pytest-xdist's workers so that `auto` needs only one kind cluster.

Only workers collect. The first one therefore leaves a plan in a file, and the controlling
process hands out the tests by it.
"""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec
import pytest
from xdist.scheduler import WorkStealingScheduling

from schedcheck.errors import HarnessError, InputError, one_line
from schedcheck.plugin import FALLBACK
from schedcheck.plugin.outcomes import Outcomes
from schedcheck.plugin.run import KIND_WORKER

PLAN = "schedcheck-plan"
_QUEUE = 2  # a worker starts a test only once it knows the next, or that there is none


class Plan(msgspec.Struct):
    header: str = ""
    on_kind: Sequence[str] = ()  # node ids
    error: str | None = None
    bad_input: bool = False

    def send(self, config: pytest.Config) -> None:
        """Leaves the plan for the controlling process. Only the first worker does."""
        if file := getattr(config, "workerinput", {}).get(PLAN):
            Path(file).write_bytes(msgspec.json.encode(self))


class Workers:
    """Reads the plan in the controlling process, and chooses the scheduling."""

    def __init__(self, config: pytest.Config, outcomes: Outcomes, *, auto: bool) -> None:
        self._config = config
        self._outcomes = outcomes
        self._auto = auto
        self._on_kind: set[str] = set()

    def pytest_configure_node(self, node: Any) -> None:
        if node.gateway.id == KIND_WORKER and node.gateway.spec.popen:  # on this machine
            folder = tempfile.TemporaryDirectory(prefix="schedcheck-plan-")
            self._config.add_cleanup(folder.cleanup)
            node.workerinput[PLAN] = str(Path(folder.name, "plan.json"))

    def pytest_xdist_node_collection_finished(self, node: Any) -> None:
        if PLAN not in node.workerinput or not (file := Path(node.workerinput[PLAN])).exists():
            return
        plan = msgspec.json.decode(file.read_bytes(), type=Plan)
        if plan.error:
            self._outcomes.abandon((InputError if plan.bad_input else HarnessError)(plan.error))
        self._on_kind.update(plan.on_kind)
        if terminal := self._config.pluginmanager.get_plugin("terminalreporter"):
            terminal.write_line(one_line(plan.header))

    def pytest_xdist_make_scheduler(self, config: pytest.Config, log: Any) -> "Scheduling | None":
        """Takes over, unless the user chose a mode that keeps groups of tests together."""
        in_order = config.getvalue("maxschedchunk") == 1
        if (self._auto or in_order) and config.getvalue("dist") in ("load", "worksteal"):
            return Scheduling(config, log, self._on_kind, in_order=in_order)
        return None

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if hasattr(report, FALLBACK):
            self._on_kind.clear()


class Scheduling(WorkStealingScheduling):  # type: ignore[misc]
    """Work stealing, once every test in `on_kind` has gone to the first worker.

    Until then queues are kept too short to steal from, and no worker is sent home, so that all
    can share those tests if kind does not start and `on_kind` is emptied. With `in_order` they
    stay that short, so that tests start in the order of the collection.
    """

    def __init__(
        self, config: pytest.Config, log: Any, on_kind: set[str], *, in_order: bool = False
    ) -> None:
        super().__init__(config, log)
        self._on_kind = on_kind
        self._in_order = in_order

    def check_schedule(self) -> None:
        nodes = [node for node in self.nodes if not node.shutting_down]
        has_kind = any(node.gateway.id == KIND_WORKER for node in nodes)

        def holding_back() -> bool:
            return bool(
                (has_kind and self._waiting(on_kind=True)) or (self._in_order and self.pending)
            )

        for length in range(1, _QUEUE + 1):
            for node in nodes:
                if holding_back() and len(self.node2pending[node]) < length:
                    self._send_next(node, has_kind=has_kind)
        if not holding_back():
            super().check_schedule()

    def _send_next(self, node: Any, *, has_kind: bool) -> None:
        candidates = self._waiting(on_kind=True) if node.gateway.id == KIND_WORKER else []
        if not candidates:
            candidates = self._waiting(on_kind=False) if has_kind else self.pending
        if candidates:
            index = candidates[0]
            self.pending.remove(index)
            self.node2pending[node].append(index)
            node.send_runtest_some([index])

    def _waiting(self, *, on_kind: bool) -> list[int]:
        ids = self.collection or []
        return [index for index in self.pending if (ids[index] in self._on_kind) == on_kind]
