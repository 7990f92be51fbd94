"""Other harnesses' outputs: the forms that the installed ones do not write, damaged ones, and their place in a run."""

import gzip
import json
import random
import shutil

import pytest

from support.harnesses import metrics_of, read, statuses, stored
from support.nights import gate
from support.program import FIXTURES, Program
from support.runs import copy_night, ingest, report, tar_of, write

OUTPUTS = FIXTURES / "harnesses"
LABELS = ["--machine", "bot", "--order", 1]
GO = (OUTPUTS / "go.txt").read_text()
GO_TESTS = {f"example.org/m/a/Benchmark{name}" for name in ("Repeat", "Sub/size-10", "Sub/size-20")}
CRITERION_TESTS = {"sum 100", "a group with a long name/fill/4096", "broken"}


@pytest.fixture
def read_text(perfledger, tmp_path):
    return lambda text, name="out.txt", order=1: read(perfledger, write(tmp_path / name, text.encode()), order)


def google(*rows, program="./bench"):
    return {"context": {"executable": program, "num_cpus": 2}, "benchmarks": list(rows)}


def criterion_benchmark(folder, name, nanoseconds, throughput=None):
    described = {"group_id": name, "throughput": throughput, "full_id": name, "directory_name": name}
    write(folder / "benchmark.json", described)
    write(folder / "sample.json", {"sampling_mode": "Linear", "iters": [1, 2], "times": [nanoseconds, 2 * nanoseconds]})


@pytest.fixture
def night(tmp_path):
    """All harnesses' outputs, and a recording."""
    folder = shutil.copytree(OUTPUTS, copy_night(tmp_path / "night"), dirs_exist_ok=True)
    shutil.rmtree(folder / "programs")
    (folder / "perf-stat.json").rename(folder / "regress.json")
    criterion_benchmark(folder / "target/criterion/parse/new", "parse", 5, {"Elements": 10})
    criterion_benchmark(folder / "target/criterion/parse/base", "parse", 9)
    return folder


ALL_TESTS = {
    *GO_TESTS,
    *CRITERION_TESTS,
    *("example.org/m/b/BenchmarkRepeat", "BM_Copy/8", "BM_Broken", "true", "sleep 0.001", "sum", "perf-stat"),
    *("regress", "parse", "test_a.py::test_sum"),
}


@pytest.mark.parametrize("way", ["ingest", "archive", "compressed", "queue", "submit"])
def test_a_folder_of_all_of_them_arrives_whole(perfledger, server, night, tmp_path, way):
    source = write(tmp_path / "night.tgz", tar_of(night, "night")) if way == "archive" else night
    for path in [*night.glob("*.txt"), *night.rglob("*.json")] * (way == "compressed"):
        write(path.with_name(path.name + ".gz"), gzip.compress(path.read_bytes()))
        path.unlink()
    if way == "submit":
        said = Program(PERFLEDGER_TOKEN=server.token()).run("submit", "--wait", *LABELS, server.url, source).stderr
    else:
        said = perfledger.run("ingest", *LABELS, *["--queue"] * (way == "queue"), source).stderr
        perfledger.run("worker", "--drain")
    tests = stored(perfledger)
    assert set(tests) == ALL_TESTS and "not read" not in said
    assert tests["parse"] == {"execution_time": [5e-9] * 2, "items_per_second": [pytest.approx(2e9)] * 2}
    (regress,) = perfledger.json("show", "--test", "regress", "bot@1")["tests"]
    assert regress["profile"]["symbols"] and "page-faults" in regress["metrics"]


def test_a_dry_run_of_submit_says_which_metrics_would_be_added(perfledger, server):
    bot = Program(PERFLEDGER_TOKEN=server.token())
    said = bot.run("submit", "--dry-run", *LABELS, server.url, OUTPUTS / "go.txt").stderr
    assert "would add the metric B/op" in said and "B/op" not in metrics_of(perfledger)
    ingest(perfledger, OUTPUTS / "go.txt")
    assert bot.run("submit", "--dry-run", *LABELS, server.url, OUTPUTS / "go.txt").stderr == ""


def in_build_log(text):
    filler = "".join(f"[{n}/9000] Building CXX object src/part{n}.o\n" for n in range(9000))
    return filler + text + "Benchmarks took 12 seconds\n"


