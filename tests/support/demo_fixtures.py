"""Servers for the pages: one with what `make demo` makes, and one with a little of everything, hostile names too."""

import datetime
import random

import pytest

from support.peers import output
from support.program import EXAMPLES, PROGRAM, ROOT, Program
from support.recording import CALLCHAIN, PAGES, Recording
from support.runs import NIGHTS, ingest, report, write
from support.server_fixtures import Server
from support.site_fixtures import Site

HOSTILE = "=1+1 <img src=x onerror=alert(1)>"
LONG_NAME = "ns::Table<" + ", ".join(["std::pair<int, long>"] * 30) + ">::find<b>(int)"

TESTS = (
    "codecs/base64 codecs/crc32 codecs/huffman codecs/lz77 graphs/dijkstra graphs/pagerank images/blur images/resize "
    "images/rotate math/fft math/matmul math/nbody math/sieve parsers/csv parsers/json parsers/regex sorting/heapsort "
    "sorting/mergesort sorting/quicksort strings/levenshtein strings/search tables/btree tables/hashmap tables/trie"
).split()
SLOWNESS = {"aarch64": 1, "armv7": 1.6}
# The nights that a step lasts, its ratio, and the machines that have it.
STEPS = {
    "codecs/lz77": (range(8, 16), 1.15, SLOWNESS),
    "math/matmul": (range(12, 31), 1.09, SLOWNESS),
    "math/fft": (range(12, 31), 1.05, SLOWNESS),
    "parsers/json": (range(19, 31), 0.88, SLOWNESS),
    "tables/hashmap": (range(24, 31), 1.07, SLOWNESS),
    "images/blur": ([30], 1.12, SLOWNESS),
    "strings/search": ([30], 0.93, SLOWNESS),
    "images/resize": ([30], 1.21, ["armv7"]),
}


def plain_night(folder, machine, night):
    """A report without profiles or commits. Night 30 is today."""
    noise = random.Random(f"{machine} {night}")
    tests = []
    for number, name in enumerate(TESTS, 1):
        nights, ratio, machines = STEPS.get(name, ([], 1, []))
        level = (0.4 + number * 37 % 23 / 5) * SLOWNESS[machine]
        level *= ratio if night in nights and machine in machines else 1
        times = [round(level * (1 + noise.triangular(0, 0.024)), 4) for _ in range(3)]
        tests.append({"name": name, "code_size": 9000 + 517 * number, "execution_time": times})
    day = datetime.datetime.now(datetime.timezone.utc).date() + datetime.timedelta(days=night - 30)
    label = "These numbers are generated, not measured."
    content = report(1000 + 10 * night, tests, f"generated-{machine}", f"{day}T00:00:00Z", generated=label)
    return write(folder / f"{machine}-{night}.json", content)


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
    for machine in SLOWNESS:
        program.run("ingest", *(plain_night(folder, machine, night) for night in range(1, 31)))
    program.run("worker", "--drain")
    program.run("baseline", "set", "release", "armv7@1")
    server = Server(program, "--workers", 0)
    yield server
    server.stop()


@pytest.fixture(scope="module")
def textkit(cluster, tmp_path_factory):
    """A server with the month of `make demo`. Its `repository` has the commits."""
    folder = tmp_path_factory.mktemp("textkit")
    program = Program(PERFLEDGER_DB=cluster.create().conninfo, PERFLEDGER_DATA=folder / "data")
    output(ROOT / "scripts/generate-history", PROGRAM, folder / "textkit", env=program.env)
    server = Server(program, "--workers", 0)
    server.repository = folder / "textkit"
    yield server
    server.stop()
