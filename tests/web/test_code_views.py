"""A function's code on its page: the listing, the parts and the control-flow graph."""

import itertools

import pytest
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By

from support.big_programs import Giant, instructions
from support.db_fixtures import wait_until
from support.inlining import MAIN, Optimised, line_of
from support.program import Program
from support.runs import ingest

PAGE = "/function?run=2&test=app&symbol=intern"
BOXES = "return [...document.querySelectorAll(arguments[0])].map((each) => each.getBoundingClientRect().toJSON())"


def two_nights(perfledger, folder, *flags):
    """`mix` doubles, and the rest of `intern` varies by chance."""
    for order, (own, mix) in enumerate([(200, 400), (210, 800)], 1):
        built = Optimised(folder / str(order), *flags)
        reference = Optimised(folder / "reference") if flags else built
        places = reference.address("intern", line=line_of("found +=")), reference.address("intern", "mix")
        built.record(dict(zip(places, (own, mix), strict=True)), others=300)
        ingest(perfledger, built.folder, order)


def click(browser, selector):
    url = browser.current_url
    browser.one(selector).click()
    wait_until(lambda: browser.current_url != url, selector)
    browser.settle()


def show(browser, view):
    click(browser, f"#instructions label:has([value='{view}'])")


def press(browser, key):
    ActionChains(browser).send_keys(key).perform()
    return browser.switch_to.active_element


def count(browser, selector):
    return len(browser.find_elements(By.CSS_SELECTOR, selector))


@pytest.mark.parametrize("width", [1280, 375])
def test_a_culprit_leads_to_its_line_in_view(browser, perfledger, server, tmp_path, width):
    two_nights(perfledger, tmp_path)
    browser.resize(width)
    browser.visit(f"{server.url}/runs/2")
    browser.follow("#findings a.symbol")
    assert "mix.h:3 in inlined mix" in browser.one(".marking").text
    assert browser.texts(".marking strong")[1:] == ["100 ms", "200 ms"]
    wait_until(lambda: browser.execute_script(BOXES, ".after .marked.hot")[0]["bottom"] <= 900, "the line")
    assert browser.texts(".marked.hot .cost") == ["100 ms", "200 ms"]
    assert browser.execute_script("return document.documentElement.scrollWidth") <= width


def test_parts_show_both_costs_and_lead_to_their_instructions(browser, perfledger, server, tmp_path):
    two_nights(perfledger, tmp_path)
    browser.resize(1280)
    browser.visit(server.url + PAGE)
    for view, first in {"inline": "mix", "line": "mix.h:3", "loop": "loop 1 at string.c:9"}.items():
        show(browser, view)
        browser.visit(browser.current_url)
        assert browser.texts("#instructions tbody tr:first-child td")[:4] == [first, "100 ms", "200 ms", "▲ +100 ms"]
        assert "+2.5 ms" in browser.one("#instructions tbody").text and count(browser, "#instructions td .mark") == 1
        assert browser.download("#instructions")[0]["After, bot @ 2 (ns)"] == "200000000"
        browser.follow("#instructions tbody a")
        assert browser.texts(".marking strong") == [first, "100 ms", "200 ms"]
        assert browser.texts(".marked.hot .cost") == ["100 ms", "200 ms"]


def test_a_fold_opens_and_stays_open_in_the_address(browser, perfledger, server, tmp_path):
    code = instructions("aarch64", 464, seed=1)
    ingest(perfledger, Giant.build(tmp_path, "aarch64", code, {50: 5}).recording.parent)
    browser.visit(f"{server.url}/function?run=1&test=giant&symbol=giant")
    assert browser.texts(".line.folded button") == ["⋯ 48 cold rows", "⋯ 47 cold rows"]
    assert len(browser.download("#instructions")) == 100
    click(browser, ".line.folded button")
    assert browser.switch_to.active_element == browser.one(".line")
    browser.visit(browser.current_url)
    assert (count(browser, ".line"), count(browser, ".line.folded")) == (54, 1)
    click(browser, "#cold")
    assert (count(browser, ".line"), count(browser, ".line.folded")) == (100, 0)


def test_cold_code_is_shown_if_it_was_asked_for_or_nothing_is_hot(browser, perfledger, server, tmp_path):
    code = instructions("aarch64", 4064, seed=1)
    ingest(perfledger, Giant.build(tmp_path / "1", "aarch64", code, {5: 5}).recording.parent)
    browser.visit(f"{server.url}/function?run=1&test=giant&symbol=giant&block=0x1400-0x1800")
    assert browser.says("0 in 256 instructions") and browser.texts(".marked .address")[0] == "1400"
    even = Giant.build(tmp_path / "2", "aarch64", code, dict.fromkeys(range(1000), 1))
    ingest(perfledger, even.recording.parent, machine="other")
    browser.visit(f"{server.url}/function?run=2&test=giant&symbol=giant")
    assert count(browser, ".line") == 1000


