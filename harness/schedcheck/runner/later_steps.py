"""The steps of a scenario that a Python test goes on writing while it is played."""

import dataclasses
from collections.abc import Iterator
from typing import Any

from schedcheck.history import records
from schedcheck.link.kube.target import Target
from schedcheck.runner.context import RunContext
from schedcheck.runner.waits import Waits
from schedcheck.scenario import needs, steps
from schedcheck.scenario.model import Scenario, Step, Stop


class LaterSteps:
    def __init__(self, scenario: Scenario, context: RunContext, waits: Waits) -> None:
        self._scenario = scenario
        self._cluster = context.cluster
        self._recorder = context.recorder
        self._waits = waits
        self._node_events = needs.node_events(scenario)

    def __iter__(self) -> Iterator[Step]:
        """Asks the test for more whenever the steps run out, until an expectation has failed."""
        if not (later := self._scenario.later):
            return
        from schedcheck.runner.own_client import OwnClient

        with OwnClient(self._cluster, self._note_write) as client:
            try:
                while not self._recorder.activity.expectation_failed:
                    more = later(client)
                    if not isinstance(more, Scenario):
                        self._stop(more)
                        return
                    new = more.steps[len(self._scenario.steps) :]
                    self._scenario = more
                    self._prepare_cluster(dataclasses.replace(more, steps=new))
                    yield from new
            finally:
                client.is_expired = True

    def _prepare_cluster(self, scenario: Scenario) -> None:
        if not (events := needs.node_events(scenario)) <= self._node_events:
            self._node_events |= events
            self._cluster.run_node_controllers(self._node_events)
        if needs.second_apiserver(scenario):
            self._cluster.second_apiserver()

    def _note_write(self, target: Target, body: Any) -> None:
        """Treats a write through the client as a step that has been taken."""
        text = f"client: {target.verb} {target.resource} {target.name}".strip()
        self._recorder.emit(records.Step(t=self._recorder.now(), text=text))
        self._waits.disturb()
        if target.resource.partition("/")[0] == "nodes" and self._scenario.where:
            name, merge = target.name or "all", body if isinstance(body, dict) else {"spec": body}
            action: steps.Action = steps.Patch(kind="Node", name=name, merge=merge)
            if target.verb.startswith("delete"):
                action = steps.Delete(kind="Node", name=name)
            step = Step(action, text, self._scenario.where)
            self._prepare_cluster(dataclasses.replace(self._scenario, steps=(step,)))

    def _stop(self, stop: Stop | None) -> None:
        if stop is None:
            return
        reason = stop.reason.replace(self._cluster.endpoint.token, "[token]")
        if stop.verdict == "fail":
            now, text = self._recorder.now(), "the test's own assertion"
            self._recorder.emit(
                records.Expectation(t=now, text=text, held=False, message=reason, line=stop.line)
            )
        else:
            self._recorder.trouble(reason, skipped=stop.verdict == "skipped")
