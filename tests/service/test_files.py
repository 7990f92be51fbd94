"""Every file of a run is used or named: archives, compression, copies, odd results and --dry-run."""

import bz2
import gzip
import io
import json
import lzma
import os
import random
import shutil
import tarfile
import zipfile

import pytest

from support.db_fixtures import wait_until
from support.program import Program
from support.recording import APP, SYSROOT, costing, totals
from support.runs import NIGHTS, TRANSFORM_SAMPLES, copy_night, ingest, report, stored_files, tar_of, write

LABELS = ["--machine", "bot", "--order", 1]
WHOLE = {"regress": ([1.5], TRANSFORM_SAMPLES[1])}
RECORDING = (NIGHTS[1] / "regress.perf_data").read_bytes()
APPLE_DOUBLE = b"\0\5\26\7" + bytes(60)


def zstd_frame(content):
    """A frame of raw blocks, since Python has no zstd."""
    blocks = [content[at : at + 2**16] for at in range(0, len(content), 2**16)]
    heads = [(len(block) << 3 | (n == len(blocks))).to_bytes(3, "little") for n, block in enumerate(blocks, 1)]
    return b"\x28\xb5\x2f\xfd\0\x58" + b"".join(head + block for head, block in zip(heads, blocks))


COMPRESSORS = {"gz": gzip.compress, "bz2": bz2.compress, "xz": lzma.compress, "zst": zstd_frame}


def compress(path, ending="gz"):
    packed = write(path.with_name(f"{path.name}.{ending}"), COMPRESSORS[ending](path.read_bytes()))
    path.unlink()
    return packed


def regress_report(seconds=1.5, order=1):
    return report(order, [{"name": "regress", "execution_time": seconds}])


@pytest.fixture
def night(tmp_path):
    """A recording, its binaries and a report."""
    folder = copy_night(tmp_path / "source" / "night")
    write(folder / "report.json", regress_report())
    return folder


def contents(perfledger, run="bot@1"):
    """Each test's execution times and the samples of its function transform."""
    return {
        test["name"]: (
            test["metrics"].get("execution_time"),
            test["profile"] and totals(test["profile"]).get("transform"),
        )
        for test in perfledger.json("show", run)["tests"]
    }


def tar_all(folder, prefix=""):
    """What `tar cz *` makes."""
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as tar:
        for path in sorted(folder.iterdir()):
            tar.add(path, prefix + path.name)
    return packed.getvalue()


def bot_of(server, tmp_path):
    return Program(HOME=tmp_path, TMPDIR=tmp_path, PERFLEDGER_TOKEN=server.token())


def finished_job(server, job):
    def ended():
        found = server.get(f"/api/v1/jobs/{job}", scope="submit").json
        return found["state"] in ("done", "failed") and found

    return wait_until(ended, "the job to end")


@pytest.mark.parametrize("beside", ["._night", ".DS_Store", "__MACOSX/night/._report.json", "build.log", "logs/a.log"])
@pytest.mark.parametrize("has_report", [True, False])
def test_what_lies_beside_the_top_folder_changes_no_name(perfledger, night, tmp_path, beside, has_report):
    write(night.parent / beside, b"done\n" if beside.endswith("log") else APPLE_DOUBLE)
    write(night / "._regress.perf_data", APPLE_DOUBLE)
    if not has_report:
        (night / "report.json").unlink()
    assert ingest(perfledger, write(tmp_path / "run.tgz", tar_all(night.parent)))["warnings"] == []
    assert contents(perfledger) == (WHOLE if has_report else {"regress": (None, TRANSFORM_SAMPLES[1])})


@pytest.mark.parametrize("prefix", ["./", "home/bot/"])
def test_the_report_marks_the_top_however_deep(perfledger, night, tmp_path, prefix):
    shutil.move(night / "opt", night.parent / "opt")
    ingest(perfledger, write(tmp_path / "run.tgz", tar_all(night.parent, prefix)), 1, "--symfs", night.parent)
    assert contents(perfledger) == WHOLE


