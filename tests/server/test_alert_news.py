"""Each regression is told once, and a backfill, a pull or an upgrade tells of none."""

import datetime
import random

import pytest

from support.bot_fixtures import Bots, days_ago, nights
from support.program import Program

LEVEL = [1] * 12
STEP = LEVEL + [1.2] * 3


def staircase(order):
    """Four tests, each of which gets slower at an order of its own."""
    return {f"t{step}": 1.2 if order >= step else 1 for step in (10, 20, 30, 37)}


def test_later_regressions_at_a_revision_are_told_and_earlier_ones_are_not_repeated(bots, hook):
    hook.add()
    for machine in ("fast", "slow"):
        bots.store(nights(STEP), machine=machine)
        bots.drain()
    bots.send({16: 1.2}, machine="fast")
    assert hook.told == [("fast", "a", "13"), ("slow", "a", "13")]
    assert [message["count"] for message in hook.messages] == [1, 1]


def test_a_retry_repeats_its_regressions_and_takes_no_others(perfledger, bots, hook, site):
    site.pages["/hook"] = 400
    hook.add()
    bots.store(nights(STEP), machine="fast")
    bots.drain()
    site.pages["/hook"] = 200
    bots.store(nights(STEP), machine="slow")
    bots.drain()
    (failed,) = perfledger.json("jobs", "--state", "failed")
    perfledger.run("retry", failed["id"])
    bots.drain()
    first, other, again = hook.messages
    assert (first["id"], first["regressions"]) == (again["id"], again["regressions"])
    assert [row["machine"] for row in first["regressions"] + other["regressions"]] == ["fast", "slow"]


def test_gathering_joins_machines_and_drops_a_test_that_is_muted_meanwhile(perfledger, database, bots, hook):
    hook.add("--gather", 3600)
    for machine in ("one", "two", "flaky"):
        bots.store(nights(STEP), machine=machine)
        perfledger.run("regressions")
    perfledger.run("mute", "a", "--machine", "flaky")
    database.execute("UPDATE job SET due_at = now()")
    bots.drain()
    assert len(hook.messages) == 1 and hook.told == [("one", "a", "13"), ("two", "a", "13")]


def test_a_regression_that_is_bisected_afterwards_is_not_told_again(perfledger, bots, hook):
    hook.add()
    bots.store(nights(STEP, 10, 10))
    bots.drain()
    bots.send({125: 1.2, 122: 1, 124: 1.2, 123: 1, 160: 1.2})
    assert [row["order"] for row in perfledger.json("regressions")] == ["124"]
    assert hook.told == [("bot", "a", "130")]


def test_what_a_bisection_confirms_is_told_with_the_next_night(bots, hook):
    hook.add()
    bots.store(nights(LEVEL + [1.2], 100, 100))
    bots.drain()
    bots.send({order: 1.2 for order in (1250, 1225, 1212, 1206, 1203, 1201)})
    assert not hook.told
    bots.send({1400: 1.2})
    assert hook.told == [("bot", "a", "1201")]


def test_a_bisecting_run_before_the_analysis_does_not_hide_the_night(bots, hook):
    hook.add()
    bots.store(nights(STEP, 10, 10) | {55: 1})
    bots.drain()
    assert hook.told == [("bot", "a", "130")]


def test_nights_that_overtake_each_other_are_live(bots, hook):
    hook.add()
    bots.send({order: 1.2 if order >= 13 else 1 for pair in range(1, 17, 2) for order in (pair + 1, pair)})
    assert hook.told == [("bot", "a", "13")]


def test_queued_nights_count_in_the_sequence_of_their_acceptance(perfledger, database, bots, hook):
    hook.add("--on", "both")
    bots.store(nights(LEVEL))
    bots.drain()
    bots.store({13: 1.2, 14: 1.2, 15: 1.2}, "--queue")
    database.execute("UPDATE job SET due_at = now() + '1 h' WHERE id = (SELECT min(job_id) FROM job_place)")
    bots.drain()
    database.execute("UPDATE job SET due_at = now()")
    bots.drain()
    assert [run["order"] for run in sorted(perfledger.json("runs"), key=lambda run: run["id"])][-1] == "13"
    assert sorted(int(message["run"]["order"]) for message in hook.messages if "run" in message) == list(range(1, 16))
    assert len(hook.told) == 1


def test_nothing_is_lost_while_no_worker_runs(bots, hook):
    hook.add()
    bots.store(nights(LEVEL + [1.2] * 24), dates=lambda order: days_ago(36 - order))
    bots.drain()
    assert hook.told == [("bot", "a", "13")]


@pytest.mark.parametrize("dates", [None, lambda _: days_ago(0)], ids=["old dates", "no dates"])
def test_a_shuffled_backfill_is_quiet_and_so_are_the_nights_after_it(bots, hook, dates):
    hook.add()
    bots.send({order: staircase(order) for order in random.Random(1).sample(range(1, 43), 42)}, dates=dates)
    for order in range(43, 47):
        levels = staircase(order) | {"t10": 1.5 if order >= 44 else 1.2}
        bots.send({order: levels}, dates=lambda _: days_ago(0) + datetime.timedelta(hours=1))
    assert hook.told == [("bot", "t10", "44")]