TEMPLATES = """
namespace a_long_namespace {
template <class T, class U> struct pair_of {};
template <class T> using deep = pair_of<pair_of<pair_of<T, T>, pair_of<T, T>>, pair_of<pair_of<T, T>, pair_of<T, T>>>;
template <class T> __attribute__((noinline)) int store(deep<T> *, deep<deep<T>> *) { static volatile T x; return x; }
}
extern "C" { volatile unsigned table[256]; unsigned interpret(const unsigned char *) { return 0; } }
extern "C" unsigned intern(const char *, int)
{
    int sum = a_long_namespace::store<long>(0, 0);
    sum *= a_long_namespace::store<short>(0, 0);
    return sum;
}
"""


@pytest.mark.parametrize("width", [1280, 375])
def test_template_calls_are_short_and_leave_the_lines_in_view(browser, perfledger, server, tmp_path, width):
    main = f'extern "C" {{ {MAIN.replace("(void *)", "(unsigned char *)")} }}'
    for order in (1, 2):
        built = Optimised(tmp_path / str(order), "-xc++", source=TEMPLATES, main=main)
        built.record(dict.fromkeys(built.instructions("intern"), 1))
        ingest(perfledger, built.folder, order)
    browser.resize(width)
    browser.visit(server.url + PAGE)
    calls = browser.find_elements(By.CSS_SELECTOR, ".after .text[title^=call]")
    assert [call.text.split(None, 1)[1] for call in calls] == ["store<long>", "store<short>"]
    assert all(len(call.get_attribute("title")) > 1000 for call in calls)
    assert all(call.get_property("scrollWidth") <= call.get_property("clientWidth") for call in calls)
    sources = browser.execute_script(BOXES, ".after .source")
    assert sources and all(0 < source["left"] < source["right"] <= width for source in sources)


def test_a_huge_function_builds_little(browser, perfledger, server, tmp_path):
    # 48,000 instructions, of which every fourth is a b.eq over the next two.
    code = [b"\x60\x00\x00\x54" if at % 4 == 0 else b"\x00\x04\x00\x91" for at in range(48_000)]
    samples = dict.fromkeys(range(1, 48_000, 800), 3)
    ingest(perfledger, Giant.build(tmp_path, "aarch64", code, samples).recording.parent)
    browser.resize(1280)
    browser.visit(f"{server.url}/function?run=1&test=giant&symbol=giant")
    assert count(browser, ".line") < 400
    sizes = browser.execute_script("return performance.getEntriesByType('resource').map((r) => r.decodedBodySize)")
    assert max(sizes) < 200_000
    click(browser, "#cold")
    assert count(browser, ".lines .block") == 480 and count(browser, "#instructions *") < 10_000
    show(browser, "graph")
    assert browser.says("24,001 blocks") and browser.says("limited to 80 boxes") and count(browser, ".box") <= 80


def test_the_graph_shows_heat_and_loops_and_works_by_keyboard(browser, perfledger, server, tmp_path):
    two_nights(perfledger, tmp_path)
    browser.resize(1280)
    browser.get_log("browser")
    browser.visit(f"{server.url}{PAGE}&view=graph")
    graph = server.get("/api/v1/runs/2/annotation?test=app&symbol=intern&graph=after&hot=true").json
    boxes = browser.execute_script(BOXES, ".box")
    assert (len(boxes), count(browser, ".graph .edge")) == (len(graph["blocks"]), len(graph["edges"]))
    assert count(browser, ".graph .edge.back") == sum(edge["back"] for edge in graph["edges"]) > 0
    for a, b in itertools.combinations(boxes, 2):
        assert a["right"] < b["left"] or b["right"] < a["left"] or a["bottom"] < b["top"] or b["bottom"] < a["top"]
    browser.one("#instructions .stepper button:last-child").click()
    [window] = browser.execute_script(BOXES, ".graph")
    assert all(
        window["top"] < box["top"] < box["bottom"] < window["bottom"] for box in browser.execute_script(BOXES, ".box")
    )
    click(browser, "label:has(#side-before)")
    hottest = browser.one(".box .head[tabindex='0']")
    assert "100 ms" in hottest.text and "mix.h:3" in browser.texts(".box:has([tabindex='0']) .source")
    browser.execute_script("arguments[0].focus()", hottest)
    assert press(browser, Keys.DOWN).rect["y"] > hottest.rect["y"]
    assert press(browser, Keys.UP) == hottest
    press(browser, Keys.ENTER)
    assert browser.one(".before .marked.hot .cost").text == "100 ms" and not count(browser, ".after .marked")
    assert browser.get_log("browser") == []


def test_the_lack_of_lines_or_of_llvm_is_said(browser, perfledger, server, serve, tmp_path):
    two_nights(perfledger, tmp_path, "-g0")
    browser.visit(server.url + PAGE)
    assert browser.says("no source lines: build with -g")
    show(browser, "line")
    assert browser.says("has no source lines for the function")
    plain = serve(program=Program(**perfledger.env | {"PERFLEDGER_LLVM": ""}))
    for view in ("", "graph", "loop"):
        browser.visit(f"{plain.url}{PAGE}&view={view}")
        assert "needs LLVM's library" in browser.one("#instructions").text and not count(browser, ".failed")
