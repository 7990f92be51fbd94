"""What is acknowledged is kept, and what cannot be kept is refused at once."""

import datetime
import gzip
import math
import random
import subprocess

import pytest

from support.program import FIXTURES, Program
from support.recording import Recording
from support.runs import NIGHTS, ingest, report, write


def timed(path, seconds, order=1, **more):
    return write(path, report(order, [{"name": "a", "execution_time": seconds}], **more))


def times(database):
    return [row["value"] for row in database.query("SELECT value FROM metric_samples ORDER BY run")]


def drain(program):
    program.run("worker", "--drain", "--jobs", 4)
    assert {job["state"] for job in program.json("jobs")} <= {"done"}


@pytest.mark.parametrize("workers", [0, 2])
def test_of_simultaneous_submits_of_one_order_one_is_accepted(serve, database, tmp_path, workers):
    server = serve("--workers", workers)
    bot = Program(PERFLEDGER_TOKEN=server.token(), TMPDIR=tmp_path)
    words = ["submit", server.url]
    bots = [bot.start(*words, timed(tmp_path / f"{n}.json", n), stderr=subprocess.PIPE, text=True) for n in range(6)]
    said = [each.communicate(timeout=120)[1] for each in bots]
    (accepted,) = [n for n, each in enumerate(bots) if each.returncode == 0]
    assert sum("Duplicate" in text for text in said) == 5
    drain(server.program)
    assert times(database) == [accepted]


def test_a_queued_run_holds_its_place_against_every_door(serve, site, database, tmp_path):
    server = serve("--workers", 0, "--allow-source", site.url)
    program, second = server.program, timed(tmp_path / "second.json", 2)
    program.run("ingest", "--queue", timed(tmp_path / "first.json", 1))
    assert "Duplicate" in program.fails("ingest", second)
    assert "Duplicate" in program.fails("ingest", "--queue", second)
    assert "job 1 is yet to store" in program.fails("ingest", "--merge", "replace", second)
    assert "Duplicate" in server.post_form("/submitRun", {"input_data": second.read_text()}, status=None).text
    hook = {"url": f"{site.url}/night.json", "machine": "bot", "order": "1"}
    assert "Duplicate" in server.post("/hooks/run", hook, status=409).text
    drain(program)
    assert "Duplicate" in server.post("/hooks/run", hook, status=409).text
    assert times(database) == [1]


def test_a_failed_job_gives_up_its_place(perfledger, site, database, tmp_path):
    ingest(perfledger, f"{site.url}/absent.json", 1, "--queue")
    assert "Duplicate" in perfledger.fails("ingest", "--queue", timed(tmp_path / "a.json", 1))
    perfledger.run("worker", "--drain")
    perfledger.run("ingest", "--queue", tmp_path / "a.json")
    site.pages["/absent.json"] = timed(tmp_path / "b.json", 2).read_bytes()
    perfledger.run("retry", 1)
    perfledger.run("worker", "--drain")
    assert times(database) == [1]


@pytest.mark.parametrize("seed", range(3))
def test_many_workers_keep_the_order_in_which_runs_were_accepted(perfledger, database, tmp_path, seed):
    rng, expected = random.Random(seed), []
    for number in range(10):
        merge = rng.choice(["replace", "append", "append"]) if number else "reject"
        # The earlier ones take longer.
        filler = [{"name": f"filler{n}"} for n in range(2000 - 200 * number)]
        path = write(tmp_path / "run.json", report(1, [{"name": "a", "execution_time": number}, *filler]))
        perfledger.run("ingest", "--queue", "--merge", merge, path)
        expected = [number] if merge == "replace" else [*expected, number]
    drain(perfledger)
    assert sorted(times(database)) == expected


@pytest.mark.parametrize("tests", [[], [{"name": "a"}], [{"name": "a", "hash": "ab", "score": math.nan}]])
@pytest.mark.parametrize("options", [(), ("--queue",)])
def test_a_run_without_results_replaces_none_that_has_them(perfledger, database, tmp_path, tests, options):
    empty = write(tmp_path / "empty.json", report(1, tests))
    perfledger.run("ingest", *options, timed(tmp_path / "full.json", 1))
    assert "no results" in perfledger.fails("ingest", *options, "--merge", "replace", empty)
    drain(perfledger)
    assert "no results" in perfledger.fails("ingest", *options, "--merge", "replace", empty)
    assert times(database) == [1]
    for _ in range(2):
        perfledger.run("ingest", "--order", 2, "--merge", "replace", empty)


@pytest.mark.parametrize("content", [b"", Recording().as_file()], ids=["unreadable", "no samples"])
def test_a_recording_without_samples_is_no_result(perfledger, tmp_path, content):
    ingest(perfledger, NIGHTS[1])
    write(tmp_path / "night/report.json", report(1, []))
    write(tmp_path / "night/regress.perf_data", content)
    for options in [(), ("--queue",)]:
        assert "no results" in perfledger.fails("ingest", *options, "--merge", "replace", tmp_path / "night")
    assert perfledger.json("runs")[0]["profiles"] == 1