@pytest.mark.parametrize(
    "files, prefix, names",
    [
        (["group/a.data"], "./", ["group/a"]),
        (["group/a.data", "build.log"], "./", ["group/a"]),
        (["night/group/a.data"], "", ["group/a"]),
        (["one/a.data", "two/b.data"], "", ["one/a", "two/b"]),
        (["group/a.data", "report.json"], "", ["group/a"]),
        (["group/a.data", "group/report.json"], "./", ["group/a"]),
    ],
)
def test_folders_that_are_part_of_names_stay_so(perfledger, tmp_path, files, prefix, names):
    for name in files:
        path = tmp_path / "source" / name
        if name.endswith(".data"):
            costing(path, emit=1)
        else:
            write(path, report(tests=[{"name": "group/a", "score": 1}]) if name.endswith(".json") else b"done\n")
    ingest(perfledger, write(tmp_path / "run.tgz", tar_all(tmp_path / "source", prefix)), 1, "--symfs", SYSROOT)
    tests = perfledger.json("show", "bot@1")["tests"]
    assert {test["name"]: totals(test["profile"]) for test in tests} == dict.fromkeys(names, {"emit": 1})


@pytest.mark.parametrize("system", [0, 3], ids=["DOS", "Unix"])
@pytest.mark.parametrize("encoding", ["cp437", "utf-8"])
def test_a_zip_from_windows(perfledger, night, tmp_path, system, encoding):
    """Neither encoding is declared in the archive."""
    spelled = "é".encode(encoding)
    stand_in = "Q" * len(spelled)
    shutil.copy(night / "regress.perf_data", night / f"caf{stand_in}.perf_data")
    with zipfile.ZipFile(tmp_path / "run.zip", "w") as archive:
        for path in [night, *night.rglob("*")]:
            entry = zipfile.ZipInfo("\\".join(path.relative_to(night.parent).parts) + "\\" * path.is_dir())
            entry.create_system, entry.external_attr = system, 32
            archive.writestr(entry, b"" if path.is_dir() else path.read_bytes())
    packed = (tmp_path / "run.zip").read_bytes().replace(f"caf{stand_in}".encode(), b"caf" + spelled)
    ingest(perfledger, write(tmp_path / "run.zip", packed))
    assert contents(perfledger) == {**WHOLE, "café": (None, TRANSFORM_SAMPLES[1])}


def test_links_out_of_an_archive_are_left_out_and_never_followed(perfledger, night, tmp_path):
    outside = write(tmp_path / "outside" / "results.json", regress_report(99))
    costing(outside.with_name("other.perf_data"), emit=1)
    (night / "regress.reference_output").symlink_to("/src/regress.reference_output")
    (night / "input.data").symlink_to("../../../input.data")
    (night / "results.json").symlink_to(outside)
    (night / "other.perf_data").symlink_to(outside.with_name("other.perf_data"))
    os.mkfifo(night / "pipe")
    warnings = ingest(perfledger, write(tmp_path / "run.tgz", tar_of(night, "night")))["warnings"]
    assert contents(perfledger) == {**WHOLE, "other": (None, None)}
    assert [warning.split()[0] for warning in warnings] == ["night/results.json", "night/other.perf_data", "other:"]


@pytest.mark.parametrize("ending", COMPRESSORS)
def test_compressed_files_in_a_folder(perfledger, night, ending):
    for name in ("report.json", "regress.perf_data"):
        compress(night / name, ending)
    compress(write(night / "build.log", b"done\n"), ending)
    before = sorted(night.rglob("*"))
    assert ingest(perfledger, night)["warnings"] == []
    assert contents(perfledger) == WHOLE and sorted(night.rglob("*")) == before


