"""An emulated bot and a native one do the same, each with a native server of its own, and must come out the same."""

import datetime
import os
import re
import subprocess

import pytest

from support.cross import Emulated
from support.program import EXAMPLES, Program
from support.recording import totals
from support.repositories import history
from support.runs import NIGHTS, TRANSFORM_SAMPLES, copy_night, profile_of, report, tar_of, write

AFTER_2038 = datetime.datetime(2040, 2, 29, 12, tzinfo=datetime.timezone.utc)

STORED = [
    "SELECT machine, revision, branch, position FROM runs",
    "SELECT tests, profiles, failed_profiles, fields, machine_fields FROM run",
    "SELECT * FROM run_artifact",
    "SELECT test, metric, value FROM metric_samples",
    "SELECT test, event, symbol, samples, period FROM symbol_totals",
    "SELECT test, event, reason, samples, period FROM unresolved_totals",
    "SELECT * FROM profile_detail",
    "SELECT * FROM code",
    "SELECT * FROM git_commit",
]


class Bot:
    def __init__(self, kind, database, serve, folder):
        folder.mkdir()
        self.database = database
        self.server = serve(program=Program(PERFLEDGER_DATA=folder, PERFLEDGER_DB=database.conninfo))
        self.program = kind(PERFLEDGER_TOKEN=self.server.token(), PERFLEDGER_DB="host=/nowhere", HOME=folder)

    def submit(self, *words, cwd, status):
        """Its output and its messages, without the server's address and the times of arrival."""
        done = self.program.run("submit", "--machine", "bot", self.server.url, *words, cwd=cwd, status=status)
        return re.sub(r"[\d-]{10}T[\d:]{8}Z", "TIME", done.stdout + done.stderr).replace(self.server.url, "SERVER")

    def stored(self):
        return {sql: sorted(self.database.query(sql), key=repr) for sql in STORED}


class BotPair:
    def __init__(self, emulated, native, folder):
        self.emulated, self.native, self.folder = emulated, native, folder

    def submit(self, *words, cwd=None, status=0):
        """Checks that both print and store the same, and returns what they print."""
        said, expected = (
            bot.submit(*words, cwd=cwd or self.folder, status=status) for bot in (self.emulated, self.native)
        )
        assert said == expected
        assert self.emulated.stored() == self.native.stored()
        return said

    def samples(self, run):
        return totals(profile_of(self.emulated.server.program, run))


@pytest.fixture
def pair(cluster, database, serve, tmp_path):
    emulated = Bot(Emulated, database, serve, tmp_path / "emulated")
    return BotPair(emulated, Bot(Program, cluster.create(), serve, tmp_path / "native"), tmp_path)


@pytest.mark.parametrize("recorded_on", ["armv7", "aarch64"])
def test_the_second_night_is_judged(pair, recorded_on):
    first, second = (EXAMPLES / recorded_on / night for night in ("night1", "night2"))
    assert "sent 2 of 2" in pair.submit("--wait", "--order", 1, first)
    assert "regressed in transform" in pair.submit("--fail-on-regression", "--order", 2, second, status=3)
    assert "sent 0 of 2" in pair.submit("--wait", "--markdown", "--try", "patch", first)


def test_compressed_files_are_sent_plain(pair, tmp_path):
    night = copy_night(tmp_path / "night")
    for compressor, test in ("gzip", "a"), ("xz", "b"), ("bzip2", "c"), ("zstd", "d"):
        copy = write(night / f"{test}.perf_data", (night / "regress.perf_data").read_bytes())
        subprocess.run([compressor, "-q", *["--rm"] * (compressor == "zstd"), copy], check=True)
    subprocess.run(["gzip", "-r", night / "opt", write(night / "report.json", report())], check=True)
    pair.submit("--wait", "--order", 1, night)
    found = pair.emulated.database.query("SELECT test, samples FROM symbol_totals WHERE symbol = 'transform'")
    assert {row["test"]: row["samples"] for row in found} == dict.fromkeys([*"abcd", "regress"], TRANSFORM_SAMPLES[1])


def test_an_archive_is_unpacked(pair, tmp_path):
    pair.submit("--wait", "--order", 2, write(tmp_path / "night.tar.gz", tar_of(NIGHTS[2], "night")))
    assert pair.samples("bot@2")["transform"] == TRANSFORM_SAMPLES[2]


def test_a_checkout_sends_its_commits(pair, repo):
    commits = repo.chain(4, times=[1_700_000_000, int(AFTER_2038.timestamp()), 1_600_000_000, 1_500_000_000])
    pair.submit("--wait", NIGHTS[2], cwd=repo.folder)
    pair.submit("--wait", "--repo", repo.folder, "--order", commits[1], NIGHTS[1])
    assert history(pair.emulated.database) == [commits[1], commits[3]]


def test_refusals_are_told(pair):
    pair.submit("--wait", "--order", 1, NIGHTS[1])
    assert "Duplicate" in pair.submit("--order", 1, NIGHTS[2], status=1)
    for bot in pair.emulated, pair.native:
        bot.program.env["PERFLEDGER_TOKEN"] = "wrong"
    assert "token" in pair.submit("--order", 2, NIGHTS[2], status=1)
    assert history(pair.emulated.database) == ["1"]


def test_a_clock_past_2038_loses_no_file(pair, tmp_path):
    night = copy_night(tmp_path / "night")
    subprocess.run(["gzip", night / "regress.perf_data"], check=True)
    write(night / "report.json", report(start=f"{AFTER_2038:%F %T}"))
    for path in night, *night.rglob("*"):
        os.utime(path, (AFTER_2038.timestamp(),) * 2)
    pair.submit("--wait", night)
    assert pair.samples("bot@1")["transform"] == TRANSFORM_SAMPLES[1]
    assert "2040-02-29" in pair.emulated.database.value("SELECT fields->>'reported_start_time' FROM run")


def test_logs_past_the_address_space_are_left_out_quietly(pair, tmp_path):
    night = copy_night(tmp_path / "night")
    for size in 2**31 - 1, 2**32 + 1:
        os.truncate(write(night / f"output-{size}.txt", b"Running the benchmarks.\n" * 100), size)
    assert "output-" not in pair.submit("--wait", "--order", 1, night)
    assert pair.samples("bot@1")["transform"] == TRANSFORM_SAMPLES[1]
