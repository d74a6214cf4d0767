from collections import Counter

import pytest

from tests.scheduler.running.model import Violation, World


def explore(seeds, without=""):
    seen = Counter()
    for seed in seeds:
        try:
            seen += World(seed, without).run()
        except Violation as violation:
            seen[f"broke {violation}"] += 1
    return seen


def broken(seen):
    return {what: count for what, count in seen.items() if what.startswith("broke")}


def test_the_whole_protocol_holds_while_every_hazard_occurs():
    seen = explore(range(200))
    assert not broken(seen)
    writes = ("pods placed", "volumes placed", "device claims placed", "eviction")
    for hazard in (*writes, "unknown outcome", "fenced write", "short takeover", "list too long"):
        assert seen[hazard] >= 20, seen


REMOVALS = [
    ("1: the list", "single-leader"),
    ("1: waiting for the lease", "single-leader"),
    ("1: the compare-and-swap", "single-leader"),
    ("1: listing each version anew", "single-leader"),
    ("1: saying that a list is too long", "single-leader"),
    ("1: the version", "single-leader"),
    ("2: the touch", "single-leader"),
    ("2: listing after the touch", "stale-cache"),
    ("2: carrying the list over", "single-leader"),
    ("2: the list's term", "single-leader"),
    ("2: no list", "single-leader"),
    ("3: settling", "no-overcommit"),
    ("3: the touch", "no-overcommit"),
    ("3: staying on the list", "single-leader"),
    ("4: reading the claim back", "volume-locality"),
    ("5: the mark", "single-leader"),
    ("6: the mark", "single-leader"),
]


@pytest.mark.parametrize(("without", "guarantee"), REMOVALS)
def test_removing_a_point_breaks_a_guarantee(without, guarantee):
    assert any(explore([seed], without)[f"broke {guarantee}"] for seed in range(1000))


@pytest.mark.slow
def test_the_whole_protocol_holds_for_many_more_seeds():
    seen = explore(range(1500))
    print(dict(seen))
    assert not broken(seen)
