"""Which symbols of two builds are one function: the same in diff, annotate, history and top."""

import pytest

from support.peers import output
from support.recording import PAGES, Recording, build_id
from support.runs import ingest, write

STEADY = {f"steady{number}": 500 for number in range(6)}
PERIOD = 1000


def night(folder, samples, sizes=None, aliases=None):
    """A program with these functions, and its recording. FILE:NAME is a static function."""
    samples, files = STEADY | samples, {}
    for label in samples:
        file, _, name = label.rpartition(".c:")
        code = f'.type "{name}", @function\n"{name}": .zero {(sizes or {}).get(label, 16)}\n.size "{name}", . - "{name}"\n'
        code += "".join(f'.globl {alias}\n.set {alias}, "{name}"\n' for alias in (aliases or {}).get(label, []))
        files.setdefault(file or "globals", []).append(code if file else f'.globl "{name}"\n{code}')
    sources = [write(folder / "src" / f"{file}.s", f'.file "{file}.c"\n{"".join(code)}'.encode()) for file, code in files.items()]
    program = folder / "app"
    output("cc", "-nostdlib", "-shared", "-Wl,--build-id,-z,noseparate-code", *sources, "-o", program)
    output("rm", "-r", folder / "src")
    recording, file = Recording(), None
    recording.map(1, 1, PAGES, str(program), known_by=build_id(program))
    for fields in (line.split() for line in output("readelf", "-sW", program).partition(".symtab")[2].splitlines()):
        if fields[3:4] == ["FILE"]:
            file = fields[-1]
        elif fields[3:4] == ["FUNC"]:
            for _ in range(samples.get(f"{file}:{fields[-1]}" if fields[4] == "LOCAL" else fields[-1], 0)):
                recording.sample(1, 2, PAGES + int(fields[1], 16), PERIOD)
    return recording.write(folder / "app.perf_data")


def script_night(folder, samples, pid):
    samples = STEADY | samples
    write(folder.parent / "tmp" / f"perf-{pid}.map", "".join(f"{PAGES + 16 * i:x} 10 {name}\n" for i, name in enumerate(samples)).encode())
    recording = Recording()
    recording.map(pid, 1, PAGES, "//anon")
    for i, count in enumerate(samples.values()):
        for _ in range(count):
            recording.sample(pid, 2, PAGES + 16 * i, PERIOD)
    return recording.write(folder / "app.perf_data")


def label(row):
    return f"{row['source_file']}:{row['name']}" if row.get("source_file") else row["name"]


def rows_of(comparison):
    return {label(row): row for row in comparison["tests"][0]["events"][0]["symbols"] if row["name"] not in STEADY}