SAVED = {
    "log": lambda text: in_build_log(text).encode(),
    "compressed log": lambda text: gzip.compress(in_build_log(text).encode()),
    "PowerShell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "BOM": lambda text: text.encode("utf-8-sig"),
    "GitHub Actions": lambda text: "".join(
        f"2026-01-31T02:00:00.1234567Z {line}\n" for line in text.split("\n")
    ).encode(),
    "spaces for tabs": lambda text: text.expandtabs().encode(),
}


@pytest.mark.parametrize("way", SAVED)
def test_console_output_is_read_however_it_was_saved(perfledger, tmp_path, way):
    text = "".join((OUTPUTS / name).read_text() for name in ("go.txt", "libtest.txt", "criterion.txt"))
    expected, _ = read(perfledger, write(tmp_path / "plain.txt", text.encode()))
    assert set(expected) == GO_TESTS | CRITERION_TESTS | {"sum"}
    write(tmp_path / "night/build.log", SAVED[way](text))
    assert read(perfledger, tmp_path / "night", 2) == (expected, [])


def test_what_only_quotes_or_repeats_results_adds_no_samples(perfledger, tmp_path):
    for name in ("bench.txt", "README.md", "build.log", "old.txt", "bench.txt.bak"):
        write(tmp_path / "night" / name, GO.encode())
    write(tmp_path / "night/console.log", b" Performance counter stats for 'true':\n")
    tests, warnings = read(perfledger, tmp_path / "night")
    assert len(tests["example.org/m/a/BenchmarkRepeat"]["execution_time"]) == 2
    assert sorted(warning.split()[0] for warning in warnings) == ["build.log:", "old.txt"]


def test_a_report_that_was_made_from_the_output_keeps_its_samples(perfledger, tmp_path):
    write(tmp_path / "night/run/report.json", report(1, [{"name": "true", "execution_time": 3}]))
    shutil.copy(OUTPUTS / "hyperfine.json", tmp_path / "night/run")
    shutil.copy(OUTPUTS / "go.txt", tmp_path / "night")
    tests, warnings = read(perfledger, tmp_path / "night")
    assert tests["true"]["execution_time"] == [3] and "user_time" in tests["true"] and len(tests) == 2
    assert sorted(warning.split()[0] for warning in warnings) == ["go.txt", "hyperfine.json:"]


def test_google_benchmarks_skips_old_aggregates_and_namesakes(perfledger, tmp_path):
    def row(name, time, **more):
        return {"name": name, "real_time": time, "cpu_time": time, "time_unit": "ms", **more}

    old = [row("old", 1), row("old", 3), row("old_mean", 2), row("old_stddev", 1), row("only_mean", 5)]
    write(tmp_path / "night/a.json", google(row("same", 1), row("skips", 0, skipped=True), *old, program="bin/a"))
    write(tmp_path / "night/b.json", google(row("same", 2), row("my_mean", 4, run_type="iteration"), program="bin/b"))
    tests, _ = read(perfledger, tmp_path / "night")
    assert tests.pop("skips") == {"execution_status": [2]}
    assert {name: metrics["execution_time"] for name, metrics in tests.items()} == {
        "same (a)": [0.001],
        "same (b)": [0.002],
        "old": [0.001, 0.003],
        "only": [0.005],
        "my_mean": [0.004],
    }


def test_hyperfines_namesakes_signals_and_memory(perfledger, read_text):
    runs = [{"command": "app", "mean": n, "times": [n], "exit_codes": [code]} for n, code in ((1, 0), (2, None))]
    runs[0]["memory_usage_byte"] = [4096]
    tests, _ = read_text(json.dumps({"results": runs}))
    assert statuses(tests) == {"app (#1)": 0, "app (#2)": 1} and tests["app (#1)"]["memory_usage_byte"] == [4096]
    assert metrics_of(perfledger)["memory_usage_byte"]["watch"] == "no"


def test_more_rounds_than_a_report_may_have_keep_their_best_and_median(perfledger, tmp_path):
    rounds = list(range(1, 1_200_002))
    random.Random(1).shuffle(rounds)
    content = {"commit_info": {}, "benchmarks": [{"fullname": "t", "stats": {"data": rounds}}]}
    kept = sorted(read(perfledger, write(tmp_path / "out.json", content))[0]["t"]["execution_time"])
    assert (len(kept), kept[0], kept[500]) == (1001, 1, 600_001)


