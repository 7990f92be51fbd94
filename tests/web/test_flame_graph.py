"""The flame graph: its colours, search, zoom, keys and links."""

import random
import urllib.parse

import pytest
from selenium.webdriver.common.action_chains import ActionChains
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys

from support.big_programs import stacks_recording
from support.db_fixtures import wait_until
from support.peers import output
from support.recording import CALLCHAIN, PAGES, Recording, build_id
from support.runs import ingest, write

STEADY = {(0, 1, 3): 400, (0, 2, 3): 400, (0, 4): 500, (0, 5): 500, (0, 6): 500, (0, 7): 500, (0, 8): 500}


@pytest.fixture
def store(perfledger, tmp_path):
    """Stores a night for each argument, which maps stacks to their numbers of samples."""

    def store_nights(*nights):
        for order, counts in enumerate(nights, 1):
            stacks = [stack for stack, count in counts.items() for _ in range(count)]
            ingest(perfledger, stacks_recording(tmp_path / str(order), stacks).parent, order)

    return store_nights


def visit(browser, server, query="run=bot@2&test=stacks"):
    browser.resize(1280)
    browser.visit(f"{server.url}/hotspots?{query}")
    browser.one(".frame")


def frames(browser, selector=""):
    return sorted(browser.texts(f".frame{selector}"))


def frame(browser, name):
    return next(each for each in browser.find_elements(By.CSS_SELECTOR, ".frame") if each.text == name)


def press(browser, *keys):
    ActionChains(browser).send_keys(*keys).perform()
    return browser.switch_to.active_element.text


def address(browser):
    return dict(urllib.parse.parse_qsl(urllib.parse.urlsplit(browser.current_url).query))


def test_only_the_call_in_which_a_function_changed_is_coloured(store, server, browser):
    store(STEADY, {**STEADY, (0, 1, 3): 1200, (0, 2, 3): 430})
    visit(browser, server)
    assert [row["Function"] for row in browser.download("#symbols") if "regressed" in row["Finding"]] == ["f3"]
    assert frames(browser, ".regressed") == ["▲ f3"] and frames(browser, ".improved") == []
    assert frames(browser, ".above-regressed") == ["all", "f0", "f1"]
    assert press(browser, "c") == "▲ f3"
    assert "(+200.0%)" in browser.one(".flame-readout").text


def test_a_change_that_is_spread_over_many_calls_colours_them_all(store, server):
    before, after = ({**STEADY, **{(0, 10 + n, 9): count for n in range(40)}} for count in (10, 16))
    store(before, after)
    nodes = server.get("/api/v1/runs/bot@2/stacks?test=stacks").json["nodes"]
    assert [node["name"] for node in nodes if "verdict" in node] == ["f9"] * 40


def test_sampling_error_and_a_slower_machine_colour_nothing(store, server, browser):
    chance = random.Random(1)
    stacks = [(0, 1 + n % 7, 10 + n % 31) for n in range(200)]
    drawn = [chance.choices(stacks, [1 / (1 + n) for n in range(200)], k=count) for count in (3000, 3900)]
    store(*({stack: samples.count(stack) for stack in stacks} for samples in drawn))
    visit(browser, server)
    assert len(frames(browser)) > 100
    assert frames(browser, ":is(.regressed, .improved, .above-regressed, .above-improved, .absent)") == []
    assert "No frame is coloured" in browser.one(".flame-legend").text


def test_a_removed_function_is_shown_at_its_earlier_width(store, server, browser):
    store({**STEADY, (0, 9, 10): 1000}, STEADY)
    visit(browser, server)
    assert frames(browser, ".absent") == ["f9", "▼ f10"]
    assert frame(browser, "f9").rect["width"] == pytest.approx(2 * frame(browser, "f4").rect["width"], abs=3)
    assert "(gone)" in frame(browser, "f9").get_attribute("aria-label")
    browser.one("#stacks .segments label").click()
    browser.visit(browser.current_url)
    assert browser.one("#stacks :checked").get_attribute("value") == "before"
    assert browser.one(".frame") and "f9" in frames(browser) and frames(browser, ".absent") == []


def test_stacks_that_were_unwound_further_are_not_called_gone(store, server, browser):
    store(STEADY, {(9, *stack): count for stack, count in STEADY.items()})
    visit(browser, server)
    assert frames(browser, ":is(.absent, .regressed, .improved)") == []
    assert "100.0% of the test is under other callers" in browser.one("#stacks .notice").text


def test_the_search_gives_the_share_and_is_in_the_address(store, server, browser):
    store({(0, 1, 1): 100, (0, 2): 300}, {(0, 1, 1): 100, (0, 2, 1): 100, (0, 2): 200})
    visit(browser, server)
    browser.one("#stacks input[type=search]").send_keys("F1")
    browser.visit(browser.current_url)
    assert browser.one(".frame.match") and [name.lstrip("▲ ") for name in frames(browser, ".match")] == ["f1"] * 3
    assert browser.one("#stacks .tally").text == "1 function: 50.0% of the test, from 25.0%"
    browser.one("#stacks input[type=search]").send_keys(Keys.ENTER)
    places = []
    for _ in range(4):
        places.append(browser.switch_to.active_element.get_attribute("style"))
        press(browser, "n")
    assert len(set(places)) == 3 and places[0] == places[3]
    browser.one("#stacks input[type=search]").send_keys("x")
    assert browser.one("#stacks .tally").text == "No frame matches"


