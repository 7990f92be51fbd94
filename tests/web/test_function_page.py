"""The function's page shows the very function that its address names, with its callers and callees."""

import pytest
from selenium.webdriver.common.keys import Keys

from support.db_fixtures import wait_until
from support.event_recording import EventRecording, store_nights
from support.recording import CALLCHAIN, PAGES, Recording
from support.runs import ingest, report, write
from support.statics import figures, follow_name, main_text, own_cost, rows, show, write_night


@pytest.fixture
def nights(perfledger, tmp_path):
    for night in (1, 2):
        ingest(perfledger, write_night(tmp_path / str(night), night), night)


def latest_in_history(browser):
    browser.one("#history .chart").send_keys(Keys.END)
    return browser.texts("#history .readout strong")


def open_first_revision(browser):
    browser.one("#history .chart").send_keys(Keys.HOME, Keys.ENTER)
    wait_until(lambda: "run=@1" in browser.current_url, "the first night")
    browser.settle()


def test_two_statics_of_one_name_are_offered_and_kept_apart(server, browser, nights):
    show(browser, server, "helper")
    assert not figures(browser) and "0x2222" not in main_text(browser)
    assert [row[:3] for row in rows(browser, "#candidates")] == [
        ["a.c:helper", "300 ms", "600 ms"],
        ["b.c:helper", "100 ms", "100 ms"],
    ]
    follow_name(browser, "#candidates", "b.c:helper")
    assert browser.texts("h1") == ["b.c:helper"] and own_cost(browser) == ["100 ms", "100 ms"]
    assert "0x2222" in main_text(browser)
    assert [row[:3] for row in rows(browser, "#callers")] == [["b.c:relay", "100 ms", "100 ms"]]
    assert latest_in_history(browser) == ["100 ms"]
    assert [row[:2] for row in rows(browser, "#tests")] == [["u", "22 ms"], ["t", "100 ms"]]
    assert [row[:3] for row in rows(browser, "#other-tests")] == [["v", "other", "33 ms"]]
    follow_name(browser, "#tests", "u")
    assert browser.texts("h1") == ["b.c:helper"] and own_cost(browser) == ["22 ms", "22 ms"]
    follow_name(browser, "#namesakes", "a.c:helper")
    assert own_cost(browser) == ["11 ms", "11 ms"] and "0x2222" not in main_text(browser)


def test_the_change_leads_to_the_line_that_explains_it(server, browser, nights):
    show(browser, server, "a.c:helper")
    assert "at a.c:1" in browser.one(".figures a").text
    browser.follow(".figures a")
    assert rows(browser, "#instructions")[0][0].startswith("a.c:1")


def test_a_static_without_a_namesake_in_its_test_is_not_taken_for_another_elsewhere(server, browser, nights):
    show(browser, server, "helper", test="v")
    assert "From b.c, in other" in browser.one(".heading").text
    assert [row[0] for row in rows(browser, "#tests")] == ["v"]
    assert [row[2] for row in rows(browser, "#other-tests")] == ["22 ms", "100 ms"]


def test_a_caller_shows_its_callers_and_callees(server, browser, nights):
    show(browser, server, "parse")
    assert browser.texts("h1") == ["parse"]
    assert figures(browser) == {
        "Change, with callees": "+66.7%",
        "Before, with callees": "240 ms",
        "After, with callees": "400 ms",
    }
    assert browser.texts("h2")[:2] == ["Callers", "Callees"] and "Nothing to show" not in main_text(browser)
    assert rows(browser, "#callers") == [["walk", "200 ms", "360 ms", "+80.0%"], ["flush", "40 ms", "40 ms", "0.0%"]]
    assert rows(browser, "#callees") == [["parse_number", "240 ms", "400 ms", "+66.7%"]]
    assert browser.download("#callees")[0]["After (ns)"] == "400000000"

    follow_name(browser, "#callers", "walk")
    assert own_cost(browser) == ["10 ms", "10 ms"] and figures(browser)["After, with callees"] == "370 ms"
    assert [row[:3] for row in rows(browser, "#callers")] == [["main", "210 ms", "370 ms"]]
    assert [row[:3] for row in rows(browser, "#callees")] == [["parse", "200 ms", "360 ms"]]

    show(browser, server, "relay")
    follow_name(browser, "#candidates", "a.c:relay")
    assert [row[:3] for row in rows(browser, "#callees")] == [["a.c:helper", "300 ms", "600 ms"]]