@pytest.mark.parametrize("door", ["archive", "url", "queue", "submit", "hook"])
def test_compressed_files_through_every_door(perfledger, serve, site, night, tmp_path, door):
    """As after gzip -r, which takes the binaries too."""
    for path in [path for path in night.rglob("*") if path.is_file()]:
        compress(path)
    site.pages["/night.tgz"] = tar_of(night, "night")
    if door == "archive":
        ingest(perfledger, write(tmp_path / "night.tgz", site.pages["/night.tgz"]))
    elif door == "url":
        ingest(perfledger, f"{site.url}/night.tgz")
    elif door == "queue":
        ingest(perfledger, night, 1, "--queue")
        shutil.rmtree(night)
        perfledger.run("worker", "--drain")
    elif door == "submit":
        server = serve()
        bot_of(server, tmp_path).run("submit", "--wait", server.url, night)
    else:
        site.pages["/report.json.gz"] = (night / "report.json.gz").read_bytes()
        site.pages["/regress.perf_data.gz"] = (night / "regress.perf_data.gz").read_bytes()
        site.pages["/binaries.tgz"] = tar_of(NIGHTS[1] / "opt", "./opt")
        urls = [f"{site.url}/{name}" for name in ("report.json.gz", "regress.perf_data.gz", "binaries.tgz")]
        server = serve("--allow-source", site.url + "/")
        job = server.post("/hooks/run", {"url": urls, "machine": "bot", "order": "1"}, status=202).json["job"]
        assert finished_job(server, job)["result"]["warnings"] == []
    assert contents(perfledger) == WHOLE


def test_compression_needs_no_ending(perfledger, night):
    for name in ("report.json", "regress.perf_data"):
        compress(night / name).rename(night / name)
    ingest(perfledger, night)
    assert contents(perfledger) == WHOLE


def test_single_compressed_files(perfledger, night, site):
    ingest(perfledger, compress(night / "regress.perf_data", "xz"))
    site.pages["/latest"] = compress(night / "report.json").read_bytes()
    ingest(perfledger, f"{site.url}/latest", 2)
    assert contents(perfledger) == {"regress": (None, TRANSFORM_SAMPLES[1])}
    assert contents(perfledger, "bot@2") == {"regress": ([1.5], None)}


def test_a_binary_without_a_build_id_is_found_beside_a_compressed_recording(perfledger, tmp_path):
    """Such a binary is taken by its name only from the recording's own tree."""
    folder = tmp_path / "run"
    compress(costing(folder / "a" / "t.perf_data", emit=3))
    shutil.copy(SYSROOT / APP[1:], folder)
    ingest(perfledger, folder)
    assert totals(perfledger.json("show", "bot@1")["tests"][0]["profile"]) == {"emit": 3}


def test_a_recording_that_is_a_folder_of_compressed_parts(perfledger, night):
    folder = night / "regress.perf_data"
    folder.unlink()
    compress(write(folder / "data", RECORDING))
    write(folder / "data.0", b"")
    ingest(perfledger, night, 1, "--queue")
    perfledger.run("worker", "--drain")
    assert contents(perfledger) == WHOLE


def test_offline_commands_read_compressed_recordings(perfledger, tmp_path):
    folders = [copy_night(tmp_path / str(night), night) for night in NIGHTS]
    plain = [folder / "regress.perf_data" for folder in folders]
    roots = ["--before-symfs", folders[0], "--after-symfs", folders[1]]
    profile, diff = perfledger.json("profile", "--symfs", folders[1], plain[1]), perfledger.json("diff", *roots, *plain)
    packed = compress(plain[1], "bz2")
    assert perfledger.json("profile", "--symfs", folders[1], packed) == {**profile, "file": str(packed)}
    assert perfledger.json("diff", *roots, plain[0], packed)["tests"][0]["events"] == diff["tests"][0]["events"]
    assert b"`bzip2 -d`" in perfledger.fails("profile", "-", input=packed.read_bytes(), text=False)


