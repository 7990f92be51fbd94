"""pull-lnt keeps LNT's machines apart, whatever their names, and every run on its own."""

import random
import subprocess

import pytest

from support.lnt_fixtures import API
from support.program import ROOT, Program
from support.runs import report, write


def night(order, value, **machine):
    """A report that its one number tells from all others."""
    start = f"2026-03-01 02:{value // 60:02}:{value % 60:02}"
    content = report(order, [{"name": "a", "execution_time": [value, 0.1]}], start=start, **machine)
    content["run"]["end_time"] = start
    return content


SPLIT = [night(1, 1, os="a"), night(2, 2, os="a"), night(3, 3, os="a")]
SPLIT += [night(3, 4, os="b", cpu="new"), night(4, 5, os="b", cpu="new")]
APART = [("bot", {"os": "a"}, [("1", 1), ("2", 2), ("3", 3)]), ("bot", {"os": "b", "cpu": "new"}, [("3", 4), ("4", 5)])]


def fill(lnt, reports):
    for content in reports:
        lnt.submit(content)


def pull(perfledger, lnt, *options, **expected):
    return perfledger.run("pull-lnt", "--no-profiles", *options, lnt.url, **expected)


def ingest(perfledger, tmp_path, *reports):
    for content in reports:
        perfledger.run("ingest", write(tmp_path / "report.json", content))


def machines_here(database):
    """(name, fields, [(order, number)]) for each machine, oldest first."""
    runs = database.query(
        "SELECT machine_id, o.name, numbers[1] AS number FROM run JOIN run_order o ON o.id = order_id"
        " JOIN result ON run_id = run.id ORDER BY position, 3"
    )
    return [
        (row["name"], row["fields"], [(run["name"], run["number"]) for run in runs if run["machine_id"] == row["id"]])
        for row in database.query("SELECT * FROM machine ORDER BY id")
    ]


def test_namesakes_stay_apart_through_changes(perfledger, database, lnt):
    fill(lnt, SPLIT)
    assert "copied 5 runs" in pull(perfledger, lnt).stdout
    assert machines_here(database) == APART
    assert pull(perfledger, lnt).stdout == "copied 0 runs with 0 profiles; 5 were here already\n"

    lnt.submit(night(3, 6, os="a"), merge="replace")
    lnt.submit(night(4, 7, os="b"))
    lnt.submit(night(5, 8, os="c"), select_machine="update")
    assert "copied 3 runs" in pull(perfledger, lnt).stdout
    assert machines_here(database) == [
        ("bot", {"os": "a"}, [("1", 1), ("2", 2), ("3", 6)]),
        ("bot", {"os": "c", "cpu": "new"}, [("3", 4), ("4", 5), ("4", 7), ("5", 8)]),
    ]
    assert database.query("SELECT before, after FROM machine_change") == [{"before": "b", "after": "c"}]


@pytest.mark.parametrize("submitted", [[0, 1, 3], [3, 4], [2], [2, 4]])
def test_runs_that_were_also_submitted_here_are_not_copied(perfledger, database, lnt, tmp_path, submitted):
    fill(lnt, SPLIT)
    ingest(perfledger, tmp_path, *(SPLIT[index] for index in submitted))
    own = database.query("SELECT id, stored_at FROM run")
    assert f"; {len(submitted)} were here already" in pull(perfledger, lnt).stdout
    assert sorted(machines_here(database), key=lambda machine: machine[2]) == APART
    assert all(run in database.query("SELECT id, stored_at FROM run") for run in own)


def test_a_bot_that_submits_to_both_follows_the_split(perfledger, database, mock_lnt, tmp_path):
    fill(mock_lnt, SPLIT[:3])
    pull(perfledger, mock_lnt)
    fill(mock_lnt, SPLIT[3:])
    ingest(perfledger, tmp_path, SPLIT[4], night(5, 6, os="b"))
    assert "moved 2 runs" in pull(perfledger, mock_lnt).stdout
    assert machines_here(database) == [APART[0], (*APART[1][:2], [*APART[1][2], ("5", 6)])]


