import pytest

from schedcheck.objects.volumes import SELECTED_NODE
from tests.harness.rules.objects import (
    HOST,
    claim,
    demanded,
    feasible,
    node,
    refusals,
    storage_class,
    terminating,
    thing,
    user,
    volume,
)

NODES = node("n1"), node("n2")
STATIC = *NODES, storage_class()
DYNAMIC = *NODES, storage_class(provisioner="disk.csi")
MINE = {"namespace": "default", "name": "c"}


def test_a_claim_needs_a_free_volume_within_reach():
    cluster = *STATIC, claim(), volume(on=["n2"], size="2Gi")
    assert demanded(user("c"), *cluster) == ["n2"]
    assert refusals(user("c"), *cluster) == {
        "volume-supply": "n1 can reach no free volume that suits claim c (1Gi), "
        "and class local has no provisioner"
    }


@pytest.mark.parametrize(
    "unsuitable",
    [
        volume(size="1G"),
        volume(storageClassName="other"),
        volume(volumeMode="Block"),
        volume(accessModes=["ReadOnlyMany"]),
        volume(volumeAttributesClassName="fast"),
        volume(phase="Released"),
        volume(claimRef=MINE | {"name": "other"}),
        volume(claimRef=MINE | {"namespace": "other"}),
        volume(claimRef=MINE | {"uid": "a former claim"}),
        terminating(volume()),
    ],
)
def test_an_unsuitable_volume_does_not_count(unsuitable):
    assert feasible(user("c"), *STATIC, claim(), unsuitable) == []


def test_a_claims_selector_picks_among_volumes():
    volumes = volume("v", on=["n1"]), volume("w", on=["n2"], labels={"ssd": "y"})
    picky = claim(selector={"matchLabels": {"ssd": "y"}})
    assert feasible(user("c"), *STATIC, picky, *volumes) == ["n2"]


def test_the_class_annotation_outranks_the_field():
    old = claim(
        storageClassName="x", annotations={"volume.beta.kubernetes.io/storage-class": "local"}
    )
    assert feasible(user("c"), *STATIC, old, volume(on=["n1"])) == ["n1"]


def test_a_reserved_volume_is_the_only_choice():
    cluster = *DYNAMIC, claim(), volume("free"), volume("mine", on=["n2"], claimRef=MINE)
    assert (feasible(user("c"), *cluster), demanded(user("c"), *cluster)) == (["n2"], [])


def test_a_claim_with_an_unsuitable_reserved_volume_may_take_another_or_wait():
    reserved = volume("mine", on=["n2"], claimRef=MINE, accessModes=["ReadOnlyMany"])
    cluster = *STATIC, claim(), volume("free", on=["n1"]), reserved
    assert (feasible(user("c"), *cluster), demanded(user("c"), *cluster)) == (["n1"], [])


def test_a_volume_not_yet_available_is_accepted_but_not_demanded():
    cluster = *STATIC, claim(), volume(on=["n1"], phase="Pending")
    assert (feasible(user("c"), *cluster), demanded(user("c"), *cluster)) == (["n1"], [])


def test_two_claims_need_two_volumes_but_one_claim_named_twice_needs_one():
    claims = claim("big", size="2Gi"), claim("small")
    volumes = volume("a", size="2Gi"), volume("b", on=["n2"])
    assert demanded(user("big", "small"), *STATIC, *claims, *volumes) == ["n2"]
    assert demanded(user("big", "big"), *STATIC, *claims, *volumes) == ["n1", "n2"]


@pytest.mark.parametrize(("plain", "sure"), [("1Gi", ["n1"]), ("2Gi", []), ("3Gi", [])])
def test_an_assignment_that_greed_may_miss_is_accepted_but_not_demanded(plain, sure):
    claims = claim("any"), claim("picky", size="2Gi", selector={"matchLabels": {"ssd": "y"}})
    volumes = volume("a", size="2Gi", labels={"ssd": "y"}), volume("b", size=plain, on=["n1"])
    cluster = *STATIC, *claims, *volumes
    assert feasible(user("any", "picky"), *cluster) == ["n1"]
    assert demanded(user("any", "picky"), *cluster) == sure


def test_a_provisioner_serves_only_its_allowed_topologies_but_a_free_volume_still_does():
    topologies = [{"matchLabelExpressions": [{"key": HOST, "values": ["n2"]}]}]
    cluster = *NODES, claim(), storage_class(provisioner="disk.csi", allowedTopologies=topologies)
    assert demanded(user("c"), *cluster) == ["n2"]
    assert demanded(user("c"), *cluster, volume(on=["n1"])) == ["n1", "n2"]


def test_a_selected_node_is_the_only_one_and_the_wait_is_the_provisioners():
    cluster = *DYNAMIC, claim(annotations={SELECTED_NODE: "n2"})
    assert (feasible(user("c"), *cluster), demanded(user("c"), *cluster)) == (["n2"], [])


def capacity(**fields):
    fields = {"storageClassName": "local", "nodeTopology": {"matchLabels": {HOST: "n1"}}} | fields
    return thing("CSIStorageCapacity", "room", namespace="kube-system", **fields)


@pytest.mark.parametrize(
    ("reported", "nodes"),
    [
        (capacity(capacity="1Gi"), ["n1"]),
        (capacity(capacity="1Gi", nodeTopology={}), ["n1", "n2"]),
        (capacity(capacity="1Gi", nodeTopology=None), []),
        (capacity(capacity="1G"), []),
        (capacity(capacity="9Gi", maximumVolumeSize="1G"), []),
        (capacity(capacity="9Gi", storageClassName="other"), []),
        (capacity(), []),
    ],
)
def test_a_driver_that_tracks_capacity_must_report_room(reported, nodes):
    driver = thing("CSIDriver", "disk.csi", spec={"storageCapacity": True})
    assert feasible(user("c"), *DYNAMIC, claim(), driver, reported) == nodes


def test_capacity_is_ignored_unless_the_driver_tracks_it():
    driver = thing("CSIDriver", "disk.csi", spec={"storageCapacity": False})
    assert demanded(user("c"), *DYNAMIC, claim(), driver, capacity(capacity="0")) == ["n1", "n2"]
