"""The page of a run's hottest functions."""

from support.event_recording import EventRecording
from support.recording import SYSROOT
from support.runs import ingest


def test_it_ranks_by_cost_or_by_share_and_leads_to_the_function(perfledger, server, browser, tmp_path):
    EventRecording().work(4).write(tmp_path / "night/long.perf_data")
    EventRecording().work(0.1, checksum=41).write(tmp_path / "night/short.perf_data")
    ingest(perfledger, tmp_path / "night", 1, "--symfs", SYSROOT)
    browser.resize(1280)
    browser.visit(f"{server.url}/runs/bot@1")
    browser.follow(".heading a[href^='/top']")
    assert browser.column("#functions", "Function") == ["parse", "transform", "emit", "checksum"]
    first = browser.download("#functions")[0]
    assert (first["Share (%)"], first["Mean share (%)"], first["Costliest in"]) == ("36.4444", "24", "long")
    browser.one(".segments label:last-child").click()
    browser.one("input[value=mean-share][checked]")
    assert browser.column("#functions", "Function")[0] == "checksum"
    browser.follow("#functions a.symbol")
    assert browser.texts("h1") == ["checksum"] and "test=short" in browser.current_url
