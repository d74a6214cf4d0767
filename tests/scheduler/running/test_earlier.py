import subprocess

import pytest

from tests.scheduler.running.earlier import WITHOUT_A_LIST, extract


def test_a_clone_that_lacks_the_commit_is_told_what_to_fetch(tmp_path):
    subprocess.run(["git", "init", "--quiet", tmp_path], check=True)
    with pytest.raises(pytest.fail.Exception, match=f"`git fetch origin {WITHOUT_A_LIST}`"):
        extract(WITHOUT_A_LIST, tmp_path, repository=tmp_path)
