"""The `schedcheck` fixture: a scenario written in Python."""

import dataclasses
import sys
from collections.abc import Mapping, Sequence

import pytest

from schedcheck.documents import Where
from schedcheck.errors import InputError, printable
from schedcheck.history.features import Feature
from schedcheck.history.file import read
from schedcheck.history.records import Record
from schedcheck.plugin.live import Live, refuse_if_under_way, written
from schedcheck.plugin.run import Run
from schedcheck.scenario.load import from_document
from schedcheck.scenario.model import Scenario
from schedcheck.scenario.steps import Action, Settle
from schedcheck.session.user_checks import Check


class Runner:
    def __init__(self, run: Run, item: pytest.Item) -> None:
        self._run = run
        self._item = item

    def run(
        self,
        *steps: Action,
        replicas: int = 1,
        needs: Sequence[Feature] = (),
        since: str | None = None,
        until: str | None = None,
        local_only: str | None = None,
        feature_gates: Mapping[str, bool] | None = None,
        runtime_config: Mapping[str, bool] | None = None,
        checks: Sequence[Check] = (),
    ) -> list[Record]:
        """Plays the steps as one scenario, and returns its history if every check passes.

        Otherwise the test fails or is skipped, as the same scenario would be in a file.
        """
        refuse_if_under_way(self._item.config)
        keys = replicas, needs, since, until, local_only, feature_gates, runtime_config
        scenario = self._loaded(steps, *keys)
        for suffix in self._run.repeats_within(self._item):
            again = dataclasses.replace(scenario, id=scenario.id + suffix)
            result = self._run.result(self._item, again, checks)
            self._run.conclude(self._item, result)
        assert result.history
        return read(result.history)

    def scenario(
        self,
        *steps: Action,
        replicas: int = 1,
        needs: Sequence[Feature] = (),
        since: str | None = None,
        until: str | None = None,
        local_only: str | None = None,
        feature_gates: Mapping[str, bool] | None = None,
        runtime_config: Mapping[str, bool] | None = None,
        checks: Sequence[Check] = (),
    ) -> Live:
        """Like `run`, for a `with` block that looks at the cluster and takes further steps.

        The whole is judged as one history when the block ends.
        """
        keys = replicas, needs, since, until, local_only, feature_gates, runtime_config
        scenario = self._loaded(steps or [Settle()], *keys)  # a scenario has a step at least
        return Live(self._run, self._item, scenario, checks)

    def _loaded(
        self,
        steps: Sequence[Action],
        replicas: int,
        needs: Sequence[Feature],
        since: str | None,
        until: str | None,
        local_only: str | None,
        feature_gates: Mapping[str, bool] | None,
        runtime_config: Mapping[str, bool] | None,
    ) -> Scenario:
        item = self._item
        document = {
            "about": getattr(getattr(item, "function", None), "__doc__", None) or "",
            "steps": [written(step) for step in steps],
            "replicas": replicas,
            "needs": list(needs),
            "since": since,
            "until": until,
            "local-only": local_only,
            "feature-gates": dict(feature_gates or {}),
            "runtime-config": dict(runtime_config or {}),
        }
        where = Where(item.path, line=sys._getframe(2).f_lineno)
        try:
            (scenario,) = from_document(document, where, name=self._run.next_id(item))
        except InputError as error:
            raise pytest.fail.Exception(printable(str(error)), pytrace=False) from None
        return scenario
