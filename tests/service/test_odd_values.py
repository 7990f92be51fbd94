"""Values at the ends of what a double holds, and faults in one machine's analysis."""

import json
import math
import random
import subprocess
import sys

import pytest

from support.db_fixtures import postgres_program, wait_until
from support.recording import SYSROOT, costing
from support.runs import ingest_nights, report, write

HUGE, TINY = sys.float_info.max, 5e-324
ODD = [HUGE, -HUGE, 1.7e308, 1e300, 1e-300, TINY, -TINY, 1e-310, 0.0, -0.0, -1.0, 1.0, math.nan, math.inf, -math.inf]
STEP = [1] * 8 + [1.2] * 3
LOCK_STEPS = 0x706C6405  # As in db/locks.c.


def strict(text):
    def refuse(word):
        raise AssertionError(f"{word} is not JSON")

    return json.loads(text, parse_constant=refuse)


def ingest_levels(program, folder, levels):
    nights = [report(night, [{"name": "a", "execution_time": [level] * 2}]) for night, level in enumerate(levels)]
    program.run("ingest", *(write(folder / f"{night}.json", each) for night, each in enumerate(nights)))


@pytest.mark.parametrize(
    "before, after, verdict",
    [(1.0, 1.7e308, "regressed"), (HUGE, TINY, "improved"), (1e308, HUGE, "regressed"), (-HUGE, HUGE, "regressed")],
)
def test_a_step_between_extremes_has_its_levels(perfledger, tmp_path, before, after, verdict):
    ingest_levels(perfledger, tmp_path, [before] * 8 + [after] * 8)
    (step,) = perfledger.json("regressions")
    assert (step["order"], step["before"], step["after"], step["verdict"]) == ("8", before, after, verdict)
    assert perfledger.json("diff", "bot@7", "bot@8")["tests"][0]["verdict"] == verdict
    assert perfledger.run("history", "a").stdout.count("#" * 24) == 8


def odd_series(rng, nights):
    """Levels that last for some nights, with now and then a stray sample."""
    level = rng.choice(ODD)
    for _ in range(nights):
        level = rng.choice(ODD) if rng.random() < 0.2 else level
        yield [rng.choice(ODD) if rng.random() < 0.05 else level for _ in range(rng.randint(1, 4))]


@pytest.mark.parametrize("seed", range(3))
def test_no_value_breaks_what_is_built_on_it(perfledger, serve, site, tmp_path, seed):
    rng, nights = random.Random(seed), 16
    metrics = ("execution_time", "score", "code_size")
    series = {f"t{n}": {metric: list(odd_series(rng, nights)) for metric in metrics} for n in range(40)}
    site.pages["/hook"] = 200
    perfledger.run("alert", "add", "all", f"{site.url}/hook", "--on", "both")
    for night in range(nights):
        tests = [{"name": name, **{key: each[key][night] for key in metrics}} for name, each in series.items()]
        write(tmp_path / str(night) / "report.json", report(night, tests, "odd"))
        costing(tmp_path / str(night) / "t0.perf_data", parse=100, transform=rng.choice([100, 300]))
    perfledger.run("ingest", "--symfs", SYSROOT, *(tmp_path / str(night) for night in range(nights)))
    ingest_nights(perfledger, tmp_path, STEP)
    perfledger.run("worker", "--drain")

    assert perfledger.json("jobs", "--state", "failed") == []
    subjects = [strict(body)["subject"] for _, _, body in site.posted]
    assert sum(subject.startswith("odd@") for subject in subjects) == nights
    steps = strict(perfledger.run("regressions", "--json").stdout)
    assert [(step["test"], step["order"]) for step in steps if step["machine"] == "bot"] == [("a", "9")]
    assert len(steps) > 20 and "odd" in perfledger.run("regressions").stdout
    for step in steps:
        assert math.isfinite(step["before"]) and math.isfinite(step["after"])

    server = serve("--workers", 0)
    paths = ["regressions", "regressions/by-revision", "overview", "daily", "machines/1/trend"]
    for name in rng.sample(sorted(series), 5):
        (history,) = strict(perfledger.run("history", name, "--metric", "execution_time", "--json").stdout)
        best = [min(filter(math.isfinite, samples), default=None) for samples in series[name]["execution_time"]]
        assert [point["value"] for point in history["points"]] == best
        assert len(perfledger.run("history", name).stdout.splitlines()) == 2 + nights
        paths.append(f"history?test={name}")
    for run in rng.sample(range(2, nights + 1), 4):
        assert len(strict(perfledger.run("diff", run, "--json").stdout)["tests"]) == len(series)
        assert "among 40 tests" in perfledger.run("diff", run).stdout
        assert perfledger.run("diff", run, "--test", "t0").stdout.startswith("t0 ")
        paths += [f"runs/{run}{part}" for part in ("", "/summary", "/comparison", "/comparison?test=t0")]
    for path in paths:
        assert strict(server.get(f"/api/v1/{path}").text), path


