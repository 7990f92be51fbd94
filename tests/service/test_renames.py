"""Renaming tests and machines, which joins their histories."""

import random
import re

import pytest

from support.bot_fixtures import days_ago, nights
from support.program import Program
from support.programs import WHOLE, Compiled
from support.recording import totals
from support.runs import ingest, report, write

LNT = "/api/db_default/v4/nts"


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("programs")
    return [Compiled(folder / f"app{number}", number + 2) for number in range(2)]


def entries(program, *options):
    return sorted((row["test"], row["kind"], row["order"]) for row in program.json("regressions", *options))


def names(program, run):
    return sorted(test["name"] for test in program.json("show", run)["tests"])


def series(database):
    return database.execute(
        """SELECT machine.name, branch, string_agg(run_order.name, ' ' ORDER BY position, run.id)
        FROM machine LEFT JOIN run ON machine_id = machine.id LEFT JOIN run_order ON run_order.id = order_id
        GROUP BY machine.id ORDER BY 1, 2 NULLS FIRST"""
    ).splitlines()


def record(program, folder, tests, order, binaries=True):
    """`tests` maps each name to the compiled program that it runs."""
    for name, compiled in tests.items():
        compiled.record(folder / str(order) / f"{name}.perf_data", 1)
        if binaries:
            compiled.copy(folder / str(order) / compiled.name)
    return ingest(program, folder / str(order), order)


def all_totals(program, run):
    return {test["name"]: totals(test["profile"]) for test in program.json("show", run)["tests"]}


@pytest.mark.parametrize("before, after", [(45, 5), (12, 20)])
def test_a_step_across_the_rename_is_found(perfledger, bots, before, after):
    bots.store(nights([{"old": 1}] * before + [{"new": 1.3}] * after))
    assert entries(perfledger) == []
    assert "joined" in perfledger.run("rename", "test", "old", "new").stdout
    assert entries(perfledger) == [("new", "step", str(before + 1))]
    across = perfledger.json("diff", f"bot@{before}", f"bot@{before + 1}")["tests"]
    assert {test["name"]: test["verdict"] for test in across} == {"new": "regressed", "steady": "unchanged"}
    assert "no test" in perfledger.fails("rename", "test", "old", "newer")


def test_triage_and_mutes_follow_and_nothing_is_told_twice(perfledger, bots, hook):
    hook.add()
    bots.send(nights([{"old": 1}] * 10 + [{"old": 1.2}] * 4 + [{"new": 1.2}] * 2))
    (step,) = perfledger.json("regressions")
    perfledger.run("triage", step["id"], "--bug", "https://bugs.example.org/1")
    perfledger.run("mute", "old", "--machine", "bot", "--reason", "flaky")
    perfledger.run("rename", "test", "old", "new")
    assert [(row["test"], row["reason"]) for row in perfledger.json("mutes")] == [("new", "flaky")]
    perfledger.run("unmute", "new")
    bots.send(nights([{"new": 1.2}] * 2, first=17))
    assert [(row["id"], row["test"], row["bug"]) for row in perfledger.json("regressions")] == [
        (step["id"], "new", "https://bugs.example.org/1")
    ]
    assert hook.told == [("bot", "old", "11")]


@pytest.mark.parametrize("failures_before", [1, 2, 4])
def test_a_failure_that_goes_on_under_the_new_name_is_one_entry(perfledger, bots, hook, failures_before):
    hook.add()
    bots.send(nights([{"old": 1}] * 8 + [{"old": None}] * failures_before + [{"new": None}] * 4))
    (later,) = perfledger.json("regressions", "--test", "new")
    perfledger.run("triage", later["id"], "--bug", "https://bugs.example.org/1")
    told = hook.told
    perfledger.run("rename", "test", "old", "new")
    bots.send({20: {"new": None}})
    assert [(row["id"], row["order"]) for row in perfledger.json("regressions")] == [(later["id"], "9")]
    assert hook.told == told


def test_a_run_with_both_names_refuses_the_rename(perfledger, bots):
    bots.store({1: {"old": 1}, 2: {"old": 1, "new": 1}, 3: {"new": 1}})
    assert "the run 2 (bot@2) has both" in perfledger.fails("rename", "test", "old", "new")
    assert [names(perfledger, run) for run in (1, 3)] == [["old", "steady"], ["new", "steady"]]
    assert "neither empty" in perfledger.fails("rename", "test", "old", "")
    assert "neither empty" in perfledger.fails("rename", "machine", "bot", "bot")


