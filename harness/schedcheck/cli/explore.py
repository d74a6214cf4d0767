"""`schedcheck explore`: a search that lasts until its budget is spent, or Ctrl-C."""

import argparse
import contextlib
import secrets
import signal
import time
from collections.abc import Iterator

from msgspec.structs import replace

from schedcheck import options
from schedcheck.campaign import Campaign
from schedcheck.errors import InputError
from schedcheck.explore.search import FIRST, Search
from schedcheck.explore.summary import summary
from schedcheck.report import page, results
from schedcheck.report.results import Result

_LONGEST = 30 * 24 * 3600


class _BudgetSpent(KeyboardInterrupt):
    """Ends the run under way just as Ctrl-C would."""


def main(arguments: argparse.Namespace) -> int:
    if not 0 < arguments.budget <= _LONGEST:
        raise InputError(f"--budget must be above 0 and at most {_LONGEST} seconds")
    seed = secrets.randbelow(10**6) if arguments.seed is None else arguments.seed
    if not 0 <= seed < 10**30:
        raise InputError("--seed must be a whole number from 0 up, of at most 30 digits")
    given = options.parsed(arguments)
    given = given._replace(backend="kind" if given.backend == "kind" else "local")
    with contextlib.closing(Campaign(given)) as campaign:
        campaign.prepare([FIRST.scenario("first")])
        print(f"{campaign.backends.header().replace(' (as asked)', '')}; seed {seed}", flush=True)
        for earlier in ("results.json", page.NAME):
            (campaign.out / earlier).unlink(missing_ok=True)
        began = time.monotonic()

        def say(text: str) -> None:
            print(f"{time.monotonic() - began:4.0f}s  {text}", flush=True)

        search = Search(campaign, given.backend, seed=seed, end=began + arguments.budget, say=say)
        spent = _search(search, arguments.budget)
    reported = _save(search, campaign)
    print(*summary(search, given._replace(out=campaign.out)), sep="\n")
    return _status(search, reported, spent=spent)


def _search(search: Search, budget: float) -> bool:
    """Whether it lasted for the whole budget."""
    try:
        with _alarm(budget):
            search.run()
    except _BudgetSpent:
        return True
    except KeyboardInterrupt:
        print("interrupted")
    return False


@contextlib.contextmanager
def _alarm(seconds: float) -> Iterator[None]:
    def ring(*_: object) -> None:
        raise _BudgetSpent

    signal.signal(signal.SIGALRM, ring)
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)


def _save(search: Search, campaign: Campaign) -> list[Result]:
    search.tidy()
    reported = [*(found.reported for found in search.findings.all), *search.doubtful]
    passed = [replace(r, history=None, logs=[]) for r in search.results if r.verdict == "pass"]
    results.write([*reported, *passed], campaign.out / "results.json")
    if reported:
        page.write(reported, campaign.out / page.NAME)
    return reported


def _status(search: Search, reported: list[Result], *, spent: bool) -> int:
    """Only the first scenario can be bad input: it fails on the user's own files."""
    if search.results and search.results[0].bad_input:
        return 2
    if search.findings.all:
        return 1
    if spent and not search.aim:
        print("The budget ran out before the search began. Give it a minute or more.")
    return 0 if spent and search.aim and not reported else 3
