"""A link opens the function of its row, and a page says when it shows less than was asked for."""

import pytest
from support.peers import output
from support.statics import (
    compile_program,
    figures,
    follow_name,
    main_text,
    own_cost,
    record,
    rows,
    show,
    write_night,
)

from support.big_programs import Giant
from support.event_recording import EventRecording, store_nights
from support.runs import ingest


@pytest.fixture
def nights(perfledger, tmp_path):
    for night in (1, 2):
        ingest(perfledger, write_night(tmp_path / str(night), night), night)


def store(perfledger, tmp_path, *costs):
    """A night of the test `t` for each table of milliseconds by stack."""
    for night, own in enumerate(costs, 1):
        folder = tmp_path / str(night)
        record(folder / "t.perf_data", "/app/app", compile_program(folder / "app" / "app", night), own)
        ingest(perfledger, folder, night)


def test_a_search_keeps_namesakes_apart(server, browser, perfledger, tmp_path):
    store(perfledger, tmp_path, {"a.c:flush": 300, "flush": 20, "a.c:helper": 50, "b.c:helper": 70})
    for name, cost in (("a.c:flush", "300 ms"), ("flush", "20 ms")):
        browser.visit(f"{server.url}/search?q=flush")
        assert browser.texts("#functions a.symbol") == ["a.c:flush", "flush"]
        follow_name(browser, "#functions", name)
        assert figures(browser) == {"Cost": cost}
    for words, files in {"helper": ["b.c", "a.c"], "B.c:help": ["b.c"], "a.c": [], "a.c+helper": []}.items():
        assert [row["source_file"] for row in server.get(f"/api/v1/search?q={words}").json["functions"]] == files


def test_a_list_of_one_run_opens_the_static_whose_namesake_was_hot_before(server, browser, perfledger, tmp_path):
    store(perfledger, tmp_path, {"flush": 300, "parse": 100}, {"a.c:flush": 200, "parse": 100})
    browser.visit(f"{server.url}/top?run=bot@2")
    follow_name(browser, "#functions", "flush")
    assert own_cost(browser)[1] == "200 ms"
    [history] = perfledger.json("history", "t", "--symbol", "a.c:flush")
    assert [each["qualified_name"] for each in history["symbols"]] == ["a.c:flush"]


def test_a_profile_without_an_earlier_one_links_with_the_file(server, browser, perfledger, tmp_path):
    store(perfledger, tmp_path, {"flush a.c:flush": 200})
    browser.visit(f"{server.url}/hotspots?run=bot@1&test=t")
    follow_name(browser, "#symbols", "flush")
    assert figures(browser)["Cost"] == "200 ms"


def test_a_hot_cold_part_is_named_and_makes_no_static(server, browser, perfledger, tmp_path):
    store(perfledger, tmp_path, *({"lex": 60, "main.c:lex.cold": cold} for cold in (80, 240)))
    [top] = server.get("/api/v1/runs/2/top").json["functions"]
    assert top["qualified_name"] == ":lex"
    for view in ("", "graph"):
        show(browser, server, "lex", view=view)
        assert "This is only lex.cold" in browser.one("#instructions").text
        assert [row[0] for row in rows(browser, "#pieces")] == ["lex.cold shown below", "lex"]
    show(browser, server, "lex", view="line")
    assert "shown below" not in main_text(browser)
    browser.follow("#instructions tbody a")
    assert "100.0% of lex.cold" in browser.one(".marking").text


