"""Runs of many tests, whose small recordings are stored in packs."""

import copy
import hashlib
import io
import json
import os
import random
import subprocess
import tarfile

import pytest

from support.program import Program
from support.programs import Compiled
from support.runs import ingest, stored_files, write
from support.store_files import expand, key_of

TESTS = 70
LONG_FOLDER = "größe-" + "x" * 120


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    return Compiled(tmp_path_factory.mktemp("programs") / "app", 2)


def write_night(folder, app, tests=TESTS):
    """Gives each test's totals. The recordings are padded to sizes around tar's blocks, and fill two packs."""
    rng, expected = random.Random(7), {}
    for number in range(tests):
        test = f"{LONG_FOLDER}/t{number}" if number % 9 == 0 else f"t{number}"
        expected[test] = {name: rng.randint(1, 9) for name in ("hidden", "shown", "main")}
        path = app.record(folder / f"{test}.perf_data", **expected[test])
        write(path, path.read_bytes().ljust(512 * rng.randint(100, 250) + rng.choice([-1, 0, 1]), b"\0"))
    return expected


def stored_totals(program):
    """Of bot@1. A test without symbols is left out."""
    query = "SELECT json_object_agg(test, named) FROM (SELECT test, json_object_agg(symbol, samples) AS named"
    query += " FROM symbol_totals WHERE revision = '1' GROUP BY test) tests"
    return json.loads(program.run("db", "psql", "-c", f"COPY ({query}) TO STDOUT").stdout)


def packs_in(store):
    return [path for path in stored_files(store) if expand(path.read_bytes())[257:262] == b"ustar"]


def send(door, perfledger, serve, night, order=1):
    if door == "submit":
        server = serve("--workers", 0)
        bot = Program(PERFLEDGER_TOKEN=server.token())
        said = bot.run("submit", "--machine", "bot", "--order", order, server.url, night).stderr
    else:
        said = ingest(perfledger, night, order, *["--queue"] * (door == "queue"))
    perfledger.run("worker", "--drain")
    return said


@pytest.mark.parametrize("door", ["ingest", "queue", "submit"])
def test_packs_hold_each_recording_whole_and_serve_a_repair(perfledger, serve, app, tmp_path, door):
    night, store = tmp_path / "night", tmp_path / "data/store"
    expected = write_night(night, app)
    large = app.record(night / "large.perf_data", main=5)
    write(large, large.read_bytes().ljust(2**20 + 1, b"\0"))
    send(door, perfledger, serve, night)

    assert len(stored_files(store)) == 3 and list(store.glob(f"*/{key_of(large.read_bytes())}"))
    unpacked = {}
    for pack in packs_in(store):
        with tarfile.open(fileobj=io.BytesIO(expand(pack.read_bytes()))) as tar:
            unpacked |= {member.name: tar.extractfile(member).read() for member in tar}
    assert unpacked == {f"{test}.perf_data": (night / f"{test}.perf_data").read_bytes() for test in expected}

    perfledger.run("add-symbols", app.path)
    assert stored_totals(perfledger) == expected | {"large": {"main": 5}}
    perfledger.run("delete", "bot@1")
    assert not packs_in(store)


def test_a_small_run_keeps_a_file_for_each_recording(perfledger, app, tmp_path):
    write_night(tmp_path / "night", app, 63)
    ingest(perfledger, tmp_path / "night")
    assert len(stored_files(tmp_path / "data/store")) == 63


@pytest.mark.parametrize("door", ["ingest", "submit"])
def test_a_damaged_pack_is_named_and_mended_by_sending_the_run_again(perfledger, serve, app, tmp_path, door):
    expected = write_night(tmp_path / "night", app)
    ingest(perfledger, tmp_path / "night")
    pack = packs_in(tmp_path / "data/store")[0]
    with tarfile.open(fileobj=io.BytesIO(expand(pack.read_bytes()))) as tar:
        held = {name.removesuffix(".perf_data") for name in tar.getnames()}
    pack.write_bytes(pack.read_bytes()[:100])
    (lost,) = perfledger.json("db", "check", status=1)["lost"]
    assert (lost["hash"], lost["packed_recordings"]) == (pack.name, len(held))
    assert f"a pack of {len(held)} recordings" in perfledger.run("db", "check", status=1).stdout

    perfledger.run("add-symbols", app.path)
    assert set(stored_totals(perfledger)) == set(expected) - held
    said = send(door, perfledger, serve, tmp_path / "night", 2)
    assert door != "submit" or f"sent {len(held)} of {TESTS} files" in said
    assert stored_totals(perfledger) == expected


