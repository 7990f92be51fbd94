"""The pages of a test whose binary, profile or run is missing on one side or both."""

import subprocess

import pytest

from support.db_fixtures import wait_until
from support.programs import Compiled
from support.recording import CALLCHAIN, PAGES, Recording
from support.runs import ingest, report, write

USUAL = {"hidden": 1000, "shown": 600, "main": 400}
SLOWER = {**USUAL, "hidden": 2540}  # By 77% in all.


class Bot:
    """Sends the test `t`, which has only a profile, and spends a little in a library that is always sent."""

    def __init__(self, program, folder):
        self.program, self.folder = program, folder
        self.library = Compiled(folder / "library.so", 99)

    def send(self, order, samples, with_binary=True, is_called=False, in_library=100):
        app = Compiled(self.folder / f"bot's build {order}" / "app", order + 1)
        night = self.folder / str(order)
        callers = [2 * PAGES + self.library.functions["main"][0] + 4] * is_called
        recording = Recording(more_fields=CALLCHAIN)
        for start, binary, counts in ((PAGES, app, samples), (2 * PAGES, self.library, {"shown": in_library})):
            recording.map(1, 1, start, str(binary.path), known_by=binary.build_id)
            for name, count in counts.items():
                for _ in range(count):
                    recording.sample(1, 2, start + binary.functions[name][0], 250_000, callers=callers)
        recording.write(night / "t.perf_data")
        self.library.copy(night / "library.so")
        if with_binary:
            app.copy(night / "app")
        ingest(self.program, night, order, "--symfs", night)
        return app

    def report(self, order, tests):
        write(self.folder / str(order) / "report.json", report(order, tests))

    def send_report(self, order, tests):
        self.report(order, tests)
        ingest(self.program, self.folder / str(order), order)


@pytest.fixture
def bot(perfledger, tmp_path):
    return Bot(perfledger, tmp_path)


def page(browser, server, path):
    browser.resize(1280)
    browser.visit(server.url + path)
    return browser.one("main").text


@pytest.mark.parametrize("sent", [(True, False), (False, True), (False, False)])
def test_a_change_in_unresolved_samples_cannot_be_told(perfledger, bot, server, browser, sent):
    bot.send(1, USUAL, sent[0])
    bot.send(2, SLOWER, sent[1])
    comparison = perfledger.json("diff", "bot@2")
    [test] = comparison["tests"]
    [event] = test["events"]
    assert (comparison["summary"]["unresolved"], test["inconclusive"], event["finding"]) == (1, True, "unresolved")
    lost = [row for row in event["symbols"] if row["binary"].endswith("app")]
    assert all((row["verdict"], row["finding"], row["part"]) == ("unchanged", "unresolved", None) for row in lost)
    assert len(lost) == 3 * any(sent)
    printed = perfledger.run("diff", "bot@2").stdout
    assert "Cannot tell" in printed and "no change" not in printed.lower() and "--symfs" not in printed

    for path in ("/runs/bot@2", "/daily"):
        text = page(browser, server, path)
        assert "Cannot tell" in text and "Nothing changed" not in text
    text = page(browser, server, "/hotspots?run=bot@2&test=t")
    assert "cannot tell" in browser.one(".figures").text and "--symfs" not in text
    assert len(browser.texts("pre.repair")) == sent.count(False)
    assert browser.one(".frame") and not browser.texts(".frame:is(.absent, .improved, .regressed)")


def test_functions_without_symbols_are_not_gone_even_under_another_caller(bot, server):
    bot.send(1, USUAL)
    bot.send(2, USUAL, with_binary=False, is_called=True)
    nodes = server.get("/api/v1/runs/bot@2/stacks?test=t").json["nodes"][1:]
    lost = {node["name"]: node["absence"] for node in nodes if node["binary"].endswith("app") and node["before"]}
    assert lost == dict.fromkeys(USUAL, "unresolved")


