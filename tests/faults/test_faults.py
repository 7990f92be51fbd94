"""Faults at seeded random moments under load. What was acknowledged must end as a fault-free ingest leaves it.

PERFLEDGER_FAULTS is how many there are, and PERFLEDGER_FAULT_SEED picks them.
"""

import collections
import concurrent.futures
import os
import random
import resource
import signal
import subprocess
import threading
import time

import pytest
from servers import free_port

from support.db_fixtures import wait_until
from support.program import Program
from support.runs import copy_night, report, tar_of, write
from support.server_fixtures import Server

FAULTS = int(os.environ.get("PERFLEDGER_FAULTS", 18))
SEED = int(os.environ.get("PERFLEDGER_FAULT_SEED", 1))
PAST_THE_LEASE = 10

CONTENT = """
SELECT machine, revision, test, symbol, samples, period FROM symbol_totals
UNION ALL SELECT machine, revision, test, reason, samples, period FROM unresolved_totals
UNION ALL SELECT machine, revision, test, metric, sample, value::numeric FROM metric_samples
UNION ALL SELECT machine, revision, '', '', tests, profiles FROM runs ORDER BY 1, 2, 3, 4, 5, 6
"""


class Deployment:
    """A server and two workers, which are started again when they die, as systemd would."""

    def __init__(self, program, folder, site):
        self.program, self.folder, self.site = program, folder, site
        self.options = ["--listen", f"127.0.0.1:{free_port()}", "--workers", 1, "--allow-source", f"{site.url}/ok/"]
        self.server = Server(program, *self.options)
        self.bot = Program(PERFLEDGER_TOKEN=self.server.token(), TMPDIR=folder)
        self.workers = [self.start_worker() for _ in range(2)]
        self.source_faults = collections.deque()
        self.thaws = []

    def start_worker(self):
        # With SIGXFSZ ignored, as Python has it, a write past a file size limit fails like one to a full disk.
        return self.program.start("worker", stderr=subprocess.DEVNULL, restore_signals=False)

    def kill_worker(self, rng, how=signal.SIGKILL):
        at = rng.randrange(2)
        self.workers[at].send_signal(signal.SIGCONT)
        self.workers[at].send_signal(how)
        self.workers[at].wait(120)
        self.workers[at] = self.start_worker()

    def stop_worker(self, rng):
        self.kill_worker(rng, signal.SIGTERM)

    def kill_server(self, rng):
        self.server.process.kill()
        self.server.process.wait()
        self.server = Server(self.program, *self.options)

    def freeze_worker(self, rng):
        worker = rng.choice(self.workers)
        worker.send_signal(signal.SIGSTOP)
        self.thaws.append(threading.Timer(PAST_THE_LEASE, worker.send_signal, [signal.SIGCONT]))
        self.thaws[-1].start()

    def crash_postgres(self, rng):
        """SIGQUIT is its immediate mode. Whoever needs the private cluster next starts it again."""
        self.program.run("runs")
        pid = int((self.folder / "data/postgres/data/postmaster.pid").read_text().split()[0])
        os.kill(pid, signal.SIGQUIT)
        wait_until(lambda: not os.path.exists(f"/proc/{pid}/fd/0"), "PostgreSQL to end")

    def cut_connections(self, rng):
        self.program.run(
            "db",
            "psql",
            "-c",
            "SELECT pg_terminate_backend(pid) FROM pg_stat_activity "
            "WHERE backend_type = 'client backend' AND pid <> pg_backend_pid()",
        )

    def fill_disk(self, rng):
        for limit in (1000, resource.RLIM_INFINITY):
            for worker in self.workers:
                resource.prlimit(worker.pid, resource.RLIMIT_FSIZE, (limit, resource.RLIM_INFINITY))
            time.sleep(0.3 if limit > 0 else 0)

    def spoil_source(self, rng):
        self.source_faults.append(
            rng.choice(
                [
                    lambda handler: time.sleep(3),
                    lambda handler: handler.reply(200, b"\x1f\x8b short", Content_Length=100000),
                    lambda handler: handler.reply(429),
                    lambda handler: handler.reply(503),
                    lambda handler: handler.reply(302, Location="/private"),
                ]
            )
        )

    def stop(self):
        for thaw in self.thaws:
            thaw.cancel()
        for process in [*self.workers, self.server.process]:
            process.kill()
            process.wait()


