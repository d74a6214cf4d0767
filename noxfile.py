"""`nox` checks the project itself; `nox -s e2e` runs the catalogue against a scheduler."""

import nox

nox.options.sessions = ["lint", "types", "tests"]
nox.options.reuse_venv = "yes"
nox.options.error_on_external_run = True


@nox.session
def lint(session: nox.Session) -> None:
    """ruff on all code, and the import contracts."""
    session.install("-e", ".[lint]")
    session.run("ruff", "check")
    session.run("ruff", "format", "--check")
    session.run("lint-imports", "--no-cache")


@nox.session
def types(session: nox.Session) -> None:
    """Strict mypy on the source."""
    session.install("-e", ".[lint]")
    session.run("mypy")


@nox.session
def tests(session: nox.Session) -> None:
    """The project's own tests, on real control planes. Arguments go to pytest."""
    session.install("-e", ".[test]")
    session.run("pytest", *(session.posargs or ["tests", "-n", "3", "--dist", "worksteal"]))


@nox.session
def e2e(session: nox.Session) -> None:
    """The scenario catalogue. Arguments go to `schedcheck run`: -k cordon, --scheduler, --k8s."""
    session.install("-e", ".")
    session.run("schedcheck", "run", *session.posargs)
