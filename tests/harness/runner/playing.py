"""Plays a scenario, given as text, on a test's cluster."""

from schedcheck.checks import judge
from schedcheck.history.file import read
from schedcheck.runner.play import play
from schedcheck.runner.user import User
from schedcheck.scenario.load import load
from schedcheck.subjects import builtin


class Played:
    def __init__(self, cluster, folder, steps, *, subject=None, head=""):
        path = folder / "scenario.yaml"
        path.write_text(f"about: A test.\nsteps:\n{steps.strip(chr(10))}\n{head}")
        (scenario,) = load(path)
        self.history = folder / "history.jsonl"
        self.said = []
        subject = subject or builtin.reference("schedcheck", 34)
        play(scenario, cluster, subject, self.history, User(say=self.said.append))
        self.records = read(self.history)
        self.judgement = judge(self.records)

    def of(self, kind):
        return [record for record in self.records if isinstance(record, kind)]

    @property
    def failed(self):
        return {finding.check for finding in self.judgement.violations}
