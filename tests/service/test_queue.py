"""Workers, leases and retries."""

import shutil
import signal
import subprocess
import threading

import pytest

from support.db_fixtures import wait_until
from support.recording import totals
from support.runs import NIGHTS, TRANSFORM_SAMPLES, copy_night, ingest, profile_of, tar_of


@pytest.fixture
def start_worker(perfledger):
    started = []

    def start():
        started.append(perfledger.start("worker", stderr=subprocess.DEVNULL))
        return started[-1]

    yield start
    for worker in started:
        worker.kill()
        worker.wait()


@pytest.fixture
def held_job(perfledger, site):
    """A queued pull whose first download waits for the event that this gives."""
    go, archive = threading.Event(), tar_of(NIGHTS[1])
    site.pages["/night.tar.gz"] = [lambda handler: go.wait(60) and handler.reply(200, archive), archive]
    ingest(perfledger, f"{site.url}/night.tar.gz", 1, "--queue")
    yield go
    go.set()


def job(program):
    (only,) = program.json("jobs")
    return only["state"], only["attempts"]


def test_the_bot_may_clean_up_at_once(perfledger, tmp_path):
    ingest(perfledger, copy_night(tmp_path / "build"), 1, "--queue")
    shutil.rmtree(tmp_path / "build")
    assert job(perfledger) == ("queued", 0) and perfledger.json("runs") == []
    perfledger.run("worker", "--drain")
    assert job(perfledger) == ("done", 1)
    assert totals(profile_of(perfledger, "bot@1"))["transform"] == TRANSFORM_SAMPLES[1]


def test_many_workers_take_each_job_once(perfledger):
    for order in range(8):
        ingest(perfledger, NIGHTS[1], order, "--queue")
    for worker in [perfledger.start("worker", "--drain", "--jobs", 2, stderr=subprocess.DEVNULL) for _ in range(2)]:
        assert worker.wait(120) == 0
    assert {(each["state"], each["attempts"]) for each in perfledger.json("jobs")} == {("done", 1)}
    assert [run["order"] for run in perfledger.json("runs")] == list("01234567")


def test_only_passing_faults_are_retried(perfledger, site):
    site.pages["/night.tar.gz"] = [429, 404, tar_of(NIGHTS[1])]
    queued = ingest(perfledger, f"{site.url}/night.tar.gz?key=hunter2", 1, "--queue")
    site.pages["/night.tar.gz?key=hunter2"] = site.pages["/night.tar.gz"]
    log = perfledger.run("worker", "--drain").stderr
    assert job(perfledger) == ("failed", 2) and "404" in perfledger.json("jobs")[0]["error"]
    assert "hunter2" not in log + perfledger.run("jobs", "--json").stdout
    perfledger.run("retry", queued["job"])
    perfledger.run("worker", "--drain")
    assert job(perfledger) == ("done", 3)


def test_a_dead_workers_job_is_taken_over(perfledger, site, held_job, start_worker):
    worker = start_worker()
    wait_until(lambda: site.requests, "the download")
    worker.kill()
    perfledger.run("worker", "--drain")
    assert job(perfledger) == ("done", 2)


def test_a_worker_frozen_past_its_lease_stores_no_second_run(perfledger, site, held_job, start_worker):
    worker = start_worker()
    wait_until(lambda: site.requests, "the download")
    worker.send_signal(signal.SIGSTOP)
    perfledger.run("worker", "--drain")
    perfledger.run("delete", "bot@1")
    held_job.set()
    worker.send_signal(signal.SIGCONT)
    worker.terminate()
    assert worker.wait(60) == 0 and perfledger.json("runs") == []


def test_sigterm_hands_back_what_does_not_finish(perfledger, site, held_job, start_worker):
    worker = start_worker()
    wait_until(lambda: site.requests, "the download")
    worker.terminate()
    assert worker.wait(60) == 0 and job(perfledger) == ("queued", 1)


def test_a_job_that_keeps_killing_its_worker_fails(perfledger, site, start_worker):
    workers = []
    site.pages["/night.tar.gz"] = lambda handler: workers[-1].kill()
    ingest(perfledger, f"{site.url}/night.tar.gz", 1, "--queue")
    for _ in range(5):
        workers.append(start_worker())
        workers[-1].wait(60)
    perfledger.run("worker", "--drain")
    assert job(perfledger) == ("failed", 5) and "worker died" in perfledger.json("jobs")[0]["error"]
