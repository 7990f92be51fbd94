"""Upkeep and slow hosts hold up no run, and a process that ends early leaves nothing behind."""

import concurrent.futures
import json
import os
import signal
import subprocess
import threading

import pytest

from support.db_fixtures import wait_until
from support.programs import WHOLE, Compiled, night_of
from support.recording import totals
from support.runs import NIGHTS, ingest, profile_of, report, stored_files, tar_of, write
from support.stalls import blocked_queries, descendants, locked, wait_for_lane

LNT = "/api/db_default/v4/nts"
QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


def tries_a_lock(database):
    return database.value(
        "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND query LIKE 'SELECT pg_try_adv%'"
    )


def test_a_prune_that_waits_for_a_backup_holds_up_no_run(perfledger, database, tmp_path):
    ingest(perfledger, NIGHTS[1])
    with locked(database, "lnt_copy"):
        backup = perfledger.start("db", "backup", tmp_path / "backup", **QUIET)
        wait_until(lambda: blocked_queries(database), "the backup to start")
        prune = perfledger.start("prune", "--recordings", 0, **QUIET)
        wait_until(lambda: tries_a_lock(database), "the prune to wait")
        ingest(perfledger, NIGHTS[2], 2)
        assert prune.poll() is None
    assert (backup.wait(120), prune.wait(120)) == (0, 0)
    assert len(stored_files(tmp_path / "data/store")) == 2 and perfledger.json("db", "check")["files"] == 2


def test_a_deletion_waits_for_no_run_that_is_being_stored(perfledger, database, tmp_path):
    ingest(perfledger, NIGHTS[2])
    with locked(database, "symbol_file"):
        slow = perfledger.start("ingest", "--machine", "slow", "--order", 1, NIGHTS[1], **QUIET)
        wait_until(lambda: blocked_queries(database), "the slow run to start")
        deletion = perfledger.start("delete", 1, **QUIET)
        wait_until(lambda: not perfledger.json("runs"), "the run to go")
    assert (slow.wait(120), deletion.wait(120)) == (0, 0)
    perfledger.run("worker", "--drain")
    assert [(run["machine"], run["order"]) for run in perfledger.json("runs")] == [("slow", "1")]
    assert len(stored_files(tmp_path / "data/store")) == 2 and perfledger.json("db", "check")["lost"] == []


def test_a_deletion_leaves_the_files_to_a_worker_while_a_backup_runs(perfledger, database, tmp_path):
    ingest(perfledger, NIGHTS[1])
    with locked(database, "lnt_machine"):
        backup = perfledger.start("db", "backup", tmp_path / "backup", **QUIET)
        wait_until(lambda: blocked_queries(database), "the backup to start")
        assert "a worker or the next `prune`" in perfledger.run("delete", 1).stderr
        assert len(stored_files(tmp_path / "data/store")) == 2
    assert backup.wait(120) == 0
    perfledger.run("worker", "--drain")
    assert stored_files(tmp_path / "data/store") == []


def test_a_late_run_does_not_wait_for_a_deletion_that_waits_for_a_repair(perfledger, database, tmp_path):
    app = Compiled(tmp_path / "app", 2)
    ingest(perfledger, night_of(tmp_path / "bare", [app], binaries=False), 20)
    perfledger.run("ingest", *[write(tmp_path / f"{order}.json", report(order)) for order in (10, 30)])
    perfledger.run("worker", "--drain")
    database.execute(
        """INSERT INTO job (kind, payload, housekeeping, tries, due_at)
        VALUES ('repair', '{"run": 1}', true, 1, now())"""
    )
    with locked(database, "symbol_file"):
        worker = perfledger.start("worker", "--drain", **QUIET)
        wait_until(lambda: blocked_queries(database) == 1, "the repair to start")
        deletion = perfledger.start("delete", 2, 1, **QUIET)
        wait_until(lambda: blocked_queries(database) == 2, "the deletion to wait")
        late = perfledger.start("ingest", write(tmp_path / "5.json", report(5)), **QUIET)
        wait_until(lambda: len(perfledger.json("runs")) == 4, "the late run")
    assert [each.wait(120) for each in (worker, deletion, late)] == [0, 0, 0]
    assert [run["order"] for run in perfledger.json("runs")] == ["5", "30"]


def test_a_submission_sends_what_is_pruned_during_its_upload(perfledger, serve, site):
    ingest(perfledger, NIGHTS[1])
    server = serve()

    def relay(handler):
        path, headers, body = site.posted[-1]
        if path.endswith("uploads"):
            perfledger.run("prune", "--recordings", 0)
        reply = server.request("POST", path, body, scope="submit", headers={"Content-Type": headers["Content-Type"]})
        handler.reply(reply.status, reply.text.encode())

    site.pages.update({"/api/v1/files/missing": relay, "/api/v1/uploads": relay})
    perfledger.env["PERFLEDGER_TOKEN"] = "any"
    assert "sent 2 of 2" in perfledger.run("submit", "--machine", "bot", "--order", 2, site.url, NIGHTS[1]).stderr
    wait_until(lambda: len(perfledger.json("runs")) == 2, "the run")
    assert totals(profile_of(perfledger, "bot@2"))["transform"] == 800


