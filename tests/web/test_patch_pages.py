"""The list of patch runs, and a patch run's own pages."""

import pytest
from selenium.webdriver.common.by import By

from support.db_fixtures import wait_until
from support.event_recording import EventRecording, store_nights
from support.nights import Nights
from support.openapi import check_reply
from support.recording import SYSROOT

HISTORY_LINKS = "main a[href^='/history'], main .stepper"


@pytest.fixture
def nights(perfledger, tmp_path):
    nights = Nights(perfledger, tmp_path)
    nights.levels([1] * 10)
    return nights


@pytest.fixture
def pushes(nights):
    """The runs 11 to 15."""
    nights.send("v1", nights.suite(1.3), "--try", "mended")
    nights.send("v1", nights.suite(1.2), "--try", "slow", "--merge", "append")
    nights.send("v1", {"shard": [1.0]}, "--try", "slow", "--merge", "append")
    nights.send("v1", nights.suite(), "--try", "early", "--against", "11")
    nights.send("v2", nights.suite(), "--try", "mended")


def test_the_list_has_each_push_once_with_its_verdict(pushes, server, browser):
    check_reply("/api/v1/runs", server.get("/api/v1/runs?branch=try"))
    browser.visit(server.url)
    browser.follow("nav a[href='/patches']")
    wait_until(lambda: browser.texts("#patches .badge") == ["passed", "not judged", "failed"], "the verdicts")
    assert browser.texts("#patches td.name") == ["mended", "early", "slow"]
    assert browser.texts("#patches tbody tr:first-child td")[2:5] == ["bot", "v2", "10"]
    browser.one("#patches input[type=search]").send_keys("slow")
    browser.follow("#patches td.name a")
    assert browser.says("This is 2 runs") and browser.texts("#findings .test") == ["t"]


def test_two_pushes_are_compared(pushes, server, browser):
    browser.visit(f"{server.url}/patches")
    browser.follow("#patches a[href*=before]")
    assert browser.says("Compared with bot @ try/mended~1") and browser.texts("#findings .mark.improved")
    browser.visit(f"{server.url}/patches?pushes=all")
    for order in ("try/slow", "try/mended~1"):
        browser.one(f"input[aria-label='Select bot @ {order}']").click()
    assert browser.links(".triage a") == ["/runs/@13?before=@11"]


def test_a_patchs_page_has_the_gate_and_no_history(pushes, server, browser):
    browser.visit(f"{server.url}/runs/bot@try/slow")
    assert browser.says("This is a run of the patch slow, at v1") and browser.says("Compared with bot @ 10")
    reason = server.get("/api/v1/runs/@13/comparison").json["gate"]["reason"]
    assert browser.texts(".figures > :first-child > *") == ["Gate", "failed", reason]
    assert browser.texts(HISTORY_LINKS) == []
    browser.visit(f"{server.url}/runs/bot@try/early")
    assert browser.says("no base to compare with") and browser.says("not judged") and browser.says("patch's base, 11")
    browser.visit(f"{server.url}/runs/11")
    assert browser.says("a replaced push") and browser.links("#identity a") == ["/runs/@15"]
    browser.follow("#identity a")
    assert browser.links("#identity a") == ["/runs/@15?before=@11"]


def test_only_the_verdicts_in_view_are_loaded_and_only_once(perfledger, nights, server, browser):
    def asked():
        return browser.execute_script(
            "return performance.getEntriesByType('resource').map(r => r.name).filter(n => n.includes('/comparison'))"
        )

    for number in range(40):
        nights.send("v1", nights.suite(), "--try", f"pr{number}")
    browser.visit(f"{server.url}/patches")
    browser.says("passed")
    browser.find_element(By.CSS_SELECTOR, "#patches input[type=search]").send_keys("pr39")
    browser.says("passed")
    browser.settle()
    assert 0 < len(asked()) == len(set(asked())) < 40


def test_a_patchs_functions_are_compared_with_its_base(perfledger, tmp_path, server, browser):
    store_nights(perfledger, tmp_path, [EventRecording().work(0.25) for _ in range(6)])
    folder = EventRecording().work(0.25, emit=2).write(tmp_path / "patch" / "t.perf_data").parent
    perfledger.run("ingest", "--machine", "bot", "--try", "a", "--against", 4, "--symfs", SYSROOT, folder)
    browser.visit(f"{server.url}/runs/bot@try/a")
    browser.follow("#findings a.test")
    assert browser.says("Compared with bot @ 4") and browser.texts(HISTORY_LINKS) == []
    browser.follow("#symbols a.symbol")
    assert browser.says("Before: bot @ 4") and browser.says("After: bot @ try/a")
    assert browser.texts("#history, .failed") == []


def test_a_patch_that_left_tests_out_is_no_all_clear(nights, server, browser):
    nights.send("c0ffee1", nights.suite(others=2), "--try", "part")
    browser.visit(f"{server.url}/patches")
    assert browser.says("2 not run")
    browser.visit(f"{server.url}/search?q=c0ffee")
    browser.follow("#revisions td a")
    assert browser.says("try/part") and browser.says("but not every test was run")


def test_the_download_has_the_base_and_the_verdict(pushes, server, browser):
    browser.visit(f"{server.url}/patches")
    first = browser.download("#patches")[0]
    assert first["Base"] == "10" and first["Verdict"].split()[0] == browser.texts("#patches .badge")[0]
