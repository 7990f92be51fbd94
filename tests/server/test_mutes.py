"""Muting a test, and what a mute outlives."""

from support.runs import ingest_nights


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
