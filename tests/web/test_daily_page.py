"""The daily report."""

import pytest
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys

from support.db_fixtures import wait_until
from support.nights import Nights


@pytest.fixture
def nights(perfledger, tmp_path, browser):
    browser.resize(1280)
    return Nights(perfledger, tmp_path)


@pytest.mark.parametrize("gates", ["yes", "no"])
def test_the_worst_change_comes_first(perfledger, nights, server, browser, gates):
    def tests_at(order):
        time, compile_time, other = (1.08, 2.51, 1.3) if order == 12 else (1, 1, 1)
        return {"a": other, "both": {"execution_time": time, "compile_time": compile_time}, **nights.suite()}

    nights.add(12, tests_at)
    perfledger.run("suite", "set", "nts", "--metric", "compile_time", "--gate", gates)
    browser.visit(f"{server.url}/daily")
    assert browser.column("#findings", "Test") == ["both", "a"]
    assert browser.texts("#findings tbody tr:first-child .mark") == ["▲ +151.0%", "▲ +8.0%"]
    assert "metric=compile_time" in browser.links("#findings a.test")[0]
    rows = [(row["Test"], row["Metric"], row["Change (%)"]) for row in browser.download("#findings")]
    assert rows == [("both", "compile_time", "151"), ("both", "execution_time", "8"), ("a", "execution_time", "30")]


def test_a_silent_bot_stays_listed(perfledger, tmp_path, nights, server, browser):
    nights.levels([1] * 50)
    Nights(perfledger, tmp_path, "eight").levels([1] * 42)
    Nights(perfledger, tmp_path, "long").levels([1] * 2)
    on_branch = Nights(perfledger, tmp_path, "only-branches")
    for on_branch.order, branch in enumerate(["old", "new"], 1):
        on_branch.send(on_branch.order, {"t": 1.0}, "--branch", branch)
    browser.visit(f"{server.url}/daily")
    found = dict(zip(browser.column("#machines", "Machine"), browser.column("#machines", "Findings")))
    assert found == {
        "bot": "none",
        "eight": "no run for 8 days",
        "long": "no run for 48 days",
        "only-branches (new)": "no run for 48 days",
    }
    browser.follow("#machines tbody tr:nth-child(2) [data-title=Findings] a")
    assert browser.column("#machines", "Run")[:2] == ["42", "42"]
    browser.visit(f"{server.url}/daily?day=2024-06-01")
    assert browser.column("#machines", "Run") == ["silent"] * 4 and browser.says("No machine ran on this day")


def test_a_typed_date_waits_for_enter(nights, server, browser):
    nights.levels([1] * 50)
    browser.visit(f"{server.url}/daily")
    picker = browser.one("input[type=date]")
    picker.send_keys("01152024")
    assert browser.current_url == f"{server.url}/daily" and picker.get_attribute("value") == "2024-01-15"
    picker.send_keys(Keys.ENTER)
    browser.says("Daily report, 2024-01-15")
    pick = "arguments[0].value = '2024-01-20'; arguments[0].dispatchEvent(new Event('change'))"
    browser.execute_script(pick, browser.one("input[type=date]"))
    wait_until(lambda: browser.current_url.endswith("day=2024-01-20"), "the day from the calendar")


def test_many_kinds_of_finding_stay_readable_on_a_phone(nights, server, browser):
    def tests_at(order):
        fails, last = {"execution_status": 1}, order == 12
        tests = {"up": 1.0 + last, "down": 2.0 - last, "breaks": fails if last else 1.0, "broken": fails}
        return {**nights.suite(), **tests, "mended": fails if order == 11 else 1.0, **({} if last else {"gone": 1.0})}

    nights.add(12, tests_at)
    browser.resize(375)
    browser.visit(f"{server.url}/daily")
    marks = browser.find_elements(By.CSS_SELECTOR, "#machines .verdict-counts > *")
    assert len(marks) == 6 and all(
        mark.rect["height"] < 25 and mark.rect["x"] + mark.rect["width"] < 375 for mark in marks
    )
    [row] = browser.download("#machines")
    titles = ["Regressed in speed", "Improved in speed", "New failures", "Fixed", "Not run"]
    assert [row[title] for title in titles] == ["1"] * 5
