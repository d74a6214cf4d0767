"""Which subject is tested when none is named."""

from pathlib import Path

import pytest

from schedcheck.errors import InputError
from schedcheck.options import Options
from schedcheck.session.default_subject import heading, with_subject
from tests.harness.cli.commands import ONE_POD, results, schedcheck
from tests.harness.plugin.test_plugin import pytest_in

CLAIMS_NOTHING = "{command: 'true', features: [], namespaces: [shop]}"


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for project in ("one", "two", "bare"):
        (tmp_path / project / "scenarios" / "deep").mkdir(parents=True)
        (tmp_path / project / "scenarios" / "deep" / "a.yaml").write_text(ONE_POD)
    for project in ("one", "two"):
        (tmp_path / project / "subject.yaml").write_text(CLAIMS_NOTHING)
    return tmp_path


@pytest.mark.parametrize(
    ("folder", "paths", "subject"),
    [
        ("one", [], "subject.yaml"),
        ("one", ["scenarios"], "subject.yaml"),
        ("one", ["../bare/scenarios"], "subject.yaml"),
        ("one", ["../two/scenarios"], "../two/subject.yaml"),
        ("one/scenarios/deep", ["a.yaml"], "../../subject.yaml"),
        (".", ["one"], "one/subject.yaml"),
        (".", ["one/scenarios/deep/a.yaml", "bare"], "one/subject.yaml"),
        (".", ["bare"], "reference"),
    ],
)
def test_the_file_beside_the_scenarios_comes_first(home, monkeypatch, folder, paths, subject):
    monkeypatch.chdir(folder)
    assert with_subject(Options(), map(Path, paths)).subject == subject


def test_a_named_subject_stands_and_is_named_again(home, monkeypatch):
    monkeypatch.chdir("one")
    given = with_subject(Options(scheduler="reference"))
    assert given.command() == "schedcheck run --scheduler reference"


def test_two_files_are_refused(home):
    with pytest.raises(InputError, match=r"one/subject\.yaml and two/subject\.yaml"):
        with_subject(Options(), [Path("one"), Path("two")])


def test_a_scenario_of_that_name_is_no_subject_and_a_broken_file_is_not_passed_over(home):
    (home / "subject.yaml").write_text(ONE_POD)
    assert "refsched" in heading(with_subject(Options()))
    (home / "subject.yaml").write_text("command: [")
    assert with_subject(Options()).subject == "subject.yaml"


@pytest.mark.parametrize("command", [["run", "scenarios"], ["explore"], ["doctor"]])
def test_each_command_tests_the_file_in_the_folder(home, command):
    done = schedcheck(home / "one", *command, "--backend=local", "--k8s=1.34")
    assert done.returncode == 3
    assert "subject.yaml" in done.stdout


def test_so_does_pytest(home):
    (home / "one" / "pytest.ini").write_text("[pytest]\nschedcheck_paths = scenarios\n")
    done = pytest_in(home / "one", "--schedcheck-backend=local", "--schedcheck-k8s=1.34")
    assert done.stdout.splitlines()[-1] == "subject: subject.yaml"
    assert results(home / "one")["a"]["subject"] == "subject.yaml"
