"""A forked program must be to its Child what one that was started afresh is."""

import os
import signal
import sys

import psutil
import pytest

from schedcheck.processes import Child
from schedcheck.processes.forking import PYTHON, Forked, server_for
from schedcheck.processes.waiting import eventually

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")

PROGRAM = """
import os, random, signal, sys
print(sys.argv[1:], os.environ["WORD"], "wave" in sys.modules, random.random(), flush=True)
if sys.argv[1] == "wait":
    signal.pause()
raise SystemExit(int(sys.argv[1]))
"""


@pytest.fixture(scope="module")
def start(tmp_path_factory):
    folder = tmp_path_factory.mktemp("forking")
    (folder / "program.py").write_text(PROGRAM)

    def start(argument, word="é"):
        command = [*PYTHON, "program", argument]
        env = os.environ | {"PYTHONPATH": str(folder), "WORD": word}
        server = server_for(command, env, ["wave", "random"])
        return Child(command, log=folder / "log", started=Forked(server, command, env))

    return start


def test_each_start_has_its_own_arguments_environment_randomness_and_status(start):
    said = []
    for status, word in (0, "é"), (7, "other"):
        with start(str(status), word) as child:
            assert child.wait(60) == child.poll() == status
        said.append(child.tail().rpartition(" "))
    assert [each[0] for each in said] == ["['0'] é True", "['7'] other True"]
    assert said[0][2] != said[1][2]


def test_an_exception_is_in_its_log(start):
    with start("no number") as child:
        assert child.wait(60) == 1
    assert "ValueError" in child.tail()


def test_it_is_paused_and_killed_alone(start):
    with start("wait") as one, start("wait") as other:
        one.pause()
        assert eventually(lambda: psutil.Process(one.pid).status() == "stopped", within=60)
        assert psutil.Process(other.pid).status() != "stopped"
        one.kill()
        assert (one.poll(), other.poll()) == (-signal.SIGKILL, None)
        assert not psutil.pid_exists(one.pid)


def test_another_command_is_not_forked_nor_one_whose_imports_fail():
    assert server_for(["env", *PYTHON, "program"], {}, ["wave"]) is None
    assert server_for([*PYTHON, "program"], {}, ["no_such_module"]) is None