COUNTS = {"cpu_time": [0.0125], "page-faults": [80]}
PERF_STAT = {
    "comma for both": ("12,50,msec,task-clock,12500000,100,00,0,998,CPUs\n80,,page-faults,12500000,100,00,,", COUNTS),
    "decimal comma": ("12,50;msec;task-clock;0,31%;12500;100,00;;\n80;;page-faults;1,20%;12500;100,00;;", COUNTS),
    "decimal comma in JSON": (
        '{"counter-value" : "12,500000", "unit" : "msec", "event" : "task-clock", "pcnt-running" : 100,00, \n'
        '{"metric-value" : 1,5, "metric-unit" : "GHz"}\n{"counter-value" : "80,000000", "event" : "page-faults"}',
        COUNTS,
    ),
    "old and amid output": ("done\n12.500000,,task-clock:u,12500000,100.00\n80,,page-faults,12500000,100.00", COUNTS),
    "clocks in nanoseconds": (
        "12500000,,task-clock:u,12500000,100.00,0.9,CPUs utilized\n2500000,,cpu-clock,2500100,100.00,,",
        {"cpu_time": [0.0125], "cpu-clock": [0.0025]},
    ),
    "a clock in nanoseconds in JSON": (
        '{"counter-value" : "12500000.000000", "unit" : "", "event" : "task-clock", "event-runtime" : 12500000, '
        '"pcnt-running" : 100.00}',
        {"cpu_time": [0.0125]},
    ),
    "raw event and ratio": (
        "9,,cpu/event=0x3c,umask=0/,5000,100.00,,\n,,,,0.25,stalls\n1.50,Joules,power/pkg/,5000,100.00",
        {"cpu/event=0x3c,umask=0/": [9], "power/pkg/": [1.5]},
    ),
    "times": (
        "2000000,ns,user_time,2000000,100.00,,\n<not counted>,ns,system_time,0,100.00,,",
        {"user_time": [0.002], "system_time": [0]},
    ),
    "two kinds of core": (
        "1000,,cpu_core/cycles/u,7500,75.00,,\n400,,cpu_atom/cycles/u,2500,25.00,,",
        {"cpu_core/cycles/u": [1000], "cpu_atom/cycles/u": [400], "cycles:u": [850]},
    ),
    "one of two kinds": (
        "<not counted>,,armv8_cortex_a53/cycles/,0,0.00,,\n400,,armv8_cortex_a72/cycles/,2500,100.00,,",
        {"armv8_cortex_a72/cycles/": [400], "cycles": [400]},
    ),
}


@pytest.mark.parametrize("name", PERF_STAT)
def test_perf_stats_dialects(read_text, name):
    text, metrics = PERF_STAT[name]
    tests, warnings = read_text(text, "app.csv")
    assert tests == {"app": metrics} and not [warning for warning in warnings if "app.csv" in warning]


def test_perf_stats_files_name_their_tests(perfledger, tmp_path):
    for name in ("python3.11", "python3.12", "sort.small.csv", "zip.time"):
        write(tmp_path / "night" / name, b"80,,page-faults,12500000,100.00,,\n")
    assert sorted(read(perfledger, tmp_path / "night")[0]) == ["python3.11", "python3.12", "sort.small", "zip"]


def test_perf_stat_that_could_count_nothing_is_a_skip(read_text):
    tests, warnings = read_text("<not supported>,,cycles,0,100.00,,\n", "app.csv")
    assert (statuses(tests), warnings) == ({"app": 2}, ["app.csv: perf could not count cycles"])


GO_NAMES = {
    "a size is no count of cores": (["A/size-10", "A/size-20", "B"], ["A/size-10", "A/size-20", "B"]),
    "one count of cores": (["A/size-10-8", "B-8"], ["A/size-10", "B"]),
    "a list without 1": (["A/x-2", "A/x-4"], ["A/x-2", "A/x-4"]),
    "a list with 1": (["A/size-10", "A/size-10-4"], ["A/size-10-1", "A/size-10-4"]),
}


