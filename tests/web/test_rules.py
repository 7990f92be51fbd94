"""The commands, the API, LNT's protocol and the pages agree on each rule of model/."""

import shutil

import pytest
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys

from support.recording import APP, CALLCHAIN, PAGES, SYSROOT, Recording, functions
from support.runs import ingest, report, write

LNT_API = "/api/db_default/v4/nts"


def store_orders(program, folder, orders, machine="bot"):
    """One a night. The test `a` gets a fifth slower from the ninth on."""
    paths = []
    for night, order in enumerate(orders, 1):
        samples = [(1.2 if night > 8 else 1) + (night + sample) % 3 / 1000 for sample in range(3)]
        content = report(order, [{"name": "a", "execution_time": samples}], machine, f"2026-03-{night:02} 02:00:00")
        paths.append(write(folder / f"{machine}-{night}.json", content))
    program.run("ingest", *paths)


@pytest.mark.parametrize(
    "orders",
    [
        ["f00dfeed12", "9876543210", "1234567890", "0abc456789"],
        ["F00DFEED1234", "987654321098", "123456789012", "0ABC45678901"],
        ["f00dfee", "9876543", "1234567", "0abc456"],
        ["9" * 40, "5" * 40, "f" * 40, "1" * 40],
    ],
)
def test_a_hash_is_placed_by_time_found_by_prefix_and_shortened(perfledger, tmp_path, orders):
    store_orders(perfledger, tmp_path, orders)
    runs = perfledger.json("runs")
    assert [run["order"] for run in runs] == orders
    assert [run.get("short_order", run["order"]) for run in runs] == [order[:10] for order in orders]
    for order in orders:
        for prefix in {order[:4].lower(), order[:6].upper()}:
            assert perfledger.json("show", f"bot@{prefix}")["run"]["order"] == order
    assert "there is no run" in perfledger.fails("show", f"bot@{orders[0][:3]}")


def test_a_long_number_is_no_hash_whatever_other_machines_send(perfledger, tmp_path):
    store_orders(perfledger, tmp_path, ["f00dfeed1234"], "other")
    store_orders(perfledger, tmp_path, ["202603020000", "202603010000"])
    runs = perfledger.json("runs", "--machine", "bot")
    assert [(run["order"], run.get("short_order")) for run in runs] == [("202603010000", None), ("202603020000", None)]
    assert "there is no run" in perfledger.fails("show", "bot@20260301")


def test_a_prefix_must_fit_one_hash(perfledger, tmp_path):
    store_orders(perfledger, tmp_path, ["1234abcd00", "1234abce00", "12345", "1234abcd00-dirty"])
    assert "fits the runs 1 and 2" in perfledger.fails("show", "bot@1234")
    assert perfledger.json("show", "bot@1234abcd")["run"]["id"] == 1
    assert perfledger.json("show", "bot@12345")["run"]["id"] == 3


def test_the_pages_shorten_hashes(server, perfledger, browser, tmp_path):
    orders = [f"ABCDEF{night:02}0000" for night in range(7)] + ["777777777777", "555555555555", "333333333333"]
    store_orders(perfledger, tmp_path, orders)
    perfledger.run("regressions")
    pages = {
        "/": ["3333333333", "7777777777..5555555555"],
        "/runs": ["ABCDEF0000", "5555555555"],
        "/daily": ["3333333333", "5555555555"],
        "/history?test=a": ["3333333333", "7777777777..5555555555"],
        "/regressions?order=555555555555": ["At revision 5555555555."],
        "/search?q=5555": ["5555555555"],
        "/hotspots?run=bot@3333&test=a": ["bot @ 3333333333", "bot @ 5555555555"],
    }
    for path, shown in pages.items():
        browser.visit(server.url + path)
        text = browser.one("main").get_attribute("textContent")
        assert [each for each in shown if each not in text] == [], path
        assert [cell.text for cell in browser.find_elements(By.CSS_SELECTOR, "main a") if cell.text in orders] == []


@pytest.mark.parametrize("status, failed", [(0, False), (1, True), (2, False), (3, True)])
def test_a_status_means_the_same_everywhere(server, perfledger, status, failed):
    server.post("/submitRun", report(1, [{"name": "a", "execution_time": 1, "compile_time": 4}]))
    test = {"name": "a", "execution_time": 2, "compile_time": 4, "execution_status": status, "hash_status": 1}
    reply = server.post("/submitRun", report(2, [test])).json
    assert perfledger.json("diff", "bot@2")["tests"][0]["status"] == ("new-failure" if failed else "passed")
    assert perfledger.json("history", "a")[0]["points"][-1]["failed"] == failed
    failures = [name for name, outcome, _ in reply["test_results"][0]["results"] if outcome != "UNCHANGED_PASS"]
    assert failures == ["a.execution_time"] * failed
    assert [value for _, value, _ in server.get(f"{LNT_API}/graph/1/1/2").json] == ([1] if failed else [1, 2])
    assert [value for _, value, _ in server.get(f"{LNT_API}/graph/1/1/0").json] == [4, 4]


def test_the_graph_leaves_out_only_the_failed_samples(server):
    server.post("/submitRun", report(1, [{"name": "a", "execution_time": [1, 2], "hash": "x"}]))
    server.post("/submitRun", report(2, [{"name": "a", "execution_time": [3, 4, 5], "execution_status": [0, 1, 2]}]))
    assert [point[:2] for point in server.get(f"{LNT_API}/graph/1/1/2?limit=3").json] == [["1", 2], ["2", 3], ["2", 5]]
    assert server.get(f"{LNT_API}/graph/1/1/6").json == [
        ["1", "x", {"label": "1", "date": "2026-03-01 02:00:00", "runID": "1"}]
    ]


