"""A rule is one module, and needs only a name, a guarantee, the kinds it reads and its refusal."""

import subprocess
import sys
from typing import get_args

from schedcheck.checks.judgement import GUARANTEES
from schedcheck.history.records import Harm
from schedcheck.objects.kinds import KINDS, RECORDED
from schedcheck.rules import RULES

OS_RULE = """
from schedcheck.rules.rule import Rule

def refuse(pod, node, cluster):
    wanted = pod["spec"].get("os", {}).get("name")
    return "another system" if wanted not in (None, node["metadata"]["labels"].get("os")) else None

RULE = Rule(name="os", guarantee="legal-placement", reads={"Node"}, refuse=refuse)
"""
WITH_THE_RULE = """
import importlib.util, sys
spec = importlib.util.spec_from_file_location("schedcheck.rules.filters", sys.argv[1])
sys.modules[spec.name] = importlib.util.module_from_spec(spec)
spec.submodule_search_locations.append(sys.argv[2])

from tests.harness.checks.histories import Run

def run():
    run = Run()
    for number in range(9):
        run.node(f"n{number}", labels={"os": "windows" if number == 8 else "linux"})
    return run.at(5).pod("p", os={"name": "windows"})

assert run().bind("p", "n8").broken() == []
assert [wrong.rule for wrong in run().bind("p", "n0").judge().violations] == ["os"]
assert [late.message[-10:] for late in run().at(30).judge().violations] == ["fits on n8"]
"""


def test_a_new_module_among_the_filters_is_judged_by_on_many_nodes(tmp_path, pytestconfig):
    (tmp_path / "__init__.py").touch()
    (tmp_path / "operating_system.py").write_text(OS_RULE)
    shipped = sys.modules["schedcheck.rules.filters"].__path__[0]
    command = [sys.executable, "-c", WITH_THE_RULE, tmp_path / "__init__.py", shipped]
    ran = subprocess.run(command, cwd=pytestconfig.rootpath, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr


def test_each_rule_has_a_name_of_its_own_a_guarantee_and_recorded_kinds():
    assert len({rule.name for rule in RULES}) == len(RULES)
    assert {rule.guarantee for rule in RULES} <= GUARANTEES.keys()
    assert {kind for rule in RULES for kind in rule.reads} <= RECORDED.keys()


def test_each_kind_is_guarded_by_a_rule_that_a_subject_file_can_name():
    assert {kind.harm for kind in KINDS.values()} <= {"", *get_args(Harm)}
