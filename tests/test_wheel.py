"""The wheel, installed in a new environment and used from a folder outside the checkout."""

import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parent.parent
SHIPPED = {
    "harness/schedcheck": "schedcheck",
    "scheduler/refsched": "refsched",
    "suites": "schedcheck/_shipped/suites",
    "kind-configs": "schedcheck/_shipped/kind-configs",
}


def output(*command, cwd=None):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("venv")
    output(sys.executable, "-m", "venv", folder)
    return folder / "bin"


@pytest.fixture(scope="module")
def wheel(programs, tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    output(programs / "pip", "wheel", "--no-deps", "--wheel-dir", folder, ROOT)
    (built,) = folder.glob("*.whl")
    return built


@pytest.fixture(scope="module")
def schedcheck_command(programs, wheel):
    output(programs / "pip", "install", "--no-compile", wheel)
    return programs / "schedcheck"


def test_it_holds_every_source_and_data_file_and_nothing_else(wheel):
    expected = {
        f"{inside}/{file.relative_to(ROOT / folder)}"
        for folder, inside in SHIPPED.items()
        for file in (ROOT / folder).rglob("*")
        if file.is_file() and "__pycache__" not in file.parts
    }
    with zipfile.ZipFile(wheel) as archive:
        assert {name for name in archive.namelist() if ".dist-info/" not in name} == expected
    assert "schedcheck/_shipped/suites/kube-scheduler.known.yaml" in expected


def test_it_lists_the_checkouts_catalogue(schedcheck_command, tmp_path):
    listed = output(schedcheck_command, "list", cwd=tmp_path)
    assert "  one-pod\n" in listed
    assert listed == output(sys.executable, "-m", "schedcheck", "list", ROOT / "suites")


def test_what_init_writes_is_valid(schedcheck_command, tmp_path):
    (tmp_path / "my_scheduler.py").touch()
    command = f"{schedcheck_command.with_name('python')} my_scheduler.py"
    output(schedcheck_command, "init", "--scheduler", command, cwd=tmp_path)
    said = output(schedcheck_command, "validate", "subject.yaml", "scenarios", cwd=tmp_path)
    assert said == "2 of 2 files are valid\n"


def test_every_module_imports_with_only_the_declared_dependencies(schedcheck_command, tmp_path):
    program = """
import importlib, pkgutil, refsched, schedcheck
for top in refsched, schedcheck:
    for module in pkgutil.walk_packages(top.__path__, top.__name__ + "."):
        if not module.name.endswith(".__main__"):
            print(importlib.import_module(module.name).__name__)
"""
    names = output(schedcheck_command.with_name("python"), "-c", program, cwd=tmp_path).split()
    assert {"refsched.cli", "schedcheck.cli.run"} <= set(names)