def test_a_dry_run_would_send_every_recording_of_a_pack(serve, app, tmp_path):
    write_night(tmp_path / "night", app)
    server = serve("--workers", 0)
    bot = Program(PERFLEDGER_TOKEN=server.token())
    assert len(bot.json("submit", "--dry-run", "--machine", "m", server.url, tmp_path / "night")["sent"]) == TESTS


@pytest.mark.parametrize(
    "places, status, cause",
    [
        ([(0, 9), (8, 2)], 400, "overlaps"),
        ([(0, 0)], 400, "range"),
        ([(-1, 5)], 400, "range"),
        ([(5, 6)], 202, "ends"),
    ],
)
def test_places_outside_a_pack_are_refused(perfledger, serve, places, status, cause):
    content = b"0123456789"
    digest = hashlib.sha256(content).hexdigest()
    files = [
        dict(role="packed_recording", name=f"t{at}.data", test=f"t{at}", hash=digest, offset=at, size=size)
        for at, size in places
    ]
    manifest = json.dumps({"labels": {"machine": "m", "order": "1"}, "files": files}).encode()
    bundle = io.BytesIO()
    with tarfile.open(fileobj=bundle, mode="w") as tar:
        for name, data in {"manifest.json": manifest, f"files/{digest}": content}.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(data)
            tar.addfile(entry, io.BytesIO(data))
    server = serve("--workers", 0)
    reply = server.post("/api/v1/uploads", bundle.getvalue(), status).json
    if status == 202:
        perfledger.run("worker", "--drain")
        (reply,) = perfledger.json("jobs", "--state", "failed")
    assert cause in reply["error"] and perfledger.json("runs") == []


def test_binaries_that_were_let_go_are_read_again(perfledger, app, tmp_path):
    """The resolver frees a binary some tests after its only use. The last tests come back to the first binaries."""
    rng, expected = random.Random(3), {}
    for number in range(230):
        own = copy.copy(app)
        own.name, own.build_id = f"app{number % 200}", hashlib.sha1(b"%d" % (number % 200)).hexdigest()
        own.content = app.content.replace(bytes.fromhex(app.build_id), bytes.fromhex(own.build_id))
        own.copy(tmp_path / "night" / own.name)
        expected[f"t{number}"] = {name: rng.randint(1, 9) for name in ("hidden", "shown", "main")}
        own.record(tmp_path / f"night/t{number}.perf_data", **expected[f"t{number}"])
    ingest(perfledger, tmp_path / "night")
    assert stored_totals(perfledger) == expected


@pytest.mark.parametrize("tests", [3, TESTS])
def test_a_recording_that_may_not_be_read_fails_only_its_own_profile(perfledger, serve, app, tmp_path, tests):
    expected = write_night(tmp_path / "night", app, tests)
    app.copy(tmp_path / "night/app")
    (tmp_path / f"night/t{tests - 1}.perf_data").chmod(0)
    server = serve()
    bot = Program(PERFLEDGER_TOKEN=server.token())
    obeying_modes = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] * (os.geteuid() == 0)
    words = ["submit", "--wait", "--machine", "bot", "--order", "1", server.url, tmp_path / "night"]
    done = subprocess.run([*obeying_modes, bot.path, *words], env=bot.env, capture_output=True, text=True)
    assert done.returncode == 0 and f"t{tests - 1}.perf_data was not read: this user may not read it" in done.stderr
    del expected[f"t{tests - 1}"]
    assert stored_totals(perfledger) == expected