def test_another_run_at_the_order_is_kept_and_lnts_is_named(perfledger, database, mock_lnt, tmp_path):
    fill(mock_lnt, [night(1, 1), night(2, 2)])
    ingest(perfledger, tmp_path, night(1, 9), night(2, 2))
    assert "LNT's run 1 was not copied: bot@1 is the run 1 here" in pull(perfledger, mock_lnt).stderr
    mock_lnt.submit(night(2, 3), merge="replace")
    assert "LNT's run 2 was not copied" in pull(perfledger, mock_lnt).stderr
    assert machines_here(database) == [("bot", {}, [("1", 9), ("2", 2)])]


def test_a_run_without_results_replaces_no_copy(perfledger, database, mock_lnt):
    fill(mock_lnt, [night(1, 1)])
    pull(perfledger, mock_lnt)
    mock_lnt.submit({**night(1, 2), "tests": []}, merge="replace")
    assert "LNT's run 1 has no results now" in pull(perfledger, mock_lnt).stderr
    assert machines_here(database) == [("bot", {}, [("1", 1)])]


def test_namesakes_with_equal_fields(perfledger, database, mock_lnt, tmp_path):
    fill(mock_lnt, [night(1, 1, os="a"), night(1, 2, os="b"), night(2, 3, os="b")])
    mock_lnt.machines[2]["os"] = "a"
    ingest(perfledger, tmp_path, night(1, 2, os="a"))
    pull(perfledger, mock_lnt)
    assert machines_here(database) == [("bot", {"os": "a"}, [("1", 1)]), ("bot", {"os": "a"}, [("1", 2), ("2", 3)])]


def test_machine_picks_all_of_a_name_and_names_an_unknown_one(perfledger, database, mock_lnt):
    fill(mock_lnt, [*SPLIT, night(1, 6, machine="other")])
    assert "'typo'" in pull(perfledger, mock_lnt, "--machine", "bot", "--machine", "typo", status=1).stderr
    assert machines_here(database) == APART


@pytest.mark.parametrize("broken", [1, 3, 4])
def test_a_run_that_failed_is_named_and_comes_next_time(perfledger, database, mock_lnt, broken):
    fill(mock_lnt, SPLIT)
    mock_lnt.pages[f"{API}/runs/{broken}"] = 404
    assert f"LNT's run {broken}" in pull(perfledger, mock_lnt, status=1).stderr
    mock_lnt.pages.clear()
    pull(perfledger, mock_lnt)
    assert machines_here(database) == APART


def test_pulls_at_once(perfledger, database, mock_lnt):
    fill(mock_lnt, SPLIT)
    pulls = [perfledger.start("pull-lnt", "--no-profiles", mock_lnt.url, stdout=subprocess.DEVNULL) for _ in range(3)]
    assert [each.wait(timeout=120) for each in pulls] == [0, 0, 0]
    assert machines_here(database) == APART


def test_a_renamed_machine_is_the_same_and_a_reused_id_is_not(perfledger, database, mock_lnt):
    fill(mock_lnt, [night(1, 1), night(1, 2, machine="short-lived")])
    pull(perfledger, mock_lnt)
    mock_lnt.machines[1]["name"] = "retired"
    del mock_lnt.machines[2], mock_lnt.runs[2]
    fill(mock_lnt, [night(1, 3), night(2, 4, machine="retired")])
    pull(perfledger, mock_lnt)
    assert machines_here(database) == [
        ("retired", {}, [("1", 1), ("2", 4)]),
        ("short-lived", {}, [("1", 2)]),
        ("bot", {}, [("1", 3)]),
    ]


def test_what_was_merged_renamed_or_deleted_here_stays_so(server, perfledger, database, mock_lnt):
    fill(mock_lnt, [*SPLIT, night(1, 6, machine="other")])
    pull(perfledger, mock_lnt)
    server.post_form(f"{API}/machines/1", {"action": "merge", "into": 2}, scope="admin")
    server.post_form(f"{API}/machines/2", {"action": "rename", "name": "one"}, scope="admin")
    server.request("DELETE", f"{API}/machines/other", scope="admin", status=200)
    mock_lnt.submit(night(3, 7, os="a"), merge="replace")
    pull(perfledger, mock_lnt)
    assert [(name, runs) for name, _, runs in machines_here(database)] == [
        ("one", [("1", 1), ("2", 2), ("3", 4), ("3", 7), ("4", 5)])
    ]


