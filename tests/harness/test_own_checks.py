import pytest

from schedcheck.checks import judge
from schedcheck.errors import InputError
from schedcheck.processes.waiting import require
from schedcheck.session import user_checks
from tests.harness.checks.histories import Run

HISTORY = Run().node("n1").pod("p").bind("p", "n1").records()


def judged(tmp_path, text):
    (tmp_path / "mine.py").write_text(text)
    try:
        return user_checks.judge_with(user_checks.read(tmp_path / "mine.py"), HISTORY)
    except (pytest.skip.Exception, pytest.xfail.Exception) as error:  # it would skip this test
        raise AssertionError("it got out of the check") from error


@pytest.mark.parametrize("body", ["yield 'no'", "return ['no']", "return 'no'", "assert 0, 'no'"])
def test_a_check_may_yield_return_or_assert(tmp_path, body):
    (violation,) = judged(tmp_path, f"def check_no_spot(history):\n    {body}\n").violations
    assert (violation.check, violation.message) == ("no-spot", "no")


@pytest.mark.parametrize(
    ("body", "verdict", "said"),
    [
        ("assert history", "pass", ""),
        ("return True", "pass", ""),
        ("return []", "pass", ""),
        ("return ''", "pass", ""),
        ("return False", "fail", "the check returned False"),
        ("yield from (); return False", "fail", "the check returned False"),
        ("yield from (); return 'no'", "fail", "no"),
        ("yield from (); return True", "pass", ""),
        ("pytest.fail('no')", "fail", "no"),
        ("pytest.fail()", "fail", "mine.py:3"),
        ("with pytest.raises(KeyError): pass", "fail", "DID NOT RAISE"),
        ("yield 'first'; sys.exit(0)", "fail", "first"),
        ("return 0", "inconclusive", "not int"),
        ("sys.exit(0)", "inconclusive", "raised SystemExit(0) at"),
        ("pytest.skip('later')", "inconclusive", "raised Skipped('later') at"),
        ("pytest.xfail('later')", "inconclusive", "mine.py:3"),
        ("pytest.exit('enough', 0)", "inconclusive", "enough"),
        ("raise GeneratorExit", "inconclusive", "GeneratorExit"),
    ],
)
def test_only_a_check_that_ends_well_passes(tmp_path, body, verdict, said):
    judgement = judged(tmp_path, f"import sys, pytest\ndef check_it(history):\n    {body}\n")
    assert judgement.verdict == verdict
    assert said in "".join([*(v.message for v in judgement.violations), *judgement.inconclusive])


def test_a_check_cannot_hide_the_history_from_the_next():
    assert user_checks.judge_with([list.clear, bool], list(HISTORY)).verdict == "pass"


def test_a_check_that_breaks_is_not_taken_for_a_missed_fault():
    history = Run().fault(1, "hold", "armed").records()
    assert user_checks.judge_with([], history).fault_missed
    assert not user_checks.judge_with([lambda history: history.nothing], history).fault_missed


def test_a_check_that_breaks_is_never_green(tmp_path):
    judgement = judged(tmp_path, "def check_it(history):\n    history.nothing\n")
    assert judgement.verdict == "inconclusive"
    assert "mine.py:2" in judgement.inconclusive[0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\ndef (", ":2: "),
        ("\n\nimport absent", ":3: ModuleNotFound"),
        ("x = 1", "no function"),
        ("import sys\nsys.exit(0)", ":2: SystemExit"),
        ("import pytest\npytest.importorskip('absent')", ":2: Skipped"),
    ],
)
def test_a_bad_file_of_checks_names_its_line(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        judged(tmp_path, text)


def test_long_judging_says_which_check_is_at_work(monkeypatch, capfd):
    said = []

    def slow_judge(history, begins):
        begins("progress")
        require(lambda: said.append(capfd.readouterr().err) or ": progress" in said[-1], "a line")
        return judge(history)

    monkeypatch.setattr(user_checks, "_PROGRESS_EVERY", 0.01)
    monkeypatch.setattr(user_checks, "judge", slow_judge)
    user_checks.judge_with([], HISTORY)
    assert f"judging {len(HISTORY)} records: progress" in said[-1]
