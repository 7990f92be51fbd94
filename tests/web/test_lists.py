"""The lists of runs, steps, machines, suites, tokens and alerts: their filters, keys and tables."""

import re

import pytest

from support.recording import SYSROOT, costing
from support.runs import ingest, report, write

SLOWER_FROM = 8
HASHES = [f"abcd{night:02}ef0123" for night in range(11)]


def store_orders(program, folder, orders, machine="bot"):
    """One a night. The test `a` gets a fifth slower at orders[SLOWER_FROM]."""
    paths = []
    for night, order in enumerate(orders):
        samples = [(1.2 if night >= SLOWER_FROM else 1) + (night + sample) % 3 / 1000 for sample in range(3)]
        content = report(order, [{"name": "a", "execution_time": samples}], machine, f"2026-03-{night + 1:02} 02:00:00")
        paths.append(write(folder / f"{machine}-{night}.json", content))
    program.run("ingest", *paths)


def found(program, command, order, *options):
    return [(row["machine"], row["order"]) for row in program.json(command, "--order", order, *options)]


def table(program, *words):
    return [re.split(r" {2,}", line.strip()) for line in program.run(*words).stdout.splitlines()]


def test_a_step_in_a_profiles_time_has_its_unit_and_culprit(server, perfledger, browser, tmp_path):
    for night in range(11):
        samples = (3000 if night >= SLOWER_FROM else 1000) + night % 3
        costing(tmp_path / str(night) / "t.perf_data", transform=samples)
        ingest(perfledger, tmp_path / str(night), night, "--symfs", SYSROOT, machine="profiled")
    store_orders(perfledger, tmp_path, range(11))
    steps = {step["metric"]: step for step in perfledger.json("regressions")}
    assert {metric: step["unit"] for metric, step in steps.items()} == {"profile_time": "ns", "execution_time": "s"}
    (culprit,) = steps["profile_time"]["culprits"]
    assert (culprit["name"], culprit["event"]) == ("transform", "cpu-clock")
    assert (culprit["ratio"], culprit["part"]) == pytest.approx((3, 2), rel=0.01)
    assert steps["execution_time"]["culprits"] == []
    (history,) = server.get("/api/v1/history?test=t").json
    assert [history["unit"], history["changes"][0]["unit"]] == ["ns", "ns"]
    browser.visit(server.url + "/regressions")
    assert "3.001 ms" in browser.one("main").get_attribute("textContent")


def test_culprits_keep_their_order_and_unknown_ratios(perfledger, database, tmp_path):
    store_orders(perfledger, tmp_path, range(11))
    perfledger.run("regressions")
    database.execute(
        """UPDATE step SET culprits = '[
            {"binary": "b", "name": "z<\\"é\\">", "event": "e", "ratio": null, "part": 0.25},
            {"binary": "c", "name": "a", "event": "f", "ratio": 2, "part": 0.125}]'"""
    )
    assert perfledger.json("regressions")[0]["culprits"] == [
        {"binary": "b", "name": 'z<"é">', "event": "e", "ratio": None, "part": 0.25, "same_code": None},
        {"binary": "c", "name": "a", "event": "f", "ratio": 2, "part": 0.125, "same_code": None},
    ]


def test_the_lists_find_a_hash_by_its_first_digits(server, perfledger, tmp_path):
    store_orders(perfledger, tmp_path, HASHES)
    step = [("bot", HASHES[SLOWER_FROM])]
    for command in ("runs", "regressions"):
        for prefix in ("abcd08", "ABCD08E", HASHES[SLOWER_FROM]):
            assert found(perfledger, command, prefix) == step
            rows = server.get(f"/api/v1/{command}?order={prefix}").json
            assert [(row["machine"], row["order"]) for row in rows] == step
        for other in ("abc", "bcd08", "abcd_8", "abcd%"):
            assert found(perfledger, command, other) == []
    assert found(perfledger, "runs", "abcd") == [("bot", order) for order in HASHES]
    assert found(perfledger, "runs", "abcd0", "--last", 1) == [("bot", HASHES[9])]


def test_an_exact_name_wins_among_the_chosen_machines(perfledger, tmp_path):
    store_orders(perfledger, tmp_path, HASHES)
    store_orders(perfledger, tmp_path, ["abcd08"], "other")
    assert found(perfledger, "runs", "abcd08") == [("other", "abcd08")]
    assert found(perfledger, "regressions", "abcd08") == []
    for command in ("runs", "regressions"):
        assert found(perfledger, command, "abcd08", "--machine", "bot") == [("bot", HASHES[SLOWER_FROM])]


def test_digits_are_a_hash_only_on_a_machine_that_sends_hashes(perfledger, tmp_path):
    store_orders(perfledger, tmp_path, ["f00dfeed1234", "202603010000", "20260301-dirty"], "hashes")
    store_orders(perfledger, tmp_path, ["202603010000"], "dates")
    assert found(perfledger, "runs", "202603") == [("hashes", "202603010000")]


def test_each_machine_and_suite_lists_its_own_items(server, perfledger, tmp_path):
    for order, (machine, kernel) in enumerate([("c", 1), ("b", 1), ("a", 1), ("c", 2), ("a", 3), ("c", 4)], 1):
        content = report(order, machine=machine, start=f"2026-03-{order:02} 02:00:00", kernel=str(kernel))
        perfledger.run("ingest", write(tmp_path / "report.json", content))
    machines = server.get("/api/v1/machines").json
    assert [[(c["run"], c["before"], c["after"]) for c in machine["history"]] for machine in machines] == [
        [(5, "1", "3")],
        [],
        [(4, "1", "2"), (6, "2", "4")],
    ]
    assert list(machines[0]["history"][0]) == ["time", "run", "field", "before", "after"]

    schema = (
        b"format_version: '2'\nname: nt\nrun_fields: [{name: rev, order: true}]\n"
        b"metrics: [{name: text, type: Real, unit: bytes}, {name: data, type: Real}]\n"
    )
    perfledger.run("suite", "add", write(tmp_path / "nt.yaml", schema))
    added, built_in = perfledger.json("suite", "list")
    assert [(metric["name"], metric["unit"]) for metric in added["metrics"]] == [("text", "bytes"), ("data", None)]
    assert table(perfledger, "suite", "list")[1:] == [
        ["nt", "0", "text, data"],
        ["nts", "6", ", ".join(metric["name"] for metric in built_in["metrics"])],
    ]


def test_a_table_shows_each_type_of_column(perfledger):
    perfledger.run("token", "create", "bot", "--machine", "arm*")
    (token,) = perfledger.json("token", "list")
    assert table(perfledger, "token", "list")[1] == ["1", "bot", "submit", "arm*", token["created_at"]]
    recipients = ["--to", "a@example.org", "--to", "b@example.org"]
    perfledger.run("alert", "add", "team", "smtp://mail.example.org", "--from", "p@example.org", *recipients)
    assert table(perfledger, "alert", "list")[1:] == [
        ["team", "mail", "mail.example.org", "no", "yes", "a@example.org, b@example.org"]
    ]
