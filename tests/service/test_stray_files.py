"""Files and lines that stray into a run change none of its names and numbers."""

import gzip
import json
import shutil

import pytest

from support.peers import output
from support.program import Program
from support.programs import WHOLE, Compiled
from support.recording import totals
from support.runs import ingest, report, write

LINES = b"t.execution_time 1.5\nu.execution_time 2\n"
STORED = {"t": ([1.5], WHOLE), "u": ([2], None)}


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    return Compiled(tmp_path_factory.mktemp("programs") / "app", 2)


@pytest.fixture
def night(app, tmp_path):
    folder = tmp_path / "source/night"
    app.record(folder / "t.perf_data")
    app.copy(folder / "app")
    write(folder / "results.txt", LINES)
    return folder


def contents(program):
    return {
        test["name"]: (test["metrics"].get("execution_time"), test["profile"] and totals(test["profile"]))
        for test in program.json("show", "bot@1")["tests"]
    }


def packed(night, *members):
    archive = night.parent.parent / "run.tar"
    output("tar", "cf", archive, "-C", night.parent, *members)
    return archive


@pytest.mark.parametrize("dot", ["", "./"])
@pytest.mark.parametrize(
    "name, content",
    [
        ("temps.data", b"41 42 43\n"),
        ("build.log", LINES),
        ("build.log", b"elapsed.time 12\n"),
        ("output.txt", b"Results\n" + LINES),
    ],
)
def test_a_look_alike_beside_the_top_folder_is_named_and_not_read(perfledger, night, name, content, dot):
    write(night.parent / name, content)
    (warning,) = ingest(perfledger, packed(night, dot + name, dot + "night"))["warnings"]
    assert name in warning and contents(perfledger) == STORED


def test_a_results_folder_marks_the_top_of_a_dotted_archive(perfledger, night):
    write(night / "results/results.txt", LINES)
    (night / "results.txt").unlink()
    write(night.parent / "build.log", b"done\n")
    assert ingest(perfledger, packed(night, "."))["warnings"] == [] and contents(perfledger) == STORED


@pytest.mark.parametrize("member", ["./build.log", "logs/out.txt"])
def test_logs_give_no_prefix_without_a_report(perfledger, night, member):
    (night / "results.txt").unlink()
    write(night.parent / member, b"done\n")
    ingest(perfledger, packed(night, "night", member))
    assert contents(perfledger) == {"t": (None, WHOLE)}


COPIES = "results.txt.1,results.txt.new,.results.txt.Xy12Ab,results (1).txt,results copy 2.txt,Copy of results.txt"


def test_copies_and_echoes_are_no_further_samples(perfledger, night):
    names = [*COPIES.split(","), "results_copy.txt", "results.prev.txt", "bench.log"]
    for name in names:
        write(night / name, LINES)
    warnings = ingest(perfledger, night)["warnings"]
    assert contents(perfledger) == STORED
    assert sorted(warning.split(" was not read")[0] for warning in warnings) == sorted(names)


def test_numbered_results_are_further_samples_even_if_equal(perfledger, night):
    for name in ("results2.txt", "results-3.txt", "results 4.txt"):
        write(night / name, LINES)
    assert ingest(perfledger, night)["warnings"] == [] and contents(perfledger)["u"] == ([2, 2, 2, 2], None)


@pytest.mark.parametrize("door", ["ingest", "queue", "submit"])
def test_a_line_that_can_be_no_metric_is_named_and_the_rest_is_stored(perfledger, serve, night, door):
    write(night / "results.txt", LINES + b"compiler.version gcc\n")
    labels = ["--machine", "bot", "--order", 1]
    if door == "submit":
        server = serve("--workers", 0)
        said = Program(PERFLEDGER_TOKEN=server.token()).run("submit", *labels, server.url, night).stderr
    else:
        said = perfledger.run("ingest", *labels, *["--queue"] * (door == "queue"), night).stderr
    perfledger.run("worker", "--drain")
    assert said.count("results.txt: line 3 (compiler.version gcc)") == 1 and contents(perfledger) == STORED


def test_a_log_adds_no_metric(perfledger, night):
    write(night / "results.txt", LINES + b"total.time 12\n").rename(night / "run.log")
    (warning,) = ingest(perfledger, night)["warnings"]
    assert "run.log: line 3 (total.time 12)" in warning and contents(perfledger) == STORED


def test_settings_beside_the_results_add_no_metric_but_more_results_do(perfledger, night):
    write(night / "sysctl.txt", b"vm.swappiness 60\n")
    write(night / "more-results.txt", b"t.joules 3\n")
    unread, added = ingest(perfledger, night)["warnings"]
    assert "sysctl.txt: line 1 (vm.swappiness 60)" in unread and "added the metric joules to" in added
    assert contents(perfledger) == STORED


def test_a_log_beside_a_harnesss_output_adds_no_metric(perfledger, tmp_path):
    write(tmp_path / "night/go.txt", b"BenchmarkA\t5\t2 ns/op\n")
    write(tmp_path / "night/run.log", b"u.execution_time 2\ntotal.time 12\n")
    (warning,) = ingest(perfledger, tmp_path / "night")["warnings"]
    assert "run.log: line 2 (total.time 12)" in warning and set(contents(perfledger)) == {"BenchmarkA", "u"}


def test_lines_that_are_a_runs_only_results_add_their_metrics_under_any_name(perfledger, night):
    (night / "results.txt").unlink()
    write(night / "power.txt", b"t.joules 3\n")
    (warning, *_) = ingest(perfledger, night)["warnings"]
    assert "added the metric joules to" in warning


def test_a_file_that_a_power_cut_tore_keeps_its_whole_lines(perfledger, night):
    write(night / "results.txt", LINES + b"v.execution_time 1" + bytes(4000))
    (warning,) = ingest(perfledger, night)["warnings"]
    assert "line 3" in warning and contents(perfledger) == STORED


def test_a_link_to_a_folder_of_recordings_is_named(perfledger, app, night):
    app.record(night.parent / "elsewhere/deep/v.perf_data")
    write(night.parent / "inputs/a.data", b"1 2 3")
    (night / "more").symlink_to("../elsewhere")
    (night / "in").symlink_to("../inputs")
    (warning,) = ingest(perfledger, night)["warnings"]
    assert warning.startswith("more was not read")


@pytest.mark.parametrize("options", [(), ("--queue",)])
def test_a_binary_and_its_debug_file_are_found_under_any_name(perfledger, app, night, options):
    (night / "app").unlink()
    app.copy(night / "bin/first", "--strip-all")
    app.copy(night / "debug/second", "--only-keep-debug")
    ingest(perfledger, night, 1, *options)
    perfledger.run("worker", "--drain")
    assert contents(perfledger) == STORED


@pytest.mark.parametrize("options", [(), ("--queue",)])
def test_a_debug_file_that_comes_before_its_binary_is_kept(perfledger, app, night, options):
    (night / "app").unlink()
    later = shutil.copytree(night, night.with_name("later"))
    app.copy(night / "app.debug", "--only-keep-debug")
    app.copy(later / "app", "--strip-all")
    ingest(perfledger, night, 1, *options)
    assert "new symbols" not in perfledger.run("worker", "--drain").stderr
    ingest(perfledger, later, 2, *options)
    perfledger.run("worker", "--drain")
    assert contents(perfledger) == STORED


def test_lnts_door_takes_a_compressed_report(server):
    server.post("/api/db_default/v4/nts/runs", gzip.compress(json.dumps(report()).encode()), 301)
    assert contents(server.program) == {"a": ([1.0, 1.01, 1.02], None)}
