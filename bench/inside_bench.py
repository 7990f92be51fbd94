"""Inside functions, on a recording of perfledger itself."""

import pathlib
import shutil
import tempfile

from harness import Bench, run, time_command
from ingest_bench import first_night


def record_ourselves(bench: Bench, folder: pathlib.Path) -> pathlib.Path:
    folder.mkdir()
    program, recording = shutil.copy(bench.program, folder / "app"), folder / "app.perf_data"
    work = [program, "export", "--format", "pprof", "-o", "/dev/null", bench.profiles("large")]
    run(["perf", "record", "-q", "-N", "-e", "cpu-clock:u", "-F", 20000, "-o", recording, *work])
    return recording


def measure(bench: Bench) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = pathlib.Path(name, "run")
        recording = record_ourselves(bench, folder)
        symbol = ["--symbol", "address_counts_add_samples"]
        report = ["perf", "report", "--stdio", "--inline", "--sort", "srcline", "--symbols", symbol[1], "-i", recording]
        theirs = time_command(report, rounds=3)
        for by in ("inline", "line", "loop"):
            ours = time_command([bench.program, "annotate", "--by", by, *symbol, recording])
            bench.against(f"annotate --by {by}", ours, {"perf": theirs} if by == "line" else {})
        with_detail = first_night(bench, folder)
        run(["strip", "--strip-debug", folder / "app"])
        bench.figure("ingest, against the same without -g", with_detail / first_night(bench, folder), "×")
