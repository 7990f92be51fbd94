"""The geometric mean's history. tests/unit/compare/geomean_test.c checks its interval."""

import pytest

from support.nights import Nights

FAILS = {"execution_time": 0.001, "execution_status": 1}


def means(program, *words):
    (history,) = program.json("history", "--all-tests", *words)
    return [round(point["value"], 6) for point in history["points"]]


def test_tests_that_come_go_or_fail_do_not_move_it(perfledger, server, tmp_path):
    tests = [
        {"a": 1, "b": 10},
        {"a": 1, "b": 10, "c": 1000},
        {"a": 1, "b": FAILS, "c": 1000},
        {},
        {"a": 2, "b": FAILS, "c": 2000},
        {"b": 20, "c": 2000, "zero": 0},
        {"b": 80, "c": 2000},
    ]
    Nights(perfledger, tmp_path).add(7, lambda order: tests[order - 1])
    assert means(perfledger) == [1, 1, 1, 2, 2, 4]
    assert means(perfledger, "--last", 2) == [1, 2]
    history = perfledger.json("history", "(all tests)")
    assert [(point["order"], point["tests"]) for point in history[0]["points"]][1:4] == [("2", 3), ("3", 2), ("5", 2)]
    assert server.get("/api/v1/history?test=%28all+tests%29").json == history


def test_a_partial_night_leaves_no_lasting_trace(perfledger, tmp_path):
    whole = dict.fromkeys("bcde", 1)
    tests = [{"a": 1, **whole}, {"a": 32}, {"a": 32, **whole}]
    Nights(perfledger, tmp_path).add(3, lambda order: tests[order - 1])
    assert means(perfledger)[-1] == 2


def test_the_runs_of_one_order_are_one_point(perfledger, tmp_path):
    nights = Nights(perfledger, tmp_path)
    for order, shards in enumerate([({"a": 1}, {"b": 5}), ({"a": 4}, {"b": 5})]):
        for tests in shards:
            nights.order = order
            perfledger.run("ingest", "--merge", "append", nights.write(tests))
    assert means(perfledger) == [1, 2]


def test_it_has_each_metric_and_the_suites_entries(perfledger, database, tmp_path):
    nights = Nights(perfledger, tmp_path)
    nights.add(20, lambda order: {"t": {"score": 3, "code_size": 110 if order > 18 else 100}})
    entry = nights.confirm(database, None, (18, 19), (1, 1.1), "suite", "code_size")
    (history,) = perfledger.json("history", "--all-tests")
    assert (history["metric"], history["metrics"], history["changes"]) == ("score", ["score", "code_size"], [])
    (history,) = perfledger.json("history", "--all-tests", "--metric", "code_size")
    assert ([each["id"] for each in history["changes"]], history["points"][-1]["value"]) == (
        [entry],
        pytest.approx(1.1),
    )
    marked = [
        line
        for line in perfledger.run("history", "--all-tests", "--metric", "code_size").stdout.splitlines()
        if "+10.0%" in line
    ]
    assert [line.split()[0] for line in marked] == ["19"]
    assert "choose from" in perfledger.fails("history", "--all-tests", "--metric", "other")