def test_a_steady_total_needs_no_symbols(perfledger, bot):
    bot.send(1, USUAL)
    bot.send(2, USUAL, with_binary=False)
    comparison = perfledger.json("diff", "bot@2")
    assert (comparison["summary"]["inconclusive"], comparison["functions"]) == (0, [])


def test_the_command_on_the_page_mends_it(perfledger, bot, server, browser):
    bot.send(1, USUAL)
    app = bot.send(2, SLOWER, with_binary=False)
    page(browser, server, "/hotspots?run=bot@2&test=t")
    assert browser.texts(".build-id") == [app.build_id]
    environment = {"PATH": str(perfledger.path.parent), "PERFLEDGER_TOKEN": server.token()}
    subprocess.run(["/bin/sh", "-c", browser.one("pre.repair").text], env=environment, check=True)
    wait_until(lambda: "is missing" not in page(browser, server, "/hotspots?run=bot@2&test=t"), "the repair")
    culprit = browser.download("#symbols")[0]
    assert (culprit["Function"], culprit["Change (%)"], culprit["After (ns)"]) == ("hidden", "154", "635000000")
    assert culprit["Finding"].startswith("regressed") and "cannot tell" not in browser.one("main").text


@pytest.mark.parametrize(
    ("tests", "reason"),
    [
        ([{"name": "other", "execution_time": 1}], "bot @ 2 did not run this test"),
        ([{"name": "t", "execution_time": 1}], "bot @ 2 has no profile of it"),
        ([{"name": "t", "execution_status": 1}], "The test failed in bot @ 2"),
    ],
)
def test_without_a_later_profile_the_earlier_is_shown(bot, server, browser, tests, reason):
    bot.send(1, USUAL)
    bot.send_report(2, tests)
    assert reason in page(browser, server, "/hotspots?run=bot@2&test=t")
    assert "in bot @ 1" in browser.one("#symbols header").text
    browser.follow("#symbols tbody a")
    assert "hidden" in browser.one("h1").text and "bot @ 1" in browser.one(".breadcrumbs").text


def test_a_failed_test_is_compared_neither_in_the_table_nor_in_the_graph(bot, server, browser):
    bot.send(1, USUAL)
    bot.report(2, [{"name": "t", "execution_status": 1}])
    bot.send(2, {"main": 400})
    assert "a failed test may have stopped" in page(browser, server, "/hotspots?run=bot@2&test=t")
    assert browser.one(".frame") and not browser.texts(".frame:is(.absent, .improved)")
    assert "Before (ns)" not in browser.download("#inclusive")[0]


def test_without_an_earlier_profile_it_says_so(bot, server, browser):
    bot.send_report(1, [{"name": "t", "execution_time": 1}])
    bot.send(2, USUAL)
    assert "bot @ 1 has no profile of cpu-clock" in page(browser, server, "/hotspots?run=bot@2&test=t")
    first = browser.download("#symbols")[0]
    assert (first["Cost (ns)"], round(float(first["Share (%)"]), 1)) == ("250000000", 47.6)


def test_unresolved_samples_give_no_common_shift(perfledger, bot, server, browser):
    bot.send(1, USUAL | {"main": 3})
    bot.send(2, {name: 2 * count for name, count in USUAL.items()}, with_binary=False, in_library=900)
    [event] = perfledger.json("diff", "bot@2")["tests"][0]["events"]
    assert {event["shift"]} | {row["shift"] for row in event["symbols"]} == {None}
    assert {row["finding"] for row in event["symbols"] if row["binary"].endswith("app")} == {"unresolved"}
    assert "Cannot tell whether the functions moved together" in perfledger.run("diff", "--test", "t", "bot@2").stdout
    text = page(browser, server, "/hotspots?run=bot@2&test=t")
    assert "Common shift cannot tell" in " ".join(browser.one(".figures").text.split())
    assert "machine drifts" not in text and "too small" not in text
