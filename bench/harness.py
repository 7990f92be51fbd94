"""What the benchmarks share: workloads, timing, a scratch database and the table of results."""

import contextlib
import dataclasses
import importlib
import json
import os
import pathlib
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from servers import free_port, listening

ROOT = pathlib.Path(__file__).resolve().parents[1]
PERF_REPORT = ["perf", "report", "--stdio", "--no-children", "-g", "none", "--sort", "dso,sym", "-i"]

Command = Sequence[object]
Usage = tuple[float, float]  # Seconds of processor time, and peak megabytes.


@dataclasses.dataclass(frozen=True)
class Row:
    job: str
    ours: str
    peer: str
    target: str
    # Below 1 is a miss; None without a target.
    margin: float | None


def run(
    command: Command,
    env: Mapping[str, str] | None = None,
    statuses: Sequence[int] = (0,),
    output: int = subprocess.PIPE,
) -> bytes:
    """Runs a command to its end and returns its output."""
    words = [str(word) for word in command]
    done = subprocess.run(words, env=env, stdin=subprocess.DEVNULL, stdout=output, stderr=subprocess.PIPE)
    if done.returncode not in statuses:
        raise RuntimeError(f"{command[:4]} exited {done.returncode}: {done.stderr.decode(errors='replace')[-400:]}")
    return done.stdout


def time_call(call: Callable[[], object], rounds: int = 5, warm: bool = True) -> float:
    """The median of the elapsed seconds, after one call to warm the caches."""
    if warm:
        call()
    times = []
    for _ in range(rounds):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def time_command(command: Command, env: Mapping[str, str] | None = None, rounds: int = 5, warm: bool = True) -> float:
    """The same for a whole process, whose output is thrown away."""
    return time_call(lambda: run(command, env, output=subprocess.DEVNULL), rounds, warm)


def time_once(command: Command, env: Mapping[str, str] | None = None) -> float:
    """For a command that cannot be repeated."""
    return time_command(command, env, 1, False)


def time_perf_once(folder: pathlib.Path) -> float:
    """`perf report` on each recording below the folder."""
    return sum(time_once([*PERF_REPORT, file]) for file in folder.rglob("*.perf_data"))


def processor_seconds(command: Command, env: Mapping[str, str] | None = None) -> float:
    """Of the command and all that it starts, also those processes that it does not wait for."""
    with tempfile.NamedTemporaryFile("r") as report:
        run(["perf", "stat", "-e", "task-clock", "-j", "-o", report.name, *command], env)
        (count,) = (json.loads(line) for line in report if line.startswith("{"))
        return float(count["counter-value"]) / (1000 if count["unit"] == "msec" else 1e9)


def usage_of(command: Command, env: Mapping[str, str] | None = None) -> Usage:
    """GNU time starts the command, so that none of this process's own pages count."""
    with tempfile.NamedTemporaryFile("r") as report:
        run(["/usr/bin/time", "-f", "%U %S %M", "-o", report.name, *command], env, output=subprocess.DEVNULL)
        user, system, kilobytes = map(float, report.read().split())
        return user + system, kilobytes / 1024


def peak_megabytes(command: Command, env: Mapping[str, str] | None = None) -> float:
    return usage_of(command, env)[1]


def process_usage(pid: int) -> Usage:
    """Of a running process so far, without its children."""
    folder = pathlib.Path(f"/proc/{pid}")
    ticks = folder.joinpath("stat").read_text().rpartition(")")[2].split()[11:13]
    kilobytes = folder.joinpath("status").read_text().partition("VmHWM:")[2].split()[0]
    return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK"), int(kilobytes) / 1024


def library(path: pathlib.Path, functions: int, size: int, after_each: str = "") -> pathlib.Path:
    """A shared object with the functions f0, f1, ... In `after_each`, which is assembly, {0} is the number."""
    source = path.with_suffix(".s")
    each = ".text\n.globl f{0}\n.type f{0}, %function\nf{0}: .zero {1}\n.size f{0}, {1}\n" + after_each
    source.write_text("".join(each.format(number, size) for number in range(functions)))
    run(["cc", "-shared", "-nostdlib", "-o", path, source])
    return path


def support(name: str) -> Any:
    """A module of tests/support."""
    if str(ROOT / "tests") not in sys.path:
        sys.path.append(str(ROOT / "tests"))
    return importlib.import_module(f"support.{name}")


def write_report(path: pathlib.Path, machine: str, order: object, tests: Sequence[object], **run: str) -> pathlib.Path:
    """In LNT's format."""
    fields = {"llvm_project_revision": str(order), **run}
    path.write_text(json.dumps({"format_version": "2", "machine": {"name": machine}, "run": fields, "tests": tests}))
    return path


def duration(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1000:.{0 if seconds >= 0.01 else 1}f} ms"


