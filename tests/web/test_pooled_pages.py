"""The pages show a night in shards whole, and say which order a test was really compared with."""

import re

import pytest

from support.event_recording import EventRecording, store_nights
from support.nights import Nights
from support.openapi import check_reply
from support.recording import SYSROOT

APPEND = ("--merge", "append")
FAILED = {"execution_time": [0.001], "execution_status": 1}


@pytest.fixture
def nights(perfledger, tmp_path):
    return Nights(perfledger, tmp_path)


@pytest.fixture
def shards(perfledger, nights):
    """Night n is the runs 2n - 1 and 2n. The first has `a`, which gets slower in the last night, the tenth."""
    for order in range(1, 11):
        nights.order = order
        nights.send(order, {"a": nights.noisy(2 if order == 10 else 1)}, *APPEND)
        nights.send(order, {"b": nights.noisy(1)}, *APPEND)
    perfledger.run("regressions")


def test_every_link_to_a_night_pools_its_runs(shards, server, browser):
    for path in ("/", "/daily", "/regressions", "/history?test=a", "/search?q=10", "/runs/bot@9"):
        browser.visit(server.url + path)
        links = browser.links("main a[href^='/runs/']:not(#identity a)")
        assert links and [link for link in links if re.search(r"(/runs/|before=)\d", link)] == [], path
    for path in ("/", "/daily"):
        browser.visit(server.url + path)
        assert "▲ 1" in browser.texts("#machines .verdict-counts")[0]
    browser.follow("#machines a[href^='/runs/@']")
    assert (browser.texts("#findings .test"), browser.texts("#tests .test")) == (["a"], ["a", "b"])
    assert browser.links("a[rel=prev]") == ["/runs/@18"]
    assert len(browser.texts("select[aria-label='Run to compare with'] option")) == 9
    browser.choose("Run to compare with", "3 · 2024-01-04")
    assert browser.current_url.endswith("/runs/@20?before=@6")


def test_the_whole_and_its_runs_link_to_each_other(shards, server, browser):
    browser.visit(f"{server.url}/runs/bot@10")
    assert browser.says("This is 2 runs, pooled") and browser.links("#identity a") == ["/runs/19", "/runs/20"]
    browser.follow("#identity a:last-of-type")
    assert browser.says("only one of 2 runs") and browser.links("#identity a") == ["/runs/@20"]
    assert browser.texts("#findings .test") == []
    browser.visit(f"{server.url}/runs?machine=bot")
    assert browser.links("#runs tbody tr:first-child a[href^='/runs/']") == ["/runs/@20", "/runs/20"]
    browser.visit(f"{server.url}/runs/20?before=19")
    assert browser.texts("select[aria-label='Run to compare with'] option:checked") == ["10 · only run 19"]
    check_reply("/api/v1/runs/{run}/summary", server.get("/api/v1/runs/@20/summary"))


def test_a_test_that_passes_again_but_slower_is_a_regression(nights, server, browser):
    nights.levels([1] * 10)
    nights.add(1, lambda _: {**nights.suite(), "t": FAILED})
    nights.levels([2])
    check_reply("/api/v1/runs/{run}/comparison", server.get("/api/v1/runs/bot@12/comparison"))
    for path, places in {
        "/": ["#machines .verdict-counts"],
        "/daily": ["#machines .verdict-counts", "#findings"],
        "/runs/bot@12": ["#findings", "#tests"],
    }.items():
        browser.visit(server.url + path)
        for place in places:
            assert browser.texts(f"{place} .mark.regressed") and not browser.texts(f"{place} .improved"), (path, place)
    assert browser.says("One test has no usable value in the earlier run") and browser.says("passes again")
    assert browser.texts("#findings .earlier") == ["compared with 10"]


def test_the_daily_report_has_a_failure_that_last_night_lacked(nights, server, browser):
    nights.levels([1] * 5)
    nights.add(1, lambda _: {name: value for name, value in nights.suite().items() if name != "t"})
    nights.add(1, lambda _: {**nights.suite(), "t": FAILED, "new": FAILED})
    browser.visit(f"{server.url}/daily")
    assert browser.says("2 new failures") and sorted(browser.texts("#findings .test")) == ["new", "t"]
    assert browser.texts("#machines a[href*=Failing]") == ["2"]
    browser.follow("#machines a[href*=Failing]")
    assert sorted(browser.texts("#tests .test")) == ["new", "t"]


def test_profiles_are_compared_past_a_gap_and_across_shards(perfledger, tmp_path, server, browser):
    def send(order, test, **factors):
        folder = EventRecording().work(0.25, **factors).write(tmp_path / f"{order}{test}" / f"{test}.perf_data").parent
        perfledger.run("ingest", "--machine", "bot", "--order", order, "--symfs", SYSROOT, *APPEND, folder)

    store_nights(perfledger, tmp_path, [EventRecording().work(0.25) for _ in range(5)])
    send(6, "other")
    send(7, "t", emit=3)
    send(7, "other")
    browser.visit(f"{server.url}/runs/bot@7")
    assert browser.links("#findings .earlier") == ["/hotspots?run=@5&test=t"]
    assert browser.links("#findings .test") == ["/hotspots?run=@8&before=@5&test=t"]
    browser.visit(f"{server.url}/hotspots?run=@8&test=t")
    assert browser.says("Compared with bot @ 5, since bot @ 6 has no usable value")
    browser.follow("#symbols a.symbol")
    assert browser.says("Before: bot @ 5") and browser.texts("h1") == ["emit"] and not browser.texts(".failed")
