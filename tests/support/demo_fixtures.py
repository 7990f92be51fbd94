"""A server with the demo's data, and a test whose names are hostile."""

import subprocess

import pytest

from support.program import EXAMPLES, ROOT, Program
from support.recording import CALLCHAIN, PAGES, Recording
from support.runs import NIGHTS, ingest, write
from support.server_fixtures import Server
from support.site_fixtures import Site

HOSTILE = "=1+1 <img src=x onerror=alert(1)>"
LONG_NAME = "ns::Table<" + ", ".join(["std::pair<int, long>"] * 30) + ">::find<b>(int)"


def hostile_night(folder, slow):
    recording = Recording(more_fields=CALLCHAIN)
    recording.map(7, 1, PAGES, "//anon")
    for offset, count in [(0, 3000 if slow else 1000), (16, 1000), (32, 1000)]:
        for _ in range(count):
            recording.sample(7, 2, PAGES + offset, callers=[PAGES + 56])
    recording.write(folder / f"{HOSTILE}.data")
    names = [LONG_NAME, HOSTILE, "steady", "root"]
    write(
        folder / "tmp/perf-7.map", "".join(f"{PAGES + 16 * at:x} 10 {name}\n" for at, name in enumerate(names)).encode()
    )
    return folder


@pytest.fixture(scope="session")
def demo(cluster, tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    program = Program(PERFLEDGER_DB=cluster.create().conninfo, PERFLEDGER_DATA=folder / "data")
    for night, source in NIGHTS.items():
        ingest(program, source, night, "--queue", machine="armv7")
        ingest(program, hostile_night(folder / str(night), night == 2), night, machine="hostile")
    ingest(program, EXAMPLES / "callgraph", 2, machine="stacks")
    with Site() as site:
        ingest(program, f"{site.url}/absent.tar.gz", 3, "--queue", machine="armv7")
        program.run("worker", "--drain")
        site.shutdown()
    subprocess.run([ROOT / "scripts/generate-history", folder / "generated"], check=True)
    program.run("ingest", *sorted((folder / "generated").iterdir()))
    program.run("worker", "--drain")
    program.run("baseline", "set", "release", "armv7@1")
    server = Server(program, "--workers", 0)
    yield server
    server.stop()
