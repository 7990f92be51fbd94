"""The pages tell a branch's series from the main line, and keep it in their links."""

import pytest

from support.nights import Nights
from support.openapi import check_reply

BRANCH = "release/<b>2"
IN_QUERY = "branch=release%2F%3Cb%3E2"
NAME = f"bot ({BRANCH})"


@pytest.fixture
def series(perfledger, tmp_path):
    """Both of bot's series have a step, and end on one day. The suite's main line is not called main."""
    perfledger.run("suite", "set", "nts", "--main-branch", "develop")
    nights = Nights(perfledger, tmp_path)
    nights.levels([1] * 10 + [1.2] * 4)
    for order in range(15, 27):
        nights.send(order, nights.suite(1.5 if order > 22 else 1), "--branch", BRANCH)
    for machine, options in (("stable", ("--branch", "lts")), ("laptop", ("--try", "a")), ("bot", ("--try", "a"))):
        other = Nights(perfledger, tmp_path, machine)
        other.send(1, other.suite(), *options)
    perfledger.run("regressions")


def test_a_machine_is_listed_once_with_its_branches(series, server):
    reply = server.get("/api/v1/machines")
    check_reply("/api/v1/machines", reply)
    assert [(each["name"], each["has_main_line"], each["branches"]) for each in reply.json] == [
        ("bot", True, [BRANCH]),
        ("stable", False, ["lts"]),
    ]
    assert [run["branch"] for run in server.get("/api/v1/runs?branch=~").json] == [None] * 14


def test_lists_name_the_branch_and_can_be_narrowed_to_it(series, server, browser):
    for path, cells, everything in (
        ("/", "#machines td.name a", {"bot", NAME, "stable (lts)"}),
        ("/daily", "#machines td.name a", {"bot", NAME, "stable (lts)"}),
        ("/runs", "#runs td.name a", {"bot", NAME, "stable (lts)"}),
        ("/regressions", "td.wide a[href^='/runs/']", {"bot", NAME}),
    ):
        browser.visit(server.url + path)
        assert set(browser.texts(cells)) == everything and not browser.texts("main b"), path
        for choice, shown in (("Main line", "bot"), (BRANCH, NAME)):
            browser.choose("Branch", choice)
            assert set(browser.texts(cells)) == {shown}, path
    assert IN_QUERY in browser.links("a.test")[0]
    browser.visit(f"{server.url}/search?q=bot")
    assert browser.texts("#machines a") == ["bot", NAME]
    browser.visit(f"{server.url}/search?q=26")
    assert browser.texts("#revisions td.name") == [NAME]


def test_a_machines_pages_show_one_series(series, server, browser):
    browser.visit(f"{server.url}/runs?machine=bot")
    assert len(browser.texts("#runs tbody tr")) == 14
    browser.choose("Branch", BRANCH)
    assert (browser.texts("h1"), len(browser.texts("#runs tbody tr"))) == ([NAME], 12)
    browser.follow("a[href^='/noise']")
    assert browser.says(f"Noise of {NAME}") and browser.says("last 12 runs")
    browser.choose("Branch", "Main line")
    assert browser.says("last 14 runs")
    browser.visit(f"{server.url}/noise?machine=stable")
    assert browser.texts("h1") == ["Noise of stable (lts)"]


def test_a_run_on_a_branch_stays_on_it(series, server, browser):
    browser.visit(f"{server.url}/runs/@15")
    assert browser.texts("h1") == [f"bot @ {BRANCH}/15"] and browser.says("where it forked")
    assert browser.links(".stepper a") == [None, "/runs/@16"]
    assert all(IN_QUERY in link for link in browser.links("main a[href^='/history'], main a[href^='/runs?']"))
    browser.visit(f"{server.url}/runs/@14")
    assert browser.links(".stepper a") == ["/runs/@13", None]


def test_a_history_overlays_another_branch_only_when_asked(series, server, browser):
    browser.visit(f"{server.url}/history?test=t&machine=bot")
    assert browser.texts("#steps a") == ["10..11", "bot"]
    browser.choose("Machine", NAME)
    assert browser.texts("#steps a") == ["22..23", NAME]
    browser.one("input[aria-label='Overlay bot']").click()
    browser.visit(browser.current_url)
    assert browser.texts("#steps a") == ["22..23", NAME, "10..11", "bot"]
    browser.visit(f"{server.url}/history?test=t&machine=stable")
    assert browser.says("stable has no results") and "stable (lts)" in browser.texts(".state a")
