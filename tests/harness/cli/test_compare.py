import shutil

import msgspec
import pytest

from schedcheck.cli import main
from schedcheck.report import results
from schedcheck.report.placements import placements
from tests.harness.checks.histories import Run
from tests.harness.report.outcomes import failed, passed

UNSURE = passed("a", verdict="inconclusive", reasons=["a fault never fired"])
SKIPPED = passed("a", verdict="skipped", reasons=["no claim"])


@pytest.fixture
def compare(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(*paths):
        status = main(["compare", *paths])
        return status, "".join(capsys.readouterr())

    return run


def save(folder, *some):
    folder.mkdir(parents=True, exist_ok=True)
    results.write(some, folder / results.NAME)


def save_as_first_release(folder, node):
    """With no placements, and an absolute path to the history."""
    history = folder / "a.jsonl"
    save(folder, passed("a", history=str(history), about=node))
    records = Run().node(node).pod("web").bind("web", node).records()
    history.write_bytes(msgspec.json.Encoder().encode_lines(records))


@pytest.mark.parametrize(
    ("old", "new", "status", "text"),
    [
        ([passed("a")], [passed("a")], 0, "0 worse, 0 better, 0 other"),
        ([passed("a")], [failed("a", "rbac")], 1, "Worse in B:\n  a: pass -> fail (rbac)"),
        ([failed("a", "rbac")], [passed("a")], 0, "Better in B:\n  a: fail (rbac) -> pass"),
        ([failed("a", "rbac")], [failed("a", "rbac")], 0, "0 worse"),
        ([failed("a", "rbac")], [failed("a", "progress")], 1, "fail (rbac) -> fail (progress)"),
        ([passed("a")], [failed("a", "rbac", known={"rbac": "So."})], 0, "Other verdicts"),
        (
            [failed("a", "rbac")],
            [SKIPPED, passed("b")],
            3,
            "Worse in B:\n  a: fail (rbac) -> skipped",
        ),
        ([passed("a")], [UNSURE], 3, "pass -> inconclusive\n    a fault never fired"),
        ([passed("a")], [SKIPPED, failed("first-pod", "progress")], 1, "not run -> fail"),
        ([passed("a")], [passed("a#1"), failed("a#2", "rbac")], 1, "pass -> 1 fail, 1 pass (rbac)"),
        ([passed("a")], [passed("c")], 0, "only in A: a\nonly in B: c"),
    ],
)
def test_verdicts_that_changed_are_listed(compare, tmp_path, old, new, status, text):
    save(tmp_path / "A", *old, passed("b"))
    save(tmp_path / "B", *new, *([passed("b")] if new[-1].id != "b" else []))
    found, output = compare("A", "B/results.json")
    assert (found, text in output) == (status, True), output


@pytest.mark.parametrize(
    ("release", "needs", "status"), [("1.34", "", 3), ("1.30", "", 0), ("1.30", "preemption", 3)]
)
def test_only_another_cluster_excuses_a_new_skip(compare, tmp_path, release, needs, status):
    save(tmp_path / "A", passed("a", kubernetes="1.34"), passed("b"))
    skipped = passed("a", kubernetes=release, needs=needs, verdict="skipped", reasons=["why"])
    save(tmp_path / "B", skipped, passed("b"))
    assert compare("A", "B")[0] == status


def test_results_that_an_editor_saved_again_read_the_same(compare, tmp_path):
    save(tmp_path / "A", passed("a"))
    text = (tmp_path / "A" / results.NAME).read_text()
    (tmp_path / "b.json").write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert compare("A", "b.json")[0] == 0


def test_runs_with_nothing_in_common_prove_nothing(compare, tmp_path):
    save(tmp_path / "A", passed("a"))
    save(tmp_path / "B", passed("b"))
    assert compare("A", "B")[0] == 3


def test_a_pod_that_moved_is_listed_and_fails_nothing(compare, tmp_path):
    save(tmp_path / "A", passed("a", placements={"web": "n1", "db": "n1"}))
    save(tmp_path / "B" / "artifact" / "out", passed("a", placements={"web": "n2", "db": "n1"}))
    status, output = compare("A", "B")
    assert (status, "Placements:\n  a\n    web: n1 -> n2\n\n" in output) == (0, True)


def test_an_old_run_that_was_moved_is_read_from_its_own_histories(compare, tmp_path):
    save_as_first_release(tmp_path / "out", "n1")
    shutil.move(tmp_path / "out", tmp_path / "before")
    save_as_first_release(tmp_path / "out", "n2")
    assert "web: n1 -> n2" in compare("before", "out")[1]


@pytest.mark.parametrize("copy", ["old.json", "out/old.json"])
def test_a_history_that_a_later_run_replaced_is_not_taken_for_its_own(compare, tmp_path, copy):
    save_as_first_release(tmp_path / "out", "n1")
    shutil.copy(tmp_path / "out" / "results.json", tmp_path / copy)
    save_as_first_release(tmp_path / "out", "n2")
    assert "placements not compared, as a history is missing: a" in compare(copy, "out")[1]


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("absent", "absent: cannot be read: No such file"),
        ("empty", "empty: it holds no results.json"),
        (".", "it holds several runs; name one: A/results.json, none/results.json"),
        ("none", "none/results.json: this run has no scenarios"),
        ("page.html", "page.html: not the results of a run"),
    ],
)
def test_bad_input_exits_2_with_its_cause(compare, tmp_path, path, message):
    save(tmp_path / "A", passed("a"))
    save(tmp_path / "none")
    (tmp_path / "empty").mkdir()
    (tmp_path / "page.html").write_text("<!doctype html>")
    status, output = compare("A", path)
    assert (status, message in output) == (2, True), output


def test_placements_cover_the_subjects_pods_and_its_victims_under_lasting_names():
    run = Run().node("n1").node("n2").pod("resident", nodeName="n1").pod("victim", nodeName="n1")
    run.pod("foreign", schedulerName="other").pod("waits").evict("victim")
    run.pod("web").bind("web", "n2").delete("Pod", "web").pod("web").bind("web", "n1")
    for name, node in ("api-x7k", "n2"), ("api-b2c", "n1"):
        meta = {"name": name, "generateName": "api-5d-", "namespace": "default", "uid": name}
        meta["labels"] = {"pod-template-hash": "5d"}
        spec = {"schedulerName": "subject", "containers": []}
        run.put("Pod", name, metadata=meta, spec=spec).bind(name, node)
    assert placements(run.records()) == {
        "victim": "evicted from n1",
        "waits": "unbound",
        "web": "n2, n1",
        "api-*": "n1, n2",
    }