def costs_of(comparison):
    return {name: [row[side] and row[side] // PERIOD for side in ("before", "after")] for name, row in rows_of(comparison).items()}


CASES = {
    "Go's closures stay apart": (
        {"main.f.func1.1": 300, "main.f.func1.2": 200},
        {"main.f.func1.1": 300, "main.f.func1.2": 900},
        {"main.f.func1.1": [300, 300], "main.f.func1.2": [200, 900]},
    ),
    "OCaml's stamps move together": (
        {"camlA__go_10": 300, "camlA__go_20": 200, "camlA__emit_30": 100},
        {"camlA__go_13": 300, "camlA__go_23": 900, "camlA__emit_33": 100},
        {"camlA__go_13": [300, 300], "camlA__go_23": [200, 900], "camlA__emit_33": [100, 100]},
    ),
    "statics stay apart, also from a global": (
        {"a.c:flush": 200, "b.c:flush": 500, "flush": 100},
        {"a.c:flush": 500, "b.c:flush": 200, "flush": 100},
        {"a.c:flush": [200, 500], "b.c:flush": [500, 200], "flush": [100, 100]},
    ),
    "a function becomes static": ({"solve": 300}, {"a.c:solve": 400}, {"solve": [300, 400]}),
    "clones add up": (
        {"solve": 300, "a.c:solve.cold": 10},
        {"a.c:solve.part.0": 400, "solve": 20, "a.c:solve.cold": 5},
        {"solve": [310, 425]},
    ),
    "ThinLTO's hash changes": ({"a.llvm.123": 300}, {"a.llvm.456": 400}, {"a.llvm.456": [300, 400]}),
}


@pytest.mark.parametrize("case", CASES)
def test_diff_history_and_annotate_agree(perfledger, tmp_path, case):
    *nights, wanted = CASES[case]
    recordings = [night(tmp_path / str(order), samples) for order, samples in enumerate(nights, 1)]
    assert costs_of(perfledger.json("diff", *recordings)) == wanted
    for order, recording in enumerate(recordings, 1):
        ingest(perfledger, recording.parent, order)
    assert costs_of(perfledger.json("diff", "--test", "app", "bot@1", "bot@2")) == wanted
    top = {label(row): row["samples"] for row in perfledger.json("top", "bot@2")["functions"]}
    assert sorted(top.values()) == sorted([*STEADY.values(), *(after for _, after in wanted.values())])
    for name, costs in wanted.items():
        [history] = perfledger.json("history", "app", "--symbol", name)
        assert costs in [[cost // PERIOD for cost in function["costs"]] for function in history["symbols"]]
        division = perfledger.json("annotate", "--by", "line", "--symbol", name, "bot@1", "bot@2")
        assert [division[side]["samples"] for side in ("before", "after")] == costs


def test_scripts_pair_by_place_when_lines_move(offline, tmp_path):
    scoped = "/node_modules/@scope/{}/index.js:1:1"
    before = {"JS:* /ci/1/a.js:10:5": 300, "JS:* /ci/1/a.js:20:9": 150, "JS:~ /ci/1/a.js:20:9": 50}
    before |= {f"JS:*run /ci/1{scoped.format('x')}": 100, f"JS:*run /ci/1{scoped.format('y')}": 400}
    after = {"JS:* /ci/2/a.js:12:5": 300, "JS:* /ci/2/a.js:31:9": 900}
    after |= {f"JS:*run /ci/2{scoped.format('x')}": 400, f"JS:*run /ci/2{scoped.format('y')}": 100}
    recordings = [script_night(tmp_path / str(pid), samples, pid) for pid, samples in ((7001, before), (7002, after))]
    assert sorted(costs_of(offline.json("diff", "--symfs", tmp_path, *recordings)).values()) == [[100, 400], [200, 900], [300, 300], [400, 100]]


def test_the_clone_that_changed_is_shown(offline, tmp_path):
    clones = {"solve": 700, "a.c:solve.constprop.0": 600, "a.c:solve.constprop.1": 100}
    recordings = night(tmp_path / "1", clones), night(tmp_path / "2", clones | {"a.c:solve.constprop.1": 500})

    def shown(*options):
        annotation = offline.json("annotate", *options, *recordings)
        return {annotation[side]["name"] for side in ("before", "after")}

    assert shown("--symbol", "solve") == shown() == {"solve.constprop.1"}
    assert shown("--symbol", "solve.constprop.0") == {"solve.constprop.0"}
    assert shown("--symbol", "solve", "--exact") == {"solve"}


def test_a_culprit_has_its_file_its_twins_and_its_size(offline, tmp_path):
    before = night(tmp_path / "1", {"a.c:flush": 200, "b.c:flush": 500, "min": 300}, aliases={"min": ["min2"]})
    after = night(tmp_path / "2", {"a.c:flush": 900, "b.c:flush": 500, "min": 300}, {"a.c:flush": 48}, {"min": ["min2"]})
    comparison = offline.json("diff", before, after)
    rows = rows_of(comparison)
    assert label(comparison["tests"][0]["culprit"]) == "a.c:flush"
    assert (rows["a.c:flush"]["size_before"], rows["a.c:flush"]["size_after"]) == (16, 48)
    assert rows["min"]["aliases"] == ["min2"]
    text = offline.run("diff", before, after).stdout
    assert all(words in text for words in ("regressed in a.c:flush", "16 → 48", "min (or min2)"))
    assert "b.c:flush" in offline.run("profile", after).stdout
    assert offline.json("annotate", "--symbol", "min2", after)["after"]["samples"] == 300