def test_a_damaged_compressed_recording_fails_only_its_own_profile(perfledger, night):
    write(night / "cut.perf_data.gz", gzip.compress((night / "regress.perf_data").read_bytes())[:-200])
    assert "cut.perf_data.gz was not read: it cannot be decompressed" in ingest(perfledger, night)["warnings"][0]
    assert contents(perfledger) == {**WHOLE, "cut": (None, None)}
    write(night / "report.json.gz", compress(night / "report.json").read_bytes()[:-20])
    assert "report.json.gz: it cannot be decompressed" in perfledger.fails("ingest", "--order", 2, night)


def test_gzip_is_read_in_members_and_checked(perfledger, tmp_path):
    packed = gzip.compress(b"a.exec 1\n") + gzip.compress(b"a.exec 2.5\n", compresslevel=0)
    damaged = write(tmp_path / "damaged.txt.gz", packed.replace(b"2.5", b"7.5"))
    assert "checksum" in perfledger.fails("ingest", *LABELS, damaged)
    ingest(perfledger, write(tmp_path / "whole.txt.gz", packed))
    assert contents(perfledger) == {"a": ([1, 2.5], None)}


def test_compressed_files_share_the_limit_of_an_archive(perfledger, night):
    zeros = bz2.compress(bytes(2**20)) * 100
    write(night / "input.bz2", zeros * 100)
    assert ingest(perfledger, night)["warnings"] == []
    for name in "abc":
        write(night / f"{name}.perf_data.bz2", zeros)
    message = perfledger.fails("ingest", "--order", 2, night)
    assert "c.perf_data.bz2" in message and "limit of 200 times" in message


@pytest.mark.parametrize(
    "copy",
    [
        "report.json~",
        "report.json.bak",
        "report.json.orig",
        "#report.json#",
        "report.json.~2~",
        "report.json.bak.gz",
        "report.json.gz",
        "report copy.json",
        "regress.perf_data.gz",
        "regress.perf_data.bak",
    ],
)
def test_copies_are_no_further_samples(perfledger, night, copy):
    content = (night / ("report.json" if "report" in copy else "regress.perf_data")).read_bytes()
    write(night / copy, gzip.compress(content) if copy.endswith(".gz") else content)
    (night / "latest.json").symlink_to("report.json")
    ingest(perfledger, night)
    assert contents(perfledger) == WHOLE


def test_several_reports_are_still_several_samples(perfledger, night):
    compress(write(night / "report2.json", regress_report(2.5)))
    ingest(perfledger, night)
    assert contents(perfledger)["regress"][0] == [1.5, 2.5]


LINES = "regress.execution_time 1.5\r\n"


@pytest.mark.parametrize(
    "name, content, warned",
    [
        ("results.txt", LINES.encode("utf-16"), []),
        ("results.txt", b"\xfe\xff" + LINES.encode("utf-16-be"), []),
        ("any", json.dumps(regress_report(), indent=1).encode("utf-16"), []),
        ("results/times.txt", LINES.encode(), []),
        ("any", b"name.metric value\n" + LINES.encode(), ["any: line 1 (name.metric value)"]),
        ("results.log", b"Night 7\n" + LINES.encode(), ["results.log: line 1 (Night 7)"]),
        ("any", b"[nightly]\n" + LINES.encode(), ["any: line 1 ([nightly])"]),
        ("any", b"regress.compile_time n/a\n" + LINES.encode(), ["any: line 1 (regress.compile_time n/a)"]),
        (
            "any",
            LINES.encode() + b"regress.exec 1,5\nregress.exec 2 s",
            ["any: line 2 (regress.exec 1,5)", "any: line 3 (regress.exec 2 s)"],
        ),
    ],
)
def test_results_are_stored_and_odd_lines_named(perfledger, night, name, content, warned):
    (night / "report.json").unlink()
    write(night / name, content)
    warnings = ingest(perfledger, night)["warnings"]
    assert contents(perfledger) == WHOLE
    assert [warning.split(" was not read: ")[0] for warning in warnings] == warned


