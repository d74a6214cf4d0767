import numpy as np
import pytest

from refsched.cache.nodes import Nodes
from refsched.cache.reach import Reach
from tests.scheduler.world import HOSTNAME, node, volume

ZONE = "topology.kubernetes.io/zone"


def term(key, operator, *values):
    return {"matchExpressions": [{"key": key, "operator": operator, "values": values}]}


def within(*terms, **fields):
    return volume("v", nodeAffinity={"required": {"nodeSelectorTerms": list(terms)}}, **fields)


BY_NAME = {"matchFields": [{"key": "metadata.name", "operator": "In", "values": ["n1"]}]}
REACHES = [
    (volume("v"), "n0 n1 n2"),
    (volume("v", on=["n1"]), "n1"),
    (volume("v", on=["gone"]), ""),
    (volume("v", on=["n0", "n2"]), "n0 n2"),
    (within(term(ZONE, "In", "a")), "n0 n1"),
    (within(term(ZONE, "NotIn", "a")), "n2"),
    (within(term(ZONE, "In", "b"), term(HOSTNAME, "In", "n0")), "n0 n2"),
    (within(term(ZONE, "In", "a") | BY_NAME), "n1"),
    (volume("v", on=["n1"], meta={"labels": {ZONE: "b"}}), ""),
]


@pytest.mark.parametrize(("disk", "expected"), REACHES)
def test_looking_a_reach_up_finds_the_same_nodes_as_searching_for_it(disk, expected):
    nodes, reach = Nodes(), Reach.of(disk)
    for name, zone in {"n0": "a", "n1": "a", "n2": "b", "gone": "a"}.items():
        nodes.put(name, node(name, labels={ZONE: zone}))
    reach.rows(nodes)
    nodes.put("gone", None)

    assert " ".join(map(nodes.name, reach.rows(nodes))) == expected
    assert reach.rows(nodes) == np.flatnonzero(reach.nodes(nodes)).tolist()
