import json

import pytest

from schedcheck.report import matrix


@pytest.fixture
def run(tmp_path):
    def write(backend, version, verdicts):
        violations = {"fail": [{"check": "progress", "message": "stuck"}]}
        common = {"backend": backend, "kubernetes": version, "seconds": 2}
        scenarios = [
            {"id": name, "verdict": verdict, "violations": violations.get(verdict, []), **common}
            for name, verdict in verdicts.items()
        ]
        path = tmp_path / f"{backend}-{version}.json"
        path.write_text(json.dumps({"format": 1, "scenarios": scenarios}))
        return str(path)

    return write


def test_runs_become_one_table_of_scenario_by_version(run, capsys):
    old = run("local", "1.30.3", {"b": "fail", "a": "pass"})
    new = run("kind", "1.34.3", {"a": "skipped", "c": "inconclusive"})
    assert matrix.main([old, new]) == 1
    assert capsys.readouterr().out.splitlines() == [
        "| scenario           | local 1.30.3  | kind 1.34.3  |",
        "| ------------------ | ------------- | ------------ |",
        "| a                  | pass          | skipped      |",
        "| b                  | FAIL progress | -            |",
        "| c                  | -             | INCONCLUSIVE |",
        "| total pass         | 1             | 0            |",
        "| total fail         | 1             | 0            |",
        "| total inconclusive | 0             | 1            |",
        "| total skipped      | 0             | 1            |",
        "| total seconds      | 4             | 4            |",
    ]


@pytest.mark.parametrize(("verdict", "status"), [("pass", 0), ("inconclusive", 3)])
def test_the_status_is_that_of_the_runs(run, verdict, status):
    assert matrix.main([run("local", "1.34.3", {"a": verdict})]) == status


def test_a_run_that_skipped_everything_is_not_made_up_for_by_another(run):
    whole, empty = run("local", "1.34.3", {"a": "pass"}), run("kind", "1.34.3", {"a": "skipped"})
    assert matrix.main([whole, empty]) == 3


@pytest.mark.parametrize("content", [None, "{", '{"format": 1, "scenarios": []}'])
def test_a_run_without_results_is_named_and_never_green(run, tmp_path, capsys, content):
    broken = tmp_path / "broken.json"
    if content:
        broken.write_text(content)
    assert matrix.main([run("local", "1.34.3", {"a": "pass"}), str(broken)]) == 2
    printed = capsys.readouterr()
    assert "local 1.34.3" in printed.out
    assert printed.err.startswith(f"{broken}: ")


def test_a_scenarios_name_cannot_break_the_table(run, capsys):
    matrix.main([run("local", "1.34.3", {"a|<b>\nc": "pass"})])
    assert r"| a\|\<b> c " in capsys.readouterr().out