def test_later_runs_under_the_old_name(perfledger, bots, tmp_path):
    def send(order, *tests, options=()):
        sent = write(tmp_path / "sent.json", bots.report(order, dict.fromkeys(tests, 1)))
        stored = perfledger.json("ingest", *options, sent)
        return [name for name in names(perfledger, stored["run"]) if name != "steady"], " ".join(stored["warnings"])

    send(1, "a", "x")
    perfledger.run("rename", "test", "a", "b")
    perfledger.run("rename", "test", "b", "c")
    assert send(2, "a") == (["c"], "the test a was renamed to c, and is stored under that name")
    assert send(3, "a", "c", options=["--try", "pr"])[0] == ["a", "c"]
    assert send(3, "a")[0] == ["c"]
    assert send(4, "a", "c") == (
        ["a", "c"],
        "the test a was renamed to c, but this run has both, so they are kept apart",
    )
    assert send(5, "a") == (["a"], "")
    perfledger.run("rename", "test", "b", "c", "--free-name")
    perfledger.run("rename", "test", "x", "x-v1", "--free-name")
    assert send(6, "b", "x") == (["b", "x"], "")


def test_the_suite_is_named_where_several_fit(perfledger, bots, tmp_path):
    schema = b"format_version: '2'\nname: other\nmetrics: [{name: execution_time, type: Real}]\n"
    schema += b"run_fields: [{name: llvm_project_revision, order: true}]\n"
    perfledger.run("suite", "add", write(tmp_path / "other.yaml", schema))
    bots.store({1: 1})
    bots.store({1: 1}, "--suite", "other")
    perfledger.run("alert", "add", "ci", "https://ci.example.org/hook", "--machine", "bot")
    for kind, old in (("test", "a"), ("machine", "bot")):
        assert "several suites" in perfledger.fails("rename", kind, old, "z")
        done = perfledger.run("rename", kind, old, "z", "--suite", "other")
    assert "keep the old name" in done.stderr
    assert [names(perfledger, run) for run in ("bot@1", "z@1")] == [["a", "steady"], ["steady", "z"]]
    perfledger.run("rename", "machine", "bot", "z")
    assert perfledger.json("alert", "list")[0]["machine"] == "z"


def test_profiles_follow_and_late_symbols_repair_them(perfledger, database, programs, tmp_path):
    first, second = programs
    record(perfledger, tmp_path, {"a": first, "b": second}, 1, binaries=False)
    for old, new in (("a", "swap"), ("b", "a"), ("swap", "b")):
        perfledger.run("rename", "test", old, new)
    record(perfledger, tmp_path, {"c": first, "a": second}, 2, binaries=False)
    perfledger.run("rename", "test", "b", "c")
    assert "renamed to c" in record(perfledger, tmp_path, {"b": first}, 3, binaries=False)["warnings"][-1]

    perfledger.run("add-symbols", first.copy(tmp_path / "first"))
    perfledger.run("worker", "--drain")
    assert [all_totals(perfledger, run)["c"] for run in (1, 2, 3)] == [WHOLE] * 3
    assert all_totals(perfledger, 1)["a"] != WHOLE
    assert database.execute("SELECT name FROM test ORDER BY 1").split() == ["a", "c"]
    perfledger.run("db", "check")


def test_a_backup_keeps_the_rename(perfledger, cluster, programs, tmp_path):
    for order, name in enumerate(["old", "old", "new"], 1):
        record(perfledger, tmp_path, {name: programs[0]}, order, binaries=False)
    perfledger.run("rename", "test", "old", "new")
    perfledger.run("db", "backup", tmp_path / "backup")
    empty = cluster.create(migrated=False)
    restored = Program(HOME=tmp_path, PERFLEDGER_DATA=tmp_path / "restored", PERFLEDGER_DB=empty.conninfo)
    restored.run("db", "restore", tmp_path / "backup")
    restored.run("add-symbols", programs[0].copy(tmp_path / "app"))
    restored.run("worker", "--drain")
    assert [all_totals(restored, run) for run in (1, 2, 3)] == [{"new": WHOLE}] * 3
    cluster.drop(empty)


