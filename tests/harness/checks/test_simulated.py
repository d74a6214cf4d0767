import pytest

from tests.harness.checks.simulation import Simulation


def failing(seeds, **scheduler):
    return [seed for seed in range(seeds) if Simulation(seed, **scheduler).play().broken()]


@pytest.mark.parametrize("seeds", [30, pytest.param(500, marks=pytest.mark.slow)])
def test_a_correct_scheduler_on_stale_caches_raises_no_alarm(seeds):
    assert failing(seeds, lag=1.35) == []


@pytest.mark.parametrize("flaw", [{"lag": 6}, {"lag": 1.35, "assumes": False}], ids=str)
def test_a_cache_staler_than_the_grace_or_blind_to_its_own_binds_is_often_caught(flaw):
    assert len(failing(20, **flaw)) >= 5
