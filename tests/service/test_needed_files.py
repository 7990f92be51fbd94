"""The files that a run is sent with, which are found without making its profiles."""

import pytest

from support.programs import Compiled
from support.recording import totals
from support.runs import ingest, profile_of, write


@pytest.fixture
def program(tmp_path):
    return Compiled(tmp_path / "built" / "app", 3, "-g")


def symbol_files(perfledger, folder, *options):
    used = ingest(perfledger, folder, 1, "--dry-run", *options)["used"]
    return sorted(file["name"] for file in used if file["as"] == "symbols")


def test_a_stripped_binary_comes_with_its_debug_file(perfledger, program, tmp_path):
    program.record(tmp_path / "run" / "app.perf_data")
    program.copy(tmp_path / "run" / "app", "--strip-all")
    program.copy(tmp_path / "run" / "app.debug", "--only-keep-debug")
    assert symbol_files(perfledger, tmp_path / "run") == ["app", "app.debug"]


@pytest.mark.parametrize("threshold, files", [(40, ["app", "app.debug"]), (60, ["app"])])
def test_source_lines_are_needed_only_for_a_function_above_the_threshold(
    perfledger, program, tmp_path, threshold, files
):
    program.record(tmp_path / "run" / "app.perf_data", hidden=3, shown=2, main=1)
    program.copy(tmp_path / "run" / "app", "--strip-debug")
    program.copy(tmp_path / "run" / "app.debug", "--only-keep-debug")
    assert symbol_files(perfledger, tmp_path / "run", "--threshold", threshold) == files


@pytest.mark.parametrize("function, files", [("hidden", ["app", "app.debug"]), ("shown", ["app"])])
def test_a_less_stripped_copy_is_needed_only_for_a_sample_without_a_name(
    perfledger, program, tmp_path, function, files
):
    program.record(tmp_path / "run" / "app.perf_data", **{function: 2})
    program.copy(tmp_path / "run" / "app", "--strip-debug", "--strip-symbol=hidden")
    program.copy(tmp_path / "run" / "app.debug", "--strip-debug")
    assert symbol_files(perfledger, tmp_path / "run") == files
    ingest(perfledger, tmp_path / "run", 1, "--queue")
    perfledger.run("worker", "--drain")
    assert totals(profile_of(perfledger, 1, "app")) == {function: 2}


def test_a_damaged_recording_is_named_before_it_is_queued(perfledger, program, tmp_path):
    whole = program.record(tmp_path / "run" / "app.perf_data")
    write(tmp_path / "run" / "cut.perf_data", whole.read_bytes()[:50])
    assert ingest(perfledger, tmp_path / "run", 1, "--queue")["warnings"] == [
        "cut: no profile: cut.perf_data: it is cut short: the file ends at byte 50, inside the header"
    ]
