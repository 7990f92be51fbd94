"""A metric that the suite lacks is added, and is judged only where that cannot raise a false alarm."""

import json
import subprocess

import pytest

from support.harnesses import metrics_of, stored
from support.nights import Nights, by_name, gate
from support.program import Program
from support.runs import report, write

SIZES = b"""format_version: '2'
name: sizes
metrics: [{name: text, type: Real}]
run_fields: [{name: revision, order: true}]
"""


def report_of(folder, order=1, machine="bot", **metrics):
    return write(folder / f"{machine}-{order}.json", report(order, [{"name": "t", **metrics}], machine))


def steps(program):
    return [(step["test"], step["metric"]) for step in program.json("regressions") if step["verdict"] == "regressed"]


@pytest.mark.parametrize("way", ["ingest", "ingest --queue", "submit", "submit --wait"])
def test_every_door_but_lnts_adds_them_and_says_so(perfledger, server, tmp_path, way):
    path = report_of(tmp_path, execution_time=2, user_time=1.5, system_time=0.01, hits=7, rows_per_second=3)
    submits = way.startswith("submit")
    program = Program(PERFLEDGER_TOKEN=server.token()) if submits else perfledger
    said = program.run(*way.split(), *[server.url] * submits, path).stderr
    perfledger.run("worker", "--drain")
    assert [said.count(name) for name in ("user_time", "system_time", "hits", "rows_per_second")] == [1] * 4
    added = {
        name: (each["unit"], each["bigger_is_better"], each["watch"]) for name, each in metrics_of(perfledger).items()
    }
    assert list(added.items())[9:] == [
        ("user_time", ("seconds", False, "fallback")),
        ("system_time", ("seconds", False, "no")),
        ("hits", (None, False, "undecided")),
        ("rows_per_second", (None, True, "undecided")),
    ]
    assert stored(perfledger)["t"]["hits"] == [7]
    assert perfledger.json("ingest", report_of(tmp_path, 2, execution_time=2, hits=8))["warnings"] == []


def test_lnts_door_refuses_them_and_lists_none_that_its_run_lacks(perfledger, server, tmp_path):
    sent = json.dumps(report(1, [{"name": "t", "execution_time": 1, "user_time": 1}]))
    assert "no metric user_time" in server.post_form("/submitRun", {"input_data": sent}, status=400).text
    assert "user_time" not in metrics_of(perfledger)
    perfledger.run("ingest", report_of(tmp_path, user_time=1, hits=2))
    listed = server.post_form("/submitRun", {"input_data": sent.replace('"1"', '"2"')}).text
    assert "t.user_time" in listed and "t.hits" not in listed


def test_a_dry_run_and_a_refused_run_add_nothing(perfledger, tmp_path):
    path = report_of(tmp_path, execution_time=1, hits=2)
    assert "would add the metric hits" in perfledger.run("ingest", "--dry-run", path).stderr
    perfledger.run("ingest", report_of(tmp_path, execution_time=1))
    assert "Duplicate" in perfledger.fails("ingest", report_of(tmp_path, hits=2))
    assert "hits" not in metrics_of(perfledger)


def test_a_patch_adds_none_and_hides_no_failure(perfledger, tmp_path):
    perfledger.run("ingest", report_of(tmp_path, execution_time=1))
    said = perfledger.run("ingest", "--try", "pr", report_of(tmp_path, execution_time=1, hits=2)).stderr
    assert "left out the metric hits" in said and "a patch run adds none" in said
    assert stored(perfledger, "bot@try/pr") == {"t": {"execution_time": [1]}}
    assert "link_status" in perfledger.fails("ingest", "--try", "pr", report_of(tmp_path, link_status=1))
    assert len(metrics_of(perfledger)) == 9


def test_what_cannot_be_a_metric_is_named_and_the_rest_is_stored(perfledger, tmp_path):
    odd = {"compiler": "gcc", 'a"b': 1, "x" * 101: 1, "profile_time": 1}
    said = perfledger.run("ingest", report_of(tmp_path, execution_time=1, http_status=200, **odd)).stderr
    assert all(name[:100] in said for name in odd)
    assert stored(perfledger) == {"t": {"execution_time": [1], "http_status": [200]}}
    assert metrics_of(perfledger)["http_status"]["type"] == "Real"


def test_a_full_suite_takes_only_the_metrics_that_are_known_by_name(perfledger, tmp_path):
    said = perfledger.run("ingest", report_of(tmp_path, **{f"m{n}": n for n in range(600)})).stderr
    assert "m491, " in said and "and 97 more, which the suite nts lacks: runs add no more than 500" in said
    perfledger.run("ingest", report_of(tmp_path, 2, user_time=1, other=2))
    assert list(metrics_of(perfledger))[-2:] == ["m490", "user_time"]


