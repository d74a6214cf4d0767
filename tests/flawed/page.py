"""Writes the table of flaws at the end of docs/catalogue.md: `python -m tests.flawed.page`."""

from collections import defaultdict
from pathlib import Path

from tests.flawed.table import ROWS

PAGE = Path(__file__).parents[2] / "docs" / "catalogue.md"
MARK = "<!-- The rest of this page is written by: python -m tests.flawed.page -->\n"


def table():
    """One row for each set of checks, with its flaws grouped by the scenario that catches them."""
    flaws = defaultdict(lambda: defaultdict(list))
    for row in ROWS:
        flaws[row.check, *row.also][row.scenario].append(row.flaw)
    lines = ["| checks that fail | flaws (scenario) |", "|---|---|"]
    for checks, by_scenario in sorted(flaws.items()):
        groups = [f"{_listed(names)} (`{scenario}`)" for scenario, names in by_scenario.items()]
        lines.append(f"| {_listed(checks)} | {'<br>'.join(groups)} |")
    return "\n".join(lines) + "\n"


def _listed(names):
    return ", ".join(f"`{name}`" for name in names)


def current_page():
    head, mark, _ = PAGE.read_text(encoding="utf-8").partition(MARK)
    assert mark, f"{PAGE} has lost the line {MARK}"
    return f"{head}{mark}\n{table()}"


if __name__ == "__main__":
    PAGE.write_text(current_page(), encoding="utf-8")