@pytest.mark.parametrize("seed", range(3))
def test_every_line_is_stored_or_counted(perfledger, tmp_path, seed):
    rng = random.Random(seed)
    odd = ["a.exec n/a", "a.exec 1,5", "Total", "a.exec", "a.exec 1 000", ".exec 1", "a.exec FAILED"]
    lines = [rng.choice(odd) if rng.random() < 0.3 else f"a.exec {n}" for n in range(200)]
    warnings = ingest(perfledger, write(tmp_path / "results.txt", "\n".join(lines).encode()))["warnings"]
    good = [n for n, line in enumerate(lines) if line not in odd]
    assert contents(perfledger)["a"][0] == good
    assert warnings[5:] == [f"results.txt: {200 - len(good) - 5} more lines could not be read"]


def test_a_file_with_no_readable_line_is_no_run(perfledger, tmp_path):
    message = perfledger.fails("ingest", *LABELS, write(tmp_path / "results.txt", b"a.exec 1,5\n"))
    assert "line 1 (a.exec 1,5)" in message and "no comma" in message and perfledger.json("runs") == []


UNREAD = {
    "results.txt": (b"", "it is empty"),
    "old/results.txt.bak": (LINES.encode(), "backup"),
    "run.log": (b"starting\n" + LINES.encode() * 3, "a log's name"),
    "times.csv": (b"test,seconds\nregress,2\n", "not an LNT report"),
    "numbers": (b"regress.execution_time=2\n", "not an LNT report"),
    "night.json": (b"Starting...\n" + json.dumps(regress_report()).encode(), "not an LNT report"),
    "night.txt": (LINES.encode("utf-16-le"), "not an LNT report"),
    "micro.json": (b'{"context": {}, "benchmarks": []}', "not an LNT report"),
    "yesterday/report.json": (json.dumps(regress_report(9, 0)).encode(), "top folder"),
    "results/more.txt": (LINES.encode(), "top folder"),
    "perf.data.1": (RECORDING, "TEST.perf_data"),
    "deep/cycles.perf.gz": (gzip.compress(RECORDING), "TEST.perf_data"),
    "a.perf_data.lz4": (b"\4\x22\x4d\x18\0", "only gzip"),
    "deep/shard2.tgz": (tar_of(NIGHTS[2]), "archive"),
    "empty.data": (b"", "it is empty"),
}


@pytest.mark.parametrize("name", UNREAD)
def test_what_may_be_meant_and_is_not_read_is_named(perfledger, night, name):
    content, cause = UNREAD[name]
    write(night / name, content)
    (warning,) = ingest(perfledger, night)["warnings"]
    assert warning.startswith(f"{name} was not read: ") and cause in warning
    assert contents(perfledger) == WHOLE


def test_a_refusal_comes_with_what_was_not_read(perfledger, night):
    shutil.move(night / "report.json", write(night / "meta" / "report.json", b""))
    warning, error = perfledger.fails("ingest", night).splitlines()
    assert "meta/report.json was not read" in warning and "--machine" in error


def test_a_build_tree_is_quiet(perfledger, night):
    for n in range(50):
        write(night / f"Output/t{n}.test.json", {"__version__": [14], "tests": [{"name": "x", "code": "PASS"}]})
        write(night / f"Output/t{n}.test.bench.json", {"context": {}, "benchmarks": []})
        write(night / f"Output/t{n}.test.out", b"matrix.size 12\n")
        write(night / f"src/results{n}.c", b"int results;\n")
        write(night / f"src/input{n}.data", b"1 2 3\n")
    write(night / "run.log", b"building\nrunning\n" + LINES.encode())
    write(night / "run.py", b"re.compile(pattern)\nbuffer.size = 12\n")
    write(
        night / ".ninja_log",
        b"# ninja log v5\n0\t12\t34\tmain.c.o\t1234e567\n1\t9\t3\tb.c.o\t12af\n2\t9\t3\tc.c.o\tbb\n",
    )
    write(night / "compile_commands.json", [{"command": "cc -c main.c"}])
    write(night / "sizes", b"main.c 12\nutil.c 7\n")
    write(night / "Scanner/inputs/mail.tgz", tar_of(night / "src"))
    write(night / "test-results.csv", b"Program;CC\n")
    write(night / "README.md", b"Run bench.py 3\n")
    assert ingest(perfledger, night)["warnings"] == [] and contents(perfledger) == WHOLE