def test_a_run_has_one_value(server, perfledger, browser):
    nan = float("nan")
    test = {"name": "a", "execution_time": [nan, 1.5, 1.25, 1.75], "score": [30, 50, 40, nan]}
    failing = {"name": "b", "execution_status": [0, 1]}
    for order in (1, 2):
        server.post("/submitRun", report(order, [test, failing]))
    rows = [line.split() for line in perfledger.run("show", "bot@2").stdout.splitlines()[2:]]
    assert rows == [["TEST", "execution_time", "execution_status", "score"], ["a", "1.25", "50"], ["b", "1"]]
    compared = perfledger.json("diff", "--test", "a", "bot@2")["tests"][0]["metrics"]
    for metric, value in {"execution_time": 1.25, "score": 50}.items():
        assert next(each["after"] for each in compared if each["name"] == metric) == value
        assert server.get(f"/api/v1/history?test=a&metric={metric}").json[0]["points"][-1]["value"] == value
        assert perfledger.run("history", "a", "--metric", metric).stdout.splitlines()[-1].split()[2] == str(value)
    browser.visit(f"{server.url}/history?test=a")
    assert browser.one("#values tbody td.number").text == "1.25 s"


def store_night(program, folder, order, costs):
    """`costs` maps a binary's path to its milliseconds in each function. All are copies of the example program."""
    recording = Recording(more_fields=CALLCHAIN)
    for number, (path, milliseconds) in enumerate(costs.items(), 1):
        copy = folder / str(order) / path[1:]
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(SYSROOT / APP[1:], copy)
        recording.map(1, 1, number * PAGES, path)
        for name, count in milliseconds.items():
            for _ in range(count):
                caller = PAGES + functions()["main"][0] + 8
                recording.sample(1, 2, number * PAGES + functions()[name][0], 1_000_000, callers=[caller])
    recording.write(folder / str(order) / "t.perf_data")
    ingest(program, folder / str(order), order)


@pytest.fixture
def namesakes(perfledger, tmp_path):
    """`parse` is in the program, which gets renamed, and in a library, which gets a new version."""
    nights = [
        {"/b/0301/app": {"parse": 100, "emit": 50}, "/b/0301/libwork.so.1": {"parse": 10}},
        {"/b/0302/app": {"parse": 110, "emit": 50}, "/b/0302/libwork.so.1": {"emit": 5}},
        {"/b/0303/bench": {"parse": 120, "emit": 50}, "/b/0303/libwork.so.2": {"parse": 30}},
    ]
    for order, costs in enumerate(nights, 1):
        store_night(perfledger, tmp_path, order, costs)


def test_history_follows_functions_as_diff_pairs_them(perfledger, namesakes):
    def history(*options):
        symbols = perfledger.json("history", "t", "--symbol", "parse", *options)[0]["symbols"]
        return {each["binary"]: [cost and cost / 1e6 for cost in each["costs"]] for each in symbols}

    assert history() == {"/b/0303/bench": [100, 110, 120], "/b/0303/libwork.so.2": [10, None, 30]}
    rows = perfledger.json("diff", "bot@1", "bot@3")["tests"][0]["events"][0]["symbols"]
    paired = {row["binary"]: [row["before"] / 1e6, row["after"] / 1e6] for row in rows if row["name"] == "parse"}
    assert paired == {binary: costs[::2] for binary, costs in history().items()}
    assert list(history("--binary", "app")) == ["/b/0303/bench"]
    assert list(history("--binary", "/elsewhere/libwork.so.7")) == ["/b/0303/libwork.so.2"]
    assert "parse in libc.so" in perfledger.fails("history", "t", "--symbol", "parse", "--binary", "libc.so")
    text = perfledger.run("history", "t", "--symbol", "parse").stdout
    assert "parse (bench) in t on bot" in text and "parse (libwork.so.2) in t on bot" in text


def test_a_function_is_not_annotated_against_its_namesake(server, namesakes):
    def earlier_binary(binary):
        reply = server.get(f"/api/v1/runs/bot@3/annotation?test=t&symbol=parse&binary={binary}").json
        return reply["before"] and reply["before"]["binary"]

    assert (earlier_binary("bench"), earlier_binary("libwork.so.2")) == ("/b/0302/app", None)


def test_the_pages_keep_namesakes_apart_and_show_times(server, browser, namesakes):
    def table(selector):
        rows = browser.find_elements(By.CSS_SELECTOR, f"{selector} tbody tr")
        return [[cell.get_attribute("textContent") for cell in row.find_elements(By.TAG_NAME, "td")] for row in rows]

    browser.visit(f"{server.url}/hotspots?run=bot@3&before=bot@1&test=t")
    assert [row[2:4] for row in table("#inclusive") if row[0] == "parse"] == [["100 ms", "120 ms"], ["10 ms", "30 ms"]]
    assert sorted(row[2] for row in table("#symbols") if row[0] == "parse") == ["10 ms", "100 ms"]
    browser.visit(f"{server.url}/history?test=t")
    assert browser.says("parse (bench)") and browser.says("parse (libwork.so.2)")
    browser.visit(f"{server.url}/function?run=bot@3&before=bot@1&test=t&symbol=parse&binary=/b/0303/libwork.so.2")
    assert "30 ms" in browser.one(".figures").text and "30 ms" in [row[1] for row in table("#tests")]
    browser.one("#history .chart").send_keys(Keys.END)
    assert [line.text.split("\n")[-1] for line in browser.find_elements(By.CSS_SELECTOR, "#history .readout p")] == [
        "30 ms"
    ]
