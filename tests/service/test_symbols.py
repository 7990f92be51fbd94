"""Binaries and debug files that come late."""

import pytest

from support.peers import output
from support.recording import APP, PAGES, Recording, functions, totals
from support.runs import NIGHTS, copy_night, ingest, profile_of, write

BINARY = NIGHTS[1] / APP[1:]


@pytest.fixture
def lacking(perfledger, tmp_path):
    """A stored run without its binary, and the build id that it needs."""
    ingest(perfledger, copy_night(tmp_path / "bare", binaries=False))
    profile = profile_of(perfledger, "bot@1")
    assert list(totals(profile)) == ["binary-missing"]
    return next(row["build_id"] for row in profile["binaries"] if row["path"] == APP)


def test_an_added_binary_repairs_old_runs_and_serves_new_ones(perfledger, lacking, tmp_path):
    perfledger.run("add-symbols", NIGHTS[2])
    assert "parse" not in totals(profile_of(perfledger, "bot@1"))
    assert "1 run had waited" in perfledger.run("add-symbols", NIGHTS[1]).stdout
    ingest(perfledger, tmp_path / "bare", 2)
    assert [totals(profile_of(perfledger, run))["parse"] for run in (1, 2)] == [1200, 1200]


def test_a_later_run_that_brings_it_repairs_too(perfledger, lacking):
    ingest(perfledger, NIGHTS[1], 2)
    assert totals(profile_of(perfledger, "bot@1"))["parse"] == 1200


def test_debuginfod_is_asked_only_if_named(perfledger, lacking, site):
    site.pages[f"/buildid/{lacking}/executable"] = BINARY.read_bytes()
    perfledger.env["DEBUGINFOD_URLS"] = site.url
    perfledger.run("worker", "--drain")
    assert site.requests == []
    perfledger.run("worker", "--drain", "--debuginfod", site.url)
    assert totals(profile_of(perfledger, "bot@1"))["parse"] == 1200


def test_a_forged_build_id_replaces_nothing(perfledger, tmp_path):
    ingest(perfledger, NIGHTS[1])
    perfledger.run("add-symbols", write(tmp_path / "forged", BINARY.read_bytes().replace(b"parse\0", b"false\0")))
    ingest(perfledger, copy_night(tmp_path / "bare", binaries=False), 2)
    assert [totals(profile_of(perfledger, run)).get("parse") for run in (1, 2)] == [1200, 1200]


def test_a_debug_file_names_the_functions_of_a_stripped_binary(perfledger, tmp_path):
    write(tmp_path / "a.c", b"static int hidden(int n) { return n; } int main(int n) { return hidden(n); }")
    output("cc", "-g", "-pie", "-fPIE", "-Wl,--build-id", "-o", tmp_path / "full", tmp_path / "a.c")
    recording = Recording()
    recording.map(1, 1, PAGES, "/app")
    recording.sample(1, 2, PAGES + functions(tmp_path / "full")["hidden"][0])
    recording.write(tmp_path / "run" / "regress.data")
    output("objcopy", "--strip-all", tmp_path / "full", tmp_path / "run" / "app")
    output("objcopy", "--only-keep-debug", tmp_path / "full", tmp_path / "app.debug")
    ingest(perfledger, tmp_path / "run")
    assert totals(profile_of(perfledger, 1)) == {"no-symbol": 1}
    perfledger.run("add-symbols", tmp_path / "app.debug")
    assert perfledger.json("annotate", "--symbol", "hidden", 1)["rows"][0]["after"]["line"] == 1
