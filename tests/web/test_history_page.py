"""The history's chart: what is drawn where, and what a point opens."""

import random
import urllib.parse

import pytest
from selenium.webdriver.common.action_chains import ActionBuilder
from selenium.webdriver.common.keys import Keys

from support.db_fixtures import wait_until
from support.nights import Nights
from support.openapi import check_reply
from support.runs import copy_night, ingest, report, write

FAILS = {"execution_time": 0.001, "execution_status": 1}
APPEND = ("--merge", "append")

# The window's x of a place on an axis of so many revisions, and each y at which the canvas has that colour there.
INK = """
const [card, place, revisions, name] = arguments;
const canvas = document.querySelector(`${card} canvas`);
canvas.scrollIntoView({ block: "nearest" });
const [box, plot] = [canvas, document.querySelector(`${card} .u-over`)].map((each) => each.getBoundingClientRect());
const probe = document.body.appendChild(document.createElement("i"));
probe.style.color = `var(--${name})`;
const wanted = getComputedStyle(probe).color.match(/\\d+/g);
const x = plot.left + ((place + 0.4) / (revisions - 0.2)) * plot.width;
const { data } = canvas.getContext("2d").getImageData(x - box.left - 3, 0, 7, canvas.height);
const rows = new Set();
for (let at = 0; at < data.length; at += 4)
  if (data[at + 3] > 120 && wanted.every((part, index) => Math.abs(part - data[at + index]) < 12))
    rows.add(box.top + Math.floor(at / 28));
return [x, [...rows].filter((y) => y > plot.top + 6 && y < plot.bottom)];
"""

# Keeps the texts that are drawn on any canvas.
NOTE_TEXTS = """
window.drawn = [];
const fillText = CanvasRenderingContext2D.prototype.fillText;
CanvasRenderingContext2D.prototype.fillText = function (text, x, y) {
  drawn.push({ text, left: this.textAlign === "right" ? x - this.measureText(text).width : null });
  fillText.call(this, text, x, y);
};
"""