def test_a_global_caller_is_not_its_static_namesake(server, browser, nights):
    show(browser, server, "flush")
    assert [row[:2] for row in rows(browser, "#candidates")] == [["a.c:flush", "50 ms"], ["flush", "40 ms"]]
    follow_name(browser, "#candidates", "flush")
    assert [row[0] for row in rows(browser, "#callees")] == ["parse"]
    assert not browser.texts("#history") and not rows(browser, "#tests")


def test_a_part_of_a_name_is_only_offered(server, browser, nights):
    show(browser, server, "number")
    assert not figures(browser) and [row[0] for row in rows(browser, "#candidates")] == ["parse_number"]
    show(browser, server, "c.c:helper")
    assert not figures(browser) and len(rows(browser, "#candidates")) == 2
    show(browser, server, "nothing")
    assert "nothing is neither above the threshold nor on a call stack" in browser.one("#absent").text


def test_a_function_that_came_or_went_or_has_parts(server, browser, nights):
    show(browser, server, "gone")
    assert own_cost(browser) == ["80 ms", "0"] and "subl" in browser.one("#instructions").text
    show(browser, server, "fresh")
    assert own_cost(browser) == ["0", "70 ms"]
    for name in ("lex", "lex.cold"):
        show(browser, server, name)
        assert browser.texts("h1") == ["lex"] and own_cost(browser) == ["80 ms", "90 ms"]
    assert [row[:3] for row in rows(browser, "#pieces")] == [
        ["lex", "60 ms", "60 ms"],
        ["lex.cold shown below", "20 ms", "30 ms"],
    ]
    assert not rows(browser, "#callees") and rows(browser, "#tests")[0][1] == "90 ms"
    follow_name(browser, "#pieces", "lex.cold")
    assert "only that of lex.cold" in browser.one("#pieces").text


def test_one_side_alone(server, browser, nights, perfledger, tmp_path):
    show(browser, server, "a.c:helper", run="bot@1")
    assert figures(browser) == {"Cost": "300 ms"}
    assert rows(browser, "#callers") == [["a.c:relay", "300 ms"]]

    perfledger.run("ingest", write(tmp_path / "3.json", report(3, [{"name": "t", "execution_time": [1.0]}])))
    show(browser, server, "b.c:helper", run="bot@3")
    assert figures(browser) == {"Before": "100 ms"} and "0x2222" in main_text(browser)
    assert "bot @ 3 has no recording" in browser.one(".notice").text


def test_a_side_without_symbols_is_unknown_and_not_zero(server, browser, perfledger, tmp_path):
    ingest(perfledger, write_night(tmp_path / "1", 1), 1)
    (write_night(tmp_path / "2", 2) / "app" / "app").unlink()
    ingest(perfledger, tmp_path / "2", 2)
    show(browser, server, "parse_number")
    assert own_cost(browser) == ["240 ms", "unknown"]
    show(browser, server, "parse")
    assert figures(browser) == {"Before, with callees": "240 ms", "After, with callees": "unknown"}
    assert rows(browser, "#callees") == [["parse_number", "240 ms"]]


def test_folded_code_says_its_other_names(server, browser, nights):
    for name in ("tally", "count"):
        show(browser, server, name)
        [shown] = browser.texts("h1")
        assert {shown, *browser.texts(".heading code")} == {"tally", "count"}
        assert own_cost(browser) == ["15 ms", "15 ms"] and rows(browser, "#tests")[0][1] == "15 ms"


def test_a_scripts_functions_keep_apart_as_their_lines_move(server, browser, perfledger, tmp_path):
    for night in (1, 2):
        names = [f"JS:*{name} /w/app.js:{line + night}:{line}" for name, line in (("", 10), ("", 30), ("main", 50))]
        recording = Recording(more_fields=CALLCHAIN)
        recording.map(night, 1, PAGES, "//anon")
        for at, milliseconds in enumerate((100 * night, 40, 10)):
            for _ in range(milliseconds):
                recording.sample(night, 2, PAGES + 16 * at, 1_000_000, callers=[PAGES + 40] * (at < 2))
        folder = recording.write(tmp_path / str(night) / "t.perf_data").parent
        lines = "".join(f"{PAGES + 16 * at:x} 10 {name}\n" for at, name in enumerate(names))
        write(folder / f"tmp/perf-{night}.map", lines.encode())
        ingest(perfledger, folder, night)
    show(browser, server, names[2])
    follow_name(browser, "#callees", names[1])
    assert own_cost(browser) == ["40 ms", "40 ms"] and latest_in_history(browser) == ["40 ms"]
    assert [row[:2] for row in rows(browser, "#tests")] == [["t", "40 ms"]]
    open_first_revision(browser)
    assert browser.texts("h1") == ["JS:* /w/app.js:31:30"] and figures(browser) == {"Cost": "40 ms"}


