"""The page of a test's functions."""

from selenium.webdriver.common.by import By

from support.event_recording import EventRecording, store_nights

LITTLE, BIG = "cpu_atom/cycles/u", "cpu_core/cycles/u"


def test_it_shows_the_sum_of_the_pmus_and_changes_that_follow_from_the_costs(perfledger, server, browser, tmp_path):
    before = EventRecording(LITTLE, BIG).work(0.1).work(0.9, 1)
    after = EventRecording(LITTLE, BIG).work(0.2, transform=2.5).work(0.6, 1, transform=2.5)
    store_nights(perfledger, tmp_path, [before, after])
    browser.set_window_size(1500, 900)
    browser.visit(f"{server.url}/hotspots?run=bot@2&test=t")
    figures = browser.one(".figures").text
    assert all(text in figures for text in ("cycles:u", LITTLE, BIG, "from 100 M", "from 900 M"))
    row = browser.one("#symbols tbody tr")
    cells = [cell.get_attribute("textContent") for cell in row.find_elements(By.TAG_NAME, "td")]
    assert cells[:4] == ["transform", "app", "300 M", "600 M"] and "+100" in cells[4]
    assert cells[-1] == "regressed, code unchanged"
    browser.follow("#symbols tbody a")
    assert "cpu_core" in browser.current_url
    browser.says("transform")