@dataclasses.dataclass
class Bench:
    """What each NAME_bench.py's `measure(bench)` gets."""

    program: pathlib.Path
    generators: pathlib.Path
    workloads: pathlib.Path  # Kept between calls: generate into it only what is missing.
    seed: int
    lnt: str | None  # The installed `lnt` command.
    lnt_python: str | None  # A Python that can import lnt.
    sizes: int = 3  # How many of a benchmark's three sizes to run, from the smallest.
    dimensions: Sequence[str] = ()  # What `interfaces` lets grow. Empty for all.
    rows: list[Row] = dataclasses.field(default_factory=list)

    def profiles(self, kind: str) -> pathlib.Path:
        """A workload of make_profiles.py: the folder suite or pairs, or the recording large, stacks or build."""
        path = self.workloads / (kind if kind in ("suite", "pairs") else f"{kind}.data")
        if not (any(path.iterdir()) if path.is_dir() else path.exists()):
            print(f"recording the {kind} workload", file=sys.stderr)
            script = self.generators / "make_profiles.py"
            run([sys.executable, script, self.workloads, "--seed", self.seed, "--only", kind])
        return path

    def night(self, number: int, tests: int = 2000) -> pathlib.Path:
        """A run's folder from make_nights.py."""
        folder = self.workloads / f"nights-{tests}"
        if not (folder / f"{number:04}" / "report.json").exists():
            options = ["--seed", self.seed, "--first", number, "--nights", 1, "--tests", tests]
            run([sys.executable, self.generators / "make_nights.py", folder, *options])
        return folder / f"{number:04}"

    def reports(self, nights: int, *options: object) -> list[pathlib.Path]:
        """Nightly reports of make_reports.py, in order, with changes.json beside them."""
        label = "".join(pathlib.Path(str(option)).name for option in options)
        folder = self.workloads / f"reports-{nights}{label}"
        if not (folder / "changes.json").exists():
            script = self.generators / "make_reports.py"
            run([sys.executable, script, folder, "--seed", self.seed, "--runs", nights, *options])
        return sorted(folder.glob("report-*.json"))

    @contextlib.contextmanager
    def database(self) -> Iterator[dict[str, str]]:
        """An environment whose PERFLEDGER_DATA has a new, running private cluster, with fsync on."""
        with tempfile.TemporaryDirectory(prefix="perfledger-bench-", dir="/var/tmp") as folder:
            env = {name: value for name, value in os.environ.items() if not name.startswith("PERFLEDGER_")}
            env["PERFLEDGER_DATA"] = folder
            run([self.program, "db", "migrate"], env)
            try:
                yield env
            finally:
                run([self.program, "db", "stop"], env)

    def sql(self, env: Mapping[str, str], text: str) -> str:
        return run([self.program, "db", "psql", "-At", "-c", text], env).decode()

    @contextlib.contextmanager
    def server(
        self, env: dict[str, str], *options: object, scope: str = "submit"
    ) -> Iterator[tuple[str, "subprocess.Popen[bytes]"]]:
        """The URL and the process of a server on that database. `env` gains a token for it."""
        port = free_port()
        env["PERFLEDGER_TOKEN"] = (
            run([self.program, "token", "create", "--scope", scope, "bench"], env).decode().strip()
        )
        with listening([self.program, "serve", "--listen", f"127.0.0.1:{port}", *options], port, env) as process:
            yield f"http://127.0.0.1:{port}", process

    def add(self, row: Row) -> None:
        print(f"{row.job}: {row.ours}  {row.peer}", file=sys.stderr)
        self.rows.append(row)

    def against(self, job: str, seconds: float, peers: Mapping[str, float], target: float | None = None) -> None:
        """Our time beside the peers' times. `target` is the wanted ratio to the first peer."""
        beside = "; ".join(f"{name} {duration(theirs)} ({theirs / seconds:.1f}×)" for name, theirs in peers.items())
        margin = next(iter(peers.values())) / seconds / target if peers and target else None
        self.add(Row(job, duration(seconds), beside, f"{target:g}×" if margin else "", margin))

    def within(self, job: str, seconds: float, limit: float | None = None) -> None:
        """Our time alone, with the most that it may be."""
        target, margin = (f"≤ {duration(limit)}", limit / seconds) if limit else ("", None)
        self.add(Row(job, duration(seconds), "", target, margin))

    def figure(
        self, job: str, value: float, unit: str = "", most: float | None = None, least: float | None = None
    ) -> None:
        """Any other figure: megabytes, a ratio, a precision."""
        target, margin = "", None
        if most is not None:
            target, margin = f"≤ {most:g}{unit}", most / value if value else float("inf")
        elif least is not None:
            target, margin = f"≥ {least:g}{unit}", value / least
        self.add(Row(job, f"{float(f'{value:.3g}'):g}{unit}", "", target, margin))
