"""Compressed files in the store, and the plain ones of earlier versions, in a folder and in S3."""

import contextlib
import pathlib
import random
import resource
import shutil
import signal

import pytest

from support.db_fixtures import postgres_program, wait_until
from support.peers import output
from support.program import Program
from support.recording import totals
from support.runs import NIGHTS, TRANSFORM_SAMPLES, copy_night, ingest, profile_of, report, stored_files, write
from support.stalls import blocked_queries, in_transaction
from support.store_files import expand, flip, key_of, queue_compression, zstd

FIXTURES = pathlib.Path(__file__).parent.parent / "fixtures"
FRAME = 512 << 10
SWEEP_LOCK = (
    "DO $$ BEGIN PERFORM pg_advisory_xact_lock(hashtext('perfledger store'), hashtext(current_schema())); END $$"
)
RECORDING = next(NIGHTS[1].rglob("*.perf_data")).read_bytes()


class FolderStore:
    def __init__(self, program, database, folder):
        self.program, self.database, self.folder = program, database, folder

    def root(self):
        return self.folder / self.database.value("SELECT name FROM store_namespace")

    def files(self):
        return {f"{path.parent.name}/{path.name}": path.read_bytes() for path in stored_files(self.folder)}

    def put(self, key, content):
        write(self.root() / key, content)

    def remove(self, key):
        (self.root() / key).unlink()


class BucketStore:
    def __init__(self, program, database, s3):
        self.program, self.database, self.s3 = program, database, s3

    def root(self):
        return f"prefix/{self.database.value('SELECT name FROM store_namespace')}"

    def files(self):
        return {key.split("/", 2)[2]: content for key, content in self.s3.objects.items()}

    def put(self, key, content):
        self.s3.objects[f"{self.root()}/{key}"] = content

    def remove(self, key):
        del self.s3.objects[f"{self.root()}/{key}"]


@pytest.fixture(params=["folder", "s3"])
def store(request, database, tmp_path):
    if request.param == "folder":
        return FolderStore(request.getfixturevalue("perfledger"), database, tmp_path / "data/store")
    return BucketStore(request.getfixturevalue("on_mock_s3"), database, request.getfixturevalue("mock_s3"))


def make_plain(store):
    """Returns the contents."""
    contents = [expand(stored) for stored in store.files().values()]
    for content in contents:
        store.remove(key_of(content))
        store.put(key_of(content, plain=True), content)
    return contents


def holds_compressed(store, contents):
    files = {key: expand(stored) for key, stored in store.files().items()}
    return files == {key_of(content): content for content in contents}


def states_of_lost(program):
    return [file["state"] for file in program.json("db", "check", status=1)["lost"]]


def test_a_recording_takes_at_most_a_quarter_of_its_size(store):
    ingest(store.program, NIGHTS[1])
    stored = store.files()[key_of(RECORDING)]
    assert expand(stored) == RECORDING and len(stored) <= len(RECORDING) / 4


def test_any_content_comes_back_whole(store, tmp_path):
    rng = random.Random(1)
    sizes = [0, 1, FRAME - 1, FRAME, FRAME + 1, 3 * FRAME]
    contents = [*map(rng.randbytes, sizes), bytes(32 * FRAME), bytes(33 * FRAME) + rng.randbytes(FRAME), zstd(b"x")[4:]]
    for number, content in enumerate(contents):
        write(tmp_path / f"night/{number}.perf_data", content)
    write(tmp_path / "night/report.json", report())
    ingest(store.program, tmp_path / "night")
    assert holds_compressed(store, contents)
    assert store.program.json("db", "check") == {"files": len(contents), "lost": []}
    assert len(store.files()[key_of(contents[5])]) < len(contents[5]) * 1.001


def test_a_file_that_expands_without_end_is_damaged_and_not_written_out(store):
    ingest(store.program, NIGHTS[1], 1, "--queue")
    store.put(key_of(RECORDING), zstd(bytes(16 << 20)) * 64)
    limit = 16 << 20
    worker = store.program.run(
        "worker", "--drain", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))
    )
    assert "is damaged" in worker.stderr and states_of_lost(store.program) == ["damaged"]


def test_damage_anywhere_gives_the_right_content_or_none(perfledger, database, tmp_path):
    store = FolderStore(perfledger, database, tmp_path / "data/store")
    ingest(perfledger, NIGHTS[1])
    whole, rng = store.files()[key_of(RECORDING)], random.Random(2)
    for at in [0, 4, 5, 9, *rng.sample(range(10, len(whole) - 20), 6)]:
        for damaged in (whole[:at], whole[:at] + bytes([whole[at] ^ 0xFF]) + whole[at + 1 :], whole + whole[: at + 1]):
            store.put(key_of(RECORDING), damaged)
            assert states_of_lost(perfledger) == ["damaged"], at


