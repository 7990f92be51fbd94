"""Other tools' formats, read back by readers of our own and, where installed, by the real tools."""

import collections
import gzip
import json
import re
import subprocess

import pytest

from support.inlining import Optimised, Steps
from support.peers import LNT, needs_lnt, output, tool
from support.program import EXAMPLES, SHARED, needs_shared
from support.recording import APP, BRANCH_STACK, CALLCHAIN, PAGES, SYSROOT, Recording, costing, functions, totals
from support.runs import NIGHTS

FLAT = ["--symfs", NIGHTS[1], NIGHTS[1] / "regress.perf_data"]
STACKS = ["--symfs", EXAMPLES / "callgraph", EXAMPLES / "callgraph" / "callgraph.perf_data"]


def varints(data):
    value = shift = 0
    for at, byte in enumerate(data):
        value, shift = value | (byte & 127) << shift, shift + 7
        if byte < 128:
            yield value, at + 1
            value = shift = 0


def message(data):
    """A protobuf message's fields by number."""
    fields = collections.defaultdict(list)
    while data:
        numbers = varints(data)
        (key, _), (value, end) = next(numbers), next(numbers)
        size = value if key & 7 == 2 else 0
        fields[key >> 3].append(data[end : end + size] if key & 7 == 2 else value)
        data = data[end + size :]
    return fields


def case(name):
    folder = SHARED / "corpus" / name
    return (folder / json.loads((folder / "expected.json").read_text())["symfs"]).resolve(), folder / "perf.data"


@pytest.mark.parametrize("source", [FLAT, STACKS], ids=["flat", "stacks"])
def test_pprof_has_our_totals(offline, source):
    profile = message(gzip.decompress(offline.run("export", "--format", "pprof", *source, text=False).stdout))
    strings = [text.decode() for text in profile[6]]
    names = {each[1][0]: strings[each[2][0]] for each in map(message, profile[5])}
    places = {each[1][0]: names[message(each[4][-1])[1][0]] for each in map(message, profile[4])}
    flat = collections.Counter()
    for sample in map(message, profile[2]):
        flat[re.sub(r"\[unresolved.*", "binary-missing", places[next(varints(sample[1][0]))[0]])] += next(
            varints(sample[2][0])
        )[0]
    ours = offline.json("profile", "--threshold", 0, *source)
    assert flat == totals(ours, "period")
    assert strings[message(profile[3][0])[6][0]] == next(
        row["build_id"] for row in ours["binaries"] if row["path"].endswith("/app")
    )


def test_the_real_pprof_agrees(offline, tmp_path):
    offline.run("export", "--format", "pprof", "-o", tmp_path / "out.pb.gz", *STACKS)
    top = output(tool("go"), "tool", "pprof", "-top", "-symbolize=none", "-sample_index=1", tmp_path / "out.pb.gz")
    rows = {line.split()[-1]: (line.split()[0], line.split()[3]) for line in top.splitlines() if line.count("%") == 3}
    assert (rows["leaf_shared"], rows["recurse"]) == (("1040", "1040"), ("120", "423"))


@pytest.mark.parametrize("with_stacks", [False, True])
def test_pprof_has_inlined_calls(offline, tmp_path, with_stacks):
    built = Optimised(tmp_path)
    leaf, site = built.address("intern", "mix"), built.address("interpret", "mix")
    recording = built.record({leaf: 3}, callers=[site + 2] * with_stacks)
    offline.run("export", "--format", "pprof", "-o", tmp_path / "out.pb.gz", recording)
    traces = output(tool("go"), "tool", "pprof", "-traces", "-lines", "-symbolize=none", tmp_path / "out.pb.gz")
    wanted = built.frames("intern")[leaf] + built.frames("interpret")[site] * with_stacks
    assert re.findall(r"(\w+) \S*/(\S+:\d+)", traces) == wanted
    assert [name for name, _ in wanted[:3]] == ["mix", "hash", "intern"]


@pytest.mark.parametrize(("flag", "lines_above_body"), [("-g", 1), ("-g1", 0)])
def test_pprof_keeps_lambdas_apart(offline, tmp_path, flag, lines_above_body):
    built = Steps(tmp_path, "abc", flag, as_lambdas=True)
    offline.run("export", "--format", "pprof", "-o", tmp_path / "out.pb.gz", built.record(built.samples()))
    top = output(tool("go"), "tool", "pprof", "-top", "-symbolize=none", "-sample_index=1", tmp_path / "out.pb.gz")
    assert set(re.findall(r"^ *(\d+) .* operator\(\) at string\.c:(\d+)", top, re.M)) == {
        (str(Steps.COUNTS[step]), str(line - lines_above_body)) for step, line in built.lines.items()
    }


def test_folded_stacks_and_their_two_column_form(offline, tmp_path):
    def recorded(name, count):
        recording, at = Recording(more_fields=CALLCHAIN), {
            name: PAGES + place[0] for name, place in functions().items()
        }
        recording.map(1, 1, PAGES)
        recording.sample(1, 2, at["parse"], 5, callers=[at["main"] + 8])
        for _ in range(count):
            recording.sample(1, 2, at["emit"], 7, callers=[at["parse"] + 8, at["main"] + 8])
        return recording.write(tmp_path / name)

    words = ["export", "--format", "folded", "--symfs", SYSROOT]
    assert offline.run(*words, recorded("a", 2)).stdout == "main;parse 5\nmain;parse;emit 14\n"
    assert (
        offline.run(*words, "--count", "samples", recorded("b", 0), recorded("c", 3)).stdout
        == "main;parse 1 1\nmain;parse;emit 0 3\n"
    )


