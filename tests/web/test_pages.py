"""The pages, in headless Chromium."""

import urllib.parse

import pytest
from selenium import webdriver
from selenium.webdriver.common.by import By

from support.demo_fixtures import HOSTILE, LONG_NAME
from support.runs import report
from support.stalls import locked, long_names, needs_memory_limits

OF_HOSTILE = urllib.parse.urlencode({"run": "hostile@2", "test": HOSTILE})
PAGES = {
    "/": "generated-armv7",
    "/runs?machine=generated-armv7": "1300",
    "/runs/generated-armv7@latest": "resize",
    "/runs/hostile@2": HOSTILE,
    "/history?test=math/fft": "Steps",
    "/history?test=regress": "transform",
    "/hotspots?run=armv7@2&test=regress": "binary-missing",
    "/hotspots?run=stacks@2&test=callgraph": "dispatch",
    f"/hotspots?{OF_HOSTILE}": "▲ ns::Table",
    f"/function?{OF_HOSTILE}&symbol={urllib.parse.quote(LONG_NAME)}": "std::pair",
    "/function?run=armv7@2&test=regress&symbol=transform": "eor.w",
    "/history?test=(all%20tests)&machine=generated-armv7": "geometric mean",
    "/noise?machine=generated-armv7": "noisiest first",
    "/regressions": "matmul",
    "/patches": "No patch runs",
    "/daily": "blur",
    "/jobs": "status 404",
    "/jobs/1": "night1",
    "/search?q=transform": "regress on armv7",
    "/sign-in": "Token",
}


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path[:40])
@pytest.mark.parametrize("width", [1280, 375])
def test_each_page_fills_fits_and_logs_no_error(demo, browser, path, width):
    browser.resize(width)
    browser.get_log("browser")
    browser.visit(demo.url + path)
    browser.says(PAGES[path])
    assert browser.execute_script("return document.documentElement.scrollWidth") <= width
    assert browser.execute_script(
        "const nav = document.querySelector('nav'); return nav.scrollWidth <= nav.clientWidth"
    )
    assert not browser.find_elements(By.CSS_SELECTOR, "main img, main b, .failed") and browser.get_log("browser") == []


def test_from_the_overview_to_the_instruction_in_two_clicks(demo, browser):
    browser.resize(1280)
    browser.visit(demo.url)
    browser.follow("#machines tbody tr:first-child td[data-title=Findings] a")
    browser.follow("#findings a.symbol")
    assert "mul" in browser.one(".pane:last-child .hot").text and browser.one(".arrows .loop")
    webdriver.ActionChains(browser).send_keys("c").perform()
    assert "added" in browser.switch_to.active_element.get_attribute("class")


def test_a_filtered_sorted_table_is_in_the_address(demo, browser):
    browser.visit(f"{demo.url}/runs/generated-armv7@latest")
    browser.one("#tests input[type=search]").send_keys("math")
    browser.one("#tests th button").click()
    browser.visit(browser.current_url)
    assert [cell.get_attribute("title") for cell in browser.find_elements(By.CSS_SELECTOR, "#tests a.test")] == [
        "math/fft",
        "math/matmul",
        "math/nbody",
        "math/sieve",
    ]


def test_a_name_is_no_formula_in_csv(demo, browser):
    browser.visit(f"{demo.url}/runs/hostile@2")
    assert browser.download("#tests")[0]["Test"] == f"'{HOSTILE}"


def test_triage_asks_to_sign_in_and_then_goes_on(demo, browser):
    browser.visit(f"{demo.url}/regressions?test=tables/hashmap&machine=generated-armv7")
    browser.one("tbody input[type=checkbox]").click()
    browser.one(".triage button").click()
    browser.one("dialog input").send_keys(demo.token() + "\n")
    browser.says("1 step marked acknowledged")
    assert [step["test"] for step in demo.program.json("regressions", "--state", "acknowledged")] == ["tables/hashmap"]
    browser.delete_all_cookies()


def test_empty_closed_and_missing(serve, browser):
    server = serve("--listen", "0.0.0.0:0", "--workers", 0)
    assert "default-src 'none'" in server.get("/").headers["Content-Security-Policy"]
    browser.visit(server.url)
    browser.one("input[name=token]").send_keys(server.token("read") + "\n")
    assert browser.says("Send the first run")
    browser.visit(f"{server.url}/runs/7")
    assert browser.says("There is no run 7")
    browser.delete_all_cookies()


def test_a_time_limit_is_shown_and_trying_again_works(serve, database, browser):
    server = serve("--workers", 0, "--read-timeout", 1)
    server.post("/submitRun", report())
    with locked(database, "packed_results"):
        browser.visit(f"{server.url}/runs/1")
        assert "time limit of 1 s" in browser.one(".failed").text
    browser.one(".failed button").click()
    assert browser.says("All tests")


@needs_memory_limits
def test_a_budget_refusal_is_shown(serve, browser):
    server = serve("--workers", 0, "--read-memory", 64)
    server.post("/submitRun", report(1, long_names(25_000)))
    browser.visit(f"{server.url}/runs/1")
    message = browser.one(".failed").text
    assert "This is too large to show" in message and "budget of 64 MiB of memory" in message
