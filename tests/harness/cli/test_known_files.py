"""`--known`, given several times, in the commands that need no cluster."""

import argparse
from pathlib import Path

from schedcheck import options
from schedcheck.history.file import Writer
from tests.harness.checks.histories import Run
from tests.harness.cli.commands import schedcheck


def parsed(*words):
    parser = argparse.ArgumentParser()
    options.declare(parser.add_argument)
    return options.parsed(parser.parse_args(words))


def test_the_flags_add_up_replace_the_variable_and_are_repeated_in_a_command(monkeypatch):
    monkeypatch.setenv("SCHEDCHECK_KNOWN", "variable.yaml")
    assert parsed().known == (Path("variable.yaml"),)
    both = parsed("--known", "kube-scheduler", "--known", "ours.yaml")
    assert "--known kube-scheduler --known ours.yaml" in both.command()
    assert "variable" not in both.command()


def test_a_new_rule_is_news_even_behind_many_violations_of_a_known_one(tmp_path):
    run = Run().node("tainted", taints=[{"key": "k", "effect": "NoSchedule"}]).node("closed")
    run.cordon("closed").at(5)
    for number in range(6):
        run.pod(f"p{number}").bind(f"p{number}", "tainted")
    run.pod("last").bind("last", "closed").pod("p6").bind("p6", "tainted")
    writer = Writer(tmp_path / "h.jsonl")
    for record in run.records():
        writer.write(record)
    writer.close()
    for rule in ("taints", "cordon"):
        entry = f"{{scenario: literal, check: legal-placement, rules: [{rule}], reason: r}}"
        (tmp_path / rule).write_text(f"known: [{entry}]")

    one = schedcheck(tmp_path, "check", "h.jsonl", "--known=taints")
    assert one.returncode == 1
    assert "KNOWN legal-placement" in one.stdout
    assert any(line.startswith("FAIL") and "closed" in line for line in one.stdout.splitlines())
    both = schedcheck(tmp_path, "check", "h.jsonl", "--known=taints", "--known=cordon")
    assert both.returncode == 0
