"""The run page's filter, download, choice of metric and sorted curve."""

import pytest
from selenium import webdriver
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.select import Select

from support.event_recording import EventRecording, store_nights
from support.nights import Nights, speed_and_size
from support.recording import SYSROOT
from support.runs import report, write
from support.stalls import locked


@pytest.fixture
def nights(perfledger, tmp_path, browser):
    browser.resize(1280)
    return Nights(perfledger, tmp_path)


def filtered(browser, text):
    box = browser.one("#tests input[type=search]")
    box.send_keys(Keys.CONTROL, "a")
    box.send_keys(text)
    return browser.column("#tests", "Test")


def test_the_filter_finds_names_and_counts_them(nights, server, browser):
    names = [f"t{n}" for n in range(1995)] + ["tools/sed", "parsed", "Timer", "sort -O2", "sort -O3"]
    nights.add(2, lambda order: dict.fromkeys(names, 1.0))
    browser.visit(f"{server.url}/runs/bot@2")
    assert sorted(filtered(browser, "sed")) == ["parsed", "tools/sed"]
    assert browser.texts("#tests .tally") == ["2 of 2,000 match"]
    assert filtered(browser, "time") == ["Timer"]
    assert filtered(browser, "unchanged") == []
    assert filtered(browser, "sort -O3") == ["sort -O3"]
    assert filtered(browser, "sed -tools") == ["parsed"]
    assert filtered(browser, '"t19"') == ["t19"]
    assert len(filtered(browser, "t1")) == 100 and browser.texts("#tests .tally") == ["1,106 of 2,000 match"]


def test_the_download_says_what_the_page_says(nights, server, browser):
    def tests_at(order):
        last = order == 12
        breaks = {"execution_time": 0.001, "execution_status": 1} if last else 1.0
        return {"slower": 2.5 if last else 2.0, "breaks": breaks, "steady": 1.0, **({} if last else {"gone": 1.0})}

    nights.add(12, tests_at)
    browser.visit(f"{server.url}/runs/bot@12")
    rows = {row["Test"]: row for row in browser.download("#tests")}
    keys = ["Before: bot @ 11", "After: bot @ 12", "Unit", "Change (%)", "Verdict"]
    assert [rows["slower"][key] for key in keys] == ["2", "2.5", "s", "25", "regressed"]
    assert {name: (row["Change (%)"], row["Verdict"]) for name, row in rows.items() if name != "slower"} == {
        "breaks": ("", "new failure"),
        "steady": ("0", "unchanged"),
        "gone": ("", "removed"),
    }
    assert rows["breaks"]["After: bot @ 12"] == ""
    line = browser.one("#tests tr:has([title=breaks]) .sparkline")
    assert line.get_dom_attribute("aria-label") == "0.0% from first to last"
    assert [row["Verdict"] for row in browser.download("#findings")] == ["new failure", "regressed"]
    browser.visit(f"{server.url}/daily")
    assert [row["Verdict"] for row in browser.download("#findings")] == ["new failure", "regressed"]


def test_a_test_without_the_metric_has_a_dash(nights, server, browser):
    def tests_at(order):
        return {"slower": nights.noisy(1.5 if order == 12 else 1), "sized": {"code_size": 100, "execution_time": 1.0}}

    nights.add(12, tests_at)
    browser.visit(f"{server.url}/runs/bot@12?metric=code_size")
    changes = dict(zip(browser.column("#tests", "Test"), browser.column("#tests", "Change")))
    assert changes == {"slower": "–", "sized": "0.0%"}
    assert [row["Verdict"] for row in browser.download("#tests") if row["Test"] == "slower"] == [""]


def test_a_function_explains_no_compile_time(perfledger, server, browser, tmp_path):
    for order in range(1, 13):
        slow = order == 12
        folder = EventRecording().work(transform=3 if slow else 1).write(tmp_path / f"{order}/t.perf_data").parent
        values = {"name": "t", "execution_time": 1.6 if slow else 1.0, "compile_time": 5.0 if slow else 2.0}
        write(folder / "report.json", report(order, [values], start=f"2026-03-{order:02} 02:00:00"))
        perfledger.run("ingest", "--symfs", SYSROOT, folder)
    browser.visit(f"{server.url}/runs/bot@12")
    culprits = dict(zip(browser.column("#findings", "Metric"), browser.column("#findings", "Culprit")))
    assert "transform" in culprits["execution_time"] and "transform" not in culprits["compile_time"]


