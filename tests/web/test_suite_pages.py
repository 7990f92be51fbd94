"""Two suites with the same names for their machines and tests."""

import pytest

from support.nights import Nights
from support.runs import write

SCHEMA = b"""format_version: '2'
name: other
run_fields: [{name: llvm_project_revision, order: true}]
metrics: [{name: execution_time, type: Real, unit: seconds}]
"""


@pytest.fixture
def suites(perfledger, tmp_path, browser):
    """In the last night, `t` gets 20% slower in nts, and 50% slower in other."""
    browser.resize(1280)
    perfledger.run("suite", "add", write(tmp_path / "other.yaml", SCHEMA))
    for suite, level in [("nts", 1.2), ("other", 1.5)]:
        nights = Nights(perfledger, tmp_path, suite=suite)
        nights.add(12, lambda order: {**nights.suite(), "t": level if order == 12 else 1.0})
        nights.send(13, nights.suite(), "--try", "pr1")
    perfledger.run("worker", "--drain")


@pytest.mark.parametrize(
    "path, card", [("/", "#machines"), ("/runs", "#runs"), ("/daily", "#findings"), ("/patches", "#patches")]
)
def test_a_list_shows_the_suite_and_can_be_narrowed_to_it(suites, server, browser, path, card):
    browser.visit(server.url + path)
    assert set(browser.column(card, "Suite")) == {"nts", "other"}
    browser.choose("Suite", "other")
    assert set(browser.column(card, "Suite")) == {"other"}
    assert all(link.endswith("?suite=other") for link in browser.links(".bar nav a"))


def test_the_daily_report_keeps_namesakes_apart(suites, server, browser):
    browser.visit(f"{server.url}/daily")
    rows = zip(*(browser.column("#findings", title) for title in ("Test", "Suite", "bot")))
    assert list(rows) == [("t", "other", "execution_time ▲ +50.0%"), ("t", "nts", "execution_time ▲ +20.0%")]


@pytest.mark.parametrize(
    "path", ["/runs?machine=bot", "/noise?machine=bot", "/runs/bot@12", "/runs/bot@latest?before=bot@3"]
)
def test_a_page_asks_which_suite_is_meant(suites, server, browser, path):
    browser.visit(server.url + path)
    assert browser.texts(".state strong") == ["Which suite?"] and browser.texts(".state a") == ["nts", "other"]
    browser.follow(".state a:last-child")
    assert "other" in browser.texts(".breadcrumbs a") and not browser.texts(".failed")
    if path.startswith("/runs/"):
        assert browser.column("#findings", "Change") == ["▲ +50.0%"]


def test_the_api_takes_the_suite_of_a_runs_name(suites, server):
    assert "fits the runs" in server.get("/api/v1/runs/bot@12/summary", 400).json["error"]
    assert server.get("/api/v1/runs/bot@12/summary?suite=other").json["suite"] == "other"
    server.get("/api/v1/runs/bot@12/summary?suite=third", 404)
