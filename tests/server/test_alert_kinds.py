"""What an alert says of each kind of entry."""

import re

from support.bot_fixtures import nights

LEVEL = [1] * 12


def lines(hook):
    return [line for message in hook.messages for line in message["text"].splitlines()[1:] if "bisect" not in line]


def test_a_test_that_keeps_failing(bots, hook):
    hook.add()
    bots.store(nights(LEVEL))
    bots.send(nights([None] * 5, 13))
    assert lines(hook) == ["- a on bot: keeps failing"] and hook.told == [("bot", "a", "13")]


def test_a_change_of_processor(bots, hook):
    hook.add()
    bots.store(nights([{f"t{n}": n + 1 for n in range(20)}] * 12), cpu="A")
    bots.send(nights([{f"t{n}": 1.18 * (n + 1) for n in range(20)}] * 6, 13), cpu="B")
    (line,) = lines(hook)
    assert re.fullmatch(
        r"- \(all tests\) on bot: execution_time \+1[78]\.\d%, as the machine's cpu changed from A to B", line
    )


def test_a_drift_is_told_once_long_after_it_began(bots, hook):
    hook.add()
    bots.send(nights([1.002**night for night in range(45)]))
    (line,) = lines(hook)
    first, last = re.fullmatch(
        r"- a on bot: execution_time \+[\d.]+% in a slow drift from (\d+) to (\d+)", line
    ).groups()
    assert int(last) - int(first) > 10 and "bisect" not in hook.messages[0]["text"]


def test_a_huge_ratio_is_written_out(bots, hook):
    hook.add()
    bots.store(nights(LEVEL))
    bots.send(nights([1060] * 3, 13))
    assert re.fullmatch(r"- a on bot: execution_time ×10\d\d", lines(hook)[0])


def test_a_drift_in_a_backfill_is_not_told_when_it_goes_on(perfledger, bots, hook):
    hook.add()
    bots.store({order: 1.002**order for order in range(45, 0, -1)})
    bots.send({order: 1.002**order for order in range(46, 52)})
    assert [row["kind"] for row in perfledger.json("regressions")] == ["drift"] and not hook.messages


def test_a_waiting_message_follows_its_regression_when_the_run_is_deleted(perfledger, bots, hook):
    hook.add()
    bots.store(nights(LEVEL + [1.2] * 4))
    (entry,) = perfledger.json("regressions")
    perfledger.run("delete", "bot@13")
    perfledger.run("regressions")
    bots.send({17: 1.2})
    (message,) = hook.messages
    assert message["order"] == "14" and [row["id"] for row in message["regressions"]] == [entry["id"]]


def test_a_merged_machines_regression_is_not_told_again(bots, hook, server):
    hook.add()
    bots.store({1: 1}, machine="new")
    bots.store(nights(LEVEL + [1.2] * 3, 2), machine="old")
    bots.drain()
    server.post_form("/api/db_default/v4/nts/machines/2", {"action": "merge", "into": "new"}, scope="admin")
    bots.send({17: 1.2}, machine="new")
    assert hook.told == [("old", "a", "14")]
