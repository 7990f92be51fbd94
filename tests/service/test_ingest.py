"""From a folder, archive or URL to stored rows, and back out."""

import base64
import io
import json
import os
import pickle
import shutil
import tarfile
import zipfile
import zlib

import pytest

from support.program import EXAMPLES, SHARED, Program, needs_shared
from support.recording import APP, PAGES, SYSROOT, Recording, assert_conserved, costing, totals
from support.runs import NIGHTS, TRANSFORM_SAMPLES, copy_night, ingest, profile_of, report, stored_files, tar_of, write

PARTS = ["events", "binaries", "symbols", "below_threshold", "unresolved"]


def test_a_stored_profile_is_the_offline_one(perfledger):
    stored = profile_of(perfledger, ingest(perfledger, NIGHTS[1])["run"])
    offline = perfledger.json("profile", "--symfs", NIGHTS[1], NIGHTS[1] / "regress.perf_data")
    for row in stored["unresolved"] + offline["unresolved"]:
        del row["remedy"]
    assert all(row.pop("awaits_symbols") for row in stored["unresolved"] if row["reason"] == "binary-missing")
    assert [stored[part] for part in PARTS] == [offline[part] for part in PARTS]
    (run,) = perfledger.json("runs")
    assert [run[key] for key in ("suite", "machine", "order", "tests", "profiles")] == ["nts", "bot", "1", 1, 1]


def test_two_nights_name_the_slower_function_and_its_instructions(perfledger):
    for night, folder in NIGHTS.items():
        ingest(perfledger, folder, night, machine="a@b")
    diff = perfledger.json("diff", "--fail-on-regression", "a@b@1", "a@b@2", status=3)
    assert diff["tests"][0]["culprit"]["name"] == "transform" and diff == perfledger.json("diff", "a@b@latest")
    assert perfledger.json("annotate", "--symbol", "transform", 1, 2)["same_code"] is False
    costs = perfledger.json("history", "regress", "--symbol", "transform")[0]["symbols"][0]["costs"]
    assert costs[1] / costs[0] == pytest.approx(1.3, rel=0.01)


def test_stacks_are_kept(perfledger):
    folder = EXAMPLES / "callgraph"
    run = ingest(perfledger, folder)["run"]
    assert profile_of(perfledger, run, "callgraph")["has_stacks"]
    words = ["export", "--format", "folded"]
    assert (
        perfledger.run(*words, run).stdout
        == perfledger.run(*words, "--symfs", folder, folder / "callgraph.perf_data").stdout
    )


def test_tests_are_named_after_their_files(perfledger, tmp_path):
    for name in ["a/b.perf_data", "c.perf.data", "d.data", "e.data.old", "naïve name.data"]:
        costing(tmp_path / "run" / name, emit=1)
    shown = perfledger.json("show", ingest(perfledger, tmp_path / "run", 1, "--symfs", SYSROOT)["run"])
    assert {test["name"]: totals(test["profile"]) for test in shown["tests"]} == dict.fromkeys(
        ["a/b", "c", "d", "naïve name"], {"emit": 1}
    )


@needs_shared
@pytest.mark.parametrize("queue", [[], ["--queue"]], ids=["now", "queued"])
def test_every_case_of_the_corpus_is_stored_as_it_resolves(perfledger, tmp_path, queue):
    """Through the store, a worker sees only the files that were found for the run."""
    for order, path in enumerate(sorted((SHARED / "corpus").glob("*/expected.json"))):
        case = json.loads(path.read_text())
        words = ["--symfs", path.parent / case["symfs"] if case.get("symfs") else tmp_path]
        words += ["--kallsyms", path.parent / case["kallsyms"]] if case.get("kallsyms") else []
        copy = tmp_path / "sources" / str(order) / "perf.data"
        copy.parent.mkdir(parents=True)
        (shutil.copytree if (path.parent / "perf.data").is_dir() else shutil.copy)(path.parent / "perf.data", copy)
        offline = perfledger.json("profile", *words, copy)
        ingest(perfledger, copy, order, *words, *queue)
        if queue:
            perfledger.run("worker", "--drain")
        stored = profile_of(perfledger, f"bot@{order}", "perf")
        assert [stored[part] for part in ("events", "symbols")] == [
            offline[part] for part in ("events", "symbols")
        ], path
        perfledger.run("delete", f"bot@{order}")


def test_periods_past_two_to_the_63_are_exact(perfledger, tmp_path, database):
    recording = Recording()
    recording.sample(1, 1, PAGES, 2**63 + 12345)
    ingest(perfledger, recording.write(tmp_path / "big.data"))
    assert database.value("SELECT period FROM unresolved_totals") == 2**63 + 12345


def test_one_bad_recording_fails_only_its_own_profile(perfledger, tmp_path):
    write(copy_night(tmp_path / "run") / "bad.perf_data", b"not a recording at all")
    assert "bad.perf_data: not a recording" in ingest(perfledger, tmp_path / "run")["warnings"][0]
    bad, good = perfledger.json("show", "bot@1")["tests"]
    assert bad["profile"] is None and "not a recording" in bad["profile_error"] and good["profile"]
    assert "FAILED" in perfledger.run("show", "bot@1").stdout