def test_another_files_bytes_under_a_name_are_replaced(store):
    ingest(store.program, NIGHTS[1])
    whole = store.files()
    for key, other in zip(whole, reversed(whole.values()), strict=True):
        store.put(key, other)
    ingest(store.program, NIGHTS[1], 2)
    assert store.files() == whole


def test_plain_files_serve_jobs_and_bots(store, serve, tmp_path):
    ingest(store.program, NIGHTS[1], 1, "--queue")
    make_plain(store)
    server = serve(program=store.program)
    bot = Program(PERFLEDGER_TOKEN=server.token())
    assert "sent 0 of 2" in bot.run("submit", "--wait", "--machine", "bot", "--order", 2, server.url, NIGHTS[1]).stderr
    store.program.run("worker", "--drain")
    ingest(store.program, copy_night(tmp_path / "bare", binaries=False), 3)
    for order in (1, 2, 3):
        assert totals(profile_of(store.program, f"bot@{order}"))["transform"] == TRANSFORM_SAMPLES[1]


def test_a_sweep_removes_both_forms_of_a_file(store):
    ingest(store.program, NIGHTS[1])
    make_plain(store)
    ingest(store.program, NIGHTS[1], 2)
    assert len(store.files()) == 4
    store.program.run("prune", "--recordings", 0, "--binaries", 0)
    assert store.files() == {}


@pytest.mark.parametrize("fixture", ["first-schema", "format-1-faults"])
def test_a_released_store_opens_whole_and_ends_up_compressed(cluster, store, tmp_path, fixture):
    store.database = cluster.create(migrated=False)
    conninfo = store.program.env["PERFLEDGER_DB"] = store.database.conninfo
    output(postgres_program("pg_restore"), "--no-owner", "-d", conninfo, FIXTURES / fixture / "database.dump")
    store.program.run("runs")
    contents = [path.read_bytes() for path in stored_files(FIXTURES / fixture / "store")]
    for content in contents:
        store.put(key_of(content, plain=True), content)
    assert store.program.json("db", "check")["lost"] == []

    backup = shutil.copytree(FIXTURES / fixture, tmp_path / "backup")
    store.program.run("db", "backup", backup)
    assert holds_compressed(FolderStore(None, None, backup / "store"), contents)

    queue_compression(store.database)
    store.program.run("worker", "--drain")
    assert holds_compressed(store, contents)
    assert store.program.json("db", "check")["lost"] == [] and store.program.json("jobs", "--state", "failed") == []


@pytest.mark.parametrize("fixture", ["first-schema", "format-1-faults"])
def test_a_released_backup_is_restored_compressed_and_left_as_it_is(store, tmp_path, fixture):
    backup = shutil.copytree(FIXTURES / fixture, tmp_path / "backup")
    before = sorted(backup.rglob("*"))
    store.program.run("db", "restore", backup)
    assert holds_compressed(store, [path.read_bytes() for path in stored_files(backup / "store")])
    assert sorted(backup.rglob("*")) == before


def test_a_damaged_plain_file_stays_until_it_is_sent_again(store):
    ingest(store.program, NIGHTS[1])
    make_plain(store)
    store.put(key_of(RECORDING, plain=True), flip(RECORDING))
    queue_compression(store.database)
    assert "1 damaged file" in store.program.run("worker", "--drain").stderr
    assert states_of_lost(store.program) == ["damaged"]
    ingest(store.program, NIGHTS[1], 2)
    store.program.run("db", "check")


def test_the_conversion_replaces_a_damaged_compressed_copy(store):
    ingest(store.program, NIGHTS[1])
    contents = make_plain(store)
    store.put(key_of(RECORDING), flip(zstd(RECORDING)))
    queue_compression(store.database)
    store.program.run("worker", "--drain")
    assert holds_compressed(store, contents)


@pytest.fixture
def waiting_conversion(store):
    """A worker that has compressed its first batch and waits for a sweep, and the call that ends the sweep."""
    ingest(store.program, NIGHTS[1])
    contents = make_plain(store)
    queue_compression(store.database)
    with contextlib.ExitStack() as sweep:
        sweep.enter_context(in_transaction(store.database, SWEEP_LOCK))
        worker = store.program.start("worker", "--drain")
        wait_until(lambda: blocked_queries(store.database), "the conversion to wait")
        yield worker, contents, sweep.close
    worker.wait(60)


def test_the_conversion_does_not_bring_back_what_was_swept(store, waiting_conversion):
    worker, contents, release = waiting_conversion
    for content in contents:
        store.remove(key_of(content, plain=True))
    release()
    assert worker.wait(60) == 0 and store.files() == {}


def test_a_killed_conversion_goes_on_later(store, waiting_conversion):
    worker, contents, release = waiting_conversion
    worker.send_signal(signal.SIGKILL)
    worker.wait(60)
    release()
    store.program.run("db", "check")
    store.program.run("worker", "--drain")
    assert holds_compressed(store, contents)
