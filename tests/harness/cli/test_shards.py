"""Shards of a run, from the command line to the merged report."""

import json
import shutil
from pathlib import Path

import pytest

from schedcheck.checks import Finding
from schedcheck.cli import main
from schedcheck.report import results as stored
from schedcheck.report.results import Shard
from tests.harness.cli.commands import ONE_POD, results, schedcheck
from tests.harness.report.outcomes import failed, passed

NEVER = ONE_POD.replace("state: bound", "state: pending")


def test_shards_run_apart_and_merge_into_one_report_wherever_they_were_moved(tmp_path):
    for machine in ("one", "two"):
        (tmp_path / machine / "mine").mkdir(parents=True)
        (tmp_path / machine / "mine" / "good.yaml").write_text(ONE_POD)
        (tmp_path / machine / "mine" / "bad.yaml").write_text(NEVER, newline="\r\n")
    flags = "mine", "--backend=local", "--k8s=1.34"
    shards = ("one", "1/3", 1), ("two", "2/3", 0), ("two", "3/3", 0)
    for machine, part, status in shards:
        done = schedcheck(tmp_path / machine, "run", *flags, "--shard", part)
        assert done.returncode == status, done.output
        shutil.move(tmp_path / machine / "out", tmp_path / "shards" / part[0])
    assert "shard 3/3: 0 of 2 scenarios" in done.stdout

    merged = schedcheck(tmp_path, "merge", "shards")

    assert merged.returncode == 1, merged.output
    assert "FAIL expectation" in merged.stdout
    found = results(tmp_path)
    assert {name: each["verdict"] for name, each in found.items()} == {
        "bad": "fail",
        "good": "pass",
    }
    assert found["bad"]["history"] == str(tmp_path / "out" / "bad.jsonl")
    assert (tmp_path / "out" / "bad.cluster" / "kube-apiserver.log").exists()
    assert "pods: web" in (tmp_path / "out" / "report.html").read_text()


@pytest.fixture
def merge(tmp_path, monkeypatch, capsys):
    """Merges literal shards, each (results, fields of its Shard). Gives the status and output."""

    def merge(*shards, flags=()):
        monkeypatch.chdir(tmp_path)
        for n, (some, fields) in enumerate(shards, 1):
            own = {"number": n, "of": 2, "common": {}, "scenarios": [r.id for r in some]}
            (folder := tmp_path / "shards" / str(n)).mkdir(parents=True, exist_ok=True)
            shard = None if fields is None else Shard(**own | fields)
            stored.write(some, folder / stored.NAME, shard)
        return main(["merge", "shards", *flags]), "".join(capsys.readouterr())

    return merge


A, B = [passed("a", kubernetes="1.34.3")], [passed("b", kubernetes="1.34.3")]


@pytest.mark.parametrize(
    ("second", "message"),
    [
        ((B, {"number": 1}), "shard 1/2 is given twice: in shards/1 and shards/2"),
        ((B, {"of": 3}), "number of shards: 2 in shards/1, but 3 in shards/2"),
        ((B, {"common": {"--scheduler": "x"}}), "--scheduler: none in shards/1, but x in shards/2"),
        (([passed("b", kubernetes="1.33.4")], {}), "release: 1.34.3 in shards/1, but 1.33.4"),
        ((A, {}), "a ran twice"),
        ((B, {"number": 5}), "there can be no shard 5/2"),
        ((B, None), "this run was not given --shard"),
    ],
)
def test_shards_that_are_not_of_one_run_are_refused_and_leave_no_green(merge, second, message):
    assert merge((A, {}), (B, {}))[0] == 0
    status, output = merge((A, {}), second)
    assert status == 2
    assert message in output
    assert not Path("out", stored.NAME).exists()


