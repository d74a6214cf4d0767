"""The guarantees, one a file, as pure functions of a history. Nothing here does I/O.

A guarantee's module has a `check(history)` that yields findings. What several of them need
is beside them: `windows` and `moments` say what a process may have believed, `story` words
the evidence.
"""

from schedcheck.checks.findings import Evidence, Finding, Judgement
from schedcheck.checks.judgement import judge

__all__ = ["Evidence", "Finding", "Judgement", "judge"]
