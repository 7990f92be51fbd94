"""Real recordings: the examples, and the reference corpus."""

import json
import shutil
import sys

import pytest

from support.peers import output
from support.program import EXAMPLES, PROGRAM, SHARED, needs_shared
from support.recording import assert_conserved, totals
from support.runs import NIGHTS

RECORDING = NIGHTS[1] / "regress.perf_data"


@needs_shared
def test_every_case_of_the_corpus_is_exact(offline):
    assert output(sys.executable, SHARED / "corpus" / "check.py", PROGRAM, env=offline.env).endswith(" 0 failed\n")


def test_thumb_functions_get_their_samples(offline):
    profile = offline.json("profile", "--symfs", NIGHTS[1], RECORDING)
    assert totals(profile) == {"parse": 1200, "transform": 800, "emit": 480, "checksum": 200, "binary-missing": 1}
    assert_conserved(profile)


def test_the_threshold_folds_symbols_without_losing_samples(offline):
    profile = offline.json("profile", "--threshold", 20, "--symfs", NIGHTS[1], RECORDING)
    assert [row["name"] for row in profile["symbols"]] == ["parse", "transform"]
    assert profile["below_threshold"][0]["samples"] == 680


def test_another_build_resolves_nothing_and_says_so(offline):
    done = offline.run("profile", "--json", "--symfs", NIGHTS[2], RECORDING)
    assert totals(json.loads(done.stdout)) == {"build-id-mismatch": 2680, "binary-missing": 1}
    assert "unresolved" in done.stderr and "--symfs" in done.stderr


def test_a_damaged_binary_is_unreadable(offline, tmp_path):
    binary = shutil.copytree(NIGHTS[1], tmp_path / "root") / "opt/bench/regress/app"
    binary.write_bytes(binary.read_bytes()[:40])
    assert totals(offline.json("profile", "--symfs", tmp_path / "root", RECORDING))["binary-unreadable"] == 2680


def test_standard_input_gives_the_same(offline):
    piped = offline.json("profile", "--symfs", NIGHTS[1], "-", input=RECORDING.read_bytes(), text=False)
    assert piped["symbols"] == offline.json("profile", "--symfs", NIGHTS[1], RECORDING)["symbols"]


@pytest.mark.parametrize(
    "content, cause",
    [(b"", "empty"), (b"hello, this is no recording", "not a recording"), (RECORDING.read_bytes()[:60], "cut short")],
    ids=["empty", "text", "header"],
)
def test_a_bad_file_is_named_and_the_others_are_printed(offline, tmp_path, content, cause):
    (tmp_path / "bad.data").write_bytes(content)
    done = offline.run("profile", "--json", "--symfs", NIGHTS[1], tmp_path / "bad.data", RECORDING, status=1)
    assert "bad.data" in done.stderr and cause in done.stderr
    assert json.loads(done.stdout)["file"] == str(RECORDING)


def test_a_torn_recording_is_marked_in_json_and_in_the_table(offline, tmp_path):
    (tmp_path / "torn.data").write_bytes(RECORDING.read_bytes()[:40001])
    profile = offline.json("profile", "--symfs", NIGHTS[1], tmp_path / "torn.data")
    assert profile["incomplete"] and 0 < profile["events"][0]["samples"] < 2681
    assert "incomplete" in offline.run("profile", tmp_path / "torn.data").stdout


@pytest.mark.parametrize("machine", ["aarch64", "armv7"])
def test_the_diff_blames_transform_alone(offline, machine):
    before, after = (EXAMPLES / machine / night for night in ("night1", "night2"))
    words = ["--before-symfs", before, "--after-symfs", after, before / RECORDING.name, after / RECORDING.name]
    symbols = offline.json("diff", "--fail-on-regression", *words, status=3)["tests"][0]["events"][0]["symbols"]
    assert [(row["name"], row["verdict"]) for row in symbols if row["verdict"] != "unchanged"] == [
        ("transform", "regressed")
    ]
    assert "| " in offline.run("diff", "--markdown", *words).stdout


def test_a_recording_against_itself_is_unchanged(offline):
    assert (
        offline.json("diff", "--fail-on-regression", "--symfs", NIGHTS[1], RECORDING, RECORDING)["tests"][0]["verdict"]
        == "unchanged"
    )


def test_callers_and_callees_count_recursion_once(offline):
    folder = EXAMPLES / "callgraph"
    lines = offline.run(
        "profile", "--symfs", folder, "--calls", "recurse", folder / "callgraph.perf_data"
    ).stdout.splitlines()
    rows = [(line.split()[-1], int(line.split()[1])) for line in lines if line.startswith("  ") and "%" in line]
    assert ("dispatch", 423) in rows and ("leaf_deep", 303) in rows
