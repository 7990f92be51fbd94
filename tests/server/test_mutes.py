"""Muting a test, and what a mute outlives."""

from support.bot_fixtures import nights
from support.program import Program
from support.runs import ingest_nights

STEP = [1] * 12 + [1.2] * 3
LNT = "/api/db_default/v4/nts"


def muted(program):
    return [(row["test"], row["machine"], row["reason"]) for row in program.json("mutes")]


def test_a_test_is_muted_on_one_machine_or_on_all(perfledger, tmp_path):
    for machine in ("bot", "other"):
        ingest_nights(perfledger, tmp_path, [1], machine=machine)
    perfledger.run("mute", "a", "--machine", "bot", "--reason", "flaky")
    perfledger.run("mute", "a", "--machine", "bot")
    perfledger.run("mute", "steady")
    assert muted(perfledger) == [("a", "bot", "flaky"), ("steady", None, None)]
    assert [row["test"] for row in perfledger.json("mutes", "--machine", "other")] == ["steady"]
    assert "flaky" in perfledger.run("mutes").stdout

    assert "typo" in perfledger.fails("mute", "typo")
    assert "typo" in perfledger.fails("mute", "a", "--machine", "typo")
    assert "limit of 2000" in perfledger.fails("mute", "a", "--reason", "x" * 2001)
    assert "not muted on other" in perfledger.fails("unmute", "a", "--machine", "other")
    assert "on all machines" in perfledger.fails("unmute", "steady", "--machine", "bot")
    perfledger.run("unmute", "a")
    assert muted(perfledger) == [("steady", None, None)]


def test_a_muted_test_is_neither_told_nor_open_and_keeps_its_entries(perfledger, bots, hook):
    hook.add()
    for machine in ("bot", "other"):
        bots.store(nights(STEP), machine=machine)
    perfledger.run("mute", "a", "--machine", "bot")
    bots.drain()

    def listed(*options):
        return sorted((row["machine"], row["muted"]) for row in perfledger.json("regressions", *options))

    assert listed() == [("bot", True), ("other", False)]
    assert (listed("--state", "open"), listed("--state", "muted")) == ([("other", False)], [("bot", True)])
    assert "new, muted" in perfledger.run("regressions").stdout
    perfledger.run("unmute", "a")
    bots.send({16: 1.2})
    assert listed("--state", "open") == [("bot", False), ("other", False)]
    assert hook.told == [("other", "a", "13")]


def test_a_mute_follows_its_machine_and_outlives_its_runs(perfledger, bots, server):
    for order, machine in enumerate(("bot", "other"), 1):
        bots.store({order: 1}, machine=machine)
    perfledger.run("mute", "a", "--machine", "bot", "--reason", "flaky")
    server.post_form(f"{LNT}/machines/1", {"action": "rename", "name": "renamed"}, scope="admin")
    assert muted(perfledger) == [("a", "renamed", "flaky")]
    server.post_form(f"{LNT}/machines/1", {"action": "merge", "into": "other"}, scope="admin")
    assert muted(perfledger) == [("a", "other", "flaky")]
    perfledger.run("delete", 1, 2)
    bots.store(nights(STEP), machine="other")
    assert [row["muted"] for row in perfledger.json("regressions")] == [True]


def test_a_backup_holds_the_mutes(perfledger, bots, cluster, tmp_path):
    bots.store({1: 1})
    perfledger.run("mute", "a", "--reason", "flaky")
    perfledger.run("db", "backup", tmp_path / "backup")
    fresh = cluster.create()
    restored = Program(HOME=tmp_path, PERFLEDGER_DATA=tmp_path / "restored", PERFLEDGER_DB=fresh.conninfo)
    restored.run("db", "restore", tmp_path / "backup")
    assert muted(restored) == [("a", None, "flaky")]
    cluster.drop(fresh)


def test_a_name_in_two_suites_needs_its_suite(perfledger, bots, tmp_path):
    schema = tmp_path / "suite.yaml"
    schema.write_text(
        "format_version: '2'\nname: second\nmetrics: [{name: execution_time, type: Real}]\n"
        "run_fields: [{name: llvm_project_revision, order: true}]\n"
    )
    perfledger.run("suite", "add", schema)
    bots.store({1: 1})
    bots.store({1: 1}, "--suite", "second", machine="other")
    assert "nts, second" in perfledger.fails("mute", "a")
    perfledger.run("mute", "a", "--machine", "other")
    perfledger.run("mute", "a", "--suite", "nts")
    assert "nts, second" in perfledger.fails("unmute", "a")
    perfledger.run("unmute", "a", "--suite", "nts")
    assert [row["suite"] for row in perfledger.json("mutes")] == ["second"]


def test_the_api_mutes_and_unmutes(perfledger, bots, server):
    bots.store({1: 1})
    server.post("/api/v1/mutes", {"test": "a"}, scope=None, status=401)
    for body in ({}, {"test": 1}, {"test": "a", "machine": 1}, {"test": "a", "machines": "bot"}):
        server.post("/api/v1/mutes", body, status=400)
    server.post("/api/v1/mutes", {"test": "typo"}, status=404)
    server.post("/api/v1/mutes", {"test": "a", "reason": "flaky"})
    (row,) = server.get("/api/v1/mutes").json
    assert [row] == perfledger.json("mutes") and (row["machine"], row["reason"]) == (None, "flaky")
    server.post("/api/v1/mutes/remove", row)
    assert not muted(perfledger)


def test_a_runs_message_only_counts_a_muted_test(perfledger, bots, hook):
    bots.store(nights([{"a": 1, "b": 1}] * 12))
    perfledger.run("mute", "a")
    hook.add("--on", "run")
    bots.send({13: {"a": 1.2, "b": 1.2}})
    (message,) = hook.messages
    assert message["subject"] == "bot@13: 1 regressed and 0 improved of 3 tests since 12, and 1 muted regressed"
    assert [test["name"] for test in message["regressed"]] == ["b"]
