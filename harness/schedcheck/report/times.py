"""How long scenarios take, for sharing them out.

`python -m schedcheck.report.times RESULTS_JSON` prints what `suites/times.json` should hold.
"""

import json
import statistics
import sys
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from schedcheck.documents import shipped
from schedcheck.report import results
from schedcheck.report.results import Result

SKIPPED = 0.1  # not 0, so that such scenarios are spread evenly too
_TO_START, _A_STEP = 1.5, 0.4


class Times:
    """Expected seconds: an earlier run's, or the catalogue's, or a guess from the steps."""

    def __init__(self, earlier: Path | None = None) -> None:
        self._seconds: dict[str, float] = json.loads(
            (shipped.folder("suites") / "times.json").read_bytes()
        )
        if earlier:
            self._seconds |= recorded(results.read(earlier))

    def of(self, scenario: str, steps: int) -> float:
        return max(SKIPPED, self._seconds.get(scenario, _TO_START + _A_STEP * steps))


def recorded(some: Iterable[Result]) -> dict[str, float]:
    """The median of each scenario's runs. One that was inconclusive may have ended at any time."""
    seconds: dict[str, list[float]] = defaultdict(list)
    for result in some:
        if result.verdict != "inconclusive":
            seconds[result.scenario].append(result.seconds)
    return {name: round(statistics.median(seconds[name]), 1) for name in sorted(seconds)}


if __name__ == "__main__":
    ran = (result for result in results.read(Path(sys.argv[1])) if result.history)
    print(json.dumps(recorded(ran), indent=0))
