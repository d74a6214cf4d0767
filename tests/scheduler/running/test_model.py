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
    takeovers = ("short takeover", "list too long", "unelected run", "lease put back")
    admission = ("touch undone", "bound first")
    for hazard in (*writes, *takeovers, *admission, "unknown outcome", "fenced write"):
        assert seen[hazard] >= 20, seen


REMOVALS = [
    ("1: the list", "single-leader", 24),
    ("1: waiting for the lease", "single-leader", 1),
    ("1: the compare-and-swap", "single-leader", 19),
    ("1: listing each version anew", "single-leader", 42),
    ("1: saying that a list is too long", "single-leader", 15),
    ("1: the version", "single-leader", 0),
    ("2: the touch", "single-leader", 0),
    ("2: listing after the touch", "stale-cache", 80),
    ("2: carrying the list over", "single-leader", 95),
    ("2: the list's term", "single-leader", 35),
    ("2: no list", "single-leader", 294),
    ("2: checking the touch", "single-leader", 136),
    ("2: voiding the list", "single-leader", 617),
    ("2: who wrote the list", "single-leader", 255),
    ("3: repeating the bind", "no-overcommit", 1973),
    ("3: settling", "no-overcommit", 6),
    ("3: the touch", "no-overcommit", 1),
    ("3: staying on the list", "single-leader", 182),
    ("4: reading the claim back", "volume-locality", 129),
    ("5: the mark", "single-leader", 404),
    ("6: the mark", "single-leader", 103),
    ("7: binding first", "single-leader", 127),
]


@pytest.mark.parametrize(("without", "guarantee", "first_seed"), REMOVALS)
def test_removing_a_point_breaks_a_guarantee(without, guarantee, first_seed):
    """The first seed is one that breaks it. The others are for when the model has changed."""
    seeds = range(first_seed, first_seed + 3000)
    assert any(explore([seed], without)[f"broke {guarantee}"] for seed in seeds)


@pytest.mark.slow
def test_the_whole_protocol_holds_for_many_more_seeds():
    seen = explore(range(1500))
    print(dict(seen))
    assert not broken(seen)
