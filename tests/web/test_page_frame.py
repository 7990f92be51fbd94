"""What all pages share: their tables, their fit on a phone, and the page for an unknown address."""

import pytest

HTML = {"Accept": "text/html,*/*;q=0.8"}


@pytest.mark.parametrize("path", ["/nothing", "/regressions/7", "/db_default/v4/nts/recent_activity", "/runs/%FF"])
def test_an_unknown_address_gives_a_page(demo, browser, path):
    browser.visit(demo.url + path)
    assert browser.texts(".state strong") == ["There is no such page"] and browser.links(".state a") == ["/"]
    assert demo.get(path, 404, headers=HTML).headers["Content-Type"].startswith("text/html")
    assert "error" in demo.get(path, None).json


def test_a_wrong_method_is_still_refused_as_such(demo):
    assert "POST" in demo.get("/api/v1/mutes/remove", 405, headers=HTML).headers["Allow"]
    assert "error" in demo.request("POST", "/nothing", headers=HTML, status=404).json


def test_each_run_has_its_id_under_id(demo, browser):
    browser.resize(1280)
    browser.visit(f"{demo.url}/runs?machine=armv7")
    ids = [str(run["id"]) for run in reversed(demo.get("/api/v1/runs?machine=armv7").json)]
    assert browser.column("#runs", "Id") == ids and browser.column("#runs", "Failed profiles") == ["0", "0"]
    rights = """return [...document.querySelectorAll(arguments[0])].map((cell) =>
        [cell.dataset.title ?? cell.textContent, cell.getBoundingClientRect().right])"""
    assert browser.execute_script(rights, "#runs tbody tr:first-child td") == browser.execute_script(rights, "#runs th")


@pytest.mark.parametrize("path", ["/", "/regressions"])
def test_a_phone_shows_machine_metric_and_state(demo, browser, path):
    browser.resize(375)
    browser.visit(demo.url + path)
    for title in ("Test", "Machine", "Metric", "Change", "State"):
        cell = browser.one(f".revision td[data-title='{title}']")
        assert cell.is_displayed() and cell.text and 0 <= cell.rect["x"] <= 375 - cell.rect["width"], title
    browser.resize(1280)


def test_pages_without_a_subject_offer_one(demo, browser):
    browser.visit(f"{demo.url}/noise")
    browser.follow("#machines a[href*=generated-armv7]")
    assert browser.texts("h1") == ["Noise of generated-armv7"]
    browser.visit(f"{demo.url}/history")
    assert browser.texts(".state strong") == ["Choose a test"]


def test_a_download_has_the_columns_that_load_late(demo, browser):
    browser.visit(demo.url)
    rows = {row["Machine"]: row for row in browser.download("#machines")}
    assert (rows["armv7"]["Findings"], rows["armv7"]["Trend"], rows["stacks"]["Findings"]) == (
        "▲ 1",
        "'+9.0%",
        "first run",
    )
