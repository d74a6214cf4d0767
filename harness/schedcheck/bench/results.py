"""bench.json: every trial of a run. The tables and the plot are made from this alone."""

import statistics
from typing import Literal, NamedTuple, TypeAlias

import msgspec

FORMAT = 1

Method: TypeAlias = Literal["backlog", "arrivals", "failover", "link"]
Verdict: TypeAlias = Literal["measured", "disqualified", "unfinished", "skipped"]


class Trial(msgspec.Struct, frozen=True, kw_only=True):
    subject: str
    round: int
    verdict: Verdict
    reason: str = ""
    against: str | None = None  # the subject whose trial of the same round it is compared with
    figures: dict[str, float] = {}  # only if measured; each name ends in its unit


class Spread(NamedTuple):
    median: float
    each: list[float]


def _spread(values: list[float]) -> Spread | None:
    return Spread(statistics.median(values), values) if values else None


class Series(msgspec.Struct, kw_only=True):
    """The trials of one workload, in the order in which they ran."""

    workload: str
    method: Method
    nodes: int
    pods: int
    trials: list[Trial] = []

    def subjects(self) -> list[str]:
        return list(dict.fromkeys(trial.subject for trial in self.trials))

    def setback(self, subject: str) -> Trial | None:
        """One such trial voids all the subject's figures on this workload."""
        own = (trial for trial in self.trials if trial.subject == subject)
        return next((trial for trial in own if trial.verdict != "measured"), None)

    def figure(self, subject: str, name: str) -> Spread | None:
        return _spread([trial.figures[name] for trial in self._having(subject, name)])

    def ratio(self, subject: str, name: str) -> Spread | None:
        """Of trials in the same round, which met the machine in much the same mood."""
        return _spread(
            [
                own.figures[name] / other.figures[name]
                for own in self._having(subject, name)
                for other in self._having(own.against, name)
                if other.round == own.round and other.figures[name]
            ]
        )

    def _having(self, subject: str | None, name: str) -> list[Trial]:
        if subject is None or self.setback(subject):
            return []
        return [each for each in self.trials if each.subject == subject and name in each.figures]


class Results(msgspec.Struct, kw_only=True):
    format: int = FORMAT
    kubernetes: str
    machine: str
    rounds: int
    complete: bool = False
    workloads: list[Series] = []

    def encoded(self) -> bytes:
        return msgspec.json.format(msgspec.json.encode(self)) + b"\n"
