"""What the installed harnesses write today is read as they meant it."""

import json
import os
import pathlib
import re
import shutil
import subprocess
import sys

import pytest

from support.harnesses import metrics_of, read, statuses
from support.program import BUILD, FIXTURES
from support.runs import write

PROGRAMS = FIXTURES / "harnesses/programs"
CRATES = pathlib.Path("/usr/share/cargo/registry")
LABELS = ["--machine", "bot", "--order", 9]


def needs(present, what):
    return pytest.mark.skipif(not present, reason=f"{what} is not installed")


def output_of(*command, cwd=None, **variables):
    """Standard output and error together, whatever the exit status."""
    environment = {**os.environ, **{name: str(value) for name, value in variables.items()}}
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "timeout": 900}
    return subprocess.run(list(map(str, command)), cwd=cwd, env=environment, **options).stdout


@needs(os.path.exists("/usr/include/benchmark/benchmark.h"), "Google Benchmark")
def test_google_benchmark(perfledger, tmp_path):
    subprocess.run(["g++", PROGRAMS / "copy.cc", "-o", tmp_path / "copy", "-lbenchmark", "-pthread"], check=True)
    out = tmp_path / "copy.json"
    command = [tmp_path / "copy", "--benchmark_min_time=0.001", "--benchmark_repetitions=3", f"--benchmark_out={out}"]
    table = write(tmp_path / "table.txt", output_of(*command))
    rows = json.loads(out.read_text())["benchmarks"]
    tests, warnings = read(perfledger, out)
    assert statuses(tests) == {"BM_Copy/8": 0, "BM_Copy/64": 0, "BM_Broken": 1}
    assert warnings == ["copy.json: BM_Broken failed: no device"]
    own = [row for row in rows if row["name"] == "BM_Copy/64"]
    assert tests["BM_Copy/64"] == {
        "execution_time": pytest.approx([row["real_time"] / 1e6 for row in own]),
        "cpu_time": pytest.approx([row["cpu_time"] / 1e6 for row in own]),
        "bytes_per_second": pytest.approx([row["bytes_per_second"] for row in own]),
        "hits": [7] * 3,
        "hash_counter": [12] * 3,
        "ratio": [None] * 3,
    }
    assert metrics_of(perfledger)["bytes_per_second"]["bigger_is_better"]

    output_of(*command, "--benchmark_report_aggregates_only")
    (median,) = [row for row in json.loads(out.read_text())["benchmarks"] if row["name"] == "BM_Copy/8_median"]
    again, _ = read(perfledger, out, 2)
    assert statuses(again) == statuses(tests)
    assert again["BM_Copy/8"]["execution_time"] == pytest.approx([median["real_time"] / 1e6])

    output_of(*command, "--benchmark_out_format=csv")
    for other_form in (table, out):
        assert "use --benchmark_out=FILE.json" in perfledger.fails("ingest", *LABELS, other_form)


@needs(shutil.which("hyperfine"), "hyperfine")
def test_hyperfine(perfledger, tmp_path):
    out, csv = tmp_path / "out.json", tmp_path / "out.csv"
    options = ["--runs=3", "--ignore-failure", "--export-json", out, "--export-csv", csv]
    summary = write(tmp_path / "out.txt", output_of("hyperfine", *options, "-L", "n", "0,1", "exit {n}", "sleep 0.01"))
    first, sleep = json.loads(out.read_text())["results"][:2]
    tests, warnings = read(perfledger, out)
    assert statuses(tests) == {"exit 0": 0, "exit 1": 1, "sleep 0.01 (n=0)": 0, "sleep 0.01 (n=1)": 0}
    assert tests["sleep 0.01 (n=0)"]["execution_time"] == sleep["times"] and warnings == []
    assert [tests["exit 0"][name] for name in ("user_time", "system_time")] == [[first["user"]], [first["system"]]]
    for other_form in (summary, csv):
        assert "use --export-json" in perfledger.fails("ingest", *LABELS, other_form)


def perf_can_count():
    return shutil.which("perf") and b"page-faults" in output_of("perf", "stat", "-x,", "-e", "page-faults", "true")


