"""Giant functions, and stacks that are many or deep: processor time and peak memory."""

import concurrent.futures
import contextlib
import pathlib
import random
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from browser import time_page
from harness import Bench, Command, Row, Usage, duration, process_usage, run, support, usage_of
from servers import fetch

GIANT_SIZE = 4 << 20
HOT_SPOTS, SPREAD_SAMPLES, INSTRUCTIONS_PER_LINE = 20, 200_000, 4
MOST_MEGABYTES = 256
FORMS: list[list[str]] = [[], ["--json"]]
DEEPEST = 8000  # A sample's record holds at most 64 KiB.

STACKS: dict[str, Callable[[], list[list[int]]]] = {
    "100,000 stacks of 317 functions": lambda: [[0, n // 317, n % 317] for n in range(100_000)],
    "100,000 stacks of as many functions": lambda: [[0, n] for n in range(100_000)],
    "100,000 stacks, 20 deep": lambda: [[n >> bit & 1 for bit in range(20)] for n in range(100_000)],
    "100 stacks, 8,000 deep": lambda: [[0, n] + [1] * (DEEPEST - 2) for n in range(100)],
    "recursion sampled at each of 4,000 depths": lambda: [[0] + [1] * n for n in range(4000)],
}


def usages_of_tree(pid: int) -> Iterator[tuple[int, Usage]]:
    """Of a process and its descendants, but for those that have ended."""
    with contextlib.suppress(OSError, IndexError):
        yield pid, process_usage(pid)
        for children in pathlib.Path(f"/proc/{pid}/task").glob("*/children"):
            for child in children.read_text().split():
                yield from usages_of_tree(int(child))


def usage_of_request(bench: Bench, env: dict[str, str], path: str) -> Usage:
    """The sum over a new server's processes, without PostgreSQL's. The one that answers may end with its answer."""
    usages: dict[int, Usage] = {}
    with bench.server(env, "--workers", 0) as (url, process), concurrent.futures.ThreadPoolExecutor() as pool:
        answer = pool.submit(fetch, f"{url}/api/v1/{path}")
        while concurrent.futures.wait([answer], timeout=0.005).not_done:
            usages.update(usages_of_tree(process.pid))
        answer.result()
        usages.update(usages_of_tree(process.pid))
    run([bench.program, "token", "revoke", "bench"], env)
    return sum(usage[0] for usage in usages.values()), sum(usage[1] for usage in usages.values())


def report_worst(bench: Bench, case: str, usages: Mapping[str, Usage], most_seconds: float) -> None:
    for job, (seconds, megabytes) in usages.items():
        print(f"  {case}: {job}: {duration(seconds)}, {megabytes:.0f} MB", file=sys.stderr)
    slowest, largest = (max(usages, key=lambda job: usages[job][index]) for index in (0, 1))
    seconds, megabytes = usages[slowest][0], usages[largest][1]
    bench.add(
        Row(
            job=case,
            ours=f"{duration(seconds)} ({slowest}); {megabytes:.0f} MB ({largest})",
            peer="",
            target=f"≤ {duration(most_seconds)}, {MOST_MEGABYTES} MB",
            margin=min(most_seconds / max(seconds, 0.01), MOST_MEGABYTES / megabytes),
        )
    )


def versions(programs: Any, kind: str, seed: int) -> Iterator[tuple[str, list[bytes]]]:
    code = programs.instructions(kind, GIANT_SIZE, seed)
    third, other = len(code) // 3, programs.instructions(kind, GIANT_SIZE, seed + 1)
    yield "first", code
    yield "the same", code
    yield "slightly changed", code[:third] + other[:3] + code[third : 2 * third] + code[2 * third + 1 :]
    yield "wholly different", other


def measure_giant(bench: Bench, programs: Any, folder: pathlib.Path, kind: str, samples: int, per_line: int) -> None:
    usages = {}
    with bench.database() as env:
        for order, (label, code) in enumerate(versions(programs, kind, bench.seed), 1):
            counts = dict.fromkeys(random.Random(f"{bench.seed}/{order}").sample(range(len(code)), samples), 1)
            recording = programs.Giant.build(folder / str(order), kind, code, counts, per_line=per_line).recording
            run([bench.program, "ingest", "--machine", "m", "--order", order, recording.parent], env)
            files: Command = [recording] if order == 1 else [folder / "1" / recording.name, recording]
            runs: Command = ["m@1"] if order == 1 else ["m@1", f"m@{order}"]
            for source, operands in (("files", files), ("runs", runs)):
                for form in FORMS:
                    job = " ".join([f"{label}, {source}", *form])
                    usages[job] = usage_of([bench.program, "annotate", *form, *operands], env)
            usages[f"{label}, API"] = usage_of_request(bench, env, f"runs/{order}/annotation?test=giant&before=1")
        usages["lnt export"] = usage_of([bench.program, "export", "--format", "lnt", "m@1"], env)
    lines = f", a line for {per_line} instructions" if per_line else ""
    report_worst(bench, f"annotate 4 MiB of {kind}, {samples:,} addresses sampled{lines}", usages, 2)


def measure_stacks(bench: Bench, programs: Any, folder: pathlib.Path, case: str) -> None:
    recording = programs.stacks_recording(folder, STACKS[case]())
    commands: dict[str, Command] = {
        "ingest": ["ingest", "--machine", "m", "--order", 2, folder],
        "profile --stacks": ["profile", "--stacks", "--limit", 0, recording],
        "show --calls": ["show", "--calls", "f1", "m@2"],
        "diff of files": ["diff", recording, recording],
        "diff of runs": ["diff", "m@1", "m@2"],
        "folded": ["export", "--format", "folded", recording],
        "folded of two runs": ["export", "--format", "folded", "m@1", "m@2"],
        "pprof": ["export", "--format", "pprof", recording],
        "pprof of a run": ["export", "--format", "pprof", "m@2"],
    }
    with bench.database() as env:
        run([bench.program, "ingest", "--machine", "m", "--order", 1, folder], env)
        usages = {job: usage_of([bench.program, *words], env) for job, words in commands.items()}
        usages["API"] = usage_of_request(bench, env, "runs/2/stacks?test=stacks&before=1")
    report_worst(bench, case, usages, 1)


def time_pages(bench: Bench, programs: Any, folder: pathlib.Path) -> None:
    """Two versions of 48,000 AArch64 instructions, of which every fourth branches over the next two."""
    branch, add, subtract = b"\x60\x00\x00\x54", b"\x00\x04\x00\x91", b"\x00\x04\x00\xd1"
    samples = dict.fromkeys(range(1, 48_000, 800), 3)
    with bench.database() as env:
        for order, last in enumerate((add, subtract), 1):
            code = [branch, add, add, add] * 99 + [branch, add, add, last]
            giant = programs.Giant.build(folder / str(order), "aarch64", code * 120, samples)
            run([bench.program, "ingest", "--machine", "bot", "--order", order, giant.recording.parent], env)
        with bench.server(env) as (url, _):
            for label, view in {"folded": "", "unfolded": "&cold=shown", "as a graph": "&view=graph"}.items():
                if seconds := time_page(f"{url}/function?run=2&test=giant&symbol=giant{view}"):
                    bench.within(f"the page of 48,000 instructions, {label}", seconds, 1)


def measure(bench: Bench) -> None:
    programs = support("big_programs")
    for case in STACKS:
        with tempfile.TemporaryDirectory(dir=bench.workloads) as name:
            measure_stacks(bench, programs, pathlib.Path(name), case)
    giants = [(kind, SPREAD_SAMPLES, 0) for kind in programs.MACHINES]
    giants += [("x86-64", HOT_SPOTS, 0), ("x86-64", SPREAD_SAMPLES, INSTRUCTIONS_PER_LINE)]
    for giant in giants:
        with tempfile.TemporaryDirectory(dir=bench.workloads) as name:
            measure_giant(bench, programs, pathlib.Path(name), *giant)
    with tempfile.TemporaryDirectory() as name:
        time_pages(bench, programs, pathlib.Path(name))