def test_runs_that_add_metrics_at_once_keep_their_own_values(perfledger, tmp_path):
    sent = {f"bot{n}": {f"m{(n + k) % 8}": [10 * n + k] for k in range(4)} for n in range(8)}
    paths = [report_of(tmp_path, 1, machine, **metrics) for machine, metrics in sent.items()]
    running = [perfledger.start("ingest", path, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) for path in paths]
    said = b"".join(process.communicate()[1] for process in running).decode()
    assert [process.returncode for process in running] == [0] * 8, said
    assert {machine: stored(perfledger, f"{machine}@1")["t"] for machine in sent} == sent
    assert len(metrics_of(perfledger)) == 9 + 8


def test_the_schema_loads_again_and_an_export_goes_to_another_database(perfledger, cluster, tmp_path):
    schema = write(tmp_path / "sizes.yaml", SIZES)
    perfledger.run("suite", "add", schema)
    lines = write(tmp_path / "results.txt", b"t.text 1\nt.data 2\n")
    perfledger.run("ingest", "--suite", "sizes", "--machine", "bot", "--order", 1, lines)
    assert perfledger.run("suite", "add", schema).stderr == ""
    assert list(metrics_of(perfledger, "sizes")) == ["text", "data"]
    declared = write(tmp_path / "more.yaml", SIZES.replace(b"}]\nrun", b"}, {name: data, type: Real}]\nrun"))
    assert "--metric data --watch yes" in perfledger.run("suite", "add", declared).stderr

    exported = write(tmp_path / "run.json", perfledger.run("export", "--format", "lnt-report", "bot@1").stdout.encode())
    other = Program(HOME=tmp_path, PERFLEDGER_DATA=tmp_path / "other", PERFLEDGER_DB=cluster.create().conninfo)
    other.run("suite", "add", schema)
    other.run("ingest", "--suite", "sizes", exported)
    assert stored(other) == stored(perfledger) == {"t": {"text": [1], "data": [2]}}


def test_a_typing_error_is_pointed_out_every_night(perfledger, tmp_path):
    lines = write(tmp_path / "results.txt", b"a.execution_time 1\nb.exection_time 2\n")
    for order in (1, 2):
        said = perfledger.run("ingest", "--machine", "bot", "--order", order, lines).stderr
        assert "no metric of the test b is judged: if exection_time is spelled right" in said


def slower_from_night_13(nights, more):
    """`more(level)` gives the further metrics of `t`, which becomes 30% slower."""

    def tests_at(order):
        level = 1.3 if order >= 13 else 1
        return {**nights.suite(), "t": {name: nights.noisy(value) for name, value in more(level).items()}}

    nights.add(20, tests_at)


def test_one_slowdown_is_one_finding(perfledger, tmp_path):
    def metrics(level):
        return {"execution_time": level, "user_time": level, "system_time": level, "bytes_per_second": 1 / level}

    slower_from_night_13(Nights(perfledger, tmp_path), metrics)
    assert steps(perfledger) == [("t", "execution_time")]
    assert list(by_name(perfledger.json("diff", "bot@12", "bot@13")["metrics"])) == ["execution_time"]
    for name in ("user_time", "system_time", "bytes_per_second"):
        assert gate(perfledger, "--metric", name, "bot@12", "bot@13") == 3
        assert len(perfledger.json("history", "--metric", name, "t")[0]["points"]) == 20


def test_a_test_without_a_wall_time_is_judged_by_one_fallback(perfledger, tmp_path):
    slower_from_night_13(Nights(perfledger, tmp_path), lambda level: {"cpu_time": level, "user_time": level})
    assert steps(perfledger) == [("t", "cpu_time")] and gate(perfledger, "bot@12", "bot@13") == 3


def test_an_unknown_direction_raises_nothing_until_it_is_set(perfledger, tmp_path):
    slower_from_night_13(Nights(perfledger, tmp_path), lambda level: {"execution_time": 1, "size": level})
    assert steps(perfledger) == [] and gate(perfledger, "bot@12", "bot@13") == 0
    assert gate(perfledger, "--metric", "size", "--metric", "speed", "bot@12", "bot@13") == 0
    set_size = ["suite", "set", "nts", "--metric", "size"]
    assert "bigger is better, watch yes" in perfledger.run(*set_size, "--better", "bigger").stdout
    assert steps(perfledger) == [] and gate(perfledger, "bot@12", "bot@13") == 0
    perfledger.run(*set_size, "--better", "smaller")
    assert steps(perfledger) == [("t", "size")] and gate(perfledger, "bot@12", "bot@13") == 3
    perfledger.run(*set_size, "--watch", "no")
    assert gate(perfledger, "bot@12", "bot@13") == 0 and "size (not watched)" in perfledger.run("suite", "list").stdout
    assert steps(perfledger) == [("t", "size")], "what was confirmed stays"


def test_a_suite_may_watch_no_metric_at_all(perfledger, tmp_path):
    for name in ("compile_time", "execution_time", "score", "mem_bytes", "code_size"):
        perfledger.run("suite", "set", "nts", "--metric", name, "--watch", "no")
    slower_from_night_13(Nights(perfledger, tmp_path), lambda level: {"execution_time": level})
    assert steps(perfledger) == [] and gate(perfledger, "bot@12", "bot@13") != 3
    perfledger.run("suite", "set", "nts", "--metric", "execution_time", "--watch", "yes")
    assert steps(perfledger) == [("t", "execution_time")]