@needs(perf_can_count(), "a perf that may count")
@pytest.mark.parametrize("layout", ["-x,", "-x;", "-x\t", "-x:", "-x ", "-j", "-x, -r3", "-j -r3"])
def test_perf_stat(perfledger, tmp_path, layout):
    out = tmp_path / "sleep.txt"
    options = [*re.split(" (?=-)", layout), "-o", out, "--append", "-e", "duration_time,task-clock,page-faults:u"]
    for _ in range(2):
        output_of("perf", "stat", *options, "sleep", "0.02", LC_ALL="C")
    if not out.exists():
        pytest.skip(f"this perf lacks {layout}")
    tests, warnings = read(perfledger, out)
    sleep = tests.pop("sleep")
    assert (tests, warnings) == ({}, []) and sorted(sleep) == ["cpu_time", "execution_time", "page-faults:u"]
    events = {
        "execution_time": ("duration_time", 1e9),
        "cpu_time": ("task-clock", 1e3),
        "page-faults:u": ("page-faults", 1),
    }
    for metric, (event, per_unit) in events.items():
        printed = [float(re.search(r"[\d.]+", line)[0]) for line in out.read_text().splitlines() if event in line]
        assert len(printed) == 2 and sleep[metric] == pytest.approx([each / per_unit for each in printed])


@needs(perf_can_count(), "a perf that may count")
@pytest.mark.parametrize("options, advice", [([], "use perf stat -x"), (["-x,", "-I", "10"], "without -I")])
def test_perf_stats_other_layouts_are_refused_by_name(perfledger, tmp_path, options, advice):
    out = write(tmp_path / "out.txt", output_of("perf", "stat", *options, "-e", "task-clock", "sleep", "0.03"))
    assert advice in perfledger.fails("ingest", *LABELS, out)


GO_STATUSES = {
    "a/BenchmarkFailsFirst": 1,
    "a/BenchmarkRepeat": 0,
    "a/BenchmarkSub/size-10": 0,
    "a/BenchmarkSub/size-20": 1,
    "a/BenchmarkFailsLater": 1,
    "a/BenchmarkPrints": 0,
    "b/BenchmarkRepeat": 0,
    "b/BenchmarkPanics": 1,
}


def go_bench(perfledger, folder, *options, order=1):
    command = ["go", "test", "-bench=.", "-benchtime=5x", "-count=2", *options]
    printed = b"".join(
        output_of(*command, package, cwd=PROGRAMS / "go", GOCACHE=BUILD / "go-cache", GOFLAGS="-buildvcs=false")
        for package in ("./a", "./b")
    )
    tests, warnings = read(perfledger, write(folder / "go.txt", printed), order)
    assert warnings == []
    return {name.removeprefix("example.org/m/"): metrics for name, metrics in tests.items()}, printed.decode()


@needs(shutil.which("go"), "Go")
@pytest.mark.parametrize("options", ["-cpu=1", "-cpu=3", "-cpu=10 -v", "-cpu=2 -json"])
def test_go_has_the_same_names_with_any_number_of_cores(perfledger, tmp_path, options):
    tests, printed = go_bench(perfledger, tmp_path, *options.split())
    is_verbose = " " in options
    assert statuses(tests) == GO_STATUSES | ({"a/BenchmarkSkips": 2} if is_verbose else {})
    repeat = tests["a/BenchmarkRepeat"]
    nanoseconds, megabytes = zip(*re.findall(r"([\d.]+) ns/op\D+([\d.]+) MB/s", printed))
    assert repeat.pop("execution_time") == pytest.approx([float(each) / 1e9 for each in nanoseconds])
    assert repeat.pop("bytes_per_second") == pytest.approx([float(each) * 1e6 for each in megabytes])
    assert sorted(repeat) == ["B/op", "allocs/op", "hits/op", "rows/s"] and repeat["hits/op"] == [3, 3]
    assert len(tests["a/BenchmarkPrints"]["execution_time"]) == 2
    known = metrics_of(perfledger)
    assert known["rows/s"]["bigger_is_better"] and (known["B/op"]["unit"], known["B/op"]["watch"]) == ("bytes", "yes")


@needs(shutil.which("go"), "Go")
def test_go_with_a_list_of_cores_has_a_test_for_each(perfledger, tmp_path):
    tests, _ = go_bench(perfledger, tmp_path, "-cpu=1,2")
    passed = {name for name, status in GO_STATUSES.items() if not status}
    assert {name for name, status in statuses(tests).items() if not status} == {
        f"{name}-{cores}" for name in passed for cores in (1, 2)
    }


needs_rust = needs(os.path.exists("/usr/bin/cargo") and list(CRATES.glob("criterion-0*")), "Debian's criterion")