@needs_shared
@pytest.mark.parametrize("name", ["x86-callgraph-fp", "aarch64-callgraph", "armv7-callgraph"])
def test_folded_stacks_are_perf_scripts(offline, name):
    symfs, recording = case(name)
    script = output(
        tool("perf"), "script", "--force", "--no-inline", "-F", "ip,sym,dso", "--symfs", symfs, "-i", recording
    )
    theirs, ours = collections.Counter(), collections.Counter()
    own = set(re.findall(r"^\s+\w+ (\w+) \(.*/opt/bench/", script, re.M)) - {"_start"}
    for stack in script.strip().split("\n\n"):
        theirs[tuple(reversed([frame for frame in re.findall(r"^\s*\w+ (\S+) \(", stack, re.M) if frame in own]))] += 1
    for line in offline.run(
        "export", "--format", "folded", "--count", "samples", "--symfs", symfs, recording
    ).stdout.splitlines():
        stack, count = line.rsplit(" ", 1)
        ours[tuple(frame for frame in stack.split(";") if frame in own)] += int(count)
    assert ours == theirs and len(ours) > 3


def test_bolt_gets_branches_from_branch_stacks(offline, tmp_path):
    recording, parse, main = (
        Recording(more_fields=BRANCH_STACK),
        PAGES + functions()["parse"][0],
        PAGES + functions()["main"][0],
    )
    recording.map(1, 1, PAGES)
    for mispredicted in (0, 1):
        recording.sample(
            1, 2, parse, branches=[(parse + 16, parse + 8, mispredicted), (main + 4, parse, 0), (7, main, 0)]
        )
    fdata = offline.run(
        "export", "--format", "bolt", "--binary", SYSROOT / APP[1:], recording.write(tmp_path / "perf.data")
    ).stdout
    assert sorted(re.sub(r"/1", "", fdata).splitlines()) == [
        "0 [unknown] 0 1 main 0 0 2",
        "1 main 4 1 parse 0 0 2",
        "1 parse 10 1 parse 8 1 2",
    ]


@needs_shared
@pytest.mark.parametrize("name", ["x86-pie", "x86-gold-short-build-id", "x86-same-name-statics", "x86-static-exec"])
def test_bolt_lines_are_perf2bolts(offline, tmp_path, name):
    symfs, recording = case(name)
    binary = f"{symfs}{offline.json('profile', '--symfs', symfs, recording)['symbols'][0]['binary']}"
    done = offline.run("export", "--format", "bolt", "--binary", binary, "-o", tmp_path / "ours", recording)
    assert "% of the samples fall outside" in done.stderr
    report = output(tool("llvm-bolt-19"), binary, "-data", tmp_path / "ours", "-o", tmp_path / "bolted")
    assert re.search(r"\b[1-9]\d* out of \d+ functions", report)
    tool("perf")
    output(
        tool("llvm-bolt-19"),
        "-aggregate-only",
        "-nl",
        "-ignore-build-id",
        "-p",
        recording,
        "-o",
        tmp_path / "theirs",
        binary,
        stdin=subprocess.DEVNULL,
    )
    ours, theirs = (sorted((tmp_path / file).read_text().splitlines()) for file in ("ours", "theirs"))
    assert ours == theirs


@pytest.mark.parametrize(
    "words, status, cause",
    [
        (["--format", "svg", *FLAT], 2, "pprof"),
        (["--format", "folded", *FLAT], 1, "no call stacks"),
        (["--format", "bolt", *FLAT], 2, "--binary"),
        (["--format", "bolt", "--binary", NIGHTS[2] / APP[1:], *FLAT], 1, "build id"),
        (["--format", "bolt", "--binary", "/bin/sh", *FLAT], 1, "no sample"),
        (["--format", "lnt-report", *FLAT], 1, "stored run"),
    ],
)
def test_what_is_missing_is_said_and_nothing_is_written(offline, tmp_path, words, status, cause):
    assert cause in offline.fails("export", "-o", tmp_path / "out", *words, status=status)
    assert not (tmp_path / "out").exists()


@needs_lnt
def test_the_real_lnt_reads_our_profile(offline, tmp_path):
    offline.run(
        "export",
        "--format",
        "lnt",
        "-o",
        tmp_path / "out",
        "--symfs",
        SYSROOT,
        costing(tmp_path / "p.data", parse=3, emit=1),
    )
    listed = json.loads(output(LNT, "profile", "getFunctions", tmp_path / "out"))
    assert {name: each["counters"] for name, each in listed.items()} == {
        "parse": {"cpu-clock": 75},
        "emit": {"cpu-clock": 25},
    }
    code = json.loads(output(LNT, "profile", "getCodeForFunction", tmp_path / "out", "parse"))
    assert code[0][:2] == [{"cpu-clock": 100}, functions()["parse"][0]] and len(code) == functions()["parse"][1] / 4