def test_code_without_symbols_has_not_become_free(server, browser, perfledger, tmp_path):
    ingest(perfledger, write_night(tmp_path / "1", 1), 1)
    (write_night(tmp_path / "2", 2) / "app" / "app").unlink()
    ingest(perfledger, tmp_path / "2", 2)
    for view in ("", "graph", "line", "loop"):
        show(browser, server, "b.c:helper", view=view)
        text = browser.one("#instructions").text
        assert "Its cost in bot @ 2 is unknown" in text and "100 ms" in text
        assert "only before" not in text and "threshold" not in text
    assert rows(browser, "#namesakes") == [["a.c:helper", "300 ms"]]
    words = ("annotate", "--test", "t", "--symbol", "b.c:helper", "--by", "line", "bot@1", "bot@2")
    printed = perfledger.run(*words).stdout
    assert "100.0 ms → unknown" in printed and "100.0%" not in printed and "threshold" not in printed
    division = perfledger.json(*words)
    assert division["unknown"] == "after" and [part["difference"] for part in division["parts"]] == [None]


def test_a_removed_function_has_its_earlier_graph(server, browser, nights):
    show(browser, server, "gone", view="graph")
    assert browser.one("#instructions .toolbar").text.startswith("bot @ 1") and browser.texts(".drawing")


def test_a_pure_caller_asks_for_no_history(server, browser, nights):
    show(browser, server, "from_a")
    asked = browser.execute_script("return performance.getEntriesByType('resource').map((each) => each.name)")
    assert rows(browser, "#callees") and not [url for url in asked if "history/symbols" in url]


def test_an_event_that_only_the_earlier_run_has(server, browser, perfledger, tmp_path):
    both = EventRecording("cpu-clock:u", "page-faults:u").work().work(0.01, event=1)
    store_nights(perfledger, tmp_path, [both, EventRecording("cpu-clock:u").work()])
    browser.visit(f"{server.url}/hotspots?run=bot@2&test=t&event=page-faults")
    assert "bot @ 2 has no recording of page-faults, so this is cpu-clock:u" in browser.one(".notice").text
    browser.follow(".notice a")
    assert "2 M" in browser.column("#symbols", "Cost") and not browser.texts(".notice a")


def test_names_that_differ_at_their_ends_can_be_read(server, browser, perfledger, tmp_path):
    """A lambda is renumbered."""
    for night in (1, 2):
        app = tmp_path / str(night) / "app" / "app"
        addresses = compile_program(app, night)
        template = "apply_to_each_element_of_the_range_in_turn_and_add_up_all_that_it_returns"
        output("objcopy", f"--redefine-sym=parse_number=_Z{len(template)}{template}IZ4mainEUlmE{night}_EmT_m", app)
        record(app.parent.parent / "t.perf_data", "/app/app", addresses, {"parse_number": 100 * night, "lex": 100})
        ingest(perfledger, tmp_path / str(night), night)
    browser.resize(1280)
    browser.visit(f"{server.url}/hotspots?run=bot@2&test=t")
    cell = browser.one("#symbols td.name")
    assert template in cell.text and cell.get_property("scrollWidth") == cell.get_property("clientWidth") > 300
    browser.follow("#symbols a.symbol")
    before, after = (head.split(" · ")[1] for head in browser.texts(".pane h3"))
    assert "<…3…>" in before and "<…4…>" in after


def test_the_download_has_the_folded_parts(server, browser, perfledger, tmp_path):
    samples = {**dict.fromkeys(range(30), 1), 5: 2000}
    ingest(perfledger, Giant.build(tmp_path / "1", None, [bytes(4)] * 30, samples, per_line=1).recording.parent)
    show(browser, server, "giant", run="1", test="giant", view="line")
    assert "cold parts" in main_text(browser)
    parts = server.get("/api/v1/runs/1/annotation?test=giant&symbol=giant&by=line").json["parts"]
    assert [row["Line"] for row in browser.download("#instructions")] == [part["name"] for part in parts]


def test_a_historys_key_links_a_static_with_its_file(server, browser, perfledger, tmp_path):
    store(perfledger, tmp_path, {"a.c:flush": 300, "parse": 100}, {"a.c:flush": 200, "parse": 100})
    browser.visit(f"{server.url}/history?test=t")
    browser.follow("#costs .key a")
    assert "symbol=a.c%3Aflush" in browser.current_url and own_cost(browser) == ["300 ms", "200 ms"]
