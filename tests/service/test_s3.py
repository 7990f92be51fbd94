"""The S3 store, against SeaweedFS, with workers that share no folder."""

import contextlib
import os
import pathlib
import shutil
import subprocess
import urllib.error
import urllib.parse
import urllib.request

import pytest
from servers import free_port, listening

from support import store_files
from support.db_fixtures import wait_until
from support.program import Program
from support.recording import totals
from support.runs import NIGHTS, copy_night, ingest, profile_of

WEED = os.environ.get("WEED") or shutil.which("weed")
PARTS = ("master", "volume", "filer", "s3")
pytestmark = pytest.mark.skipif(not WEED, reason="SeaweedFS is not installed: WEED may name it")


class Seaweed:
    """`settings` lead to its S3. The filer's own protocol reaches the same objects without a signature."""

    def __init__(self, settings, filer):
        self.settings, self.filer = settings, filer

    def send(self, method, key, content=None):
        url = f"{self.filer}/{urllib.parse.quote(key)}"
        headers = {"Content-Type": "application/octet-stream"}
        with urllib.request.urlopen(urllib.request.Request(url, content, headers, method=method)) as reply:
            return reply.read()

    def program(self, database, folder, store, **more):
        return Program(
            **{**self.settings, **more}, PERFLEDGER_DB=database.conninfo, PERFLEDGER_STORE=store, PERFLEDGER_DATA=folder
        )


def key_of(prefix, database, content):
    return f"{prefix}/{database.value('SELECT * FROM store_namespace')}/{store_files.key_of(content)}"


@pytest.fixture(scope="module")
def s3(tmp_path_factory):
    ports = {name: free_port() for part in PARTS for name in (f"{part}.port", f"{part}.port.grpc")}
    settings = {
        "AWS_ACCESS_KEY_ID": "tests",
        "AWS_SECRET_ACCESS_KEY": "not-a-secret",
        **dict.fromkeys(("AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3"), f"http://127.0.0.1:{ports['s3.port']}"),
    }
    folder = tmp_path_factory.mktemp("s3")
    options = [f"-{name}={port}" for name, port in ports.items()]
    command = [
        WEED,
        "server",
        "-s3",
        f"-dir={folder}",
        "-ip=127.0.0.1",
        "-ip.bind=127.0.0.1",
        "-master.telemetry=false",
        "-s3.port.iceberg=0",
        "-filer.localSocket=filer.sock",
        "-s3.localSocket=s3.sock",
        "-master.volumeSizeLimitMB=16",
        "-volume.max=0",
        *options,
    ]
    with listening(command, ports["s3.port"], settings, folder) as process:
        shell = [WEED, "shell", f"-master=127.0.0.1:{ports['master.port']}.{ports['master.port.grpc']}"]
        wait_until(
            lambda: b"ledger"
            in subprocess.run(
                shell, input=b"s3.bucket.create -name ledger\ns3.bucket.list\n", capture_output=True
            ).stdout,
            "the bucket",
        )
        yield Seaweed(settings, f"http://127.0.0.1:{ports['filer.port']}/buckets/ledger")
        with contextlib.suppress(ProcessLookupError):
            process.kill()
    # No option moves these sockets.
    for part in PARTS:
        pathlib.Path(f"/tmp/seaweedfs-{part}-grpc-{ports[f'{part}.port.grpc']}.sock").unlink(missing_ok=True)


def test_hosts_share_only_the_database_and_the_bucket(s3, database, tmp_path):
    def host(name, **more):
        return s3.program(database, tmp_path / name, "s3://ledger/some/prefix", **more)

    ingest(host("bot"), NIGHTS[2], 2, "--queue")
    ingest(host("bot"), copy_night(tmp_path / "bare", binaries=False), 1, "--queue")
    shutil.rmtree(tmp_path / "bot")
    host("worker").run("worker", "--drain")
    host("admin").run("add-symbols", NIGHTS[1])
    assert [totals(profile_of(host("reader"), f"bot@{order}"))["transform"] for order in (1, 2)] == [800, 1040]
    host("admin").run("db", "backup", tmp_path / "backup")
    assert host("admin").json("prune", "--recordings", 0, "--binaries", 0)["files"] == 4
    assert "SignatureDoesNotMatch" in host("stranger", AWS_SECRET_ACCESS_KEY="wrong").fails(
        "ingest", "--machine", "bot", "--order", 3, NIGHTS[1]
    )


def test_a_listing_goes_past_pages_of_foreign_keys(s3, database, tmp_path):
    program = s3.program(database, tmp_path, "s3://ledger/paged")
    keys = [key_of("paged", database, b"%d" % number) for number in range(100)]
    folder = keys[0].rsplit("/", 2)[0] + "/78"
    for key in [*keys, *(f"{folder}/78 c++ {number}" for number in range(1000))]:
        s3.send("PUT", key, b"x")
    assert program.json("prune", "--whole-store", "--dry-run")["files"] == len(keys)


def test_sending_a_file_again_mends_its_object(s3, database, tmp_path):
    program = s3.program(database, tmp_path, "s3://ledger/mended")
    ingest(program, NIGHTS[1], 1)
    content = next(NIGHTS[1].rglob("*.perf_data")).read_bytes()
    key = key_of("mended", database, content)
    s3.send("PUT", key, content[::-1])
    ingest(program, NIGHTS[1], 2)
    assert store_files.expand(s3.send("GET", key)) == content


def test_plain_objects_are_read_and_then_compressed(s3, database, tmp_path):
    program = s3.program(database, tmp_path, "s3://ledger/plain")
    ingest(program, NIGHTS[1], 1)
    content = next(NIGHTS[1].rglob("*.perf_data")).read_bytes()
    key = key_of("plain", database, content)
    plain_key = f"{key.rsplit('/', 2)[0]}/{store_files.key_of(content, plain=True)}"
    s3.send("DELETE", key)
    s3.send("PUT", plain_key, content)
    program.run("db", "check")
    store_files.queue_compression(database)
    program.run("worker", "--drain")
    assert store_files.expand(s3.send("GET", key)) == content
    with pytest.raises(urllib.error.HTTPError, match="404"):
        s3.send("GET", plain_key)


def test_a_missing_bucket_is_named(s3, database, tmp_path, serve):
    server = serve(program=s3.program(database, tmp_path, "s3://absent/prefix"))
    server.post("/api/v1/files/missing", {"hashes": ["0" * 64]}, status=500)
    wait_until(lambda: "NoSuchBucket" in server.log, "the reason in the log")