KINDS = [
    "kill_worker",
    "stop_worker",
    "kill_server",
    "freeze_worker",
    "crash_postgres",
    "cut_connections",
    "fill_disk",
    "spoil_source",
    "spoil_source",
]


def make_run(folder, order):
    night = copy_night(folder / f"run{order}", 1 + order % 2)
    for copy in range(3):
        write(night / f"copy{copy}.data", (night / "regress.perf_data").read_bytes() + str(order).encode())
    write(night / "report.json", report(order, [{"name": "regress", "execution_time": [order, 2]}], f"bot{order % 3}"))
    return night


def deliver(deployment, order):
    """Until it is acknowledged, by turns through submit, a hook and LNT's protocol. Returns what to ingest instead."""
    night = make_run(deployment.folder, order)
    if order % 3 == 0:
        deployment.bot.run("submit", deployment.server.url, night, timeout=600)
        return night
    path, archive, faults = f"/ok/{order}.tar.gz", tar_of(night), deployment.source_faults
    deployment.site.pages[path] = lambda handler: faults.popleft()(handler) if faults else handler.reply(200, archive)
    options = {"scope": None, "status": None, "headers": {"AuthToken": deployment.bot.env["PERFLEDGER_TOKEN"]}}

    def acknowledged():
        try:
            if order % 3 == 1:
                reply = deployment.server.post(
                    "/hooks/run", {"url": deployment.site.url + path, "machine": "bot1", "order": str(order)}, **options
                )
            else:
                reply = deployment.server.post_form(
                    "/submitRun", {"input_data": (night / "report.json").read_text(), "merge": "replace"}, **options
                )
        except OSError:
            return False
        assert reply.status in (200, 202, 503), reply.text
        return reply.status != 503

    wait_until(acknowledged, f"run {order} to be taken", 300)
    return night if order % 3 == 1 else night / "report.json"


def settle(program):
    """A job may fail for good only for a cause that it names, and then a retry must mend it."""
    while True:
        program.run("worker", "--drain", timeout=900)
        failed = program.json("jobs", "--state", "failed")
        if not failed:
            return
        assert all(
            "/private" in job["error"] or "worker died" in job["error"] or job["error_kind"] == "passing"
            for job in failed
        ), failed
        program.run("retry", *(job["id"] for job in failed))


@pytest.fixture
def deployment(private, tmp_path, site):
    private.env["PERFLEDGER_HTTP_TIMEOUT"] = "2"
    running = Deployment(private, tmp_path, site)
    yield running
    running.stop()


def test_no_acknowledged_run_is_lost_doubled_or_partial(deployment, private, perfledger, site):
    rng, done = random.Random(SEED), threading.Event()

    def load(first):
        sources = []
        while not done.wait(0.02):
            sources.append(deliver(deployment, first + 2 * len(sources)))
        return sources

    with concurrent.futures.ThreadPoolExecutor(2) as pool:
        loads = [pool.submit(load, first) for first in (1, 2)]
        try:
            for kind in rng.sample(KINDS * (FAULTS // len(KINDS) + 1), FAULTS):
                time.sleep(rng.uniform(0, 0.6))
                getattr(deployment, kind)(rng)
        finally:
            done.set()
    sources = [source for each in loads for source in each.result()]
    settle(private)
    private.run("prune")
    assert private.json("prune", "--whole-store")["files"] == 0
    perfledger.run("ingest", *sources, timeout=900)
    assert len(private.json("runs")) == len(sources) > 3 and "/private" not in site.requests
    assert private.run("db", "psql", "-c", CONTENT).stdout == perfledger.run("db", "psql", "-c", CONTENT).stdout
    print(f"{FAULTS} faults, {len(sources)} runs")
