"""Claims, the reach of their volumes, ReadWriteOncePod and attach limits."""

import pytest

from schedcheck.rules import claims_of, unreachable
from tests.harness.rules.objects import (
    claim,
    demanded,
    expression,
    feasible,
    node,
    pod,
    refusals,
    storage_class,
    terminating,
    thing,
    user,
    volume,
    with_meta,
)

ZONE, BETA_ZONE = "topology.kubernetes.io/zone", "failure-domain.beta.kubernetes.io/zone"
NODES = node("n1"), node("n2")


@pytest.mark.parametrize(
    ("objects", "why"),
    [
        ([], "does not exist"),
        ([with_meta(claim(bound="v"), namespace="other")], "does not exist"),
        ([terminating(claim(bound="v"))], "is being deleted"),
        ([claim(bound="v") | {"status": {"phase": "Lost"}}], "has lost its volume"),
        ([claim()], "is unbound, and has no WaitForFirstConsumer class"),
        (
            [claim(), storage_class(volumeBindingMode="Immediate")],
            "is unbound, and has no WaitForFirstConsumer class",
        ),
    ],
)
def test_a_pod_waits_for_a_claim_it_cannot_use(objects, why):
    assert refusals(user("c"), node(), volume(), *objects) == {"claims": f"claim c {why}"}


def test_an_ephemeral_claim_must_be_the_pods_own():
    subject = pod(volumes=[{"name": "tmp", "ephemeral": {}}, {"name": "x", "emptyDir": {}}])
    stray = claim("p-tmp", bound="v")
    owner = {"controller": True, "uid": subject["metadata"]["uid"]}
    assert claims_of(subject) == ["p-tmp"]
    assert feasible(subject, node(), volume(), stray) == []
    assert demanded(subject, node(), volume(), with_meta(stray, ownerReferences=[owner])) == ["n1"]


def test_a_claim_that_names_its_volume_is_not_demanded_before_the_controller_binds_it():
    cluster = *NODES, claim(volumeName="v"), volume(on=["n2"])
    assert (feasible(user("c"), *cluster), demanded(user("c"), *cluster)) == (["n2"], [])


def test_a_bound_claim_ties_the_pod_to_its_volumes_nodes_even_if_one_is_gone():
    cluster = *NODES, claim(bound="v"), volume(on=["gone", "n2"])
    assert demanded(user("c"), *cluster) == ["n2"]
    assert refusals(user("c"), *cluster) == {
        "volume-reach": "claim c is bound, and volume v needs a node with "
        "kubernetes.io/hostname In (gone, n2), which n1 is not"
    }


def test_a_claim_whose_volume_is_missing_goes_nowhere():
    assert feasible(user("c"), node(), claim(bound="v")) == []


def test_match_fields_of_a_volume_are_neither_enforced_nor_overruled():
    terms = [{"matchFields": [expression("metadata.name", "In", "n2")]}]
    pinned = volume(nodeAffinity={"required": {"nodeSelectorTerms": terms}})
    cluster = *NODES, claim(bound="v"), pinned
    assert (feasible(user("c"), *cluster), demanded(user("c"), *cluster)) == (["n1", "n2"], ["n2"])


@pytest.mark.parametrize(
    ("of_volume", "of_node", "reached"),
    [
        ({ZONE: "a"}, {ZONE: "a"}, True),
        ({ZONE: "a"}, {ZONE: "b"}, False),
        ({ZONE: "a__b"}, {ZONE: "b"}, True),
        ({ZONE: "a"}, {}, True),
        ({ZONE: "a"}, {"topology.kubernetes.io/region": "r"}, False),
        ({BETA_ZONE: "a"}, {ZONE: "a"}, True),
        ({BETA_ZONE: "a"}, {ZONE: "b"}, False),
        ({}, {ZONE: "b"}, True),
    ],
)
def test_zone_labels_limit_a_volumes_reach(of_volume, of_node, reached):
    assert (unreachable(volume(labels=of_volume), node(labels=of_node)) is None) == reached


def test_old_releases_need_not_match_a_beta_zone_label_with_its_successor():
    cluster = node(labels={ZONE: "a"}), claim(bound="v"), volume(labels={BETA_ZONE: "a"})
    assert demanded(user("c"), *cluster) == ["n1"]
    assert demanded(user("c"), *cluster, version="1.25.3") == []


def test_a_read_write_once_pod_claim_has_one_user():
    cluster = *NODES, volume(), claim(bound="v", accessModes=["ReadWriteOncePod"])
    assert refusals(user("c"), *cluster, user("c", name="a", on="n2")) == {
        "read-write-once-pod": "claim c is ReadWriteOncePod, and pod default/a uses it"
    }
    assert refusals(user("c"), *cluster, user("c", name="a")) == {}
    assert refusals(user("c"), *cluster, user("c", name="a", on="n2", namespace="other")) == {}
    assert (
        refusals(user("c"), *NODES, volume(), claim(bound="v"), user("c", name="a", on="n1")) == {}
    )


def disk(name, driver="disk.csi"):
    return claim(name, bound=name), volume(name, csi={"driver": driver, "volumeHandle": name})


def attachment(of, on="n1"):
    spec = {"attacher": "disk.csi", "nodeName": on, "source": {"persistentVolumeName": of}}
    return thing("VolumeAttachment", f"{of}-{on}", spec=spec, status={"attached": True})


def limited(count):
    drivers = [{"name": "disk.csi", "allocatable": {"count": count}}, {"name": "other.csi"}]
    csi_node = thing("CSINode", "n1", spec={"drivers": drivers})
    return node(), csi_node, *disk("x"), *disk("y"), *disk("z", "other.csi")


def test_a_node_takes_no_more_volumes_than_its_limit():
    holder = user("x", name="a", on="n1")
    assert refusals(user("y"), *limited(2), holder, attachment("x")) == {}
    assert refusals(user("y"), *limited(1), holder) == {
        "attach-limits": "n1 allows 1 volumes of driver disk.csi and has 1; the pod adds 1"
    }
    assert feasible(user("x", "y"), *limited(1)) == []


@pytest.mark.parametrize("wanted", ["x", "z"], ids=["shared", "other driver"])
def test_a_volume_that_adds_nothing_passes_a_full_node(wanted):
    assert demanded(user(wanted), *limited(0), user("x", name="a", on="n1")) == ["n1"]


def test_an_attachment_counts_after_its_pod_is_gone():
    found = refusals(user("y"), *limited(1), attachment("x"), version="1.31.4")
    assert "1 held only by a VolumeAttachment" in found["attach-limits"]
    assert refusals(user("y"), *limited(1), attachment("x", on="n2")) == {}


def test_taking_over_an_attachment_is_accepted_but_not_demanded():
    cluster = *limited(1), attachment("x")
    assert (feasible(user("x"), *cluster), demanded(user("x"), *cluster)) == (["n1"], [])


def test_a_volume_yet_to_be_provisioned_counts():
    cluster = storage_class(provisioner="disk.csi"), claim(), user("x", name="a", on="n1")
    assert feasible(user("c"), *limited(1), *cluster) == []
    assert feasible(user("c"), *limited(2), *cluster) == ["n1"]