def test_a_deletion_that_is_held_up_holds_up_no_run(perfledger, database):
    ingest(perfledger, NIGHTS[1])
    with locked(database, "released_test"):
        deletion = perfledger.start("delete", 1, **QUIET)
        wait_until(lambda: blocked_queries(database), "the deletion to start")
        ingest(perfledger, NIGHTS[1], 2)
    assert deletion.wait(120) == 0
    assert totals(profile_of(perfledger, "bot@2"))["transform"] == 800 and perfledger.json("db", "check")["lost"] == []


@pytest.fixture
def held(site):
    """Makes pages that send half of their content, and the rest once `held.go` is set."""

    def page(content):
        def send(handler):
            handler.reply(200, content[: len(content) // 2], Content_Length=len(content))
            page.go.wait(120)
            handler.wfile.write(content[len(content) // 2 :])

        return send

    page.go = threading.Event()
    yield page
    page.go.set()


def states(program):
    return [job["state"] for job in program.json("jobs")]


def test_slow_downloads_hold_up_no_other_run(perfledger, serve, site, held):
    site.pages.update({"/slow.tgz": held(tar_of(NIGHTS[1])), "/quick.tgz": tar_of(NIGHTS[2])})
    for order in range(4):
        ingest(perfledger, f"{site.url}/slow.tgz", order, "--queue")
    ingest(perfledger, f"{site.url}/quick.tgz", 4, "--queue")
    ingest(perfledger, NIGHTS[2], 5, "--queue")
    serve("--workers", 1)
    wait_until(lambda: states(perfledger) == 4 * ["running"] + 2 * ["done"], "the quick runs")
    held.go.set()
    wait_until(lambda: states(perfledger) == 6 * ["done"], "the slow runs")
    assert {job["attempts"] for job in perfledger.json("jobs")} == {1}


def test_downloads_past_the_limit_wait_and_uploads_and_alerts_do_not(perfledger, serve, site, held):
    site.pages.update({"/slow.tgz": held(tar_of(NIGHTS[1])), "/hook": 204})
    for order in range(25):
        ingest(perfledger, f"{site.url}/slow.tgz", order, "--queue")
    ingest(perfledger, NIGHTS[2], 25, "--queue")
    perfledger.run("alert", "add", "ci", f"{site.url}/hook", "--on", "run")
    serve("--workers", 4)
    wait_until(lambda: site.posted, "the upload's alert")
    assert sorted(states(perfledger)[:26]) == ["done", "queued", *24 * ["running"]]
    held.go.set()
    wait_until(lambda: len(perfledger.json("runs")) == 26, "the slow runs", 120)


def test_a_prune_waits_for_s3_without_its_lock(on_mock_s3, mock_s3):
    ingest(on_mock_s3, NIGHTS[1])
    mock_s3.faults["DELETE"] = [lambda handler: handler.reply(503, Retry_After=250)]
    prune = on_mock_s3.start("prune", "--recordings", 0, **QUIET)
    wait_until(lambda: "DELETE" in mock_s3.requests, "the first deletion")
    ingest(on_mock_s3, NIGHTS[2], 2)
    assert prune.poll() is None
    prune.kill()
    prune.wait()
    mock_s3.faults["DELETE"] = [(503, "SlowDown")]
    assert on_mock_s3.json("prune")["files"] == 2 and len(mock_s3.objects) == 2


def test_deletions_that_wait_over_http_hold_up_no_large_submission(perfledger, serve, database, tmp_path):
    perfledger.run("ingest", *[write(tmp_path / f"{order}.json", report(order)) for order in (1, 2)])
    server = serve("--workers", 0)
    server.token("admin")
    with concurrent.futures.ThreadPoolExecutor() as pool, locked(database, "released_test"):
        deletions = [pool.submit(server.request, "DELETE", f"{LNT}/runs/{run}", scope="admin") for run in (1, 2)]
        wait_for_lane(server, "changes by admins", 1, 1)
        server.post(f"{LNT}/runs", json.dumps(report(3)) + " " * (17 << 20), 301)
    assert [deletion.result().status for deletion in deletions] == [200, 200]


def test_a_slow_debuginfod_holds_up_no_run(perfledger, serve, site, held, tmp_path):
    app = Compiled(tmp_path / "app", 2)
    site.pages[f"/buildid/{app.build_id}/debuginfo"] = held(app.content)
    ingest(perfledger, night_of(tmp_path / "bare", [app], binaries=False))
    serve("--workers", 1, "--debuginfod", site.url)
    wait_until(lambda: site.requests, "the question")
    ingest(perfledger, NIGHTS[2], 2, "--queue")
    wait_until(lambda: states(perfledger) == ["done"], "the run")
    held.go.set()
    wait_until(lambda: totals(profile_of(perfledger, 1, "app")) == WHOLE, "the repair")


def scratch_files(folder):
    return list(folder.rglob("perfledger-work-*"))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
@pytest.mark.parametrize("stage", ["download", "database", "submit", "backup"])
def test_a_signal_leaves_no_scratch_files(perfledger, database, site, held, tmp_path, stage, number):
    archive = write(tmp_path / "night.tgz", tar_of(NIGHTS[1]))
    site.pages["/night.tgz"] = site.pages["/api/v1/files/missing"] = held(archive.read_bytes())
    labels = ["--machine", "bot", "--order", 1]
    words = {
        "download": ["ingest", *labels, f"{site.url}/night.tgz"],
        "database": ["ingest", *labels, archive],
        "submit": ["submit", *labels, site.url, archive],
        "backup": ["db", "backup", tmp_path / "backup"],
    }[stage]
    perfledger.env.update(TMPDIR=str(tmp_path), PERFLEDGER_TOKEN="any")
    with locked(database, "symbol_file"):
        # A shell has its background jobs ignore SIGINT.
        process = perfledger.start(*words, **QUIET, preexec_fn=lambda: signal.signal(number, signal.SIG_DFL))
        wait_until(lambda: site.requests or blocked_queries(database), "the work to be under way")
        assert scratch_files(tmp_path)
        process.send_signal(number)
        assert process.wait(60) == -number
    assert scratch_files(tmp_path) == [] and perfledger.json("runs") == []


GATES = """
CREATE TABLE gate_0 (); CREATE TABLE gate_1 ();
CREATE FUNCTION pass_gate() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE 'SELECT FROM gate_' || (SELECT count(*) FROM lost_file);
    RETURN NEW;
END $$;
CREATE TRIGGER gate BEFORE INSERT ON lost_file FOR EACH ROW EXECUTE FUNCTION pass_gate()
"""


@pytest.fixture
def gated_night(perfledger, database, site, tmp_path):
    """
    Queues a night of three tests. The binaries of two are lost from the store, and while the worker notes the first
    and the second loss, it needs the tables gate_0 and gate_1, and its reading child waits for an answer.
    """
    programs = [Compiled(tmp_path / f"app{number}", number + 2) for number in range(3)]
    perfledger.run("add-symbols", *[program.path for program in programs[:2]])
    for path in stored_files(tmp_path / "data/store"):
        path.unlink()
    night = night_of(tmp_path / "night", programs, binaries=False)
    programs[2].copy(night / "app2")
    site.pages["/night.tgz"] = tar_of(night)
    ingest(perfledger, f"{site.url}/night.tgz", 1, "--queue")
    database.execute(GATES)


def kill_reading_child(worker, database, gate, number):
    waits = f"SELECT count(*) FROM pg_locks WHERE NOT granted AND relation = '{gate}'::regclass"
    wait_until(lambda: database.value(waits), "the child's question")
    # The fork server, the child's watcher, and the child.
    child = wait_until(lambda: len(family := descendants(worker.pid)) == 3 and family[2], "earlier children to end")
    os.kill(child, number)


def test_a_recording_that_crashes_the_child_fails_only_its_test(perfledger, database, gated_night):
    with locked(database, "gate_1"):
        with locked(database, "gate_0"):
            worker = perfledger.start("worker", "--drain", **QUIET)
            kill_reading_child(worker, database, "gate_0", signal.SIGABRT)
        kill_reading_child(worker, database, "gate_1", signal.SIGABRT)
    assert worker.wait(120) == 0
    (job,) = perfledger.json("jobs")
    assert job["attempts"] == 1 and sum("crashed (Aborted)" in text for text in job["result"]["warnings"]) == 1
    assert [perfledger.json("runs")[0][key] for key in ("profiles", "failed_profiles")] == [2, 1]
    assert totals(profile_of(perfledger, 1, "app2")) == WHOLE


@pytest.mark.parametrize("number, attempts", [(signal.SIGABRT, 1), (signal.SIGKILL, 2)])
def test_a_child_that_dies_once_costs_no_profile(perfledger, database, gated_night, number, attempts):
    with locked(database, "gate_0"):
        worker = perfledger.start("worker", "--drain", **QUIET)
        kill_reading_child(worker, database, "gate_0", number)
    assert worker.wait(120) == 0
    assert [(job["state"], job["attempts"]) for job in perfledger.json("jobs")] == [("done", attempts)]
    assert [perfledger.json("runs")[0][key] for key in ("profiles", "failed_profiles")] == [3, 0]
