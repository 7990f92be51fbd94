"""Which symbols of two builds are one function: the same in diff, annotate, history and top."""

import platform
import re

import pytest

from support.peers import output, tool
from support.recording import PAGES, Recording, build_id
from support.runs import ingest, write

STEADY = {f"steady{number}": 500 for number in range(6)}
PERIOD = 1000


def night(folder, samples, sizes=None, aliases=None):
    """A program with these functions, and its recording. FILE:NAME is a static function."""
    samples, files = STEADY | samples, {}
    for label in samples:
        file, _, name = label.rpartition(".c:")
        code = (
            f'.type "{name}", @function\n"{name}": .zero {(sizes or {}).get(label, 16)}\n.size "{name}", . - "{name}"\n'
        )
        code += "".join(f'.globl {alias}\n.set {alias}, "{name}"\n' for alias in (aliases or {}).get(label, []))
        files.setdefault(file or "globals", []).append(code if file else f'.globl "{name}"\n{code}')
    sources = [
        write(folder / "src" / f"{file}.s", f'.file "{file}.c"\n{"".join(code)}'.encode())
        for file, code in files.items()
    ]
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
    write(
        folder.parent / "tmp" / f"perf-{pid}.map",
        "".join(f"{PAGES + 16 * i:x} 10 {name}\n" for i, name in enumerate(samples)).encode(),
    )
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
    return {
        name: [row[side] and row[side] // PERIOD for side in ("before", "after")]
        for name, row in rows_of(comparison).items()
    }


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
    "a stamp passes to a neighbour": (
        {"camlA__fun_10": 300, "camlA__fun_11": 200},
        {"camlA__fun_11": 300, "camlA__fun_12": 900},
        {"camlA__fun_11": [300, 300], "camlA__fun_12": [200, 900]},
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
    assert sorted(costs_of(offline.json("diff", "--symfs", tmp_path, *recordings)).values()) == [
        [100, 400],
        [200, 900],
        [300, 300],
        [400, 100],
    ]


@pytest.mark.parametrize("checkouts", [("/ci", "/ci"), ("/ci/1", "/ci/2"), ("/ci", "/ci/new")], ids=str)
@pytest.mark.parametrize("shift", [0, 1])
def test_scripts_of_one_file_name_stay_apart(perfledger, tmp_path, checkouts, shift):
    def parse(side, folder):
        return f"JS:*parse {checkouts[side]}/{folder}/index.js:{2 + shift * (side and folder == 'lib/x')}:15"

    wanted = {"lib/x": [300, 600], "lib/y": [700, 400], "lib": [100, 100], "lib/gone": [200, None]}
    for side, pid in enumerate((7001, 7002)):
        samples = {parse(side, folder): costs[side] for folder, costs in wanted.items() if costs[side]}
        recording = script_night(tmp_path / str(pid) / "run", samples, pid)
        ingest(perfledger, recording.rename(tmp_path / str(pid) / recording.name).parent, side + 1)
    comparison = perfledger.json("diff", "--test", "app", "bot@1", "bot@2")
    assert costs_of(comparison) == {parse(bool(costs[1]), folder): costs for folder, costs in wanted.items()}
    [history] = perfledger.json("history", "app", "--symbol", parse(1, "lib/x"))
    assert [function["costs"] for function in history["symbols"]] == [[300 * PERIOD, 600 * PERIOD]]


def test_a_rename_hides_no_regression(offline, tmp_path):
    """By their costs alone, any of the old functions could have become any of the new ones, or gone into lookup."""
    sizes = {"old_a": 32, "new_a": 32, "old_b": 48, "new_b": 48}
    before = night(tmp_path / "1", {"old_a": 800, "old_b": 780, "lookup": 100}, sizes)
    comparison = offline.json("diff", before, night(tmp_path / "2", {"new_a": 780, "new_b": 800, "lookup": 910}, sizes))
    assert comparison["tests"][0]["culprit"]["name"] == "lookup"
    assert [rows_of(comparison)[name]["moved_with"] for name in ("new_a", "new_b")] == ["old_a", "old_b"]


def test_a_function_that_was_renamed_and_slowed_hides_no_regression(offline, tmp_path):
    sizes = {"old": 32, "new": 32}
    before = night(tmp_path / "1", {"old": 800, "lookup": 100}, sizes)
    rows = rows_of(offline.json("diff", before, night(tmp_path / "2", {"new": 2000, "lookup": 900}, sizes)))
    assert (rows["lookup"]["verdict"], rows["new"]["verdict"]) == ("regressed", "regressed")


def test_inlining_is_not_laid_on_a_function_whose_code_is_the_same(offline, tmp_path):
    before = night(tmp_path / "1", {"gone": 800, "a": 500, "b": 500, "lookup": 100})
    after = night(tmp_path / "2", {"a": 900, "b": 900, "lookup": 900}, {"a": 32, "b": 48})
    rows = rows_of(offline.json("diff", before, after))
    assert [name for name, row in rows.items() if row["verdict"] != "unchanged"] == ["lookup"]


def test_a_rust_closure_is_aligned_with_itself_when_its_hash_passes_on(offline, tmp_path):
    first, second, third = (f"_ZN3app4main28_$u7b$$u7b$closure$u7d$$u7d$17h{n}123456789abcdefE" for n in "012")
    before = night(tmp_path / "1", {first: 300, second: 900}, {first: 32, second: 48})
    after = night(tmp_path / "2", {second: 800, third: 900}, {second: 64, third: 48})
    annotation = offline.json("annotate", "--symbol", "closure", before, after)
    assert [annotation[side]["samples"] for side in ("before", "after")] == [300, 800]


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
    after = night(
        tmp_path / "2", {"a.c:flush": 900, "b.c:flush": 500, "min": 300}, {"a.c:flush": 48}, {"min": ["min2"]}
    )
    comparison = offline.json("diff", before, after)
    rows = rows_of(comparison)
    assert label(comparison["tests"][0]["culprit"]) == "a.c:flush"
    assert (rows["a.c:flush"]["size_before"], rows["a.c:flush"]["size_after"]) == (16, 48)
    assert rows["min"]["aliases"] == ["min2"]
    text = offline.run("diff", before, after).stdout
    assert all(words in text for words in ("regressed in a.c:flush", "16 → 48", "min (or min2)"))
    assert "b.c:flush" in offline.run("profile", after).stdout
    assert offline.json("annotate", "--symbol", "min2", after)["after"]["samples"] == 300


@pytest.mark.parametrize("named_shift", [None, 0, 1])
def test_a_line_that_passes_to_a_neighbour_is_no_regression(offline, tmp_path, named_shift):
    """A named function below them shows whether the lines have moved, or one function went and another came."""
    before, after = {"JS:* /a.js:4:9": 300, "JS:* /a.js:5:9": 900}, {"JS:* /a.js:5:9": 310, "JS:* /a.js:6:9": 910}
    if named_shift is not None:
        before |= {"JS:*top /a.js:1:3": 50, "JS:*run /a.js:20:3": 50}
        after |= {f"JS:*top /a.js:{1 + named_shift}:3": 50, f"JS:*run /a.js:{20 + named_shift}:3": 50}
    recordings = [script_night(tmp_path / str(pid), samples, pid) for pid, samples in ((7001, before), (7002, after))]
    costs = costs_of(offline.json("diff", "--symfs", tmp_path, *recordings))
    assert costs["JS:* /a.js:5:9"] == [900 if named_shift == 0 else 300, 310]


@pytest.mark.parametrize("form", ["main.f.func{}", "_ZZ4mainENK3$_{}clEv", "f._omp_fn.{}"])
def test_renumbered_closures_pair_by_their_code(offline, tmp_path, form):
    first, second, third = (form.format(number) for number in (1, 2, 3))
    before = night(tmp_path / "1", {first: 300, second: 900}, {first: 32, second: 48})
    after = night(tmp_path / "2", {second: 300, third: 1800}, {second: 32, third: 64})
    assert sorted(costs_of(offline.json("diff", before, after)).values()) == [[300, 300], [900, 1800]]
    annotation = offline.json("annotate", "--symbol", second, before, after)
    assert [annotation[side]["samples"] for side in ("before", "after")] == [300, 300]


def test_functions_that_one_side_folds_add_up(offline, tmp_path):
    before = night(tmp_path / "1", {"min": 600}, aliases={"min": ["min2"]})
    comparison = offline.json("diff", before, night(tmp_path / "2", {"min": 250, "min2": 350}))
    [row] = rows_of(comparison).values()
    assert ({row["name"], *row["aliases"]}, row["ratio"]) == ({"min", "min2"}, 1)


TWIN = """static __attribute__((noinline)) int helper(int n) { for (volatile int i = 0; i < %d; i++) n += i; return n; }
int %s(int n) { return helper(n) + 1; }"""


def record_helpers(folder, command, bounds, samples, is_reversed=False):
    """x/util.c and y/util.c each have a static helper, with a bound and a count of samples."""
    sources = [
        write(folder / name / "util.c", (TWIN % (bound, name)).encode())
        for name, bound in zip("xy", bounds, strict=True)
    ]
    main = write(folder / "main.c", b"int x(int), y(int); int main(int n, char **v) { return x(n) + y(n); }")
    compiler, *flags = command.split()
    flags += ["-fuse-ld=lld"] if compiler == "clang" else []
    output(tool(compiler), *flags, "-O2", *sources[:: -1 if is_reversed else 1], main, "-o", folder / "app")
    recording = Recording()
    recording.map(1, 1, PAGES, str(folder / "app"), known_by=build_id(folder / "app"))
    helpers = re.findall(
        r"<helper[^>]*> \(File Offset: (\w+)\):\n(.*?)\n\n", output("objdump", "-dF", folder / "app"), re.S
    )
    for position, (offset, code) in enumerate(helpers):
        is_y = position != is_reversed if bounds[0] == bounds[1] else bool(re.search(r"\$0x(1b5|232)", code))
        for _ in range(samples[is_y]):
            recording.sample(1, 2, PAGES + int(offset, 16), PERIOD)
    return recording.write(folder / "app.perf_data")


@pytest.mark.parametrize("command", ["gcc", "gcc -flto -fno-ipa-icf"])
def test_equal_statics_that_only_the_order_of_linking_tells_apart_add_up(offline, tmp_path, command):
    before = record_helpers(tmp_path / "1", command, (10, 10), (200, 800))
    after = record_helpers(tmp_path / "2", command, (10, 10), (200, 800), is_reversed=True)
    assert list(costs_of(offline.json("diff", before, after)).values()) == [[1000, 1000]]
    assert sorted(costs_of(offline.json("diff", before, before)).values()) == [[200, 200], [800, 800]]


@pytest.mark.skipif(platform.machine() != "x86_64", reason="it reads x86-64 code")
@pytest.mark.parametrize(
    "command, later_bounds, is_relinked, file",
    [
        ("gcc -g -flto", (30, 9000), True, "y/util.c"),
        ("clang -g -flto", (30, 9000), True, "y/util.c"),
        ("clang -g -flto=thin", (30, 9000), True, "y/util.c"),
        ("gcc -g", (30, 9000), True, "y/util.c"),
        ("gcc", (30, 9000), False, "util.c#2"),
        ("gcc", (30, 7000), True, "util.c"),
    ],
)
def test_statics_that_the_symbol_table_does_not_tell_apart(offline, tmp_path, command, later_bounds, is_relinked, file):
    recordings = [
        record_helpers(tmp_path / "1", command, (10, 7000), (200, 500)),
        record_helpers(tmp_path / "2", command, later_bounds, (500, 200), is_relinked),
    ]
    assert sorted(costs_of(offline.json("diff", *recordings)).values()) == [[200, 500], [500, 200]]
    name = f"{file}:helper"
    annotation = offline.json("annotate", "--symbol", name, *recordings)
    assert [annotation[side]["samples"] for side in ("before", "after")] == [500, 200]
    assert name in offline.run("diff", *recordings).stdout and name in offline.run("profile", recordings[1]).stdout


def test_fingerprints_of_the_first_method_are_not_held_against_new_ones(perfledger, database, tmp_path):
    ingest(perfledger, night(tmp_path / "1", {"solve": 300}).parent, 1)
    database.execute("UPDATE span_symbol SET size = NULL, fingerprint = ~fingerprint")
    ingest(perfledger, night(tmp_path / "2", {"solve": 300, "added": 10}).parent, 2)
    row = rows_of(perfledger.json("diff", "--test", "app", "bot@1", "bot@2"))["solve"]
    assert (row["same_code"], row["size_before"], row["size_after"]) == (None, None, 16)


def record_only_helper(folder, command, file, bound, storage="static"):
    source = write(folder / file, (TWIN % (bound, "run")).replace("static", storage).encode())
    main = write(folder / "main.c", b"int run(int); int main(int n, char **v) { return run(n); }")
    compiler, *flags = command.split()
    flags += ["-fuse-ld=lld"] if compiler == "clang" else []
    output(tool(compiler), *flags, "-O2", "-g", source, main, "-o", folder / "app")
    recording = Recording()
    recording.map(1, 1, PAGES, str(folder / "app"), known_by=build_id(folder / "app"))
    [offset] = re.findall(r"<helper[^>]*> \(File Offset: (\w+)\):\n", output("objdump", "-dF", folder / "app"))
    for _ in range(bound):
        recording.sample(1, 2, PAGES + int(offset, 16), PERIOD)
    return recording.write(folder / "app.perf_data")


@pytest.mark.parametrize("command", ["gcc -flto", "clang -flto"])
def test_statics_of_which_each_build_keeps_one_stay_apart(perfledger, tmp_path, command):
    recordings = [record_only_helper(tmp_path / file, command, file, n) for file, n in (("p.c", 200), ("q.c", 500))]
    wanted = {"p.c:helper": [200, None], "q.c:helper": [None, 500]}
    assert costs_of(perfledger.json("diff", *recordings)) == wanted
    for order, recording in enumerate(recordings, 1):
        ingest(perfledger, recording.parent, order)
    assert costs_of(perfledger.json("diff", "--test", "app", "bot@1", "bot@2")) == wanted


@pytest.mark.parametrize("command", ["gcc -flto", "clang -flto"])
@pytest.mark.parametrize("earlier, file, storage", [("gcc", "p.c", "static"), (None, "q.c", "extern")])
def test_lto_splits_no_function(offline, tmp_path, command, earlier, file, storage):
    """A static one as LTO is turned on, and a global one that goes to another file."""
    before = record_only_helper(tmp_path / "1", earlier or command, "p.c", 200, storage)
    after = record_only_helper(tmp_path / "2", command, file, 500, storage)
    assert costs_of(offline.json("diff", before, after)) == {"helper": [200, 500]}
