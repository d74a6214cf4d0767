"""The search's workers: processes that each play one scenario at a time on a cluster of their own.

A worker is this module, run as a program. It ends when its standard input closes, so also when
the search is killed.
"""

import contextlib
import dataclasses
import signal
import subprocess
import sys
import threading
from multiprocessing.connection import Connection, Pipe, wait
from typing import NamedTuple

from schedcheck import options
from schedcheck.errors import InputError, cause
from schedcheck.explore.budget import Budget, SearchEnded
from schedcheck.explore.draft import Draft
from schedcheck.options import Options
from schedcheck.report.results import Result
from schedcheck.session.session import Session


class Played(NamedTuple):
    result: Result
    stuck: bool  # the subject or the cluster could not start, so nothing more will run


class _Worker:
    def __init__(self, given: Options, name: str) -> None:
        self.pipe, theirs = Pipe()
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__, str(theirs.fileno())],
                stdin=subprocess.PIPE,
                pass_fds=[theirs.fileno()],
                start_new_session=True,  # Ctrl-C is for the search to handle
            )
        self.pipe.send((given, options.run_id, name))


class Workers:
    """A pool of up to `count` workers, each started when it is first needed."""

    def __init__(self, given: Options, count: int) -> None:
        self._given, self.count = given, count
        self._all: list[_Worker] = []
        self._playing: dict[_Worker, str] = {}

    @property
    def idle(self) -> int:
        return self.count - len(self._playing)

    def begin(self, draft: Draft, name: str) -> None:
        if len(self._all) == len(self._playing):
            self._all.append(_Worker(self._given, f"w{len(self._all) + 1}"))
        worker = next(worker for worker in self._all if worker not in self._playing)
        self._playing[worker] = name
        with contextlib.suppress(OSError):  # `take` will find it dead
            worker.pipe.send((draft, name))

    def wait(self) -> None:
        """Waits until a result can be taken."""
        wait([worker.pipe for worker in self._playing])

    def take(self) -> list[tuple[str, Played]]:
        """The runs that have ended, by name."""
        ready = [worker for worker in self._playing if worker.pipe.poll()]
        return [self._played(worker, self._playing.pop(worker)) for worker in ready]

    def close(self) -> None:
        """Drops the runs under way, and waits until every cluster is gone."""
        for worker in self._all:
            assert worker.process.stdin
            worker.process.stdin.close()
        for worker in self._all:
            worker.pipe.close()
            worker.process.wait()

    def _played(self, worker: _Worker, name: str) -> tuple[str, Played]:
        try:
            return name, worker.pipe.recv()
        except (EOFError, OSError):
            reason = f"its worker ended with status {worker.process.wait()}"
            return name, _broken(name, self._given, reason)


def _broken(name: str, given: Options, reason: str, *, bad_input: bool = False) -> Played:
    result = Result(
        id=name,
        backend=given.backend,
        verdict="inconclusive",
        reasons=[reason],
        bad_input=bad_input,
    )
    return Played(result, stuck=True)


def _work(pipe: Connection, budget: Budget) -> None:
    given, options.run_id, worker = pipe.recv()
    with contextlib.ExitStack() as stack:
        session = None
        while True:
            with budget.interruptible():
                draft, name = pipe.recv()
                try:
                    scenario = dataclasses.replace(draft.scenario(name), hurried=True)
                    if not session:
                        session = stack.enter_context(contextlib.closing(Session(given)))
                        session.backends.worker = worker
                        session.prepare([scenario])
                    played = Played(session.run(scenario), session.is_stuck(given.backend))
                except Exception as error:
                    is_bad = isinstance(error, InputError)
                    played = _broken(name, given, cause(error), bad_input=is_bad)
            pipe.send(played)


def main(descriptor: int) -> None:
    def end_with_the_search() -> None:
        with open(0, "rb", buffering=0, closefd=False) as stdin:
            stdin.read()
        signal.pthread_kill(main_thread, signal.SIGTERM)

    main_thread = threading.get_ident()
    with Budget(None) as budget, contextlib.suppress(SearchEnded, EOFError, ConnectionError):
        threading.Thread(target=end_with_the_search, daemon=True).start()
        _work(Connection(descriptor), budget)


if __name__ == "__main__":
    from schedcheck.explore import workers  # under the name by which the search unpickles

    workers.main(int(sys.argv[1]))
