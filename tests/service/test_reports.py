"""The report formats, as clients and people write them."""

import base64
import json
import pickle
import plistlib
import random
import zlib

import pytest

from support.program import SHARED, needs_shared
from support.recording import assert_conserved, totals
from support.runs import profile_of, report, write

METRICS = {"execution_time": [1.5, 2.5], "execution_status": [1], "hash": ["abc"]}
FORMAT_1 = {
    "Machine": {"Name": "bot", "Info": {}},
    "Run": {
        "Start Time": "2026-03-01 02:00:00",
        "End Time": "2026-03-01 03:00:00",
        "Info": {"tag": "nts", "run_order": "1", "__report_version__": "1"},
    },
    "Tests": [
        {"Name": f"nts.a.b{suffix}", "Info": {}, "Data": [value]}
        for suffix, value in [(".exec", 1.5), (".exec", 2.5), (".exec.status", 1.0), (".hash", "abc")]
    ],
}
FORMAT_0 = {**FORMAT_1, "Run": {**FORMAT_1["Run"], "Info": {"tag": "nts", "run_order": " 1 "}}}
FORMAT_2 = report(
    tests=[
        {"name": "a.b", "execution_time": "1.5", "execution_status": 1.0, "hash": "abc"},
        {"name": "a.b", "execution_time": 2.5},
    ]
)
FORMS = {
    "format 0": json.dumps(FORMAT_0).encode(),
    "format 1": json.dumps(FORMAT_1).encode(),
    "plist": plistlib.dumps(FORMAT_1),
    "format 2": json.dumps(FORMAT_2).encode(),
    "saved on Windows": b"\xef\xbb\xbf" + json.dumps(FORMAT_2, indent=1).replace("\n", "\r\n").encode(),
    "text": b"a.b.exec 1.5\r\n\r\na.b.execution_time 2.5\na.b.execution_status 1\na.b.hash abc",
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_run(perfledger, tmp_path, form):
    labels = ["--machine", "bot", "--order", 1] if form == "text" else []
    perfledger.run("ingest", *labels, write(tmp_path / "results", FORMS[form]))
    (test,) = perfledger.json("show", "bot@1")["tests"]
    assert (test["name"], test["metrics"]) == ("a.b", METRICS)


def test_lit_codes_in_any_case_and_no_guess_at_others(perfledger, tmp_path):
    def results(code):
        content = {"__version__": [14, 0, 6], "tests": [{"name": "a.test", "code": code, "metrics": {"exec_time": 1}}]}
        return ["ingest", "--machine", "bot", "--order", 1, write(tmp_path / "results.json", content)]

    assert perfledger.fails(*results("PASS.")).count("results.json") == 1
    perfledger.run(*results("pass"))
    assert perfledger.json("show", 1)["tests"][0]["metrics"] == {"execution_time": [1]}


def test_nan_is_kept_as_unknown(perfledger, tmp_path):
    perfledger.run(
        "ingest", write(tmp_path / "r.json", report(tests=[{"name": "a", "score": [float("nan"), 2, float("inf")]}]))
    )
    assert perfledger.json("show", 1)["tests"][0]["metrics"] == {"score": [None, 2, None]}


@pytest.mark.parametrize("start", ["2026-03-01T02:00:00Z", "2026-03-01 02:00:00", "2026-03-01T03:00:00.000+01:00"])
def test_date_spellings(perfledger, tmp_path, start):
    perfledger.run("ingest", write(tmp_path / "r.json", report(start=start)))
    assert perfledger.json("runs")[0]["start_time"] == "2026-03-01T02:00:00Z"


@pytest.mark.parametrize(
    "orders",
    [
        ["1.9", "1.9.1", "1.10", "7", "r9", "10", "100000000000000000000000", "main"],
        ["c4d5e6f", "9b2e44d", "1234567", "3f1c9a7"],
    ],
    ids=["numbers", "hashes"],
)
@pytest.mark.parametrize("seed", range(3))
def test_orders_sort_by_number_and_hashes_by_time(perfledger, tmp_path, orders, seed):
    days = range(1, 10) if "main" not in orders else range(9, 0, -1)
    paths = [
        write(tmp_path / f"{day}.json", report(order, start=f"2026-03-0{day} 02:00:00"))
        for order, day in zip(orders, days)
    ]
    perfledger.run("ingest", paths[0], *random.Random(seed).sample(paths[1:], len(paths) - 1))
    assert [run["order"] for run in perfledger.json("runs")] == orders


@pytest.mark.parametrize("protocol", [2, 4, 5])
def test_aliases_count_once_and_what_lnt_dropped_shows(perfledger, tmp_path, protocol):
    def function(percent, address):
        return {"counters": {"cycles": percent}, "data": [[{"cycles": 100.0}, address, "ret"]]}

    content = {
        "counters": {"cycles": 1000},
        "functions": {"malloc": function(60.0, 16), "__libc_malloc": function(60.0, 16), "main": function(30.0, 32)},
    }
    encoded = base64.b64encode(zlib.compress(pickle.dumps(content, protocol))).decode()
    perfledger.run("ingest", write(tmp_path / "r.json", report(tests=[{"name": "a", "score": 1, "profile": encoded}])))
    assert totals(profile_of(perfledger, 1, "a"), "period") == {"malloc": 600, "main": 300, "dropped-by-lnt": 100}


@needs_shared
def test_lnts_own_profiles_decode_as_lnt_decodes_them(perfledger, tmp_path):
    files = [path for path in sorted((SHARED / "interop/lnt/profiles").glob("*.lntprof")) if "edges" not in path.name]
    tests = [{"name": path.stem, "score": 1, "profile": base64.b64encode(path.read_bytes()).decode()} for path in files]
    assert perfledger.json("ingest", write(tmp_path / "r.json", report(tests=tests)))["profiles"] == len(files)
    for path in files:
        ours, theirs = profile_of(perfledger, 1, path.stem), json.loads(path.with_suffix(".json").read_text())
        assert {event["name"]: event["period"] for event in ours["events"]} == theirs["counters"]
        for row in ours["symbols"]:
            function = next(each for name, each in theirs["functions"].items() if name.split()[-1] == row["raw_name"])
            share = function["counters"][row["event"]]
            assert 100 * row["period"] / theirs["counters"][row["event"]] == pytest.approx(share, abs=1)
        assert_conserved(ours)


@needs_shared
def test_the_real_lit_tree(perfledger):
    perfledger.run("ingest", "--machine", "bot", "--order", 1, SHARED / "interop/lit")
    tests = {test["name"]: test for test in perfledger.json("show", 1)["tests"]}
    assert {
        name: test["profile"]["symbols"][0]["name"]
        for name, test in tests.items()
        if test["profile"] and name != "Demo/sortwords"
    } == {"Demo/Micro/loops": "spin", "Demo/matmul": "multiply", "Demo/phases": "sieve"}
    assert len(tests["Demo/matmul"]["metrics"]["execution_time"]) == 2


def test_a_suite_comes_from_a_schema(perfledger, tmp_path):
    schema = (
        "format_version: '2'\nname: size\n"
        "metrics:\n- name: text\n  type: Real\n  bigger_is_better: true\n"
        "run_fields:\n- name: build\n  order: true\n"
    )
    perfledger.run("suite", "add", write(tmp_path / "size.yaml", schema.encode()))
    for build, size in [("1", 100), ("2", 50)]:
        content = {
            "format_version": "2",
            "machine": {"name": "bot"},
            "run": {"build": build},
            "tests": [{"name": "a", "text": size}],
        }
        perfledger.run("ingest", "--suite", "size", write(tmp_path / "r.json", content))
    assert perfledger.json("diff", "bot@2")["tests"][0]["verdict"] == "regressed"
    assert "cannot change" in perfledger.fails(
        "suite",
        "add",
        write(
            tmp_path / "size.yaml", schema.replace("Real", "Hash").replace("  bigger_is_better: true\n", "").encode()
        ),
    )


def test_a_reports_schema_picks_its_suite(perfledger, server, tmp_path):
    schema = "format_version: '2'\nname: builds\nmetrics:\n- {name: wall_time, type: Real}\n"
    schema += "run_fields:\n- {name: llvm_project_revision, order: true}\n"
    perfledger.run("suite", "add", write(tmp_path / "builds.yaml", schema.encode()))
    content = {**report(tests=[{"name": "a", "wall_time": 3.5}]), "schema": "builds"}
    path = write(tmp_path / "r.json", content)
    refusal = "'schema' is the suite builds, so it cannot go into the suite nts"
    assert refusal in perfledger.fails("ingest", "--suite", "nts", path)
    assert refusal in server.post("/api/db_default/v4/nts/runs", content, status=400).text
    perfledger.run("ingest", path)
    assert [run["suite"] for run in perfledger.json("runs")] == ["builds"]


def profile_from_pickle(perfledger, tmp_path, pickled):
    encoded = base64.b64encode(zlib.compress(pickled)).decode()
    perfledger.run("ingest", write(tmp_path / "r.json", report(tests=[{"name": "a", "score": 1, "profile": encoded}])))
    return profile_of(perfledger, 1, "a")


def test_a_pickle_as_python_2_writes_it(perfledger, tmp_path):
    """Strings are quoted bytes, longs end in L, and the memo counts from 1."""
    pickled = (
        b"(dp1\nS'counters'\np2\n(dp3\nS'cycles'\np4\nL9007199254740993L\nss"
        b"S'functions'\n(dS\"caf\\xc3\\xa9'\\\\\"\n(dg2\n(dg4\nF50\nss"
        b"S'data'\n(l((dg4\nF100.0\nsL4096L\nS'ret\\t'\ntasss."
    )
    profile = profile_from_pickle(perfledger, tmp_path, pickled)
    assert profile["events"][0]["period"] == 2**53 + 1
    assert totals(profile, "period")["café'\\"] == 2**52


@pytest.mark.parametrize("protocol", [0, 1])
def test_names_in_old_pickles(perfledger, tmp_path, protocol):
    names = ["café", "a\\u0041", "関数", "\U0001d465", "back\\slash"]
    functions = {name: {"counters": {"cycles": 20.0}, "data": [], "hot": True} for name in names}
    pickled = pickle.dumps({"counters": {"cycles": 5 * 2**40}, "functions": functions}, protocol)
    assert totals(profile_from_pickle(perfledger, tmp_path, pickled), "period") == dict.fromkeys(names, 2**40)


def with_run_fields(**fields):
    content = report()
    content["run"].update(fields)
    return content


TOO_MUCH = {
    "field": (lambda: report(notes="x" * 2**20), "field 'notes' is larger than the limit of 256 KiB"),
    "nested field": (lambda: with_run_fields(notes=["x" * 100] * 3000), "field 'notes' is larger than the limit"),
    "fields": (lambda: report(**{f"f{n}": n for n in range(2001)}), "limit of 2000 fields"),
    "all fields": (lambda: report(**{f"f{n}": "x" * 2**17 for n in range(9)}), "limit of 1 MiB"),
    "field name": (lambda: report(**{"f" * 2001: 1}), "limit of 2000 bytes"),
    "order": (lambda: report("1" * 2001), "order is longer than the limit of 2000 bytes"),
    "hash": (lambda: report(tests=[{"name": "a", "hash": "f" * 2001}]), "limit of 2000 bytes"),
    "hashes": (lambda: report(tests=[{"name": "a", "hash": ["f" * 2000] * 34000}]), "limit of 64 MiB"),
    "path": (lambda: {"tests": [{"name": "a", "code": "PASS", "metrics": {"profile": "p" * 5000}}]}, "4096 bytes"),
}


@pytest.mark.parametrize("what", TOO_MUCH)
def test_text_that_would_be_served_has_limits(perfledger, tmp_path, what):
    make, refusal = TOO_MUCH[what]
    message = perfledger.fails("ingest", write(tmp_path / "r.json", make()))
    assert refusal in message and len(message) < 500 and perfledger.json("runs") == []


def test_large_fields_below_the_limits_are_kept(perfledger, tmp_path):
    fields = {"cpuinfo": "processor\n" * 20000, **{f"hw.{n}": n for n in range(1000)}}
    perfledger.run("ingest", write(tmp_path / "r.json", report(**fields)))
    assert perfledger.json("show", 1)["run"]["machine_fields"] == fields