def test_a_span_with_both_tests_symbols_can_be_searched_added_to_and_deleted(
    perfledger, database, server, programs, tmp_path
):
    for order, name in enumerate(["old", "old", "new"], 1):
        record(perfledger, tmp_path, {name: programs[order // 3]}, order)
    perfledger.run("rename", "test", "old", "new")
    found = server.get("/api/v1/search?q=main").json["functions"]
    assert [(row["name"], row["test"]) for row in found] == [("main", "new")]
    record(perfledger, tmp_path, {"new": programs[0]}, 4)
    assert [all_totals(perfledger, run) for run in (1, 2, 3, 4)] == [{"new": WHOLE}] * 4
    perfledger.run("delete", 1, 3)
    assert [all_totals(perfledger, run) for run in (2, 4)] == [{"new": WHOLE}] * 2
    perfledger.run("delete", 2, 4)
    for table in ("test", "test_rename", "span_test", "span_symbol", "symbol", "symbol_total", "profile_event"):
        assert database.value(f"SELECT count(*) FROM {table}") == 0, table


@pytest.mark.parametrize("seed", range(3))
def test_any_renames_keep_every_value_under_the_right_name(perfledger, database, tmp_path, seed):
    rng = random.Random(seed)
    runs = [{name: rng.randint(1, 999) for name in rng.sample("abcdef", 2)} for _ in range(6)]
    for order, run in enumerate(runs, 1):
        tests = [{"name": name, "execution_time": value} for name, value in run.items()]
        perfledger.run("ingest", write(tmp_path / "run.json", report(order, tests)))
    for _ in range(12):
        old, new = rng.sample("abcdef", 2)
        if any(old in run for run in runs) and not any(old in run and new in run for run in runs):
            perfledger.run("rename", "test", old, new)
            runs = [{new if name == old else name: value for name, value in run.items()} for run in runs]
        else:
            assert re.search("has both|no test", perfledger.fails("rename", "test", old, new))

    stored = [{} for _ in runs]
    for row in database.query("SELECT run, test, value FROM metric_samples"):
        stored[row["run"] - 1][row["test"]] = row["value"]
    assert stored == runs
    packed = [perfledger.json("diff", run, run + 1) for run in range(1, 6)]
    database.execute("DELETE FROM packed_results")
    assert [perfledger.json("diff", run, run + 1) for run in range(1, 6)] == packed


@pytest.mark.parametrize("before, after", [(12, 5), (10, 12)])
def test_a_step_across_a_machines_rename_is_found(perfledger, bots, before, after):
    bots.store(nights([1] * before), machine="old", os="12")
    bots.store(nights([1.3] * after, first=before + 1), machine="new", os="13")
    assert "joined" in perfledger.run("rename", "machine", "old", "new").stdout
    bots.store({30: 1.3}, machine="new", os="13")
    (step,) = perfledger.json("regressions")
    assert (step["machine"], step["order"], step["machine_changes"]) == ("new", str(before + 1), ["os"])


def test_each_series_joins_that_of_its_branch(perfledger, database, bots):
    for machine, order in (("old", 1), ("new", 2)):
        bots.store({order: 1}, machine=machine)
        bots.store({order + 10: 1}, "--branch", "release", machine=machine)
        bots.store({order + 20: 1}, "--branch", f"only-{machine}", machine=machine)
    for machine, label in (("old", "pr"), ("new", "pr"), ("old", "other"), ("old", "pr")):
        bots.store({50: 1}, "--try", label, machine=machine)
    perfledger.run("mute", "a", "--machine", "old")
    perfledger.run("rename", "machine", "old", "new")
    assert series(database) == [
        "new||1 2",
        "new|only-new|22",
        "new|only-old|21",
        "new|release|11 12",
        "new|try|try/pr~2 try/pr~1 try/other try/pr",
    ]
    assert [row["machine"] for row in perfledger.json("mutes")] == ["new"]
    bots.store({51: 1}, "--try", "pr", machine="new")
    assert "deleted 10 runs" in perfledger.run("delete", "--machine", "new").stdout
    assert series(database) == []


def test_a_step_that_both_machines_had_is_listed_and_told_once(perfledger, bots, hook):
    hook.add("--machine", "old", "--on", "both")
    for machine in ("old", "new"):
        bots.send(nights([1] * 10 + [1.2] * 4), machine=machine, dates=lambda order: days_ago(2 - order / 10))
    (step,) = perfledger.json("regressions", "--machine", "new")
    perfledger.run("triage", step["id"], "--bug", "https://bugs.example.org/1")
    earlier = len(hook.messages)
    perfledger.run("rename", "machine", "old", "new")
    bots.drain()
    bots.send({15: 1.2}, machine="new", dates=lambda order: days_ago(0))
    assert [row["id"] for row in perfledger.json("regressions")] == [step["id"]]
    assert [message["subject"].split(":")[0] for message in hook.messages[earlier:]] == ["new@15"]


def test_runs_under_a_machines_old_name(perfledger, database, bots, tmp_path):
    bots.store({1: 1})
    bots.store({2: 1}, "--queue")
    assert "is yet to store a run of bot" in perfledger.fails("rename", "machine", "bot", "new")
    bots.drain()
    perfledger.run("rename", "machine", "bot", "new")
    (warning,) = perfledger.json("ingest", write(tmp_path / "3.json", bots.report(3, 1)))["warnings"]
    assert "the machine bot was renamed to new" in warning
    assert series(database) == ["bot||3", "new||1 2"]
    perfledger.run("rename", "machine", "bot", "new")
    assert series(database) == ["new||1 2 3"]


def test_the_main_branchs_runs_become_the_main_line(perfledger, database, bots):
    bots.store({1: 1})
    for machine in ("bot", "other"):
        bots.store({2: 1}, "--branch", "develop", machine=machine)
    setting = ("suite", "set", "nts", "--main-branch", "refs/heads/develop")
    assert "--join" in perfledger.fails(*setting)
    assert perfledger.json("suite", "list")[0]["main_branch"] is None
    assert "2 machines" in perfledger.run(*setting, "--join").stdout
    bots.store({3: 1}, "--branch", "develop")
    bots.store({4: 1}, "--branch", "master")
    assert series(database) == ["bot||1 2 3", "bot|master|4", "other||2"]
    assert "main branch of nts: develop" in perfledger.run("suite", "list").stdout


def test_the_api_and_lnts_take_all_series_along(database, bots, server):
    for order, machine in enumerate(("bot", "other"), 1):
        bots.store({order: 1}, machine=machine)
        bots.store({order + 10: 1}, "--branch", "release", machine=machine)
    server.post_form(f"{LNT}/machines/1", {"action": "rename", "name": "renamed"}, scope="admin")
    assert series(database)[2:] == ["renamed||1", "renamed|release|11"]
    server.post_form(f"{LNT}/machines/1", {"action": "merge", "into": "other"}, scope="admin")
    server.post("/api/v1/rename/machine", {"old": "other", "new": "z"}, status=403)
    server.post("/api/v1/rename/machine", {"old": "other"}, status=400, scope="admin")
    assert not server.post("/api/v1/rename/machine", {"old": "other", "new": "z"}, scope="admin").json["joined"]
    assert series(database) == ["z||1 2", "z|release|11 12"]
    server.post("/api/v1/rename/test", {"old": "a", "new": "steady"}, status=409, scope="admin")
    server.request("DELETE", f"{LNT}/machines/z", scope="admin", status=200)
    assert series(database) == []


def test_search_takes_an_old_name_a_longer_hash_and_a_branch(perfledger, tmp_path, server):
    perfledger.run(
        "ingest", "--branch", "release", write(tmp_path / "a.json", report(1, [{"name": "old", "score": 1}]))
    )
    perfledger.run("rename", "test", "old", "new")
    assert [test["name"] for test in server.get("/api/v1/search?q=OLD").json["tests"]] == ["new"]
    perfledger.run("ingest", write(tmp_path / "b.json", report("abcdef12")))
    assert [run["order"] for run in server.get("/api/v1/search?q=ABCDEF1234").json["revisions"]] == ["abcdef12"]
    assert [machine["name"] for machine in server.get("/api/v1/search?q=releas").json["machines"]] == ["bot"]