def test_a_profile_alone_is_still_marked(perfledger, server, browser, tmp_path):
    store_nights(perfledger, tmp_path, [EventRecording().work(), EventRecording().work(transform=3)])
    browser.visit(f"{server.url}/runs/bot@2")
    assert browser.column("#tests", "Change") == ["▲ profile"]


def test_a_metric_that_fails_to_load_keeps_the_old_label(nights, serve, database, browser):
    speed_and_size(nights)
    server = serve("--workers", 0, "--read-timeout", 2)
    browser.visit(f"{server.url}/runs/bot@12")
    times = browser.column("#tests", "After")
    choice = Select(browser.one("#tests select"))
    with locked(database, "run"):
        choice.select_by_visible_text("code_size")
        browser.says("time limit")
    assert choice.first_selected_option.text == "execution_time" and "code_size" not in browser.current_url
    assert browser.column("#tests", "After") == times
    browser.choose("Metric", "code_size")
    assert "1.172 KiB" in browser.column("#tests", "After")


def test_the_curve_sorts_every_test_and_leads_to_it(nights, server, browser):
    def tests_at(order):
        levels = {f"t{n}": 1 for n in range(40)} | ({"t7": 1.5, "t8": 0.8} if order == 12 else {})
        return {name: {"execution_time": nights.noisy(level), "code_size": 10} for name, level in levels.items()}

    nights.add(12, tests_at)
    browser.visit(f"{server.url}/runs/bot@12")
    browser.one("#curve path")
    bars = {
        kind: browser.one(f"#curve path.{kind}").get_dom_attribute("d").count("M")
        for kind in ("regressed", "improved", "unchanged")
    }
    assert bars == {"regressed": 1, "improved": 1, "unchanged": 38}
    plot = browser.one("#curve [role=application]")
    plot.send_keys(Keys.HOME)
    assert browser.texts("#curve p .test") == ["t8"]
    plot.send_keys(Keys.END)
    assert browser.texts("#curve p .test") == ["t7"] and browser.texts("#curve p .mark")[0].startswith("▲ +")
    browser.choose("Metric", "code_size")
    assert "code_size of 40 tests · median 0.0%" in browser.one("#curve header").text
    browser.choose("Metric", "execution_time")
    last = browser.one("#curve path.regressed")
    browser.execute_script("arguments[0].scrollIntoView({block: 'center'})", last)
    webdriver.ActionChains(browser).click(last).perform()
    browser.says("Steps")
    assert "/history?" in browser.current_url and "test=t7" in browser.current_url


def test_an_old_night_says_what_later_runs_did_not_confirm(perfledger, nights, server, browser):
    def tests_at(order):
        return {**nights.suite(1.5 if order == 12 else 1), "lasts": nights.noisy(1.5 if order >= 12 else 1)}

    nights.add(13, tests_at)
    browser.visit(f"{server.url}/runs/bot@12")
    assert browser.texts("#identity .notice") == []
    nights.add(7, tests_at)
    perfledger.run("regressions")
    browser.visit(f"{server.url}/runs/bot@12")
    assert "The 8 later runs did not confirm 1 of this night's findings" in browser.one("#identity").text


def test_a_row_names_the_other_metric_that_changed_or_is_unsure(nights, server, browser):
    def tests_at(order):
        return {
            "grows": {"execution_time": 1.0, "code_size": 2000 if order == 12 else 1000},
            "shaky": {"execution_time": 1.0, "compile_time": nights.noisy(1, 0.1)},
        }

    nights.add(12, tests_at)
    browser.visit(f"{server.url}/runs/bot@12")
    assert browser.texts("#tests .place") == ["code_size regressed", "compile_time inconclusive"]
    assert "metric=compile_time" in browser.links(".notice a")[0]
