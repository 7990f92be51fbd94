"""Reading recordings."""

import json
import pathlib
import shlex
import shutil
import struct
import sys
import tempfile

from harness import PERF_REPORT, Bench, peak_megabytes, run, time_call, time_command

LNT_IMPORT = (
    "import sys; from lnt.testing.profile import cPerf; [cPerf.importPerf(f, 'objdump', '') for f in sys.argv[1:]]"
)


def recorded(bench: Bench, name: str, *words: object) -> pathlib.Path:
    path = bench.workloads / name
    if not path.exists():
        run(["perf", "record", "-q", "-N", "-o", path, *words])
    return path


def other_forms(bench: Bench) -> dict[str, pathlib.Path]:
    """The large workload, compressed and as a pipe."""
    large, pipe = bench.profiles("large"), bench.workloads / "large-pipe.data"
    if not pipe.exists():
        pipe.write_bytes(run(["perf", "inject", "-i", large, "-o", "-"]))
    header = run(["perf", "report", "--header-only", "-i", large]).decode()
    command = next(line for line in header.splitlines() if line.startswith("# cmdline")).split(" -- ")[1]
    words = shlex.split(command) if not command.startswith("sh -c ") else ["sh", "-c", command[6:]]
    return {
        "large, -z": recorded(bench, "large-z.data", "-z", "-e", "cpu-clock:u", "-c", 20000, "--", *words),
        "large, pipe": pipe,
    }


def real_programs(bench: Bench) -> dict[str, pathlib.Path]:
    sampling = ["-e", "cpu-clock:u", "-c", 20000, "--"]
    script = "import json, re\nfor n in range(600): re.findall(r'\\d+', json.dumps(sorted(map(str, range(n * 30)))))"
    found = {"Python": recorded(bench, "python.data", *sampling, sys.executable, "-c", script)}
    if not (bench.workloads / "postgres.data").exists():
        query = "SELECT count(DISTINCT md5(n::text)) FROM generate_series(1, 3000000) n"
        with bench.database() as env:
            recorded(
                bench,
                "postgres.data",
                "-a",
                *sampling,
                bench.program,
                "db",
                "psql",
                "--data-dir",
                env["PERFLEDGER_DATA"],
                "-c",
                query,
            )
    return {**found, "PostgreSQL": bench.workloads / "postgres.data"}


def repeat_records(source: pathlib.Path, target: pathlib.Path, times: int) -> None:
    content = source.read_bytes()
    start, size = struct.unpack_from("<QQ", content, 40)
    with target.open("wb") as out:
        out.write(content[:48] + struct.pack("<Q", size * times) + bytes(48) + content[104:start])
        for _ in range(times):
            out.write(memoryview(content)[start : start + size])


def time_perf(files: list[pathlib.Path]) -> float:
    return time_call(lambda: [time_command([*PERF_REPORT, file], rounds=1, warm=False) for file in files], rounds=3)


def time_lnt(bench: Bench, files: list[pathlib.Path]) -> dict[str, float]:
    return (
        {"LNT": time_command([bench.lnt_python, "-c", LNT_IMPORT, *files], rounds=1, warm=False)}
        if bench.lnt_python
        else {}
    )


def measure_exports(bench: Bench, folder: pathlib.Path) -> None:
    stacks, small = bench.profiles("stacks"), bench.profiles("suite") / "bench000.perf_data"
    # Without the system's libraries, whose DWARF would be loaded for source lines.
    plain = time_command([bench.program, "profile", "--symfs", stacks.parent, stacks])
    formats: dict[str, list[object]] = {"folded": [], "pprof": [], "bolt": ["--binary", stacks.with_suffix("")]}
    for name, more in formats.items():
        seconds = time_command(
            [bench.program, "export", "--format", name, "--symfs", stacks.parent, "-o", folder / "out", *more, stacks]
        )
        bench.figure(f"export {name} of stacks, against profile", seconds / plain, "×", most=3)
    binary = small.with_suffix("")
    # Under a name with a version in it, perf2bolt does not know that it is perf2bolt.
    if bolt := shutil.which("llvm-bolt-19") or shutil.which("llvm-bolt"):
        ours = time_command([bench.program, "export", "--format", "bolt", "--binary", binary, small])
        theirs = time_command([bolt, "-aggregate-only", "-nl", "-p", small, "-o", folder / "out", binary])
        bench.against("export bolt", ours, {"perf2bolt -nl": theirs}, 10)
    for label, file, target in [
        ("a suite file", small, 1),
        ("stacks", stacks, 5),
        ("large", bench.profiles("large"), 5),
    ]:
        symbol = json.loads(run([bench.program, "profile", "--json", file]))["symbols"][0]["name"]
        ours = time_command([bench.program, "annotate", "--symbol", symbol, file])
        bench.against(
            f"annotate, {label}",
            ours,
            {"perf annotate": time_command(["perf", "annotate", "--stdio", "-i", file, symbol], rounds=3)},
            target,
        )


def measure(bench: Bench) -> None:
    suite = sorted(bench.profiles("suite").glob("*.perf_data"))
    jobs = [(kind, [bench.profiles(kind)], target) for kind, target in [("large", 50), ("stacks", 18), ("build", 10)]]
    for name, files, target in [*jobs, ("suite", suite, 100), ("one suite file", suite[:1], 5)]:
        ours = time_command([bench.program, "profile", *files], rounds=15)
        bench.against(f"profile, {name}", ours, {"perf": time_perf(files), **time_lnt(bench, files)}, target)
    for name, file in {**other_forms(bench), **real_programs(bench)}.items():
        bench.against(
            f"profile, {name}",
            time_command([bench.program, "profile", file]),
            {"perf": time_perf([file])},
            10 if "large" in name else 8,
        )

    with tempfile.TemporaryDirectory(dir=bench.workloads) as folder:
        large, huge = bench.profiles("large"), pathlib.Path(folder, "huge.data")
        repeat_records(large, huge, 10)
        for name, file in {"large": large, "large ten times over": huge}.items():
            bench.figure(f"memory, {name}", peak_megabytes([bench.program, "profile", file]), " MB", most=64)
        times = [time_command([bench.program, "profile", file]) for file in (large, huge)]
        bench.figure("ten times the samples", times[1] / times[0], "×", most=12)
        measure_exports(bench, pathlib.Path(folder))
