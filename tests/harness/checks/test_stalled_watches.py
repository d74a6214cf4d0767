"""A stalled watch excuses the same for every kind that a subject goes by, its own kinds too."""

import pytest

from schedcheck.history.policy import Policy, Quota, Source
from schedcheck.history.records import Gangs
from schedcheck.objects.kinds import RECORDED
from tests.harness.checks.histories import FEATURES, WATCHED, Run

NEEDED = [kind.plural for kind in RECORDED.values() if kind.needed != "never"]
# Each with the plural that the run records, if any, and the one in requests.
GROUPS = [
    ("PodGroup", {}, "podgroups"),
    ("QuotaPolicy", {}, "quotapolicies"),
    ("Batch", {}, "batches"),
    ("Crew", {"Crew": "crewmen"}, "crewmen"),
]


def grouped(kind, plurals, resource):
    gangs = Gangs(
        name="gang", group={"apiVersion": "x/v1", "kind": kind, "spec": {"min": "{size}"}}
    )
    return Run(gangs=gangs, plurals=plurals, watches=(*WATCHED, resource)).node("n1")


def queued(field="spec.max", **limits):
    source = Source(api_version="x/v1", kind="Queue", field=field)
    run = Run(policy=Policy(quotas=(Quota(limits_from=source),)), watches=(*WATCHED, "queues"))
    return run.node("n1").put("Queue", "default", **limits)


@pytest.mark.parametrize("resource", NEEDED)
def test_a_pod_may_wait_while_a_watch_that_scheduling_needs_is_stalled(resource):
    def run():
        run = Run(features=(*FEATURES, "devices"), watches={*WATCHED, resource}).node("n1")
        run.put("ResourceClaim", "c", "default", spec={"devices": {}})
        return run.at(2).stall(resource).pod("p").at(20).unstall(resource)

    assert run().at(21).bind("p", "n1").broken() == []
    assert run().at(33).bind("p", "n1").broken() == ["progress"]


@pytest.mark.parametrize("resource", ["events", "leases", "resourceslices", "podgroups", "other"])
def test_a_stalled_watch_of_what_it_has_no_use_for_excuses_nothing(resource):
    run = grouped("PodGroup", {}, resource).at(2).stall(resource).pod("p")
    assert run.at(20).unstall(resource).bind("p", "n1").broken() == ["progress"]


@pytest.mark.parametrize(
    ("group", "bound_at", "broken"),
    [
        ("scheduling.x-k8s.io", 21, []),
        ("topology.node.k8s.io", 21, []),
        ("scheduling.x-k8s.io", 33, ["progress"]),
        ("apps", 21, ["progress"]),
        ("networking.k8s.io", 21, ["progress"]),
    ],
)
def test_a_pod_may_wait_for_a_custom_resource_that_its_file_does_not_name(group, bound_at, broken):
    run = Run().node("n1").watch("things", group=group).at(2).stall("things").pod("p")
    assert run.at(20).unstall("things").at(bound_at).bind("p", "n1").broken() == broken


def test_a_stalled_custom_resource_excuses_no_stale_node():
    run = Run().node("n1").watch("things", group="example.com").at(2).stall("things").cordon("n1")
    assert run.at(9).pod("p").bind("p", "n1").broken() == ["legal-placement"]


@pytest.mark.parametrize(("kind", "plurals", "resource"), GROUPS)
def test_a_gang_may_wait_while_the_watch_of_its_group_is_stalled(kind, plurals, resource):
    def run():
        run = grouped(kind, plurals, resource).at(2).stall(resource)
        run.at(3).put(kind, "a", "default", spec={"min": 2})
        run.pod("a1", labels={"gang": "a"}).pod("a2", labels={"gang": "a"})
        return run.at(20).unstall(resource)

    assert run().at(21).bind("a1", "n1").bind("a2", "n1").broken() == []
    assert run().at(33).bind("a1", "n1").bind("a2", "n1").broken() == ["progress"]


@pytest.mark.parametrize(("kind", "plurals", "resource"), GROUPS)
@pytest.mark.parametrize("stalled", [True, False])
def test_a_group_may_be_as_old_as_its_stalled_watch(kind, plurals, resource, stalled):
    run = grouped(kind, plurals, resource).put(kind, "a", "default", spec={"min": 1}).at(2)
    run.stall(resource if stalled else "persistentvolumes").at(3).patch(kind, "a", spec={"min": 2})
    run.at(9).pod("a1", labels={"gang": "a"}).bind("a1", "n1")
    assert run.broken() == ([] if stalled else ["all-or-nothing"])


def test_a_pod_may_wait_while_the_watch_of_its_queue_is_stalled():
    run = queued(spec={"max": {"cpu": "0"}}).pod("p").at(2).stall("queues")
    run.at(3).patch("Queue", "default", spec={"max": {"cpu": "1"}})
    assert run.at(20).unstall("queues").bind("p", "n1").broken() == []


@pytest.mark.parametrize(("bound_at", "broken"), [(13, []), (24, ["progress"])])
def test_a_limit_that_rises_in_a_queues_status_starts_the_deadline(bound_at, broken):
    run = queued("status.max", status={"max": {"cpu": "0"}}).pod("p")
    run.at(11).patch("Queue", "default", status={"max": {"cpu": "1"}})
    assert run.at(bound_at).bind("p", "n1").broken() == broken