def test_many_unread_files_make_few_warnings(perfledger, night):
    for n in range(300):
        write(night / f"night{n}/report.json", regress_report(order=n))
    warnings = ingest(perfledger, night)["warnings"]
    assert len(warnings) == 11 and warnings[-1].startswith("and 290 more") and contents(perfledger) == WHOLE


@pytest.fixture
def untidy(night):
    write(night / "more.txt", b"other.exec 1\nother.exec n/a\n")
    write(night / "perf.data.1", RECORDING)
    write(night / "bad.perf_data", b"not a recording")
    write(night / "build.log", b"done\n")
    return night


def assert_each_named_once(text):
    assert [text.count(name) for name in ("more.txt", "perf.data.1", "bad.perf_data", "build.log")] == [1, 1, 1, 0]


@pytest.mark.parametrize("way", ["ingest", "ingest --queue", "submit", "submit --wait"])
def test_warnings_reach_the_user_and_the_job_once_each(perfledger, server, untidy, tmp_path, way):
    submits = way.startswith("submit")
    done = (bot_of(server, tmp_path) if submits else perfledger).run(*way.split(), *[server.url] * submits, untidy)
    assert_each_named_once(done.stderr)
    if way != "ingest":
        assert_each_named_once("\n".join(finished_job(server, 1)["result"]["warnings"]))


def test_a_queued_run_has_a_bounded_number_of_warnings(perfledger, server, night):
    for n in range(150):
        write(night / f"results{n}.txt", f"t{n}.exec 1\nt{n}.exec n/a\n".encode())
    queued = perfledger.json("ingest", "--queue", night)
    result = finished_job(server, queued["job"])["result"]
    assert result["tests"] == 151 and result["warnings"] == queued["warnings"]
    assert len(result["warnings"]) == 101 and result["warnings"][-1].startswith("more files or lines")


def row_count(database):
    tables = ("run", "job", "machine", "test", "symbol_file")
    return database.value("SELECT " + " + ".join(f"(SELECT count(*) FROM {table})" for table in tables))


def test_a_dry_run_lists_every_file_and_stores_nothing(perfledger, untidy, database, tmp_path):
    compress(untidy / "regress.perf_data")
    listing = perfledger.json("ingest", "--dry-run", "--queue", untidy)
    used = {file["name"]: (file["as"], file["test"]) for file in listing["used"]}
    ignored = {file["name"]: file["warned"] for file in listing["ignored"]}
    assert sorted([*used, *ignored]) == sorted(str(p.relative_to(untidy)) for p in untidy.rglob("*") if p.is_file())
    assert used["regress.perf_data.gz"] == ("recording", "regress") and used["report.json"] == ("report", None)
    assert {use for name, (use, _) in used.items() if name.startswith("opt/")} == {"symbols"}
    assert ignored == {"build.log": False, "perf.data.1": True} and listing["error"] is None
    assert "recording of the test regress" in perfledger.run("ingest", "--dry-run", untidy).stdout
    assert row_count(database) == 0 and not stored_files(tmp_path / "data" / "store")

    perfledger.run("ingest", untidy)
    assert "Duplicate" in perfledger.json("ingest", "--dry-run", untidy, status=1)["error"]


def test_a_dry_run_of_submit_lists_what_the_server_lacks(server, night, database, tmp_path):
    bot = bot_of(server, tmp_path)
    first = bot.json("submit", "--dry-run", server.url, night)
    assert first["sent"] == [file["name"] for file in first["used"]] and len(first["sent"]) > 2
    assert row_count(database) == 0 and not stored_files(tmp_path / "data" / "store")
    bot.run("submit", "--wait", server.url, night)
    write(night / "report.json", regress_report(order=2))
    assert bot.json("submit", "--dry-run", server.url, night)["sent"] == ["report.json"]