@pytest.mark.parametrize("name", GO_NAMES)
def test_gos_names_do_not_collide_even_between_files(perfledger, tmp_path, name):
    printed, expected = GO_NAMES[name]
    for number, each in enumerate(printed):
        write(tmp_path / f"night/{number}.txt", f"Benchmark{each}\t5\t1 ns/op\n".encode())
    assert sorted(read(perfledger, tmp_path / "night")[0]) == [f"Benchmark{each}" for each in expected]


def test_gos_units_stops_and_failed_packages(perfledger, read_text):
    tests, warnings = read_text(
        "FAIL\tm/c [build failed]\npkg: m/a\nUnit hits/op better=higher assume=exact\n"
        "BenchmarkA-2\t5\t2 ns/op\t3 hits/op\t4 p50-ns\t5 misses/op\nBenchmarkSkips-2\t0\tNaN ns/op\n"
        "BenchmarkPanics-2\t0\tNaN ns/op\npanic: no\n\ngoroutine 1:\nm/a.BenchmarkPanics(0x1)\nFAIL\tm/a\t0.1s\n"
    )
    assert statuses(tests) == {"m/a/BenchmarkA": 0, "m/a/BenchmarkSkips": 2, "m/a/BenchmarkPanics": 1}
    assert len(warnings) == 1 and "the package m/c failed" in warnings[0]
    added = {
        name: (each["bigger_is_better"], each["watch"], each["unit"]) for name, each in metrics_of(perfledger).items()
    }
    assert [added[name] for name in ("hits/op", "p50-ns", "misses/op")] == [
        (True, "yes", None),
        (False, "undecided", "ns"),
        (False, "undecided", None),
    ]


GO_ENDS = {
    "log.Fatal": ("BenchmarkB-2 \t2027/01/04 13:49:43 no disk\nexit status 1", {"m/BenchmarkB": 1}),
    "log.Fatal with -v": ("BenchmarkB\n2027/01/04 13:49:43 no disk\nexit status 1", {"m/BenchmarkB": 1}),
    "a signal": ("BenchmarkB-2 \tsignal: killed", {"m/BenchmarkB": 1}),
    "after all benchmarks": ("BenchmarkWithoutChildren\nPASS\nfound a leak\nexit status 1", {}),
}


@pytest.mark.parametrize("name", GO_ENDS)
def test_the_benchmark_in_which_a_go_program_ends_has_failed(read_text, name):
    end, failed = GO_ENDS[name]
    tests, (warning,) = read_text(f"pkg: m\nBenchmarkA-2 \t5\t2 ns/op\n{end}\nFAIL\tm\t0.1s\n")
    assert statuses(tests) == {"m/BenchmarkA": 0, **failed} and "the package m failed" in warning


def test_what_a_go_benchmark_logs_is_named_only_if_no_result_follows(read_text):
    tests, (warning,) = read_text(
        "goarch: arm\nBenchmarkLogs-2 \t2027/01/04 13:49:43 hello\n   5\t 2 ns/op\n"
        "BenchmarkLost-2 \tdone   5\t 3 ns/op\nBenchmarkLast-2 \t5\t4 ns/op\n"
    )
    assert tests == {"BenchmarkLogs": {"execution_time": [2e-9]}, "BenchmarkLast": {"execution_time": [4e-9]}}
    assert "line 4 (BenchmarkLost-2" in warning


def test_libtests_namesakes_output_and_unit_tests(read_text):
    def program(name, lines):
        return f"  Running benches/{name}.rs (deps/{name}-0123abcd)\nrunning 2 tests\n{lines}\ntest result: ok\n"

    tests, warnings = read_text(
        "test link ... FAILED\ntest network ... done\n"
        + program("unit", "test good ... ok\ntest bad ... FAILED")
        + program("a", "test new ... bench:  1,234.50 ns/iter (+/- 5.00)\ntest later ... ignored")
        + program("b", "test new ... printed\nbench:  7 ns/iter (+/- 0)\ntest aborts ... ")
    )
    assert warnings == [] and tests == {
        "new (a)": {"execution_time": [1234.5e-9]},
        "new (b)": {"execution_time": [7e-9]},
        "aborts": {"execution_status": [1]},
    }


def test_a_libtest_program_that_ends_early_is_named(read_text):
    tests, (warning,) = read_text(
        "  Running unittests src/lib.rs (deps/demo-0123abcd)\nrunning 2 tests\n"
        "test a ... bench:  7 ns/iter (+/- 0)\nerror: bench failed, to rerun pass `--lib`\n"
    )
    assert statuses(tests) == {"a": 0} and "demo ends without its summary" in warning


