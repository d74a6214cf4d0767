"""The cache is all running totals and memos, so compare it with one built from nothing."""

import random

import numpy as np

from refsched.cache.change import Change
from refsched.cache.cluster import Cluster
from refsched.cache.pod_info import PodInfo
from refsched.decide.filtering import Filtering
from refsched.decide.scoring import Scoring
from refsched.objects import KINDS, Pod
from refsched.plugins.profile import DEFAULT
from tests.differential.states import TERMINATING, backdrop_of, state_of
from tests.scheduler.world import WHEN, make, node, pod, spread


def convert(manifest):
    """Namesakes from different states are one object, changed, except for pods."""
    kind, meta = manifest["kind"], dict(manifest["metadata"])
    fields = {key: value for key, value in manifest.items() if key not in ("kind", "metadata")}
    if kind == "Pod":
        meta["uid"] = repr(manifest)
        meta["deletionTimestamp"] = WHEN if TERMINATING in meta.get("annotations", {}) else None
    return make(kind, meta["name"], meta, **fields)


def objects_of(seed):
    manifests = (*backdrop_of(seed), *state_of(seed).objects)
    return [convert(each) for each in manifests if each["kind"] in KINDS]


def relist(cluster, kind, objects):
    listed = {obj.key: obj for obj in objects if type(obj) is kind.struct}
    for gone in [old for key, old in cluster.known(kind.struct).items() if key not in listed]:
        cluster.forget(gone)
    for obj in listed.values():
        cluster.observe(obj)


def totals(cluster, probe):
    filtering = Filtering(PodInfo(probe), cluster, DEFAULT)
    rows = np.flatnonzero(filtering.feasible)
    if not len(rows):
        return filtering.summary()
    scoring = Scoring(filtering, DEFAULT)
    return {cluster.nodes.name(row): int(scoring.totals[row]) for row in rows}


def test_a_cache_that_has_lived_through_other_states_judges_like_a_new_one():
    old, probes = Cluster(), []
    for seed in range(0, 120, 3):
        objects = objects_of(seed)
        random.Random(seed).shuffle(objects)
        new = Cluster()
        for obj in objects:
            new.observe(obj)
        for kind in random.Random(seed).sample(list(KINDS.values()), len(KINDS)):
            relist(old, kind, objects)
        probes = [*probes[-8:], *map(convert, state_of(seed).probes)]
        for probe in probes:
            assert totals(old, probe) == totals(new, probe), (seed, probe.name)


def test_whatever_makes_a_refused_pod_fit_wakes_it():
    woken = 0
    for seed in range(0, 75, 3):
        cluster, dice = Cluster(), random.Random(seed)
        before, after = objects_of(seed), objects_of(seed + 10)
        for obj in before:
            cluster.observe(obj)
        steps = [*((cluster.forget, o) for o in before), *((cluster.observe, o) for o in after)]
        probes = [PodInfo(convert(each)) for each in state_of(seed).probes]
        waiting = {}
        for apply, obj in dice.sample(steps, 80):
            change = apply(obj)
            for probe in probes:
                filtering = Filtering(probe, cluster, DEFAULT)
                if not filtering.feasible.any():
                    if change & waiting.get(probe, Change.ANY) or probe not in waiting:
                        waiting[probe] = filtering.helped_by()
                elif probe in waiting:
                    assert change & waiting.pop(probe), (seed, probe.pod.name, apply, obj.key)
                    woken += 1
    assert woken > 20


def test_counts_stay_right_while_the_table_of_nodes_grows():
    cluster = Cluster()
    probe = pod("probe", **spread("kubernetes.io/hostname"))
    for i in range(40):
        cluster.observe(node(f"n{i}"))
        assert list(totals(cluster, probe)) == [f"n{i}"]
        cluster.observe(pod(f"w{i}", on=f"n{i}", labels={"app": "w"}))


def test_nothing_is_left_once_everything_is_deleted():
    cluster = Cluster()
    for seed in range(20):
        for obj in objects_of(seed):
            cluster.observe(obj)
    for kind in KINDS.values():
        relist(cluster, kind, [])
    residents = cluster.residents
    assert not any(column.any() for column in residents.requested.values())
    leftovers = [cluster.nodes.rows, cluster.images.sizes, cluster.pods.nominations.on]
    leftovers += [residents.ports, residents.claims, residents.disks, cluster.known(Pod)]
    assert leftovers == [{}] * 7
