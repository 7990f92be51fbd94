"""Two machines of one name, as LNT's protocol makes them when a field changes."""

import datetime

import pytest

from support.runs import report, write


@pytest.fixture
def split(perfledger, tmp_path, browser):
    """`bot` ran with the old system until ten days ago, and has run with the new one since. `other` ran throughout."""
    browser.resize(1280)
    today = datetime.date.today()
    for order in range(1, 21):
        start = f"{today - datetime.timedelta(days=20 - order)} 00:00:00"
        for content in (
            report(order, start=start, os="old" if order <= 10 else "new"),
            report(order, None, "other", start),
        ):
            perfledger.run("ingest", "--select-machine", "split", write(tmp_path / "report.json", content))


def test_each_part_has_its_own_row_runs_and_noise(split, server, browser):
    browser.visit(server.url)
    assert browser.column("#machines", "Machine") == ["bot #1", "bot #3", "other"] and browser.says(
        "none has gone silent"
    )
    assert "machine_id=1" in browser.links("#machines a.trend")[0]
    browser.follow("#machines td.name a")
    assert browser.texts(".field-list dd") == ["old"] and browser.column("#runs", "Revision")[0] == "10"
    browser.follow(".heading a[href^='/noise']")
    assert browser.texts("h1") == ["Noise of bot #1"]
    browser.choose("Machine of this name", "bot #3")
    assert browser.texts("h1") == ["Noise of bot #3"]


def test_the_name_alone_means_the_newest(split, server, browser):
    browser.visit(f"{server.url}/runs?machine=bot")
    assert browser.texts(".field-list dd") == ["new"] and set(browser.column("#runs", "Machine")) == {"bot #3"}
    browser.visit(f"{server.url}/noise?machine=bot")
    assert browser.texts("h1") == ["Noise of bot #3"]
    browser.visit(f"{server.url}/history?test=a&machine=other")
    assert browser.texts("#metric .key label:has(:checked)") == ["bot #3os: new"]


def test_two_that_ran_on_one_day_are_told_apart(split, perfledger, tmp_path, server, browser):
    content = report(21, start=f"{datetime.date.today()} 00:00:01", os="old")
    perfledger.run("ingest", "--select-machine", "split", write(tmp_path / "report.json", content))
    browser.visit(f"{server.url}/daily")
    assert browser.column("#machines", "Machine") == ["bot #1", "bot #3", "other"]
