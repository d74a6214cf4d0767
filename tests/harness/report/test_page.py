"""The report, in a real Chromium."""

import os
import shutil

import msgspec
import pytest
from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.support.select import Select
from selenium.webdriver.support.wait import WebDriverWait

from schedcheck.report import page
from schedcheck.report.results import Result
from tests.harness.checks.histories import Run
from tests.harness.report.test_causes import NAIVE

pytestmark = pytest.mark.browser

MARKUP = "</pre></script><img src=x onerror=\"document.title='broken'\">"


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium") or shutil.which("google-chrome") or ""
    quiet = ("gpu", "quic", "background-networking", "component-update", "sync")
    for flag in ("headless", "no-first-run", *(f"disable-{each}" for each in quiet)):
        options.add_argument(f"--{flag}")
    options.add_argument(f"--user-data-dir={tmp_path_factory.mktemp('profile')}")
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    driver = shutil.which("chromedriver")
    assert driver, "these tests need Chromium and chromedriver on PATH"
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as chrome:
        yield chrome


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("out")
    run = Run(replicas=2).node("n1").node("n2", unschedulable=True).at(4).lead("b1")
    run.at(8).pod("good").bind("good", "n1", by="b1").pod("bad").bind("bad", "n2", by="b1").at(10)
    (folder / "h.jsonl").write_bytes(msgspec.json.Encoder().encode_lines(run.records()))
    (folder / "h.a.log").write_text(MARKUP)
    failed = Result(
        id="cordon[x]",
        theme="nodes",
        about=MARKUP,
        again=MARKUP,
        backend="local",
        verdict="fail",
        history=str(folder / "h.jsonl"),
        logs=[str(folder / "h.a.log")],
        violations=run.judge().violations,
    )
    skipped = Result(id="other", theme="rbac", backend="local", verdict="skipped", reasons=["why"])
    page.write([skipped, failed], folder / page.NAME)
    return (folder / page.NAME).as_uri()


def found(browser, selector):
    return browser.find_elements(By.CSS_SELECTOR, selector)


def test_the_scorecard_counts_and_the_failure_is_open_with_its_lanes(browser, report):
    browser.get(report)
    assert [row.text for row in found(browser, "#scorecard tr")][1:] == [
        "nodes · 1 · · ·",
        "rbac · · · · 1",
        "all · 1 · · 1",
    ]
    names = {name.text for name in found(browser, ".lanes .name")}
    assert {"lease", "replica a", "replica b", "violations"} <= names
    leases = [span.text for span in found(browser, ".lease")]
    assert leases == ["held by replica a", "held by replica b"]
    (lane,), (mark,) = found(browser, "[data-lane=violations]"), found(browser, ".lane .violation")
    assert (mark.rect["x"] - lane.rect["x"]) / lane.rect["width"] == pytest.approx(0.8, abs=0.02)


def test_the_filter_leaves_one_pods_binds_and_events(browser, report):
    browser.get(report)
    Select(found(browser, ".timeline select")[0]).select_by_visible_text("bad")
    binds = [m.get_attribute("title") for m in found(browser, ".lane .bind") if m.is_displayed()]
    assert binds == ["8.00s asked to bind bad to n2: 201"]
    events = found(browser, ".events")[0].text
    assert "pod bad created" in events
    assert "good" not in events


def shown(browser):
    return [each.get_attribute("id") for each in found(browser, ".scenario") if each.is_displayed()]


def test_scenarios_are_grouped_and_filtered_by_cause_verdict_and_text(browser, tmp_path):
    page.write(NAIVE, tmp_path / page.NAME)
    browser.get((tmp_path / page.NAME).as_uri())
    assert found(browser, "#causes b")[1].text == "It does not handle resources"
    assert found(browser, "#skipping")[0].text.startswith("features: [cordon, taints, ")
    assert shown(browser)[:4] == ["updates", "count", "room-is-freed-by-deletion", "lost"]
    assert "".join(each.text[0] for each in found(browser, ".group")) == "123456O"
    assert found(browser, "#limit .message")[0].text == "legal-placement/attach-limits in limit"

    found(browser, "#causes button")[5].click()
    assert shown(browser) == ["lost", "restart"]
    found(browser, "[name=text]")[0].send_keys("RESTART")
    assert shown(browser) == ["restart"]
    found(browser, "#causes a")[1].click()
    WebDriverWait(browser, 30).until(lambda _: found(browser, "#count[open]"))
    assert len(shown(browser)) == len(NAIVE)
    Select(found(browser, "[name=verdict]")[0]).select_by_visible_text("pass")
    assert shown(browser) == ["cordon", "lucky"]


def test_a_link_opens_its_scenario(browser, report):
    browser.get("about:blank")
    browser.get(f"{report}#other")
    assert "why" in found(browser, "#other")[0].text


def test_users_text_stays_text_and_nothing_is_fetched(browser, report):
    browser.get(report)
    found(browser, ".log summary")[0].click()
    assert found(browser, ".log pre")[0].text == MARKUP
    assert found(browser, ".again")[0].text == MARKUP
    assert not found(browser, "img, [src], link")