def test_a_token_sends_only_its_own_machines(serve, site, database, tmp_path):
    server = serve("--workers", 0, "--allow-source", site.url)
    program = server.program
    token = program.run("token", "create", "arm", "--machine", "arm-*").stdout.strip()
    bot = Program(PERFLEDGER_TOKEN=token, TMPDIR=tmp_path)
    as_bot = {"scope": None, "headers": {"AuthToken": token}}
    assert program.json("token", "list")[0]["machines"] == "arm-*"
    for machine, allowed in [("arm-1", True), ("x86", False), ("not-arm-1", False)]:
        paths = {order: timed(tmp_path / f"{order}.json", 1, order, machine=machine) for order in range(1, 5)}
        site.pages[f"/{machine}.json"] = paths[4].read_bytes()
        bot.run("submit", server.url, paths[1], status=0 if allowed else 1)
        reply = server.post_form("/submitRun", {"input_data": paths[2].read_text()}, status=None, **as_bot)
        assert ("only for the machines arm-*" in reply.text) != allowed
        server.post("/api/db_default/v4/nts/runs", paths[3].read_bytes(), status=301 if allowed else 403, **as_bot)
        hook = {"url": f"{site.url}/{machine}.json", "machine": machine, "order": "4"}
        server.post("/hooks/run", hook, status=202 if allowed else 403, **as_bot)
    program.run("worker", "--drain")
    assert [(run["machine"], run["order"]) for run in program.json("runs")] == [("arm-1", n) for n in "1234"]
    server.post("/api/v1/jobs/1/retry", status=403, **as_bot)
    bot.run("add-symbols", "--server", server.url, NIGHTS[1])
    assert "only with" in program.fails("token", "create", "x", "--scope", "admin", "--machine", "a", status=2)


def hours_from_now(hours):
    return (datetime.datetime.utcnow() + datetime.timedelta(hours=hours)).strftime("%Y-%m-%dT%H:%M:%SZ")


@pytest.mark.parametrize(
    "date", ["1970-01-01T00:00:00Z", "1970-01-01T00:03:00Z", "2000-01-01T00:00:00Z", "2046-01-01T00:00:00Z"]
)
def test_a_wrong_clock_gives_way_to_the_arrival(perfledger, database, tmp_path, date):
    for order, start in [("a1b2c3d4", hours_from_now(-24)), ("b1b2c3d4", date)]:
        warnings = perfledger.json("ingest", write(tmp_path / "run.json", report(order, start=start)))["warnings"]
        assert [date in warning for warning in warnings] == [True] * (start == date)
        assert perfledger.json("show", "bot@latest")["run"]["order"] == order
    assert hours_from_now(-1) < perfledger.json("runs")[1]["start_time"] < hours_from_now(1)
    assert database.value("SELECT fields->>'reported_start_time' FROM runs WHERE id = 2") == date
    # A bot may report its local time.
    ahead = write(tmp_path / "run.json", report("c1b2c3d4", start=hours_from_now(13)))
    assert perfledger.json("ingest", ahead)["warnings"] == []
    assert perfledger.json("show", "bot@latest")["run"]["order"] == "c1b2c3d4"
    assert perfledger.json("prune", "--runs", "5y", "--by-start-time")["runs"] == 0


def test_a_board_that_learns_the_time_during_a_run_counts_from_its_end(perfledger, tmp_path):
    content = report(start="1970-01-01 00:00:20")
    content["run"]["end_time"] = "2026-03-01 02:00:00"
    perfledger.run("ingest", write(tmp_path / "run.json", content))
    assert perfledger.json("runs")[0]["start_time"] == "2026-03-01T02:00:00Z"


def test_a_bot_hears_of_its_clock_without_waiting(server, tmp_path):
    path = write(tmp_path / "run.json", report(start="1970-01-01 00:03:00"))
    assert server.program.run("ingest", "--queue", path).stderr.count("1970") == 1
    bot = Program(PERFLEDGER_TOKEN=server.token(), TMPDIR=tmp_path)
    assert bot.run("submit", "--order", 2, server.url, path).stderr.count("1970") == 1
    assert bot.run("submit", "--wait", "--order", 3, server.url, path).stderr.count("1970") == 1


def test_a_builds_link_to_a_compressed_report_is_pulled(serve, site, database, tmp_path):
    site.pages["/report.json.gz"] = gzip.compress(timed(tmp_path / "report.json", 7).read_bytes())
    event = (FIXTURES / "hooks/buildbot-2.json").read_text().replace("results.tar.gz", "report.json.gz")
    server = serve("--workers", 0, "--allow-source", site.url)
    server.post("/hooks/buildbot", event.replace("https://ci.example.org", site.url), 202)
    drain(server.program)
    assert times(database) == [7]


def test_queued_runs_count_when_machines_are_matched_or_split(perfledger, tmp_path):
    def queue(rule, order, status=0, **fields):
        path = timed(tmp_path / "run.json", 1, order, **fields)
        return perfledger.run("ingest", "--queue", "--select-machine", rule, path, status=status).stderr

    queue("update", 1, os="a")
    assert "Duplicate" in queue("split", 1, 1, os="a", hardware="x")
    assert "field os" in queue("match", 2, 1, os="b")
    queue("split", 3, os="a")
    queue("split", 3, os="b")
    drain(perfledger)
    assert [run["order"] for run in perfledger.json("runs")] == ["1", "3", "3"]


def test_a_failed_job_does_not_undo_what_was_sent_after_it(serve, site, database, tmp_path):
    server = serve("--workers", 0, "--allow-source", site.url)
    hook = {"url": f"{site.url}/late.json", "machine": "bot", "order": "1"}
    server.post("/hooks/run", hook, status=202)
    server.program.run("worker", "--drain")
    job = server.post("/hooks/run", {**hook, "merge": "replace"}, status=202).json["job"]
    server.program.run("worker", "--drain")
    server.program.run("ingest", "--queue", timed(tmp_path / "newer.json", 2))
    site.pages["/late.json"] = timed(tmp_path / "older.json", 1).read_bytes()
    assert "Duplicate" in server.post("/hooks/run", hook, status=409).text
    server.program.run("worker", "--drain")
    server.program.run("retry", job)
    assert "sent later" in server.program.run("worker", "--drain").stderr and times(database) == [2]
