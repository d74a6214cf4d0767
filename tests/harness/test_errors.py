import json

import pytest

from schedcheck.errors import one_line, printable


def commands(output):
    """The lines that GitHub's runner or Azure's would obey."""
    lines = output.splitlines()
    return [x for x in lines if x.lstrip().startswith("::") or "##[" in x or "##vso[" in x]


@pytest.mark.parametrize("escape", [printable, one_line])
@pytest.mark.parametrize("before", ["", "a\n", "a\r", "a\r\n  \t", "a\n\xa0", "a\u2028", "\x1b[2K"])
@pytest.mark.parametrize("command", ["::error::x", ":::add-mask::x", "###[error]x", "##vso[a]"])
def test_no_text_becomes_a_command_to_a_ci_runner(escape, before, command):
    escaped = escape(before + command)
    assert not commands(escaped)
    assert printable(escaped) == escaped


def test_ordinary_text_and_the_meaning_of_json_are_kept():
    text = "## Heading\ntest.py::test_a on [::1]:80\n\tmain::pick"
    assert printable(text) == text
    assert json.loads(printable(json.dumps("##[a]\n::b"))) == "##[a]\n::b"
