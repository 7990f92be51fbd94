"""perfledger finds what examples/demo/month plants, and nothing else."""

import pytest

from support.nights import gate
from support.peers import output

MACHINES = ["demo-laptop", "demo-server"]
CASE = "Sort words without regard to case"
CRC = "Compute the CRC without a table"
HASH = "Keep the hash of a long word from overflowing"
# The test, kind, verdict and state of each entry, with its culprit function and a commit of its range.
PLANTED = {
    ("base64/round-trip", "failure", "regressed", "acknowledged"): (
        None,
        "Encode with the alphabet that is safe in URLs",
    ),
    ("checksum/adler32", "step", "improved", "new"): ("adler32", "Reduce adler32's sums once, at the end"),
    ("checksum/crc32", "step", "improved", "new"): ("crc32", f'Revert "{CRC}"'),
    ("checksum/crc32", "step", "regressed", "fixed"): ("crc32", CRC),
    ("sort/heap", "step", "regressed", "acknowledged"): ("compare_words", CASE),
    ("sort/merge", "step", "regressed", "acknowledged"): ("compare_words", CASE),
    ("text/search", "step", "improved", "new"): ("count_matches", "Stop comparing at the first difference"),
    ("words/count", "step", "regressed", "new"): ("table_add", HASH),
    ("words/keywords", "drift", "regressed", "new"): ("is_keyword", "Know the keyword volatile"),
}


def key(entry):
    return entry["test"], entry["kind"], entry["verdict"], entry["state"]


def git(textkit, *words):
    return output("git", "-C", textkit.repository, *words)


@pytest.mark.parametrize("machine", MACHINES)
def test_each_machine_has_the_planted_entries_and_no_other(textkit, machine):
    entries = textkit.program.json("regressions", "--machine", machine)
    assert sorted(map(key, entries)) == sorted(PLANTED)
    for entry in entries:
        function, subject = PLANTED[key(entry)]
        assert [culprit["name"] for culprit in entry["culprits"]] == [function] * bool(function)
        assert subject in [commit["subject"] for commit in entry["commits"]["list"]]
        assert (entry["status"] == "confirmed") == (entry["test"] != "checksum/adler32")


@pytest.mark.parametrize(
    "test, inlined, subject",
    [("words/count", "hash", HASH), ("sort/heap", "lower", CASE), ("sort/merge", "lower", CASE)],
)
def test_git_blames_the_culprits_line_on_the_entrys_commit(textkit, test, inlined, subject):
    entries = textkit.program.json("regressions", "--test", test)
    assert sorted(entry["machine"] for entry in entries) == MACHINES
    for entry in entries:
        [commit] = [entry["commit"]] if entry["commit"] else entry["commits"]["list"]
        [culprit] = entry["culprits"]
        file, line = culprit["line"].split(":")
        blame = git(textkit, "blame", "--porcelain", f"-L{line},{line}", entry["order"], "--", file)
        assert blame.startswith(commit["hash"]) and f"\nsummary {subject}\n" in blame
        assert culprit["inlined"] == inlined


def test_the_laptop_has_one_night_on_which_every_test_is_slow(textkit):
    noisy = git(textkit, "rev-parse", ":/keyword extern").strip()
    tests = textkit.program.json("diff", f"demo-laptop@{noisy}")["tests"]
    assert len(tests) == 12 and all(test["metrics"][0]["ratio"] > 1.03 for test in tests)


def test_one_patch_fails_its_gate_and_the_other_passes(textkit):
    assert gate(textkit.program, "demo-server@try/wrap-utf8") == 3
    assert gate(textkit.program, "demo-server@try/keyword-bool") == 0
    tests = textkit.program.json("diff", "demo-server@try/wrap-utf8")["tests"]
    assert [(test["name"], test["culprit"]["line"]) for test in tests if test["culprit"]] == [
        ("text/wrap", "wrap.c:13")
    ]


def test_the_branch_lacks_what_came_after_its_fork(textkit):
    assert gate(textkit.program, "demo-server@release-1.0/latest") == 0
    assert gate(textkit.program, "demo-server@release-1.0/latest", "demo-server@latest") == 3


def test_every_sample_is_resolved_and_has_its_callers(textkit):
    for test in textkit.program.json("show", "demo-server@release-1.0/latest")["tests"]:
        profile = textkit.program.json("show", "--test", test["name"], "demo-server@release-1.0/latest")
        assert profile["tests"][0]["profile"]["unresolved"] == []
    folded = textkit.program.run("export", "--format", "folded", "--test", "words/count", "demo-server@latest").stdout
    assert "main;run_count;table_add;compare_words " in folded


def test_the_machines_say_that_they_are_generated(textkit):
    machines = textkit.get("/api/v1/overview").json
    assert len(machines) == 3 and all("generated" in machine["fields"] for machine in machines)
