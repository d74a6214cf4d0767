"""Plugins of one's own, and what the comparison with kube-scheduler does not reach."""

from pathlib import Path

import pytest

from refsched.plugins.profile import PluginError, with_files
from tests.scheduler.world import (
    World,
    container,
    make,
    node,
    pod,
)

EXAMPLE = Path(__file__).parents[3] / "docs/examples/spare_the_canaries.py"


def test_the_documented_plugin_filters_scores_and_requeues():
    world = World(node("canary", labels={"canary": "yes"}), plugins=with_files([EXAMPLE]))
    refusal = world.decide(plain := pod("plain"))
    assert refusal.refused_by == {"SpareTheCanaries"}
    assert world.where(pod("brave", labels={"canary": "yes"})) == "canary"
    assert world.observe(node("canary")) & refusal.wakes_on
    crowd = [node("large", "640"), *(pod(f"p{i}", "1m", on="large") for i in range(20))]
    for obj in crowd:
        world.observe(obj)
    assert World(node("canary"), *crowd).where(pod("plain", "2")) == "large"
    assert world.where(plain) == world.where(pod("plain", "2")) == "canary"


def test_the_docs_show_that_plugin_as_it_is():
    assert EXAMPLE.read_text() in (EXAMPLE.parents[1] / "refsched-plugins.md").read_text()


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("x = 1\ny = z\n", r"mine.py:2: NameError"),
        ("def (", r"mine.py: SyntaxError.*line 1"),
        ("from refsched.plugins import Plugin\n", r"mine.py: defines no subclass"),
    ],
)
def test_a_bad_plugin_file_is_named_with_the_cause(tmp_path, source, message):
    (path := tmp_path / "mine.py").write_text(source)
    with pytest.raises(PluginError, match=message):
        with_files([path])


def test_an_in_tree_disk_counts_against_the_driver_that_took_it_over():
    drivers = [{"name": "ebs.csi.aws.com", "allocatable": {"count": 1}}]
    disks = [[{"name": "v", "awsElasticBlockStore": {"volumeID": name}}] for name in "ab"]
    world = World(node("n"), make("CSINode", "n", spec={"drivers": drivers}))
    world.place(pod("a", volumes=disks[0]))
    assert world.decide(pod("b", volumes=disks[1])).refused_by == {"NodeVolumeLimits"}
    assert world.decide(pod("same", volumes=disks[0])).refused_by == {"VolumeRestrictions"}


def test_a_node_without_memory_is_scored_on_cpu_alone():
    cpu_only = node("cpu-only", status={"allocatable": {"cpu": "8", "pods": "9"}})
    world = World(cpu_only, node("busy"), pod("load", "2", on="busy"))
    assert world.where(pod("p", containers=[container(memory=None)])) == "cpu-only"