def test_a_zoom_survives_a_reload_and_a_resize(store, server, browser):
    store(STEADY, STEADY)
    visit(browser, server)
    frame(browser, "f2").click()
    browser.visit(browser.current_url)
    for width in (1280, 500):
        browser.resize(width)
        wait_until(lambda: browser.execute_script("return document.querySelectorAll('.frame').length") == 4, "frames")
        browser.execute_async_script("requestAnimationFrame(() => requestAnimationFrame(arguments[0]))")
        assert frames(browser) == ["all", "f0", "f2", "f3"] and frames(browser, ".caller") == ["all", "f0"]
    frame(browser, "f2").click()
    wait_until(lambda: "/function" in browser.current_url, "the function's page")
    assert address(browser)["symbol"] == "f2"
    visit(browser, server, "run=bot@2&test=stacks&zoom=2-nothing")
    assert "is not in this graph" in browser.one("#stacks").text and "f1" in frames(browser)


def test_the_keyboard_reaches_every_frame_and_its_page(store, server, browser):
    store(STEADY, STEADY)
    visit(browser, server)
    browser.execute_script("document.querySelector('#stacks :checked').focus()")
    assert press(browser, Keys.TAB) == "all"
    assert press(browser, Keys.DOWN, Keys.DOWN, Keys.LEFT, Keys.LEFT) == "f1"
    assert press(browser, " ") == "f1" and "f2" not in frames(browser) and "zoom" in address(browser)
    assert press(browser, Keys.END) == "f3"
    assert press(browser, "0") == "f3" and "f2" in frames(browser) and "zoom" not in address(browser)
    assert press(browser, Keys.UP, Keys.RIGHT) == "f2"
    ActionChains(browser).send_keys(Keys.ENTER).perform()
    wait_until(lambda: "/function" in browser.current_url, "the function's page")
    assert address(browser)["symbol"] == "f2"


def test_a_frame_too_thin_for_a_label_is_a_link_too(store, server, browser):
    store({(0, 1): 99, (0, 2): 1})
    visit(browser, server, "run=1&test=stacks")
    thin = browser.one(".frame:empty")
    ActionChains(browser).move_to_element(thin).perform()
    assert "symbol=f2" in thin.get_attribute("href") and browser.one(".flame-readout a").text == "f2"
    thin.click()
    assert frames(browser) == ["all", "f0", "f2"]


def test_of_a_deep_tree_only_what_is_in_view_is_built(store, server, browser):
    store({(0, *[1, 2] * 3990, 3): 1})
    visit(browser, server, "run=1&test=stacks&stacks-filter=f3")
    browser.one("#stacks input[type=search]").send_keys(Keys.ENTER)
    assert press(browser, " ") == "f3" and len(frames(browser)) < 50
    browser.visit(browser.current_url)
    assert browser.one(".frame.match").text == "f3" and len(frames(browser)) < 50


def store_statics(program, folder, order, samples):
    """`main` calls the static `flush` of a.c and of b.c, and each of those a static `inner`."""
    sources = [
        write(
            folder / f"{file}.c",
            f"static int inner(void) {{ return {n}; }} static int flush(void) {{ return inner(); }}"
            f"int {file}(void) {{ return flush(); }}".encode(),
        )
        for n, file in enumerate("ab")
    ]
    binary = folder / "app"
    output("cc", "-shared", "-nostdlib", "-Wl,--build-id,-z,noseparate-code", *sources, "-o", binary)
    symbols = [line.split() for line in output("nm", "-n", binary).splitlines()]
    inner, flush = ([PAGES + int(row[0], 16) + 4 for row in symbols if row[-1] == name] for name in ("inner", "flush"))
    recording = Recording(more_fields=CALLCHAIN)
    recording.map(1, 1, PAGES, "/opt/app", known_by=build_id(binary))
    for which, count in enumerate(samples):
        for _ in range(count):
            recording.sample(1, 2, inner[which], 1000, callers=[flush[which]])
    ingest(program, recording.write(folder / "t.perf_data").parent, order)


def test_statics_of_one_name_stay_apart_also_as_callers(perfledger, server, browser, tmp_path):
    for order, samples in enumerate([(300, 100), (300, 900)], 1):
        store_statics(perfledger, tmp_path / str(order), order, samples)
    visit(browser, server, "run=bot@2&test=t")
    assert frames(browser) == ["a.c:flush", "a.c:inner", "all", "b.c:flush", "▲ b.c:inner"]
    assert "symbol=b.c%3Aflush" in frame(browser, "b.c:flush").get_attribute("href")
    rows = {row["Function"]: (row["Before (ns)"], row["Share (%)"]) for row in browser.download("#inclusive")}
    assert rows["a.c:flush"] == ("300000", "25") and rows["b.c:flush"] == ("100000", "75")


def test_script_functions_of_different_files_stay_apart(perfledger, server, tmp_path):
    for order in (1, 2):
        folder = tmp_path / str(order)
        lines = "".join(
            f"{PAGES + 16 * n:x} 10 JS:*run /ci/{order}/{file}/main.js:1:1\n" for n, file in enumerate("ab")
        )
        write(folder / "tmp" / "perf-1.map", lines.encode())
        recording = Recording(more_fields=CALLCHAIN)
        recording.map(1, 1, PAGES, "//anon")
        for n in (0, 1, 1):
            recording.sample(1, 2, PAGES + 16 * n, 1000 * order)
        ingest(perfledger, recording.write(folder / "t.perf_data").parent, order)
    nodes = server.get("/api/v1/runs/bot@2/stacks?test=t").json["nodes"][1:]
    assert {node["name"]: (node["before"], node["after"]) for node in nodes} == {
        "JS:*run /ci/2/a/main.js:1:1": (1000, 2000),
        "JS:*run /ci/2/b/main.js:1:1": (2000, 4000),
    }
