"""The files in crashes/ are the output of small programs that really crashed."""

import subprocess
import sys
from pathlib import Path

import pytest

from schedcheck.processes.crashes import CrashReport, summary

GO_INDEX = "panic: runtime error: index out of range [0] with length 0"
SAMPLES = {
    "go-nil": ("panic: runtime error: invalid memory", "main.pick at example.com/sched/main.go:7"),
    "go-map": ("fatal error: concurrent map writes", "main.main at example.com/sched/main.go:15"),
    "go-overflow": ("fatal error: stack overflow", "main.recurse at example.com/sched/main.go:8"),
    "go-handled": (GO_INDEX, "main.pick at example.com/sched/main.go:4"),
    "klog": ("main.go:3] cannot bind web", None),
    "rust": ("panicked at main.rs:1:48: no node is left", None),
    "rust-backtrace": ("main.rs:1:48: no node is left", "main::pick at ./main.rs:1:48"),
    "java": ("ArrayIndexOutOfBoundsException: Index 0", "Main.pick at Main.java:1"),
    "node": ("TypeError: Cannot read properties of undefined", "pick at [eval]:1:30"),
}
GOROUTINE = "\ngoroutine 9 [select]:\nmain.idle()\n\texample.com/sched/idle.go:3 +0x1d\n"


def sample(name):
    return (Path(__file__).with_name("crashes") / f"{name}.txt").read_text()


def excerpt(output):
    report = CrashReport()
    for line in output.encode().splitlines(keepends=True):
        report.feed(line)
    return report.excerpt()


def python(program):
    return subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stderr


@pytest.mark.parametrize("name", SAMPLES)
def test_a_crash_is_summed_up_by_its_headline_and_its_own_innermost_frame(name):
    headline, frame = SAMPLES[name]
    crash = summary(excerpt("working\n" * 100 + sample(name)))
    assert headline in crash.headline
    assert next(iter(crash.details), None) == frame


@pytest.mark.parametrize("name", ["go-nil", "go-handled", "klog"])
def test_a_long_dump_of_goroutines_does_not_push_out_the_cause(name):
    kept = excerpt(
        sample(name) + "I1230 08:00:01.0 1 other.go:1] a last entry\n" + GOROUTINE * 5000
    )
    assert SAMPLES[name][0] in summary(kept).headline
    assert len(kept.splitlines()) < 32


def test_python_is_summed_up_by_its_last_exception_however_long_the_message():
    program = (
        "import json, queue\n"
        "def pick():\n"
        "    try: json.loads('')\n"
        "    except ValueError: raise queue.Empty('(409)\\nReason: Conflict\\nbody: taken\\n')\n"
        "pick()"
    )
    headline, details = summary(excerpt(python(program)))
    assert headline == "_queue.Empty: (409)"
    assert (details[0], details[-1]) == ('pick at "<string>", line 4', "body: taken")


def test_pythons_own_frame_is_kept_above_a_deep_stack_of_a_librarys():
    program = "import copy\ndef pick(): copy.deepcopy([[[[[[[[(x for x in '')]]]]]]]])\npick()"
    assert summary(excerpt(python(program))).details[0] == 'pick at "<string>", line 2'


def test_a_group_of_exceptions_is_summed_up_by_a_member():
    program = (
        "import asyncio\n"
        "async def pick(): {}['node-1']\n"
        "async def main():\n"
        "    async with asyncio.TaskGroup() as tasks: tasks.create_task(pick())\n"
        "asyncio.run(main())"
    )
    assert summary(excerpt(python(program))).headline == "KeyError: 'node-1'"


@pytest.mark.parametrize(
    "survived",
    [
        python("{}['a']") + "2026-01-01 10:00:00 trying again\n",
        sample("rust") + "working\n" * 30,
        sample("go-nil") + "its wrapper started it again\n" * 60,
        sample("go-handled").partition("\npanic: ")[0] + "\n",
    ],
    ids=["logged exception", "another thread's panic", "a child's panic", "recovered panic"],
)
def test_an_error_that_the_program_survived_is_not_why_it_ended(survived):
    assert excerpt(survived + "lost the lease\n") == ""
    assert summary(survived + "lost the lease\n") == ("lost the lease", [])
