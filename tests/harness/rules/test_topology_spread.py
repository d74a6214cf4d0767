import pytest

from tests.harness.rules.objects import HOST, feasible, node, pod, refusals, terminating

WEB = {"app": "w"}
A, B = node("a", labels={"zone": "a"}), node("b", labels={"zone": "b"})
TAINTED_B = node("b", labels={"zone": "b"}, taints=[{"key": "k", "effect": "NoSchedule"}])


def over(key="zone", **fields):
    hard = {"topologyKey": key, "maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule"}
    return hard | {"labelSelector": {"matchLabels": WEB}} | fields


def spread(*constraints, labels=WEB, **options):
    return pod(topologySpreadConstraints=list(constraints), labels=labels, **options)


def web(*nodes):
    return [pod(f"w{index}", on=name, labels=WEB) for index, name in enumerate(nodes)]


def test_a_pod_may_not_take_a_domain_past_max_skew():
    assert feasible(spread(over()), A, B, *web("a")) == ["b"]
    assert feasible(spread(over(maxSkew=2)), A, B, *web("a")) == ["a", "b"]
    assert refusals(spread(over()), A, B, *web("a"), on="a") == {
        "topology-spread": "zone=a would have 2 pods matching app=w, with 0 in zone=b: "
        "a skew of 2, over maxSkew 1"
    }


def test_the_emptiest_domain_is_legal_however_skewed_the_rest():
    assert feasible(spread(over()), A, B, *web("a", "a", "a")) == ["b"]


def test_a_soft_constraint_binds_nobody():
    soft = spread(over(whenUnsatisfiable="ScheduleAnyway"))
    assert feasible(soft, A, B, node("bare"), *web("a")) == ["a", "b", "bare"]


def test_a_pod_outside_its_own_selector_adds_nothing():
    assert feasible(spread(over(), labels={}), A, B, *web("a")) == ["a", "b"]
    assert feasible(spread(over(), labels={}), A, B, *web("a", "a")) == ["b"]


def test_a_node_without_the_key_is_refused_even_if_no_node_has_it():
    assert refusals(spread(over()), node()) == {
        "topology-spread": "n1 has no label zone, which the pod's spread constraint needs"
    }


def test_a_node_without_one_key_counts_for_no_constraint():
    both = spread(over(), over(HOST))
    assert feasible(both, A, B, node("bare"), *web("a", "b")) == ["a", "b"]


@pytest.mark.parametrize(
    "bystander",
    [
        pod("x", on="a"),
        pod("x", on="a", labels=WEB, namespace="other"),
        pod("x", on="a", labels=WEB, status={"phase": "Succeeded"}),
        terminating(pod("x", on="a", labels=WEB)),
        pod("p", on="a", labels=WEB),
    ],
    ids=["unmatched", "other namespace", "finished", "terminating", "itself"],
)
def test_some_pods_are_not_counted(bystander):
    assert feasible(spread(over()), A, B, bystander) == ["a", "b"]


@pytest.mark.parametrize(
    ("policy", "nodes"), [({}, ["a1"]), ({"nodeAffinityPolicy": "Ignore"}, ["b1"])]
)
def test_pods_on_nodes_that_the_pod_excludes_count_only_on_request(policy, nodes):
    cluster = (
        node("a1", labels={"zone": "a", "pool": "x"}),
        node("a2", labels={"zone": "a", "pool": "y"}),
        node("b1", labels={"zone": "b", "pool": "x"}),
        *web("a2", "a2", "b1"),
    )
    assert feasible(spread(over(**policy), nodeSelector={"pool": "x"}), *cluster) == nodes


def test_a_tainted_domain_counts_unless_taints_are_honoured():
    assert feasible(spread(over()), A, TAINTED_B, *web("a")) == []
    assert feasible(spread(over(nodeTaintsPolicy="Honor")), A, TAINTED_B, *web("a")) == ["a"]


def test_with_too_few_domains_the_minimum_is_zero():
    assert feasible(spread(over(minDomains=2)), A, B, *web("a", "b")) == ["a", "b"]
    assert feasible(spread(over(minDomains=3)), A, B, *web("a", "b")) == []


def test_an_empty_selector_counts_every_pod_and_a_missing_one_none():
    cluster = A, TAINTED_B, pod("x", on="a"), pod("y", on="a")
    assert feasible(spread(over(labelSelector={})), *cluster) == []
    assert feasible(spread(over(labelSelector=None)), *cluster) == ["a"]


def test_match_label_keys_narrow_the_count_to_the_pods_own_values():
    cluster = A, B, pod("old", on="a", labels=WEB | {"rev": "1"})
    by_revision = over(matchLabelKeys=["rev"])
    assert feasible(spread(by_revision, labels=WEB | {"rev": "2"}), *cluster) == ["a", "b"]
    assert feasible(spread(by_revision, labels=WEB | {"rev": "1"}), *cluster) == ["b"]
    assert feasible(spread(by_revision), *cluster) == ["b"]
