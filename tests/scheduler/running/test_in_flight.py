"""The list on the Lease: what it keeps, and when it is not to be trusted."""

import asyncio
import contextlib
import json

import pytest

from refsched.api.errors import Refused
from refsched.fencing.in_flight import TARGET_KINDS, InFlight
from refsched.objects import KINDS, Pod
from refsched.objects.meta import Meta

PODS, VOLUMES = KINDS["Pod"], KINDS["PersistentVolume"]


def pod(name, version="7"):
    return Pod(metadata=Meta(name=name, namespace="default", resource_version=version))


def leading():
    return InFlight(["main"])


def heir(stored, names=("main",)):
    in_flight = InFlight(names)
    in_flight.inherit(stored, "term")
    return in_flight


def successor(in_flight):
    return heir(in_flight.encode("term"))


def test_a_target_is_listed_until_the_last_write_to_it_has_an_outcome():
    in_flight = leading()
    with in_flight.listing([pod("web")]):
        with contextlib.suppress(Refused), in_flight.listing([pod("web"), pod("db")]):
            assert successor(in_flight).inherited(PODS) == ["default/db@7", "default/web@7"]
            raise Refused(429, "slow down")
        assert successor(in_flight).inherited(PODS) == ["default/web@7"]
    assert successor(in_flight).inherited(PODS) == []
    assert not successor(in_flight).is_unknown(PODS)


def test_the_target_of_a_cancelled_write_stays_and_is_carried_over_until_it_is_fenced():
    first = leading()
    with contextlib.suppress(asyncio.CancelledError), first.listing([pod("web")]):
        raise asyncio.CancelledError
    third = successor(successor(first))
    third.fenced(VOLUMES)
    assert successor(third).inherited(PODS) == ["default/web@7"]
    third.fenced(PODS)
    assert successor(third).inherited(PODS) == []


def test_more_targets_than_a_lease_holds_make_their_kind_unknown_while_they_last():
    in_flight = leading()
    with in_flight.listing([pod(f"{'x' * 240}-{n}") for n in range(2000)]):
        assert len(in_flight.encode("term")) < 1000
        assert successor(in_flight).is_unknown(PODS)
        assert not successor(in_flight).is_unknown(VOLUMES)
    assert not successor(in_flight).is_unknown(PODS)


def test_a_pod_that_could_not_be_fenced_stays_on_the_list_with_its_node():
    first, web, db = leading(), pod("web"), pod("db")
    with first.listing([web, db]), first.listing_node(web, "n1"), first.listing_node(db, "n2"):
        second = successor(first)
    second.fenced(PODS, but=[web])
    third = successor(second)
    assert third.inherited(PODS) == ["default/web@7"]
    assert third.inherited_binds() == {"default/web@7": "n1"}


def test_the_names_of_a_leader_whose_pods_are_unknown_are_kept_until_those_are_fenced():
    second = heir(heir("", names=["batch", "main"]).encode("term"))
    assert successor(second).earlier_names() == {"batch", "main"}
    second.fenced(PODS)
    assert successor(second).earlier_names() == set()


WHOLE = {"term": "term", "targets": {"pods": ["default/web@7"]}, "unknown": []}


@pytest.mark.parametrize(
    "stored",
    [
        "",
        "{",
        "[]",
        json.dumps(WHOLE | {"term": "an earlier one"}),
        json.dumps(WHOLE | {"of a later release": 1}),
        json.dumps(WHOLE | {"targets": {"pods": ["default/web"]}}),
        json.dumps(WHOLE | {"targets": {"pods": ["default/web/log@7"]}}),
    ],
)
def test_a_list_that_is_missing_unreadable_or_anothers_leaves_every_kind_unknown(stored):
    assert not heir(json.dumps(WHOLE)).is_unknown(PODS)
    carried = successor(heir(stored))
    assert {kind.plural for kind in KINDS.values() if carried.is_unknown(kind)} == TARGET_KINDS
