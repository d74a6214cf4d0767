import pytest

from tests.harness.rules.objects import (
    HOST,
    REQUIRED,
    demanded,
    feasible,
    node,
    pod,
    refusals,
    terminating,
    thing,
)

NODES = (
    node("n1", labels={"zone": "a"}),
    node("n2", labels={"zone": "a"}),
    node("n3", labels={"zone": "b"}),
    node("n4"),
)
EVERYWHERE = ["n1", "n2", "n3", "n4"]
DB = {"app": "db"}


def term(labels=DB, key="zone", **fields):
    return {"labelSelector": {"matchLabels": labels}, "topologyKey": key, **fields}


def near(*terms, **options):
    return pod(affinity={"podAffinity": {REQUIRED: list(terms)}}, **options)


def apart(*terms, **options):
    return pod(affinity={"podAntiAffinity": {REQUIRED: list(terms)}}, **options)


def test_affinity_keeps_a_pod_in_the_domain_of_its_match():
    cluster = *NODES, pod("db", on="n1", labels=DB)
    assert demanded(near(term()), *cluster) == ["n1", "n2"]
    assert refusals(near(term()), *cluster, on="n3") == {
        "pod-affinity": "the pod's affinity needs a pod with app=db in zone=b, and there is none"
    }


def test_only_a_pod_that_matches_itself_may_be_the_first_of_its_group():
    assert feasible(near(term()), *NODES) == []
    assert demanded(near(term(), labels=DB), *NODES) == ["n1", "n2", "n3"]


def test_the_second_of_a_group_follows_the_first():
    assert feasible(near(term(), labels=DB), *NODES, pod("db", on="n3", labels=DB)) == ["n3"]


def test_a_pod_does_not_count_as_its_own_company():
    placed = apart(term(), labels=DB, on="n1")
    assert feasible(placed, *NODES, placed) == EVERYWHERE
    placed = near(term(), labels=DB, on="n1")
    assert feasible(placed, *NODES, placed, pod("db", on="n3", labels=DB)) == ["n3"]


def test_terms_met_by_different_pods_are_accepted_but_not_demanded():
    subject = near(term(), term({"tier": "x"}))
    cluster = *NODES, pod("db", on="n3", labels=DB), pod("x", on="n3", labels={"tier": "x"})
    assert (feasible(subject, *cluster), demanded(subject, *cluster)) == (["n3"], [])
    assert demanded(subject, *NODES, pod("both", on="n3", labels=DB | {"tier": "x"})) == ["n3"]
    assert feasible(subject, *NODES, pod("db", on="n3", labels=DB)) == []


@pytest.mark.parametrize(
    ("scope", "found"),
    [
        ({}, False),
        ({"namespaces": ["other"]}, True),
        ({"namespaces": ["default"]}, False),
        ({"namespaceSelector": {}}, True),
        ({"namespaceSelector": {"matchLabels": {"team": "x"}}}, True),
        ({"namespaceSelector": {"matchLabels": {"team": "y"}}}, False),
        ({"namespaceSelector": {"matchLabels": {"team": "y"}}, "namespaces": ["other"]}, True),
    ],
)
def test_a_term_looks_in_the_namespaces_it_names_or_selects(scope, found):
    other = thing("Namespace", "other", labels={"team": "x"})
    cluster = *NODES, other, pod("db", on="n3", labels=DB, namespace="other")
    assert feasible(near(term(**scope)), *cluster) == (["n3"] if found else [])


def test_anti_affinity_closes_the_domain_but_not_nodes_without_the_key():
    cluster = *NODES, pod("db", on="n2", labels=DB), pod("db2", on="n4", labels=DB)
    assert feasible(apart(term()), *cluster) == ["n3", "n4"]
    assert refusals(apart(term()), *cluster) == {
        "pod-anti-affinity": "pod default/db on n2 is also in zone=a, "
        "which this pod's anti-affinity forbids"
    }


def test_a_placed_pods_anti_affinity_binds_newcomers_of_its_own_namespace():
    cluster = *NODES, apart(term(key=HOST), name="loner", on="n1")
    assert feasible(pod(labels=DB), *cluster) == ["n2", "n3", "n4"]
    assert feasible(pod(labels=DB, namespace="other"), *cluster) == EVERYWHERE
    assert feasible(pod(), *cluster) == EVERYWHERE


def test_a_placed_pods_affinity_binds_nobody():
    assert feasible(pod(labels=DB), *NODES, near(term(), name="fan", on="n1")) == EVERYWHERE


def test_a_pod_repels_until_it_is_finished_or_gone():
    loner = apart(term(), name="loner", on="n3")
    assert "n3" not in feasible(pod(labels=DB), *NODES, terminating(loner))
    assert "n3" in feasible(pod(labels=DB), *NODES, loner | {"status": {"phase": "Failed"}})


def test_a_missing_selector_matches_no_pod_and_an_empty_one_every_pod():
    cluster = *NODES, pod("any", on="n3")
    assert "n3" in feasible(apart({"topologyKey": "zone"}), *cluster)
    assert "n3" not in feasible(apart({"topologyKey": "zone", "labelSelector": {}}), *cluster)


def test_match_label_keys_count_as_the_apiserver_merged_them_at_creation():
    relabelled = apart(term({"rev": "1"}, matchLabelKeys=["rev"]), labels={"rev": "2"})
    cluster = *NODES, pod("a", on="n1", labels={"rev": "1"}), pod("b", on="n3", labels={"rev": "2"})
    assert feasible(relabelled, *cluster) == ["n3", "n4"]