@pytest.fixture
def cargo_bench(tmp_path):
    """Runs Debian's cargo on Debian's crates. What it compiles is kept in the build folder."""
    crate = shutil.copytree(PROGRAMS / "rust", tmp_path / "crate")
    write(
        tmp_path / "cargo/config.toml",
        f'source.crates-io.replace-with = "debian"\nsource.debian.directory = "{CRATES}"\n'.encode(),
    )
    variables = {
        "CARGO_HOME": tmp_path / "cargo",
        "CARGO_TARGET_DIR": BUILD / "cargo",
        "CRITERION_HOME": tmp_path / "night/target/criterion",
        "RUSTC": "/usr/bin/rustc",
        "RUSTC_BOOTSTRAP": 1,
    }
    return lambda *options: output_of("/usr/bin/cargo", "bench", "--offline", *options, cwd=crate, **variables)


@needs_rust
def test_libtest(perfledger, tmp_path, cargo_bench):
    for order, options in enumerate([["--color=always"], ["-Zunstable-options", "--format=json"]], 1):
        printed = cargo_bench("--lib", "--", *options)
        nanoseconds = re.search(rb'([\d,.]+) ns/iter|"median": ([\d.]+)', printed)
        tests, warnings = read(perfledger, write(tmp_path / "bench.txt", printed), order)
        assert (statuses(tests), warnings) == ({"sum": 0, "broken": 1}, [])
        (seconds,) = tests["sum"]["execution_time"]
        assert seconds == pytest.approx(float((nanoseconds[1] or nanoseconds[2]).replace(b",", b"")) / 1e9)
        assert tests["sum"]["bytes_per_second"] == [pytest.approx(8000 / seconds, abs=1.1e6, rel=0.01)]


@needs_rust
def test_criterion(perfledger, tmp_path, cargo_bench):
    fill = "a group with a long name/fill/4096"
    cargo_bench("--bench=crit", "--", "--save-baseline=main")
    cargo_bench("--bench=crit")
    printed = write(tmp_path / "bench.txt", cargo_bench("--bench=crit", "--", "--color=always"))
    samples = json.loads((tmp_path / "night/target/criterion" / fill / "new/sample.json").read_text())
    seconds = [time / count / 1e9 for time, count in zip(samples["times"], samples["iters"])]
    measured = {
        "execution_time": pytest.approx(seconds),
        "bytes_per_second": pytest.approx([4096 / each for each in seconds]),
    }
    for order, folder in enumerate(["night", "night/target/criterion"], 1):
        tests, warnings = read(perfledger, tmp_path / folder, order)
        assert (statuses(tests), tests[fill], warnings) == ({"sum 100": 0, fill: 0}, measured, [])

    tests, warnings = read(perfledger, printed, 3)
    assert (statuses(tests), warnings) == ({"sum 100": 0, fill: 0, "broken": 1}, [])
    (estimate,) = tests[fill]["execution_time"]
    assert min(seconds) * 0.999 <= estimate <= max(seconds) * 1.001
    assert tests[fill]["bytes_per_second"] == [pytest.approx(4096 / estimate, rel=0.001)]

    shutil.copy(printed, tmp_path / "night")
    tests, (warning,) = read(perfledger, tmp_path / "night", 4)
    assert tests[fill] == measured and statuses(tests)["broken"] == 1 and "bench.txt: what it repeats" in warning


PYTHON_BENCHMARK = b"""import pytest
@pytest.mark.parametrize("count", [10, 100])
def test_sum(benchmark, count):
    benchmark.extra_info.update(rows=count, note="text")
    benchmark.pedantic(sum, [range(count)], rounds=count * 20)
"""


def test_pytest_benchmark(perfledger, tmp_path):
    pytest.importorskip("pytest_benchmark")
    write(tmp_path / "test_a.py", PYTHON_BENCHMARK)
    options = ["--benchmark-json=out.json", "--benchmark-save=night", "--benchmark-storage=saved"]
    table = write(tmp_path / "table.txt", output_of(sys.executable, "-m", "pytest", *options, cwd=tmp_path))
    few, many = (each["stats"] for each in json.loads((tmp_path / "out.json").read_text())["benchmarks"])
    tests, (warning,) = read(perfledger, tmp_path / "out.json")
    assert tests["test_a.py::test_sum[10]"] == {"execution_time": few["data"], "rows": [10]}
    kept = sorted(tests["test_a.py::test_sum[100]"]["execution_time"])
    assert (len(kept), kept[0], kept[-1]) == (1001, many["min"], many["max"]) and "1001 each are kept" in warning

    (saved,) = tmp_path.glob("saved/*/*.json")
    assert read(perfledger, saved, 2)[0]["test_a.py::test_sum[10]"]["execution_time"] == [few["min"]]
    assert "use --benchmark-json" in perfledger.fails("ingest", *LABELS, table)