@pytest.mark.parametrize(
    ("others", "lost", "message"),
    [
        ([], "shard-2-of-2", "shard 2/2 is missing"),
        ([(B, {"scenarios": ["b", "c"]})], "c", "shard 2/2 ended before all its scenarios had run"),
        ([(B, {"scenarios": None})], "shard-2-of-2", "shard 2/2 ended before its search did"),
    ],
)
def test_what_is_lost_is_inconclusive_in_the_results_too(merge, tmp_path, others, lost, message):
    status, output = merge((A, {}), *others)
    assert status == 3
    assert message in output
    assert results(tmp_path)[lost]["verdict"] == "inconclusive"
    assert message in (tmp_path / "out" / "report.html").read_text()


def test_strict_shards_make_a_strict_merge(merge):
    partly = [passed("a", notes=[Finding("not-judged", "")])]
    assert merge((partly, {"of": 1}))[0] == 0
    assert merge((partly, {"of": 1}), flags=["--strict"])[0] == 3
    assert merge((partly, {"of": 1, "common": {"--strict": "given"}}))[0] == 3


def test_a_merge_is_inconclusive_if_every_shard_skipped_everything(merge):
    skipped = [passed("a", verdict="skipped", reasons=["not claimed"])]
    assert merge((skipped, {}), ([], {}))[0] == 3
    assert merge((skipped, {}), (B, {}))[0] == 0


def test_a_shard_is_never_written_over(merge, tmp_path):
    status, output = merge((A, {}), (B, {}), flags=["--out=shards/1"])
    assert status == 2
    assert "holds a shard" in output
    assert stored.read(tmp_path / "shards" / "1" / stored.NAME) == A


def test_findings_of_one_name_from_two_searches_are_both_kept(merge, tmp_path):
    searches = []
    for n in "12":
        (tmp_path / "shards" / n / "found").mkdir(parents=True)
        (tmp_path / "shards" / n / "found" / "progress-1.yaml").write_text(n)
        found = failed("progress-1", "progress", theme="found", file="/far/found/progress-1.yaml")
        searches.append(([found], {"scenarios": None, "finished": True}))

    assert merge(*searches)[0] == 1

    kept = {name: Path(r["file"]).read_text() for name, r in results(tmp_path).items()}
    assert kept == {"progress-1": "1", "progress-2": "2"}


def test_only_files_in_a_shards_own_folder_are_copied(merge, tmp_path):
    (tmp_path / "private.log").write_text("private")
    (tmp_path / "shards" / "1").mkdir(parents=True)
    (tmp_path / "shards" / "1" / "link.log").symlink_to(tmp_path / "private.log")
    logs = [str(tmp_path / "private.log"), "../../private.log", "link.log"]
    assert merge(([passed("a", logs=logs)], {"of": 1}))[0] == 0
    assert results(tmp_path)["a"]["logs"] == []


def test_shards_of_other_selections_or_times_do_not_merge(tmp_path, monkeypatch, capsys):
    """With more shards than scenarios the last ones are empty, and need no cluster."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine").mkdir()
    for name in "ab":
        (tmp_path / "mine" / f"{name}.yaml").write_text(ONE_POD)
    stored.write([passed("b", seconds=60)], tmp_path / "earlier.json")

    def merged_with(*flags):
        assert schedcheck(tmp_path, "run", "mine", "--shard=4/4", "--out=4", *flags).returncode == 0
        return main(["merge", "3", "4"]), capsys.readouterr().err

    assert schedcheck(tmp_path, "run", "mine", "--shard=3/4", "--out=3").returncode == 0
    assert json.loads((tmp_path / "3" / stored.NAME).read_text())["shard"]["scenarios"] == []
    assert "selection: 2 scenarios" in merged_with("--id=a")[1]
    assert "division by times" in merged_with("--times=earlier.json")[1]


def test_a_merge_adds_known_failures_to_those_of_the_shards(merge, tmp_path):
    both = [Finding("rbac", ""), Finding("progress", "")]
    shard = ([passed("a", verdict="fail", violations=both, known={"rbac": "So."})], {"of": 1})
    (tmp_path / "known.yaml").write_text("known: [{scenario: a, check: progress, reason: r}]")
    assert merge(shard)[0] == 1
    assert merge(shard, flags=[f"--known={tmp_path / 'known.yaml'}"])[0] == 0