def test_a_backfill_that_starts_in_order_by_chance_is_quiet(bots, hook):
    hook.add()
    bots.send({order: staircase(order) for order in (2, 5, 8, 33, 40, 15)})
    assert not hook.messages


def test_a_backfill_behind_a_live_machine_is_quiet(bots, hook):
    hook.add("--on", "both")
    bots.send({41: staircase(41)}, dates=lambda _: days_ago(1))
    bots.store({order: staircase(order) for order in range(1, 41)})
    bots.send({42: staircase(42)}, dates=lambda _: days_ago(0))
    assert [message["subject"].split(":")[0] for message in hook.messages] == ["bot@41", "bot@42"]


def test_a_backfill_in_one_go_tells_only_of_its_end(bots, hook):
    hook.add()
    bots.store({order: staircase(order) for order in range(1, 41)})
    bots.send({41: staircase(41)})
    assert hook.told == [("bot", "t30", "30"), ("bot", "t37", "37")]


def test_a_pull_tells_of_nothing_but_a_live_night_confirms_its_last(perfledger, bots, hook, mock_lnt):
    def levels(order):
        return staircase(order) | {"last": 1.2 if order >= 40 else 1}

    hook.add("--on", "both")
    for order in range(1, 41):
        mock_lnt.submit(bots.report(order, levels(order), date=days_ago(41 - order)))
    perfledger.run("pull-lnt", "--no-profiles", mock_lnt.url)
    bots.drain()
    assert not hook.messages and len(perfledger.json("regressions", "--verdict", "regressed")) == 5
    bots.send({order: levels(order) for order in (41, 42)})
    assert hook.told == [("bot", "last", "40")]


def test_a_new_alert_hears_of_what_is_confirmed_from_then_on(bots, hook):
    def levels(order):
        return {"old": 1.2 if order >= 12 else 1, "new": 1.2 if order >= 15 else 1}

    bots.store({order: levels(order) for order in range(1, 16)})
    bots.drain()
    hook.add()
    bots.send({order: levels(order) for order in (16, 17)})
    assert hook.told == [("bot", "new", "15")]


# Each test got slower at the order that its name gives. The message for 37 was sent, and that for 38 is waiting.
BEFORE_THE_UPGRADE = """
INSERT INTO alert (name, format, url, secret, mail_to, on_run, on_regression, gather, created_at)
VALUES ('ci', 'json', '{url}/hook', 'key', '{{}}', false, true, 0, '2019-01-01');
INSERT INTO machine (suite_id, name, fields) VALUES (1, 'bot', '{{}}');
INSERT INTO run_order (suite_id, name) SELECT 1, n FROM generate_series(1, 40) n;
INSERT INTO test (suite_id, name) SELECT 1, unnest('{{10, 30, 37, 38, 40}}'::text[]);
INSERT INTO run (machine_id, order_id, position, tests, profiles, failed_profiles, start_time, end_time, order_time,
                 stored_at, fields, machine_fields)
SELECT 1, n, n, 5, 0, 0, time, time, time, time, '{{}}', '{{}}'
FROM generate_series(1, 40) n, LATERAL (SELECT now() - (41 - n) * interval '1 day' AS time) night;
INSERT INTO result
SELECT run.id, test.id, '{{2}}', '{{0}}',
       ARRAY[CASE WHEN position >= name::int THEN 1.2 ELSE 1 END + sin(position * 7 + test.id) / 500], '{{}}'
FROM run, test;
INSERT INTO step (machine_id, test_id, metric, order_id, previous_order_id, before, after, verdict, status,
                  same_binary, confirmed_at)
SELECT 1, id, 'execution_time', name::int, name::int - 1, 1, 1.2, 'regressed', 'confirmed', false, now()
FROM test WHERE name IN ('37', '38');
INSERT INTO alert_notice (alert_id, order_id) VALUES (1, 37), (1, 38);
INSERT INTO job (kind, payload, housekeeping, tries, due_at) VALUES ('alert', '{{"notice": 2}}', false, 1, now());
"""


def test_an_upgrade_repeats_nothing_and_loses_nothing(cluster, hook, site, tmp_path):
    old = cluster.create_as_of(11)
    old.execute(BEFORE_THE_UPGRADE.format(url=site.url))
    bots = Bots(Program(PERFLEDGER_DB=old.conninfo, PERFLEDGER_DATA=tmp_path / "old"), tmp_path)
    bots.send(nights([dict.fromkeys(("10", "30", "37", "38", "40"), 1.2)] * 3, 41))
    assert "30" in [row["test"] for row in bots.program.json("regressions")]
    assert hook.told == [("bot", "38", "38"), ("bot", "40", "40")]
    cluster.drop(old)