class Chart:
    def __init__(self, browser, url, card="#metric"):
        self.browser, self.card = browser, card
        if url:
            browser.visit(url)
        self.element = browser.one(f"{card} .chart")
        wait_until(lambda: browser.one(f"{card} canvas").size["width"] > 300, "the chart's width")

    def axis(self):
        """The revisions, as the keyboard finds them."""
        self.element.send_keys(Keys.END)
        self.element.send_keys(Keys.HOME)
        found = []
        while (label := self.browser.texts(f"{self.card} .readout h3")[0]) not in found[-1:]:
            found.append(label)
            self.element.send_keys(Keys.RIGHT)
        return found

    def ink(self, place, revisions, colour):
        return self.browser.execute_script(INK, self.card, place, revisions, colour)

    def joins(self, revisions, line=0):
        """For each two neighbours on the axis, - if the line is drawn between them, and else a space."""
        return "".join(
            "-" if self.ink(at + 0.5, revisions, f"series-{line}")[1] else " " for at in range(revisions - 1)
        )

    def click(self, place, revisions, colour):
        x, rows = self.ink(place, revisions, colour)
        actions = ActionBuilder(self.browser)
        actions.pointer_action.move_to_location(x, rows[len(rows) // 2]).click()
        return self.opened(actions.perform)

    def press(self, *keys):
        return self.opened(lambda: self.element.send_keys(*keys, Keys.ENTER))

    def opened(self, action):
        """The run whose page the action leads to."""
        action()
        wait_until(lambda: "/history" not in self.browser.current_url, "another page")
        self.browser.settle()
        return urllib.parse.urlsplit(self.browser.current_url).path.removeprefix("/runs/")

    def drawn(self):
        return self.browser.execute_script("return drawn")


@pytest.fixture(scope="module", autouse=True)
def prepared(browser):
    browser.resize(1280)
    browser.execute_cdp_cmd("Page.addScriptToEvaluateOnNewDocument", {"source": NOTE_TEXTS})


@pytest.fixture(autouse=True)
def no_script_fails(browser):
    yield
    assert [entry for entry in browser.get_log("browser") if entry["source"] != "network"] == []


@pytest.fixture
def store(perfledger, tmp_path):
    def store(machine, nights, *options, **fields):
        """`nights` maps a day of the month, which is also the order, to the result of `t`. None leaves it out."""
        bot, files = Nights(perfledger, tmp_path, machine), []
        for day, result in nights.items():
            bot.order = day
            files.append(bot.report(day, {"other": 1} | ({} if result is None else {"t": result}), **fields))
        perfledger.run("ingest", *options, *files)

    return store


def add_suite(program, folder, name, metric):
    order = "name: llvm_project_revision, order: true"
    schema = f"format_version: '2'\nname: {name}\nrun_fields: [{{{order}}}]\nmetrics: [{{{metric}}}]\n"
    program.run("suite", "add", write(folder / "schema.yaml", schema.encode()))


def run_at(database, machine, order):
    run = database.value(f"SELECT max(id) FROM runs WHERE machine = '{machine}' AND revision = '{order}'")
    return f"@{run}"


@pytest.mark.parametrize("last", [None, FAILS, {"execution_status": 1}, {"compile_time": 3}])
def test_the_last_night_does_not_decide_what_is_offered(store, perfledger, server, browser, last):
    both = {"execution_time": 2, "code_size": 100}
    store("a", {1: both, 2: both, 3: 2, 4: last})
    store("b", {1: 3, 2: 3, 3: None, 4: None})
    chart = Chart(browser, f"{server.url}/history?test=t")
    assert browser.texts("#metric h2") == ["execution_time"] and browser.texts("#metric .key label") == ["a", "b"]
    assert "code_size" in browser.texts("select[aria-label=Metric] option")
    assert (chart.joins(4), chart.joins(4, line=1)) == ("-- ", "-  ")
    browser.choose("Machine", "b")
    assert browser.texts(".notice") == ["The last result is at 2. There is none at 2 later revisions of b."]
    assert [each["points"][0]["order"] for each in perfledger.json("history", "t", "--last", 1)] == [
        "3" if last is None else "4",
        "2",
    ]


def test_a_metric_that_a_machine_never_had_is_said_to_be_absent(store, server, browser):
    store("a", {1: 1, 2: 1})
    store("b", {1: {"code_size": 8}, 2: {"code_size": 9}})
    assert Chart(browser, f"{server.url}/history?test=t&machine=b").joins(2) == "-"
    assert browser.texts("#metric h2") == ["code_size"]
    browser.one("input[aria-label='Overlay a']").click()
    browser.choose("Metric", "execution_time")
    assert browser.says("No values of execution_time")


def test_the_mean_keeps_a_metric_that_the_last_night_lacks(perfledger, tmp_path, server, browser):
    Nights(perfledger, tmp_path).add(4, lambda order: {"t": {"code_size": 9} if order == 4 else 1})
    chart = Chart(browser, f"{server.url}/history?test=(all+tests)")
    assert browser.texts("select[aria-label=Metric] option") == ["execution_time", "code_size"]
    assert chart.joins(4) == "-- "


def test_a_late_run_at_an_older_order_takes_its_place(store, perfledger, tmp_path, server, browser):
    store("a", dict.fromkeys([2, 4, 6, 8, 10], 1))
    store("b", dict.fromkeys([3, 5, 7, 9, 11], 2))
    late = Nights(perfledger, tmp_path, "a")
    late.order = 30
    late.send(1, {"t": 1})
    chart = Chart(browser, f"{server.url}/history?test=t")
    assert chart.axis() == [str(order) for order in range(1, 12)]
    assert (chart.joins(11), chart.joins(11, line=1)) == ("--------- ", "  --------")


@pytest.mark.parametrize("seed", [1, 2])
def test_the_axis_follows_ancestry_across_machines_and_branches(perfledger, repo, tmp_path, server, browser, seed):
    rng = random.Random(seed)
    main = repo.chain(12)
    release = repo.chain(3, main[-1], "release")
    perfledger.run("commits", "add", "--repo", repo.folder, "main", "release")
    runs = [("a", commit, ()) for commit in rng.sample(main, 6)]
    runs += [("b", commit[:10], ()) for commit in rng.sample(main, 6)]
    runs += [("a", commit, ("--branch", "release")) for commit in release]
    for machine, order, options in rng.sample(runs, len(runs)):
        content = report(order, machine=machine, start=f"2026-03-{rng.randint(1, 28):02} 02:00:00")
        perfledger.run("ingest", *options, write(tmp_path / "report.json", content))
    chart = Chart(browser, f"{server.url}/history?test=a&machine=a&with=b&with=a+(release)")
    measured = {order[:10] for _, order, _ in runs}
    assert chart.axis() == [commit[:10] for commit in main + release if commit[:10] in measured]
    chart.element.send_keys(Keys.END)
    assert browser.says("Change 15")


def test_a_point_opens_its_own_machines_run(store, database, server, browser):
    store("a", {1: 1, 2: 1, 3: 1})
    store("b", {1: 2, 2: 2, 3: FAILS})
    url = f"{server.url}/history?test=t"
    assert Chart(browser, url).click(1, 3, "series-1") == run_at(database, "b", 2)
    assert Chart(browser, url).click(1, 3, "series-0") == run_at(database, "a", 2)
    assert Chart(browser, url).click(2, 3, "bad") == run_at(database, "b", 3)
    assert Chart(browser, url).press(Keys.HOME) == run_at(database, "a", 1)
    assert Chart(browser, url).press(Keys.HOME, Keys.UP, Keys.RIGHT) == run_at(database, "b", 2)


def test_a_point_of_appended_runs_opens_what_it_shows(store, database, server, browser):
    store("a", {1: 1.5, 2: 1.25, 3: 1.5})
    store("a", {2: 1.75}, *APPEND)
    chart = Chart(browser, f"{server.url}/history?test=t")
    chart.element.send_keys(Keys.HOME, Keys.RIGHT)
    assert browser.texts(".readout strong") == ["1.25 s"] and browser.says("2 runs pooled")
    assert chart.click(1, 3, "series-0") == run_at(database, "a", 2)
    assert browser.says("pooled") and "1.25 s" in browser.texts("#tests td")


def test_both_machines_of_a_split_can_be_reached(store, perfledger, database, server, browser):
    store("a", {1: 1, 2: 1, 3: 1}, os="old")
    store("a", {3: 2, 4: 2}, "--select-machine", "split", os="new")
    url = f"{server.url}/history?test=t&machine=a"
    assert Chart(browser, url).click(2, 4, "series-0") == "@4"
    assert Chart(browser, url).click(2, 4, "series-1") == "@3"
    browser.visit(url)
    assert browser.texts("#metric .key label") == ["a #2os: new", "a #1os: old"]
    browser.choose("Machine", "a #1")
    assert Chart(browser, None).press(Keys.HOME, Keys.RIGHT, Keys.RIGHT) == "@3"
    text = perfledger.run("history", "t").stdout
    assert "t on a #1:" in text and "t on a #2:" in text
    assert "whole number" in server.get("/api/v1/history?test=t&machine_id=a", 400).text
    server.get("/api/v1/history?test=t&machine_id=9", 404)


def test_no_line_leads_to_a_late_run_far_back(store, perfledger, tmp_path, server, browser):
    store("a", dict.fromkeys(range(1, 21), 1))
    store("b", dict.fromkeys(range(16, 21), 2))
    late = Nights(perfledger, tmp_path, "b")
    late.order = 22
    late.send(1, {"t": 2})
    assert Chart(browser, f"{server.url}/history?test=t&machine=a").joins(20, 1) == " " * 15 + "----"


def test_negative_values_have_no_relative_scale(store, server, browser):
    store("a", {1: {"score": -5}, 2: {"score": -8}})
    browser.visit(f"{server.url}/history?test=t&scale=relative")
    assert not browser.texts("#metric .segments") and "-8" in browser.column("#values", "Best")


def test_failures_are_marks_and_missing_nights_are_gaps(store, perfledger, server, browser):
    store("a", {1: 2, 2: 2, 3: FAILS, 4: 2, 5: 2, 6: None, 7: None, 8: 2, 9: 2, 12: 2, 13: 2})
    chart = Chart(browser, f"{server.url}/history?test=t")
    assert chart.joins(11) == "-  -   - -"
    assert chart.ink(2, 11, "bad")[1] and not chart.ink(2, 11, "series-0")[1]
    assert all(tick["text"].endswith(" s") for tick in chart.drawn() if tick["left"] is not None)
    rows = {
        row["Revision"]: (row["Status"], row["execution_time, best sample (s)"]) for row in browser.download("#values")
    }
    assert [rows[order] for order in "236"] == [("passed", "2"), ("failed", ""), ("missing", "")]
    lines = [line.split(None, 2)[2].split() for line in perfledger.run("history", "t").stdout.splitlines()[2:]]
    assert lines[2] == ["-", "1", "failed"] and lines[5] == "- 0 missing from 2 orders, up to 7".split()
    check_reply("/api/v1/history", server.get("/api/v1/history?test=t"))


def test_only_a_skipped_night_breaks_an_overlaid_line(store, server, browser):
    store("daily", dict.fromkeys(range(1, 11), 1))
    store("skips", dict.fromkeys([1, 2, 3, 4, 7, 8, 9, 10], 2))
    store("slow", dict.fromkeys([1, 4, 7, 10], 3))
    chart = Chart(browser, f"{server.url}/history?test=t")
    assert [chart.joins(10, line) for line in range(3)] == ["---------", "---   ---", "---------"]


def test_a_failed_run_has_no_bar_of_costs(perfledger, tmp_path, server, browser):
    for order in (1, 2, 3):
        folder = copy_night(tmp_path / str(order))
        write(folder / "report.json", report(order, [{"name": "regress", **(FAILS if order == 2 else {})}]))
        ingest(perfledger, folder, order)
    chart = Chart(browser, f"{server.url}/history?test=regress", "#costs")
    assert [bool(chart.ink(place, 3, "series-0")[1]) for place in range(3)] == [True, False, True]
    assert chart.ink(1, 3, "bad")[1]
    assert [row["Status"] for row in browser.download("#costs")] == ["passed", "failed", "passed"]
    assert perfledger.run("history", "regress", "--symbol", "transform").stdout.splitlines()[3].endswith("failed")


def test_a_long_unit_leaves_room_for_the_numbers(perfledger, tmp_path, server, browser):
    unit = "transactions per second and core"
    add_suite(perfledger, tmp_path, "db", f"name: rate, type: Real, unit: {unit}")
    for order in (1, 2):
        content = report(order, [{"name": "t", "rate": 1000 * order}])
        perfledger.run("ingest", "--suite", "db", write(tmp_path / "report.json", content))
    ticks = [tick for tick in Chart(browser, f"{server.url}/history?test=t").drawn() if tick["left"] is not None]
    assert "1,500" in [tick["text"] for tick in ticks] and min(tick["left"] for tick in ticks) >= 0
    assert f"in {unit}" in browser.one("#metric header").text


def test_a_name_with_a_flag_leads_to_its_test(perfledger, tmp_path, server, browser):
    Nights(perfledger, tmp_path).add(2, lambda order: {"sort -O3": 1, "sort -O3 -g": 2, "sort -O2": 3})
    url = f"{server.url}/history?test=sort+-O3"
    Chart(browser, url).press(Keys.END)
    assert browser.texts("#tests tbody .test") == ["sort -O3"]
    browser.visit(url)
    browser.follow("#values tbody a")
    assert browser.texts("#tests tbody .test") == ["sort -O3"]


def test_two_suites_are_kept_apart(store, perfledger, tmp_path, server, browser):
    add_suite(perfledger, tmp_path, "other", "name: execution_time, type: Real, unit: seconds")
    store("a", {1: 1, 2: 1})
    store("a", {1: 5, 2: 5, 3: 5}, "--suite", "other")
    for test in ("(all+tests)", "t"):
        browser.visit(f"{server.url}/history?test={test}&machine=a")
        assert browser.says("Which suite?") and browser.texts(".state a") == ["nts", "other"]
    browser.follow(".state a")
    assert browser.texts("#values td.number") == ["1 s"] * 2 and browser.texts("#metric .key label") == ["a"]
    browser.choose("Suite", "other")
    assert browser.texts("#values td.number") == ["5 s"] * 3
    text = perfledger.run("history", "t").stdout
    assert "t on a in the suite nts:" in text and "t on a in the suite other:" in text


def test_each_kind_of_entry_is_on_the_chart_and_in_the_table(perfledger, database, tmp_path, server, browser):
    nights = Nights(perfledger, tmp_path)
    nights.add(20, lambda order: {"t": FAILS if order > 16 else nights.noisy(1), "other": nights.noisy(1)})
    nights.confirm(database, "t", (1, 7), (1, 1.19), "drift")
    nights.confirm(database, None, (10, 11), (1, 1.08), "suite")
    chart = Chart(browser, f"{server.url}/history?test=t")
    assert {"▲ +19.0% drift", "▲ all tests +8.0%", "▲ keeps failing"} <= {each["text"] for each in chart.drawn()}
    assert [row["Kind"] for row in browser.download("#steps")] == ["failure", "suite", "drift"]
    chart.element.send_keys(Keys.HOME, *[Keys.RIGHT] * 4)
    assert browser.texts(".readout .mark") == ["▲ +19.0% drift"]
    assert "all tests regressed +8.0%" in perfledger.run("history", "t").stdout
