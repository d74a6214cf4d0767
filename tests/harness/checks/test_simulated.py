from collections import defaultdict

import pytest

from tests.harness.checks.simulation import Simulation


def failing(seeds, **scheduler):
    return [seed for seed in range(seeds) if Simulation(seed, **scheduler).play().broken()]


@pytest.mark.parametrize("seeds", [30, pytest.param(500, marks=pytest.mark.slow)])
def test_a_correct_scheduler_on_stale_caches_raises_no_alarm(seeds):
    assert failing(seeds, lag=1.35) == []


@pytest.mark.parametrize(
    ("flaw", "illegal", "overcommitted"),
    [
        pytest.param({"lag": 6}, {4, 5, 7, 8, 9, 11, 13, 17, 19}, set(), id="too stale"),
        pytest.param(
            {"lag": 1.35, "assumes": False},
            {0, 1, 5, 6, 7, 8, 9, 10, 11, 13, 15, 18},
            {1, 3, 6, 9, 10, 11, 12, 13, 17, 18, 19},
            id="blind to its own binds",
        ),
    ],
)
def test_a_flawed_cache_is_caught_on_these_seeds(flaw, illegal, overcommitted):
    """A seed that leaves a set shows a check gone blind. One that joins it needs a reason too."""
    caught = defaultdict(set)
    for seed in range(20):
        for check in Simulation(seed, **flaw).play().broken():
            caught[check].add(seed)

    assert caught.pop("legal-placement") == illegal
    assert caught.pop("no-overcommit", set()) == overcommitted
    assert caught == {}