def criterion_start(name):
    return f"Benchmarking {name}\nBenchmarking {name}: Warming up for 3.0000 s\n"


def criterion_result(name):
    return criterion_start(name) + f"Benchmarking {name}: Analyzing\n{name}\n    time:   [1.0 ns 2.0 ns 3.0 ns]\n"


BENCH_FAILED = "error: bench failed, to rerun pass `--bench crit`\n"
PANIC = "thread 'main' panicked at benches/crit.rs:9:5:\n"
CRITERION_ENDS = {
    "a signal": (criterion_result("a") + criterion_start("b") + BENCH_FAILED, {"a": 0, "b": 1}, 0),
    "a panic in the first": (criterion_start("a") + PANIC + BENCH_FAILED, {"a": 1}, 0),
    "a panic between two": (criterion_result("a") + PANIC + BENCH_FAILED, {"a": 0}, 1),
    "another program": (criterion_result("a") + "  Running benches/b.rs (deps/b-01ab)\n" + BENCH_FAILED, {"a": 0}, 0),
}


@pytest.mark.parametrize("name", CRITERION_ENDS)
def test_a_criterion_program_that_fails(read_text, name):
    text, expected, warning_count = CRITERION_ENDS[name]
    tests, warnings = read_text(text)
    assert (statuses(tests), len(warnings)) == (expected, warning_count)


def test_a_name_that_criterion_prints_cut_short_is_no_second_test(perfledger, tmp_path):
    name = "x" * 120
    criterion_benchmark(tmp_path / "night/criterion/x/new", name, 5)
    write(tmp_path / "night/bench.txt", criterion_result(name[:100] + "...").encode())
    assert read(perfledger, tmp_path / "night")[0] == {name: {"execution_time": [5e-9] * 2}}


def test_cargo_criterions_messages(read_text):
    done = {"reason": "benchmark-complete", "iteration_count": [1, 4], "measured_values": [2, 16], "throughput": []}
    messages = [
        {**done, "id": "a", "unit": "ns", "throughput": [{"per_iteration": 8, "unit": "bytes"}]},
        {**done, "id": "b", "unit": "cycles"},
        {"reason": "group-complete", "benchmarks": ["a", "b"]},
    ]
    assert read_text("\n".join(map(json.dumps, messages)))[0] == {
        "a": {"execution_time": [2e-9, 4e-9], "bytes_per_second": pytest.approx([4e9, 2e9])},
        "b": {"cycles/iter": [2, 4]},
    }


@pytest.mark.parametrize(
    "name, line",
    [
        ("go.txt", "BenchmarkCut-2\t1000\t15"),
        ("libtest.txt", "test cut ... bench:  12"),
        ("criterion.txt", "cut   time:   [1.0 ns 1.1"),
        ("perf-stat.json", '{"counter-value" : "12'),
        ("perf-stat.csv", "12,,cache-mis"),
    ],
)
def test_a_line_that_was_cut_short_is_named_and_the_rest_is_stored(read_text, name, line):
    text = (OUTPUTS / name).read_text()
    whole, before = read_text(text, name)
    tests, warnings = read_text(text + line, name, 2)
    (warning,) = set(warnings) - set(before)
    assert tests == whole and f"line {text.count(chr(10)) + 1} " in warning


@pytest.mark.parametrize(
    "content, message",
    [
        (json.dumps(google({"name": "a", "real_time": 1}))[:-3], "cut short"),
        (json.dumps(google({"name": "a", "real_time": 1, "time_unit": "weeks"})), "benchmarks[0]: 'time_unit'"),
        (json.dumps(google()), "it has no results"),
        ("Starting\n" + json.dumps(google()), "amid other text"),
        ('{"results": [{"command": "a", "mean": 1, "times": ["x"]}]}', "'times' must be a list of numbers"),
        ('{"sampling_mode": "Flat", "iters": [1], "times": [1]}', "benchmark.json beside them"),
        ('{"suites": []}', "a known harness's output"),
        ("CPU0,18,,cs,20158946,100.00,,\n", "without -I, -A"),
        ("S0-D0-C0,1,16,,cs,14491000,100.00,,\n", "without -I, -A"),
        ('{"cpu" : "0", "counter-value" : "9.000000", "event" : "cs"}\n' * 2, "without -I, -A"),
        ("3,kg,apples,100,12.50\n", "a known harness's output"),
    ],
)
def test_what_cannot_be_read_is_refused_with_its_cause(perfledger, tmp_path, content, message):
    assert message in perfledger.fails("ingest", *LABELS, write(tmp_path / "out.txt", content.encode()))
    assert perfledger.json("runs") == []