def test_a_patch_run(server, browser, nights, perfledger, tmp_path):
    perfledger.run("ingest", "--machine", "bot", "--order", 2, "--try", "pr1", tmp_path / "1")
    show(browser, server, "a.c:helper", run="bot@try/pr1")
    assert own_cost(browser) == ["600 ms", "300 ms"] and not browser.texts("#history")
    follow_name(browser, "#callers", "a.c:relay")
    assert figures(browser)["Change, with callees"] == "−50.0%"


@pytest.mark.parametrize("page", ["/hotspots?run=bot@2&test=t", "/runs/bot@2", "/history?test=t", "/search?q=helper"])
def test_links_lead_to_the_function_that_they_name(server, browser, nights, page):
    browser.visit(server.url + page)
    selector = "a[href^='/function?']"
    links = dict(zip(browser.links(selector), browser.texts(selector), strict=True))
    assert any(name.endswith("helper") for name in links.values())
    for href, name in links.items():
        if name.endswith(("helper", "relay", "parse", "lex", "gone")):
            browser.visit(server.url + href)
            file, _, bare = name.rpartition(":")
            assert browser.texts("h1")[0].endswith(bare) and file in browser.one(".heading").text, href
            assert figures(browser), href


def test_the_chart_leads_to_the_same_function_at_another_revision(server, browser, nights):
    show(browser, server, "b.c:helper")
    open_first_revision(browser)
    assert figures(browser) == {"Cost": "100 ms"}


def test_an_event_that_one_side_lacks(server, browser, perfledger, tmp_path):
    def both():
        return EventRecording("cpu-clock:u", "page-faults:u").work().work(0.01, event=1)

    store_nights(
        perfledger,
        tmp_path,
        [EventRecording("cpu-clock:u").work(), both(), both(), EventRecording("cpu-clock:u").work()],
    )
    show(browser, server, "emit", run="bot@3")
    assert own_cost(browser) == ["200 ms", "200 ms"]
    browser.choose("Event", "page-faults:u")
    assert own_cost(browser) == ["2 M", "2 M"] and latest_in_history(browser) == ["2 M"]
    assert rows(browser, "#tests") == [["t", "2 M", "20.0%"]]
    follow_name(browser, "#tests", "t")
    assert own_cost(browser) == ["2 M", "2 M"]
    for run, lacking, label in (("bot@2", "bot @ 1", "Cost"), ("bot@4", "bot @ 4", "Before")):
        show(browser, server, "emit", run=run)
        browser.choose("Event", "page-faults:u")
        assert figures(browser) == {label: "2 M"} and "#0x660d" in browser.one("#instructions").text
        assert f"{lacking} has no recording of page-faults:u" in browser.one(".notice").text
        assert "Nothing to show" not in main_text(browser)
    [history] = perfledger.json("history", "t", "--symbol", "emit", "--event", "page-faults")
    assert history["symbols"][0]["costs"] == [2e6, 2e6]


def test_an_event_on_several_pmus(server, browser, perfledger, tmp_path):
    def night(big):
        return EventRecording("cpu_core/cycles/u", "cpu_atom/cycles/u").work(big).work(1 - big, event=1)

    store_nights(perfledger, tmp_path, [night(0.75), night(0.25)])
    show(browser, server, "emit")
    assert own_cost(browser) == ["200 M", "200 M"] and rows(browser, "#tests")[0][1] == "200 M"
    browser.choose("Event", "cpu_atom/cycles/u")
    assert own_cost(browser) == ["50 M", "150 M"] and latest_in_history(browser) == ["150 M"]
    assert figures(browser)["Change in all of cycles:u"] == "0.0%"


def test_the_kernels_event_does_not_pass_for_the_users(perfledger, tmp_path):
    nights = [EventRecording("cycles:k").kernel(100), EventRecording("cycles:u").work()]
    store_nights(perfledger, tmp_path, nights)
    [history] = perfledger.json("history", "t", "--symbol", "emit")
    assert [point["order"] for point in history["points"]] == ["2"]


def test_the_history_of_a_global_or_a_static(perfledger, nights):
    def costs(name):
        return [each["costs"] for each in perfledger.json("history", "t", "--symbol", name)[0]["symbols"]]

    assert costs("helper") == [[300e6, 600e6], [100e6, 100e6]]
    assert costs("b.c:helper") == [[100e6, 100e6]]
    assert costs(":lex") == [[80e6, 90e6]]
    assert ":flush is above the threshold in no profile" in perfledger.fails("history", "t", "--symbol", ":flush")