@pytest.mark.parametrize("seed", range(4))
def test_in_any_history_each_run_comes_once_to_its_own_machine(perfledger, database, mock_lnt, seed):
    def machine_by_number():
        return {run["tests"][0]["execution_time"][0]: run["machine"]["id"] for run in mock_lnt.runs.values()}

    rng, ever = random.Random(seed), {}
    for value in range(1, 41):
        content = night(rng.randint(1, 6), value, machine=rng.choice(["bot", "bot", "other"]), os=rng.choice("abcd"))
        mock_lnt.submit(content, rng.choice(["split", "update"]), rng.choice(["append", "replace"]))
        ever.update(machine_by_number())
        if value % 8 == 0:
            pull(perfledger, mock_lnt)
    here = [[number for _, number in runs] for _, _, runs in machines_here(database)]
    assert sorted([*{ever[number] for number in numbers}] for numbers in here) == [[id] for id in mock_lnt.machines]
    assert all(sum(here, []).count(number) == 1 for number in machine_by_number())


@pytest.mark.parametrize("deleted", [None, 2, 3])
def test_a_database_with_merged_namesakes_comes_right(cluster, mock_lnt, tmp_path, deleted):
    """It is filled as version 0009 of the schema had it: one machine, and the second run at order 3 left out."""
    fill(mock_lnt, SPLIT)
    database = cluster.create(migrated=False)
    database.execute("CREATE TABLE schema_migration (name text PRIMARY KEY, applied_at timestamptz DEFAULT now())")
    for path in sorted((ROOT / "db" / "migrations").glob("000*.sql")):
        database.execute(f"{path.read_text()}; INSERT INTO schema_migration VALUES ('{path.name}')")
    database.execute(
        f"""
        INSERT INTO machine (suite_id, name, fields) VALUES (1, 'bot', '{{"os": "b", "cpu": "new"}}');
        INSERT INTO test (suite_id, name) VALUES (1, 'a');
        INSERT INTO run_order (suite_id, name) SELECT 1, generate_series(1, 4);
        INSERT INTO run (machine_id, order_id, position, tests, profiles, failed_profiles, start_time, end_time,
            order_time, fields, machine_fields)
        SELECT 1, n, n, 1, 0, 0, now(), now(), now(), '{{}}', CASE n WHEN 4 THEN fields ELSE '{{"os": "a"}}' END
        FROM machine, generate_series(1, 4) n;
        INSERT INTO result SELECT id, 1, '{{2}}', '{{0}}', ARRAY[id + id / 4], '{{}}' FROM run;
        INSERT INTO machine_change (machine_id, run_id, time, field, before, after)
        VALUES (1, 4, now(), 'os', '"a"', '"b"');
        INSERT INTO lnt_copy
        SELECT '{mock_lnt.url}{API}', n, format('2026-03-01T02:00:0%s 2026-03-01T02:00:0%1$s', n),
            (ARRAY[1, 2, 3, NULL, 4])[n]
        FROM generate_series(1, 5) n;
        DELETE FROM run WHERE id = {deleted or 0};
        """
    )
    perfledger = Program(PERFLEDGER_DB=database.conninfo, PERFLEDGER_DATA=tmp_path)
    assert pull(perfledger, mock_lnt).stdout.startswith(
        "copied 1 run with 0 profiles; 4 were here already\nmoved 1 run"
    )
    assert machines_here(database) == [(*each[:2], [run for run in each[2] if run[1] != deleted]) for each in APART]
    assert database.query("SELECT * FROM machine_change") == []
    assert perfledger.json("show", "bot@latest")["run"]["id"] == 4

    mock_lnt.requests.clear()
    assert pull(perfledger, mock_lnt).stdout == "copied 0 runs with 0 profiles; 5 were here already\n"
    assert not [path for path in mock_lnt.requests if "/runs/" in path]
