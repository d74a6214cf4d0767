"""The manual's examples run, its commands parse and its links lead somewhere."""

import ast
import re
import shlex
import subprocess
import sys
from functools import cache
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
import yaml
from markdown_it import MarkdownIt

from schedcheck.checks import judge
from schedcheck.cli.arguments import parser
from schedcheck.cli.paths import scenario_files
from schedcheck.documents import convert, read_one
from schedcheck.history.file import read
from schedcheck.report.known import Known
from schedcheck.runner.play import play
from schedcheck.scenario.load import load
from schedcheck.subjects import builtin, described
from schedcheck.subjects.keys import File
from schedcheck.subjects.processes import ProcessKeys
from tests.harness.subjects.shipped import charts

ROOT = Path(__file__).parent.parent
MANUAL = sorted((ROOT / "docs").glob("*.md"))
PAGES = [*sorted(ROOT.glob("*.md")), *MANUAL]


@cache
def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def inline(page):
    return [child for token in tokens(page) for child in token.children or []]


def blocks(language, wanted):
    found = [
        pytest.param(token.content, id=f"{page.name}:{token.map[0] + 1}")
        for page in PAGES
        for token in tokens(page)
        if token.type == "fence" and token.info == language and wanted(token.content)
    ]
    assert found, f"the manual has no such {language} block any more"
    return found


def with_key(*keys):
    return lambda text: any(re.search(f"^{key}:", text, re.MULTILINE) for key in keys)


def saved(folder, text):
    (folder / "example.yaml").write_text(text, encoding="utf-8")
    return folder / "example.yaml"


@pytest.mark.parametrize("text", blocks("yaml", with_key("about", "steps")))
def test_a_scenario_passes_with_refsched(text, cluster, tmp_path):
    for scenario in load(saved(tmp_path, text)):
        history = tmp_path / "history.jsonl"
        play(scenario, cluster, builtin.reference("schedcheck", 34), history)
        judgement = judge(read(history))
        assert judgement.verdict == "pass", (judgement.violations, judgement.inconclusive)


@pytest.mark.parametrize("text", blocks("yaml", with_key("command", "image", "processes")))
def test_a_subject_file_parses(text, tmp_path):
    """The programs and images that it names are the reader's, so they are not looked for."""
    document, where = read_one(saved(tmp_path, text))
    if "from" in document:
        charts.saved(tmp_path, charts.volcano())
        charts.programs(tmp_path / "bin", "my-scheduler")
        assert described.from_file(where.path, None).programs
        return
    file = convert(document, File, where)
    for keys in [convert(each, ProcessKeys, where) for each in file.processes.values()] or [file]:
        assert keys.command or keys.image


@pytest.mark.parametrize("text", blocks("yaml", with_key("known")))
def test_known_failures_parse_and_name_shipped_scenarios(text, tmp_path):
    entries = Known.read(saved(tmp_path, text)).entries
    assert entries
    assert {entry.scenario.partition("[")[0] for entry in entries} <= catalogue_words()


@pytest.mark.parametrize("text", blocks("yaml", bool))
def test_every_yaml_block_is_yaml(text):
    assert any(yaml.safe_load_all(text))


def test_the_python_tests_pass_under_the_python_checks(tmp_path):
    for number, block in enumerate(blocks("python", lambda text: "\ndef test_" in text)):
        (tmp_path / f"test_{number}.py").write_text(*block.values)
    checks = blocks("python", lambda text: "\ndef check_" in text)
    (tmp_path / "checks.py").write_text("\n".join(block.values[0] for block in checks))

    flags = ["--schedcheck-backend=local", "--schedcheck-k8s=1.34", "--schedcheck-checks=checks.py"]
    command = [sys.executable, "-m", "pytest", *flags]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    assert re.search(r"= \d+ passed in ", done.stdout), done.stdout + done.stderr


