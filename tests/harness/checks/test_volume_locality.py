from tests.harness.checks.histories import CLAIM, Run

SPLIT = ["volume-locality"]


def stateful(**storage_class):
    run = Run().node("n1").node("n2").storage_class(**storage_class).volume("v", "n1").claim("c")
    return run.at(5).pod("p", claim="c")


def test_a_pod_beside_its_volume_is_clean():
    run = stateful().reserve("v", "c").claim_bound("c", "v").bind("p", "n1")
    assert run.at(30).judge().verdict == "pass"


def test_a_pod_away_from_its_volume_fails_this_check_alone():
    run = stateful().claim_bound("c", "v").at(9).bind("p", "n2").event("p", "FailedMount", "no")
    [violation] = run.at(40).judge().violations
    assert violation.check == "volume-locality"
    assert violation.message.startswith("pod p is on n2, but its claim c got volume v: ")
    assert violation.evidence[-1].text == "FailedMount: no"


def test_a_volume_that_is_chosen_after_the_bind_counts_and_a_stale_view_is_no_excuse():
    run = stateful().bind("p", "n2").at(5.1).reserve("v", "c").claim_bound("c", "v")
    assert run.broken() == SPLIT


def test_a_claim_that_is_left_unbound_fails():
    [violation] = stateful().bind("p", "n1").at(10).judge().violations
    assert violation.message == "pod p is on n1, but its claim c was never given a volume"


def test_a_claim_that_does_not_exist_fails():
    assert stateful().pod("q", claim="none").bind("q", "n1").at(10).broken() == SPLIT


def test_a_reserved_volume_is_judged_as_if_the_controller_had_caught_up():
    def reserved(node):
        return stateful().reserve("v", "c").bind("p", node).at(10).broken()

    assert (reserved("n1"), reserved("n2")) == ([], SPLIT)


def test_a_selected_node_excuses_only_a_class_that_has_a_provisioner():
    def selected(**storage_class):
        return stateful(**storage_class).select("c", "n1").bind("p", "n1").at(10).broken()

    assert (selected(provisioner="example.com/slow"), selected()) == ([], SPLIT)


def test_a_pod_that_was_deleted_before_the_end_is_judged_too():
    split = stateful().claim_bound("c", "v").bind("p", "n2").delete("Pod", "p").delete(CLAIM, "c")
    unbound = stateful().bind("p", "n1").at(9).delete("Pod", "p")
    assert (split.broken(), unbound.broken()) == (SPLIT, SPLIT)


def test_what_a_claim_gets_after_its_pod_is_gone_is_not_about_that_pod():
    run = stateful().bind("p", "n2").delete("Pod", "p").at(9).claim_bound("c", "v")
    assert run.at(20).broken() == []


def test_a_node_that_is_relabelled_afterwards_is_not_the_schedulers_fault():
    run = stateful().claim_bound("c", "v").bind("p", "n1").at(9)
    run.patch("Node", "n1", metadata={"labels": {"kubernetes.io/hostname": "other"}})
    assert run.at(20).broken() == []


def test_a_history_cut_short_does_not_say_that_a_claim_stayed_unbound():
    run = stateful().bind("p", "n1").at(10).call("get", "nodes", "n1")
    assert run.judge(end=False).verdict == "inconclusive"
