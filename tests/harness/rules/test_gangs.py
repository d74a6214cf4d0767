import msgspec
import pytest

from schedcheck.checks import judge
from schedcheck.history.records import Gangs
from tests.harness.checks.histories import Run


def broken(*, members, cpu, gangs=Gangs(name="gang", size="size")):  # noqa: B008
    run = Run().node("n1", cpu="2")
    for number in range(members):
        run.pod(f"p{number}", cpu=cpu, labels={"gang": "g", "size": "3"})
    start, *records = run.at(30).records()
    judgement = judge([msgspec.structs.replace(start, gangs=gangs), *records])
    return {finding.check for finding in judgement.violations}


def test_a_whole_gang_that_fits_must_be_placed():
    assert broken(members=3, cpu="500m") == {"progress"}


@pytest.mark.parametrize(("members", "cpu"), [(2, "500m"), (3, "1")])
def test_a_gang_that_is_short_or_too_big_may_wait_but_only_if_declared(members, cpu):
    assert broken(members=members, cpu=cpu) == set()
    assert broken(members=members, cpu=cpu, gangs=None) == {"progress"}