def break_analysis(database, machine, state="P0001"):
    """Each try at saving the machine's steps fails, and is counted."""
    database.execute(
        f"""
        CREATE SEQUENCE tries;
        CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
            IF NEW.machine_id IN (SELECT id FROM machine WHERE name = '{machine}') THEN
                PERFORM nextval('tries');
                RAISE 'no steps today' USING ERRCODE = '{state}';
            END IF;
            RETURN NEW;
        END $$;
        CREATE TRIGGER refuse BEFORE INSERT ON step FOR EACH ROW EXECUTE FUNCTION refuse()"""
    )


def machines_with_steps(database):
    return [
        row["name"] for row in database.query("SELECT name FROM step JOIN machine m ON m.id = machine_id ORDER BY 1")
    ]


@pytest.mark.parametrize("state", ["P0001", "22003", "53100"], ids=["raised", "bad value", "disk full"])
def test_a_fault_stays_with_its_machine(perfledger, database, site, tmp_path, state):
    site.pages["/hook"] = 200
    perfledger.run("alert", "add", "ci", f"{site.url}/hook")
    break_analysis(database, "broken", state)
    for machine in ("broken", "sound"):
        ingest_nights(perfledger, tmp_path, STEP, machine=machine)
    assert "the steps of broken in nts are out of date" in perfledger.run("worker", "--drain").stderr
    assert [step["machine"] for _, _, body in site.posted for step in json.loads(body)["regressions"]] == ["sound"]

    listed = perfledger.run("regressions", "--json")
    assert [step["machine"] for step in json.loads(listed.stdout)] == ["sound"]
    assert "broken" in listed.stderr and "no steps today" in listed.stderr
    assert len(perfledger.json("history", "a")) == 2
    (job,) = perfledger.json("jobs", "--state", "failed")
    assert (job["kind"], job["label"]) == ("analyse", "the steps of broken in nts") and "no steps today" in job["error"]

    database.execute("DROP TRIGGER refuse ON step")
    assert sorted(step["machine"] for step in perfledger.json("regressions")) == ["broken", "sound"]
    assert [job["kind"] for job in perfledger.json("jobs", "--all") if job["state"] != "done"] == ["alert"]


@pytest.fixture
def paused(perfledger, database, tmp_path):
    """The machine `broken` has failed so often that its pause outlasts the test."""
    break_analysis(database, "broken")
    ingest_nights(perfledger, tmp_path, STEP, machine="broken")
    for _ in range(9):
        perfledger.run("regressions")


def test_other_machines_runs_do_not_retry_it(perfledger, database, paused, tmp_path):
    ingest_nights(perfledger, tmp_path, STEP, machine="sound")
    perfledger.run("worker", "--drain")
    assert database.value("SELECT last_value FROM tries") == 9
    assert machines_with_steps(database) == ["sound"]
    assert database.value("SELECT count(*) FROM job WHERE state = 'queued'") == 1


@pytest.mark.parametrize("prompt", ["retry", "a new run"])
def test_the_pause_can_be_cut_short(perfledger, database, paused, tmp_path, prompt):
    database.execute("DROP TRIGGER refuse ON step")
    if prompt == "retry":
        perfledger.run("retry", perfledger.json("jobs", "--state", "failed")[0]["id"])
    else:
        ingest_nights(perfledger, tmp_path, [1.2], first=12, machine="broken")
    perfledger.run("worker", "--drain")
    assert machines_with_steps(database) == ["broken"]
    assert perfledger.json("jobs", "--state", "failed") == []


def test_a_server_catches_up_by_itself(perfledger, database, server, tmp_path):
    break_analysis(database, "broken")
    ingest_nights(perfledger, tmp_path, STEP[:-2], machine="broken")
    wait_until(lambda: server.get("/api/v1/queue").json["failed"], "the fault")
    database.execute("DROP TRIGGER refuse ON step")
    wait_until(lambda: not server.get("/api/v1/queue").json["failed"], "the fault to go")
    assert machines_with_steps(database) == ["broken"]


def test_a_machine_that_is_being_analysed_holds_up_no_other(perfledger, database, tmp_path):
    for machine in ("busy", "sound"):
        ingest_nights(perfledger, tmp_path, STEP, machine=machine)
    command = [postgres_program("psql"), "-XAtq", "-d", database.conninfo]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as other:
        print(
            f"SELECT pg_advisory_lock({LOCK_STEPS}, id) FROM machine WHERE name = 'busy';",
            file=other.stdin,
            flush=True,
        )
        other.stdout.readline()
        perfledger.run("worker", "--drain")
        assert machines_with_steps(database) == ["sound"]
    assert len(perfledger.json("regressions")) == 2 and perfledger.json("jobs", "--state", "failed") == []
