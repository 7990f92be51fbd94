"""The S3 store, against SeaweedFS, with workers that share no folder."""

import contextlib
import os
import shutil
import subprocess

import pytest
from servers import free_port, listening

from support.db_fixtures import wait_until
from support.program import Program
from support.recording import totals
from support.runs import NIGHTS, copy_night, ingest, profile_of

WEED = os.environ.get("WEED") or shutil.which("weed")
pytestmark = pytest.mark.skipif(not WEED, reason="SeaweedFS is not installed: WEED may name it")


@pytest.fixture(scope="module")
def s3(tmp_path_factory):
    ports = {
        name: free_port()
        for part in ("master", "volume", "filer", "s3")
        for name in (f"{part}.port", f"{part}.port.grpc")
    }
    settings = {
        "AWS_ACCESS_KEY_ID": "tests",
        "AWS_SECRET_ACCESS_KEY": "not-a-secret",
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{ports['s3.port']}",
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
        yield settings
        with contextlib.suppress(ProcessLookupError):
            process.kill()


def test_hosts_share_only_the_database_and_the_bucket(s3, database, tmp_path):
    def host(name, **more):
        return Program(
            **{**s3, **more},
            PERFLEDGER_DB=database.conninfo,
            PERFLEDGER_STORE="s3://ledger/some/prefix",
            PERFLEDGER_DATA=tmp_path / name,
        )

    ingest(host("bot"), NIGHTS[2], 2, "--queue")
    ingest(host("bot"), copy_night(tmp_path / "bare", binaries=False), 1, "--queue")
    shutil.rmtree(tmp_path / "bot")
    host("worker").run("worker", "--drain")
    host("admin").run("add-symbols", NIGHTS[1])
    assert [totals(profile_of(host("reader"), f"bot@{order}"))["transform"] for order in (1, 2)] == [800, 1040]
    host("admin").run("db", "backup", tmp_path / "backup")
    assert host("admin").json("prune", "--recordings", 0, "--binaries", 0)["files"] == 4
    assert "403" in host("stranger", AWS_SECRET_ACCESS_KEY="wrong").fails(
        "ingest", "--machine", "bot", "--order", 3, NIGHTS[1]
    )