@pytest.mark.parametrize("kind", ["gztar", "xztar", "zip"])
def test_archives(perfledger, tmp_path, kind):
    archive = shutil.make_archive(tmp_path / "night", kind, NIGHTS[2].parent, "night2")
    assert totals(profile_of(perfledger, ingest(perfledger, archive)["run"]))["transform"] == TRANSFORM_SAMPLES[2]


def test_a_url_is_pulled_through_a_passing_fault(perfledger, site):
    site.pages["/night.tar.gz"] = [503, tar_of(NIGHTS[1])]
    assert (
        totals(profile_of(perfledger, ingest(perfledger, f"{site.url}/night.tar.gz")["run"]))["transform"]
        == TRANSFORM_SAMPLES[1]
    )


def tar_with(*entries):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as tar:
        for name, link in entries:
            info = tarfile.TarInfo(name)
            info.type, info.linkname = (tarfile.SYMTYPE, link) if link else (tarfile.REGTYPE, "")
            tar.addfile(info, io.BytesIO())
    return packed.getvalue()


def zip_bomb():
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_BZIP2, compresslevel=1) as archive, archive.open(
        "zeros.data", "w"
    ) as entry:
        for _ in range(300):
            entry.write(bytes(2**20))
    return packed.getvalue()


BAD_SOURCES = {
    "text.data": (lambda: b"no recording here", "not a recording"),
    "cut.tar.gz": (lambda: tar_of(NIGHTS[1])[:9000], "archive"),
    "up.tar": (lambda: tar_with(("../escaped", None)), "escaped"),
    "link.tar": (lambda: tar_with(("a.data", "/etc/passwd")), "a.data"),
    "deep.tar": (lambda: tar_with(("d/" * 100 + "a.data", None)), "folders"),
    "bomb.zip": (zip_bomb, "limit"),
    "cut.json": (lambda: json.dumps(report()).encode()[:70], "line 1"),
    "deep.json": (lambda: b'{"machine":' + b"[" * 100000, "limit"),
    "value.json": (lambda: report(tests=[{"name": "a", "score": "fast"}]), "fast"),
}


@pytest.mark.parametrize("name", BAD_SOURCES)
@pytest.mark.parametrize("queue", [[], ["--queue"]], ids=["now", "queued"])
def test_bad_input_gets_one_message_and_stores_nothing(perfledger, tmp_path, database, name, queue):
    make, cause = BAD_SOURCES[name]
    message = perfledger.fails("ingest", *queue, "--machine", "bot", "--order", 1, write(tmp_path / name, make()))
    assert message.count("\n") == 1 and name in message and cause in message
    assert (
        database.value(
            "SELECT (SELECT count(*) FROM run) + (SELECT count(*) FROM job) + (SELECT count(*) FROM machine)"
        )
        == 0
    )
    assert not stored_files(tmp_path / "data" / "store") and not list(tmp_path.rglob("escaped"))


def test_what_is_not_there_is_named(perfledger, site, tmp_path):
    assert "404" in perfledger.fails("ingest", f"{site.url}/none.tar?secret=1")
    assert "--machine" in perfledger.fails("ingest", NIGHTS[1])
    assert "No such file" in perfledger.fails("ingest", tmp_path / "none")
    message = Program(PERFLEDGER_DB=f"host={tmp_path} password=hunter2").fails("runs")
    assert "database" in message and "hunter2" not in message


def test_a_pulled_recording_never_reaches_the_workers_own_files(perfledger, site, tmp_path):
    recording = Recording()
    recording.map(1, 1, PAGES, str(SYSROOT / APP[1:]))
    recording.sample(1, 2, PAGES + 0x700)
    site.pages["/a.data"] = recording.as_file()
    assert totals(profile_of(perfledger, ingest(perfledger, f"{site.url}/a.data")["run"], "a")) == {"binary-missing": 1}
    assert "binary-missing" not in totals(
        profile_of(perfledger, ingest(perfledger, recording.write(tmp_path / "a.data"), 2)["run"], "a")
    )


def test_duplicates_are_refused_replaced_or_appended(perfledger):
    first = ingest(perfledger, NIGHTS[1])["run"]
    assert "Duplicate" in perfledger.fails("ingest", "--machine", "bot", "--order", 1, NIGHTS[2])
    assert ingest(perfledger, NIGHTS[2], 1, "--merge", "replace")["run"] == first
    assert totals(profile_of(perfledger, first))["transform"] == TRANSFORM_SAMPLES[2]
    ingest(perfledger, NIGHTS[1], 1, "--merge", "append")
    assert len(perfledger.json("runs")) == 2