def test_lits_other_metrics_are_kept_also_beside_a_report(perfledger, tmp_path):
    statistics = {f"pass.Num{n}": n for n in range(1200)}
    given = {"exec_time": 1, "size..text": 8, "size": 99, "size..bss": 4, "note": "text", **statistics}
    for name in ("a", "b"):
        tests = [{"name": "test-suite :: t.test", "code": "PASS", "metrics": given}]
        write(tmp_path / f"night/{name}.json", {"__version__": [14], "tests": tests})
    write(tmp_path / "night/report.json", report(1, [{"name": "t", "execution_time": [1, 1], "code_size": 8}]))
    tests, warnings = read(perfledger, tmp_path / "night")
    assert [tests["t"][name] for name in ("execution_time", "size", "pass.Num7")] == [[1, 1], [99, 99], [7, 7]]
    assert "such as note" in warnings[0] and metrics_of(perfledger)["size..bss"]["unit"] == "bytes"


def test_a_slowdown_in_go_is_one_regression_and_a_failure_fails_the_gate(perfledger, tmp_path):
    rng = random.Random(1)

    def printed(order):
        for name in "ABCDE" * 3:
            time = (130 if name == "A" and order >= 13 else 100) * rng.lognormvariate(0, 0.003)
            rates = f"{1e5 / time:.2f} MB/s\t{1e9 / time:.0f} rows/s\t{rng.random() * order:.3f} hits/op"
            yield f"Benchmark{name}-{4 if order < 8 else 8}\t1000\t{time:.2f} ns/op\t{rates}\t16 B/op\n"

    for order in range(1, 21):
        ingest(perfledger, write(tmp_path / "go.txt", "".join(printed(order)).encode()), order)
    found = [(each["test"], each["metric"], each["order"]) for each in perfledger.json("regressions")]
    assert found == [("BenchmarkA", "execution_time", "13")] and gate(perfledger, "bot@20") == 0
    failing = write(tmp_path / "go.txt", ("".join(printed(21)) + "--- FAIL: BenchmarkB-8\n").encode())
    ingest(perfledger, failing, 21)
    assert gate(perfledger, "bot@21") == 3


def test_a_skip_is_no_failure_and_only_its_first_run_cannot_be_judged(perfledger, read_text):
    for order, last in enumerate(["BenchmarkB\t1\t5 ns/op", "--- SKIP: BenchmarkB", "--- SKIP: BenchmarkB"], 1):
        read_text(f"BenchmarkA\t1\t5 ns/op\n{last}\n", order=order)
    assert [gate(perfledger, f"bot@{order}") for order in (2, 3)] == [4, 0]


WRITERS = {
    "go": lambda tests: "".join(f"{name}-4 \t 10\t{time} ns/op\n" for name, time in tests),
    "libtest": lambda tests: "".join(f"test {name} ... bench: {time:11,} ns/iter (+/- 1)\n" for name, time in tests),
    "criterion": lambda tests: "".join(f"{name}\n    time:   [1 ps {time / 1000} µs 9 s]\n" for name, time in tests),
    "google": lambda tests: json.dumps(google(*({"name": name, "real_time": time} for name, time in tests))),
}


@pytest.mark.parametrize("harness", WRITERS)
def test_random_times_come_back_in_their_order(read_text, harness):
    rng = random.Random(harness)
    names = [f"Benchmark{n}" + "".join(rng.choices("Xx_/=.#é", k=rng.randrange(30))) for n in range(40)]
    sent = [(rng.choice(names), rng.randrange(1, 10 ** rng.randrange(1, 12))) for _ in range(300)]
    tests, warnings = read_text(WRITERS[harness](sent))
    assert warnings == [] and tests == {
        name: {"execution_time": pytest.approx([time / 1e9 for each, time in sent if each == name], rel=1e-12)}
        for name, _ in sent
    }