def commands(page):
    """Whole command lines from blocks, and from the text those with no PLACEHOLDER."""
    fenced = (t.content for t in tokens(page) if t.type == "fence" and t.info in ("sh", "text"))
    lines = [line for text in fenced for line in text.replace("\\\n", " ").splitlines()]
    spans = (t.content for t in inline(page) if t.type == "code_inline")
    lines += [s for s in spans if " -" in s and not re.search(r"\b[A-Z]{3,}\b|\.\.\.|…", s)]
    for line in lines:
        line = re.sub(r"\bnox -s e2e --", "schedcheck run", line)
        if found := re.match(r"\s*(?:\$ |again: +|\w+=\S+ )*schedcheck ([^|>]+)", line):
            yield pytest.param(shlex.split(found[1], comments=True), id=f"{page.name}: {found[1]}")


@cache
def catalogue_words():
    files = scenario_files([])
    scenarios = [scenario for file in files for scenario in load(file)]
    names = {word for file in files for word in (file.stem, file.parent.name)}
    return names | {word for scenario in scenarios for word in (scenario.id, *scenario.tags)}


@pytest.mark.parametrize("words", [command for page in PAGES for command in commands(page)])
def test_a_command_parses_and_each_word_of_its_selection_matches(words):
    arguments = vars(parser().parse_args(words))
    if arguments.get("paths"):
        return  # the reader's own scenarios
    for word in selection(arguments.get("k")):
        assert any(word.lower() in name.lower() for name in catalogue_words()), word
    assert selection(arguments.get("m")) <= catalogue_words()


def selection(expression):
    return set(re.findall(r"[^\s()]+", expression or "")) - {"and", "or", "not"}


def anchors(page):
    """As GitHub makes them."""
    after = zip(tokens(page), tokens(page)[1:], strict=False)
    titles = (title.content for opening, title in after if opening.type == "heading_open")
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def resolves(page, link):
    target = page.parent / unquote(link.path) if link.path else page
    if link.fragment and target.suffix == ".md" and target.exists():
        return link.fragment in anchors(target)
    return target.exists()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_relative_link_resolves(page):
    targets = (token.attrs.get("href") or token.attrs.get("src") for token in inline(page))
    links = [urlsplit(target) for target in targets if target]
    assert [link.geturl() for link in links if not (link.scheme or resolves(page, link))] == []


def test_the_readme_links_to_every_page():
    linked = {token.attrs.get("href") for token in inline(ROOT / "README.md")}
    assert {f"docs/{page.name}" for page in MANUAL} - linked == set()


def found_in_pages(pattern):
    text = "\n".join(page.read_text(encoding="utf-8") for page in PAGES)
    names = set(re.findall(pattern, text))
    assert names, f"the manual has nothing like {pattern} any more"
    return names


def test_every_path_of_the_repository_that_a_page_names_exists():
    folders = r"tests|suites|scheduler|harness|kind-configs|\.github|\.ci"
    paths = found_in_pages(rf"`((?:{folders})/[\w./-]*)`")
    assert {path for path in paths if not (ROOT / path).exists()} == set()


def test_every_page_that_the_source_names_exists():
    named = set()
    for folder in ("harness", "scheduler", "examples", "suites", "tests"):
        for file in (ROOT / folder).rglob("*"):
            if file.suffix in (".py", ".yaml", ".html", ".toml"):
                named.update(re.findall(rb"\bdocs/([\w-]+\.md)", file.read_bytes()))
    assert named
    assert named - {page.name.encode() for page in MANUAL} == set()


def test_every_nox_session_that_a_page_names_exists():
    noxfile = ast.parse((ROOT / "noxfile.py").read_bytes())
    functions = (node for node in noxfile.body if isinstance(node, ast.FunctionDef))
    sessions = {function.name.replace("_", "-") for function in functions}
    assert found_in_pages(r'nox -s "?([\w-]+)') - sessions == set()


def test_the_command_given_for_a_figure_selects_a_test():
    names = []
    for file in (ROOT / "tests").rglob("test_*.py"):
        names += [file.name, *re.findall(r"^def (test_\w+)", file.read_text("utf-8"), re.MULTILINE)]
    words = found_in_pages(r"nox -s sweeps -- -k (\w+)")
    assert {word for word in words if not any(word in name for name in names)} == set()
