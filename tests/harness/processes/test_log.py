import io
from pathlib import Path

import pytest

from schedcheck.privacy.redaction import Redactor
from schedcheck.processes.log import Log

TOKENS = ["eyJhbGciOi.first-secret.c2ln", "second-secret"]


@pytest.mark.parametrize("ending", [b"", b" and more\n"])
@pytest.mark.parametrize("token", TOKENS)
def test_a_token_is_blanked_out_wherever_it_lies_in_a_long_line(tmp_path, token, ending):
    for offset in (n + boundary for n in range(-60, 3) for boundary in (2**16, 2**17)):
        path = tmp_path / "log"
        path.unlink(missing_ok=True)
        Log(path, Redactor(TOKENS)).drain(io.BytesIO(b"x" * offset + token.encode() * 2 + ending))
        assert path.read_bytes() == b"x" * offset + b"[token]" * 2 + ending


def test_output_is_still_read_to_its_end_when_the_disk_is_full():
    log = Log(Path("/dev/full"))
    log.drain(io.BytesIO(b"line\n" * 10_000 + b"last\n"))
    assert log.failure == "cannot write /dev/full: No space left on device"
    assert log.tail(1) == "last"