def test_a_lit_tree_from_another_machine(perfledger, tmp_path):
    build = tmp_path / "moved"
    for name, count in {
        "multi.test-1-0.perf_data": 2,
        "multi.test-1-1.perf_data": 3,
        "multi.test-1-1.perf_data.old": 50,
    }.items():
        costing(build / "Demo" / "Output" / name, emit=count)
    write(build / "Demo" / "input.data", b"a benchmark's input")
    for sample, seconds in enumerate([1.5, 1.6]):
        entries = [
            (
                "multi.test",
                "PASS",
                {"exec_time": seconds, "size..text": 9, "profile": "/bot/build/Demo/Output/multi.test-1-1.perf_data"},
            ),
            ("lost.test", "PASS", {"exec_time": 2, "profile": "/bot/build/Demo/Output/lost.test.perf_data"}),
            ("micro.test:BM_spin/5", "PASS", {"exec_time": 7}),
            ("broken.test", "FAIL", None),
        ]
        tests = [
            {"name": f"test-suite :: Demo/{name}", "code": code, **({"metrics": metrics} if metrics else {})}
            for name, code, metrics in entries
        ]
        write(build / f"output{sample}", {"__version__": [14, 0, 6], "elapsed": 1, "tests": tests})
    tests = {
        test["name"]: test
        for test in perfledger.json("show", ingest(perfledger, build, 1, "--symfs", SYSROOT)["run"])["tests"]
    }
    assert list(tests) == ["Demo/broken", "Demo/lost", "Demo/micro.test:BM_spin/5", "Demo/multi"]
    assert tests["Demo/multi"]["metrics"]["execution_time"] == [1.5, 1.6] and totals(
        tests["Demo/multi"]["profile"]
    ) == {"emit": 5}
    assert tests["Demo/broken"]["metrics"]["execution_status"] == [1, 1]
    assert "not in the run's folder" in tests["Demo/lost"]["profile_error"]


def test_the_way_out_reads_back(perfledger, tmp_path):
    tests = [{"name": "regress", "execution_time": [0.1, 0.25], "hash": "abc"}, {"name": "other", "score": 3}]
    write(copy_night(tmp_path / "run") / "report.json", report(tests=tests, os="linux"))
    perfledger.run("ingest", tmp_path / "run")
    perfledger.run("export", "--format", "lnt-report", "-o", tmp_path / "out.json", "bot@1")
    perfledger.run("ingest", "--machine", "copy", tmp_path / "out.json")
    original, copy = (perfledger.json("show", run) for run in ("bot@1", "copy@1"))
    assert [test["metrics"] for test in copy["tests"]] == [test["metrics"] for test in original["tests"]]
    assert copy["run"]["machine_fields"] == {"os": "linux"}
    assert_conserved(copy["tests"][1]["profile"])
    assert perfledger.json("diff", "bot@1", "copy@1")["summary"]["unchanged"] == 2
    rows = perfledger.json("annotate", "--symbol", "parse", "copy@1")["rows"]
    assert any(row["after"]["text"].startswith("mul") and row["after"]["period"] for row in rows)


def test_a_long_export_keeps_each_profile_with_its_test(perfledger, tmp_path):
    folder = copy_night(tmp_path / "run")
    names = [f"t{number:03}" for number in range(150)]
    recorded = names[::21] + names[63:65] + names[-1:]
    for name in recorded:
        write(folder / f"{name}.perf_data", (folder / "regress.perf_data").read_bytes())
    (folder / "regress.perf_data").rename(folder / "unmeasured.perf_data")
    write(folder / "t001.perf_data", b"PERFILE2 and no more")
    write(folder / "report.json", report(tests=[{"name": name, "score": int(name[1:])} for name in names]))
    perfledger.run("ingest", folder)
    exported = perfledger.run("export", "--format", "lnt-report", "bot@1")
    tests = json.loads(exported.stdout)["tests"]
    assert [(test["name"], test.get("score")) for test in tests] == [*zip(names, range(150)), ("unmeasured", None)]
    assert {test["name"] for test in tests if "profile" in test} == {*recorded, "unmeasured"}
    perfledger.run("export", "--format", "lnt", "--test", "t149", "-o", tmp_path / "one", "bot@1")
    assert base64.b64decode(tests[149]["profile"]) == (tmp_path / "one").read_bytes()
    assert "t001: no profile" in exported.stderr


def test_a_pickle_that_would_run_something_is_refused(perfledger, tmp_path):
    class Harmful:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    encoded = base64.b64encode(zlib.compress(pickle.dumps(Harmful()))).decode()
    stored = perfledger.json(
        "ingest", write(tmp_path / "r.json", report(tests=[{"name": "a", "score": 1, "profile": encoded}]))
    )
    assert stored["profiles"] == 0 and "no profile" in stored["warnings"][0] and not (tmp_path / "ran").exists()


def test_the_views_show_the_rows(perfledger, tmp_path, database):
    write(copy_night(tmp_path / "run") / "report.json", report(tests=[{"name": "regress", "execution_time": [1, 2]}]))
    perfledger.run("ingest", tmp_path / "run")
    assert (
        database.value("SELECT sum(value) FROM metric_samples WHERE metric = 'execution_time' AND revision = '1'") == 3
    )
    assert database.value("SELECT samples FROM symbol_totals WHERE symbol = 'transform' AND test = 'regress'") == 800
    assert database.value(
        "SELECT sum(samples) "
        "FROM (SELECT samples FROM symbol_totals UNION ALL SELECT samples FROM unresolved_totals) rows"
    ) == database.value("SELECT samples FROM event_totals")
